/* A libFuzzer target for the parsers of attributes and options: numbers in text, units, dates,
 * durations, slices and files of settings. The first
 * byte chooses the calendar. Any date that is accepted must come back from its own words. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "support/calendar.h"
#include "support/settings_file.h"
#include "support/slice.h"
#include "support/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(arena_t *arena, calendar_t calendar, double instant)
{
    double again = 0;
    date_t date = date_at(calendar, instant);
    if (!date_exists(calendar, date))
        abort();
    if (abs(date.year) < 1000000 && (!instant_parse(date_in_words(arena, date), calendar, &again) ||
                                     fabs(again - instant) > 0.01))
        abort();
}

static void try_options(arena_t *arena, const char *text, size_t length)
{
    duration_t duration;
    slice_t slice;
    size_t first = 0, count = 0;
    file_settings_t settings = {0};
    if (duration_parse(text, &duration) && (duration.seconds > 0) == (duration.months > 0))
        abort();
    if (slice_parse(text, &slice) && slice_resolve(slice, length, &first, &count) &&
        (!count || first + (count - 1) * (size_t)slice.stride >= length))
        abort();
    settings_parse(arena, "settings", text, strlen(text), &settings);
    const char *group = arena_format(arena, "&group %s", text);
    settings_parse(arena, "namelist", group, strlen(group), &settings);
    FOR_EACH (setting, settings)
        if (!setting->name[0] || !isfinite(setting->value))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    arena_t arena = {0};
    const char *text = arena_format(&arena, "%.*s", (int)size - 1, (const char *)data + 1);
    const char *calendar = calendar_name((calendar_t)(data[0] % (CALENDAR_NONE + 1)));
    number_list_t numbers;
    time_units_t units;
    numbers_parse(&arena, text, &numbers);
    unit_find(text);
    try_options(&arena, text, data[0]);
    time_units_check(text, calendar);
    if (time_units_parse(arena_format(&arena, "days since %s", text), calendar, &units) &&
        units.dated)
        check_round_trip(&arena, units.calendar, units.origin);
    if (time_units_parse(text, calendar, &units) && units.dated)
        check_round_trip(&arena, units.calendar, time_instant(&units, data[0] - 100.5));
    arena_free(&arena);
    return 0;
}
