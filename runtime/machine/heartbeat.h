/* Ends a job that has lost a rank or a link, for which MPI would wait for ever.
 *
 * The ranks form a ring, and a thread of each tells the next that it is alive, whatever the others
 * are doing. One that hears nothing for SUNDOG_SILENCE seconds prints why and aborts the job: the
 * caller is stuck in MPI, and cannot be given a status. */
#ifndef SUNDOG_RUNTIME_MACHINE_HEARTBEAT_H
#define SUNDOG_RUNTIME_MACHINE_HEARTBEAT_H

#include "runtime/machine/context.h"

/* Both are collective. There is no pulse on one rank, or where threads must take turns with MPI. */
bool heartbeat_start(sundog_context *context);
void heartbeat_stop(void);

#endif
