#include "runtime/io/forcing/timetable.h"

#include <math.h>

/* A gap is too long if it is more than so many of the intervals around it. */
enum { LONGEST_GAP = 4 };

static const double MONTH_SECONDS = 365.2425 / 12 * DAY_SECONDS;

/* ---- Making one ---- */

static const char *time_kind_in_words(const time_units_t *units)
{
    return units->dated ? "dates" : units->seconds != 0 ? "a unit but no dates" : "no unit";
}

static bool check_times(arena_t *arena, const collection_t *collection)
{
    const record_times_t *times = &collection->times;
    if (!times->count)
        return fail("%s has no times that by=date could follow%s%s; count its records with every=N",
                    collection_in_words(arena, collection, 0), times->fault ? ": " : "",
                    times->fault ? times->fault : "");
    for (int n = 1; n < times->count; n++)
        if (times->seconds[n] < times->seconds[n - 1])
            return fail("the records of variable '%s' are out of order: that of %s follows that of "
                        "%s",
                        collection->variable, collection_record_in_words(arena, collection, n),
                        collection_record_in_words(arena, collection, n - 1));
    return true;
}

/* ROMS counts the times of a climatology from the run's own origin. */
static bool check_units(arena_t *arena, const timetable_t *timetable, bool any_dates)
{
    const collection_t *collection = timetable->collection;
    const time_units_t *own = &collection->times.units, *run = &timetable->clock->units;
    bool from_start = any_dates || (collection->pacing.cyclic && collection->times.cycle > 0);
    if ((own->seconds == 0) == (run->seconds == 0) && (own->dated == run->dated || from_start))
        return true;
    const char *advice = !run->dated && own->seconds != 0
                             ? "Describe it, as in: describe time: units = \"hours since "
                               "2001-01-01\", per_step = 6"
                             : "Give the file's times units such as \"days since 2001-01-01\"";
    return fail("the times of %s, from %s on, have %s, but the program's time has %s. %s%s",
                collection_in_words(arena, collection, 0),
                record_time_in_words(arena, &collection->times, 0), time_kind_in_words(own),
                time_kind_in_words(run), advice,
                own->seconds != 0 && run->seconds != 0
                    ? "; or count both from their own 0 with --allow other-dates"
                    : "");
}

/* Records that fill most of a year repeat in whole years, and those that fill most of a day, daily.
 * The last may be the first of the next cycle. */
static void find_cycle(timetable_t *timetable, bool both_dated)
{
    const collection_t *collection = timetable->collection;
    const record_times_t *times = &collection->times;
    duration_t given = collection->pacing.cycle;
    double extent = times->seconds[times->count - 1] - times->seconds[0];
    double year = 12 * MONTH_SECONDS, span = extent + collection->spacing;
    if (given.seconds > 0 || (!given.months && times->cycle > 0)) {
        timetable->cycle = given.seconds > 0 ? given.seconds : times->cycle;
    } else if (given.months || (both_dated && span >= 0.75 * year)) {
        date_t first = date_at(times->units.calendar, record_instant(times, 0));
        date_t last = date_at(times->units.calendar, record_instant(times, times->count - 1));
        int years = last.year - first.year;
        last.year = first.year;
        years += date_instant(CALENDAR_ALL_LEAP, last) > date_instant(CALENDAR_ALL_LEAP, first);
        timetable->months = given.months ? given.months : 12 * max_int(years, 1);
        timetable->cycle = timetable->months * MONTH_SECONDS;
    } else {
        bool daily = times->units.seconds != 0 && extent >= 0.75 * DAY_SECONDS &&
                     extent <= DAY_SECONDS && collection->spacing < extent;
        timetable->cycle = daily || span == 0 ? DAY_SECONDS : span;
    }
}

static double time_of(const timetable_t *timetable, int64_t number, bool *exists);

static bool check_cycle(arena_t *arena, const timetable_t *timetable, bool both_dated)
{
    const collection_t *collection = timetable->collection;
    if (timetable->months && !both_dated)
        return fail("a cycle of months needs dates, both in %s and in the program's time",
                    collection_in_words(arena, collection, 0));
    return time_of(timetable, collection->count - 1, NULL) <=
               time_of(timetable, collection->count, NULL) ||
           fail("the records of variable '%s', up to that of %s, are longer than their cycle",
                collection->variable,
                collection_record_in_words(arena, collection, collection->count - 1));
}

static bool set_up(arena_t *arena, timetable_t *timetable, bool any_dates)
{
    const collection_t *collection = timetable->collection;
    const time_units_t *own = &collection->times.units, *run = &timetable->clock->units;
    if (!check_times(arena, collection) || !check_units(arena, timetable, any_dates) ||
        !clock_check_rises(timetable->clock, "by=date"))
        return false;
    bool both_dated = own->dated && run->dated;
    bool agree = !both_dated || calendars_agree(own->calendar, run->calendar);
    timetable->unit = run->seconds != 0 ? run->seconds : 1;
    timetable->offset = both_dated ? own->origin - run->origin : 0;
    if (collection->pacing.cyclic)
        find_cycle(timetable, both_dated);
    timetable->by_name = timetable->months || (!agree && !collection->pacing.cyclic);
    if (!agree && !any_dates && !timetable->months && timetable->cycle != DAY_SECONDS)
        return fail("the dates of %s, from %s on, are in the %s calendar, but the run's are in the "
                    "%s calendar. Change one of them, or give each record the same date in the "
                    "run's calendar with --allow other-dates",
                    collection_in_words(arena, collection, 0),
                    record_time_in_words(arena, &collection->times, 0),
                    calendar_name(own->calendar), calendar_name(run->calendar));
    return !collection->pacing.cyclic || check_cycle(arena, timetable, both_dated);
}

bool timetable_make(timetable_t *timetable, const collection_t *collection,
                    const run_clock_t *clock, bool any_dates)
{
    *timetable = (timetable_t){collection, clock, .inherited = NAN};
    arena_t scratch = {0};
    bool well = set_up(&scratch, timetable, any_dates);
    arena_free(&scratch);
    return well;
}

/* ---- The times of records ---- */

static bool has_number(const timetable_t *timetable, int64_t number)
{
    return timetable->cycle > 0 ||
           (number >= timetable->collection->first_record && number < timetable->collection->count);
}

static int record_of(const timetable_t *timetable, int64_t number)
{
    int count = timetable->collection->count;
    return (int)((number % count + count) % count);
}

/* In the run's units. A date that the run's calendar lacks has the time at which the next month
 * starts, so that times never fall. */
static double time_of(const timetable_t *timetable, int64_t number, bool *exists)
{
    const record_times_t *times = &timetable->collection->times;
    const time_units_t *run = &timetable->clock->units;
    int record = record_of(timetable, number);
    int64_t cycles = (number - record) / times->count;
    if (exists)
        *exists = true;
    if (!timetable->by_name)
        return (timetable->offset + (double)cycles * timetable->cycle + times->seconds[record]) /
               timetable->unit;
    date_t own = date_at(times->units.calendar, round(1e3 * record_instant(times, record)) / 1e3);
    date_t date = date_month_start(own, (int)(cycles * timetable->months));
    date.day = own.day;
    bool found = date_exists(run->calendar, date);
    if (exists)
        *exists = found;
    double midnight = date_instant(run->calendar, found ? date : date_month_start(date, 1));
    return (midnight - run->origin + (found ? round(1e3 * own.second) / 1e3 : 0)) / timetable->unit;
}

/* The nearest record in one direction whose date exists. It may be past an end. */
static int64_t neighbour(const timetable_t *timetable, int64_t number, int direction)
{
    bool exists = false;
    for (int tries = 0; !exists && tries <= timetable->collection->count; tries++) {
        number += direction;
        if (!has_number(timetable, number))
            break;
        time_of(timetable, number, &exists);
    }
    return number;
}

/* In seconds, from a record to its neighbour; 0 if it has none. */
static double interval(const timetable_t *timetable, int64_t number, int direction)
{
    int64_t other = neighbour(timetable, number, direction);
    if (!has_number(timetable, number) || !has_number(timetable, other))
        return 0;
    return fabs(time_of(timetable, other, NULL) - time_of(timetable, number, NULL)) *
           timetable->unit;
}

/* ---- Gaps ---- */

/* 0 unless the request gives it. */
static double allowed_gap(const timetable_t *timetable)
{
    duration_t gap = timetable->collection->pacing.gap;
    return gap.seconds + gap.months * 31.0 * DAY_SECONDS;
}

static bool leads_on(const timetable_t *timetable, int64_t number)
{
    const collection_t *collection = timetable->collection;
    int64_t next = neighbour(timetable, number, 1);
    if (!has_number(timetable, next))
        return false;
    double gap = interval(timetable, number, 1) / (1 + 1e-9);
    if (allowed_gap(timetable) > 0)
        return gap <= allowed_gap(timetable);
    double around = fmax(interval(timetable, number, -1), interval(timetable, next, 1));
    return gap <= LONGEST_GAP * fmax(collection->spacing, around) &&
           !collection_lacks_file_after(collection, record_of(timetable, number));
}

/* For how many seconds a record holds if none follows: as long as those before it did, or to the
 * end of its bounds. A single record has nothing to go by. */
static double lifetime(const timetable_t *timetable, int64_t number)
{
    const record_times_t *times = &timetable->collection->times;
    int record = record_of(timetable, number);
    double lately = fmin(interval(timetable, number, -1),
                         interval(timetable, neighbour(timetable, number, -1), -1));
    double seconds = fmax(timetable->collection->spacing, lately);
    double months = round(seconds / MONTH_SECONDS);
    const time_units_t *run = &timetable->clock->units;
    if (run->dated && months < 1e6 && fabs(seconds - months * MONTH_SECONDS) < 0.09 * seconds) {
        date_t date =
            date_at(run->calendar, time_instant(run, time_of(timetable, number, NULL)) + 1);
        seconds = date_instant(run->calendar, date_month_start(date, (int)months)) -
                  date_instant(run->calendar, date_month_start(date, 0));
    }
    if (times->bounds)
        seconds = fmax(seconds, times->bounds[2 * record + 1] - times->seconds[record]);
    if (allowed_gap(timetable) > 0 && !has_number(timetable, neighbour(timetable, number, 1)))
        return fmax(seconds, allowed_gap(timetable));
    return seconds > 0 || times->bounds ? seconds : INFINITY;
}

/* ---- Brackets ---- */

static bracket_t bracket_at(const timetable_t *timetable, int64_t number)
{
    int64_t next = neighbour(timetable, number, 1), then = neighbour(timetable, next, 1);
    bracket_t bracket = {
        {NO_RECORD, NO_RECORD}, NO_RECORD, {timetable->inherited, INFINITY}, .number = number};
    if (has_number(timetable, next))
        bracket.times[1] = time_of(timetable, next, NULL);
    bracket.due = bracket.times[1];
    if (!has_number(timetable, number))
        return bracket;
    bracket.records[0] = record_of(timetable, number);
    bracket.times[0] = time_of(timetable, number, NULL);
    if (leads_on(timetable, number)) {
        bracket.records[1] = record_of(timetable, next);
        bracket.then = has_number(timetable, then) ? record_of(timetable, then) : NO_RECORD;
    } else {
        double seconds = timetable->collection->pacing.linear ? 0 : lifetime(timetable, number);
        bracket.due = fmin(bracket.due, bracket.times[0] + seconds / timetable->unit);
    }
    return bracket;
}

/* A binary search; for a climatology, among the cycles around an estimate. */
bracket_t timetable_find(const timetable_t *timetable, int64_t step, double time)
{
    int count = timetable->collection->count;
    int64_t low = timetable->collection->first_record - 1, high = count - 1;
    if (timetable->cycle > 0) {
        double cycles = (time - time_of(timetable, 0, NULL)) * timetable->unit / timetable->cycle;
        double most = timetable->months ? 1e9 / timetable->months : 1e9;
        cycles = fmax(-most, fmin(cycles, most));
        int64_t margin = 2 + (timetable->months ? (int64_t)(0.02 * fabs(cycles)) : 0);
        low = ((int64_t)cycles - margin) * count;
        high = ((int64_t)cycles + margin) * count;
    }
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (clock_has_reached(timetable->clock, step, time, time_of(timetable, middle, NULL)))
            low = middle;
        else
            high = middle - 1;
    }
    return bracket_at(timetable, neighbour(timetable, low + 1, -1));
}

/* ---- What they cover ---- */

static void explain_gap(text_t *text, const timetable_t *timetable, const bracket_t *bracket)
{
    const collection_t *collection = timetable->collection;
    arena_t *arena = text->arena;
    int record = bracket->records[0];
    int next = record_of(timetable, neighbour(timetable, bracket->number, 1));
    double gap = interval(timetable, bracket->number, 1);
    text_add(text, "it has a gap of %s, from %s to %s, where records are %s apart. ",
             record_interval_in_words(arena, &collection->times, gap),
             collection_record_in_words(arena, collection, record),
             collection_record_in_words(arena, collection, next),
             record_interval_in_words(arena, &collection->times, collection->spacing));
    if (collection_file_of(collection, record) != collection_file_of(collection, next))
        text_add(text, "A file seems to be missing. ");
    bool in_days = gap >= DAY_SECONDS;
    text_add(text, "To bridge the gap, add ,gap=%.0f%s", ceil(in_days ? gap / DAY_SECONDS : gap),
             in_days ? "d" : "s");
}

static bool refuse(const timetable_t *timetable, const bracket_t *bracket, double time)
{
    const collection_t *collection = timetable->collection;
    arena_t arena = {0};
    text_t text = {.arena = &arena};
    bool just_after = collection->pacing.linear && time == bracket->times[0];
    text_add(&text,
             "variable '%s' of '%s' has no forcing for the steps %s %s%s: ", collection->variable,
             collection->path, just_after ? "after" : "from",
             clock_in_words(&arena, timetable->clock, time), just_after ? "" : " on");
    if (bracket->records[0] == NO_RECORD)
        text_add(&text, "its first record is that of %s. Give an earlier file, or start later",
                 collection_record_in_words(&arena, collection, collection->first_record));
    else if (isinf(bracket->times[1]))
        text_add(&text, "its last record is that of %s. Give a later file, or end earlier",
                 collection_record_in_words(&arena, collection, bracket->records[0]));
    else
        explain_gap(&text, timetable, bracket);
    if (bracket->records[0] == NO_RECORD || isinf(bracket->times[1]))
        text_add(&text, "; if it is a climatology, add ,cyclic");
    fail("%s", text_string(&text));
    arena_free(&arena);
    return false;
}

/* Whether a bracket serves all its steps up to one that starts at this time. */
static bool serves(const timetable_t *timetable, const bracket_t *bracket, int64_t step,
                   double time)
{
    const run_clock_t *clock = timetable->clock;
    if (bracket->records[0] == NO_RECORD)
        return !isnan(timetable->inherited);
    if (bracket->records[1] != NO_RECORD || bracket->due == bracket->times[1])
        return true;
    return timetable->collection->pacing.linear
               ? clock_has_reached(clock, step, bracket->due, time)
               : !clock_has_reached(clock, step, time, bracket->due);
}

/* The gaps of a climatology are the same in each cycle, but for leap days. */
bool timetable_cover(const timetable_t *timetable, int64_t step, double first, double last)
{
    bracket_t bracket = timetable_find(timetable, step, first);
    for (int left = timetable->collection->count; left >= 0; left--) {
        if (!serves(timetable, &bracket, step, last))
            return refuse(timetable, &bracket,
                          bracket.records[0] == NO_RECORD ? first : fmax(first, bracket.due));
        if (!clock_has_reached(timetable->clock, step, last, bracket.times[1]))
            break;
        bracket = bracket_at(timetable, neighbour(timetable, bracket.number, 1));
    }
    return true;
}
