/* Loop unrolling into one fusion group. Each turn's assignments join the group of those before
 * them, and each record takes in the group's expressions as they stand at its place. */
#include "graph/passes/blocking/blocking.h"

#include <stdlib.h>

#include "graph/specialise.h"

unroller_t unroller_create(graph_t *graph, const turn_t *turn)
{
    int count = graph->fields.count;
    unroller_t unroller = {graph,
                           turn,
                           .holder = ARENA_NEW(graph->arena, int, count),
                           .reaches = ARENA_NEW(graph->arena, reach_t, count),
                           .field_count = count,
                           .second_buffer = ARENA_NEW(graph->arena, int, count)};
    for (int field = 0; field < count; field++)
        unroller.holder[field] = field;
    return unroller;
}

/* ---- Renaming ---- */

static void postpone_swap(int *holder, const statement_t *swap)
{
    int target = holder[swap->target];
    holder[swap->target] = holder[swap->source];
    holder[swap->source] = target;
}

static const expr_t *move_leaf(const expr_t *leaf, void *data)
{
    const unroller_t *unroller = data;
    expr_pool_t *pool = &unroller->graph->program->pool;
    if (leaf->op == OP_SCALAR && leaf->symbol == SCALAR_STEP_NUMBER && unroller->turn->is_step &&
        unroller->count)
        return expr_apply(pool, OP_ADD, false, leaf, expr_constant(pool, unroller->count), NULL);
    if (leaf->op != OP_READ)
        return scalar_updates_find(&unroller->scalars, leaf);
    expr_t read = *leaf;
    read.symbol = unroller->holder[leaf->symbol];
    return expr_leaf(pool, read);
}

static const expr_t *move(unroller_t *unroller, const expr_t *value)
{
    return value ? expr_rewrite(&unroller->graph->program->pool, value, move_leaf, unroller) : NULL;
}

static void update_scalars(unroller_t *unroller)
{
    scalar_updates_t after = {0};
    FOR_EACH (update, unroller->turn->scalars)
        LIST_PUSH(unroller->graph->arena, after,
                  {update->statement, move(unroller, update->value)});
    unroller->scalars = after;
}

/* ---- Local assignments ---- */

bool assignment_is_local(const graph_t *graph, const statement_t *assignment)
{
    enum { NEAR_EDGE = 4 /* points */, LEAST_RATIO = 4 /* of the part cut off to its own */ };
    if (assignment->kind != STATEMENT_ASSIGN || assignment->defines || graph->target.aot)
        return false;
    box_t whole =
              domain_points(&graph->program->domain, graph->fields.items[assignment->target].axes),
          box = region_hull(assignment->region, assignment->region);
    double share = (double)region_count(box) / (double)region_count(whole);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t range = box.along[axis];
        int size = whole.along[axis].end;
        int cut_off = size - max_int(range_count(range), max_int(range.begin, size - range.end));
        if (cut_off > NEAR_EDGE && cut_off > LEAST_RATIO * share * size)
            return true;
    }
    return false;
}

/* A read that lands by a boundary rule is no further away than its shift, or from the last face one
 * more. */
static void spread_reach(unroller_t *unroller, const statement_t *assignment, bool is_local)
{
    expr_pool_t *pool = &unroller->graph->program->pool;
    arena_t scratch = {0};
    reach_t reach = unroller->reaches[assignment->target];
    reach.reached |= is_local;
    extent_list_t extents = statement_extents(&scratch, pool, assignment);
    FOR_EACH (extent, extents) {
        const reach_t *read = &unroller->reaches[extent->field];
        reach.reached |= read->reached;
        for (int axis = 0; axis < AXIS_COUNT && read->reached; axis++) {
            bool anywhere = axis == AXIS_K && (extent->fixed_level || extent->any_level);
            int distance = anywhere ? pool->domain->size[axis]
                                    : read->along[axis] + abs(extent->offset[axis]) +
                                          axes_have(pool->domain->staggered, axis);
            reach.along[axis] = max_int(reach.along[axis], distance);
        }
    }
    unroller->reaches[assignment->target] = reach;
    arena_free(&scratch);
}

/* ---- Turns ---- */

/* The bulk kernel runs everywhere, and so must be the smallest. */
static int most_terms(const graph_t *graph, bool of_bulk)
{
    return (of_bulk && !graph->target.steps_per_pass && !graph->target.gpu ? 1 : 4) * MOST_TERMS;
}

static bool join(graph_t *graph, fusion_group_t **group, fusion_group_t *more, bool is_bulk)
{
    *group = *group ? group_join(graph, *group, more) : more;
    return *group && group_size(graph, *group).terms <= most_terms(graph, is_bulk);
}

static bool add_assignment(unroller_t *unroller, statement_t moved)
{
    graph_t *graph = unroller->graph;
    moved.target = unroller->holder[moved.target];
    fusion_group_t *more = group_create(graph, arena_copy(graph->arena, &moved, sizeof(moved)));
    bool is_local = assignment_is_local(graph, &moved), same = unroller->all == unroller->bulk;
    spread_reach(unroller, &moved, is_local);
    if (!is_local && !join(graph, &unroller->bulk, more, true))
        return false;
    if (is_local || !same)
        return join(graph, &unroller->all, more, false);
    unroller->all = unroller->bulk;
    return true;
}

static bool add_record(unroller_t *unroller, statement_t moved)
{
    graph_t *graph = unroller->graph;
    const expr_t *condition = moved.mask;
    moved.mask = NULL;
    if (unroller->all && !group_substitute(graph, unroller->all, &moved, ORDER_PARALLEL))
        return false;
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    loop_nest_t nest = {.stores = guard_as_store(&scratch, moved.value)};
    nest = nest_specialise(&scratch, pool, &nest, region_hull(moved.region, moved.region));
    bool fits = stores_dag(&scratch, pool, &nest.stores).terms.count <= most_terms(graph, false);
    moved.value = nest.stores.items->value;
    moved.mask = condition;
    LIST_PUSH(graph->arena, unroller->samplings, {moved, unroller->count});
    arena_free(&scratch);
    return fits;
}

bool unroller_add_turn(unroller_t *unroller)
{
    FOR_EACH (statement, unroller->turn->statements) {
        statement_t moved = *statement;
        moved.value = move(unroller, statement->value);
        moved.mask = move(unroller, statement->mask);
        if (statement->kind == STATEMENT_SWAP)
            postpone_swap(unroller->holder, statement);
        else if (!(statement->points ? add_record : add_assignment)(unroller, moved))
            return false;
    }
    unroller->assumption = both_hold(&unroller->graph->program->pool, unroller->assumption,
                                     move(unroller, unroller->turn->assumption));
    update_scalars(unroller);
    unroller->count++;
    return unroller->bulk;
}

int_list_t unroller_find_overwritten(const unroller_t *unroller)
{
    graph_t *graph = unroller->graph;
    if (unroller->assumption) /* the next turn may take another branch */
        return (int_list_t){0};
    arena_t scratch = {0};
    int *holder =
        arena_copy(&scratch, unroller->holder, sizeof(int) * (size_t)unroller->field_count);
    int_list_t read = {0}, overwritten = {0};
    FOR_EACH (statement, unroller->turn->statements) {
        if (statement->kind == STATEMENT_SWAP) {
            postpone_swap(holder, statement);
            continue;
        }
        accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, statement);
        FOR_EACH (field, accesses.reads)
            list_include(&scratch, &read, holder[*field]);
        if (statement->points || statement->mask)
            continue;
        int target = holder[statement->target];
        FOR_EACH (output, unroller->all->phases.items->outputs)
            if (output->field == target && turn_hands_on(graph, unroller->turn, target) &&
                list_find(&read, target) < 0 && region_covers(statement->region, output->changed))
                list_include(graph->arena, &overwritten, target);
    }
    arena_free(&scratch);
    return overwritten;
}
