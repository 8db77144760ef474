/* The public functions that read a run's inputs. */
#include "runtime/api/run.h"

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
