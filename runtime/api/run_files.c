/* The public functions that read and write a run's files. */
#include "runtime/api/run.h"
#include "runtime/io/checkpoint.h"
#include "runtime/io/output/writer.h"

sundog_status sundog_run_read(sundog_run *run, const char *field, const char *path,
                              const char *variable)
{
    PLAIN_ARITHMETIC;
    if (!GIVEN(run))
        return SUNDOG_WRONG_CALL;
    ncvar_t stored = {0};
    bool found =
        GIVEN(field) && GIVEN(path) && GIVEN(variable) && ncvar_find(run->program, field, &stored);
    input_t input = {0};
    if (!run_may_access(run, found ? stored.first : -1) ||
        !context_agree(run->context,
                       input_read(&input, run->engine, &stored, path, variable, run->steps))) {
        input_free(&input);
        return status_of(false);
    }
    if (!run->started && !input.selection.every)
        input_warn_if_lost(&input, run->program, &run->file_warnings);
    inputs_keep(&run->inputs, input);
    return SUNDOG_OK;
}

sundog_status sundog_run_check_forcing(const sundog_run *run, int64_t last_step)
{
    return status_of(GIVEN(run) && inputs_cover(&run->inputs, last_step));
}

/* Collective. Checks the arguments, and that the host model holds none of its arrays. */
static bool may_use_file(sundog_run *run, const char *path)
{
    return GIVEN(run) && context_agree(run->context, GIVEN(path)) && run_has_its_fields(run);
}

sundog_status sundog_run_output(sundog_run *run, const char *path,
                                const sundog_output_options *options)
{
    PLAIN_ARITHMETIC;
    if (!may_use_file(run, path) || !run_finish_work(run))
        return status_of(false);
    if (!run->started)
        return status_of(
            fail_call("a run has no output before `init`; advance it by 0 steps, or restore it"));
    return status_of(outputs_add(&run->outputs, path,
                                 options ? options : &(sundog_output_options){0}, run->steps));
}

sundog_status sundog_run_flush(sundog_run *run)
{
    return status_of(GIVEN(run) && run_finish_work(run) && outputs_flush(&run->outputs));
}

/* Must come before this thread holds the netCDF lock in a collective call; see ncfile.h. */
static bool finish_writing(sundog_run *run)
{
    writer_wait_for_all();
    return run_finish_work(run);
}

sundog_status sundog_run_write(sundog_run *run, const char *path)
{
    PLAIN_ARITHMETIC;
    return status_of(may_use_file(run, path) && finish_writing(run) &&
                     files_write(run->context, run->engine, run->program, run->steps, path));
}

sundog_status sundog_run_record(sundog_run *run, const char *points, const char *path)
{
    return status_of(
        GIVEN(run) && context_agree(run->context, GIVEN(points) && GIVEN(path)) &&
        run_finish_work(run) &&
        series_add(&run->series, run->context, run->engine, run->program, points, path));
}

/* ---- Checkpoints ---- */

sundog_status sundog_run_save(sundog_run *run, const char *path)
{
    if (!may_use_file(run, path) || !run_finish_work(run))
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
    if (!may_use_file(run, path) || !finish_writing(run))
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
