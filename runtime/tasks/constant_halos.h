/* Halos that hold a boundary's constant. Kernels store only to their own points, so such a halo
 * stays right until something else is copied into the array, and need not be filled again in each
 * step. What an array has been filled with is its handle's `sched_data`, and so follows it through
 * swaps. */
#ifndef SUNDOG_RUNTIME_TASKS_CONSTANT_HALOS_H
#define SUNDOG_RUNTIME_TASKS_CONSTANT_HALOS_H

#include "runtime/tasks/packing.h"

/* Takes account of a pack call that is about to be submitted. False if it would change nothing. */
bool constant_halos_note(tasks_t *tasks, const pack_call_t *call);

/* For an array whose halos have been overwritten. */
void constant_halos_forget(starpu_data_handle_t array);

#endif
