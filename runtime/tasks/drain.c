#include "runtime/tasks/drain.h"

#include <sched.h>
#include <starpu_mpi.h>

#include "runtime/tasks/batch.h"

void tasks_drain(tasks_t *tasks)
{
    batch_flush(tasks);
    starpu_mpi_wait_for_all(tasks->context->messages);
}

/* Another rank's worker may be waiting for a message of an open batch. */
void tasks_take_turn_with_mpi(tasks_t *tasks)
{
    if (tasks->in_order)
        batch_flush(tasks);
    if (tasks->context->serialized)
        tasks_drain(tasks);
}

void request_wait(MPI_Request *request)
{
    int done;
    while (MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

double tasks_greatest(tasks_t *tasks, double value)
{
    if (tasks->context->rank_count > 1) {
        tasks_take_turn_with_mpi(tasks);
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, tasks->context->ranks,
                       &request);
        request_wait(&request);
    }
    return value;
}
