/* The entry to the task engine: it plans for the devices that a context has, and starts the plan.
 * ../state.h lists the parts. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_TASK_ENGINE_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_TASK_ENGINE_H

#include "runtime/engine.h"
#include "runtime/machine/context.h"

/* Collective. NULL on all ranks or on none. */
engine_t *task_engine_create(sundog_context *context, program_t *program,
                             const sundog_run_options *options);

#endif
