/* Looking ahead on a run's clock; see clock.h. */
#include <math.h>

#include "runtime/io/clock.h"

/* A forecast of so many steps takes a fraction of a second. */
enum { MOST_STEPS_FORECAST = 1 << 22 };

bool clock_is_predictable(const run_clock_t *clock)
{
    return clock->predictable;
}

void clock_forget(run_clock_t *clock)
{
    clock->foreseen.last = -1;
}

static bool depends_on(const run_clock_t *clock, int scalar)
{
    return clock->scalar >= 0 && clock->forecast.needs[scalar];
}

void clock_note_change(run_clock_t *clock, int scalar)
{
    if (depends_on(clock, scalar))
        clock_forget(clock);
}

void clock_note_forced(run_clock_t *clock, int scalar)
{
    clock->is_forced |= depends_on(clock, scalar);
}

/* ---- The next steps ---- */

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
        clock->foreseen.times[clock->foreseen.last % CLOCK_RING] =
            clock->foreseen.scalars[clock->scalar];
    }
    return clock->foreseen.times[step % CLOCK_RING];
}

static int64_t steps_by_forecast(run_clock_t *clock, int64_t step, double target, int64_t most)
{
    if (step > clock->foreseen.last || step < clock->foreseen.first ||
        step + CLOCK_RING < clock->foreseen.last)
        start_forecast(clock, step);
    int64_t count = 1;
    while (count < most &&
           !clock_has_reached(clock, step + count, foresee(clock, step + count), target))
        count++;
    return count;
}

/* A division comes to within a few steps, and the test itself decides. */
static int64_t steps_by_pace(const run_clock_t *clock, int64_t step, double target, int64_t most)
{
    double per_step = clock_per_step(clock->program);
    double estimate = floor((target - clock_time_of_step(clock, step)) / per_step);
    int64_t count = per_step < 0 || !(estimate < (double)most) ? most : (int64_t)fmax(estimate, 1);
    while (count > 1 && clock_has_reached(clock, step + count - 1,
                                          clock_time_of_step(clock, step + count - 1), target))
        count--;
    while (count < most &&
           !clock_has_reached(clock, step + count, clock_time_of_step(clock, step + count), target))
        count++;
    return count;
}

int64_t clock_steps_until(run_clock_t *clock, int64_t step, double target, int64_t most)
{
    if (!clock->predictable || most <= 1)
        return 1;
    if (clock->scalar < 0)
        return steps_by_pace(clock, step, target, most);
    return steps_by_forecast(clock, step, target, most < CLOCK_RING ? most : CLOCK_RING);
}

/* ---- The end of a run ---- */

static void look_by_pace(const run_clock_t *clock, int64_t step, goal_t goal, horizon_t *horizon)
{
    horizon->last_step = step + steps_by_pace(clock, step, goal.time, goal.step - step);
    horizon->last_start = clock_time_of_step(clock, horizon->last_step - 1);
    horizon->is_end = true;
}

static void look_by_forecast(run_clock_t *clock, int64_t step, goal_t goal, horizon_t *horizon)
{
    int64_t most = goal.step - step;
    int64_t count = steps_by_forecast(clock, step, goal.time,
                                      most < MOST_STEPS_FORECAST ? most : MOST_STEPS_FORECAST);
    if (count > 1)
        horizon->last_start = foresee(clock, step + count - 1);
    if (count < MOST_STEPS_FORECAST || !horizon->is_end)
        horizon->last_step = step + count;
    horizon->is_end |= count < MOST_STEPS_FORECAST;
}

horizon_t clock_horizon(run_clock_t *clock, int64_t step, goal_t goal, bool started)
{
    bool by_steps = isinf(goal.time) || goal.step <= step;
    horizon_t horizon = {by_steps ? goal.step : step, by_steps, NAN, NAN};
    if (goal.step <= step || (!started && clock->is_set_by_init))
        return horizon;
    double now = clock_now(clock, step);
    if (clock_has_reached(clock, step, now, goal.time))
        return (horizon_t){step, true, NAN, NAN};
    horizon.first_start = horizon.last_start = now;
    if (clock->scalar < 0)
        look_by_pace(clock, step, goal, &horizon);
    else if (clock->predictable && !clock->is_forced)
        look_by_forecast(clock, step, goal, &horizon);

    /* Steps of any length will start until shortly before the goal. */
    if (!horizon.is_end && goal.step == MOST_STEPS)
        horizon.last_start =
            fmax(horizon.last_start, goal.time - 1e-4 * (goal.time - now) - 1e-9 * fabs(goal.time));
    return horizon;
}
