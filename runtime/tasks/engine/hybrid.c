/* All ranks come to the same decisions here, as they must have one decomposition. */
#include "runtime/tasks/engine/hybrid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/tasks/engine/calibrate.h"

/* Tells the user why the cores stay idle, and returns false. */
__attribute__((format(printf, 2, 3))) static bool decline(request_t *request, const char *format,
                                                          ...)
{
    text_t advice = {.arena = &request->context->arena};
    text_add(&advice, "sundog: warning: the cores take no blocks: ");
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&advice, format, arguments);
    va_end(arguments);
    text_add(&advice, "\n");
    request->advice = text_string(&advice);
    return false;
}

static uint64_t hash_request(const request_t *request, tasks_t *tasks)
{
    const sundog_run_options *options = &request->options;
    const char *all = arena_format(
        &tasks->arena, "%s %s %s %d %d %dx%d %d %d %.0f", sundog_version(), tasks->gpu.name,
        compile_processor(&tasks->arena), request->context->rank_count, request->capacity.cores,
        options->blocks[AXIS_I], options->blocks[AXIS_J], options->steps_per_pass,
        options->fast_math, plan_rank_bytes(&tasks->plan));
    return XXH3_64bits_withSeed(all, strlen(all), request->program->fingerprint);
}

static double calibrate(request_t trial, hybrid_split_t split)
{
    trial.options.tune = false;
    tasks_t *tasks = split.cpu_share < 1 ? gpu_memory_plan(&trial, split)
                                         : tasks_plan(trial.context, trial.program, &trial.options,
                                                      false, split.blocks);
    if (!tasks || !tasks_start(tasks, &trial.options))
        return NAN;
    double seconds = calibration_time(tasks);
    tasks_discard(tasks);
    return seconds;
}

/* The time of a step, from the cache or else measured. A share of 1 is a run without the GPUs. */
static bool time_step(request_t *request, hybrid_split_t split, double *seconds)
{
    sundog_context *context = request->context;
    const double trial[] = {split.blocks, split.cpu_share, request->capacity.gpus};
    uint64_t key = XXH3_64bits_withSeed(trial, sizeof(trial), request->hash);
    *seconds = calibration_recall(context, key);
    if (!isnan(*seconds))
        return true;
    if (context->trace_folder)
        return decline(request, "a trace would record the timed steps; run once without one");
    *seconds = calibrate(*request, split);
    if (isnan(*seconds))
        return decline(request, "a step could not be timed, because of this:\n%s",
                       failure_last()->message);
    calibration_note(context, key, *seconds);
    return true;
}

/* Gives the cores a share only if a step has been seen to be faster that way. */
static bool find_faster(request_t *request, int blocks, hybrid_split_t *split)
{
    double on_gpus, on_cores, shared;
    if (!time_step(request, (hybrid_split_t){request->capacity.gpus, 0}, &on_gpus) ||
        !time_step(request, (hybrid_split_t){request->capacity.cores, 1}, &on_cores))
        return false;
    *split = hybrid_split_by_speed(request->capacity, on_gpus, on_cores, blocks);
    if (split->cpu_share == 0)
        return decline(
            request,
            "it would gain too little, as a step takes %.3g ms on them and %.3g ms on the GPU",
            1e3 * on_cores, 1e3 * on_gpus);
    return time_step(request, *split, &shared) &&
           (shared < on_gpus ||
            decline(request, "a step took %.3g ms with their help, and %.3g ms without",
                    1e3 * shared, 1e3 * on_gpus));
}

/* Takes a plan for the GPUs alone, and gives it back or one in its place. */
static tasks_t *share_if_faster(request_t *request, tasks_t *alone)
{
    request->hash = hash_request(request, alone);
    int blocks = blocks_are_given(request) ? alone->plan.decomp->blocks_per_rank : 0;
    hybrid_split_t split = {0};
    if (!alone->plan.graph->sections[SECTION_STEP].count)
        return alone;
    if (!calibration_is_possible(alone)) {
        decline(request, "hand-written stages are not timed; SUNDOG_CPU_SHARE can set a share");
        return alone;
    }
    if (!find_faster(request, blocks, &split))
        return alone;
    tasks_discard(alone);
    return gpu_memory_plan(request, split);
}

/* Leaves NAN if the user has set none. */
static bool read_share(sundog_context *context, double *share)
{
    const char *text = getenv("SUNDOG_CPU_SHARE");
    char *end = NULL;
    *share = text && *text ? strtod(text, &end) : NAN;
    return context_agree(
               context,
               !end || (!*end && *share >= 0 && *share <= 1) ||
                   fail_call("SUNDOG_CPU_SHARE takes a number from 0 to 1, not '%s'", text)) &&
           (context_all_same(context, XXH3_64bits(share, sizeof(*share))) ||
            fail_call("the ranks have different values of SUNDOG_CPU_SHARE"));
}

tasks_t *hybrid_plan(request_t *request)
{
    double share;
    if (!read_share(request->context, &share))
        return NULL;
    tasks_t *tasks = gpu_memory_plan(
        request, hybrid_split_by_share(request->capacity, isnan(share) ? 0 : share));
    return tasks && isnan(share) && !tasks->cpu_blocks ? share_if_faster(request, tasks) : tasks;
}
