/* Makes the task engine for a run, and decides which of its blocks go to the cores of a rank that
 * has GPUs: those that the GPUs cannot hold, and for a hybrid context as many as make it faster. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_HYBRID_H

#include "runtime/engine.h"
#include "runtime/machine/context.h"

/* Collective. NULL on all ranks or on none. */
engine_t *hybrid_create(sundog_context *context, program_t *program,
                        const sundog_run_options *options);

#endif
