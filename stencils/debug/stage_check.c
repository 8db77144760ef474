#include "stencils/debug/stage_check.h"

#include <math.h>
#include <string.h>

#include "stencils/access.h"

enum {
    WIDE_MARGIN = 16,               /* to name the offset of a fault that a narrow one has found */
    ELEMENTS_FOR_COLUMNS = 1 << 23, /* that the single columns of a full check may take together */
    FEWEST_COLUMNS = 32
};

static const int HERE[AXIS_COUNT];

/* The runs of one trial. */
typedef struct check {
    trial_t trial;
    stage_fault_t *fault;
    int base;       /* the decoy of the run whose results are kept */
    bool has_point; /* a fault has been found at `point` */
    int point[AXIS_COUNT];
} check_t;

static bool same_bits(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

static double *result_at(const trial_array_t *output, const int point[AXIS_COUNT])
{
    return &output->results[box_position(output->own, point[AXIS_I], point[AXIS_J], point[AXIS_K])];
}

static void keep_results(const trial_t *trial)
{
    FOR_EACH (array, trial->arrays)
        if (array->results)
            FOR_EACH_POINT (point, array->own)
                *result_at(array, point) = trial_value(array, point);
}

static void give_results(const trial_t *trial)
{
    FOR_EACH (array, trial->arrays) {
        const sundog_array *target = &trial->patch->arrays[array - trial->arrays.items];
        if (array->results)
            FOR_EACH_POINT (point, array->own)
                element_store(array->access->type, target->data,
                              stage_array_position(target, point), *result_at(array, point));
    }
}

/* ---- Messages ---- */

/* Such as "a[i+2, j, k]". Without an offset it is only the name. */
static const char *access_in_words(trial_t *trial, const trial_array_t *array, const int *offset)
{
    const stage_call_t *call = trial->patch->call;
    const char *field =
        call->fields[call->statement->call.fields[array - trial->arrays.items]].name;
    text_t text = {.arena = &trial->arena};
    text_add(&text, "%s", field);
    const char *separator = "[";
    FOR_EACH_AXIS (axis, offset ? array->axes & ~call->domain->indirect : 0) {
        text_add(&text, offset[axis] ? "%s%c%+d" : "%s%c", separator, axis_letter(axis),
                 offset[axis]);
        separator = ", ";
    }
    text_add(&text, *separator == ',' ? "]" : "");
    if (strcmp(field, array->access->field) != 0)
        text_add(&text, " (its access '%s')", array->access->field);
    if (offset && offset[AXIS_I] && domain_is_indirect(call->domain, array->axes))
        text_add(&text, " at another element");
    return text_string(&text);
}

/* Says that the stage "`verb` field[offset]`rest`" as it computes a point. */
static bool report(check_t *check, const trial_array_t *array, const int point[AXIS_COUNT],
                   const int *offset, const char *verb, const char *rest)
{
    trial_t *trial = &check->trial;
    const statement_t *statement = trial->patch->call->statement;
    const stage_device_t *device = trial->version->device;
    text_t place = {.arena = &trial->arena};
    domain_name_point(&place, trial->patch->call->domain, statement->axes, point, false);
    return fail_at(statement->at, "the %s function of the stage '%s' %s %s%s, at %s",
                   device ? device->name : "CPU", statement->call.stage->name, verb,
                   access_in_words(trial, array, offset), rest, text_string(&place));
}

static bool report_fault(check_t *check, const trial_array_t *array, const int point[AXIS_COUNT],
                         const int *offset, const char *verb, const char *rest)
{
    report(check, array, point, offset, verb, rest);
    memcpy(check->point, point, sizeof(check->point));
    check->has_point = true;
    if (check->fault) {
        check->fault->failure = *failure_last();
        check->fault->found = true;
    }
    return false;
}

/* ---- Writes ---- */

/* The offset is from the nearest point of the box, which for one column is the writer's own. */
static bool wrote_only_outputs(check_t *check)
{
    FOR_EACH (array, check->trial.arrays) {
        int64_t position = trial_find_stray_write(array);
        if (position < 0)
            continue;
        int place[AXIS_COUNT], point[AXIS_COUNT], offset[AXIS_COUNT];
        bool near = trial_locate(array, position, place);
        for (int axis = 0; axis < AXIS_COUNT; axis++) {
            range_t range = check->trial.box.along[axis];
            point[axis] = max_int(range.begin, min_int(place[axis], range.end - 1));
            offset[axis] = place[axis] - point[axis];
        }
        return report_fault(check, array, point, near ? offset : NULL, "writes",
                            array->results ? ", outside its block"
                                           : ", which it declares SUNDOG_READ");
    }
    return true;
}

/* ---- Reads ---- */

/* Whether the result at a point is still the kept one, with this decoy in so many elements. */
static bool result_stays(const check_t *check, const trial_array_t *output,
                         const int point[AXIS_COUNT], int decoy, int64_t count)
{
    int status = 0;
    return trial_run(&check->trial, (decoys_t){decoy, check->base, .count = count}, &status) &&
           !status && same_bits(trial_value(output, point), *result_at(output, point));
}

static const char *why_not_readable(const trial_t *trial, const trial_array_t *array,
                                    const int place[AXIS_COUNT], const int offset[AXIS_COUNT])
{
    if (array->access->mode == SUNDOG_WRITE && region_has_point(&array->own, place))
        return ", which it declares SUNDOG_WRITE";
    if (!offset[AXIS_I] || !domain_is_indirect(trial->patch->call->domain, array->axes))
        return region_has_point(&array->declared, place) && array->access->no_corners
                   ? ", though it declares no_corners"
                   : ", further than it declares";
    return place[AXIS_I] == -1 ? ", through an empty slot"
           : array->neighbours ? " than the neighbours that it declares"
                               : ", though it declares no neighbours for it";
}

/* The result at `point` differs between the base decoy and this one. Bisection finds why. */
static bool report_read(check_t *check, const trial_array_t *output, const int point[AXIS_COUNT],
                        int decoy)
{
    bool unwritten = output->access->mode == SUNDOG_WRITE &&
                     same_bits(trial_value(output, point), trial_given(output, point));
    if (!result_stays(check, output, point, decoy, 0))
        return report(check, output, point, HERE, "does not give the same",
                      " twice from the same inputs");
    report_fault(check, output, point, HERE, "computes", " from more than it declares");
    if (check->fault->proof_only)
        return false;
    int64_t low = 0, high = check->trial.elements;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(result_stays(check, output, point, decoy, middle) ? &low : &high) = middle;
    }
    const trial_array_t *array = check->trial.arrays.items;
    for (; low >= array->length; array++)
        low -= array->length;
    int place[AXIS_COUNT], offset[AXIS_COUNT];
    if (!trial_locate(array, low, place))
        return report_fault(check, array, point, NULL, "reads", " far beyond what it declares");
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        offset[axis] = place[axis] - point[axis];
    if (unwritten && array == output && memcmp(place, point, sizeof(place)) == 0)
        return report_fault(check, array, point, HERE, "leaves",
                            " unwritten, though it declares SUNDOG_WRITE");
    return report_fault(check, array, point, offset, "reads",
                        why_not_readable(&check->trial, array, place, offset));
}

static bool has_same_results(check_t *check, int decoy)
{
    FOR_EACH (array, check->trial.arrays)
        if (array->results)
            FOR_EACH_POINT (point, array->own)
                if (!same_bits(*result_at(array, point), trial_value(array, point)))
                    return check->fault && report_read(check, array, point, decoy);
    return true;
}

/* ---- Boxes ---- */

/* A stage may test its own results and refuse some decoys. Then the others must tell. */
static bool keeps_to_description(check_t *check)
{
    int status = 0;
    check->base = -1;
    for (int decoy = 0; decoy < DECOY_COUNT; decoy++) {
        if (!trial_run(&check->trial, (decoys_t){.rest = decoy}, &status))
            return false;
        if (status)
            continue;
        if (!wrote_only_outputs(check) || (check->base >= 0 && !has_same_results(check, decoy)))
            return false;
        if (check->base < 0) {
            check->base = decoy;
            keep_results(&check->trial);
        }
    }
    const statement_t *statement = check->trial.patch->call->statement;
    return check->base >= 0 ||
           fail_at(statement->at, "the stage '%s' failed with status %d while it was checked",
                   statement->call.stage->name, status);
}

static box_t column_at(box_t box, int i, int j)
{
    box.along[AXIS_I] = range_make(i, i + 1, 1);
    box.along[AXIS_J] = range_make(j, j + 1, 1);
    return box;
}

/* A fault's column alone, with wide margins, gives the true offset, if it shows the fault too. The
 * caller destroys the trial. */
static bool examine(check_t *check, const stage_patch_t *patch, const stage_version_t *version,
                    box_t box)
{
    if (trial_create(&check->trial, patch, version, box, NARROW_MARGIN) &&
        keeps_to_description(check))
        return true;
    if (!check->has_point || !check->fault || check->fault->proof_only)
        return false;
    stage_fault_t better = {0};
    check_t closer = {.fault = &better};
    box_t column = column_at(box, check->point[AXIS_I], check->point[AXIS_J]);
    if (trial_create(&closer.trial, patch, version, column, WIDE_MARGIN))
        keeps_to_description(&closer);
    trial_destroy(&closer.trial);
    if (better.found)
        *check->fault = better;
    *failure_last() = check->fault->failure;
    return false;
}

bool stage_check_box(const stage_patch_t *patch, const stage_version_t *version, box_t box,
                     stage_fault_t *fault)
{
    check_t check = {.fault = fault};
    bool sound = examine(&check, patch, version, box);
    trial_destroy(&check.trial);
    return sound;
}

/* The stride is prime, so it comes to every column. */
box_t stage_check_column(box_t box, int64_t n)
{
    enum { PRIME = 1000003 };
    int64_t width = range_count(box.along[AXIS_I]);
    int64_t place = n * PRIME % (width * range_count(box.along[AXIS_J]));
    return column_at(box, box.along[AXIS_I].begin + (int)(place % width),
                     box.along[AXIS_J].begin + (int)(place / width));
}

/* ---- One call ---- */

/* Whether the stage's own data has such a value, as fpclassify names it. */
static bool is_given(const trial_t *trial, int kind)
{
    FOR_EACH (array, trial->arrays) {
        const sundog_array *given = &trial->patch->arrays[array - trial->arrays.items];
        FOR_EACH_POINT (point, array->declared)
            if (fpclassify(element_load(array->access->type, given->data,
                                        stage_array_position(given, point))) == kind)
                return true;
    }
    return false;
}

/* In single precision, a GPU's arithmetic may drop the mark and leave a plain NaN. */
static bool shows_decoys(const trial_t *trial)
{
    bool plain_nans = false, infinities = false;
    FOR_EACH (array, trial->arrays) {
        if (trial_find_stray_write(array) >= 0)
            return true;
        if (!array->results)
            continue;
        FOR_EACH_POINT (point, array->own) {
            double result = *result_at(array, point);
            if (trial_is_marked(array->access->type, result))
                return true;
            plain_nans |= array->access->type == SUNDOG_F32 && isnan(result);
            infinities |= isinf(result) != 0;
        }
    }
    return (plain_nans && !is_given(trial, FP_NAN)) ||
           (infinities && !is_given(trial, FP_INFINITE));
}

bool stage_check_once(const stage_patch_t *patch, const stage_version_t *version, int *status)
{
    trial_t trial;
    stage_fault_t fault = {0};
    bool ran = trial_create(&trial, patch, version, patch->box, NARROW_MARGIN) &&
               trial_run(&trial, (decoys_t){.infinities = true}, status);
    if (ran) {
        keep_results(&trial);
        if (*status || shows_decoys(&trial))
            stage_check_box(patch, version, patch->box, &fault);
        give_results(&trial);
    }
    trial_destroy(&trial);
    return ran && !fault.found;
}

/* ---- The full check ---- */

static bool agrees(check_t *check, const trial_t *whole, const char *other)
{
    FOR_EACH (array, check->trial.arrays) {
        const trial_array_t *first = &whole->arrays.items[array - check->trial.arrays.items];
        if (!array->results)
            continue;
        FOR_EACH_POINT (point, array->own) {
            double found = *result_at(array, point), expected = *result_at(first, point);
            if (!same_bits(found, expected))
                return report(check, array, point, HERE, "gives",
                              arena_format(&check->trial.arena, " = %.17g, and %s %.17g", found,
                                           other, expected));
        }
    }
    return true;
}

/* Adds the size of the trial to `spent`. */
static bool examine_and_compare(const trial_t *whole, const stage_version_t *version, box_t box,
                                const char *other, int64_t *spent)
{
    check_t check = {.fault = &(stage_fault_t){0}};
    bool sound = examine(&check, whole->patch, version, box) && agrees(&check, whole, other);
    *spent += check.trial.elements;
    trial_destroy(&check.trial);
    return sound;
}

/* Within a block, a read that goes too far finds a true value. A column alone is all edges. */
static bool examine_columns(const trial_t *whole)
{
    int64_t count = region_count(region_project(whole->box, AXES_HORIZONTAL)), spent = 0;
    int64_t budget = whole->version->device ? 0 : ELEMENTS_FOR_COLUMNS; /* a GPU's calls are slow */
    for (int64_t n = 0; n < count && (n < FEWEST_COLUMNS || spent < budget); n++)
        if (!examine_and_compare(whole, whole->version, stage_check_column(whole->box, n),
                                 "in a wider block", &spent))
            return false;
    return true;
}

bool stage_check_fully(const stage_patch_t *patch, const stage_version_t *versions, int count)
{
    check_t whole = {.fault = &(stage_fault_t){0}};
    bool sound = examine(&whole, patch, versions, patch->box) && examine_columns(&whole.trial);
    for (int n = 1; n < count && sound; n++)
        sound = examine_and_compare(&whole.trial, &versions[n], patch->box, "its CPU function",
                                    &(int64_t){0});
    if (sound)
        give_results(&whole.trial);
    trial_destroy(&whole.trial);
    return sound;
}
