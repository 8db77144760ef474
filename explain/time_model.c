#include "explain/time_model.h"

#include <float.h>
#include <math.h>

#include "graph/bytes.h"

static bool complete(double *figure, double typical, double least, double most, const char *what)
{
    *figure = *figure == 0 ? typical : *figure;
    return (*figure >= least && *figure <= most) || fail_call("the %s", what);
}

bool speeds_complete(speeds_t *speeds, bool gpu)
{
    return complete(&speeds->memory_bandwidth, gpu ? 2500e9 : 100e9, 1e3, 1e18,
                    "memory's bandwidth must be between 1 kB/s and 1 EB/s") &&
           complete(&speeds->link_bandwidth, 12.5e9, 1e3, 1e18,
                    "link's bandwidth must be between 1 kB/s and 1 EB/s") &&
           complete(&speeds->latency, gpu ? 50e-6 : 20e-6, 0, 1e3,
                    "latency must be between 0 and 1000 s");
}

/* One rank's way through a step. */
typedef struct predictor {
    const plan_t *plan;
    const dry_run_t *dry_run;
    speeds_t speeds;
    int rank, first_block, end_block;
    prediction_t sum;
} predictor_t;

static double piece_bytes(const plan_t *plan, const node_t *node, int block, const box_t *piece)
{
    bool counts = node->kind == NODE_KERNEL || node->kind == NODE_CALL;
    box_t points = counts && !(piece && region_is_empty(*piece))
                       ? plan_points(plan, node, block, piece)
                       : region_nothing();
    return region_is_empty(points) ? 0 : node_bytes(plan->graph, node, points);
}

/* Each block has a worker and its part of the bandwidth, so the smallest interior decides. */
static double interior_seconds(const predictor_t *predictor, const node_t *node,
                               const exchange_t *exchange)
{
    const plan_t *plan = predictor->plan;
    double least = 0;
    for (int block = predictor->first_block; block < predictor->end_block; block++) {
        split_t split = plan_split(plan, node, exchange, block, OVERLAP_AUTO);
        double bytes = piece_bytes(plan, node, block, &split.interior);
        least = bytes > 0 && (least == 0 || bytes < least) ? bytes : least;
    }
    return least * plan->decomp->blocks_per_rank / predictor->speeds.memory_bandwidth;
}

/* A message is read and written as it is packed, and again as it is unpacked. */
static void add_transfer(predictor_t *predictor, const node_t *node, const transfer_t *transfer)
{
    const speeds_t *speeds = &predictor->speeds;
    traffic_t own =
        traffic_of_rank(predictor->plan, &(transfer_t){transfer->exchange, 1}, 1, predictor->rank);
    double times = fmin(transfer->times, FLT_MAX);
    predictor->sum.copies +=
        times * (4 * (own.bytes + own.copied_bytes) + own.filled_bytes) / speeds->memory_bandwidth;
    if (own.messages == 0)
        return;
    double travel = speeds->latency + own.bytes / speeds->link_bandwidth;
    double hidden = fmin(travel, interior_seconds(predictor, node, &transfer->exchange));
    predictor->sum.hidden += times * hidden;
    predictor->sum.waiting += times * (travel - hidden);
}

/* Up the tree and down again. */
static double reduction_seconds(const predictor_t *predictor)
{
    int depth = 0;
    for (int rank = predictor->plan->decomp->rank_count - 1; rank > 0; depth++)
        rank = (rank - 1) / RANK_CHILDREN;
    return 2 * depth * predictor->speeds.latency;
}

static void add_nodes(predictor_t *predictor, const node_list_t *nodes, double times)
{
    const plan_t *plan = predictor->plan;
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        double turns = node->kind == NODE_REPEAT ? (double)node->statement->count : 1;
        add_nodes(predictor, &node->body, fmin(times * turns, FLT_MAX));
        add_nodes(predictor, &node->otherwise, times);
        FOR_EACH (transfer, predictor->dry_run->of_node[node->number].later)
            add_transfer(predictor, node, transfer);
        for (int block = predictor->first_block; block < predictor->end_block; block++)
            predictor->sum.kernel_bytes += times * piece_bytes(plan, node, block, NULL);
        FOR_EACH (reduction, node->kernel.reductions)
            predictor->sum.reductions +=
                reduction->is_continued ? 0 : times * reduction_seconds(predictor);
    }
}

prediction_t time_model_predict(const rank_classes_t *classes, const dry_run_t *dry_run,
                                speeds_t speeds)
{
    const plan_t *plan = classes->plan;
    const graph_t *graph = plan->graph;
    int blocks = plan->decomp->blocks_per_rank;
    prediction_t slowest = {0};
    FOR_EACH (sample, classes->samples) {
        int rank = sample->rank;
        predictor_t predictor = {plan, dry_run,       speeds,
                                 rank, rank * blocks, .end_block = (rank + 1) * blocks};
        add_nodes(&predictor,
                  &graph->sections[graph->time_block_steps ? SECTION_TIME_BLOCK : SECTION_STEP], 1);
        predictor.sum.kernels = predictor.sum.kernel_bytes / speeds.memory_bandwidth;
        if (prediction_seconds(predictor.sum) > prediction_seconds(slowest))
            slowest = predictor.sum;
    }
    double steps = max_int(graph->time_block_steps, 1);
    return (prediction_t){slowest.kernels / steps, slowest.copies / steps,
                          slowest.waiting / steps, slowest.reductions / steps,
                          slowest.hidden / steps,  slowest.kernel_bytes / steps};
}
