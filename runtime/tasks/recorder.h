/* Keeps a rank's journal of calls, slices and messages while steps are traced, for `sundog
 * profile`.
 *
 * The submitting thread adds an event for each call of a batch, and the worker fills in its times:
 * from the clock on a CPU, and on a GPU from timestamps that are read once the task has ended. Like
 * StarPU, the recorder is one per process. Workers call only the functions named recording_. */
#ifndef SUNDOG_RUNTIME_TASKS_RECORDER_H
#define SUNDOG_RUNTIME_TASKS_RECORDER_H

#include "profile/journal.h"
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

/* What the journal says of a call. */
typedef struct call_facts {
    const char *name;
    int64_t step;
    int steps;
    double bytes;
} call_facts_t;

/* Of a call in the section that is being submitted. */
call_facts_t recorder_facts(const char *name, double bytes);

/* Which calls of a batch deal with one of its buffers, counted from 0. */
typedef struct buffer_users {
    int first;
    int last; /* that writes it, or if none does, that reads it */
} buffer_users_t;

typedef struct recording recording_t;

/* Comes just before the task is submitted, and names it after all its calls. `users` is for each of
 * its buffers, and `block` is -1 for a task of the whole rank. NULL unless the recorder is on. */
recording_t *recorder_task(const tasks_t *tasks, struct starpu_task *task, int block,
                           const call_facts_t *calls, int count, const buffer_users_t *users);

/* Comes first in the task, and gives the stream that its calls must use; NULL on a CPU. */
void *recording_start(recording_t *recording, void *stream);

/* Comes before each call, and gives its event. */
event_t *recording_call(recording_t *recording, int call);
void recording_finish(recording_t *recording);

/* StarPU-MPI's detached send and receive, recorded if need be. */
void recorded_send(tasks_t *tasks, starpu_data_handle_t buffer, int rank, int64_t tag);
void recorded_receive(tasks_t *tasks, starpu_data_handle_t buffer, int rank, int64_t tag);

#endif
