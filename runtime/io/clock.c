#include "runtime/io/clock.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/ncvar.h"

double clock_per_step(const program_t *program)
{
    return program->time_per_step != 0 ? program->time_per_step : 1;
}

void clock_create(run_clock_t *clock, program_t *program, engine_t *engine)
{
    *clock = (run_clock_t){.program = program,
                           .engine = engine,
                           .scalar = ncvar_time_scalar(program),
                           .foreseen.last = -1};
    arena_t *arena = &clock->arena;
    attributes_t described = ncvar_descriptions(arena, program, "time");
    time_units_parse(attributes_text(&described, "units"), attributes_text(&described, "calendar"),
                     &clock->units);
    clock->units.origin = clock->units.dated ? clock->units.origin : 0;
    LIST_PUSH(arena, clock->paces, {0, 0, clock_per_step(program)});
    clock->predictable =
        clock->scalar < 0 || forecast_make(&clock->forecast, arena, program, clock->scalar);
    clock->is_set_by_init =
        clock->scalar >= 0 &&
        forecast_is_changed_by(&clock->forecast, &program->sections[SECTION_INIT]);
    clock->foreseen.scalars = ARENA_NEW(arena, double, program->scalars.count);
}

static const pace_t *pace_at(const run_clock_t *clock, int64_t step)
{
    const pace_t *pace = &clock->paces.items[clock->paces.count - 1];
    while (pace > clock->paces.items && pace->step > step)
        pace--;
    return pace;
}

double clock_time_of_step(const run_clock_t *clock, int64_t step)
{
    const pace_t *pace = pace_at(clock, step);
    return pace->time + (double)(step - pace->step) * pace->per_step;
}

double clock_now(run_clock_t *clock, int64_t step)
{
    return clock->scalar < 0 ? clock_time_of_step(clock, step)
                             : clock->engine->functions->get_scalar(clock->engine, clock->scalar);
}

/* Each addition to the scalar loses up to half a unit in the last place. After very many, that
 * bound would near the length of a step, so it is held to a small part of their mean length. */
bool clock_has_reached(const run_clock_t *clock, int64_t step, double time, double target)
{
    double unit = DBL_EPSILON * fabs(time), gathered = 0;
    if (clock->scalar >= 0 && step > 0) {
        double start = clock->program->scalars.items[clock->scalar].first_value;
        gathered = fmin(0.5 * (double)step * unit, 0.01 * fabs(time - start) / (double)step);
    }
    return time >= target || time + 8 * unit + gathered >= target;
}

bool clock_check_time(int64_t step, double time)
{
    return isfinite(time) ||
           fail("after step %" PRId64 " the time is %s; --stop-at-nan finds where that arises",
                step, isnan(time) ? "NaN" : "infinite");
}

bool clock_check_rises(const run_clock_t *clock, const char *user)
{
    return clock_per_step(clock->program) > 0 ||
           fail("'%s' needs the program's time to rise, but its per_step is negative", user);
}

/* ---- Durations ---- */

bool clock_check_duration(const run_clock_t *clock, duration_t duration, const char *text)
{
    if (clock->units.seconds == 0 || (duration.months && !clock->units.dated))
        return fail("'%s' needs the program's time to have %s; describe it, as in: describe time: "
                    "units = \"seconds since 2001-01-01\"%s",
                    text, duration.months ? "dates" : "units",
                    clock->scalar < 0 ? ", per_step = dt" : "");
    return clock_check_rises(clock, text);
}

/* Instants are large numbers, so sums are taken from the origin where they can be. */
static double boundary(const run_clock_t *clock, duration_t duration, double number)
{
    const time_units_t *units = &clock->units;
    date_t origin = date_at(units->calendar, units->origin);
    if (!duration.months)
        return (number * duration.seconds - (units->dated ? origin.second : 0)) / units->seconds;
    int months = (int)fmax(-1e9, fmin(number * duration.months, 1e9));
    date_t date = date_month_start((date_t){origin.year, 1, 1, 0}, months);
    return (date_instant(units->calendar, date) - units->origin) / units->seconds;
}

/* The number of the latest boundary that has been reached. */
static double boundaries_reached(const run_clock_t *clock, duration_t duration, int64_t step,
                                 double time)
{
    const time_units_t *units = &clock->units;
    date_t origin = date_at(units->calendar, units->origin);
    date_t date = date_at(units->calendar, time_instant(units, time));
    double number =
        duration.months
            ? floor((12.0 * (date.year - origin.year) + date.month - 1) / duration.months)
            : floor((time * units->seconds + (units->dated ? origin.second : 0)) /
                    duration.seconds);
    if (clock_has_reached(clock, step, time, boundary(clock, duration, number + 1)))
        return number + 1;
    return number - !clock_has_reached(clock, step, time, boundary(clock, duration, number));
}

double clock_next_boundary(const run_clock_t *clock, duration_t duration, int64_t step, double time)
{
    return boundary(clock, duration, boundaries_reached(clock, duration, step, time) + 1);
}

/* ---- In words ---- */

/* So many months after the origin, on the same day of the month or else on its last. */
static double months_later(const time_units_t *units, int months)
{
    date_t origin = date_at(units->calendar, units->origin),
           date = date_month_start(origin, months);
    for (date.day = origin.day; !date_exists(units->calendar, date);)
        date.day--;
    date.second = origin.second;
    return date_instant(units->calendar, date) - units->origin;
}

static bool parse_date(const run_clock_t *clock, const char *text, double *time)
{
    double instant = 0;
    if (!clock_check_duration(clock, (duration_t){.months = 1}, text) ||
        !instant_parse(text, clock->units.calendar, &instant))
        return false;
    *time = round(1e3 * (instant - clock->units.origin)) / 1e3 / clock->units.seconds;
    return true;
}

bool clock_parse(const run_clock_t *clock, const char *text, double *time)
{
    char *end = NULL;
    *time = strtod(text, &end);
    if (end == text || !isfinite(*time) || strpbrk(end, "/,") || *end == '.' ||
        strcspn(text, "xX") < (size_t)(end - text))
        return fail_call("'%s' is neither a number, a duration such as 10d, nor a date such as "
                         "2001-03-01",
                         text);
    if (!*end)
        return true;
    if (*end == '-')
        return parse_date(clock, text, time);
    duration_t duration;
    if (!duration_parse(text, &duration) || !clock_check_duration(clock, duration, text))
        return false;
    *time = (duration.months ? months_later(&clock->units, duration.months) : duration.seconds) /
            clock->units.seconds;
    return true;
}

const char *clock_in_words(arena_t *arena, const run_clock_t *clock, double time)
{
    if (clock->units.seconds == 0 || !isfinite(time))
        return number_in_words(arena, time, false);
    return instant_in_words(arena, &clock->units, time_instant(&clock->units, time));
}
