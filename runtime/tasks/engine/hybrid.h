/* Hybrid runs, in which the CPU's cores take blocks beside the GPUs. They get the share that
 * SUNDOG_CPU_SHARE gives, or else one that calibration runs show to make a step faster. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_H

#include "runtime/tasks/engine/gpu_memory.h"

/* Collective. As tasks_plan. */
tasks_t *hybrid_plan(request_t *request);

#endif
