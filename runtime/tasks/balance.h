/* Dynamic load balancing: moves blocks between a rank's CPU workers, where there are more blocks
 * than workers.
 *
 * The tasks of some steps are timed. Once they have all run, blocks are given new workers, and the
 * next steps are timed. Work stealing evens out what is left meanwhile. */
#ifndef SUNDOG_RUNTIME_TASKS_BALANCE_H
#define SUNDOG_RUNTIME_TASKS_BALANCE_H

#include "runtime/tasks/state.h"

/* Fails if SUNDOG_BALANCE has a wrong value. */
bool balance_create(tasks_t *tasks);

/* Comes before a task is submitted, and may set its `prologue_callback_pop` and `callback`. */
void balance_time_task(tasks_t *tasks, const block_t *block, struct starpu_task *task);

/* Comes after each step or time block has been submitted. */
void balance_step(tasks_t *tasks);

#endif
