#include "explain/rank_memory.h"

#include <config.h>

/* Rounded up from the resident sizes of runs. */
enum {
    PROCESS_BYTES = 60000000, /* MPI, StarPU's tables, the other libraries and the kernels */
    FILE_BYTES = 40000000,    /* the buffers for reading and writing, netCDF's too */
    BLOCK_BYTES = 60000,      /* a block's open batch, and its share of the waiting tasks */
    ARRAY_BYTES = 8192,       /* an array's part-filled pages */
    MESSAGE_BYTES = 1500,     /* the lists of a message, at both of its ends */
    SEGMENT_BYTES = 600,      /* the same, for each segment of it */
    EXCHANGE_BYTES = 400      /* for each block, whether it takes part or not */
};

size_t rank_memory_of_handle(void)
{
    enum { NODES = SUNDOG_STARPU_NODES, FIXED_BYTES = 1024, NODE_BYTES = 128 };
    return FIXED_BYTES + NODES * (NODE_BYTES + NODES * sizeof(void *[2]));
}

/* A message between blocks has two buffers. One that comes from another rank stands for the two of
 * the message that goes back as well. A listed element has its index at both ends, in lists that
 * have grown by doubling. */
static double incoming_bytes(const plan_t *plan, const exchange_t *exchange, int block)
{
    arena_t scratch = {0};
    message_list_t incoming = plan->decomp->functions->incoming(&scratch, plan, exchange, block);
    double bytes = EXCHANGE_BYTES, handles = 0;
    bool listed = false;
    FOR_EACH (message, incoming) {
        if (message->from != NO_SOURCE && message->from != block)
            handles += message_crosses_ranks(plan, message) ? 4 : 2;
        bytes += MESSAGE_BYTES + SEGMENT_BYTES * message->segments.count;
        FOR_EACH (segment, message->segments) {
            listed |= segment->listed != NULL;
            if (segment->listed)
                bytes += sizeof(int[8]) * (double)range_count(segment->points.along[AXIS_I]);
        }
    }
    arena_free(&scratch);
    return bytes + (handles + 2 * listed) * (double)rank_memory_of_handle();
}

static double block_bytes(const plan_t *plan, const dry_run_t *dry_run, int block)
{
    if (region_is_empty(plan->decomp->functions->block_box(plan->decomp, block)))
        return 0;
    const graph_t *graph = plan->graph;
    double bytes = BLOCK_BYTES + (double)ARRAY_BYTES * graph->buffers.count;
    double handles = graph->buffers.count + 1; /* with the guard of its halos */
    FOR_EACH (node, graph->nodes) {
        handles += (*node)->kernel.reductions.count;
        FOR_EACH (transfer, dry_run->of_node[(*node)->number].all)
            bytes += incoming_bytes(plan, &transfer->exchange, block);
    }
    return bytes + handles * (double)rank_memory_of_handle();
}

rank_memory_t rank_memory_estimate(const plan_t *plan, const dry_run_t *dry_run, int rank)
{
    rank_memory_t memory = {.arrays = plan_rank_bytes(plan),
                            .bookkeeping = FILE_BYTES,
                            .process = PROCESS_BYTES + (double)arena_bytes(&plan->arena) +
                                       (double)arena_bytes(&plan->graph->program->arena)};
    int blocks = plan->decomp->blocks_per_rank;
    for (int block = 0; block < blocks; block++)
        memory.bookkeeping += block_bytes(plan, dry_run, rank * blocks + block);
    return memory;
}

rank_memory_t rank_memory_most(const rank_classes_t *classes, const dry_run_t *dry_run)
{
    rank_memory_t most = {0};
    FOR_EACH (sample, classes->samples) {
        rank_memory_t own = rank_memory_estimate(classes->plan, dry_run, sample->rank);
        if (own.bookkeeping >= most.bookkeeping)
            most = own;
    }
    return most;
}
