#include "runtime/tasks/engine/submit.h"

#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/balance.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/drain.h"
#include "runtime/tasks/exchanges.h"
#include "runtime/tasks/recorder.h"
#include "runtime/tasks/reductions.h"
#include "runtime/tasks/scalars.h"
#include "runtime/tasks/stages/points.h"
#include "runtime/tasks/stages/stages.h"
#include "runtime/tasks/tuning/tuner.h"

enum {
    TASKS_AHEAD = 512, /* and as many again for every 32 blocks */
    NODES_PER_FAILURE_CHECK = 256,
    CALIBRATION_TURNS = 4,
    MOST_RISKED_TURNS = 256
};

/* ---- Failures ---- */

/* Ranks can stop only together, as each waits for messages from the others. So every so many nodes
 * they start a non-blocking all-reduce of their failures, and finish the one before. That also
 * keeps a rank which only sends from running far ahead of those that receive. */
static bool finish_failure_check(tasks_t *tasks)
{
    failure_check_t *check = &tasks->failure_check;
    if (check->started)
        request_wait(&check->request);
    check->started = false;
    return !check->failures;
}

static bool all_is_well(tasks_t *tasks)
{
    failure_check_t *check = &tasks->failure_check;
    if (++check->nodes % NODES_PER_FAILURE_CHECK)
        return true;
    tasks_take_turn_with_mpi(tasks);
    if (!finish_failure_check(tasks))
        return false;
    check->failures = tasks->failed;
    MPI_Iallreduce(MPI_IN_PLACE, &check->failures, 1, MPI_INT, MPI_MAX, tasks->context->ranks,
                   &check->request);
    check->started = true;
    return true;
}

bool submit_wait(engine_t *engine)
{
    tasks_t *tasks = (tasks_t *)engine;
    tasks_drain(tasks);
    finish_failure_check(tasks);
    if (tasks->failed)
        *failure_last() = tasks->failure;
    else
        engine->progress = tasks->step;
    return !tasks->failed;
}

/* ---- Nodes ---- */

static void hold_back(const tasks_t *tasks)
{
    int most = TASKS_AHEAD * (1 + tasks->blocks.count / 32);
    if (starpu_task_nsubmitted() > most)
        starpu_task_wait_for_n_submitted((unsigned)most / 2);
}

static void swap_arrays(tasks_t *tasks, const int fields[2])
{
    FOR_EACH (block, tasks->blocks) {
        starpu_data_handle_t first = *array_of(tasks, block, fields[0]);
        *array_of(tasks, block, fields[0]) = *array_of(tasks, block, fields[1]);
        *array_of(tasks, block, fields[1]) = first;
    }
}

static bool submit_nodes(tasks_t *tasks, const node_list_t *nodes);

/* A rank whose work has failed has meaningless scalars, so ranks check for failures before they
 * branch on one that tasks computed. */
static bool decide(tasks_t *tasks, const node_t *node, bool *outcome)
{
    bool computed = scalars_wait(tasks, node);
    *outcome = scalars_evaluate(tasks, node) != 0;
    return !computed || tasks_all(tasks, !tasks->failed);
}

/* The swaps of the turns that a predicated `while` may not have needed. */
typedef struct logged_swap {
    const node_t *node;
    int64_t turn;
} logged_swap_t;

typedef struct loops {
    int64_t (*latest_turns)[2]; /* for each node, how many its last two executions took */
    int64_t turn;               /* of the one being submitted, from 1; or 0 */
    LIST(logged_swap_t) swaps;
} loops_t;

static void submit_swap(tasks_t *tasks, const node_t *node)
{
    swap_arrays(tasks, node->accesses.writes.items);
    if (tasks->loops && tasks->loops->turn)
        LIST_PUSH(&tasks->arena, tasks->loops->swaps, {node, tasks->loops->turn});
}

static void undo_swaps_after(tasks_t *tasks, int64_t turn)
{
    loops_t *loops = tasks->loops;
    while (loops->swaps.count && loops->swaps.items[loops->swaps.count - 1].turn > turn) {
        const node_t *swap = loops->swaps.items[--loops->swaps.count].node;
        swap_arrays(tasks, swap->accesses.writes.items);
        freshness_after(&tasks->freshness, swap);
        FOR_EACH (field, swap->accesses.writes)
            freshness_spoil(&tasks->freshness, *field);
    }
}

/* How many turns to submit before the next look at the condition. A loop likely takes as many as it
 * did lately. Past those, the turns that are wasted stay a fraction of those that were needed. */
static int64_t turns_to_risk(const tasks_t *tasks, const int64_t latest[2], int64_t submitted,
                             bool has_looked)
{
    int64_t usual = latest[0] < latest[1] ? latest[0] : latest[1];
    if (tasks->calibrates)
        return has_looked;
    int64_t turns = submitted < usual ? usual - submitted : has_looked + submitted / 8;
    return turns < MOST_RISKED_TURNS ? turns : MOST_RISKED_TURNS;
}

static bool submit_predicated_while(tasks_t *tasks, const node_t *node)
{
    if (!tasks->loops) {
        tasks->loops = ARENA_NEW(&tasks->arena, loops_t, 1);
        tasks->loops->latest_turns = arena_allocate(
            &tasks->arena, sizeof(int64_t[2]) * (size_t)tasks->plan.graph->nodes.count);
    }
    loops_t *loops = tasks->loops;
    int64_t *latest = loops->latest_turns[node->number], submitted = 0;
    bool well = true;
    for (bool holds = true, has_looked = false; well && holds; has_looked = true) {
        int64_t end = submitted + turns_to_risk(tasks, latest, submitted, has_looked);
        loops->swaps.count = 0;
        while (well && submitted < end) {
            loops->turn = ++submitted;
            well = submit_nodes(tasks, &node->body);
        }
        well = well && decide(tasks, node, &holds);
        holds &= !tasks->calibrates || submitted < CALIBRATION_TURNS;
    }
    loops->turn = 0;
    if (!well)
        return false;
    latest[1] = latest[0];
    latest[0] = (int64_t)scalars_get(&tasks->base, node->turn_counter);
    tasks->turns += latest[0];
    undo_swaps_after(tasks, latest[0]);
    return true;
}

static bool submit_control(tasks_t *tasks, const node_t *node)
{
    bool holds = true;
    if (node->turn_counter)
        return submit_predicated_while(tasks, node);
    if (node->kind == NODE_IF)
        return decide(tasks, node, &holds) &&
               submit_nodes(tasks, holds ? &node->body : &node->otherwise);
    for (int64_t turn = 0; node->kind == NODE_WHILE || turn < node->statement->count; turn++) {
        if (node->kind == NODE_WHILE && !decide(tasks, node, &holds))
            return false;
        if (!holds || (tasks->calibrates && node->kind == NODE_WHILE && turn == CALIBRATION_TURNS))
            break;
        tasks->turns += node->kind == NODE_WHILE;
        if (!submit_nodes(tasks, &node->body))
            return false;
    }
    return true;
}

/* An unpack writes its field, and so follows every reader that was submitted before it. */
static void submit_split(tasks_t *tasks, const node_t *node, const split_t *splits)
{
    const void *subject = stages_subject(tasks, node);
    for (int n = 0; n < tasks->blocks.count; n++)
        if (!region_is_empty(splits[n].interior))
            stages_submit_piece(tasks, node, subject, &tasks->blocks.items[n], &splits[n].interior);
    exchanges_finish(tasks);
    for (int n = 0; n < tasks->blocks.count; n++)
        for (int strip = 0; strip < splits[n].strip_count; strip++)
            stages_submit_piece(tasks, node, subject, &tasks->blocks.items[n],
                                &splits[n].strips[strip]);
}

static void submit_node(tasks_t *tasks, const node_t *node)
{
    if (node->kind == NODE_CALL && tasks->on_gpu) /* it takes its scalars by value */
        scalars_wait(tasks, node);
    const split_t *splits = exchanges_submit_halos(tasks, node);
    switch (node->kind) {
    case NODE_SPREAD: exchanges_submit_spread(tasks, node); break;
    case NODE_SWAP: submit_swap(tasks, node); break;
    case NODE_POINTS: points_submit(tasks, node); break;
    case NODE_SCALAR: break;
    default: splits ? submit_split(tasks, node, splits) : stages_submit(tasks, node); break;
    }
    reductions_submit(tasks, node);
    scalars_submit(tasks, node);
    freshness_after(&tasks->freshness, node);
    hold_back(tasks);
}

static bool submit_nodes(tasks_t *tasks, const node_list_t *nodes)
{
    FOR_EACH (node, *nodes) {
        if ((*node)->in_epilogue && !(*node)->epilogue.count) /* it has gone with another */
            continue;
        if (!node_is_control(*node))
            submit_node(tasks, *node);
        else if (!submit_control(tasks, *node))
            return false;
        if (!all_is_well(tasks))
            return false;
    }
    return true;
}

/* StarPU's record gives a task the number of the step that it is submitted in. */
static bool submit_once(tasks_t *tasks, int section, int64_t step)
{
    recorder_section(tasks, section, step);
    tasks->step = step;
    scalars_set(&tasks->base, SCALAR_STEP_NUMBER, (double)step);
    starpu_iteration_push((unsigned long)step);
    scalars_enter(tasks, section);
    bool well = submit_nodes(tasks, &tasks->plan.graph->sections[section]);
    starpu_iteration_pop();
    return well;
}

/* A time block leaves out the rare branches of its steps, and so fits only where none is taken. */
static bool time_block_fits(tasks_t *tasks, int64_t step, int64_t end)
{
    const graph_t *graph = tasks->plan.graph;
    if (!graph->time_block_steps || end - step < graph->time_block_steps + graph->time_block_skips)
        return false;
    if (!graph->time_block_test)
        return true;
    scalars_set(&tasks->base, SCALAR_STEP_NUMBER, (double)step);
    scalars_wait(tasks, graph->time_block_test);
    return scalars_evaluate(tasks, graph->time_block_test) != 0;
}

/* Submits a time block, or else a step, and moves `*step` past it. */
static bool submit_pass(tasks_t *tasks, int64_t *step, int64_t end)
{
    tuner_before_pass(tasks, *step, end);
    if (!tasks->prepared && !submit_once(tasks, SECTION_PREPARE, *step))
        return false;
    tasks->prepared = true;
    const graph_t *graph = tasks->plan.graph;
    bool as_block = time_block_fits(tasks, *step, end);
    bool well = submit_once(tasks, as_block ? SECTION_TIME_BLOCK : SECTION_STEP, *step);
    balance_step(tasks);
    *step = !graph->sections[SECTION_STEP].count ? end
                                                 : *step + (as_block ? graph->time_block_steps : 1);
    return well;
}

static bool submit_steps(tasks_t *tasks, int64_t step, int64_t end)
{
    if (end - step > tasks->longest_stretch)
        tasks->longest_stretch = end - step;
    bool well = true;
    while (step < end && well)
        well = submit_pass(tasks, &step, end);
    tuner_after_stretch(tasks, end);
    tasks->step = end - 1;
    return well;
}

bool submit_section(engine_t *engine, section_t section, int64_t step, int64_t count)
{
    tasks_t *tasks = (tasks_t *)engine;
    scheduler_wake();
    if (section == SECTION_INIT && tasks->plan.graph->carried_flag)
        scalars_set(engine, tasks->plan.graph->carried_flag, 0);
    bool well = section == SECTION_STEP ? submit_steps(tasks, step, step + count)
                                        : submit_once(tasks, section, step);
    batch_flush(tasks);
    tasks_take_turn_with_mpi(tasks);
    return well || context_agree(tasks->context, submit_wait(engine));
}
