/* Fits a plan into the memory of a rank's GPUs: with more and smaller blocks if need be, and as a
 * last resort with some of them on the CPU's cores. All ranks come to the same decision. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_GPU_MEMORY_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_GPU_MEMORY_H

#include "runtime/tasks/engine/create.h"
#include "runtime/tasks/engine/hybrid_split.h"

/* A run that is asked for, while plans for it are being tried. */
typedef struct request {
    sundog_context *context;
    program_t *program;
    sundog_run_options options;
    capacity_t capacity;
    uint64_t hash;      /* of all that the time of a step depends on, but the split */
    const char *advice; /* for the run's warnings; in the context's arena */
} request_t;

static inline bool blocks_are_given(const request_t *request)
{
    return request->options.blocks[AXIS_I] || request->options.blocks[AXIS_J];
}

/* Collective. As tasks_plan, starting from this split of the blocks. */
tasks_t *gpu_memory_plan(request_t *request, hybrid_split_t split);

#endif
