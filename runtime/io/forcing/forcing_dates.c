#include "runtime/io/forcing/forcing_dates.h"

#include <inttypes.h>
#include <math.h>

#define ALLOW_ADVICE "--allow other-dates"

enum { YEAR_SECONDS = 365 * DAY_SECONDS };

static bool is_monthly(const record_times_t *times)
{
    for (int n = 1; n < times->count; n++) {
        date_t next =
            date_month_start(date_at(times->units.calendar, record_instant(times, n - 1)), 1);
        date_t date = date_at(times->units.calendar, record_instant(times, n));
        if (date.year != next.year || date.month != next.month ||
            times->seconds[n] - times->seconds[n - 1] < 27 * DAY_SECONDS)
            return false;
    }
    return times->units.dated && times->count > 1;
}

static bool check_calendar(arena_t *arena, const collection_t *collection, const time_units_t *run)
{
    const record_times_t *times = &collection->times;
    if (times->fault && run->dated)
        return fail("the dates of %s cannot be compared with the run's (%s); to count its records "
                    "without them, add " ALLOW_ADVICE,
                    collection_in_words(arena, collection, 0), times->fault);
    return !times->count || !run->dated || !times->units.dated || collection->pacing.cyclic ||
           calendars_agree(run->calendar, times->units.calendar) ||
           fail("the dates of %s, from %s on, are in the %s calendar, but the run's are in the %s "
                "calendar. Change one of them, or count the records as they are with " ALLOW_ADVICE,
                collection_in_words(arena, collection, 0), record_time_in_words(arena, times, 0),
                calendar_name(times->units.calendar), calendar_name(run->calendar));
}

bool forcing_dates_make(forcing_dates_t *dates, const collection_t *collection,
                        const time_units_t *run)
{
    const record_times_t *times = &collection->times;
    *dates = (forcing_dates_t){collection, *run, times->units, .monthly = is_monthly(times)};

    /* Without an origin, a month or a year has no one length. */
    if (run->seconds != 0 && run->months <= 1 && times->units.seconds != 0 &&
        (!times->units.months || times->units.dated))
        dates->count = times->count;
    arena_t scratch = {0};
    bool well = check_calendar(&scratch, collection, run);
    arena_free(&scratch);
    return well;
}

/* ---- Checking ---- */

/* A record against the steps that it is used for. All times are instants of the run. */
typedef struct use {
    int record;
    double start, last, interval;
    double date;            /* the record's; or the start of its bounds */
    double valid[2];        /* from when and until when it holds; NaN if that is not known */
    double spacing;         /* to the next record; NaN if there is none */
    bool anchored, bounded; /* the run's dates tell which record is due; `date` is a bound */
} use_t;

/* A climatology's instant, so many years on and in the run's calendar. */
static double years_later(const forcing_dates_t *dates, double instant, int years)
{
    date_t date = date_at(dates->file.calendar, instant);
    date.year += years;
    return date_instant(dates->run.calendar, date);
}

/* Brings a record of cyclic forcing to the cycle that the run is in. A cycle of whole years or of
 * one day has its place in the calendar, and any other starts with the run. */
static void move_to_cycle(const forcing_dates_t *dates, use_t *use, int64_t cycles)
{
    double cycle = dates->count * (isnan(use->interval) ? use->spacing : use->interval);
    double years = round(fabs(cycle) / YEAR_SECONDS);
    if (use->anchored && years > 0 && fabs(fabs(cycle) / years - YEAR_SECONDS) <= 7 * DAY_SECONDS) {
        int later = date_at(dates->run.calendar, use->start).year -
                    date_at(dates->file.calendar, use->date).year;
        later += (int)round(
            (use->start + cycle / dates->count / 2 - years_later(dates, use->date, later)) /
            YEAR_SECONDS);
        use->date = years_later(dates, use->date, later);
        for (int n = 0; n < 2 && !isnan(use->valid[n]); n++)
            use->valid[n] = years_later(dates, use->valid[n], later);
        return;
    }
    use->anchored = use->anchored && cycle == DAY_SECONDS;
    double turns = use->anchored
                       ? round((use->start + cycle / dates->count / 2 - use->date) / cycle)
                       : (double)cycles;
    const double *seconds = dates->collection->times.seconds;
    if (isnan(use->interval) && dates->count > 1)
        cycle = (seconds[dates->count - 1] - seconds[0]) * dates->count / (dates->count - 1);
    use->date += turns * cycle;
    use->valid[0] = use->valid[1] = NAN;
}

static use_t use_make(const forcing_dates_t *dates, forcing_span_t span)
{
    const record_times_t *times = &dates->collection->times;
    int record = (int)(span.number % dates->count), stride = times->bounds ? 2 : 1;
    const double *date =
        times->bounds ? &times->bounds[2 * (size_t)record] : &times->seconds[record];
    use_t use = {.record = record,
                 .start = time_instant(&dates->run, span.start),
                 .last = time_instant(&dates->run, span.last),
                 .date = dates->file.origin + *date,
                 .valid = {NAN, NAN},
                 .spacing = record + 1 < dates->count ? date[stride] - *date : NAN,
                 .anchored = dates->run.dated && dates->file.dated,
                 .bounded = times->bounds};
    use.interval = time_instant(&dates->run, span.end) - use.start;
    if (isnan(use.interval) && isnan(use.spacing) && record > 0)
        use.spacing = *date - date[-stride];
    for (int n = 0; n < 2 && use.anchored && (times->bounds || dates->monthly); n++)
        use.valid[n] =
            times->bounds
                ? dates->file.origin + date[n]
                : date_instant(dates->file.calendar,
                               date_month_start(date_at(dates->file.calendar, use.date), n));
    if (dates->collection->pacing.cyclic)
        move_to_cycle(dates, &use, span.number / dates->count);
    return use;
}

/* A record may be dated as late as the end of its steps only if it is a sum over them, or if it was
 * chosen to be one ahead, for blending. */
static bool is_fair_lead(const forcing_dates_t *dates, const use_t *use, double tolerance)
{
    bool ahead = dates->collection->begin + dates->collection->first_record > 0;
    double length = isnan(use->interval) ? use->spacing : use->interval;
    double lead = length < 0 ? -dates->lead : dates->lead;
    if (!use->anchored || fabs(lead) <= tolerance)
        return true;
    if (fabs(dates->lead - length) <= tolerance)
        return ahead || (dates->collection->times.sums && !use->bounded);
    return !use->bounded && lead > 0 && !(lead > (ahead ? 2 : 1) * fabs(length));
}

static bool refuse(const forcing_dates_t *dates, const use_t *use, int64_t steps, bool overdue)
{
    arena_t arena = {0};
    text_t text = {.arena = &arena};
    int record = use->record + (overdue && use->record + 1 < dates->count);
    text_add(&text, "record %d is for %s, but ", record,
             record_time_in_words(&arena, &dates->collection->times, record));
    if (overdue)
        text_add(&text, "the step that starts at %s would still get the one before",
                 instant_in_words(&arena, &dates->run, use->last));
    else
        text_add(&text, "it would be read for step %" PRId64 ", which starts at %s", steps + 1,
                 instant_in_words(&arena, &dates->run, use->start));
    if (!isnan(use->interval))
        text_add(&text, " (every= gives each record %s)", duration_in_words(&arena, use->interval));
    fail(
        "the dates of %s contradict the run's time: %s. Use by=date, choose every=, after= and the "
        "first record to suit, or count the records as they are with " ALLOW_ADVICE,
        collection_in_words(&arena, dates->collection, record), text_string(&text));
    arena_free(&arena);
    return false;
}

/* Whether the record holds for all of its steps, were they `later` by so many seconds. */
static bool is_valid_for(const use_t *use, double later, double tolerance)
{
    return fmin(use->start, use->last) + later >= use->valid[0] - tolerance &&
           fmax(use->start, use->last) + later < use->valid[1] - fmin(tolerance, 1e-4);
}

bool forcing_dates_check(forcing_dates_t *dates, forcing_span_t span)
{
    const collection_t *collection = dates->collection;
    if (!dates->count || (collection->pacing.cyclic && dates->count == 1))
        return true;
    use_t use = use_make(dates, span);
    double length = fabs(isnan(use.interval) ? use.spacing : use.interval);
    double tolerance = fmin(0.01 * length, 60) + collection->times.precision + 1e-4;
    if (!dates->has_lead)
        dates->lead = use.date - use.start;
    dates->has_lead = true;

    /* A run without dates may give each month the same length. */
    bool within = use.anchored
                      ? is_valid_for(&use, 0, tolerance) ||
                            (collection->begin + collection->first_record > 0 &&
                             is_valid_for(&use, use.interval, tolerance))
                      : dates->monthly && length >= 28 * DAY_SECONDS && length <= 31 * DAY_SECONDS;
    if (within)
        return true;
    if (!(fabs(use.date - use.start - dates->lead) <= tolerance) ||
        !is_fair_lead(dates, &use, tolerance))
        return refuse(dates, &use, span.steps, false);
    return !(fabs(use.last - use.start) >=
             fabs(use.spacing) + fmin(tolerance, collection->times.precision) - 1e-4) ||
           use.last == use.start || refuse(dates, &use, span.steps, true);
}
