#include "runtime/io/forcing/counted.h"

#include <inttypes.h>
#include <math.h>

/* Cyclic forcing has no end, so the rest of a long run is checked as it comes. */
enum { MOST_RECORDS_FORESEEN = 1 << 17 };

bool counted_make(counted_t *counted, collection_t *collection, run_clock_t *clock, int64_t steps,
                  bool any_dates)
{
    *counted = (counted_t){collection, clock, .dated_steps = steps, .before_hole = -1};
    if (any_dates)
        return true;
    for (int n = collection->count - 1;
         n >= (collection->pacing.cyclic ? 0 : collection->first_record); n--)
        counted->before_hole =
            collection_lacks_file_after(collection, n) ? n : counted->before_hole;
    return forcing_dates_make(&counted->dates, collection, &clock->units);
}

/* Counted on past the end. */
static int64_t number_for(const collection_t *collection, int64_t steps)
{
    const pacing_t *pacing = &collection->pacing;
    return collection->first_record +
           (steps < pacing->after ? 0 : (steps - pacing->after) / pacing->every);
}

int counted_record(const counted_t *counted, int64_t steps)
{
    const collection_t *collection = counted->collection;
    int64_t number = number_for(collection, steps);
    return number < collection->count || collection->pacing.cyclic
               ? (int)(number % collection->count)
               : -1;
}

int64_t counted_steps_until_due(const pacing_t *pacing, int64_t steps)
{
    int64_t every = pacing->every, wait = pacing->after - steps;
    return wait >= 0 ? wait : (every - -wait % every) % every;
}

/* Checks the dates of the records up to a step, if the run's time follows from its steps. */
static bool foresee_dates(counted_t *counted, int64_t last_step)
{
    const run_clock_t *clock = counted->clock;
    int64_t every = counted->collection->pacing.every, after = counted->collection->pacing.after;
    if (!counted->dates.count || clock->scalar >= 0)
        return true;
    int64_t steps = counted->dated_steps < after ? after : counted->dated_steps;
    steps -= (steps - after) % every;
    for (int n = 0; steps < last_step && n < MOST_RECORDS_FORESEEN; n++, steps += every) {
        int64_t last = (steps + every < last_step ? steps + every : last_step) - 1;
        forcing_span_t span = {steps, number_for(counted->collection, steps),
                               clock_time_of_step(clock, steps), clock_time_of_step(clock, last),
                               clock_time_of_step(clock, steps + every)};
        if (!forcing_dates_check(&counted->dates, span))
            return false;
        counted->dated_steps = last + 1;
    }
    return true;
}

static bool check_files(const counted_t *counted, int64_t last_step)
{
    const collection_t *collection = counted->collection;
    int record = counted->before_hole;
    if (record < 0 || number_for(collection, last_step - 1) <=
                          record + (record < collection->first_record ? collection->count : 0))
        return true;
    arena_t arena = {0};
    fail("a file of '%s' seems to be missing: variable '%s' goes on from %s to %s. To count the "
         "records as they are, use --allow other-dates",
         collection->path, collection->variable,
         collection_record_in_words(&arena, collection, record),
         collection_record_in_words(&arena, collection, record + 1));
    arena_free(&arena);
    return false;
}

bool counted_cover(counted_t *counted, int64_t last_step)
{
    const collection_t *collection = counted->collection;
    if (!check_files(counted, last_step))
        return false;
    if (counted_record(counted, last_step - 1) >= 0)
        return foresee_dates(counted, last_step);
    arena_t arena = {0};
    const char *end =
        !collection->times.count
            ? ""
            : arena_format(&arena, ", and end with that of %s",
                           collection_record_in_words(&arena, collection, collection->count - 1));
    fail("the records of variable '%s' of '%s' (%s = %d) last until step %" PRId64 ", not %" PRId64
         "%s; add ,cyclic to start them over",
         collection->variable, collection->path, collection->dimension, collection->count,
         collection->pacing.after +
             (collection->count - collection->first_record) * collection->pacing.every,
         last_step, end);
    arena_free(&arena);
    return false;
}

bool counted_check_due(counted_t *counted, int64_t steps)
{
    if (!counted->dates.count || counted->clock->scalar < 0)
        return true;
    double time = clock_now(counted->clock, steps);
    counted->span =
        (forcing_span_t){steps, number_for(counted->collection, steps), time, time, NAN};
    return forcing_dates_check(&counted->dates, counted->span);
}

/* The last step is taken to be as long as the others of its record were on average. */
bool counted_check_overdue(counted_t *counted, int64_t steps)
{
    forcing_span_t span = counted->span;
    int64_t done = steps - span.steps;
    if (!isnan(span.end) || done < 2 || done > counted->collection->pacing.every)
        return true;
    double now = clock_now(counted->clock, steps);
    span.last = now - (now - span.start) / (double)done;
    return forcing_dates_check(&counted->dates, span);
}
