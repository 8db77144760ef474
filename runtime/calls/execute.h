/* Calling a routine on the CPU. The calling thread takes the nodes in turn, and OpenMP's threads
 * share those kernels that are long. */
#ifndef SUNDOG_RUNTIME_CALLS_EXECUTE_H
#define SUNDOG_RUNTIME_CALLS_EXECUTE_H

#include "runtime/calls/routine.h"

/* A failure that is a wrong call has changed nothing. Any number of threads may do this at once. */
bool routine_execute(const routine_t *routine, const sundog_call_arguments *arguments);

#endif
