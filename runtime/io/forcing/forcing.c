#include "runtime/io/forcing/forcing.h"

#include <inttypes.h>
#include <math.h>

static bool blends_on_host(const forcing_t *forcing)
{
    return forcing->collection->pacing.linear && !forcing->blend;
}

static bool create_buffers(forcing_t *forcing)
{
    const input_target_t *target = forcing->target;
    bool on_host = blends_on_host(forcing);
    double bytes = record_buffer_bytes(target);
    int count = on_host ? 3 : 2;
    return context_check_memory(forcing->context, (count + on_host) * bytes,
                                "forcing is read ahead, so use more nodes") &&
           read_ahead_create(&forcing->ahead, forcing->collection, target, count) &&
           (!on_host || record_buffer_create(&forcing->interpolated, target));
}

bool forcing_create(forcing_t *forcing, int64_t steps, bool any_dates)
{
    collection_t *collection = forcing->collection;
    const input_target_t *target = forcing->target;
    run_clock_t *clock = target->clock;
    forcing->blend = collection->pacing.linear ? blend_find(clock->program, target) : NULL;
    forcing_forget(forcing);
    if (target->kind == TARGET_SCALAR && target->stored.first == clock->scalar)
        return fail_call("the scalar 'time' decides which records are due, and cannot be forced");
    bool well = collection->pacing.by_date
                    ? timetable_make(&forcing->timetable, collection, clock, any_dates)
                    : counted_make(&forcing->counted, collection, clock, steps, any_dates);
    if (target->kind == TARGET_SCALAR)
        clock_note_forced(clock, target->stored.first);
    return context_agree(forcing->context, well) &&
           context_agree(forcing->context, create_buffers(forcing));
}

void forcing_destroy(forcing_t *forcing)
{
    read_ahead_destroy(&forcing->ahead);
    record_buffer_destroy(&forcing->interpolated);
}

/* ---- Giving records to the target ---- */

static record_buffer_t *fetch(forcing_t *forcing, int record)
{
    record_buffer_t *buffer = read_ahead_get(&forcing->ahead, record);
    return context_agree(forcing->context, buffer) ? buffer : NULL;
}

static bool put(forcing_t *forcing, int record, int first)
{
    record_buffer_t *buffer = fetch(forcing, record);
    if (buffer)
        record_buffer_deliver(buffer, first);
    return buffer;
}

static bool put_in_target(forcing_t *forcing, int record)
{
    return put(forcing, record, forcing->target->stored.first);
}

/* At the time of a last record there is no later one, and none is needed. */
static int later_record(const bracket_t *bracket)
{
    return bracket->records[bracket->records[1] != NO_RECORD];
}

static bool fetch_both(forcing_t *forcing, const bracket_t *bracket)
{
    forcing->resident[0] = fetch(forcing, bracket->records[0]);
    forcing->resident[1] = forcing->resident[0] ? fetch(forcing, later_record(bracket)) : NULL;
    return forcing->resident[1];
}

static void put_blend(forcing_t *forcing, const bracket_t *bracket, double time,
                      record_buffer_t *result)
{
    const ncvar_t *stored = &forcing->target->stored;
    blend_values(stored->type, result->count, forcing->resident[0]->values,
                 forcing->resident[1]->values, bracket->times, time, record_buffer_reuse(result));
    record_buffer_deliver(result, stored->first);
}

static bool put_in_slots(forcing_t *forcing, const bracket_t *bracket)
{
    int *held = forcing->held, earlier = held[1] == bracket->records[0];
    const int wanted[2] = {bracket->records[0], later_record(bracket)};
    for (int n = 0; n < 2; n++) {
        int slot = earlier ^ n;
        if (held[slot] != wanted[n] && !put(forcing, wanted[n], forcing->blend->slots[slot]))
            return false;
        held[slot] = wanted[n];
    }
    blend_aim(forcing->blend, forcing->target->clock, earlier, bracket->times);
    return true;
}

bool forcing_start(forcing_t *forcing, int64_t steps)
{
    const collection_t *collection = forcing->collection;
    if (!collection->pacing.by_date) {
        int record = counted_record(&forcing->counted, steps ? steps - 1 : 0);
        return record >= 0 ? put_in_target(forcing, record)
                           : counted_cover(&forcing->counted, steps);
    }
    double time = clock_now(forcing->target->clock, steps);
    bracket_t bracket = timetable_find(&forcing->timetable, steps, time);
    if (bracket.records[0] == NO_RECORD)
        return put_in_target(forcing, collection->first_record);
    if (!collection->pacing.linear)
        return put_in_target(forcing, bracket.records[0]);
    if (!fetch_both(forcing, &bracket))
        return false;
    put_blend(forcing, &bracket, time, forcing->resident[0]);
    return true;
}

/* ---- Before steps ---- */

static bool renew_counted(forcing_t *forcing, int64_t steps, bool *renewed)
{
    counted_t *counted = &forcing->counted;
    const pacing_t *pacing = &forcing->collection->pacing;
    int64_t wait = counted_steps_until_due(pacing, steps);
    if (wait && !forcing->is_lost)
        return true;
    *renewed = true;
    bool well = counted_cover(counted, steps + 1) && (wait || counted_check_due(counted, steps));
    if (!context_agree(forcing->context, well) ||
        !put_in_target(forcing, counted_record(counted, steps)))
        return false;
    read_ahead_start(&forcing->ahead, counted_record(counted, steps + pacing->every));
    return true;
}

/* A step may have changed the record that its field holds, so that is not put there again. */
static bool enter_bracket(forcing_t *forcing, const bracket_t *bracket)
{
    bool well = true, linear = forcing->collection->pacing.linear;
    if (linear)
        well = forcing->blend ? put_in_slots(forcing, bracket) : fetch_both(forcing, bracket);
    else if (forcing->is_lost || isnan(forcing->bracket.due) ||
             bracket->number != forcing->bracket.number)
        well = put_in_target(forcing, bracket->records[0]);
    if (!well)
        return false;
    read_ahead_start(&forcing->ahead, linear ? bracket->then : bracket->records[1]);
    forcing->bracket = *bracket;
    return true;
}

static bool renew_by_date(forcing_t *forcing, int64_t steps, bool *renewed)
{
    run_clock_t *clock = forcing->target->clock;
    double time = clock_now(clock, steps);
    const bracket_t *last = &forcing->bracket;
    if (forcing->is_lost || !clock_has_reached(clock, steps, time, last->times[0]) ||
        clock_has_reached(clock, steps, time, last->due)) {
        *renewed = true;
        if (!clock_check_time(steps, time) ||
            !timetable_cover(&forcing->timetable, steps, time, time))
            return false;
        bracket_t bracket = timetable_find(&forcing->timetable, steps, time);
        if (bracket.records[0] != NO_RECORD && !enter_bracket(forcing, &bracket))
            return false;
    }
    if (blends_on_host(forcing))
        put_blend(forcing, &forcing->bracket, time, &forcing->interpolated);
    return true;
}

bool forcing_renew(forcing_t *forcing, int64_t steps, bool *renewed)
{
    bool well = forcing->collection->pacing.by_date ? renew_by_date(forcing, steps, renewed)
                                                    : renew_counted(forcing, steps, renewed);
    forcing->is_lost = !well && (forcing->is_lost || forcing->collection->pacing.linear);
    return well;
}

int64_t forcing_steps_until_due(forcing_t *forcing, int64_t steps, int64_t most)
{
    const pacing_t *pacing = &forcing->collection->pacing;
    if (pacing->by_date)
        return blends_on_host(forcing)
                   ? 1
                   : clock_steps_until(forcing->target->clock, steps, forcing->bracket.due, most);
    int64_t count = 1 + counted_steps_until_due(pacing, steps + 1);
    return count < most ? count : most;
}

bool forcing_cover(forcing_t *forcing, int64_t steps, const horizon_t *horizon)
{
    const collection_t *collection = forcing->collection;
    if (!collection->pacing.by_date)
        return counted_cover(&forcing->counted, horizon->last_step);
    if (collection->pacing.after > steps && !isnan(horizon->first_start))
        return fail("forcing by date starts at once, so the after=%" PRId64 " of '%s' cannot be "
                    "later than the run's step, which is %" PRId64,
                    collection->pacing.after, collection->path, steps);
    return isnan(horizon->first_start) ||
           timetable_cover(&forcing->timetable,
                           horizon->last_step > steps ? horizon->last_step : steps,
                           horizon->first_start, horizon->last_start);
}

/* ---- Restarts ---- */

int forcing_latest(const forcing_t *forcing, int64_t steps, double times[2])
{
    times[0] = forcing->bracket.times[0];
    times[1] = forcing->bracket.due;
    return forcing->collection->pacing.by_date
               ? forcing->bracket.records[0]
               : counted_record(&forcing->counted, steps ? steps - 1 : 0);
}

/* A checkpoint has the declared fields and scalars, but neither a column nor a blend's records.
 * Its coordinates may also have given the files other orders than they were read in so far. */
void forcing_forget(forcing_t *forcing)
{
    read_ahead_forget(&forcing->ahead);
    forcing->bracket = (bracket_t){{NO_RECORD, NO_RECORD}, .times = {NAN, NAN}, .due = NAN};
    forcing->timetable.inherited = NAN;
    forcing->held[0] = forcing->held[1] = NO_RECORD;
    forcing->is_lost = forcing->target->kind == TARGET_COLUMN || forcing->collection->pacing.linear;
}

/* The next year's file may start a little after the checkpoint. Until then the restored field
 * serves, if it would have in the run that saved it. */
void forcing_resume(forcing_t *forcing, int64_t steps, const double times[2])
{
    timetable_t *timetable = &forcing->timetable;
    if (!forcing->collection->pacing.by_date || isnan(times[0]))
        return;
    bracket_t bracket = timetable_find(timetable, steps, times[0]);
    if (bracket.records[0] == NO_RECORD) {
        if (forcing->is_lost || !clock_has_reached(timetable->clock, steps, times[1], bracket.due))
            return;
        bracket.times[0] = timetable->inherited = times[0];
    }
    forcing->bracket = bracket;
}
