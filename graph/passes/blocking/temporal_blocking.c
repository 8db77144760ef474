/* The choice of time blocks. The time loop gets its block as a section of its own, and the step
 * stays, for the steps that are left over. A `repeat` becomes two loops in the same way: one of
 * time blocks, and one of the turns that are left over. */
#include "graph/passes/blocking/blocking.h"

#include <math.h>

/* A time block must bring the time of a turn down to the first fraction, as it also deepens halos,
 * and each further turn in it to the second. One of a single step costs only its compilation. */
static const double LEAST_FIRST_GAIN = 0.75, LEAST_GAIN = 0.98, LEAST_SINGLE_GAIN = 0.9;

enum {
    PATIENCE = 2,          /* turns that are tried after the best number so far */
    FEWEST_TURNS_ONCE = 64 /* of a `repeat` that runs once, to repay the compilation of a block */
};

/* Of turns in a time block that the planner chooses, and of the halo. A CPU takes the points near
 * an edge on the fallback path, whose work grows with the cube of the turns; a GPU reuses results
 * there too. */
static int deepest_choice(const target_t *target)
{
    return target->gpu ? MOST_STEPS_PER_PASS : 4;
}

/* ---- Costs ---- */

/* A point kernel has no vectors and shares nothing between points. One of them takes as long as
 * the launch if it has some hundreds of terms. */
static double cost_of_points(graph_t *graph, const statement_t *statement)
{
    enum { TERMS_PER_LAUNCH = 500, COST_PER_TERM = 3 };
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    double terms = statement_dag(&scratch, pool, statement).terms.count;
    arena_free(&scratch);
    double grid = (double)region_count(domain_points(pool->domain, pool->domain->axes));
    return launch_cost(&graph->target, grid) * (1 + terms / TERMS_PER_LAUNCH) +
           COST_PER_TERM * terms * statement->points->points.count;
}

static double cost_of_nodes(graph_t *graph, const node_list_t *nodes);

/* That of the usual branch, or else of the cheaper. */
static double cost_of_if(graph_t *graph, const node_t *node)
{
    int outcome = branch_predict(graph, node->statement);
    return fmin(outcome == false ? INFINITY : cost_of_nodes(graph, &node->body),
                outcome == true ? INFINITY : cost_of_nodes(graph, &node->otherwise));
}

/* Sweeps count as nothing. */
static double cost_of_nodes(graph_t *graph, const node_list_t *nodes)
{
    double cost = 0;
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        if (node->group && node->group->phases.items->order == ORDER_PARALLEL)
            cost += group_cost(graph, node->group, node->group->kept);
        else if (node->kind == NODE_POINTS)
            cost += cost_of_points(graph, node->statement);
        else if (node->kind == NODE_IF)
            cost += cost_of_if(graph, node);
        else if (node->kind == NODE_REPEAT)
            cost += (double)node->statement->count * cost_of_nodes(graph, &node->body);
    }
    return cost;
}

/* ---- The number of turns ---- */

typedef struct loop {
    turn_t turn;
    int64_t count;    /* of turns; 0 for the time loop */
    double turn_cost; /* without a time block */
} loop_t;

typedef struct time_block {
    node_list_t nodes;
    int turns;
    bool skips;         /* it omits stores that the next turn overwrites, so one must follow */
    double cost;        /* for each turn of the loop */
    const node_t *test; /* the `if` around it, or NULL */
} time_block_t;

static int64_t count_blocks(const loop_t *loop, const time_block_t *block)
{
    return (loop->count - block->skips) / block->turns;
}

static time_block_t make_block(unroller_t *unroller, const loop_t *loop, int_list_t skipped)
{
    time_block_t block = {time_block_nodes(unroller, &skipped), unroller->count, skipped.count > 0,
                          .cost = INFINITY};
    double share =
        loop->count ? (double)(count_blocks(loop, &block) * block.turns) / (double)loop->count : 1;
    if (!block.nodes.count || share == 0)
        return block;
    block.test = unroller->assumption ? block.nodes.items[0] : NULL;
    double cost = cost_of_nodes(unroller->graph, block.test ? &block.test->body : &block.nodes);
    block.cost = share * cost / block.turns + (1 - share) * loop->turn_cost;
    return block;
}

/* If the blocks could fill a `repeat`, it may be better to skip no stores. */
static time_block_t cheapest_block(unroller_t *unroller, const loop_t *loop)
{
    time_block_t block = make_block(unroller, loop, unroller_find_overwritten(unroller));
    if (!block.skips || !loop->count || loop->count % block.turns)
        return block;
    time_block_t storing = make_block(unroller, loop, (int_list_t){0});
    return storing.cost < block.cost ? storing : block;
}

/* That with the turns that are wanted, or else the cheapest. It has no nodes if none pays. */
static time_block_t choose_block(graph_t *graph, const loop_t *loop)
{
    int wanted = graph->target.steps_per_pass, deepest = deepest_choice(&graph->target);
    int most = wanted ? wanted : deepest;
    most = loop->count && loop->count < most ? (int)loop->count : most;
    time_block_t best = {.turns = 1, .cost = loop->turn_cost};
    unroller_t unroller = unroller_create(graph, &loop->turn);
    while (unroller.count < (wanted || loop->count ? most : min_int(most, best.turns + PATIENCE)) &&
           unroller_add_turn(&unroller)) {
        if (!wanted &&
            group_size(graph, unroller.all).halo > target_halo_limit(&graph->target, deepest))
            break;
        if (unroller.count == 1)
            continue;
        time_block_t block = cheapest_block(&unroller, loop);
        double gain = best.nodes.count ? LEAST_GAIN : LEAST_FIRST_GAIN;
        if (block.cost < (wanted ? INFINITY : gain * best.cost))
            best = block;
    }
    return best;
}

/* ---- Loops within a section ---- */

/* Adds the temporaries that the statements use, but for those of the loop. */
static void find_shared(graph_t *graph, const statement_list_t *statements, const statement_t *loop,
                        int_list_t *shared)
{
    arena_t scratch = {0};
    FOR_EACH (statement, *statements) {
        if (statement == loop)
            continue;
        accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, statement);
        const int_list_t *lists[] = {&accesses.reads, &accesses.writes};
        for (int n = 0; n < COUNT_OF(lists); n++)
            FOR_EACH (field, *lists[n])
                if (graph->fields.items[*field].temporary)
                    list_include(graph->arena, shared, *field);
        find_shared(graph, &statement->prelude, loop, shared);
        find_shared(graph, &statement->body, loop, shared);
        find_shared(graph, &statement->otherwise, loop, shared);
    }
    arena_free(&scratch);
}

static void add_turns(graph_t *graph, node_list_t *nodes, const node_t *repeat, int64_t count,
                      node_list_t body)
{
    if (count == 1) {
        FOR_EACH (node, body)
            LIST_PUSH(graph->arena, *nodes, *node);
    } else if (count) {
        statement_t statement = *repeat->statement;
        statement.count = count;
        node_t *node = node_create(graph, NODE_REPEAT, statement);
        node->body = body;
        LIST_PUSH(graph->arena, *nodes, node);
    }
}

/* Appends what takes the place of the `repeat`. False if it had best stay as it is. */
static bool block_repeat(graph_t *graph, int section, const node_t *repeat, node_list_t *nodes)
{
    const statement_t *statement = repeat->statement;
    loop_t loop = {.count = statement->count};
    if (section != SECTION_STEP && !graph->target.steps_per_pass && loop.count < FEWEST_TURNS_ONCE)
        return false;
    find_shared(graph, &graph->statements[section], statement, &loop.turn.shared);
    if (!turn_flatten(graph, &statement->body, &loop.turn))
        return false;
    loop.turn_cost = cost_of_nodes(graph, &repeat->body);
    time_block_t block = choose_block(graph, &loop);
    if (!block.nodes.count)
        return false;
    if (section == SECTION_STEP)
        graph->repeat_block_turns = max_int(graph->repeat_block_turns, block.turns);
    int64_t blocks = count_blocks(&loop, &block);
    add_turns(graph, nodes, repeat, blocks, block.nodes);
    add_turns(graph, nodes, repeat, loop.count - blocks * block.turns, repeat->body);
    return true;
}

/* Inner loops come first. False if nothing has changed. */
static bool block_repeats(graph_t *graph, int section, node_list_t *nodes)
{
    const node_list_t old = *nodes;
    bool changed = false;
    *nodes = (node_list_t){0};
    FOR_EACH (item, old) {
        node_t *node = *item;
        changed |= block_repeats(graph, section, &node->body);
        changed |= block_repeats(graph, section, &node->otherwise);
        if (node->kind == NODE_REPEAT && block_repeat(graph, section, node, nodes))
            changed = true;
        else
            LIST_PUSH(graph->arena, *nodes, node);
    }
    return changed;
}

/* ---- The time loop ---- */

/* Takes the nodes for so many unfused steps, if they bring the cost of a step down far enough. */
static void consider(graph_t *graph, time_block_t *best, time_block_t trial, double most)
{
    if (!trial.nodes.count)
        return;
    trial.cost = cost_of_nodes(graph, &trial.nodes) / trial.turns;
    if (trial.cost < fmin(most, best->cost))
        *best = trial;
}

static void block_steps(graph_t *graph)
{
    time_block_t single = {fuse_without_work_fields(graph), 1, .skips = true},
                 pair = {fuse_with_late_accumulation(graph), .turns = 2};
    loop_t loop = {.turn.is_step = true};
    bool is_flat =
        !graph->carried_flag && turn_flatten(graph, &graph->statements[SECTION_STEP], &loop.turn);
    if (!is_flat && !single.nodes.count && !pair.nodes.count)
        return;
    double step_cost = cost_of_nodes(graph, &graph->sections[SECTION_STEP]);
    time_block_t lesser = {.cost = step_cost};
    consider(graph, &lesser, single, LEAST_SINGLE_GAIN * step_cost);
    consider(graph, &lesser, pair, step_cost);
    loop.turn_cost = lesser.cost;
    time_block_t block = is_flat ? choose_block(graph, &loop) : lesser;
    block = block.nodes.count ? block : lesser;
    if (!block.nodes.count)
        return;
    graph->sections[SECTION_TIME_BLOCK] = block.nodes;
    graph->fused[SECTION_TIME_BLOCK] = true;
    graph->time_block_steps = block.turns;
    graph->time_block_skips = block.skips;
    graph->time_block_test = block.test;
}

void block_time_steps(graph_t *graph)
{
    int wanted = graph->target.steps_per_pass;
    bool may_choose = graph->target.large && !graph->target.aot;
    if (wanted == 1 || (!wanted && !may_choose) ||
        domain_lacks(&graph->program->domain, FEATURE_TIME_BLOCKS))
        return;
    for (int section = 0; section < SECTION_COUNT; section++) {
        speculation_enter(graph, section);
        if (block_repeats(graph, section, &graph->sections[section]))
            eliminate_dead_stores_in(graph, section);
    }
    speculation_enter(graph, SECTION_TIME_BLOCK);
    block_steps(graph);
}
