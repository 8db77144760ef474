#include "runtime/io/time_axis.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "runtime/io/files.h"
#include "support/calendar.h"

bool times_agree(double first, double second)
{
    return !(fabs(first - second) > 1e-14 * fabs(second));
}

bool fail_to_continue(const char *path, const char *format, ...)
{
    arena_t arena = {0};
    text_t reason = {.arena = &arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&reason, format, arguments);
    va_end(arguments);
    fail("cannot continue '%s': %s. Move it away, or name another file", path,
         text_string(&reason));
    arena_free(&arena);
    return false;
}

static const char *meaning_in_words(arena_t *arena, const char *units, const char *calendar)
{
    return !units[0] ? "no units"
                     : arena_format(arena, "the units \"%s\"%s%s", units,
                                    calendar[0] ? " and the calendar " : "", calendar);
}

bool time_check_units(const program_t *program, const char *path, int netcdf)
{
    arena_t arena = {0};
    int variable = NC_GLOBAL;
    nc_inq_varid(netcdf, "time", &variable);
    const char *units = files_text(&arena, netcdf, variable, "units");
    const char *calendar = files_text(&arena, netcdf, variable, "calendar");
    attributes_t own = ncvar_descriptions(&arena, program, "time");
    const char *own_units = attributes_text(&own, "units");
    const char *own_calendar = attributes_text(&own, "calendar");
    bool same = time_units_same(units[0] ? units : "1", calendar, own_units[0] ? own_units : "1",
                                own_calendar) ||
                fail_to_continue(path, "its time has %s, but this run's has %s",
                                 meaning_in_words(&arena, units, calendar),
                                 meaning_in_words(&arena, own_units, own_calendar));
    arena_free(&arena);
    return same;
}

bool time_check_value(const char *path, int64_t step, double found, double expected)
{
    return times_agree(found, expected) ||
           fail_to_continue(path, "its time at step %" PRId64 " is %.15g, but this run's is %.15g",
                            step, found, expected);
}

bool time_check_gap(const char *path, int64_t last_step, int64_t expected_step)
{
    return last_step < 0 || last_step >= expected_step ||
           fail("cannot continue '%s': it ends at step %" PRId64
                ", so it would lack the records from there to step %" PRId64
                ". Name another file, restart from an earlier checkpoint, or give --allow gaps",
                path, last_step, expected_step);
}
