/* Predication. The thread that submits tasks runs ahead of them, so it does not know a scalar that
 * follows from a reduction. Tasks compute such a scalar, and to branch on it the thread would have
 * to wait. So where it can, this pass turns a branch into a condition on each node (if-conversion),
 * and the nodes are submitted either way:
 *
 *     if c { s = x; kernel }     becomes    h = c; s = h ? x : s; kernel only if h
 *     while c { kernel }         becomes    turns = 0; go = c
 *                                           while go { kernel only if go
 *                                                      turns = go ? turns + 1 : turns
 *                                                      go = go ? c : go }
 *
 * Such a `while` may be given more turns than it needs before anyone looks at `go`. The runtime
 * then takes back the swaps of the extra turns. Whatever is assigned under a condition is computed
 * too. */
#include "graph/passes/finish_kernel.h"
#include "graph/passes/passes.h"

enum { MOST_SKIPPED = 4 }; /* kernels in a predicated `if`; more cost as much as waiting does */

typedef struct predicator {
    graph_t *graph;
    expr_pool_t *pool;
    bool *computed; /* for each scalar that there was before this pass */
} predicator_t;

/* ---- Which scalars are computed ---- */

/* Hand-written stages, point statements and spreads cannot be skipped by their tasks. */
static bool can_skip(const node_list_t *nodes)
{
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        if (node->kind == NODE_REPEAT || node->kind == NODE_IF
                ? !can_skip(&node->body) || !can_skip(&node->otherwise)
                : node->kind != NODE_KERNEL && node->kind != NODE_SCALAR && node->kind != NODE_SWAP)
            return false;
    }
    return true;
}

/* Counts the kernels in the branches of an `if`. A swap, or a halo exchange, would happen either
 * way, so those count as too many. */
static int count_skipped(const node_list_t *nodes)
{
    int count = 0;
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        bool fits = node->kind == NODE_KERNEL || node->kind == NODE_SCALAR || node->kind == NODE_IF;
        FOR_EACH (read, node->extents)
            fits &= !read->offset[AXIS_I] && !read->offset[AXIS_J] && !read->path;
        count += (node->kind == NODE_KERNEL) + count_skipped(&node->body) +
                 count_skipped(&node->otherwise);
        if (!fits || count > MOST_SKIPPED)
            return MOST_SKIPPED + 1;
    }
    return count;
}

static bool reads_computed(const predicator_t *predicator, const node_t *node)
{
    FOR_EACH (scalar, node->accesses.scalars)
        if (predicator->computed[*scalar])
            return true;
    return false;
}

static bool is_predicated(const predicator_t *predicator, node_t *node)
{
    if ((node->kind != NODE_WHILE && node->kind != NODE_IF) || !reads_computed(predicator, node))
        return false;
    return node->kind == NODE_WHILE ? can_skip(&node->body)
                                    : count_skipped(&(node_list_t){&node, 1, 1}) <= MOST_SKIPPED;
}

/* False if it finds none that is new. */
static bool mark_computed(const predicator_t *predicator, const node_list_t *nodes, bool under)
{
    bool found = false;
    FOR_EACH (item, *nodes) {
        node_t *node = *item;
        if (under || node->kind == NODE_KERNEL || reads_computed(predicator, node)) {
            FOR_EACH (scalar, node->accesses.assigned) {
                found |= !predicator->computed[*scalar];
                predicator->computed[*scalar] = true;
            }
        }
        bool within = under || is_predicated(predicator, node);
        found |= mark_computed(predicator, &node->body, within);
        found |= mark_computed(predicator, &node->otherwise, within);
    }
    return found;
}

/* ---- If-conversion ---- */

/* Appends `target = value`, under a condition that may be NULL, with the source line of `origin`.
 */
static void assign(const predicator_t *predicator, node_list_t *nodes, const node_t *origin,
                   int target, const expr_t *value, const expr_t *only_if)
{
    graph_t *graph = predicator->graph;
    expr_pool_t *pool = predicator->pool;
    statement_t *statement = ARENA_NEW(graph->arena, statement_t, 1);
    *statement = (statement_t){
        STATEMENT_SCALAR, origin->statement->at, origin->statement->stage, target,
        .value = only_if ? expr_select(pool, only_if, value, expr_scalar(pool, target)) : value};
    node_t *node = ARENA_NEW(graph->arena, node_t, 1);
    *node = (node_t){NODE_SCALAR, .name = origin->name, .statement = statement, .only_if = only_if,
                     .accesses = statement_accesses(graph->arena, pool, statement)};
    node->formula = node_formula(graph, node, &statement->value, 1);
    LIST_PUSH(graph->arena, *nodes, node);
}

static const expr_t *both(expr_pool_t *pool, const expr_t *outer, const expr_t *inner)
{
    return outer ? expr_apply(pool, OP_AND, false, outer, inner, NULL) : inner;
}

static void convert(const predicator_t *predicator, node_list_t *nodes, const node_list_t *old,
                    const expr_t *only_if);

static void convert_if(const predicator_t *predicator, node_list_t *nodes, const node_t *node,
                       const expr_t *only_if)
{
    expr_pool_t *pool = predicator->pool;
    int outcome = graph_add_scalar(predicator->graph, "outcome");
    const expr_t *yes = expr_scalar(pool, outcome);
    const expr_t *no = expr_apply(pool, OP_NOT, false, yes, NULL, NULL);
    assign(predicator, nodes, node, outcome, node->statement->value, only_if);
    convert(predicator, nodes, &node->body, both(pool, only_if, yes));
    convert(predicator, nodes, &node->otherwise, both(pool, only_if, no));
}

/* No `while` is under a condition, and reductions.c has left none a prelude. */
static void convert_while(const predicator_t *predicator, node_list_t *nodes, node_t *node)
{
    graph_t *graph = predicator->graph;
    expr_pool_t *pool = predicator->pool;
    int turns = node->turn_counter = graph_add_scalar(graph, "turns");
    int go = graph_add_scalar(graph, "go");
    const expr_t *test = node->statement->value, *goes = expr_scalar(pool, go);
    const expr_t *one_more =
        expr_apply(pool, OP_ADD, false, expr_scalar(pool, turns), expr_constant(pool, 1), NULL);
    assign(predicator, nodes, node, turns, expr_constant(pool, 0), NULL);
    assign(predicator, nodes, node, go, test, NULL);

    node_list_t body = {0};
    convert(predicator, &body, &node->body, goes);
    assign(predicator, &body, node, turns, one_more, goes);
    assign(predicator, &body, node, go, test, goes);
    node->body = body;

    statement_t *statement = arena_copy(graph->arena, node->statement, sizeof(statement_t));
    statement->value = goes;
    node->statement = statement;
    node->accesses = (accesses_t){0};
    node->formula = node_formula(graph, node, &goes, 1);
    LIST_PUSH(graph->arena, *nodes, node);
}

static void convert(const predicator_t *predicator, node_list_t *nodes, const node_list_t *old,
                    const expr_t *only_if)
{
    graph_t *graph = predicator->graph;
    FOR_EACH (item, *old) {
        node_t *node = *item;
        if (node->kind == NODE_SCALAR && only_if) {
            assign(predicator, nodes, node, node->statement->target, node->statement->value,
                   only_if);
        } else if (!is_predicated(predicator, node)) {
            const node_list_t body = node->body, otherwise = node->otherwise;
            node->body = node->otherwise = (node_list_t){0};
            convert(predicator, &node->body, &body, only_if);
            convert(predicator, &node->otherwise, &otherwise, only_if);
            if (node->kind == NODE_KERNEL && only_if) {
                node->only_if = only_if;
                node->condition = node_formula(graph, node, &only_if, 1);
            }
            LIST_PUSH(graph->arena, *nodes, node);
        } else if (node->kind == NODE_IF) {
            convert_if(predicator, nodes, node, only_if);
        } else {
            convert_while(predicator, nodes, node);
        }
    }
}

void predicate_control(graph_t *graph)
{
    int old_count = graph->scalars.count;
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++) {
        predicator_t predicator = {graph, &graph->program->pool,
                                   ARENA_NEW(graph->arena, bool, old_count)};
        const node_list_t old = graph->sections[section];
        while (mark_computed(&predicator, &old, false))
            continue;
        int first = graph->scalars.count;
        graph->sections[section] = (node_list_t){0};
        convert(&predicator, &graph->sections[section], &old, NULL);
        for (int scalar = 0; scalar < graph->scalars.count; scalar++)
            if (scalar < old_count ? predicator.computed[scalar] : scalar >= first)
                graph->scalars.items[scalar].computed_in |= 1U << section;
    }
}
