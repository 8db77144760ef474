#include "halo/pack.h"

#include <string.h>

enum { LINES_AHEAD = 16 }; /* that a copy prefetches, at least */

/* The address of a segment's first point at one end, and the strides there. */
static char *locate(const plan_t *plan, const segment_t *segment, copy_end_t end, int number,
                    const int first[AXIS_COUNT], sd_i64 stride[AXIS_COUNT])
{
    if (!end.block) {
        stride[AXIS_I] = 1;
        for (int axis = AXIS_J; axis < AXIS_COUNT; axis++)
            stride[axis] = stride[axis - 1] * range_count(segment->points.along[axis - 1]);
        return (char *)end.data + segment->position;
    }
    const field_t *field = &plan->graph->fields.items[number];
    const array_shape_t *shape = plan_shape(plan, number);
    int64_t position = storage_offset(shape, *end.block);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        stride[axis] = shape->stride[axis];
        position += first[axis] * stride[axis];
    }
    return (char *)end.data + position * type_size(field->type);
}

sd_copy segment_copy(const plan_t *plan, const segment_t *segment, copy_end_t from, copy_end_t to)
{
    const range_t *points = segment->points.along;
    const int first[] = {points[AXIS_I].begin, points[AXIS_J].begin, points[AXIS_K].begin};
    const int source[] = {segment->source[AXIS_I], segment->source[AXIS_J], first[AXIS_K]};
    sd_copy copy = {.type = (short)plan->graph->fields.items[segment->field].type,
                    .value = segment->value};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        copy.count[axis] = range_count(points[axis]);
    copy.to = locate(plan, segment, to, segment->field, first, copy.to_stride);
    if (from.data)
        copy.from = locate(plan, segment, from, segment->source_field, source, copy.from_stride);
    if (from.block) {
        copy.from_stride[AXIS_I] *= segment->step[AXIS_I];
        copy.from_stride[AXIS_J] *= segment->step[AXIS_J];
        copy.negations = (short)segment->negations;
    }
    return copy;
}

/* The processor cannot foresee the jump from a level's few lines to the next's. */
static inline void prefetch_row(const char *row, sd_i64 bytes)
{
    for (sd_i64 byte = 0; byte < bytes; byte += LINE_BYTES)
        __builtin_prefetch(row + byte, 0, 2);
}

/* Short rows are the sides of a block, with a cache line for each row. The loop has to be tight for
 * the processor to have many of those on their way, so `size` is a constant. */
static inline __attribute__((always_inline)) void copy_rows(sd_copy copy, sd_i64 size)
{
    bool long_rows = copy.count[AXIS_I] > 8 && copy.from_stride[AXIS_I] == 1;
    sd_i64 bytes = size * copy.count[AXIS_I];
    sd_i64 ahead = 1 + LINES_AHEAD / (copy.count[AXIS_J] * (1 + bytes / LINE_BYTES)); /* levels */
    for (int k = 0; k < copy.count[AXIS_K]; k++) {
        for (int j = 0; j < copy.count[AXIS_J]; j++) {
            char *to =
                (char *)copy.to + size * (j * copy.to_stride[AXIS_J] + k * copy.to_stride[AXIS_K]);
            const char *from = (const char *)copy.from +
                               size * (j * copy.from_stride[AXIS_J] + k * copy.from_stride[AXIS_K]);
            if (k + ahead < copy.count[AXIS_K]) {
                prefetch_row(from + size * ahead * copy.from_stride[AXIS_K], bytes);
                prefetch_row(to + size * ahead * copy.to_stride[AXIS_K], bytes);
            }
            if (long_rows)
                memcpy(to, from, (size_t)bytes);
            for (int i = 0; i < copy.count[AXIS_I] && !long_rows; i++)
                memcpy(to + size * i, from + size * i * copy.from_stride[AXIS_I], (size_t)size);
        }
    }
}

void copy_on_cpu(const sd_copy *copy)
{
    if (!copy->count[AXIS_J])
        return;
    if (!copy->from || copy->negations) {
        const sd_copy own = *copy; /* which no store can change */
        for (int k = 0; k < own.count[AXIS_K]; k++)
            for (int j = 0; j < own.count[AXIS_J]; j++)
                for (int i = 0; i < own.count[AXIS_I]; i++)
                    sd_copy_point(&own, i, j, k);
    } else if (copy->type == SD_F64) {
        copy_rows(*copy, sizeof(double));
    } else {
        copy_rows(*copy, sizeof(float));
    }
}

/* Keeps the rows or levels of a copy from `begin` to before `end`. */
static void narrow(sd_copy *copy, int axis, sd_i64 begin, sd_i64 end)
{
    sd_i64 skipped = begin * type_size((sundog_type)copy->type);
    copy->count[axis] = (int)(end - begin);
    copy->to = (char *)copy->to + skipped * copy->to_stride[axis];
    if (copy->from)
        copy->from = (const char *)copy->from + skipped * copy->from_stride[axis];
}

sd_copy copy_slice(sd_copy copy, int first, int end, int count)
{
    int axis = copy.count[AXIS_K] >= min_int(count, copy.count[AXIS_J]) ? AXIS_K : AXIS_J;
    sd_i64 length = copy.count[axis];
    narrow(&copy, axis, length * first / count, length * end / count);
    return copy;
}

sd_copy copy_part(sd_copy copy, box_t points, box_t part)
{
    for (int axis = AXIS_J; axis <= AXIS_K; axis++)
        narrow(&copy, axis, part.along[axis].begin - points.along[axis].begin,
               part.along[axis].end - points.along[axis].begin);
    return copy;
}

listed_copy_t segment_listed_copy(const plan_t *plan, const segment_t *segment, copy_end_t from,
                                  copy_end_t to, const int *list)
{
    const field_t *field = &plan->graph->fields.items[segment->field];
    const array_shape_t *shape = plan_shape(plan, segment->field);
    range_t levels = segment->points.along[AXIS_K];
    int size = type_size(field->type), words = size / (int)sizeof(int);
    bool packs = from.block;
    return (listed_copy_t){{segment->points.along[AXIS_I].end, words * range_count(levels),
                            words * (int)shape->stride[AXIS_I], packs},
                           (char *)(packs ? from : to).data + size * (shape->origin + levels.begin),
                           (char *)(packs ? to : from).data + segment->position,
                           list};
}

void listed_copy_on_cpu(const listed_copy_t *copy)
{
    size_t bytes = sizeof(int) * (size_t)copy->sizes.words;
    for (int n = 0; n < copy->sizes.count; n++) {
        char *column =
            copy->array + sizeof(int) * (size_t)copy->list[n] * (size_t)copy->sizes.stride;
        char *packed = copy->message + bytes * (size_t)n;
        memcpy(copy->sizes.packs ? packed : column, copy->sizes.packs ? column : packed, bytes);
    }
}

const char *copy_source(void)
{
    static const unsigned char source[] = {
#include "halo/copy.text.h"
#include "halo/copy_listed.text.h"
        0};
    return (const char *)source;
}
