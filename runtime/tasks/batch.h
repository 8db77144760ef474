/* Codelets, and the StarPU tasks that call them.
 *
 * The order of tasks follows from the buffers that they use, and from nothing else. A task costs as
 * much as a small kernel, so each block collects its short calls in a batch, which becomes one task
 * with the buffers of them all. */
#ifndef SUNDOG_RUNTIME_TASKS_BATCH_H
#define SUNDOG_RUNTIME_TASKS_BATCH_H

#include "runtime/tasks/state.h"

enum { LONGEST_NAME = 160 }; /* of a task, that every trace format keeps */

/* What a codelet is called with. */
typedef struct work {
    tasks_t *tasks;
    const block_t *block;
    const void *subject;
    void *const *buffers; /* in the order of batch_use; on a GPU, see gpu_addresses */
    int buffer_count;
    const double *scalars; /* in the order of batch_scalar */
    void *stream;          /* on a GPU */
    const box_t *piece;    /* of the block, or NULL for all of it */
    struct event *event;   /* in the journal, if the call is traced */
} work_t;

typedef bool work_function_t(const work_t *work);

/* For a call that only takes its place in the order of tasks. */
bool work_nothing(const work_t *work);

/* A call that the workers share, in so many slices. */
typedef struct sliced_work {
    const work_t *work;
    int count;
} sliced_work_t;

typedef struct codelet {
    struct starpu_codelet starpu;
    work_function_t *cpu, *gpu;
    bool on_gpu;
    bool alone;            /* its time is unknown, so it shares no task */
    bool urgent;           /* others are waiting for it */
    bool outlasts_failure; /* it is called even after another has failed */
} codelet_t;

/* It runs on the GPU if the run does and `gpu` is not NULL. */
codelet_t *codelet_create(tasks_t *tasks, const char *name, work_function_t *cpu,
                          work_function_t *gpu);

/* Starts a call that moves about `bytes` bytes. The next two functions give it its arguments. */
void batch_call(tasks_t *tasks, block_t *block, codelet_t *codelet, const void *subject,
                double bytes);
void batch_use(tasks_t *tasks, block_t *block, starpu_data_handle_t buffer,
               enum starpu_data_access_mode mode);

/* Confines the call to a piece of its block. The box must last as long as the run. */
void batch_confine(block_t *block, const box_t *piece);

/* A value; or, if `pending` is not NULL, what is there when the task runs. */
void batch_scalar(tasks_t *tasks, block_t *block, double value, const double *pending);

/* Orders the call by a handle that has no data, and so is no argument. */
void batch_guard(tasks_t *tasks, const block_t *block, starpu_data_handle_t guard,
                 enum starpu_data_access_mode mode);

/* Submits every call so far. It must come between calls on different blocks that share a buffer,
 * and before a buffer is sent, received or waited for. */
void batch_flush(tasks_t *tasks);

/* Once all tasks have ended, and before their kernels are unloaded. */
void batch_close(tasks_t *tasks);
void batch_flush_block(tasks_t *tasks, const block_t *block);

#endif
