/* Dates in the calendars of the CF conventions, and units of time such as "days since 2001-01-01".
 *
 * An instant is a number of seconds from the start of the day 0001-01-01 of its calendar, as a
 * double, which resolves about 10 microseconds in our era. Years are astronomical, so the one
 * before 1 is 0. Every day has 86400 seconds: "utc" and "tai" are taken for the proleptic Gregorian
 * calendar. UDUNITS would serve for only one of the calendars, so it is not used. */
#ifndef SUNDOG_SUPPORT_CALENDAR_H
#define SUNDOG_SUPPORT_CALENDAR_H

#include <stdbool.h>

#include "support/arena.h"

enum { DAY_SECONDS = 86400 };

typedef enum calendar {
    CALENDAR_STANDARD, /* Julian until 1582-10-04, and Gregorian from the next day, 1582-10-15 */
    CALENDAR_PROLEPTIC_GREGORIAN,
    CALENDAR_JULIAN,
    CALENDAR_NOLEAP,
    CALENDAR_ALL_LEAP,
    CALENDAR_360_DAY,
    CALENDAR_NONE /* time passes, but the date stays that of the units */
} calendar_t;

/* By any of CF's names, in any case. "" is the standard calendar. Fails with a list of the names.
 */
bool calendar_find(const char *name, calendar_t *calendar);
const char *calendar_name(calendar_t calendar);

/* Whether they give the same dates from 1583 on. */
bool calendars_agree(calendar_t a, calendar_t b);

/* ---- Dates ---- */

typedef struct date {
    int year, month, day; /* the last two count from 1 */
    double second;        /* of the day */
} date_t;

bool date_exists(calendar_t calendar, date_t date);

/* A day past the end of its month counts on into the next. */
double date_instant(calendar_t calendar, date_t date);

/* An instant more than a billion years away, or NaN, gives a date at that limit. */
date_t date_at(calendar_t calendar, double instant);

/* The start of the month that comes so many after the date's own. */
date_t date_month_start(date_t date, int months);

/* Such as "2001-03-01", "2001-03-01 06:00" or "2001-03-01 06:00:30.5". */
const char *date_in_words(arena_t *arena, date_t date);

/* Such as "31 days" or "90 minutes". */
const char *duration_in_words(arena_t *arena, double seconds);

/* Reads a date, with a time of day and a zone if it has them, as ISO 8601 or UDUNITS write it. The
 * instant is in universal time. Fails if the calendar has no such date. */
bool instant_parse(const char *text, calendar_t calendar, double *instant);

/* ---- Durations ---- */

/* One of the two is 0, as months have no one length. */
typedef struct duration {
    double seconds;
    int months;
} duration_t;

/* Reads a number above 0 and a unit, such as "90min", "1.5d", "1month" or "10 years". */
bool duration_parse(const char *text, duration_t *duration);

/* ---- Units of time ---- */

typedef struct time_units {
    calendar_t calendar;
    double seconds; /* in a unit, on average if it is made of months; 0 if it is no unit of time */
    int months;     /* in a unit: 1 or 12 for months or years of the calendar, and otherwise 0 */
    bool dated;     /* the units name an origin, and the calendar has dates */
    double origin;  /* the instant of the value 0 */
    bool digits;    /* a value spells its date, as 20010301.5 does in CDO's "day as %Y%m%d.%f" */
} time_units_t;

/* Takes the attributes `units` and `calendar`, either of which may be "". Units that do not start
 * with a unit of time, such as "1", are accepted unless they have an origin. */
bool time_units_parse(const char *units, const char *calendar, time_units_t *result);

/* The same for units that are to be written to a file. It also fails for spellings that CF advises
 * against, and which other programs refuse or take in different ways. */
bool time_units_check(const char *units, const char *calendar);

/* Whether every value means the same time in both. Those that do not parse must be the same texts.
 */
bool time_units_same(const char *units_a, const char *calendar_a, const char *units_b,
                     const char *calendar_b);

/* The instant of a value; or, if the units are not dated, its seconds from the value 0. */
double time_instant(const time_units_t *units, double value);

/* Its date; or, if the units are not dated, its duration. */
const char *instant_in_words(arena_t *arena, const time_units_t *units, double instant);

#endif
