/* Calls of routines on a GPU. Each routine has a run on a context of this process alone, which is
 * made at the first call and ends with MPI or with the process. A call copies the arrays in, takes
 * a step, and copies out what that has assigned. Threads take turns. */
#ifndef SUNDOG_RUNTIME_API_CALL_GPU_H
#define SUNDOG_RUNTIME_API_CALL_GPU_H

#include "runtime/api/api.h"
#include "runtime/calls/routine.h"

/* NULL after a failure. */
sundog_run *gpu_call_create(sundog_program *program, sundog_device device);
void gpu_call_destroy(sundog_run *run); /* which may be NULL */

/* As routine_execute. */
bool gpu_call(sundog_run *run, const routine_t *routine, const sundog_call_arguments *arguments);

#endif
