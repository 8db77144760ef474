#include "runtime/api/call_gpu.h"

#include <pthread.h>
#include <stdlib.h>

#include "runtime/api/run.h"
#include "runtime/calls/views.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sundog_context *context;
static bool has_ended;
static arena_t arena;
static LIST(sundog_run *) runs;

/* ---- The context ---- */

static void end_context(void)
{
    if (has_ended)
        return;
    has_ended = true;
    FOR_EACH (run, runs)
        sundog_run_destroy(*run);
    sundog_context_destroy(context);
    arena_free(&arena);
}

/* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF. */
static int end_with_mpi(MPI_Comm self, int key, void *value, void *data)
{
    (void)self, (void)key, (void)value, (void)data;
    end_context();
    return MPI_SUCCESS;
}

static bool start_context(sundog_device device)
{
    int has_mpi, key;
    MPI_Initialized(&has_mpi);
    MPI_Comm self = MPI_COMM_SELF;
    if (sundog_context_create(
            &(sundog_context_options){device, .communicator = has_mpi ? &self : NULL}, &context))
        return false;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_with_mpi, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    atexit(end_context);
    return true;
}

static bool may_call(void)
{
    if (has_ended)
        return fail("a routine cannot be called on a GPU once MPI has ended");
    return !context || context->rank_count == 1 ||
           fail("to call routines on GPUs under mpirun, the caller must have started MPI");
}

sundog_run *gpu_call_create(sundog_program *program, sundog_device device)
{
    sundog_run *run = NULL;
    const sundog_run_options options = {.steps_per_pass = 1, .allow = SUNDOG_ALLOW_NAN};
    pthread_mutex_lock(&mutex);
    if ((context || start_context(device)) && may_call() &&
        !sundog_run_create(context, program, &options, &run))
        LIST_PUSH(&arena, runs, run);
    pthread_mutex_unlock(&mutex);
    return run;
}

void gpu_call_destroy(sundog_run *run)
{
    pthread_mutex_lock(&mutex);
    for (int n = 0; n < runs.count && !has_ended; n++) {
        if (runs.items[n] == run) {
            sundog_run_destroy(run);
            runs.items[n] = runs.items[--runs.count];
        }
    }
    pthread_mutex_unlock(&mutex);
}

/* ---- A call ---- */

/* Through doubles, one level at a time. */
static void copy_view(engine_t *engine, const view_t *view, box_t box, bool inward)
{
    arena_t scratch = {0};
    double *values =
        ARENA_NEW(&scratch, double, region_count(region_project(box, AXES_HORIZONTAL)));
    for (int level = box.along[AXIS_K].begin; level < box.along[AXIS_K].end; level++) {
        box_t plane = box;
        plane.along[AXIS_K] = range_make(level, level + 1, 1);
        if (!inward)
            engine->functions->copy_out(engine, view->field, plane, values);
        double *value = values;
        FOR_EACH_ROW (j, k, plane) {
            int64_t row = j * view->stride[AXIS_J] + k * view->stride[AXIS_K];
            for (int i = box.along[AXIS_I].begin; i < box.along[AXIS_I].end; i++, value++) {
                if (inward)
                    *value = element_load(view->type, view->origin, row + i * view->stride[AXIS_I]);
                else
                    element_store(view->type, view->origin, row + i * view->stride[AXIS_I], *value);
            }
        }
        if (inward)
            engine->functions->copy_in(engine, view->field, plane, values);
    }
    arena_free(&scratch);
}

static double scalar_of(void *engine, int scalar)
{
    return ((engine_t *)engine)->functions->get_scalar(engine, scalar);
}

static bool take_step(sundog_run *run, const routine_t *routine,
                      const sundog_call_arguments *arguments, const view_list_t *views)
{
    engine_t *engine = run->engine;
    for (int n = 0; n < routine->program->scalars.count; n++)
        engine->functions->set_scalar(engine, n, routine->program->scalars.items[n].first_value);
    for (int n = 0; n < arguments->scalar_count; n++)
        engine->functions->set_scalar(engine, routine->scalars[n], arguments->scalars[n].value);
    FOR_EACH (view, *views) {
        copy_view(engine, view, view->points, true);
        engine->functions->field_changed(engine, view->field);
    }
    if (!run_submit(run, SECTION_STEP, 1, 1) || !engine->functions->wait(engine))
        return false;
    FOR_EACH (view, *views)
        if (!region_is_empty(view->written))
            copy_view(engine, view, view->written, false);
    for (int n = 0; n < arguments->scalar_count; n++)
        arguments->scalars[n].value = engine->functions->get_scalar(engine, routine->scalars[n]);
    return requirements_hold(&routine->program->requirements, scalar_of, engine);
}

bool gpu_call(sundog_run *run, const routine_t *routine, const sundog_call_arguments *arguments)
{
    arena_t scratch = {0};
    view_list_t views = {.items = ARENA_NEW(&scratch, view_t, views_room(routine, arguments))};
    pthread_mutex_lock(&mutex);
    bool done = may_call() && views_make(routine, arguments, &views) &&
                take_step(run, routine, arguments, &views);
    pthread_mutex_unlock(&mutex);
    arena_free(&scratch);
    return done;
}
