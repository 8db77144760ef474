/* Every rank comes to the same decisions here, as all must have one layout. */
#include "runtime/tasks/engine/hybrid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "halo/host_arrays.h"
#include "runtime/tasks/engine/calibrate.h"
#include "runtime/tasks/engine/create.h"
#include "runtime/tasks/engine/hybrid_split.h"

typedef struct request {
    sundog_context *context;
    program_t *program;
    sundog_run_options options;
    capacity_t capacity;
    uint64_t hash;      /* of all that the time of a step depends on, but the division */
    const char *advice; /* for the run's warnings; in the context's arena */
} request_t;

static bool blocks_are_given(const request_t *request)
{
    return request->options.blocks[AXIS_I] || request->options.blocks[AXIS_J];
}

static void discard(tasks_t *tasks)
{
    tasks->base.functions->destroy(&tasks->base);
}

/* ---- Memory ---- */

static void measure_gpus(const tasks_t *tasks, capacity_t *capacity)
{
    double limits[] = {INFINITY, tasks->gpu.largest_buffer};
    for (int n = 0; n < tasks->workers->gpu_count; n++) {
        /* What StarPU holds from earlier runs it can use again. */
        unsigned node = starpu_worker_get_memory_node((unsigned)tasks->workers->gpu[n]);
        double free_bytes = tasks->gpu.free_bytes / tasks->context->placement.gpu_sharers +
                            (double)starpu_memory_get_used(node);
        limits[0] = fmin(limits[0], fmin((double)starpu_memory_get_total(node), free_bytes));
    }
    MPI_Allreduce(MPI_IN_PLACE, limits, COUNT_OF(limits), MPI_DOUBLE, MPI_MIN,
                  tasks->context->ranks);
    capacity->gpu_bytes = limits[0];
    capacity->largest_buffer = limits[1];
}

static memory_use_t demand_of(const tasks_t *tasks)
{
    double sizes[] = {plan_rank_bytes(&tasks->plan) - host_arrays_bytes(&tasks->plan), 0};
    FOR_EACH (field, tasks->plan.graph->buffers)
        sizes[1] = fmax(sizes[1], (double)plan_array_bytes(&tasks->plan, *field));
    MPI_Allreduce(MPI_IN_PLACE, sizes, COUNT_OF(sizes), MPI_DOUBLE, MPI_MAX, tasks->context->ranks);
    return (memory_use_t){decomp_blocks_per_rank(&tasks->plan.decomp), sizes[0], sizes[1]};
}

/* Gives the cores all but `held` blocks. */
static bool overflow(request_t *request, tasks_t *tasks, memory_use_t use, int held)
{
    arena_t *arena = &request->context->arena;
    const capacity_t *has = &request->capacity;
    const char *remedy =
        blocks_are_given(request) && !request->options.array_count ? "more blocks" : "more ranks";
    if (use.largest_array > has->largest_buffer)
        return fail("a block has an array of %s, and the largest that the GPU takes is %s; use %s",
                    bytes_in_words(arena, use.largest_array),
                    bytes_in_words(arena, has->largest_buffer), remedy);
    if (!held)
        return fail("a block needs %s of GPU memory, and a GPU has %s for it; use %s or the CPU",
                    bytes_in_words(arena, use.bytes / use.blocks),
                    bytes_in_words(arena, has->gpu_bytes), remedy);
    tasks->cpu_blocks = use.blocks - held;
    request->advice = arena_format(
        arena,
        "sundog: warning: a rank needs %s and has %s of GPU memory, so its cores take %d of its %d "
        "blocks\n",
        bytes_in_words(arena, use.bytes), bytes_in_words(arena, has->gpus * has->gpu_bytes),
        tasks->cpu_blocks, use.blocks);
    return true;
}

/* Plans with the division, or with more blocks, and more for the cores, if the GPUs need that. */
static tasks_t *plan_to_fit(request_t *request, hybrid_split_t split)
{
    sundog_context *context = request->context;
    for (bool first = true;; first = false) {
        tasks_t *tasks =
            tasks_plan(context, request->program, &request->options, true, split.blocks);
        if (!tasks)
            return NULL;
        measure_gpus(tasks, &request->capacity);
        memory_use_t use = demand_of(tasks);
        int held = hybrid_split_blocks_held(request->capacity, use);
        tasks->cpu_blocks = hybrid_split_cpu_blocks(split, use.blocks);
        if (use.blocks - tasks->cpu_blocks <= held)
            return tasks;

        int enough = hybrid_split_blocks_to_fit(request->capacity, use);
        bool again = !blocks_are_given(request) && !request->options.array_count &&
                     enough > split.blocks && (first || !held);
        bool possible = use.bytes <= request->capacity.gpus * request->capacity.gpu_bytes ||
                        context_agree(context, tasks_fit_node(tasks));
        if (possible && !again && overflow(request, tasks, use, held))
            return tasks;
        discard(tasks);
        if (!possible || !again)
            return NULL;
        split.blocks = enough;
    }
}

/* ---- Speed ---- */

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
    tasks_t *tasks = split.cpu_share < 1 ? plan_to_fit(&trial, split)
                                         : tasks_plan(trial.context, trial.program, &trial.options,
                                                      false, split.blocks);
    if (!tasks || !tasks_start(tasks, &trial.options))
        return NAN;
    double seconds = calibration_time(tasks);
    discard(tasks);
    return seconds;
}

/* The time of a step, from the model or else measured. A share of 1 is a run without the GPUs. */
static bool time_step(request_t *request, hybrid_split_t split, double *seconds)
{
    sundog_context *context = request->context;
    const double key[] = {split.blocks, split.cpu_share};
    calibration_key_t calibration_key = {XXH3_64bits_withSeed(key, sizeof(key), request->hash),
                                         split.cpu_share < 1 ? request->capacity.gpus : 0,
                                         split.cpu_share > 0 ? request->capacity.cores : 0};
    *seconds = calibration_recall(context, calibration_key);
    if (!isnan(*seconds))
        return true;
    if (context->trace_folder)
        return decline(request, "a trace would record the timed steps; run once without one");
    *seconds = calibrate(*request, split);
    if (isnan(*seconds))
        return decline(request, "a step could not be timed, because of this:\n%s",
                       failure_last()->message);
    calibration_note(context, calibration_key, *seconds);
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
    int blocks = blocks_are_given(request) ? decomp_blocks_per_rank(&alone->plan.decomp) : 0;
    hybrid_split_t split = {0};
    if (!alone->plan.graph->sections[SECTION_STEP].count)
        return alone;
    if (!calibration_is_possible(alone)) {
        decline(request, "hand-written stages are not timed; SUNDOG_CPU_SHARE can set a share");
        return alone;
    }
    if (!find_faster(request, blocks, &split))
        return alone;
    discard(alone);
    return plan_to_fit(request, split);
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

static tasks_t *plan_with_gpus(request_t *request)
{
    double share = 0;
    /* A rank that computes in its host's arrays has one block, and must not rehearse on them. */
    bool may_share = request->context->hybrid && !request->options.array_count &&
                     !request->program->kernel_folder;
    if (may_share && !read_share(request->context, &share))
        return NULL;
    tasks_t *tasks =
        plan_to_fit(request, hybrid_split_by_share(request->capacity, isnan(share) ? 0 : share));
    if (tasks && isnan(share) && !tasks->cpu_blocks)
        tasks = share_if_faster(request, tasks);
    if (tasks)
        tasks->advice = request->advice;
    return tasks;
}

engine_t *hybrid_create(sundog_context *context, program_t *program,
                        const sundog_run_options *options)
{
    if (!workers_start(context))
        return NULL;
    const workers_t *workers = context->workers;
    request_t request = {.context = context,
                         .program = program,
                         .options = *options,
                         .capacity = {.gpus = workers->fewest_gpus, .cores = workers->fewest_cpus},
                         .advice = ""};
    tasks_t *tasks = workers->gpu_count
                         ? plan_with_gpus(&request)
                         : tasks_plan(context, program, options, false, workers->fewest_cpus);
    return tasks && tasks_start(tasks, options) ? &tasks->base : NULL;
}
