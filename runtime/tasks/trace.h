/* The folder of a trace. Each rank leaves its journal and StarPU's record there, and rank 0 has
 * StarPU merge the records. */
#ifndef SUNDOG_RUNTIME_TASKS_TRACE_H
#define SUNDOG_RUNTIME_TASKS_TRACE_H

#include "runtime/machine/context.h"

/* Collective, before StarPU starts. False on all ranks or on none. */
bool trace_begin(sundog_context *context, const sundog_context_options *options);

/* Collective. Stops the workers, and completes the folder. True if there is no trace. */
bool trace_end(sundog_context *context);

#endif
