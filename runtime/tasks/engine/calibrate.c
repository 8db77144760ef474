#include "runtime/tasks/engine/calibrate.h"

#include <math.h>

/* ---- Timing ---- */

enum {
    SAMPLES = 3,
    FEWEST_PASSES = 4, /* in a sample, so that blocks get ahead of each other as in a run */
    MOST_STEPS_IN_A_SAMPLE = 1 << 16
};

static const double SAMPLE_SECONDS = 0.03;

bool calibration_is_possible(const tasks_t *tasks)
{
    FOR_EACH (node, tasks->plan.graph->nodes)
        if ((*node)->kind == NODE_CALL)
            return false;
    return true;
}

static double time_section(tasks_t *tasks, section_t section, int64_t count)
{
    engine_t *engine = &tasks->base;
    double start = starpu_timing_now();
    if (!engine->functions->submit(engine, section, section == SECTION_STEP, count) ||
        !context_agree(tasks->context, engine->functions->wait(engine)))
        return NAN;
    double seconds = 1e-6 * (starpu_timing_now() - start);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, tasks->context->ranks);
    return seconds;
}

double calibration_time(tasks_t *tasks)
{
    const graph_t *graph = tasks->plan.graph;
    tasks->calibrates = true;
    int pass = max_int(graph->time_block_steps, 1);

    /* The first steps also fill derived fields and allocate messages. */
    if (isnan(time_section(tasks, SECTION_INIT, 1)) ||
        isnan(time_section(tasks, SECTION_STEP, 2 * pass + graph->time_block_skips)))
        return NAN;
    double least = INFINITY;
    int steps = FEWEST_PASSES * pass;
    for (int samples = 0; samples < SAMPLES;) {
        double seconds = time_section(tasks, SECTION_STEP, steps + graph->time_block_skips);
        if (isnan(seconds))
            return NAN;
        if (seconds < SAMPLE_SECONDS && steps < MOST_STEPS_IN_A_SAMPLE) {
            steps *= 4;
            continue;
        }
        least = fmin(least, seconds / (steps + graph->time_block_skips));
        samples++;
    }
    return least;
}

/* ---- The model, which rank 0 keeps ---- */

enum { TRUSTED_SAMPLES = 10 }; /* StarPU predicts nothing from fewer */

static uint32_t footprint_of(struct starpu_task *task)
{
    return (uint32_t)((const calibration_key_t *)task->cl_arg)->work;
}

static struct starpu_perfmodel step_model = {
    .type = STARPU_HISTORY_BASED, .symbol = "sundog_step", .footprint = footprint_of};

/* In microseconds. Gives the model a time, or with NAN asks it for one. StarPU wants a task to
 * stand for the work, and a combination of devices for the workers. */
static double consult(const sundog_context *context, calibration_key_t calibration_key,
                      double measured)
{
    static struct starpu_codelet step = {.name = "step", .model = &step_model};
    struct starpu_perfmodel_device devices[calibration_key.gpus + 1];
    struct starpu_perfmodel_arch workers = {.devices = devices};
    for (int n = 0; n < calibration_key.gpus; n++)
        devices[workers.ndevices++] = (struct starpu_perfmodel_device){
            starpu_worker_get_type(context->workers->gpu[n]), n, 1};
    if (calibration_key.cores)
        devices[workers.ndevices++] =
            (struct starpu_perfmodel_device){STARPU_CPU_WORKER, 0, calibration_key.cores};

    struct starpu_task task;
    starpu_task_init(&task);
    task.cl = &step;
    task.cl_arg = &calibration_key;
    if (isnan(measured))
        measured = starpu_task_expected_length(&task, &workers, 0);
    else
        starpu_perfmodel_update_history_n(&step_model, &task, &workers, 0, 0, measured,
                                          TRUSTED_SAMPLES);
    starpu_task_clean(&task);
    return measured;
}

double calibration_recall(sundog_context *context, calibration_key_t calibration_key)
{
    double seconds = context->rank == 0 ? 1e-6 * consult(context, calibration_key, NAN) : 0;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, context->ranks);
    return seconds;
}

void calibration_note(sundog_context *context, calibration_key_t calibration_key, double seconds)
{
    if (context->rank == 0)
        consult(context, calibration_key, 1e6 * seconds);
}
