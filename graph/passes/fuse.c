/* Loop fusion. Each statement becomes a node. An assignment or a sweep then joins an earlier kernel
 * if the nodes in between do not conflict with it, and if the cost model says that this pays.
 * Statements of a step that share no field are never fused, so that they can run side by side. */
#include "graph/passes/passes.h"

#include "graph/passes/order_components.h"

enum {
    LOOK_BACK = 16,       /* nodes that a statement may move past to reach a kernel */
    MOST_FIELDS = 40,     /* each is a stream for the prefetchers and a pointer in a register */
    MOST_STATEMENTS = 64, /* bounds the work of fusing */
    MOST_HALO = 4         /* to which fusing may deepen halos */
};

typedef struct fuser {
    graph_t *graph;
    expr_pool_t *pool;
    int *readers_left; /* for each field, the statements not yet placed that read it */
    bool *kept;        /* whether a field would still have to be stored */
    bool repeated;     /* the section runs many times */
} fuser_t;

static bool same_columns(const fusion_group_t *a, const fusion_group_t *b)
{
    arena_t scratch = {0};
    box_t x = phase_nest(&scratch, a->phases.items, NULL).box;
    box_t y = phase_nest(&scratch, b->phases.items, NULL).box;
    arena_free(&scratch);
    x.along[AXIS_K] = y.along[AXIS_K];
    return region_covers(x, y) && region_covers(y, x);
}

static bool pays(const fuser_t *fuser, const node_t *first, const node_t *second,
                 const fusion_group_t *joined)
{
    graph_t *graph = fuser->graph;
    group_size_t size = group_size(graph, joined);
    if (size.terms > MOST_TERMS || (size.halo > target_halo_limit(&graph->target, MOST_HALO) &&
                                    size.halo > max_int(group_size(graph, first->group).halo,
                                                        group_size(graph, second->group).halo)))
        return false;
    if (joined->phases.items->order != ORDER_PARALLEL)
        return same_columns(first->group, second->group); /* which stay cached between the sweeps */

    /* Apart, the temporaries that pass from one to the other have to be stored. */
    double together = group_cost(graph, joined, fuser->kept, false);
    double apart = group_cost(graph, second->group, fuser->kept, false);
    arena_t scratch = {0};
    bool *kept = arena_copy(&scratch, fuser->kept, (size_t)fuser->graph->fields.count);
    FOR_EACH (field, second->accesses.reads)
        kept[*field] = true;
    apart += group_cost(graph, first->group, kept, false);
    arena_free(&scratch);
    return together <= apart;
}

/* ---- Placing nodes ---- */

static bool try_fusing(const fuser_t *fuser, node_t *first, const node_t *second)
{
    const accesses_t *used = &first->accesses;
    /* Kernels that only fill fields, and only once, take longer to compile than to run. */
    bool related = accesses_share_field(used, &second->accesses) ||
                   (!fuser->repeated && !used->reads.count && !second->accesses.reads.count);
    if (first->kind != NODE_KERNEL || !related || accesses_use_assigned(&second->accesses, used) ||
        !components_may_fuse(first->statement, second->statement) ||
        first->group->statements.count >= MOST_STATEMENTS ||
        max_int(used->reads.count, used->writes.count) >= MOST_FIELDS ||
        group_size(fuser->graph, second->group).terms > MOST_TERMS)
        return false;
    fusion_group_t *joined = group_join(fuser->graph, first->group, second->group);
    if (!joined || !pays(fuser, first, second, joined))
        return false;
    first->group = joined;
    accesses_add(fuser->graph->arena, &first->accesses, &second->accesses);
    return true;
}

static bool can_move_past(const node_t *node, const node_t *earlier)
{
    return !node_is_control(earlier) && !accesses_conflict(&node->accesses, &earlier->accesses);
}

static void place(const fuser_t *fuser, node_list_t *nodes, node_t *node)
{
    int limit = max_int(0, nodes->count - LOOK_BACK);
    LIST_PUSH(fuser->graph->arena, *nodes, node);
    for (int n = nodes->count - 2; n >= limit && node->kind == NODE_KERNEL; n--) {
        if (try_fusing(fuser, nodes->items[n], node)) {
            nodes->count--;
            return;
        }
        if (!can_move_past(node, nodes->items[n]))
            break;
    }

    /* Arithmetic on scalars moves up, out of the way of the statements that use it. */
    for (int n = nodes->count - 1; n > limit && node->kind == NODE_SCALAR; n--) {
        if (!can_move_past(node, nodes->items[n - 1]))
            break;
        nodes->items[n] = nodes->items[n - 1];
        nodes->items[n - 1] = node;
    }
}

static void count_readers(const fuser_t *fuser, const int_list_t *reads, int change)
{
    FOR_EACH (field, *reads) {
        fuser->readers_left[*field] += change;
        fuser->kept[*field] =
            !fuser->graph->fields.items[*field].temporary || fuser->readers_left[*field] > 0;
    }
}

static node_list_t fuse_list(const fuser_t *fuser, const statement_list_t *statements)
{
    static const node_kind_t kinds[] = {
        [STATEMENT_ASSIGN] = NODE_KERNEL, [STATEMENT_SPREAD] = NODE_SPREAD,
        [STATEMENT_SCALAR] = NODE_SCALAR, [STATEMENT_REDUCE] = NODE_KERNEL,
        [STATEMENT_SWAP] = NODE_SWAP,     [STATEMENT_CALL] = NODE_CALL,
        [STATEMENT_SWEEP] = NODE_KERNEL,  [STATEMENT_REPEAT] = NODE_REPEAT,
        [STATEMENT_WHILE] = NODE_WHILE,   [STATEMENT_IF] = NODE_IF,
        [STATEMENT_POINTS] = NODE_POINTS};
    arena_t *arena = fuser->graph->arena;
    node_list_t nodes = {0};
    FOR_EACH (statement, *statements) {
        if (statement->kind == STATEMENT_SWEEP && !statement->body.count)
            continue;
        node_t *node = ARENA_NEW(arena, node_t, 1);
        node->kind = kinds[statement->kind];
        node->statement = statement;
        node->accesses = statement_accesses(arena, fuser->pool, statement);
        count_readers(fuser, &node->accesses.reads, -1);
        if (node->kind == NODE_KERNEL) {
            node->group = group_create(fuser->graph, statement);
        } else {
            node->prelude = fuse_list(fuser, &statement->prelude);
            node->body = fuse_list(fuser, &statement->body);
            node->otherwise = fuse_list(fuser, &statement->otherwise);
        }
        place(fuser, &nodes, node);
    }
    return nodes;
}

static void count_all_readers(const fuser_t *fuser, arena_t *scratch,
                              const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        accesses_t accesses = statement_accesses(scratch, fuser->pool, statement);
        count_readers(fuser, &accesses.reads, 1);
        if (statement->kind == STATEMENT_SWEEP)
            continue;
        count_all_readers(fuser, scratch, &statement->prelude);
        count_all_readers(fuser, scratch, &statement->body);
        count_all_readers(fuser, scratch, &statement->otherwise);
    }
}

void fuse_section(graph_t *graph, int section)
{
    arena_t scratch = {0};
    fuser_t fuser = {graph, &graph->program->pool, ARENA_NEW(&scratch, int, graph->fields.count),
                     graph_lasting_fields(&scratch, graph), section == SECTION_STEP};
    speculation_enter(graph, section);
    count_all_readers(&fuser, &scratch, &graph->statements[section]);
    graph->sections[section] = fuse_list(&fuser, &graph->statements[section]);
    graph->fused[section] = true;
    arena_free(&scratch);
}

void fuse_statements(graph_t *graph)
{
    for (int section = 0; section < SECTION_COUNT; section++)
        fuse_section(graph, section);
}
