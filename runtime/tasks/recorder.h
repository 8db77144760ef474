/* Keeps a rank's journal of tasks and messages while steps are traced, for `sundog profile`. StarPU
 * times the tasks. Like StarPU, the recorder is one per process, and only the submitting thread
 * calls it. */
#ifndef SUNDOG_RUNTIME_TASKS_RECORDER_H
#define SUNDOG_RUNTIME_TASKS_RECORDER_H

#include "runtime/tasks/state.h"

/* Comes before StarPU starts. The window is the first and the last step; zeros for the whole run.
 */
void recorder_begin(const int64_t window[2], bool with_fxt);

/* Collective, and before StarPU stops. Measures the machine, and writes the journal. */
bool recorder_end(const sundog_context *context, const char *folder);

/* Collective, and before each section. At either end of the window it waits for all work. */
void recorder_section(tasks_t *tasks, int section, int64_t step);

bool recorder_is_on(void);

/* Of any task that this rank has recorded so far. */
int recorder_most_buffers(void);

/* Comes just before the task is submitted. `block` is -1 for a task of the whole rank. */
void recorder_task(struct starpu_task *task, int block, double bytes);

/* StarPU-MPI's detached send and receive, recorded if need be. */
void recorded_send(tasks_t *tasks, starpu_data_handle_t buffer, int rank, int64_t tag);
void recorded_receive(tasks_t *tasks, starpu_data_handle_t buffer, int rank, int64_t tag);

#endif
