#include "stencils/debug/stage_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stencils/access.h"

enum {
    NARROW_MARGIN = 3, /* poisoned points beyond the declared extent, to find a fault */
    WIDE_MARGIN = 24,  /* and to name its offset */
    ELEMENTS_FOR_COLUMNS = 1 << 21, /* that the single columns of one call may take together */
    FEWEST_COLUMNS = 32
};

/* Whatever a stage asks of a value, two of these should answer differently. */
static const double REAL_POISONS[] = {NAN, 0, 1, 1e30, -1e30};
static const double INTEGER_POISONS[] = {-1, 0, 1, 2, -2};

typedef struct check {
    const statement_t *statement;
    const sundog_stage *stage;
    const field_t *fields;
    const sundog_block *block;
    const stage_version_t *version;
} check_t;

/* A copy of the part of an array around a box. */
typedef struct copy {
    const sundog_access *access;
    sundog_array real;
    axes_t axes;
    box_t own, declared, all; /* the box; with the access extent; and with the margins too */
    char *memory, *data;
    double *results; /* of the first run, over `own`; NULL for an input */
} array_copy_t;

/* The runs of one version of the stage on one box, once for each poison value. */
typedef struct trial {
    const check_t *check;
    box_t box;
    arena_t arena;
    LIST(array_copy_t) copies; /* one for each access */
    int64_t elements;          /* of all copies */
    bool has_point;            /* a fault has been found at `point` */
    int point[AXIS_COUNT];
} trial_t;

/* ---- Copies of arrays ---- */

static bool holds(const box_t *box, const int point[AXIS_COUNT], int axis)
{
    return point[axis] >= box->along[axis].begin && point[axis] < box->along[axis].end;
}

static bool is_inside(const box_t *box, const int point[AXIS_COUNT])
{
    return holds(box, point, AXIS_I) && holds(box, point, AXIS_J) && holds(box, point, AXIS_K);
}

static bool may_read(const array_copy_t *copy, const int point[AXIS_COUNT])
{
    bool in_corner = !holds(&copy->own, point, AXIS_I) && !holds(&copy->own, point, AXIS_J);
    return is_inside(&copy->declared, point) && !(in_corner && copy->access->no_corners) &&
           !(copy->access->mode == SUNDOG_WRITE && is_inside(&copy->own, point));
}

static int64_t position(box_t box, const int point[AXIS_COUNT])
{
    return box_position(box, point[AXIS_I], point[AXIS_J], point[AXIS_K]);
}

static double value_at(const array_copy_t *copy, const int point[AXIS_COUNT])
{
    return element_load(copy->access->type, copy->data, position(copy->all, point));
}

static double given_value(const array_copy_t *copy, const int point[AXIS_COUNT], int poison)
{
    sundog_type type = copy->access->type;
    if (may_read(copy, point))
        return element_load(type, copy->real.data, stage_array_position(&copy->real, point));
    return type_round(type, (type == SUNDOG_I32 ? INTEGER_POISONS : REAL_POISONS)[poison]);
}

static bool same_bits(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

static size_t copy_bytes(const array_copy_t *copy)
{
    return (size_t)region_count(copy->all) * (size_t)type_size(copy->access->type);
}

static bool copy_create(array_copy_t *copy, box_t box, int margin)
{
    const sundog_access margins = {.before = {margin, margin, margin},
                                   .after = {margin, margin, margin}};
    copy->own = region_project(box, copy->axes);
    copy->declared = stage_access_box(copy->own, copy->access, copy->axes);
    copy->all = stage_access_box(copy->declared, &margins, copy->axes);
    bool written = copy->access->mode & SUNDOG_WRITE;
    copy->memory = calloc(3, copy_bytes(copy));
    copy->results = written ? calloc((size_t)region_count(copy->own), sizeof(double)) : NULL;
    if (!copy->memory || (written && !copy->results))
        return fail("there is no memory to check a stage; use a smaller grid");
    copy->data = copy->memory + copy_bytes(copy);
    return true;
}

/* ---- Trials ---- */

static bool trial_create(trial_t *trial, const check_t *check, box_t box, int margin)
{
    *trial = (trial_t){check, .box = box};
    for (int n = 0; n < check->stage->access_count; n++) {
        LIST_PUSH(&trial->arena, trial->copies,
                  {&check->stage->accesses[n], check->block->arrays[n],
                   .axes = check->fields[check->statement->call.fields[n]].axes});
        if (!copy_create(&trial->copies.items[n], box, margin))
            return false;
        trial->elements += region_count(trial->copies.items[n].all);
    }
    return true;
}

static void trial_destroy(trial_t *trial)
{
    FOR_EACH (copy, trial->copies) {
        free(copy->memory);
        free(copy->results);
    }
    arena_free(&trial->arena);
}

/* Runs the stage, with this poison in the first `count` elements and the first one in the rest. */
static bool trial_run(const trial_t *trial, int poison, int64_t count)
{
    const check_t *check = trial->check;
    int access_count = check->stage->access_count, status = 0;
    sundog_array arrays[max_int(access_count, 1)];
    stage_array_size_t sizes[max_int(access_count, 1)];
    FOR_EACH (copy, trial->copies) {
        int64_t place = 0;
        FOR_EACH_POINT (point, copy->all)
            element_store(copy->access->type, copy->data, place++,
                          given_value(copy, point, count-- > 0 ? poison : 0));
        arrays[copy - trial->copies.items] = stage_array_over(copy->data, copy->all, copy->axes);
        sizes[copy - trial->copies.items] = (stage_array_size_t){place, copy_bytes(copy)};
    }
    sundog_block block = *check->block;
    block.arrays = arrays;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        block.begin[axis] = trial->box.along[axis].begin;
        block.end[axis] = trial->box.along[axis].end;
    }
    if (!check->version->call)
        status = check->version->function(&block);
    else if (!check->version->call(check->version, &block, sizes, access_count, &status))
        return false;
    return !status || fail_at(check->statement->at,
                              "the stage '%s' failed with status %d while it was checked",
                              check->stage->name, status);
}

/* ---- Faults ---- */

/* Says that the stage "`verb` field[offset]`rest`". */
static bool report_fault(trial_t *trial, const array_copy_t *copy, const int point[AXIS_COUNT],
                         const int offset[AXIS_COUNT], const char *verb, const char *rest)
{
    const check_t *check = trial->check;
    const char *field =
        check->fields[check->statement->call.fields[copy - trial->copies.items]].name;
    text_t text = {.arena = &trial->arena};
    text_add(&text, "%s", field);
    const char *separator = "[";
    FOR_EACH_AXIS (axis, copy->axes & AXES_ALL) {
        text_add(&text, offset[axis] ? "%s%c%+d" : "%s%c", separator, axis_letter(axis),
                 offset[axis]);
        separator = ", ";
    }
    text_add(&text, *separator == ',' ? "]" : "");
    if (strcmp(field, copy->access->field) != 0)
        text_add(&text, " (its access '%s')", copy->access->field);
    fail_at(check->statement->at,
            "the %s function of the stage '%s' %s %s%s, at i = %d, j = %d, k = %d",
            check->version->name, check->stage->name, verb, text_string(&text), rest, point[AXIS_I],
            point[AXIS_J], point[AXIS_K]);
    memcpy(trial->point, point, sizeof(trial->point));
    trial->has_point = true;
    return false;
}

/* The offset is from the nearest point of the box, which for one column is the writer's own. */
static bool wrote_only_outputs(trial_t *trial, int poison)
{
    FOR_EACH (copy, trial->copies) {
        FOR_EACH_POINT (place, copy->all) {
            if ((copy->results && is_inside(&copy->own, place)) ||
                same_bits(value_at(copy, place), given_value(copy, place, poison)))
                continue;
            int point[AXIS_COUNT], offset[AXIS_COUNT];
            for (int axis = 0; axis < AXIS_COUNT; axis++) {
                range_t range = trial->box.along[axis];
                point[axis] = max_int(range.begin, min_int(place[axis], range.end - 1));
                offset[axis] = place[axis] - point[axis];
            }
            return report_fault(trial, copy, point, offset, "writes",
                                copy->results ? ", outside its block"
                                              : ", which it declares SUNDOG_READ");
        }
    }
    return true;
}

/* The result at `point` differs between the first poison and this one. Bisection finds why. */
static bool report_read(trial_t *trial, const array_copy_t *output, const int point[AXIS_COUNT],
                        int poison)
{
    static const int here[AXIS_COUNT];
    double first = output->results[position(output->own, point)], other = value_at(output, point);
    int64_t low = 0, high = trial->elements;
    if (!trial_run(trial, 0, 0))
        return false;
    if (!same_bits(value_at(output, point), first))
        return report_fault(trial, output, point, here, "does not give the same",
                            " twice from the same inputs");
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (!trial_run(trial, poison, middle))
            return false;
        *(same_bits(value_at(output, point), first) ? &low : &high) = middle;
    }
    const array_copy_t *copy = trial->copies.items;
    for (; low >= region_count(copy->all); copy++)
        low -= region_count(copy->all);
    int place[AXIS_COUNT], offset[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        place[axis] = copy->all.along[axis].begin + (int)(low % range_count(copy->all.along[axis]));
        offset[axis] = place[axis] - point[axis];
        low /= range_count(copy->all.along[axis]);
    }
    if (copy->access->mode != SUNDOG_WRITE || !is_inside(&copy->own, place))
        return report_fault(trial, copy, point, offset, "reads",
                            is_inside(&copy->declared, place) ? ", though it declares no_corners"
                                                              : ", further than it declares");
    if (copy == output && memcmp(place, point, sizeof(place)) == 0 &&
        same_bits(other, given_value(output, point, poison)))
        return report_fault(trial, copy, point, here, "leaves",
                            " unwritten, though it declares SUNDOG_WRITE");
    return report_fault(trial, copy, point, offset, "reads", ", which it declares SUNDOG_WRITE");
}

static bool keeps_to_description(trial_t *trial)
{
    for (int poison = 0; poison < COUNT_OF(REAL_POISONS); poison++) {
        if (!trial_run(trial, poison, trial->elements) || !wrote_only_outputs(trial, poison))
            return false;
        FOR_EACH (copy, trial->copies) {
            double *result = copy->results;
            if (!result)
                continue;
            FOR_EACH_POINT (point, copy->own) {
                if (poison == 0)
                    *result = value_at(copy, point);
                if (!same_bits(*result++, value_at(copy, point)))
                    return report_read(trial, copy, point, poison);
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

/* A fault's column alone, with wide margins, gives the true offset, if it shows the fault too. */
static bool examine(trial_t *trial, const check_t *check, box_t box)
{
    if (trial_create(trial, check, box, NARROW_MARGIN) && keeps_to_description(trial))
        return true;
    if (trial->has_point) {
        trial_t closer;
        if (trial_create(&closer, check, column_of(box, trial->point[AXIS_I], trial->point[AXIS_J]),
                         WIDE_MARGIN))
            keeps_to_description(&closer);
        trial_destroy(&closer);
    }
    return false;
}

static bool agrees(trial_t *trial, const trial_t *whole, const char *other)
{
    FOR_EACH (copy, trial->copies) {
        const array_copy_t *first = &whole->copies.items[copy - trial->copies.items];
        if (!copy->results)
            continue;
        FOR_EACH_POINT (point, copy->own) {
            double found = copy->results[position(copy->own, point)];
            double expected = first->results[position(first->own, point)];
            if (!same_bits(found, expected))
                return report_fault(
                    trial, copy, point, (const int[AXIS_COUNT]){0}, "gives",
                    arena_format(&trial->arena, " = %.17g, and %s %.17g", found, other, expected));
        }
    }
    return true;
}

static bool examine_and_compare(const trial_t *whole, const check_t *check, box_t box,
                                const char *other, int64_t *elements)
{
    trial_t trial;
    bool sound = examine(&trial, check, box) && agrees(&trial, whole, other);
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
        if (!examine_and_compare(whole, whole->check, column, "in a wider block", &elements))
            return false;
        spent += elements;
    }
    return true;
}

bool stage_check(const statement_t *statement, const field_t *fields, const sundog_block *block,
                 const stage_version_t *versions, int version_count)
{
    const check_t check = {statement, statement->call.stage, fields, block, versions};
    box_t box;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        box.along[axis] = range_make(block->begin[axis], block->end[axis], 1);
    trial_t whole;
    bool sound = examine(&whole, &check, box) && (versions->call || examine_columns(&whole));
    for (int n = 1; n < version_count && sound; n++) {
        check_t other = check;
        other.version = &versions[n];
        sound = examine_and_compare(&whole, &other, box, "its CPU function", &(int64_t){0});
    }
    FOR_EACH (copy, whole.copies) {
        const double *result = copy->results;
        if (!sound || !result)
            continue;
        FOR_EACH_POINT (point, copy->own)
            element_store(copy->access->type, copy->real.data,
                          stage_array_position(&copy->real, point), *result++);
    }
    trial_destroy(&whole);
    return sound;
}
