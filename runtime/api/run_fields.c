/* The public functions that access a run's fields, by copying or in host arrays. */
#include <string.h>

#include "runtime/api/run.h"
#include "runtime/api/weigh.h"
#include "stencils/components.h"

enum { MOST_VALUES_AT_ONCE = 1 << 24 }; /* in one collective call, whose count is an int */

/* The field's number, or -1 if there is no such field or box. */
static int find_box(const sundog_run *run, const char *name, const int *begin, const int *end,
                    box_t *box)
{
    int field = program_find_field(run->program, name);
    if (field < 0)
        return -1;
    *box = domain_points(&run->program->domain, run->program->fields.items[field].axes);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int size = box->along[axis].end;
        int first = begin ? begin[axis] : 0, last = end ? end[axis] : size;
        if (first < 0 || last < first || last > size) {
            fail_call("the box runs from %d to %d along %c, where %s runs from 0 to %d", first,
                      last, axis_letter(axis), name, size);
            return -1;
        }
        box->along[axis] = range_make(first, last, 1);
    }
    return field;
}

/* Collective. Waits for the work, and gives the field's number if all ranks have found the same box
 * of it; otherwise -1. */
static int begin_copy(sundog_run *run, const char *call, const char *field, const int *begin,
                      const int *end, const double *values, box_t *box)
{
    *box = region_nothing();
    if (!GIVEN(run))
        return -1;
    int number = GIVEN(field) && GIVEN(values) ? find_box(run, field, begin, end, box) : -1;
    return run_may_access(run, number) && run_same_call(run, call, field, box, sizeof(*box))
               ? number
               : -1;
}

static box_t row_of(box_t box, int j, int k)
{
    box.along[AXIS_J] = range_make(j, j + 1, 1);
    box.along[AXIS_K] = range_make(k, k + 1, 1);
    return box;
}

sundog_status sundog_run_get_field(sundog_run *run, const char *field, const int begin[3],
                                   const int end[3], double *values)
{
    box_t box;
    int number = begin_copy(run, __func__, field, begin, end, values, &box);
    if (number < 0 || !values)
        return status_of(false);

    /* One rank owns each point and the others leave zero bits, so a bitwise OR gathers them. */
    engine_t *engine = run->engine;
    int64_t count = region_count(box);
    memset(values, 0, sizeof(double) * (size_t)count);
    engine_want_field(engine, number);
    box_t own = region_intersect(box, engine->functions->subdomain(engine, number, true));
    FOR_EACH_ROW (j, k, own)
        engine->functions->copy_out(engine, number, row_of(own, j, k),
                                    values + box_position(box, own.along[AXIS_I].begin, j, k));
    for (int64_t done = 0; done < count; done += MOST_VALUES_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done,
                      count - done < MOST_VALUES_AT_ONCE ? (int)(count - done)
                                                         : MOST_VALUES_AT_ONCE,
                      MPI_UINT64_T, MPI_BOR, run->context->ranks);
    return SUNDOG_OK;
}

sundog_status sundog_run_set_field(sundog_run *run, const char *field, const int begin[3],
                                   const int end[3], const double *values)
{
    PLAIN_ARITHMETIC;
    box_t box;
    int number = begin_copy(run, __func__, field, begin, end, values, &box);
    if (number < 0 || !values)
        return status_of(false);
    engine_t *engine = run->engine;
    state_check_before_change(run->state_check, true);
    box_t own = region_intersect(box, engine->functions->subdomain(engine, number, false));
    FOR_EACH_ROW (j, k, own)
        engine->functions->copy_in(engine, number, row_of(own, j, k),
                                   values + box_position(box, own.along[AXIS_I].begin, j, k));
    engine->functions->field_changed(engine, number);
    return SUNDOG_OK;
}

sundog_status sundog_run_weigh(sundog_run *run, const char *field, int share_begin[2],
                               int share_end[2])
{
    if (!GIVEN(run))
        return SUNDOG_WRONG_CALL;
    int number = GIVEN(field) && GIVEN(share_begin) && GIVEN(share_end)
                     ? program_find_field(run->program, field)
                     : -1;
    return status_of(
        run_may_access(run, number) &&
        context_same_call(run->context, __func__, (uint64_t)number) &&
        weigh_field(run->context, run->engine, run->program, number, share_begin, share_end));
}

/* ---- Host arrays ---- */

/* Collective. Without a name, it finds just EVERY_FIELD. */
static bool find_wrapped(sundog_run *run, const char *call, const char *name, int mode,
                         components_t *found)
{
    *found = (components_t){.first = EVERY_FIELD, .count = 1};
    return run_same_call(run, call, name, &mode, sizeof(mode)) && run_is_sound(run) &&
           (run->engine->functions->acquire || fail_call("the run wraps no arrays")) &&
           (!name || components_find(run->program, name, found));
}

sundog_status sundog_run_acquire(sundog_run *run, const char *field, sundog_mode mode)
{
    components_t wanted;
    if (!GIVEN(run) || !find_wrapped(run, __func__, field, (int)mode, &wanted))
        return status_of(false);

    /* The check needs the arrays. If it fails, the host model gets them all the same. */
    bool checked = run->engine->acquired || !state_check_is_due(run->state_check, run->steps) ||
                   run_check_state(run);
    state_check_before_change(run->state_check, true);
    bool acquired = true;
    for (int n = 0; n < wanted.count && acquired; n++)
        acquired = run->engine->functions->acquire(run->engine, wanted.first + n, mode);
    return status_of(acquired && run_finish_work(run) && checked);
}

sundog_status sundog_run_release(sundog_run *run, const char *field)
{
    components_t wanted;
    bool released = GIVEN(run) && find_wrapped(run, __func__, field, 0, &wanted);
    for (int n = 0; released && n < wanted.count; n++)
        released = run->engine->functions->release(run->engine, wanted.first + n);
    return status_of(released);
}
