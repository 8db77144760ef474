/* Lets only rank 0 print under mpirun or srun, even before there is a context to ask for the
 * rank. */
#ifndef SUNDOG_CLI_LAUNCHER_H
#define SUNDOG_CLI_LAUNCHER_H

#include "sundog.h"

/* The rank that the launcher gave this process, without starting MPI; or -1. */
int launcher_rank(void);

/* As sundog_context_create, but rank 0 prints a failure. */
sundog_status launcher_create_context(const sundog_context_options *options,
                                      sundog_context **context);

/* Collective. */
bool launcher_on_any_rank(sundog_context *context, bool holds);

#endif
