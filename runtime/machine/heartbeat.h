/* A heartbeat that ends a job with a frozen rank or a broken link, on which MPI would wait for
 * ever.
 *
 * The ranks form a ring, and a thread in each sends the next rank a byte at fixed intervals. A rank
 * that receives none within the timeout, SUNDOG_SILENCE, prints why and aborts the job. It cannot
 * return an error instead, because the caller is blocked in MPI. */
#ifndef SUNDOG_RUNTIME_MACHINE_HEARTBEAT_H
#define SUNDOG_RUNTIME_MACHINE_HEARTBEAT_H

#include "runtime/machine/context.h"

/* Both are collective. There is no heartbeat on one rank, or without MPI_THREAD_MULTIPLE. */
bool heartbeat_start(sundog_context *context);
void heartbeat_stop(void);

#endif
