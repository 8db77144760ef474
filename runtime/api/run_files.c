/* The public functions that write a run's results. */
#include "runtime/api/run.h"

sundog_status sundog_run_output(sundog_run *run, const char *path,
                                const sundog_output_options *options)
{
    PLAIN_ARITHMETIC;
    if (!run_may_use_file(run, path) || !run_finish_work(run))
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

sundog_status sundog_run_write(sundog_run *run, const char *path)
{
    PLAIN_ARITHMETIC;
    return status_of(run_may_use_file(run, path) && run_finish_writing(run) &&
                     files_write(run->context, run->engine, run->program, run->steps, path));
}

sundog_status sundog_run_record(sundog_run *run, const char *points, const char *path)
{
    return status_of(
        GIVEN(run) && context_agree(run->context, GIVEN(points) && GIVEN(path)) &&
        run_finish_work(run) &&
        series_add(&run->series, run->context, run->engine, run->program, points, path));
}
