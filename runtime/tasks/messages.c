#include "runtime/tasks/messages.h"

#include "runtime/tasks/drain.h"
#include "runtime/tasks/recorder.h"

/* Of arrays, for each worker. A step over more takes long enough to pay for its tasks. */
static const double MOST_BYTES = 8e6;

/* A call has these scalars for each of its buffers. */
enum { WAY, PEER, BYTES, SCALARS };

bool messages_go_in_order(const tasks_t *tasks, bool allowed)
{
    const sundog_context *context = tasks->context;
    int suits = allowed && context->rank_count > 1 && !context->serialized &&
                !context->trace_folder && !tasks->on_gpu && !tasks->plan.target.host_arrays &&
                tasks->blocks.count == 1 &&
                plan_rank_bytes(&tasks->plan) < MOST_BYTES * tasks->workers->cpu_count;
    MPI_Allreduce(MPI_IN_PLACE, &suits, 1, MPI_INT, MPI_MIN, context->ranks);
    return suits;
}

/* Messages between two ranks keep their order, so they need no tags. */
static bool transfer_now(const work_t *work)
{

    MPI_Comm ranks = work->tasks->workers->in_order;
    MPI_Request requests[work->buffer_count];
    for (int n = 0; n < work->buffer_count; n++) {
        const double *scalars = &work->scalars[(ptrdiff_t)SCALARS * n];
        int bytes = (int)scalars[BYTES], peer = (int)scalars[PEER];
        if (scalars[WAY] == SEND)
            MPI_Isend(work->buffers[n], bytes, MPI_BYTE, peer, 0, ranks, &requests[n]);
        else
            MPI_Irecv(work->buffers[n], bytes, MPI_BYTE, peer, 0, ranks, &requests[n]);
    }
    for (int n = 0; n < work->buffer_count; n++)
        request_wait(&requests[n]);
    return true;
}

static void submit_in_order(tasks_t *tasks, const transfer_t *transfers, int count)
{
    block_t *block = tasks->blocks.items;
    if (!tasks->transfer) {
        tasks->transfer = codelet_create(tasks, "messages", transfer_now, NULL);
        tasks->transfer->outlasts_failure = true;
    }
    batch_call(tasks, block, tasks->transfer, NULL, 0);
    for (const transfer_t *transfer = transfers; transfer < transfers + count; transfer++) {
        batch_use(tasks, block, transfer->buffer, transfer->way == SEND ? STARPU_R : STARPU_W);
        batch_scalar(tasks, block, transfer->way, NULL);
        batch_scalar(tasks, block, transfer->rank, NULL);
        batch_scalar(tasks, block, (double)starpu_data_get_size(transfer->buffer), NULL);
    }
}

void messages_submit(tasks_t *tasks, const transfer_t *transfers, int count)
{
    if (!count)
        return;
    if (tasks->in_order) {
        submit_in_order(tasks, transfers, count);
        return;
    }
    batch_flush(tasks);
    for (const transfer_t *transfer = transfers; transfer < transfers + count; transfer++)
        (transfer->way == SEND ? recorded_send : recorded_receive)(tasks, transfer->buffer,
                                                                   transfer->rank, transfer->tag);
}
