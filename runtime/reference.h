/* The reference interpreter as an engine. Every rank computes the whole grid. */
#ifndef SUNDOG_RUNTIME_REFERENCE_H
#define SUNDOG_RUNTIME_REFERENCE_H

#include "runtime/engine.h"

/* Collective. NULL on all ranks or on none. */
engine_t *reference_create(sundog_context *context, program_t *program,
                           const sundog_run_options *options);

#endif
