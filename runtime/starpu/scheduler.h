/* Sundog's scheduling policy for StarPU: a queue for each worker, with cautious work stealing.
 *
 * Stencils are bound by memory, so a block should stay with one worker from step to step, in that
 * core's caches and that socket's memory. StarPU's own policies do not give this. The default,
 * `lws`, steals without regard to data. `dmdas` needs calibration runs for every kernel and shape.
 * Pinning a task to a worker bypasses the policy, so nothing could even out the load. And with all
 * of them idle workers spin, on cores that the submitting thread and the MPI thread need.
 *
 * Here a task goes to the worker in its `workerid`. An idle CPU worker steals only a task that has
 * been kept waiting, or else slices of a running one (stealing.h). With nothing to do, a worker
 * yields its core, and after a few milliseconds sleeps. */
#ifndef SUNDOG_RUNTIME_STARPU_SCHEDULER_H
#define SUNDOG_RUNTIME_STARPU_SCHEDULER_H

#include <starpu.h>

#include "runtime/starpu/stealing.h"
#include <stdbool.h>

extern struct starpu_sched_policy scheduler_policy;

/* Wakes the sleeping workers. Call it before asking StarPU for tasks or transfers. */
void scheduler_wake(void);

/* Runs on a CPU worker, and does all slices of a call, with the help of other workers. For a team,
 * `count` is 1 or its size. */
void scheduler_share(int count, slices_function_t *function, void *job, stealing_t stealing);

/* Runs on the worker that has done some slices of another's call. Times are starpu_timing_now's. */
typedef void slice_observer_t(void *subject, double start, double end);

/* Sets the observer of the calls that this thread shares from now on; NULL for none. */
void scheduler_observe(slice_observer_t *observer, void *subject);

/* With `fixed`, work stealing is off for the whole process. */
void scheduler_fix_places(bool fixed);

#endif
