/* The memory of a run, as StarPU data handles: an array for each buffer of each block, the small
 * buffers of messages and reductions, and the copying of fields in and out of the arrays. */
#ifndef SUNDOG_RUNTIME_TASKS_ARRAYS_H
#define SUNDOG_RUNTIME_TASKS_ARRAYS_H

#include "runtime/tasks/state.h"

/* Of a GPU's free memory. Loaded kernels, their local memory and the rounding of allocations take
 * the rest. If a task's arrays did not fit, StarPU would wait for ever. */
#define GPU_USABLE_SHARE 0.9

/* Makes the blocks' arrays, and submits the tasks that clear them. */
bool arrays_create(tasks_t *tasks);

/* One more array, cleared, with the shape of a buffer's; NULL after a failure. */
starpu_data_handle_t array_create(tasks_t *tasks, block_t *block, int buffer);

/* Makes those that are still NULL in the blocks' lists, as arrays_create does. */
bool arrays_complete(tasks_t *tasks);

/* These wait for all use of one array, of the plan's buffers, or of everything, and free it. */
void array_destroy(tasks_t *tasks, starpu_data_handle_t array);
void buffers_of_plan_destroy(tasks_t *tasks);
void arrays_destroy(tasks_t *tasks);

static inline starpu_data_handle_t *array_of(const tasks_t *tasks, const block_t *block, int field)
{
    return &block->arrays[tasks->plan.graph->buffer_of[field]];
}

/* A buffer that must be written before it is read. One that MPI uses has its home in main memory.
 */
starpu_data_handle_t buffer_create(tasks_t *tasks, size_t bytes, bool for_mpi);

/* The same, for a message: it lasts only as long as the plan. */
starpu_data_handle_t buffer_of_plan(tasks_t *tasks, size_t bytes, bool for_mpi);

/* A buffer for reading a list. Both last as long as the plan. */
starpu_data_handle_t buffer_of_numbers(tasks_t *tasks, const int_list_t *numbers);

/* The main memory that StarPU will allocate to bring a GPU's buffer there; 0 if it is little or
 * none. StarPU aborts or waits for ever if it cannot, so this is given to memory_demand first. */
size_t buffer_bytes_to_fetch(starpu_data_handle_t buffer);

/* Waits until this thread may use a buffer in main memory. It ends with starpu_data_release. */
void *buffer_acquire(starpu_data_handle_t buffer, enum starpu_data_access_mode mode);

/* A handle without data, which only orders tasks. */
starpu_data_handle_t guard_create(tasks_t *tasks);

/* As in engine_functions_t. */
void arrays_copy_out(engine_t *engine, int field, box_t box, double *values);
void arrays_copy_in(engine_t *engine, int field, box_t box, const double *values);

#endif
