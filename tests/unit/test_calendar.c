/* Dates and units of time. The numbers of days are those that Python's cftime gives. */
#include <math.h>

#include "support/calendar.h"
#include "tests/unit/planning.h"

static const char *decoded(const char *units, const char *calendar, double value)
{
    static char words[64];
    time_units_t parsed;
    arena_t arena = {0};
    assert_true(time_units_parse(units, calendar, &parsed));
    assert_true(parsed.dated);
    snprintf(words, sizeof(words), "%s",
             date_in_words(&arena, date_at(parsed.calendar, time_instant(&parsed, value))));
    arena_free(&arena);
    return words;
}

static void each_calendar_has_its_own_dates(void **state)
{
    (void)state;
    static const char *const dates[][2] = {{"", "2000-01-13"},
                                           {"Gregorian", "2000-01-13"},
                                           {"julian", "1999-12-31"},
                                           {"NOLEAP", "2000-05-05"},
                                           {"366_day", "1998-12-22"},
                                           {"360_day", "2007-04-15"},
                                           {"proleptic_gregorian", "2000-01-04"}};
    for (int n = 0; n < COUNT_OF(dates); n++)
        assert_string_equal(decoded("days since 1500-01-01", dates[n][0], 182624), dates[n][1]);
    assert_string_equal(decoded("days since 1582-10-04", "standard", 1), "1582-10-15");
    assert_string_equal(decoded("hours since 1-1-1 00:00:0.0", "", 17067072), "1948-01-01");
    const char *julian_days = "days since -4713-01-01 12:00";
    assert_string_equal(decoded(julian_days, "standard", 2451910.5), "2001-01-01");
    assert_string_equal(decoded(julian_days, "julian", 2451910.5), "2000-12-19");
    assert_string_equal(decoded(julian_days, "proleptic_gregorian", 2451910.5), "2000-02-09");
}

static void dates_are_read_as_people_write_them(void **state)
{
    (void)state;
    static const char *const same[] = {
        "hours since 2001-03-01 06:00:00",      "hr since 2001-3-1 6",
        "Hours Since 2001-03-01T06:00:00.000Z", " h  since  2001-03-01 06:00 UTC ",
        "hours since 2001-03-01 0:00 -6:00",    "hours since 2001-03-01T11:30+0530",
        "hours after 20010301T060000",          "hour since 2001-03-01 06:00:00 0:00",
        "hours since 2001-03-01_06:00:00",      "hour since 01-MAR-2001 06:00:00"};
    for (int n = 0; n < COUNT_OF(same); n++) {
        assert_string_equal(decoded(same[n], "", 1.5), "2001-03-01 07:30");
        assert_true(time_units_same(same[n], "gregorian", same[0], "proleptic_gregorian"));
    }
    assert_string_equal(decoded("months since 2001-01", "", 1.5), "2001-02-15");
    assert_string_equal(decoded("day as %Y%m%d.%f", "", 20010301.25), "2001-03-01 06:00");
    assert_false(time_units_same(same[0], "", same[0], "noleap"));
    assert_false(time_units_same(same[0], "", "hours since 2001-03-01", ""));
    assert_false(time_units_same("s", "", "days", ""));
    assert_true(time_units_same("s", "", "seconds", ""));
}

static void wrong_units_are_refused(void **state)
{
    (void)state;
    static const char *const wrong[] = {"days since",
                                        "days since 2001-02-29",
                                        "days since 2001-13-01",
                                        "days since 01-MAR-01",
                                        "days since 01-MAR-2001",
                                        "days since 1582-10-10",
                                        "days since 2001-01-01 24:00",
                                        "days since 01/02/2001",
                                        "steps since 2001-01-01",
                                        "days 2001-01-01",
                                        "days since 2001-01-01 noon",
                                        "days since 0-1-1",
                                        "years since 2001-01-01",
                                        "days after 2001-01-01"};
    for (int n = 0; n < COUNT_OF(wrong); n++)
        assert_false(time_units_check(wrong[n], ""));
    assert_true(time_units_check("months since 0000-02-30", "360_day"));
    assert_true(time_units_check("1", ""));
    assert_true(time_units_check("years", "noleap"));
}

static void every_instant_has_one_date(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int n = 0; n < 100000; n++) {
        calendar_t calendar = (calendar_t)(n % CALENDAR_NONE);
        double days = random_between(&seed, 0, 2000000) - 1e6;
        double instant = days * (n % 7 ? 1 : 1001) * DAY_SECONDS + n % DAY_SECONDS;
        date_t date = date_at(calendar, instant);
        assert_true(date_exists(calendar, date));
        assert_true(date_instant(calendar, date) == instant);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_calendar_has_its_own_dates),
                                       cmocka_unit_test(dates_are_read_as_people_write_them),
                                       cmocka_unit_test(wrong_units_are_refused),
                                       cmocka_unit_test(every_instant_has_one_date)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
