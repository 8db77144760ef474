/* The arithmetic of calendars. time_units.c has the parsers. */
#include "support/calendar.h"

#include <math.h>
#include <stdint.h>
#include <strings.h>

#include "support/error.h"

/* The first name of each calendar stands at its own number. */
static const struct {
    const char *name;
    calendar_t calendar;
} NAMES[] = {{"standard", CALENDAR_STANDARD},
             {"proleptic_gregorian", CALENDAR_PROLEPTIC_GREGORIAN},
             {"julian", CALENDAR_JULIAN},
             {"noleap", CALENDAR_NOLEAP},
             {"all_leap", CALENDAR_ALL_LEAP},
             {"360_day", CALENDAR_360_DAY},
             {"none", CALENDAR_NONE},
             {"", CALENDAR_STANDARD},
             {"gregorian", CALENDAR_STANDARD},
             {"365_day", CALENDAR_NOLEAP},
             {"366_day", CALENDAR_ALL_LEAP},
             {"utc", CALENDAR_PROLEPTIC_GREGORIAN},
             {"tai", CALENDAR_PROLEPTIC_GREGORIAN}};

bool calendar_find(const char *name, calendar_t *calendar)
{
    for (int n = 0; n < COUNT_OF(NAMES); n++)
        if (strcasecmp(name, NAMES[n].name) == 0) {
            *calendar = NAMES[n].calendar;
            return true;
        }
    return fail("'%s' is not a calendar of the CF conventions; they have standard, "
                "proleptic_gregorian, julian, noleap, all_leap, 360_day and none",
                name);
}

const char *calendar_name(calendar_t calendar)
{
    return NAMES[calendar].name;
}

bool calendars_agree(calendar_t a, calendar_t b)
{
    return a == b || (a <= CALENDAR_PROLEPTIC_GREGORIAN && b <= CALENDAR_PROLEPTIC_GREGORIAN);
}

/* ---- Counting days ---- */

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* Not for the standard calendar, which is made of two others. */
static int64_t days_before_year(calendar_t calendar, int64_t year)
{
    int64_t past = year - 1, julian = 365 * past + floor_divide(past, 4);
    switch (calendar) {
    case CALENDAR_JULIAN: return julian;
    case CALENDAR_NOLEAP: return 365 * past;
    case CALENDAR_ALL_LEAP: return 366 * past;
    case CALENDAR_360_DAY: return 360 * past;
    default: return julian - floor_divide(past, 100) + floor_divide(past, 400);
    }
}

static int64_t day_number(calendar_t calendar, date_t date)
{
    static const int before_month[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    if (calendar == CALENDAR_STANDARD) {
        /* The Julian 0001-01-01 came two days before the Gregorian. */
        bool reformed = (int64_t)date.year * 10000 + (date.month * 100 + date.day) >= 15821015;
        return reformed ? day_number(CALENDAR_PROLEPTIC_GREGORIAN, date)
                        : day_number(CALENDAR_JULIAN, date) - 2;
    }
    int64_t start = days_before_year(calendar, date.year);
    int64_t length = days_before_year(calendar, (int64_t)date.year + 1) - start;
    int before = length == 360 ? 30 * (date.month - 1)
                               : before_month[date.month - 1] + (length == 366 && date.month > 2);
    return start + before + date.day - 1;
}

double date_instant(calendar_t calendar, date_t date)
{
    return (double)day_number(calendar, date) * DAY_SECONDS + date.second;
}

date_t date_month_start(date_t date, int months)
{
    int64_t count = (int64_t)date.month - 1 + months, years = floor_divide(count, 12);
    return (date_t){(int)(date.year + years), (int)(count - 12 * years) + 1, 1, 0};
}

date_t date_at(calendar_t calendar, double instant)
{
    const double limit = 1e9 * 360 * DAY_SECONDS;
    instant = fmax(-limit, fmin(instant, limit));
    int64_t day = (int64_t)floor(instant / DAY_SECONDS);

    /* A division by the mean length of a year gives the year to within one. */
    calendar_t rule = calendar != CALENDAR_STANDARD ? calendar
                      : day > 0                     ? CALENDAR_PROLEPTIC_GREGORIAN
                                                    : CALENDAR_JULIAN;
    date_t date = {(int)floor_divide(400 * day, days_before_year(rule, 401)) + 3, 1, 1, 0};
    while (day_number(calendar, date) > day)
        date.year--;
    for (date.month = 12; day_number(calendar, date) > day;)
        date.month--;
    date.day += (int)(day - day_number(calendar, date));
    if (calendar == CALENDAR_STANDARD && date.year == 1582 && date.month == 10 && date.day > 4)
        date.day += 10;
    date.second = fmax(0, instant - (double)day * DAY_SECONDS);
    return date;
}

bool date_exists(calendar_t calendar, date_t date)
{
    if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31)
        return false;
    date_t found = date_at(calendar, (double)day_number(calendar, date) * DAY_SECONDS);
    return found.year == date.year && found.month == date.month && found.day == date.day &&
           date.second >= 0 && date.second < DAY_SECONDS;
}

/* ---- In words ---- */

const char *date_in_words(arena_t *arena, date_t date)
{
    int milliseconds = (int)fmin(round(1000 * date.second), 1000.0 * DAY_SECONDS - 1);
    text_t text = {.arena = arena};
    text_add(&text, "%04d-%02d-%02d", date.year, date.month, date.day);
    if (milliseconds)
        text_add(&text, " %02d:%02d", milliseconds / 3600000, milliseconds / 60000 % 60);
    if (milliseconds % 60000)
        text_add(&text, ":%s%s", milliseconds % 60000 < 10000 ? "0" : "",
                 number_in_words(arena, milliseconds % 60000 / 1000.0, false));
    return text_string(&text);
}

const char *duration_in_words(arena_t *arena, double seconds)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = {{"day", DAY_SECONDS}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
    if (fabs(seconds) >= 1)
        seconds = round(1000 * seconds) / 1000;
    int n = 0;
    while (n + 1 < COUNT_OF(units) &&
           (fabs(seconds) < units[n].seconds || fmod(2 * seconds, units[n].seconds) != 0))
        n++;
    double count = seconds / units[n].seconds;
    return arena_format(arena, "%s %s%s", number_in_words(arena, count, false), units[n].name,
                        count == 1 ? "" : "s");
}

const char *instant_in_words(arena_t *arena, const time_units_t *units, double instant)
{
    return units->dated ? date_in_words(arena, date_at(units->calendar, round(1e3 * instant) / 1e3))
                        : duration_in_words(arena, instant);
}
