/* The climatologies that common tools write have no usable dates: xarray numbers the months or the
 * days of the year, and CDO dates each by the last year that went into it. See collection.h. */
#include <math.h>

#include "runtime/io/collection/collection.h"

/* It has a 29 February in every calendar that has any. */
enum { LEAP_YEAR = 2000 };

/* Twelve records might also be the hours of a day, so something must say that they fill a year. */
static bool counts_through_year(const collection_t *collection)
{
    const record_times_t *times = &collection->times;
    int count = collection->count;
    if (count != 12 && count != 360 && count != 365 && count != 366)
        return false;
    double unit = count == 12 ? 0 : DAY_SECONDS;
    bool numbered = times->count && (times->units.seconds == 0 || times->units.seconds == unit);
    for (int n = 0; n < times->count && numbered; n++)
        numbered = times->seconds[n] == (n + 1) * fmax(times->units.seconds, 1);
    return numbered || collection->pacing.cycle.months == 12 ||
           (count == 12 && times->count && times->units.months == 1) ||
           word_is_among(collection->dimension, count == 12 ? "month months" : "dayofyear doy");
}

/* Each is a mean. It holds from the start of its month or day, and is blended from the middle. */
static void date_by_numbers(collection_t *collection)
{
    int count = collection->count;
    calendar_t calendar = count == 12    ? collection->run.calendar
                          : count == 360 ? CALENDAR_360_DAY
                          : count == 365 ? CALENDAR_NOLEAP
                                         : CALENDAR_ALL_LEAP;
    const date_t start = {LEAP_YEAR + 1, 1, 1, 0};
    double origin = date_instant(calendar, start);
    double *seconds = ARENA_NEW(&collection->arena, double, count + 1);
    for (int n = 0; n <= count; n++)
        seconds[n] = count == 12 ? date_instant(calendar, date_month_start(start, n)) - origin
                                 : (double)n * DAY_SECONDS;
    for (int n = 0; n < count && collection->pacing.linear; n++)
        seconds[n] = (seconds[n] + seconds[n + 1]) / 2;
    collection->times =
        (record_times_t){count, .units = {calendar, DAY_SECONDS, .dated = true, .origin = origin},
                         .seconds = seconds};
}

/* Changes nothing unless the dates fall somewhere, and rise once they are in one year. */
static void move_to_one_year(collection_t *collection)
{
    record_times_t *times = &collection->times;
    double *seconds = ARENA_NEW(&collection->arena, double, times->count);
    bool falls = false, rises = true;
    for (int n = 0; n < times->count; n++) {
        date_t date = date_at(times->units.calendar, record_instant(times, n));
        date.year = LEAP_YEAR;
        seconds[n] = date_instant(times->units.calendar, date) - times->units.origin;
        falls |= n > 0 && times->seconds[n] < times->seconds[n - 1];
        rises &= n == 0 || seconds[n] > seconds[n - 1];
    }
    if (falls && rises)
        *times = (record_times_t){times->count, .units = times->units, .seconds = seconds};
}

void collection_date_climatology(collection_t *collection)
{
    const record_times_t *times = &collection->times;
    if (times->count && times->units.dated)
        move_to_one_year(collection);
    else if (!times->fault && !times->units.dated && times->cycle == 0 &&
             counts_through_year(collection))
        date_by_numbers(collection);
}
