/* The public functions that write a run's results. Each first claims its file; see claims.h. */
#include "runtime/api/run.h"

static output_request_t output_request(sundog_run *run, const char *path,
                                       const sundog_output_options *options)
{
    return (output_request_t){path, options ? *options : (sundog_output_options){0},
                              run->allow & SUNDOG_ALLOW_GAPS, run_lineage(run)};
}

/* Collective. A GPU's fields go to a file through main memory, and StarPU keeps the copies there.
 */
static bool state_fits_node(sundog_run *run)
{
    engine_t *engine = run->engine;
    double bytes = 0;
    for (int n = 0; engine->gpu_share > 0 && n < run->program->fields.count; n++) {
        const field_t *field = &run->program->fields.items[n];
        if (!field->temporary)
            bytes += (double)region_count(engine->functions->subdomain(engine, n, false)) *
                     type_size(field->type);
    }
    return context_agree(run->context,
                         context_check_memory(run->context, engine->gpu_share * bytes,
                                              "the GPUs' fields pass through it to a file, so give "
                                              "the job more memory, or use more nodes"));
}

/* Goes through the writing of a file as far as that can be done without changing it. */
static bool try_to_write(sundog_run *run, const char *path, sundog_file_use use,
                         const sundog_output_options *options)
{
    output_request_t request = output_request(run, path, options);
    if (use == SUNDOG_FILE_OUTPUT)
        return outputs_try(&run->outputs, &request, run->steps);
    if ((use == SUNDOG_FILE_STATE || use == SUNDOG_FILE_CHECKPOINT) && !state_fits_node(run))
        return false;
    return use != SUNDOG_FILE_STATE || state_file_write(&run->inputs, run->steps, path, true);
}

sundog_status sundog_run_claim(sundog_run *run, const char *path, sundog_file_use use,
                               const sundog_output_options *options)
{
    PLAIN_ARITHMETIC;
    if (!run_may_use_file(run, path) || !run_finish_writing(run))
        return status_of(false);
    if ((unsigned)use > SUNDOG_FILE_OTHER)
        return status_of(fail_call("there is no use of a file with the number %d", (int)use));
    if (use == SUNDOG_FILE_INPUT) {
        claims_note_input(&run->claims, path);
        return SUNDOG_OK;
    }
    if (!claims_announce(&run->claims, path, use))
        return status_of(false);
    bool well = try_to_write(run, path, use, options);
    if (!well)
        claims_withdraw(&run->claims);
    return status_of(well);
}

sundog_status sundog_run_output(sundog_run *run, const char *path,
                                const sundog_output_options *options)
{
    PLAIN_ARITHMETIC;
    if (!run_may_use_file(run, path) || !run_finish_writing(run))
        return status_of(false);
    if (!run->started)
        return status_of(
            fail_call("a run has no output before `init`; advance it by 0 steps, or restore it"));
    output_request_t request = output_request(run, path, options);
    bool periodic = request.options.every || request.options.period;
    if ((!periodic && !run_check_state(run)) ||
        !claims_begin(&run->claims, path, SUNDOG_FILE_OUTPUT))
        return status_of(false);
    bool well = outputs_add(&run->outputs, &request, run->steps);
    if (!well || !periodic)
        claims_end(&run->claims);
    return status_of(well);
}

sundog_status sundog_run_flush(sundog_run *run)
{
    if (!GIVEN(run))
        return SUNDOG_WRONG_CALL;
    run->file_warnings.length = 0;
    text_add(&run->file_warnings, "%s", "");
    outputs_note_unfinished(&run->outputs, run->steps, &run->file_warnings);
    return status_of(run_finish_work(run) && series_flush(&run->series, true) &&
                     outputs_flush(&run->outputs));
}

sundog_status sundog_run_write(sundog_run *run, const char *path)
{
    PLAIN_ARITHMETIC;
    if (!run_may_use_file(run, path) || !run_finish_writing(run) || !run_check_state(run) ||
        !claims_begin(&run->claims, path, SUNDOG_FILE_STATE))
        return status_of(false);
    bool well = state_file_write(&run->inputs, run->steps, path, false);
    claims_end(&run->claims);
    return status_of(well);
}

sundog_status sundog_run_record(sundog_run *run, const char *points, const char *path)
{
    if (!GIVEN(run))
        return SUNDOG_WRONG_CALL;
    const point_list_t *list =
        GIVEN(points) && GIVEN(path) ? series_find_list(run->program, points) : NULL;
    if (!context_agree(run->context, list) || !run_finish_writing(run) ||
        !claims_begin(&run->claims, path, SUNDOG_FILE_SERIES))
        return status_of(false);
    run->series.allows_gaps = run->allow & SUNDOG_ALLOW_GAPS;
    run->series.inputs = &run->inputs;
    series_add(&run->series, run->context, run->engine, run->program, list, path);
    return SUNDOG_OK;
}

sundog_status sundog_replace_file(const char *path, const void *bytes, size_t size)
{
    return status_of(GIVEN(path) && GIVEN(bytes) && replace_file(path, bytes, size));
}
