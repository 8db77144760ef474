/* The public functions that advance a run. Steps go to the engine in stretches, each of which ends
 * where the run has something to do: to read forcing, to start a record, or to look at a scalar. */
#include <inttypes.h>

#include "runtime/api/run.h"

/* A look at whether a requirement has failed, or the NaN check has found one, makes the workers run
 * dry. So there are some steps between two looks, and more if each has few points. */
enum { FEWEST_STEPS_UNSEEN = 16, MOST_STEPS_UNSEEN = 1024, POINTS_UNSEEN = 1 << 28 };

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

static int64_t stretch_length(sundog_run *run, int64_t last_step)
{
    int64_t due = outputs_steps_until_due(&run->outputs, run->steps);
    if (run->program->stop_scalar || (run->state_check && run->steps == 0))
        return 1;
    int64_t between = steps_between_looks(run);
    int64_t count = least(last_step - run->steps, between - run->steps % between);
    count = least(count, 1 + inputs_steps_until_due(&run->inputs, run->steps + 1));
    return least(count, due);
}

static bool take_stretch(sundog_run *run, int64_t last_step)
{
    if (!inputs_steps_until_due(&run->inputs, run->steps) && !run_force(run))
        return false;
    state_check_before_steps(run->state_check, run->steps);
    int64_t count = stretch_length(run, last_step);
    run->steps += count;
    if (!run_submit(run, SECTION_STEP, run->steps - count + 1, count))
        return false;
    state_check_after_steps(run->state_check, run->steps);
    run_note_stop(run);

    /* Ranks differ on a `stop` only if the work of one has failed, which a look then finds. */
    bool looks = (run->program->stop_scalar && !context_all_same(run->context, run->stopped)) ||
                 run->steps % steps_between_looks(run) == 0 ||
                 (run->program->nan_check && run->steps < last_step);
    return (!looks || run_finish_work(run)) && outputs_record(&run->outputs, run->steps);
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

static bool advance(sundog_run *run, int64_t steps)
{
    bool open_ended = steps == SUNDOG_UNTIL_STOP && run->program->stop_scalar;
    if (!open_ended && (steps < 0 || steps > MOST_STEPS - run->steps))
        return fail_call("cannot advance by %" PRId64 " steps: a run has between 0 and 2^53",
                         steps);
    int64_t last_step = open_ended ? MOST_STEPS : run->steps + steps;
    if (!run_has_its_fields(run) || (!run->started && !inputs_check_init(&run->inputs)) ||
        !run_check_forcing(run, last_step, run->program->stop_scalar) ||
        !series_open(&run->series, run->started ? run->steps : -1) ||
        (!run->started && !start(run)))
        return false;
    if (!steps || run->stopped)
        return run_submit(run, SECTION_STEP, run->steps + 1, 0);
    run_lineage(run);
    while (run->steps < last_step && !run->stopped)
        if (!take_stretch(run, last_step))
            return false;
    return true;
}

sundog_status sundog_run_advance(sundog_run *run, int64_t steps)
{
    return status_of(GIVEN(run) && context_same_call(run->context, __func__, (uint64_t)steps) &&
                     advance(run, steps));
}

bool sundog_run_has_stopped(const sundog_run *run)
{
    return run && run->stopped;
}
