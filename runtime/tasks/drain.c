#include "runtime/tasks/drain.h"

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

double tasks_greatest(tasks_t *tasks, double value)
{
    if (tasks->context->rank_count > 1) {
        tasks_take_turn_with_mpi(tasks);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, tasks->context->ranks);
    }
    return value;
}
