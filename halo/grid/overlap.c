/* The interior of a grid's block: what is left when the points that read another rank's are taken
 * off each side. */
#include "graph/bytes.h"
#include "halo/grid/cartesian.h"

/* An interior that moves fewer bytes is over before it has paid for its task. */
static const double LEAST_ON_CPU = 1e6, LEAST_ON_GPU = 2e8;

/* Of a block's columns and rows. Narrow strips are slow, as their rows are far apart in memory. */
static const double LEAST_KEPT[2] = {0.875, 0.75};

/* For each side and corner, how deep the node reads into what other ranks send there. */
typedef struct awaited {
    int depth[3][3][2];
    bool last_row; /* of the block's own box: a seam sends cells for the row of the last faces */
} awaited_t;

static void await_segment(awaited_t *awaited, const requirement_list_t *reads,
                          const requirement_t *sent)
{
    awaited->last_row |= !sent->side[AXIS_I] && !sent->side[AXIS_J];
    int *depth = awaited->depth[sent->side[AXIS_I] + 1][sent->side[AXIS_J] + 1];
    FOR_EACH (read, *reads)
        if (read->field == sent->field && read->side[AXIS_I] == sent->side[AXIS_I] &&
            read->side[AXIS_J] == sent->side[AXIS_J])
            for (int axis = AXIS_I; axis <= AXIS_J; axis++)
                depth[axis] = max_int(depth[axis], read->depth[axis]);
}

/* False if nothing comes from other ranks. */
static bool find_awaited(const plan_t *plan, const node_t *node, const exchange_t *exchange,
                         int block, awaited_t *awaited)
{
    arena_t scratch = {0};
    bool any = false;
    message_list_t incoming = cartesian_incoming(&scratch, plan, exchange, block);
    FOR_EACH (message, incoming) {
        if (!message_crosses_ranks(plan, message))
            continue;
        any = true;
        FOR_EACH (segment, message->segments)
            await_segment(awaited, &plan->requirements[node->number],
                          &exchange->requirements.items[segment->requirement]);
    }
    arena_free(&scratch);
    return any;
}

/* The points that read a corner are left out along either axis, and rows are the cheaper. */
static void find_insets(const awaited_t *awaited, int insets[2][2])
{
    for (int end = 0; end < 2; end++) {
        insets[AXIS_I][end] = awaited->depth[end ? 2 : 0][1][AXIS_I];
        insets[AXIS_J][end] = awaited->depth[1][end ? 2 : 0][AXIS_J];
    }
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++) {
            const int *corner = awaited->depth[i ? 2 : 0][j ? 2 : 0];
            if (insets[AXIS_I][i] < corner[AXIS_I])
                insets[AXIS_J][j] = max_int(insets[AXIS_J][j], corner[AXIS_J]);
        }
    }
}

/* The cuts are at multiples of `grain` from the block's first point. */
static range_t inset_range(range_t range, const int insets[2], int grain)
{
    int end = max_int(range_count(range) - insets[1], 0);
    return range_make(range.begin + (insets[0] + grain - 1) / grain * grain,
                      range.begin + (insets[1] ? end / grain * grain : end), 1);
}

static bool pays(const plan_t *plan, const node_t *node, box_t block, box_t interior)
{
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        if (range_count(interior.along[axis]) < LEAST_KEPT[axis] * range_count(block.along[axis]))
            return false;

    double bytes = node_bytes(plan->graph, node, region_intersect(node_box(node), interior));
    return bytes >= (plan->target.gpu ? LEAST_ON_GPU : LEAST_ON_CPU);
}

/* Rows first, so that they keep their whole length. */
static split_t split_around(box_t block, box_t interior)
{
    split_t split = {.interior = interior};
    for (int axis = AXIS_J; axis >= AXIS_I; axis--) {
        range_t all = block.along[axis], kept = interior.along[axis];
        const range_t strips[] = {range_make(all.begin, kept.begin, 1),
                                  range_make(kept.end, all.end, 1)};
        for (int end = 0; end < 2; end++) {
            block.along[axis] = strips[end];
            if (!region_is_empty(block))
                split.strips[split.strip_count++] = block;
        }
        block.along[axis] = kept;
    }
    return split;
}

void cartesian_split(const plan_t *plan, const node_t *node, const exchange_t *exchange, int block,
                     overlap_t choice, split_t *split)
{
    box_t box = cartesian_block_box(plan_cartesian(plan), block), interior = box;
    awaited_t awaited = {0};
    if (!find_awaited(plan, node, exchange, block, &awaited))
        return;

    /* Kernels are at their best with whole cache lines, and the rows that they take at once. */
    const int grains[2] = {plan->target.gpu ? ROW_ALIGNMENT : 8, 4};
    int insets[2][2];
    find_insets(&awaited, insets);
    if (awaited.last_row)
        insets[AXIS_J][SIDE_HIGH] = max_int(insets[AXIS_J][SIDE_HIGH], 1 + plan->halo[AXIS_J]);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        interior.along[axis] =
            inset_range(box.along[axis], insets[axis], choice == OVERLAP_AUTO ? grains[axis] : 1);
    if (!region_is_empty(interior) && (choice != OVERLAP_AUTO || pays(plan, node, box, interior)))
        *split = split_around(box, interior);
}
