/* The public functions that create runs, wait for them, and reach their scalars. */
#include "runtime/api/run.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/io/mesh_fields.h"
#include "runtime/io/output/writer.h"
#include "runtime/reference.h"
#include "runtime/tasks/engine/task_engine.h"
#include "stencils/debug/nan_check.h"

static bool go_together(const sundog_program *program, const sundog_run_options *options)
{
    if (program->has_forced_columns)
        return fail_call("another run forces a column of this program's points; load the program "
                         "once for each");
    if (options->reference && options->array_count)
        return fail_call("the reference interpreter takes no host's arrays");
    return !options->tune || !program->checked.kernel_folder ||
           fail_call("kernels that are compiled ahead of time cannot be tuned");
}

static bool create_state_check(sundog_run *run)
{
    if (run->allow & SUNDOG_ALLOW_NAN)
        return true;
    run->state_check = state_check_create(run->context, run->engine, run->program);
    return run->state_check;
}

static bool create(sundog_context *context, sundog_program *program, sundog_run_options options,
                   sundog_run *run)
{
    PLAIN_ARITHMETIC;
    if (!context_all_same(context, program->checked.fingerprint))
        return fail_call("the ranks have different programs, settings or stages");
    const int choices[] = {options.blocks[AXIS_I], options.blocks[AXIS_J], options.reference,
                           options.steps_per_pass, options.fast_math,      options.tune,
                           options.check_stages,   options.allow};
    if (!context_all_same(context, XXH3_64bits(choices, sizeof(choices))))
        return fail_call("the ranks have different options for the run");
    if (!context_agree(context, go_together(program, &options)))
        return false;
    *run = (sundog_run){
        .context = context, .owner = program, .program = &program->checked, .allow = options.allow};
    run->engine = options.reference ? reference_create(context, run->program, &options)
                                    : task_engine_create(context, run->program, &options);
    if (!run->engine)
        return false;
    if (!context_agree(context, mesh_fields_fill(run->engine, run->program)) ||
        !create_state_check(run)) {
        run->engine->functions->destroy(run->engine);
        return false;
    }
    clock_create(&run->clock, run->program, run->engine);
    run->inputs = (inputs_t){.context = context,
                             .engine = run->engine,
                             .program = run->program,
                             .clock = &run->clock,
                             .allow = run->allow};
    run->file_warnings.arena = &run->arena;
    run->all_warnings = ARENA_NEW(&run->arena, text_t, 1);
    run->all_warnings->arena = &run->arena;
    run->claims = (claims_t){.context = context,
                             .program = run->program,
                             .overwrite = run->allow & SUNDOG_ALLOW_OVERWRITE};
    run->outputs = (outputs_t){.context = context,
                               .engine = run->engine,
                               .program = run->program,
                               .inputs = &run->inputs,
                               .restored_step = -1};
    return true;
}

sundog_status sundog_run_create(sundog_context *context, sundog_program *program,
                                const sundog_run_options *options, sundog_run **run)
{
    if (run)
        *run = NULL;
    if (!GIVEN(context))
        return SUNDOG_WRONG_CALL;
    sundog_run *created = calloc(1, sizeof(*created));
    bool ready = GIVEN(program) && GIVEN(run) && program_is_loaded(program) &&
                 (created || fail("there is no memory for a run"));
    if (!context_agree(context, ready) || !ready || !created ||
        !create(context, program, options ? *options : (sundog_run_options){0}, created)) {
        free(created);
        return status_of(false);
    }
    context->run_count++;
    program->runs++;
    *run = created;
    return SUNDOG_OK;
}

/* Destroying a run gives no status, so the context keeps a failure that shows only now. */
static void keep_if_failed(const sundog_run *run, bool succeeded)
{
    if (!succeeded && !failure_last()->wrong_call && !run->context->unreported.message[0])
        run->context->unreported = *failure_last();
}

static void conclude(sundog_run *run)
{
    failure_t kept = *failure_last();
    bool checks = run->steps > 1 && !run->engine->acquired && !run->blown_up;
    if (!run->failed)
        keep_if_failed(run, checks ? run_check_state(run) : run_finish_work(run));
    series_close(&run->series);
    keep_if_failed(run, outputs_close(&run->outputs));
    claims_free(&run->claims);
    *failure_last() = kept;
}

void sundog_run_destroy(sundog_run *run)
{
    if (!run)
        return;
    conclude(run);
    run->engine->functions->destroy(run->engine);
    state_check_destroy(run->state_check);
    inputs_free(&run->inputs);
    run->owner->has_forced_columns = false;
    arena_free(&run->provenance.arena);
    arena_free(&run->provenance.lineage.arena);
    arena_free(&run->clock.arena);
    arena_free(&run->time_words);
    arena_free(&run->coordinates);
    arena_free(&run->arena);
    arena_free(&run->series.arena);
    run->context->run_count--;
    sundog_program_destroy(run->owner);
    free(run);
}

const char *sundog_run_description(const sundog_run *run)
{
    return run ? run->engine->description : "";
}

const char *sundog_run_warnings(const sundog_run *run)
{
    if (!run)
        return "";
    run->all_warnings->length = 0;
    text_add(run->all_warnings, "%s%s", text_string(&run->file_warnings),
             text_string(&run->engine->warnings));
    return text_string(run->all_warnings);
}

int64_t sundog_run_progress(const sundog_run *run)
{
    return run ? run->engine->progress : 0;
}

/* ---- Work ---- */

bool run_same_call(const sundog_run *run, const char *call, const char *name, const void *data,
                   size_t size)
{
    uint64_t digest = name ? XXH3_64bits(name, strlen(name)) : 0;
    return context_same_call(run->context, call, XXH3_64bits_withSeed(data, size, digest));
}

bool run_is_sound(const sundog_run *run)
{
    if (run->failed)
        *failure_last() = run->failure;
    return !run->failed;
}

bool run_has_its_fields(const sundog_run *run)
{
    return !run->engine->acquired ||
           fail_call("the caller holds the array of '%s'; release it first", run->engine->acquired);
}

bool run_remember(sundog_run *run, bool succeeded)
{
    if (!succeeded) {
        run->failed = true;
        run->failure = *failure_last();
    }
    return succeeded;
}

bool run_submit(sundog_run *run, section_t section, int64_t step, int64_t count)
{
    PLAIN_ARITHMETIC;
    return run_is_sound(run) &&
           run_remember(run, series_submit(&run->series, run->engine, section, step, count));
}

/* The scalars are the same on all ranks, so no all-reduce is needed. */
static bool found_no_nan(const sundog_run *run)
{
    const nan_check_t *nan_check = run->program->nan_check;
    engine_t *engine = run->engine;
    return !nan_check ||
           nan_check_report(run->program, engine->functions->get_scalar(engine, nan_check->finding),
                            engine->functions->get_scalar(engine, nan_check->step));
}

static double scalar_of(void *engine, int scalar)
{
    return ((engine_t *)engine)->functions->get_scalar(engine, scalar);
}

/* A run goes on for some steps before it notices a failed requirement. Their records mean nothing,
 * so the files are cut back to the last good step. */
static bool meets_requirements(sundog_run *run)
{
    const requirements_t *requirements = &run->program->requirements;
    if (requirements_hold(requirements, scalar_of, run->engine))
        return true;
    failure_t unmet = *failure_last();
    int64_t last_good = (int64_t)scalar_of(run->engine, requirements->step) - 1;
    series_rewind(&run->series, last_good);
    outputs_rewind(&run->outputs, last_good);
    *failure_last() = unmet;
    return false;
}

bool run_finish_work(sundog_run *run)
{
    PLAIN_ARITHMETIC;
    if (!run_is_sound(run))
        return false;
    bool waited = run->engine->functions->wait(run->engine);

    /* Ranks that are in different calls have done the run no harm. */
    if (!context_agree(run->context, waited))
        return !failure_last()->wrong_call && run_remember(run, false);
    return run_remember(run, series_flush(&run->series, false) && found_no_nan(run) &&
                                 meets_requirements(run));
}

bool run_check_state(sundog_run *run)
{
    PLAIN_ARITHMETIC;
    if (!run_finish_work(run))
        return false;
    run->blown_up = !state_check_run(run->state_check, run->steps) ||
                    !inputs_check_overdue(&run->inputs, run->steps);
    return !run->blown_up;
}

bool run_check_state_if_due(sundog_run *run)
{
    return !run->engine->acquired && state_check_is_due(run->state_check, run->steps)
               ? run_check_state(run)
               : run_finish_work(run);
}

bool run_may_access(sundog_run *run, int field)
{
    return context_agree(run->context, field >= 0) && field >= 0 && run_has_its_fields(run) &&
           run_finish_work(run);
}

bool run_may_use_file(sundog_run *run, const char *path)
{
    return GIVEN(run) && context_agree(run->context, GIVEN(path)) && run_has_its_fields(run);
}

bool run_finish_writing(sundog_run *run)
{
    writer_wait_for_all();
    return run_finish_work(run);
}

sundog_status sundog_run_wait(sundog_run *run)
{
    return status_of(GIVEN(run) && run_check_state_if_due(run));
}

sundog_status sundog_run_check_state(sundog_run *run)
{
    return status_of(GIVEN(run) && context_same_call(run->context, __func__, 0) &&
                     run_has_its_fields(run) && run_check_state(run));
}

/* ---- Scalars ---- */

sundog_status sundog_run_reports(sundog_run *run, double *values)
{
    if (!GIVEN(run) || !context_same_call(run->context, __func__, 0) || !run_has_its_fields(run) ||
        !context_agree(run->context, !run->program->reports.count || GIVEN(values)) ||
        !run_submit(run, SECTION_REPORT, run->steps, 1) || !run_finish_work(run))
        return status_of(false);
    bool finite = true;
    FOR_EACH (report, run->program->reports) {
        *values = scalar_of(run->engine, report->scalar);
        finite &= isfinite(*values++) != 0;
    }
    return status_of(finite ? run_check_state_if_due(run) : run_check_state(run));
}

sundog_status sundog_run_get_scalar(sundog_run *run, const char *name, double *value)
{
    if (!GIVEN(run))
        return SUNDOG_WRONG_CALL;
    int scalar = GIVEN(name) && GIVEN(value) ? program_find_scalar(run->program, name) : -1;
    if (!context_agree(run->context, scalar >= 0) || scalar < 0 || !run_finish_work(run))
        return status_of(false);
    *value = run->engine->functions->get_scalar(run->engine, scalar);
    return SUNDOG_OK;
}

sundog_status sundog_run_set_scalar(sundog_run *run, const char *name, double value)
{
    if (!GIVEN(run) || !run_same_call(run, __func__, name, &value, sizeof(value)) || !GIVEN(name) ||
        !run_is_sound(run))
        return status_of(false);
    int scalar = program_find_scalar(run->program, name);
    if (scalar < 0)
        return status_of(false);
    state_check_before_change(run->state_check, false);
    run->engine->functions->set_scalar(run->engine, scalar, value);
    run->provenance.lineage.scalars +=
        XXH3_64bits_withSeed(&value, sizeof(value), (uint64_t)scalar);
    clock_note_change(&run->clock, scalar);
    return SUNDOG_OK;
}
