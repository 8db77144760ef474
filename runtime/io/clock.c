#include "runtime/io/clock.h"

#include <float.h>
#include <math.h>

#include "runtime/io/ncvar.h"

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
    LIST_PUSH(arena, clock->paces,
              {0, 0, program->time_per_step != 0 ? program->time_per_step : 1});
    clock->predictable =
        clock->scalar < 0 || forecast_make(&clock->forecast, arena, program, clock->scalar);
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

/* ---- Looking ahead ---- */

bool clock_is_predictable(const run_clock_t *clock)
{
    return clock->predictable;
}

void clock_forget(run_clock_t *clock)
{
    clock->foreseen.last = -1;
}

static void start_forecast(run_clock_t *clock, int64_t step)
{
    engine_t *engine = clock->engine;
    for (int n = 0; n < clock->program->scalars.count; n++)
        if (clock->forecast.needs[n])
            clock->foreseen.scalars[n] = engine->functions->get_scalar(engine, n);
    clock->foreseen.first = clock->foreseen.last = step;
}

/* The times are kept in a ring, so that each step is forecast once however often it is asked for.
 */
static double foresee(run_clock_t *clock, int64_t step)
{
    while (clock->foreseen.last < step) {
        forecast_step(&clock->forecast, ++clock->foreseen.last, clock->foreseen.scalars);
        clock->foreseen.times[clock->foreseen.last % CLOCK_HORIZON] =
            clock->foreseen.scalars[clock->scalar];
    }
    return clock->foreseen.times[step % CLOCK_HORIZON];
}

static int64_t steps_by_forecast(run_clock_t *clock, int64_t step, double target, int64_t most)
{
    if (step > clock->foreseen.last || step < clock->foreseen.first ||
        step + CLOCK_HORIZON <= clock->foreseen.last)
        start_forecast(clock, step);
    int64_t count = 1;
    while (count < most && count < CLOCK_HORIZON &&
           !clock_has_reached(clock, step + count, foresee(clock, step + count), target))
        count++;
    return count;
}

/* A division comes to within a few steps, and the test itself decides. */
static int64_t steps_by_pace(const run_clock_t *clock, int64_t step, double target, int64_t most)
{
    double per_step = pace_at(clock, step)->per_step;
    double estimate = floor((target - clock_time_of_step(clock, step)) / per_step);
    int64_t count = per_step < 0 || !(estimate < (double)most) ? most : (int64_t)fmax(estimate, 1);
    while (count > 1 && clock_has_reached(clock, step + count - 1,
                                          clock_time_of_step(clock, step + count - 1), target))
        count -= 1 + count / 1024;
    while (count < most &&
           !clock_has_reached(clock, step + count, clock_time_of_step(clock, step + count), target))
        count++;
    return count;
}

int64_t clock_steps_until(run_clock_t *clock, int64_t step, double target, int64_t most)
{
    if (!clock->predictable || most <= 1)
        return 1;
    return clock->scalar < 0 ? steps_by_pace(clock, step, target, most)
                             : steps_by_forecast(clock, step, target, most);
}

/* ---- Durations ---- */

bool clock_check_duration(const run_clock_t *clock, duration_t duration, const char *text)
{
    if (clock->units.seconds == 0 || (duration.months && !clock->units.dated))
        return fail("'%s' needs the program's time to have %s; describe it, as in: describe time: "
                    "units = \"seconds since 2001-01-01\"%s",
                    text, duration.months ? "dates" : "units",
                    clock->scalar < 0 ? ", per_step = dt" : "");
    return clock->scalar >= 0 || pace_at(clock, MOST_STEPS)->per_step > 0 ||
           fail("'%s' needs the program's time to rise, but its per_step is negative", text);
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

double clock_last_boundary(const run_clock_t *clock, duration_t duration, int64_t step, double time)
{
    return boundary(clock, duration, boundaries_reached(clock, duration, step, time));
}

const char *clock_in_words(arena_t *arena, const run_clock_t *clock, double time)
{
    if (clock->units.seconds == 0 || !isfinite(time))
        return number_in_words(arena, time, false);
    return instant_in_words(arena, &clock->units, time_instant(&clock->units, time));
}
