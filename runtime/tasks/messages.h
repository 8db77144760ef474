/* The one way in which buffers travel between ranks, for halos and reductions.
 *
 * As a rule StarPU-MPI moves them in the background, so that work can go on meanwhile. That takes
 * several tasks and another thread, which cost more than a whole small step. So if each rank has
 * one small block on CPUs, a run goes *in order*: its tasks run one after the other, and a call
 * within a batch sends, receives and waits, as a plain MPI program would. A batch can then hold
 * many steps. Such a call waits for other ranks' workers, so the submitting thread must flush its
 * batch before it waits for other ranks itself. */
#ifndef SUNDOG_RUNTIME_TASKS_MESSAGES_H
#define SUNDOG_RUNTIME_TASKS_MESSAGES_H

#include "runtime/tasks/batch.h"

typedef struct transfer {
    enum { SEND, RECEIVE } way;
    starpu_data_handle_t buffer;
    int rank;
    int64_t tag;
} transfer_t;

/* Collective. Whether the run should go in order, if each rank allows it. */
bool messages_go_in_order(const tasks_t *tasks, bool allowed);

/* The transfers follow all calls so far. They may be under way together, so none may receive into a
 * buffer that another uses. */
void messages_submit(tasks_t *tasks, const transfer_t *transfers, int count);

#endif
