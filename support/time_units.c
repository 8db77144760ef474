/* Parsing dates and units of time; see calendar.h. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/calendar.h"
#include "support/error.h"

/* Each of these moves `*next` past what it takes, and leaves it alone if it takes nothing. */

static void take_blanks(const char **next)
{
    *next += strspn(*next, " \t\r\n");
}

static bool take_text(const char **next, const char *text)
{
    bool found = strncasecmp(*next, text, strlen(text)) == 0;
    *next += found ? strlen(text) : 0;
    return found;
}

/* One of some words that have spaces between them. */
static bool take_word(const char **next, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncasecmp(*next, words, length) == 0 && !isalpha((unsigned char)(*next)[length])) {
            *next += length;
            take_blanks(next);
            return true;
        }
    }
    return false;
}

/* Returns how many digits it took. */
static int take_digits(const char **next, int most, int *value)
{
    int count = 0;
    for (int sum = 0; count < most && isdigit((unsigned char)**next); count++)
        *value = sum = 10 * sum + (*(*next)++ - '0');
    return count;
}

/* ---- Dates ---- */

/* "01-MAR-2001", as Ferret writes it. A shorter year would not tell its century. */
static bool take_named_day(const char **next, date_t *date)
{
    static const char *const months[] = {"-jan-", "-feb-", "-mar-", "-apr-", "-may-", "-jun-",
                                         "-jul-", "-aug-", "-sep-", "-oct-", "-nov-", "-dec-"};
    const char *rest = *next;
    date_t found = {.month = 1};
    take_digits(&rest, 2, &found.day);
    while (found.month <= 12 && !take_text(&rest, months[found.month - 1]))
        found.month++;
    if (found.month > 12 || take_digits(&rest, 4, &found.year) < 4)
        return false;
    *date = found;
    *next = rest;
    return true;
}

/* "2001-03-01", "2001-3", "2001" or "20010301". Says whether it is of the first kind. */
static bool take_day(const char **next, date_t *date, bool *in_full)
{
    bool negative = take_text(next, "-");
    int digits = take_digits(next, 8, &date->year);
    if (digits == 8 && **next != '-')
        *date = (date_t){date->year / 10000, date->year / 100 % 100, date->year % 100, 0};
    else if (take_text(next, "-") &&
             (!take_digits(next, 2, &date->month) ||
              (take_text(next, "-") && !(*in_full = take_digits(next, 2, &date->day)))))
        return false;
    date->year *= negative ? -1 : 1;
    return digits > 0;
}

/* "6", "06:30", "06:30:15.5" or "063015". */
static bool take_clock(const char **next, double *seconds)
{
    int parts[3] = {0}, fraction = 0;
    for (int n = 0; n < 3 && take_digits(next, 2, &parts[n]); n++)
        take_text(next, ":");
    int digits = take_text(next, ".") ? take_digits(next, 9, &fraction) : 0;
    *next += digits ? strspn(*next, "0123456789") : 0;
    *seconds = 3600 * parts[0] + 60 * parts[1] + parts[2] + fraction / pow(10, digits);
    take_blanks(next);
    return parts[0] < 24 && parts[1] < 60 && parts[2] < 60;
}

/* "Z", "UTC", "-6:00", "+0530", or "0:00" as NOAA writes it. */
static bool take_zone(const char **next, double *seconds)
{
    take_word(next, "Z UTC GMT");
    int sign = take_text(next, "-") ? -1 : 1;
    take_text(next, "+");
    bool valid = take_clock(next, seconds);
    *seconds *= sign;
    return valid;
}

/* Clears `*plain` for what other programs may not read. In an origin, as for UDUNITS and cftime,
 * the standard and Julian calendars call the year before 1 "-1", so Julian days count from -4713.
 */
static bool parse_instant(const char *text, calendar_t calendar, bool is_origin, double *instant,
                          bool *plain)
{
    const char *next = text;
    date_t date = {0, 1, 1, 0};
    double zone = 0;
    bool in_full = false;
    take_blanks(&next);
    bool named = take_named_day(&next, &date), valid = named || take_day(&next, &date, &in_full);
    valid = valid && !isdigit((unsigned char)*next);
    if (!take_text(&next, "T") && !take_text(&next, "_"))
        take_blanks(&next);
    if (!valid || !take_clock(&next, &date.second) || !take_zone(&next, &zone) || *next)
        return fail("'%s' is not a date such as 2001-03-01 or 2001-03-01 06:00:00", text);
    bool from_year_1 = calendar == CALENDAR_STANDARD || calendar == CALENDAR_JULIAN;
    date.year += is_origin && from_year_1 && date.year < 0;
    if (!date_exists(calendar, date))
        return fail("there is no date '%s' in the %s calendar", text, calendar_name(calendar));
    *instant = date_instant(calendar, date) - zone;
    *plain = *plain && !named && (in_full || calendars_agree(calendar, CALENDAR_STANDARD)) &&
             (date.second == 0 || strchr(text, ':')) && !strchr(text, '_') &&
             (date.year > 0 || !from_year_1);
    return true;
}

bool instant_parse(const char *text, calendar_t calendar, double *instant)
{
    return parse_instant(text, calendar, false, instant, &(bool){true});
}

/* ---- Units ---- */

/* Sets the length of a unit if the text starts with one. Returns whether all readers know it. */
static bool take_unit(const char **next, time_units_t *units)
{
    static const struct {
        const char *names;
        double seconds;
        int months;
        bool plain;
    } known[] = {{"microseconds microsecond", 1e-6, 0, true},
                 {"milliseconds millisecond msecs msec ms", 1e-3, 0, true},
                 {"seconds second secs sec s", 1, 0, true},
                 {"minutes minute mins min", 60, 0, true},
                 {"hours hour hrs hr h", 3600, 0, true},
                 {"days day d", DAY_SECONDS, 0, true},
                 {"nanoseconds nanosecond ns", 1e-9, 0, false},
                 {"weeks week", 7 * DAY_SECONDS, 0, false},
                 {"common_years common_year", 365 * DAY_SECONDS, 0, false},
                 {"months month", 0, 1, false},
                 {"years year yrs yr", 0, 12, false}};
    for (int n = 0; n < COUNT_OF(known); n++) {
        if (!take_word(next, known[n].names))
            continue;
        double year = (date_instant(units->calendar, (date_t){2400, 1, 1, 0}) -
                       date_instant(units->calendar, (date_t){2000, 1, 1, 0})) /
                      400;
        units->months = known[n].months;
        units->seconds = units->months ? units->months * year / 12 : known[n].seconds;
        return known[n].plain || (units->months == 1 && units->calendar == CALENDAR_360_DAY) ||
               (!units->months && units->seconds == year);
    }
    return false;
}

bool duration_parse(const char *text, duration_t *duration)
{
    char *end = NULL;
    double count = strtod(text, &end);
    const char *next = end;
    bool decimal = strspn(text, "0123456789.eE+-") >= (size_t)(end - text);
    time_units_t unit = {0};
    take_blanks(&next);
    take_unit(&next, &unit);
    double months = count * unit.months;
    if (!decimal || *next || !(count * unit.seconds > 0 && count * unit.seconds < 1e15) ||
        months != floor(months))
        return fail_call("'%s' is not a duration such as 30s, 90min, 6h, 1.5d, 1month or 10year",
                         text);
    *duration = (duration_t){unit.months ? 0 : count * unit.seconds, (int)months};
    return true;
}

static bool parse_units(const char *text, const char *calendar, time_units_t *units, bool *plain)
{
    *units = (time_units_t){0};
    if (!calendar_find(calendar, &units->calendar))
        return false;
    if (strcmp(text, "day as %Y%m%d.%f") == 0) {
        *units = (time_units_t){units->calendar, DAY_SECONDS, .dated = true, .digits = true};
        *plain = false;
        return true;
    }
    const char *next = text;
    take_blanks(&next);
    bool common = take_unit(&next, units), since = take_word(&next, "since");
    if (!units->seconds || (!since && !take_word(&next, "after from ref @"))) {
        *plain = true;
        if (strcasestr(text, "since") || (units->seconds && isdigit((unsigned char)*next)))
            return fail("'%s' are not units of time such as 'days since 2001-01-01'", text);
        if (*next)
            *units = (time_units_t){.calendar = units->calendar};
        return true;
    }
    *plain = common && since && strstr(text, " since ");
    units->dated = units->calendar != CALENDAR_NONE;
    return parse_instant(next, units->calendar, true, &units->origin, plain);
}

bool time_units_parse(const char *units, const char *calendar, time_units_t *result)
{
    return parse_units(units, calendar, result, &(bool){true});
}

bool time_units_check(const char *units, const char *calendar)
{
    bool plain = true;
    return parse_units(units, calendar, &(time_units_t){0}, &plain) &&
           (plain || fail("readers of netCDF refuse the units '%s', or differ on their dates; "
                          "write seconds, minutes, hours or days, then 'since', and then a year "
                          "from 1 on, a month and a day, as in 'days since 2001-01-01 06:00'",
                          units));
}

bool time_units_same(const char *units_a, const char *calendar_a, const char *units_b,
                     const char *calendar_b)
{
    time_units_t a, b;
    if (!time_units_parse(units_a, calendar_a, &a) || !time_units_parse(units_b, calendar_b, &b))
        return strcmp(units_a, units_b) == 0 && strcasecmp(calendar_a, calendar_b) == 0;
    if (!a.seconds || !b.seconds)
        return strcmp(units_a, units_b) == 0;
    bool reformed = a.origin >= date_instant(CALENDAR_STANDARD, (date_t){1582, 10, 15, 0});
    return a.seconds == b.seconds && a.digits == b.digits && a.dated == b.dated &&
           a.origin == b.origin &&
           (!a.dated || a.calendar == b.calendar ||
            (reformed && calendars_agree(a.calendar, b.calendar)));
}

/* "1.5 months since" is the middle of the second month, whatever its length. */
double time_instant(const time_units_t *units, double value)
{
    if (units->digits && value >= 0 && value < 1e9) {
        int day = (int)value;
        date_t month = date_month_start((date_t){day / 10000, 1, 1, 0}, day / 100 % 100 - 1);
        return date_instant(units->calendar, month) + (day % 100 - 1 + value - day) * DAY_SECONDS;
    }
    double months = value * units->months;
    if (!units->dated || !units->months || !(fabs(months) < 1e9))
        return (units->dated ? units->origin : 0) + value * units->seconds;
    date_t origin = date_at(units->calendar, units->origin);
    double starts[3];
    const int counts[3] = {0, (int)floor(months), (int)floor(months) + 1};
    for (int n = 0; n < 3; n++)
        starts[n] = date_instant(units->calendar, date_month_start(origin, counts[n]));
    return units->origin - starts[0] + starts[1] + (months - counts[1]) * (starts[2] - starts[1]);
}
