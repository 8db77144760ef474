/* The public functions on a run's model time. */
#include <math.h>

#include "runtime/api/run.h"

sundog_status sundog_run_get_time(sundog_run *run, double *time, const char **words)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(run) || !context_agree(run->context, GIVEN(time)) || !run_finish_work(run))
        return status_of(false);
    *time = clock_now(&run->clock, run->steps);
    arena_free(&run->time_words);
    if (words)
        *words = clock_in_words(&run->time_words, &run->clock, *time);
    return SUNDOG_OK;
}

sundog_status sundog_run_parse_time(const sundog_run *run, const char *text, double *time)
{
    PLAIN_ARITHMETIC;
    return status_of(GIVEN(run) && GIVEN(text) && GIVEN(time) &&
                     clock_parse(&run->clock, text, time));
}

bool sundog_run_has_reached(sundog_run *run, double time)
{
    PLAIN_ARITHMETIC;
    return run && !isinf(time) &&
           clock_has_reached(&run->clock, run->steps, clock_now(&run->clock, run->steps), time);
}

/* A run ends within a step of its goal. Where steps vary, the last is taken to have been at most
 * some times as long as they were on average. */
static bool is_long_past(sundog_run *run, double time)
{
    run_clock_t *clock = &run->clock;
    if (!run->started && clock->is_set_by_init)
        return false;
    double now = clock_now(clock, run->steps);
    if (!run->steps)
        return !clock_has_reached(clock, 0, time, now);
    if (clock->scalar < 0)
        return clock_has_reached(clock, run->steps - 1, clock_time_of_step(clock, run->steps - 1),
                                 time);
    double start = run->program->scalars.items[clock->scalar].first_value;
    return now - time > 16 * fabs(now - start) / (double)run->steps;
}

static bool check_ahead(sundog_run *run, double time)
{
    if (isinf(time) || !is_long_past(run, time))
        return true;
    arena_t arena = {0};
    fail_call("the run is to end at %s, but its time is %s already; a number or a duration counts "
              "from the origin of its time",
              clock_in_words(&arena, &run->clock, time),
              clock_in_words(&arena, &run->clock, clock_now(&run->clock, run->steps)));
    arena_free(&arena);
    return false;
}

sundog_status sundog_run_check_until(sundog_run *run, double time, int64_t *last_step)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(run) || !GIVEN(last_step))
        return SUNDOG_WRONG_CALL;
    goal_t goal = run_goal(time, *last_step);
    bool may_stop = *last_step == SUNDOG_UNTIL_STOP && isinf(time) && run->program->stop_scalar;
    if (!run_can_reach(run, goal) || !check_ahead(run, time) ||
        !run_check_forcing(run, goal, may_stop))
        return status_of(false);
    horizon_t horizon = isinf(time) ? (horizon_t){0} : run_horizon(run, goal);
    if (horizon.is_end)
        *last_step = horizon.last_step;
    return SUNDOG_OK;
}
