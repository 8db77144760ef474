#include "runtime/tasks/engine/submit.h"

#include <starpu_mpi.h>

#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/balance.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/exchanges.h"
#include "runtime/tasks/recorder.h"
#include "runtime/tasks/scalars.h"
#include "runtime/tasks/stages/points.h"
#include "runtime/tasks/stages/stages.h"

enum {
    TASKS_AHEAD = 512, /* and as many again for every 32 blocks */
    NODES_PER_FAILURE_CHECK = 256,
    CALIBRATION_TURNS = 4
};

/* Comes before this thread, or its caller, uses MPI while there may be work. */
static void take_turn_with_mpi(tasks_t *tasks)
{
    if (tasks->context->serialized) {
        batch_flush(tasks);
        starpu_mpi_wait_for_all(tasks->context->messages);
    }
}

/* ---- Failures ---- */

/* Ranks can stop only together, as each waits for messages from the others. So every so many nodes
 * they start a non-blocking all-reduce of their failures, and finish the one before. That also
 * keeps a rank which only sends from running far ahead of those that receive. */
static bool finish_failure_check(tasks_t *tasks)
{
    failure_check_t *check = &tasks->failure_check;
    if (check->started)
        MPI_Wait(&check->request, MPI_STATUS_IGNORE);
    check->started = false;
    return !check->failures;
}

static bool all_is_well(tasks_t *tasks)
{
    failure_check_t *check = &tasks->failure_check;
    if (++check->nodes % NODES_PER_FAILURE_CHECK)
        return true;
    take_turn_with_mpi(tasks);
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
    batch_flush(tasks);
    starpu_mpi_wait_for_all(tasks->context->messages);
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
    bool computed = scalars_are_pending(tasks, node);
    *outcome = scalars_evaluate(tasks, node) != 0;
    int failures = tasks->failed;
    if (computed && tasks->context->rank_count > 1) {
        take_turn_with_mpi(tasks);
        MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_MAX, tasks->context->ranks);
    }
    return !computed || !failures;
}

static bool submit_control(tasks_t *tasks, const node_t *node)
{
    bool holds = true;
    if (node->kind == NODE_IF)
        return decide(tasks, node, &holds) &&
               submit_nodes(tasks, holds ? &node->body : &node->otherwise);
    for (int64_t turn = 0; node->kind == NODE_WHILE || turn < node->statement->count; turn++) {
        if (node->kind == NODE_WHILE &&
            !(submit_nodes(tasks, &node->prelude) && decide(tasks, node, &holds)))
            return false;
        if (!holds || (tasks->calibrates && node->kind == NODE_WHILE && turn == CALIBRATION_TURNS))
            break;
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
    const split_t *splits = exchanges_submit_halos(tasks, node);
    switch (node->kind) {
    case NODE_SPREAD: exchanges_submit_spread(tasks, node); break;
    case NODE_SWAP: swap_arrays(tasks, node->accesses.writes.items); break;
    case NODE_POINTS: points_submit(tasks, node); break;
    case NODE_SCALAR: scalars_submit_assignment(tasks, node); break;
    default: splits ? submit_split(tasks, node, splits) : stages_submit(tasks, node); break;
    }
    freshness_after(&tasks->freshness, node);
    hold_back(tasks);
}

static bool submit_nodes(tasks_t *tasks, const node_list_t *nodes)
{
    FOR_EACH (node, *nodes) {
        if (!node_is_control(*node))
            submit_node(tasks, *node);
        else if (!submit_control(tasks, *node))
            return false;
        if (!all_is_well(tasks))
            return false;
    }
    return true;
}

/* The trace gives a task the number of the step that it is submitted in. */
static bool submit_once(tasks_t *tasks, int section, int64_t step)
{
    recorder_section(tasks, section, step);
    tasks->step = step;
    scalars_set(&tasks->base, SCALAR_STEP_NUMBER, (double)step);
    starpu_iteration_push((unsigned long)step);
    bool well = submit_nodes(tasks, &tasks->plan.graph->sections[section]);
    if (recorder_is_on())
        batch_flush(tasks);
    starpu_iteration_pop();
    return well;
}

static bool submit_steps(tasks_t *tasks, int64_t step, int64_t end)
{
    const graph_t *graph = tasks->plan.graph;
    bool well = step == end || tasks->prepared || submit_once(tasks, SECTION_PREPARE, step);
    tasks->prepared |= step < end;
    while (step < end && well && graph->sections[SECTION_STEP].count) {
        bool as_block = graph->time_block_steps &&
                        end - step >= graph->time_block_steps + graph->time_block_skips;
        well = submit_once(tasks, as_block ? SECTION_TIME_BLOCK : SECTION_STEP, step);
        balance_step(tasks);
        step += as_block ? graph->time_block_steps : 1;
    }
    tasks->step = end - 1;
    return well;
}

bool submit_section(engine_t *engine, section_t section, int64_t step, int64_t count)
{
    tasks_t *tasks = (tasks_t *)engine;
    scheduler_wake();
    bool well = section == SECTION_STEP ? submit_steps(tasks, step, step + count)
                                        : submit_once(tasks, section, step);
    batch_flush(tasks);
    take_turn_with_mpi(tasks);
    return well || context_agree(tasks->context, submit_wait(engine));
}
