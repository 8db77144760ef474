/* Temporal blocking: several steps in one pass over memory, with deeper halos and fewer exchanges.
 * A step of plain assignments and swaps is unrolled and fused into one kernel, the time block. The
 * step itself stays, for the steps that are left over.
 *
 * Where that does not pay, a time block may be a single step that leaves its work fields out of
 * memory. Those are declared fields that each step overwrites before it reads them, so only the
 * last step before anyone looks has to store them. */
#include "graph/passes/passes.h"

#include <math.h>

/* Of steps in a time block that the planner chooses, and of the halo. A CPU takes the points near
 * an edge on the fallback path, whose work grows with the cube of the steps; a GPU reuses results
 * there too. */
static int deepest_choice(const target_t *target)
{
    return target->gpu ? MOST_STEPS_PER_PASS : 4;
}

/* A time block must bring the time of a step down to the first fraction, as it also deepens halos,
 * and each further step in it to the second. One of a single step costs only its compilation. */
static const double LEAST_FIRST_GAIN = 0.75, LEAST_GAIN = 0.98, LEAST_SINGLE_GAIN = 0.9;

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
    statement_t *moved = ARENA_NEW(unroller->graph->arena, statement_t, 1);
    *moved = statement_rewrite(unroller->graph, old, move_leaf, unroller);
    moved->target = unroller->holder[old->target];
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

/* Adds a step to the group. NULL if one kernel cannot hold it. */
static fusion_group_t *add_step(unroller_t *unroller, const statement_list_t *step,
                                fusion_group_t *group)
{
    graph_t *graph = unroller->graph;
    int most_terms = (graph->target.steps_per_pass || graph->target.gpu ? 4 : 1) * MOST_TERMS;
    FOR_EACH (statement, *step) {
        if (statement->kind == STATEMENT_SWAP) {
            postpone_swap(unroller, statement);
            continue;
        }
        fusion_group_t *more = group_create(graph, move_assignment(unroller, statement));
        group = group ? group_join(graph, group, more) : more;
        if (!group || group_size(graph, group).terms > most_terms)
            return NULL;
    }
    unroller->step++;
    return group;
}

/* 0 if it would store nothing. */
static double cost_of_time_block(graph_t *graph, const fusion_group_t *group,
                                 const bool *overwritten)
{
    arena_t scratch = {0};
    bool *kept = graph_lasting_fields(&scratch, graph);
    for (int field = 0; field < graph->fields.count; field++)
        kept[field] &= !overwritten[field];
    bool stores = phase_nest(&scratch, group->phases.items, kept).stores.count;
    double cost = stores ? group_cost(graph, group, kept) : 0;
    arena_free(&scratch);
    return cost;
}

static void add_node(graph_t *graph, const statement_t *statement, fusion_group_t *group)
{
    node_t *node = ARENA_NEW(graph->arena, node_t, 1);
    *node =
        (node_t){group ? NODE_KERNEL : NODE_SWAP, .statement = statement, .group = group,
                 .accesses = statement_accesses(graph->arena, &graph->program->pool, statement)};
    LIST_PUSH(graph->arena, graph->sections[SECTION_TIME_BLOCK], node);
}

/* The section is the kernel, and then the swaps of all its steps. */
static void make_section(graph_t *graph, fusion_group_t *group, const bool *overwritten)
{
    add_node(graph, group->statements.items[0], group);
    for (int n = 0; n < graph->time_block_steps; n++)
        FOR_EACH (statement, graph->statements[SECTION_STEP])
            if (statement->kind == STATEMENT_SWAP)
                add_node(graph, statement, NULL);
    graph->fused[SECTION_TIME_BLOCK] = true;
    bool *kept = eliminate_dead_stores_in(graph, SECTION_TIME_BLOCK);
    for (int field = 0; field < graph->fields.count; field++) {
        if (overwritten[field] && !graph->fields.items[field].temporary) {
            kept[field] = false;
            graph->time_block_skips = true;
        }
    }
}

/* Makes the time block if some number of steps is wanted, or is cheaper than `step_cost` each. */
static bool block_several_steps(graph_t *graph, double step_cost)
{
    const statement_list_t *step = &graph->statements[SECTION_STEP];
    int wanted = graph->target.steps_per_pass;
    double best_cost = step_cost;
    unroller_t unroller = {graph, ARENA_NEW(graph->arena, int, graph->fields.count), 0};
    for (int field = 0; field < graph->fields.count; field++)
        unroller.holder[field] = field;
    fusion_group_t *group = add_step(&unroller, step, NULL), *best = NULL;
    const bool *best_overwritten = NULL;
    int deepest = deepest_choice(&graph->target);
    while (group &&
           unroller.step <
               (wanted ? wanted : min_int(deepest, max_int(graph->time_block_steps, 1) + 2))) {
        group = add_step(&unroller, step, group);
        if (!group ||
            (!wanted && group_size(graph, group).halo > target_halo_limit(&graph->target, deepest)))
            break;
        bool *overwritten = find_overwritten(&unroller, step, group);

        /* A step that hands nothing on to the next would be left out, not made faster. */
        double cost = cost_of_time_block(graph, group, overwritten) / unroller.step;
        if (cost > 0 && (wanted || cost < (best ? LEAST_GAIN : LEAST_FIRST_GAIN) * best_cost)) {
            best = group;
            best_cost = cost;
            best_overwritten = overwritten;
            graph->time_block_steps = unroller.step;
        }
    }
    if (best)
        make_section(graph, best, best_overwritten);
    return best;
}

/* ---- A single step ---- */

/* What a step does with a field. */
typedef struct field_history {
    const statement_t *first; /* that uses it, if that overwrites all that the step changes of it */
    bool used, read;
} field_history_t;

static void note_write(field_history_t *history, const statement_t *statement)
{
    bool assigns = statement->kind == STATEMENT_ASSIGN;
    if (!history->used && assigns && !statement->mask)
        history->first = statement;
    else if (history->first &&
             !(assigns && region_covers(history->first->region, statement->region)))
        history->first = NULL;
    history->used = true;
}

/* A field that the step does not read is a result, and is always stored. */
static int_list_t find_work_fields(graph_t *graph, const statement_list_t *step)
{
    arena_t scratch = {0};
    field_history_t *histories = ARENA_NEW(&scratch, field_history_t, graph->fields.count);
    bool plain = true;
    FOR_EACH (statement, *step) {
        plain &= statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_SWAP ||
                 statement->kind == STATEMENT_SWEEP;
        accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, statement);
        FOR_EACH (field, accesses.reads)
            histories[*field].used = histories[*field].read = true;
        FOR_EACH (field, accesses.writes)
            note_write(&histories[*field], statement);
    }
    int_list_t fields = {0};
    for (int field = 0; plain && field < graph->fields.count; field++)
        if (histories[field].first && histories[field].read &&
            !graph->fields.items[field].temporary && !graph->fields.items[field].packs)
            LIST_PUSH(graph->arena, fields, field);
    arena_free(&scratch);
    return fields;
}

/* Sweeps count as nothing. */
static double cost_of_section(graph_t *graph, int section)
{
    double cost = 0;
    FOR_EACH (node, graph->sections[section]) {
        const fusion_group_t *group = (*node)->group;
        if (group && group->phases.items->order == ORDER_PARALLEL)
            cost += group_cost(graph, group, group->kept);
    }
    return cost;
}

/* Fuses the step again, as the time block, and gives its cost; or else infinity. */
static double fuse_without_work_fields(graph_t *graph)
{
    graph->work_fields = find_work_fields(graph, &graph->statements[SECTION_STEP]);
    if (!graph->work_fields.count)
        return INFINITY;
    graph->statements[SECTION_TIME_BLOCK] = graph->statements[SECTION_STEP];
    fuse_section(graph, SECTION_TIME_BLOCK);
    split_section(graph, SECTION_TIME_BLOCK);
    eliminate_dead_stores_in(graph, SECTION_TIME_BLOCK);
    graph->statements[SECTION_TIME_BLOCK] = (statement_list_t){0};
    graph->work_fields = (int_list_t){0};
    return cost_of_section(graph, SECTION_TIME_BLOCK);
}

void block_time_steps(graph_t *graph)
{
    int wanted = graph->target.steps_per_pass;
    bool may_choose = graph->target.large && !graph->target.aot;
    if (wanted == 1 || (!wanted && !may_choose) ||
        domain_lacks(&graph->program->domain, FEATURE_TIME_BLOCKS))
        return;
    speculation_enter(graph, SECTION_TIME_BLOCK);
    double single_cost = fuse_without_work_fields(graph);
    node_list_t single = graph->sections[SECTION_TIME_BLOCK];
    graph->sections[SECTION_TIME_BLOCK] = (node_list_t){0};
    bool several = can_time_block(graph, &graph->statements[SECTION_STEP]);
    double step_cost = several || single.count ? cost_of_section(graph, SECTION_STEP) : 0;
    if (several && block_several_steps(graph, fmin(step_cost, single_cost)))
        return;
    if (single_cost < LEAST_SINGLE_GAIN * step_cost) {
        graph->sections[SECTION_TIME_BLOCK] = single;
        graph->time_block_steps = 1;
        graph->time_block_skips = true;
    }
}
