/* How the submitting thread waits for the tasks, and talks to the other ranks while tasks and
 * messages are under way. */
#ifndef SUNDOG_RUNTIME_TASKS_DRAIN_H
#define SUNDOG_RUNTIME_TASKS_DRAIN_H

#include "runtime/tasks/state.h"

/* Waits for all of this rank's calls and messages. */
void tasks_drain(tasks_t *tasks);

/* Comes before this thread, or its caller, uses MPI while there may be work. */
void tasks_take_turn_with_mpi(tasks_t *tasks);

/* As MPI_Wait, but yields to the worker on this thread's core, which other ranks may wait for. */
void request_wait(MPI_Request *request);

/* Collective. The greatest of the ranks' values. The work goes on meanwhile. */
double tasks_greatest(tasks_t *tasks, double value);

static inline bool tasks_all(tasks_t *tasks, bool holds)
{
    return tasks_greatest(tasks, !holds) == 0;
}

#endif
