#include "explain/traffic.h"

#include <math.h>
#include <string.h>

/* ---- Kinds of rank ---- */

/* Along one axis: ranks with the same surroundings receive the same. */
typedef struct kind {
    int_list_t surroundings;
    rank_class_t sample;
} kind_t;

typedef LIST(kind_t) kind_list_t;

static void add_edges(arena_t *arena, int_list_t *edges, range_t range)
{
    list_include(arena, edges, range.begin);
    list_include(arena, edges, range.end);
}

/* Where the grid, or anything that is sent or computed, begins or ends. */
static int_list_t find_edges(arena_t *arena, const plan_t *plan, int axis)
{
    int_list_t edges = {0};
    add_edges(arena, &edges, range_make(0, plan->decomp.domain->size[axis], 1));
    FOR_EACH (node, plan->graph->nodes) {
        FOR_EACH (required, plan->requirements[(*node)->number]) {
            add_edges(arena, &edges, required->points.along[axis]);
            add_edges(arena, &edges, required->readers.along[axis]);
        }
        if ((*node)->kernel.nests.count || (*node)->kind == NODE_SPREAD ||
            (*node)->kind == NODE_CALL)
            add_edges(arena, &edges, node_box(*node).along[axis]);
    }
    return edges;
}

/* A rank's size, and the edges and the ends of blocks as far as its halo lets it see them. */
static int_list_t find_surroundings(arena_t *arena, const plan_t *plan, const int_list_t *edges,
                                    int axis, range_t share)
{
    const decomposition_t *decomp = &plan->decomp;
    int first = share.begin - plan->halo[axis], end = share.end + plan->halo[axis];
    int_list_t seen = {0};
    LIST_PUSH(arena, seen, range_count(share));
    FOR_EACH (edge, *edges)
        LIST_PUSH(arena, seen, min_int(max_int(*edge, first), end) - share.begin);
    for (int index = max_int(first, 0); index < min_int(end, decomp->domain->size[axis]);) {
        index = decomp_cut(decomp, axis, decomp_cut_at(decomp, axis, index)).end;
        LIST_PUSH(arena, seen, min_int(index, end) - share.begin);
    }
    return seen;
}

static kind_t *find_kind(const kind_list_t *kinds, const int_list_t *seen)
{
    FOR_EACH (kind, *kinds)
        if (kind->surroundings.count == seen->count &&
            memcmp(kind->surroundings.items, seen->items, sizeof(int) * (size_t)seen->count) == 0)
            return kind;
    return NULL;
}

/* Ranks without points are left out. */
static kind_list_t find_kinds(arena_t *arena, const plan_t *plan, int axis)
{
    decomposition_t uncut = plan->decomp;
    uncut.blocks[axis] = 1;
    int_list_t edges = find_edges(arena, plan, axis);
    kind_list_t kinds = {0};
    for (int index = 0; index < uncut.domain->size[axis];) {
        int rank = decomp_cut_at(&uncut, axis, index);
        range_t share = decomp_cut(&uncut, axis, rank);
        arena_t scratch = {0};
        int_list_t seen = find_surroundings(&scratch, plan, &edges, axis, share);
        kind_t *kind = find_kind(&kinds, &seen);
        if (kind) {
            kind->sample.count++;
        } else {
            seen.items = arena_copy(arena, seen.items, sizeof(int) * (size_t)seen.capacity);
            LIST_PUSH(arena, kinds, {seen, {rank, 1}});
        }
        arena_free(&scratch);
        index = share.end;
    }
    return kinds;
}

rank_classes_t rank_classes_find(arena_t *arena, const plan_t *plan)
{
    rank_classes_t classes = {.plan = plan};
    for (int rank = 0; plan->mesh_blocks && rank < decomp_rank_count(&plan->decomp); rank++)
        LIST_PUSH(arena, classes.samples, {rank, 1});
    if (plan->mesh_blocks)
        return classes;
    kind_list_t columns = find_kinds(arena, plan, AXIS_I), rows = find_kinds(arena, plan, AXIS_J);
    FOR_EACH (row, rows)
        FOR_EACH (column, columns)
            LIST_PUSH(arena, classes.samples,
                      {decomp_rank_at(&plan->decomp, column->sample.rank, row->sample.rank),
                       row->sample.count * column->sample.count});
    return classes;
}

/* ---- Counting ---- */

static void add_block(traffic_t *traffic, const plan_t *plan, const transfer_t *transfer, int block)
{
    const decomposition_t *decomp = &plan->decomp;
    arena_t scratch = {0};
    message_list_t incoming = exchange_incoming(&scratch, plan, &transfer->exchange, block);
    FOR_EACH (message, incoming) {
        if (message->from == NO_SOURCE) {
            FOR_EACH (segment, message->segments)
                traffic->filled_bytes += transfer->times * (double)segment_bytes(plan, segment);
        } else if (decomp_rank_of(decomp, message->from) == decomp_rank_of(decomp, block)) {
            traffic->copied_bytes += transfer->times * (double)message->bytes;
        } else {
            traffic->messages += transfer->times;
            traffic->bytes += transfer->times * (double)message->bytes;
        }
    }
    arena_free(&scratch);
}

traffic_t traffic_of_rank(const plan_t *plan, const transfer_t *transfers, int count, int rank)
{
    int blocks = decomp_blocks_per_rank(&plan->decomp);
    traffic_t own = {0};
    for (int n = 0; n < count; n++)
        for (int block = 0; block < blocks; block++)
            add_block(&own, plan, &transfers[n], rank * blocks + block);
    return own;
}

traffic_t traffic_count(const rank_classes_t *classes, const transfer_t *transfers, int count)
{
    traffic_t total = {0};
    FOR_EACH (sample, classes->samples) {
        traffic_t own = traffic_of_rank(classes->plan, transfers, count, sample->rank);
        total.messages += sample->count * own.messages;
        total.bytes += sample->count * own.bytes;
        total.copied_bytes += sample->count * own.copied_bytes;
        total.filled_bytes += sample->count * own.filled_bytes;
        total.most_messages = fmax(total.most_messages, own.messages);
        total.most_bytes = fmax(total.most_bytes, own.bytes);
    }
    return total;
}
