/* Sundog's StarPU scheduling policy.
 *
 * A task goes to the worker in its `workerid`, so that a block stays in one core's caches and one
 * socket's memory. A free CPU worker takes over a task that has had to wait, or else slices of one
 * that is running. Idle workers yield their core, which the threads that submit tasks and move
 * messages share with them. */
#ifndef SUNDOG_RUNTIME_STARPU_SCHEDULER_H
#define SUNDOG_RUNTIME_STARPU_SCHEDULER_H

#include <starpu.h>
#include <stdbool.h>

extern struct starpu_sched_policy scheduler_policy;

/* While no task exists, all workers soon sleep. The first function wakes them, before tasks or
 * transfers are asked for. The second sends them to sleep at once, when all work is done. */
void scheduler_wake(void);
void scheduler_rest(void);

/* With `fixed`, no worker takes over another's work. It holds for the whole process. */
void scheduler_fix_places(bool fixed);

#endif
