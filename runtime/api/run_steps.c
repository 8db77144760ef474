/* The public functions that advance a run. Steps go to the engine in stretches, each of which ends
 * where the run has something to do: to renew forcing, to start a record, or to look at a scalar.
 * Only a look waits for the steps. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "runtime/api/run.h"

/* A look at whether a requirement has failed, or the NaN check has found one, makes the workers run
 * dry. So there are some steps between two looks, and more if each has few points. */
enum { FEWEST_STEPS_UNSEEN = 16, MOST_STEPS_UNSEEN = 1024, POINTS_UNSEEN = 1 << 28 };

enum { MOST_STEPS_STALLED = 1 << 16 };

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t steps_between_looks(const sundog_run *run)
{
    const program_t *program = run->program;
    if (program->nan_check && program->sections[SECTION_STEP].count)
        return FEWEST_STEPS_UNSEEN;
    if (!program->requirements.list.count)
        return MOST_STEPS;
    int64_t steps = (int64_t)POINTS_UNSEEN * run->context->rank_count /
                    region_count(domain_points(&program->domain, AXES_ALL));
    return steps < FEWEST_STEPS_UNSEEN ? FEWEST_STEPS_UNSEEN : least(steps, MOST_STEPS_UNSEEN);
}

void run_note_stop(sundog_run *run)
{
    int scalar = run->program->stop_scalar;
    run->stopped = scalar && run->engine->functions->get_scalar(run->engine, scalar) != 0;
}

static int64_t stretch_length(sundog_run *run, goal_t goal)
{
    int64_t due = outputs_steps_until_due(&run->outputs, run->steps);
    if (run->program->stop_scalar || (run->state_check && run->steps == 0))
        return 1;
    int64_t between = steps_between_looks(run);
    int64_t count = least(least(goal.step - run->steps, between - run->steps % between), due);
    count = inputs_steps_until_due(&run->inputs, run->steps, count);
    return isinf(goal.time) ? count : clock_steps_until(&run->clock, run->steps, goal.time, count);
}

/* Ranks differ on a `stop`, or on a time that tasks compute, only if the work of one has failed. */
static bool ranks_differ(sundog_run *run, goal_t goal)
{
    bool awaits_time = !clock_is_predictable(&run->clock) &&
                       (!isinf(goal.time) || inputs_follow_dates(&run->inputs));
    if (!run->program->stop_scalar && !awaits_time)
        return false;
    double time = awaits_time ? clock_now(&run->clock, run->steps) : 0;
    uint64_t bits = 0;
    if (!isnan(time))
        memcpy(&bits, &time, sizeof(bits));
    return !context_all_same(run->context, bits ^ run->stopped);
}

static bool take_stretch(sundog_run *run, goal_t goal)
{
    if (!run_force(run))
        return false;
    state_check_before_steps(run->state_check, run->steps);
    int64_t count = stretch_length(run, goal);
    run->steps += count;
    if (!run_submit(run, SECTION_STEP, run->steps - count + 1, count))
        return false;
    state_check_after_steps(run->state_check, run->steps);
    run_note_stop(run);
    bool looks = ranks_differ(run, goal) || run->steps % steps_between_looks(run) == 0 ||
                 (run->program->nan_check && run->steps < goal.step);
    return (!looks || run_finish_work(run)) && outputs_record(&run->outputs, run->steps);
}

/* A time that has become NaN, or whose steps have shrunk to nothing, would never reach its goal. */
static bool time_goes_on(sundog_run *run)
{
    double time = clock_now(&run->clock, run->steps);
    if (time > run->latest.time || run->steps < run->latest.step || !run->latest.step)
        run->latest = (goal_t){run->steps, time};
    if (!isfinite(time))
        return run_check_state(run) && clock_check_time(run->steps, time);
    if (run->steps - run->latest.step < MOST_STEPS_STALLED)
        return true;
    return run_finish_work(run) && fail("the time has not risen above %.15g in %d steps"
                                        ", so the run would not end",
                                        run->latest.time, MOST_STEPS_STALLED);
}

static bool take_steps(sundog_run *run, goal_t goal)
{
    bool well = true;
    run_lineage(run);
    while (well && run->steps < goal.step && !run->stopped &&
           !sundog_run_has_reached(run, goal.time))
        well = take_stretch(run, goal) && (isinf(goal.time) || time_goes_on(run));
    inputs_rest(&run->inputs);
    return well;
}

static bool start(sundog_run *run)
{
    if (!run_submit(run, SECTION_INIT, 0, 1))
        return false;
    run->started = true;
    clock_forget(&run->clock);
    run_note_stop(run);
    return run_remember(run, inputs_check_computed(&run->inputs));
}

bool run_can_reach(sundog_run *run, goal_t goal)
{
    const run_clock_t *clock = &run->clock;
    if (!(goal.time > -INFINITY))
        return fail_call("a run cannot go on until the time %g", goal.time);
    if (isinf(goal.time))
        return true;
    if (clock->scalar >= 0 && clock->predictable && !clock->forecast.statements.count &&
        goal.step == MOST_STEPS)
        return fail("the run would not end, as `step` does not change the scalar 'time'");
    return clock_check_rises(clock, "--until");
}

/* If `init` sets the time, the forcing can be held against that only afterwards. */
static bool advance(sundog_run *run, double time, int64_t steps)
{
    PLAIN_ARITHMETIC;
    bool may_stop = run->program->stop_scalar, starts = !run->started;
    bool open_ended = steps == SUNDOG_UNTIL_STOP && (may_stop || !isinf(time));
    if (!open_ended && (steps < 0 || steps > MOST_STEPS - run->steps))
        return fail_call("cannot advance by %" PRId64 " steps: a run has between 0 and 2^53",
                         steps);
    goal_t goal = {open_ended ? MOST_STEPS : run->steps + steps, time};
    if (!run_has_its_fields(run) || !run_can_reach(run, goal) ||
        (starts && !inputs_check_init(&run->inputs)) || !run_check_forcing(run, goal, may_stop) ||
        !series_open(&run->series, starts ? -1 : run->steps) || (starts && !start(run)) ||
        (starts && run->clock.is_set_by_init && !run_check_forcing(run, goal, may_stop)))
        return false;
    if (!steps || run->stopped || sundog_run_has_reached(run, time))
        return run_submit(run, SECTION_STEP, run->steps + 1, 0);
    return take_steps(run, goal);
}

sundog_status sundog_run_advance(sundog_run *run, int64_t steps)
{
    return status_of(GIVEN(run) && context_same_call(run->context, __func__, (uint64_t)steps) &&
                     advance(run, INFINITY, steps));
}

sundog_status sundog_run_advance_until(sundog_run *run, double time, int64_t most_steps)
{
    const goal_t arguments = {most_steps, time};
    return status_of(GIVEN(run) &&
                     run_same_call(run, __func__, NULL, &arguments, sizeof(arguments)) &&
                     advance(run, time, most_steps));
}

bool sundog_run_has_stopped(const sundog_run *run)
{
    return run && run->stopped;
}
