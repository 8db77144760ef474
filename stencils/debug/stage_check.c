#include "stencils/debug/stage_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    NARROW_GUARD = 3, /* points of decoys beyond the declared reach, to find a fault */
    WIDE_GUARD = 24,  /* and to name its offset */
    ELEMENTS_FOR_COLUMNS = 1 << 21, /* that the single columns of one call may take together */
    FEWEST_COLUMNS = 32
};

/* Whatever a stage asks of a value, two of these should answer differently. */
static const double REAL_DECOYS[] = {NAN, 0, 1, 1e30, -1e30}, WHOLE_DECOYS[] = {-1, 0, 1, 2, -2};

typedef struct probe {
    const statement_t *statement;
    const sundog_stage *stage;
    const field_t *fields;
    const sundog_block *block;
    const stage_version_t *version;
} probe_t;

/* A copy of the part of an array around a box. */
typedef struct sheet {
    const sundog_access *access;
    sundog_array real;
    box_t own, declared, all;
    char *memory, *data;
    double *results; /* of the first run, over `own`; NULL for an input */
} sheet_t;

typedef struct trial {
    const probe_t *probe;
    box_t box;
    sheet_t *sheets;
    int64_t elements; /* of all sheets */
    bool has_point;   /* a fault has been found at `point` */
    int point[AXIS_COUNT];
} trial_t;

#define FOR_EACH_POINT(p, box)                                                                     \
    FOR_EACH_ROW (row_, level_, box)                                                               \
        for (int p[] = {(box).along[AXIS_I].begin, row_, level_};                                  \
             p[AXIS_I] < (box).along[AXIS_I].end; p[AXIS_I]++)

/* ---- Sheets ---- */

static bool holds(const box_t *box, const int point[AXIS_COUNT], int axis)
{
    return point[axis] >= box->along[axis].begin && point[axis] < box->along[axis].end;
}

static bool is_inside(const box_t *box, const int point[AXIS_COUNT])
{
    return holds(box, point, AXIS_I) && holds(box, point, AXIS_J) && holds(box, point, AXIS_K);
}

static bool may_read(const sheet_t *sheet, const int point[AXIS_COUNT])
{
    bool in_corner = !holds(&sheet->own, point, AXIS_I) && !holds(&sheet->own, point, AXIS_J);
    return is_inside(&sheet->declared, point) && !(in_corner && sheet->access->no_corners) &&
           !(sheet->access->mode == SUNDOG_WRITE && is_inside(&sheet->own, point));
}

static int64_t real_position(const sheet_t *sheet, const int p[AXIS_COUNT])
{
    const ptrdiff_t *stride = sheet->real.stride;
    return sheet->real.offset + p[0] * stride[0] + p[1] * stride[1] + p[2] * stride[2];
}

static int64_t position(box_t box, const int point[AXIS_COUNT])
{
    return box_position(box, point[AXIS_I], point[AXIS_J], point[AXIS_K]);
}

static double value_at(const sheet_t *sheet, const int point[AXIS_COUNT])
{
    return element_load(sheet->access->type, sheet->data, position(sheet->all, point));
}

static double given_value(const sheet_t *sheet, const int point[AXIS_COUNT], int decoy)
{
    sundog_type type = sheet->access->type;
    if (may_read(sheet, point))
        return element_load(type, sheet->real.data, real_position(sheet, point));
    return type_round(type, (type == SUNDOG_I32 ? WHOLE_DECOYS : REAL_DECOYS)[decoy]);
}

static bool same_bits(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

static size_t sheet_bytes(const sheet_t *sheet)
{
    return (size_t)region_count(sheet->all) * (size_t)type_size(sheet->access->type);
}

static bool sheet_create(sheet_t *sheet, box_t box, int guard)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t own = box.along[axis], none = range_make(0, 1, 1);
        int begin = own.begin - sheet->access->before[axis],
            end = own.end + sheet->access->after[axis];
        bool has = sheet->real.stride[axis];
        sheet->own.along[axis] = has ? own : none;
        sheet->declared.along[axis] = has ? range_make(begin, end, 1) : none;
        sheet->all.along[axis] = has ? range_make(begin - guard, end + guard, 1) : none;
    }
    bool written = sheet->access->mode & SUNDOG_WRITE;
    sheet->memory = calloc(3, sheet_bytes(sheet));
    sheet->results = written ? calloc((size_t)region_count(sheet->own), sizeof(double)) : NULL;
    if (!sheet->memory || (written && !sheet->results))
        return fail("there is no memory to check a stage; use a smaller grid");
    sheet->data = sheet->memory + sheet_bytes(sheet);
    return true;
}

static sundog_array sheet_array(const sheet_t *sheet)
{
    sundog_array array = {.data = sheet->data};
    ptrdiff_t stride = 1;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        array.stride[axis] = sheet->real.stride[axis] ? stride : 0;
        array.offset -= sheet->all.along[axis].begin * stride;
        stride *= range_count(sheet->all.along[axis]);
    }
    return array;
}

/* ---- Trials ---- */

#define FOR_EACH_SHEET(sheet, trial)                                                               \
    for (sheet_t *sheet = (trial)->sheets;                                                         \
         sheet && sheet < (trial)->sheets + (trial)->probe->stage->access_count; sheet++)

static bool trial_create(trial_t *trial, const probe_t *probe, box_t box, int guard)
{
    *trial = (trial_t){probe, box,
                       .sheets = calloc((size_t)probe->stage->access_count, sizeof(sheet_t))};
    FOR_EACH_SHEET (sheet, trial) {
        sheet->access = &probe->stage->accesses[sheet - trial->sheets];
        sheet->real = probe->block->arrays[sheet - trial->sheets];
        if (!sheet_create(sheet, box, guard))
            return false;
        trial->elements += region_count(sheet->all);
    }
    return trial->sheets || fail("there is no memory to check a stage");
}

static void trial_destroy(trial_t *trial)
{
    FOR_EACH_SHEET (sheet, trial) {
        free(sheet->memory);
        free(sheet->results);
    }
    free(trial->sheets);
}

/* The first `count` elements of all sheets have this decoy, and the others the first one. */
static bool trial_run(const trial_t *trial, int decoy, int64_t count)
{
    const probe_t *probe = trial->probe;
    int access_count = probe->stage->access_count, status = 0;
    sundog_array arrays[max_int(access_count, 1)];
    stage_array_size_t extents[max_int(access_count, 1)];
    FOR_EACH_SHEET (sheet, trial) {
        int64_t place = 0;
        FOR_EACH_POINT (point, sheet->all)
            element_store(sheet->access->type, sheet->data, place++,
                          given_value(sheet, point, count-- > 0 ? decoy : 0));
        arrays[sheet - trial->sheets] = sheet_array(sheet);
        extents[sheet - trial->sheets] = (stage_array_size_t){place, sheet_bytes(sheet)};
    }
    sundog_block block = *probe->block;
    block.arrays = arrays;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        block.begin[axis] = trial->box.along[axis].begin;
        block.end[axis] = trial->box.along[axis].end;
    }
    if (!probe->version->call)
        status = probe->version->function(&block);
    else if (!probe->version->call(probe->version, &block, extents, access_count, &status))
        return false;
    return !status || fail_at(probe->statement->at,
                              "the stage '%s' failed with status %d while it was checked",
                              probe->stage->name, status);
}

/* ---- Faults ---- */

/* Says that the stage "`verb` field[offset]`rest`". */
static bool blame(trial_t *trial, const sheet_t *sheet, const int point[AXIS_COUNT],
                  const int offset[AXIS_COUNT], const char *verb, const char *rest)
{
    const probe_t *probe = trial->probe;
    const char *field = probe->fields[probe->statement->call.fields[sheet - trial->sheets]].name;
    arena_t arena = {0};
    text_t text = {.arena = &arena};
    text_add(&text, "%s", field);
    const char *separator = "[";
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (sheet->real.stride[axis]) {
            text_add(&text, offset[axis] ? "%s%c%+d" : "%s%c", separator, axis_letter(axis),
                     offset[axis]);
            separator = ", ";
        }
    }
    text_add(&text, *separator == ',' ? "]" : "");
    if (strcmp(field, sheet->access->field) != 0)
        text_add(&text, " (its access '%s')", sheet->access->field);
    fail_at(probe->statement->at,
            "the %s function of the stage '%s' %s %s%s, at i = %d, j = %d, k = %d",
            probe->version->name, probe->stage->name, verb, text_string(&text), rest, point[AXIS_I],
            point[AXIS_J], point[AXIS_K]);
    arena_free(&arena);
    memcpy(trial->point, point, sizeof(trial->point));
    trial->has_point = true;
    return false;
}

/* The offset is from the nearest point of the box, which for one column is the writer's own. */
static bool wrote_only_outputs(trial_t *trial, int decoy)
{
    FOR_EACH_SHEET (sheet, trial) {
        FOR_EACH_POINT (place, sheet->all) {
            if ((sheet->results && is_inside(&sheet->own, place)) ||
                same_bits(value_at(sheet, place), given_value(sheet, place, decoy)))
                continue;
            int point[AXIS_COUNT], offset[AXIS_COUNT];
            for (int axis = 0; axis < AXIS_COUNT; axis++) {
                range_t range = trial->box.along[axis];
                point[axis] = max_int(range.begin, min_int(place[axis], range.end - 1));
                offset[axis] = place[axis] - point[axis];
            }
            return blame(trial, sheet, point, offset, "writes",
                         sheet->results ? ", outside its block"
                                        : ", which it declares SUNDOG_READ");
        }
    }
    return true;
}

/* The result at `point` differs between the first decoy and this one. */
static bool blame_read(trial_t *trial, const sheet_t *output, const int point[AXIS_COUNT],
                       int decoy)
{
    static const int here[AXIS_COUNT];
    double first = output->results[position(output->own, point)], other = value_at(output, point);
    int64_t low = 0, high = trial->elements;
    if (!trial_run(trial, 0, 0))
        return false;
    if (!same_bits(value_at(output, point), first))
        return blame(trial, output, point, here, "does not give the same",
                     " twice from the same inputs");
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (!trial_run(trial, decoy, middle))
            return false;
        *(same_bits(value_at(output, point), first) ? &low : &high) = middle;
    }
    const sheet_t *sheet = trial->sheets;
    for (; low >= region_count(sheet->all); sheet++)
        low -= region_count(sheet->all);
    int place[AXIS_COUNT], offset[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        place[axis] =
            sheet->all.along[axis].begin + (int)(low % range_count(sheet->all.along[axis]));
        offset[axis] = place[axis] - point[axis];
        low /= range_count(sheet->all.along[axis]);
    }
    if (sheet->access->mode != SUNDOG_WRITE || !is_inside(&sheet->own, place))
        return blame(trial, sheet, point, offset, "reads",
                     is_inside(&sheet->declared, place) ? ", though it declares no_corners"
                                                        : ", further than it declares");
    if (sheet == output && memcmp(place, point, sizeof(place)) == 0 &&
        same_bits(other, given_value(output, point, decoy)))
        return blame(trial, sheet, point, here, "leaves",
                     " unwritten, though it declares SUNDOG_WRITE");
    return blame(trial, sheet, point, offset, "reads", ", which it declares SUNDOG_WRITE");
}

static bool keeps_to_description(trial_t *trial)
{
    for (int decoy = 0; decoy < COUNT_OF(REAL_DECOYS); decoy++) {
        if (!trial_run(trial, decoy, trial->elements) || !wrote_only_outputs(trial, decoy))
            return false;
        FOR_EACH_SHEET (sheet, trial) {
            double *result = sheet->results;
            if (!result)
                continue;
            FOR_EACH_POINT (point, sheet->own) {
                if (decoy == 0)
                    *result = value_at(sheet, point);
                if (!same_bits(*result++, value_at(sheet, point)))
                    return blame_read(trial, sheet, point, decoy);
            }
        }
    }
    return true;
}

static box_t column_of(box_t box, int i, int j)
{
    box.along[AXIS_I] = range_make(i, i + 1, 1);
    box.along[AXIS_J] = range_make(j, j + 1, 1);
    return box;
}

/* A fault's column alone, with wide guards, gives the true offset, if it shows the fault too. */
static bool examine(trial_t *trial, const probe_t *probe, box_t box)
{
    if (trial_create(trial, probe, box, NARROW_GUARD) && keeps_to_description(trial))
        return true;
    if (trial->has_point) {
        trial_t closer;
        if (trial_create(&closer, probe, column_of(box, trial->point[AXIS_I], trial->point[AXIS_J]),
                         WIDE_GUARD))
            keeps_to_description(&closer);
        trial_destroy(&closer);
    }
    return false;
}

static bool agrees(trial_t *trial, const trial_t *whole, const char *other)
{
    FOR_EACH_SHEET (sheet, trial) {
        const sheet_t *first = &whole->sheets[sheet - trial->sheets];
        if (!sheet->results)
            continue;
        FOR_EACH_POINT (point, sheet->own) {
            double found = sheet->results[position(sheet->own, point)];
            double expected = first->results[position(first->own, point)];
            if (same_bits(found, expected))
                continue;
            arena_t arena = {0};
            blame(trial, sheet, point, (const int[AXIS_COUNT]){0}, "gives",
                  arena_format(&arena, " = %.17g, and %s %.17g", found, other, expected));
            arena_free(&arena);
            return false;
        }
    }
    return true;
}

static bool examine_beside(const trial_t *whole, const probe_t *probe, box_t box, const char *other,
                           int64_t *elements)
{
    trial_t trial;
    bool sound = examine(&trial, probe, box) && agrees(&trial, whole, other);
    *elements = trial.elements;
    trial_destroy(&trial);
    return sound;
}

/* Within a block, a read that goes too far finds a true value. A column alone is all edges. Where
 * there are too many, a stride that is prime to their number spreads the trials over the block. */
static bool examine_columns(const trial_t *whole)
{
    enum { PRIME = 1000003 };
    const range_t *along = whole->box.along;
    int64_t width = range_count(along[AXIS_I]), count = width * range_count(along[AXIS_J]);
    int64_t spent = 0, elements = 0;
    for (int64_t n = 0; n < count && (n < FEWEST_COLUMNS || spent < ELEMENTS_FOR_COLUMNS); n++) {
        int64_t place = n * PRIME % count;
        box_t column = column_of(whole->box, along[AXIS_I].begin + (int)(place % width),
                                 along[AXIS_J].begin + (int)(place / width));
        if (!examine_beside(whole, whole->probe, column, "in a wider block", &elements))
            return false;
        spent += elements;
    }
    return true;
}

bool stage_check(const statement_t *statement, const field_t *fields, const sundog_block *block,
                 const stage_version_t *versions, int version_count)
{
    const probe_t probe = {statement, statement->call.stage, fields, block, versions};
    box_t box;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        box.along[axis] = range_make(block->begin[axis], block->end[axis], 1);
    trial_t whole;
    bool sound = examine(&whole, &probe, box) && (versions->call || examine_columns(&whole));
    for (int n = 1; n < version_count && sound; n++) {
        probe_t other = probe;
        other.version = &versions[n];
        sound = examine_beside(&whole, &other, box, "its CPU function", &(int64_t){0});
    }
    FOR_EACH_SHEET (sheet, &whole) {
        const double *result = sheet->results;
        if (!sound || !result)
            continue;
        FOR_EACH_POINT (point, sheet->own)
            element_store(sheet->access->type, sheet->real.data, real_position(sheet, point),
                          *result++);
    }
    trial_destroy(&whole);
    return sound;
}
