/* The public functions that save and restore a run. */
#include "runtime/api/run.h"
#include "runtime/io/checkpoint.h"

sundog_status sundog_run_save(sundog_run *run, const char *path)
{
    if (!run_may_use_file(run, path) || !run_finish_work(run))
        return status_of(false);
    if (!run->started)
        return status_of(fail_call("a run cannot be saved before `init`; advance it by 0 steps"));
    /* A restart will not write the records before its checkpoint, so they must be on the disk. */
    return status_of(series_flush(&run->series, true) && outputs_flush(&run->outputs) &&
                     checkpoint_save(run->context, run->engine, run->program, run->steps, path));
}

sundog_status sundog_run_restore(sundog_run *run, const char *path)
{
    PLAIN_ARITHMETIC;
    if (!run_may_use_file(run, path) || !run_finish_writing(run))
        return status_of(false);
    int64_t step = -1;
    bool restored = checkpoint_restore(run->context, run->engine, run->program, path, &step);
    if (step < 0 || !run_remember(run, restored))
        return status_of(false);
    series_close(&run->series);
    run->started = true;
    run->engine->progress = run->outputs.restored_step = run->steps = step;
    /* Submitting no steps tells the engine where the run stands. */
    return status_of(run_submit(run, SECTION_STEP, step + 1, 0) &&
                     outputs_rewind(&run->outputs, step));
}
