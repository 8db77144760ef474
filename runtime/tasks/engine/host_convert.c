#include "runtime/tasks/engine/host_convert.h"

#include "halo/strided_copy.h"
#include "runtime/tasks/launch.h"
#include "runtime/tasks/stages/row_ranges.h"

/* ---- On a worker ---- */

/* An array, as one end of a copy. */
typedef struct end {
    char *data;
    const array_shape_t *shape; /* NULL for the host's array */
} end_t;

/* Gives a point's address and the strides there, and cuts `count` to the points that follow it. */
static char *locate(const host_array_t *wrapped, end_t end, const int point[AXIS_COUNT],
                    sd_i64 stride[AXIS_COUNT], int *count)
{
    const sundog_host_array *array = &wrapped->array;
    int64_t index[AXIS_COUNT], position = end.shape ? end.shape->origin : 0;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        index[axis] =
            point[axis] - wrapped->points.along[axis].begin + (end.shape ? 0 : array->before[axis]);
        stride[axis] = end.shape ? end.shape->stride[axis] : array->stride[axis];
    }
    if (!end.shape && array->nproma) {
        int64_t width = array->before[AXIS_I] + range_count(wrapped->points.along[AXIS_I]) +
                        array->after[AXIS_I];
        int64_t number = index[AXIS_I] + index[AXIS_J] * width;
        index[AXIS_I] = number % array->nproma;
        index[AXIS_J] = number / array->nproma;
        *count = min_int(*count, array->nproma - (int)index[AXIS_I]);
    }
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        position += index[axis] * stride[axis];
    return end.data + position * type_size(array->type);
}

static bool copy_batch(const work_t *work, const sd_batch *batch, int count)
{
    if (work->stream)
        return !count || launch_copies(work->tasks, batch, count, work->stream);
    for (int n = 0; n < count; n++)
        copy_strided(&batch->copies[n]);
    return true;
}

static bool copy_points(const work_t *work, end_t to, end_t from)
{
    const host_array_t *wrapped = work->subject;
    box_t box = row_ranges_confine(work, wrapped->points);
    const range_t *along = box.along;
    int rows = wrapped->array.nproma ? 1 : range_count(along[AXIS_J]), count = 0;
    sd_batch batch;
    for (int j = along[AXIS_J].begin; j < along[AXIS_J].end; j += rows) {
        for (int i = along[AXIS_I].begin; i < along[AXIS_I].end;) {
            const int point[] = {i, j, 0};
            sd_copy *copy = &batch.copies[count++];
            *copy = (sd_copy){.count = {along[AXIS_I].end - i, rows, along[AXIS_K].end},
                              .type = (short)wrapped->array.type};
            copy->to = locate(wrapped, to, point, copy->to_stride, &copy->count[AXIS_I]);
            copy->from = locate(wrapped, from, point, copy->from_stride, &copy->count[AXIS_I]);
            i += copy->count[AXIS_I];
            if (count == SD_BATCH && !copy_batch(work, &batch, count))
                return false;
            count %= SD_BATCH;
        }
    }
    return copy_batch(work, &batch, count);
}

static end_t buffer_end(const work_t *work, int buffer)
{
    const host_array_t *wrapped = work->subject;
    return (end_t){work->buffers[buffer], plan_shape(&work->tasks->plan, wrapped->field)};
}

static end_t host_end(const work_t *work)
{
    return (end_t){((const host_array_t *)work->subject)->array.data, NULL};
}

static bool copy_inward(const work_t *work)
{
    return copy_points(work, buffer_end(work, 0), host_end(work));
}

static bool copy_outward(const work_t *work)
{
    return copy_points(work, host_end(work), buffer_end(work, 0));
}

static bool copy_across(const work_t *work)
{
    return copy_points(work, buffer_end(work, 0), buffer_end(work, 1));
}

/* ---- Submitting ---- */

static codelet_t *copy_codelet(tasks_t *tasks, const char *verb, const host_array_t *wrapped,
                               work_function_t *function)
{
    return codelet_create(tasks, arena_format(&tasks->arena, "%s %s", verb, wrapped->array.field),
                          function, wrapped->array.on_gpu ? function : NULL);
}

converter_t converter_create(tasks_t *tasks, const host_array_t *wrapped)
{
    return (converter_t){wrapped, copy_codelet(tasks, "copy in", wrapped, copy_inward),
                         copy_codelet(tasks, "copy out", wrapped, copy_outward),
                         copy_codelet(tasks, "copy back", wrapped, copy_across)};
}

void convert(tasks_t *tasks, const converter_t *converter, starpu_data_handle_t to,
             starpu_data_handle_t from)
{
    const host_array_t *wrapped = converter->wrapped;
    const struct starpu_data_descr buffers[] = {{to, STARPU_RW}, {from, STARPU_R}};
    ranged_call_t call = {.codelet = !from ? converter->inward
                                     : !to ? converter->outward
                                           : converter->across,
                          .subject = wrapped,
                          .points = wrapped->points,
                          .axes = tasks->plan.graph->fields.items[wrapped->field].axes,
                          .bytes = 2.0 * (double)region_count(wrapped->points) *
                                   type_size(wrapped->array.type),
                          .buffers = to ? buffers : buffers + 1,
                          .buffer_count = to && from ? 2 : 1};
    row_ranges_call(tasks, tasks->blocks.items, &call);
}
