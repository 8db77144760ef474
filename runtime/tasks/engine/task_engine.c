#include "runtime/tasks/engine/task_engine.h"

#include "runtime/tasks/engine/hybrid.h"

static tasks_t *plan_for_gpus(sundog_context *context, program_t *program,
                              const sundog_run_options *options)
{
    const capacity_t capacity = {.gpus = context->workers->fewest_gpus,
                                 .cores = context->workers->fewest_cpus};
    request_t request = {context, program, *options, capacity, .advice = ""};

    /* Host arrays make one block, which calibration must not overwrite. AOT kernels have one
     * device. */
    bool hybrid = context->hybrid && !options->array_count && !program_is_resizable(program);
    tasks_t *tasks = hybrid ? hybrid_plan(&request)
                            : gpu_memory_plan(&request, hybrid_split_by_share(capacity, 0));
    if (tasks)
        tasks->advice = request.advice;
    return tasks;
}

engine_t *task_engine_create(sundog_context *context, program_t *program,
                             const sundog_run_options *options)
{
    if (!workers_start(context))
        return NULL;
    const workers_t *workers = context->workers;
    tasks_t *tasks = workers->gpu_count
                         ? plan_for_gpus(context, program, options)
                         : tasks_plan(context, program, options, false, workers->fewest_cpus);
    return tasks && tasks_start(tasks, options) ? &tasks->base : NULL;
}
