/* Static load balancing: the ranks' subdomains, from a field of weights. */
#ifndef SUNDOG_RUNTIME_API_WEIGH_H
#define SUNDOG_RUNTIME_API_WEIGH_H

#include "runtime/engine.h"
#include "runtime/machine/context.h"

/* Collective, once the engine has no work. Gives this rank's subdomain, as sundog_run_weigh does.
 */
bool weigh_field(sundog_context *context, engine_t *engine, const program_t *program, int field,
                 int begin[2], int end[2]);

#endif
