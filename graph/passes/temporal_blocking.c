#include "graph/passes/temporal_blocking.h"

#include "graph/access.h"
#include "graph/passes/cost.h"

enum { MOST_CHOSEN_STEPS = 4, MOST_CHOSEN_REACH = 4 };

/* One more step in a leap must bring the time of each down to this share. */
static const double LEAST_GAIN = 0.9;

/* Swaps wait until the end. Until then each name stands for the field that holds its contents. */
typedef struct unroller {
    graph_t *graph;
    int *holder;
    int step; /* from 0 */
} unroller_t;

static bool can_time_block(const graph_t *graph, const statement_list_t *step)
{
    const field_t *fields = graph->fields.items;
    bool assigns = false;
    FOR_EACH (statement, *step) {
        assigns |= statement->kind == STATEMENT_ASSIGN;
        if (statement->component)
            return false;
        if (statement->kind != STATEMENT_ASSIGN &&
            (statement->kind != STATEMENT_SWAP || fields[statement->target].temporary ||
             fields[statement->source].temporary ||
             !field_same_rules(&fields[statement->target], &fields[statement->source])))
            return false;
    }
    return assigns;
}

static unroller_t unroller_make(arena_t *arena, graph_t *graph)
{
    unroller_t unroller = {graph, ARENA_NEW(arena, int, graph->fields.count), 0};
    for (int field = 0; field < graph->fields.count; field++)
        unroller.holder[field] = field;
    return unroller;
}

static void postpone_swap(unroller_t *unroller, const statement_t *swap)
{
    int target = unroller->holder[swap->target];
    unroller->holder[swap->target] = unroller->holder[swap->source];
    unroller->holder[swap->source] = target;
}

static const expr_t *move_leaf(const expr_t *leaf, void *data)
{
    const unroller_t *unroller = data;
    expr_pool_t *pool = &unroller->graph->program->pool;
    if (leaf->op == OP_SCALAR && leaf->symbol == SCALAR_STEP_NUMBER && unroller->step)
        return expr_apply(pool, OP_ADD, false, leaf, expr_constant(pool, unroller->step), NULL);
    if (leaf->op != OP_READ)
        return leaf;
    expr_t read = *leaf;
    read.symbol = unroller->holder[leaf->symbol];
    return expr_leaf(pool, read);
}

static const statement_t *move_assignment(unroller_t *unroller, const statement_t *old)
{
    expr_pool_t *pool = &unroller->graph->program->pool;
    statement_t *moved = arena_copy(unroller->graph->arena, old, sizeof(*old));
    moved->target = unroller->holder[old->target];
    moved->value = expr_rewrite(pool, old->value, move_leaf, unroller);
    moved->mask = old->mask ? expr_rewrite(pool, old->mask, move_leaf, unroller) : NULL;
    return moved;
}

/* Goes through one more step, to find the outputs that it overwrites before it reads them. */
static bool *find_overwritten(const unroller_t *now, const statement_list_t *step,
                              const fusion_group_t *group)
{
    graph_t *graph = now->graph;
    arena_t scratch = {0};
    unroller_t next = {
        graph, arena_copy(&scratch, now->holder, sizeof(int) * (size_t)graph->fields.count), 0};
    bool *overwritten = ARENA_NEW(graph->arena, bool, graph->fields.count);
    bool *read = ARENA_NEW(&scratch, bool, graph->fields.count);
    FOR_EACH (statement, *step) {
        if (statement->kind == STATEMENT_SWAP) {
            postpone_swap(&next, statement);
            continue;
        }
        accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, statement);
        FOR_EACH (field, accesses.reads)
            read[next.holder[*field]] = true;
        FOR_EACH (output, group->phases.items->outputs)
            overwritten[output->field] |= output->field == next.holder[statement->target] &&
                                          !read[output->field] && !statement->mask &&
                                          region_covers(statement->region, output->changed);
    }
    arena_free(&scratch);
    return overwritten;
}

static node_t *new_node(graph_t *graph, node_kind_t kind, const statement_t *statement)
{
    node_t *node = ARENA_NEW(graph->arena, node_t, 1);
    *node =
        (node_t){.kind = kind,
                 .statement = statement,
                 .accesses = statement_accesses(graph->arena, &graph->program->pool, statement)};
    return node;
}

/* Adds a step to the draft. NULL if one kernel cannot hold it. */
static fusion_group_t *add_step(unroller_t *unroller, const statement_list_t *step,
                                fusion_group_t *group)
{
    graph_t *graph = unroller->graph;
    FOR_EACH (statement, *step) {
        if (statement->kind == STATEMENT_SWAP) {
            postpone_swap(unroller, statement);
            continue;
        }
        fusion_group_t *more =
            group_create(graph->arena, graph, move_assignment(unroller, statement));
        group = group ? group_join(graph->arena, graph, group, more) : more;
        if (!group || group_size(graph, group).terms > MOST_TERMS)
            return NULL;
    }
    unroller->step++;
    return group;
}

static double cost_of_time_block(graph_t *graph, const fusion_group_t *group,
                                 const bool *overwritten)
{
    arena_t scratch = {0};
    bool *kept = ARENA_NEW(&scratch, bool, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        kept[field] = !graph->fields.items[field].temporary && !overwritten[field];
    bool stores = phase_nest(&scratch, group->phases.items, kept).stores.count;
    double cost = stores ? cost_with_reuse(graph, group, kept) : 0;
    arena_free(&scratch);
    return cost;
}

static time_block_t make_time_block(graph_t *graph, const statement_list_t *step, int steps,
                                    fusion_group_t *group, bool *overwritten)
{
    time_block_t time_block = {.steps = steps, .overwritten = overwritten};
    LIST_PUSH(graph->arena, time_block.nodes,
              new_node(graph, NODE_KERNEL, group->statements.items[0]));
    time_block.nodes.items[0]->group = group;
    for (int n = 0; n < steps; n++)
        FOR_EACH (statement, *step)
            if (statement->kind == STATEMENT_SWAP)
                LIST_PUSH(graph->arena, time_block.nodes, new_node(graph, NODE_SWAP, statement));
    return time_block;
}

time_block_t time_block_find(graph_t *graph, const statement_list_t *step, const node_list_t *nodes,
                             const bool *kept)
{
    time_block_t time_block = {0};
    int wanted = graph->target.steps_per_pass;
    bool may_choose = graph->target.large && !graph->target.aot;
    if (wanted == 1 || (!wanted && !may_choose) ||
        domain_lacks(&graph->program->domain, FEATURE_TIME_BLOCKS) || !can_time_block(graph, step))
        return time_block;
    double best = 0;
    FOR_EACH (node, *nodes)
        if ((*node)->kind == NODE_KERNEL)
            best += cost_with_reuse(graph, (*node)->group, kept);

    unroller_t unroller = unroller_make(graph->arena, graph);
    fusion_group_t *group = add_step(&unroller, step, NULL);
    while (group && unroller.step < (wanted ? wanted : MOST_CHOSEN_STEPS)) {
        group = add_step(&unroller, step, group);
        if (!group || (!wanted && group_size(graph, group).reach >
                                      target_halo_limit(&graph->target, MOST_CHOSEN_REACH)))
            break;
        bool *overwritten = find_overwritten(&unroller, step, group);

        /* A step that hands nothing on to the next would be left out, not made faster. */
        double cost = cost_of_time_block(graph, group, overwritten) / unroller.step;
        if (cost > 0 && (wanted || cost < LEAST_GAIN * best)) {
            best = cost;
            time_block = make_time_block(graph, step, unroller.step, group, overwritten);
        }
    }
    return time_block;
}
