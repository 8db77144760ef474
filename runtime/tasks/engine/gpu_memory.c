#include "runtime/tasks/engine/gpu_memory.h"

#include <math.h>

#include "halo/host_arrays.h"
#include "runtime/tasks/arrays.h"

static void measure_gpus(const tasks_t *tasks, capacity_t *capacity)
{
    double limits[] = {INFINITY, tasks->gpu.largest_buffer};
    for (int n = 0; n < tasks->workers->gpu_count; n++) {
        /* What StarPU holds from earlier runs it can use again. */
        unsigned node = starpu_worker_get_memory_node((unsigned)tasks->workers->gpu[n]);
        double free_bytes =
            GPU_USABLE_SHARE * tasks->gpu.free_bytes / tasks->context->placement.gpu_sharers +
            (double)starpu_memory_get_used(node);
        limits[0] = fmin(limits[0], fmin((double)starpu_memory_get_total(node), free_bytes));
    }
    MPI_Allreduce(MPI_IN_PLACE, limits, COUNT_OF(limits), MPI_DOUBLE, MPI_MIN,
                  tasks->context->ranks);
    capacity->gpu_bytes = limits[0];
    capacity->largest_buffer = limits[1];
}

static memory_use_t memory_use_of(const tasks_t *tasks)
{
    double sizes[] = {plan_rank_bytes(&tasks->plan) - host_arrays_bytes(&tasks->plan), 0};
    FOR_EACH (field, tasks->plan.graph->buffers)
        sizes[1] = fmax(sizes[1], (double)plan_array_bytes(&tasks->plan, *field));
    MPI_Allreduce(MPI_IN_PLACE, sizes, COUNT_OF(sizes), MPI_DOUBLE, MPI_MAX, tasks->context->ranks);
    return (memory_use_t){tasks->plan.decomp->blocks_per_rank, sizes[0], sizes[1]};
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

tasks_t *gpu_memory_plan(request_t *request, hybrid_split_t split)
{
    sundog_context *context = request->context;
    for (bool first = true;; first = false) {
        tasks_t *tasks =
            tasks_plan(context, request->program, &request->options, true, split.blocks);
        if (!tasks)
            return NULL;
        measure_gpus(tasks, &request->capacity);
        memory_use_t use = memory_use_of(tasks);
        int held = hybrid_split_blocks_held(request->capacity, use);
        /* A job's only block stays on the GPU, whose kernels are then planned to finish reductions.
         */
        tasks->cpu_blocks =
            tasks->plan.target.one_block ? 0 : hybrid_split_cpu_blocks(split, use.blocks);
        if (use.blocks - tasks->cpu_blocks <= held)
            return tasks;

        int enough = hybrid_split_blocks_to_fit(request->capacity, use);
        bool again = !blocks_are_given(request) && !request->options.array_count &&
                     enough > split.blocks && (first || !held);
        bool possible = use.bytes <= request->capacity.gpus * request->capacity.gpu_bytes ||
                        context_agree(context, tasks_fit_node(tasks));
        if (possible && !again && overflow(request, tasks, use, held))
            return tasks;
        tasks_discard(tasks);
        if (!possible || !again)
            return NULL;
        split.blocks = enough;
    }
}
