/* The public functions that read a run's inputs, and check its forcing. */
#include <math.h>
#include <string.h>

#include "runtime/api/run.h"

sundog_status sundog_program_prepare_read(sundog_program *program, const char *name,
                                          const char *variable)
{
    PLAIN_ARITHMETIC;
    input_target_t target;
    if (!GIVEN(program) || !GIVEN(name) || !GIVEN(variable) || !program_is_loaded(program) ||
        !target_find(&target, &program->checked, name))
        return status_of(false);
    if (program->runs)
        return status_of(fail_call("a program is prepared for forcing before it has a run"));
    size_t length = strlen(",linear");
    const char *word = strstr(variable, ",linear");
    if (word && (!word[length] || word[length] == ',') && !program->checked.kernel_folder)
        blend_prepare(&program->checked, &target);
    return SUNDOG_OK;
}

static void note_input(sundog_run *run, const input_t *input)
{
    const ncvar_t *stored = &input->target.stored;
    for (int n = 0; n < stored->count && input->target.kind == TARGET_FIELDS; n++)
        state_check_note_input(run->state_check, stored->first + n);
}

/* The values of a column are kept in the program. */
static bool may_fill(sundog_run *run, const char *name)
{
    input_target_t target;
    return target_find(&target, run->program, name) &&
           (target.kind != TARGET_COLUMN || run->owner->runs == 1 ||
            fail_call("'%s' cannot be forced while its program has another run; load the program "
                      "once for each",
                      name));
}

sundog_status sundog_run_read(sundog_run *run, const char *name, const char *path,
                              const char *variable)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(run))
        return SUNDOG_WRONG_CALL;
    bool found = GIVEN(name) && GIVEN(path) && GIVEN(variable) && may_fill(run, name);
    if (!run_may_access(run, found ? 0 : -1))
        return status_of(false);
    state_check_before_change(run->state_check, true);
    if (!provenance_read(&run->provenance, &run->inputs, name, path, variable,
                         run->started ? run->steps : -1))
        return status_of(false);
    const input_t *input = run->inputs.list.items[run->inputs.list.count - 1];
    FOR_EACH (file, input->collection.files)
        claims_note_input(&run->claims, file->path);
    run->owner->has_forced_columns |= input->target.kind == TARGET_COLUMN;
    if (input->forcing || run->steps > 0)
        note_input(run, input);
    return SUNDOG_OK;
}

const lineage_t *run_lineage(sundog_run *run)
{
    return provenance_lineage(&run->provenance, &run->inputs, run->started);
}

/* ---- Forcing ---- */

/* After a failure the steps so far are sound, and the caller may want to save them. */
bool run_force(sundog_run *run)
{
    if (!inputs_renew(&run->inputs, run->steps)) {
        failure_t kept = *failure_last();
        if (run_finish_work(run))
            *failure_last() = kept;
        return false;
    }
    FOR_EACH (input, run->inputs.list)
        if ((*input)->renewed)
            note_input(run, *input);
    return true;
}

horizon_t run_horizon(sundog_run *run, goal_t goal)
{
    if (run->stopped)
        return (horizon_t){run->steps, true, NAN, NAN};
    if (isinf(goal.time) && !inputs_follow_dates(&run->inputs))
        return (horizon_t){goal.step, true, NAN, NAN};
    return clock_horizon(&run->clock, run->steps, goal, run->started);
}

bool run_check_forcing(sundog_run *run, goal_t goal, bool may_stop)
{
    if (run->stopped)
        return true;
    if (run->steps == 0 && !inputs_check_forced_init(&run->inputs, run->outputs.restored_step >= 0))
        return false;
    horizon_t horizon = run_horizon(run, may_stop ? (goal_t){run->steps, INFINITY} : goal);
    bool is_known = horizon.is_end && !may_stop;
    return provenance_permits(&run->provenance, is_known ? horizon.last_step : goal.step) &&
           inputs_cover(&run->inputs, run->steps, &horizon);
}

/* Only caches change, such as the clock's forecast. */
sundog_status sundog_run_check_forcing(const sundog_run *run, int64_t last_step)
{
    PLAIN_ARITHMETIC;
    return status_of(
        GIVEN(run) &&
        run_check_forcing((sundog_run *)run, run_goal(INFINITY, last_step),
                          last_step == SUNDOG_UNTIL_STOP && run->program->stop_scalar));
}
