/* The public functions that save and restore a run. */
#include <inttypes.h>
#include <string.h>

#include "runtime/api/run.h"
#include "runtime/io/checkpoint.h"
#include "runtime/io/restart/restart.h"

static bool is_own_checkpoint(const sundog_run *run, const char *path)
{
    return run->checkpoint.path && strcmp(run->checkpoint.path, path) == 0;
}

static void note_checkpoint(sundog_run *run, const char *path)
{
    if (!is_own_checkpoint(run, path))
        run->checkpoint.path = arena_format(&run->arena, "%s", path);
    run->checkpoint.step = run->steps;
}

/* To learn a checkpoint's step, all of it must be read. The run's own is spared that. */
static bool loses_no_steps(const sundog_run *run, const char *path, int64_t step)
{
    if (run->allow & SUNDOG_ALLOW_OVERWRITE ||
        (is_own_checkpoint(run, path) && run->checkpoint.step <= step))
        return true;
    int64_t saved = checkpoint_step_at(path);
    return saved <= step ||
           fail("'%s' is a checkpoint of step %" PRId64 ", which one of step %" PRId64
                " would replace; go on from it with --restart, name another file, or use "
                "--allow overwrite",
                path, saved, step);
}

static bool check_save(sundog_run *run, const char *path, int64_t step)
{
    return run_finish_writing(run) &&
           context_agree(run->context, run->context->rank > 0 || loses_no_steps(run, path, step));
}

sundog_status sundog_run_check_save(sundog_run *run, const char *path, int64_t step)
{
    return status_of(GIVEN(run) && context_agree(run->context, GIVEN(path)) &&
                     check_save(run, path, step));
}

static checkpoint_t checkpoint_of(sundog_run *run)
{
    return (checkpoint_t){.context = run->context,
                          .engine = run->engine,
                          .program = run->program,
                          .inputs = &run->inputs,
                          .provenance = &run->provenance,
                          .series = &run->series,
                          .intervals = outputs_intervals(&run->outputs),
                          .mask_sizes = state_check_mask_sizes(run->state_check),
                          .allow = run->allow,
                          .started = run->started,
                          .step = run->steps};
}

static bool save(sundog_run *run, const char *path, state_file_t **pending)
{
    PLAIN_ARITHMETIC;
    if (!run_finish_work(run))
        return false;
    if (!run->started)
        return fail_call("a run cannot be saved before `init`; advance it by 0 steps");
    /* A restart will not write the records before its checkpoint, so they must be on the disk. */
    if (!series_flush(&run->series, true) || !outputs_flush(&run->outputs) ||
        !run_check_state(run) || !claims_begin(&run->claims, path, SUNDOG_FILE_CHECKPOINT))
        return false;
    checkpoint_t checkpoint = checkpoint_of(run);
    bool saved = check_save(run, path, run->steps) && checkpoint_save(&checkpoint, path, pending);
    if (run->outputs.saving)
        claims_keep(&run->claims);
    else
        claims_end(&run->claims);
    if (saved)
        note_checkpoint(run, path);
    return saved;
}

sundog_status sundog_run_save(sundog_run *run, const char *path)
{
    return status_of(run_may_use_file(run, path) && save(run, path, NULL));
}

sundog_status sundog_run_start_save(sundog_run *run, const char *path)
{
    return status_of(run_may_use_file(run, path) && save(run, path, &run->outputs.saving));
}

sundog_status sundog_run_restore(sundog_run *run, const char *path)
{
    PLAIN_ARITHMETIC;
    if (!run_may_use_file(run, path) || !run_finish_writing(run))
        return status_of(false);
    checkpoint_t checkpoint = checkpoint_of(run);
    bool restored = checkpoint_restore(&checkpoint, path);
    int64_t step = checkpoint.step;
    if (step < 0 || !run_remember(run, restored))
        return status_of(false);
    FOR_EACH (origin, run->provenance.reads)
        claims_note_input(&run->claims, origin->path);
    state_check_forget(run->state_check);
    run->started = true;
    run->engine->progress = run->outputs.restored_step = run->steps = step;
    run_note_stop(run);
    intervals_resume(outputs_intervals(&run->outputs), step);
    note_checkpoint(run, path);
    /* Submitting no steps tells the engine where the run stands. */
    return status_of(run_submit(run, SECTION_STEP, step + 1, 0) &&
                     outputs_rewind(&run->outputs, step));
}
