#include "runtime/tasks/stages/stages.h"

#include <math.h>
#include <string.h>

#include "graph/arithmetic.h"
#include "graph/bytes.h"
#include "halo/nproma.h"
#include "profile/journal.h"
#include "runtime/gpu/stage_memory.h"
#include "runtime/machine/environment.h"
#include "runtime/stage_calls.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/reductions.h"
#include "runtime/tasks/scalars.h"
#include "runtime/tasks/stages/autotune.h"
#include "runtime/tasks/stages/cpu_call.h"
#include "runtime/tasks/stages/row_ranges.h"
#include "runtime/tasks/stages/subnormals.h"

enum { FEWEST_TIMED_POINTS = 1 << 15 }; /* fewer take too little time to be worth timing */

typedef struct stages {
    codelet_t **codelets; /* for each node */
    double *additions;    /* for each node, at a point; counted only for a trace */
    pace_t *paces;        /* for each node and block */
} stages_t;

/* ---- On a worker ---- */

static bool call_on_gpu(const work_t *work, turn_t *turn, const kernel_call_t *call)
{
    if (!turn->timed)
        return launch_on_gpu(call, &work->tasks->gpu, work->stream);
    bool ready = gpu_wait(work->stream);
    double start = starpu_timing_now();
    bool done =
        ready && launch_on_gpu(call, &work->tasks->gpu, work->stream) && gpu_wait(work->stream);
    turn->nanoseconds += (int64_t)(1e3 * (starpu_timing_now() - start));
    return done;
}

/* A call that is timed for autotuning is never stolen from. */
static void call_on_cpu(const work_t *work, turn_t *turn, const kernel_call_t *call)
{
    const tasks_t *tasks = work->tasks;
    bool flushes = tasks->plan.target.fast_math && !kernel_reduces(call->kernel);
    bool on_strip = work->piece && 2 * region_count(*work->piece) < region_count(work->block->box);
    bool paced = !turn->timed && !on_strip && region_count(call->box) >= FEWEST_TIMED_POINTS;
    effort_t effort = cpu_call(work, call, node_bytes(tasks->plan.graph, turn->node, call->box),
                               tasks->plan.as_team ? STEAL_AS_TEAM
                               : turn->timed       ? STEAL_NEVER
                                                   : tasks->stealing,
                               flushes);
    if (turn->timed)
        turn->nanoseconds += (int64_t)(1e9 * effort.seconds);
    if (paced && !flushes)
        pace_note(&tasks->stages->paces[(ptrdiff_t)turn->node->number * tasks->blocks.count +
                                        (tasks->ranges ? 0 : work->block - tasks->blocks.items)],
                  effort.seconds, effort.underflowed);
}

static bool run_kernel(const work_t *work)
{
    const tasks_t *tasks = work->tasks;
    turn_t *turn = (turn_t *)work->subject;
    const node_t *node = turn->node;
    turn_t beside_gpu = {.node = node, .code = modules_first(tasks, node, false)};
    if (tasks->on_gpu && !work->stream)
        turn = &beside_gpu; /* which is never tuned */
    const kernel_t *kernel = &node->kernel;
    if (!work->stream && scalars_skip(work, node)) {
        if (work->event)
            work->event->bytes = 0;
        return true;
    }
    double uniforms[kernel->uniforms.count + 1], givens[node->givens.roots.count + 1];
    dag_evaluate(&node->formula, work->scalars, uniforms);
    dag_evaluate(&node->givens, work->scalars, givens);

    void *arrays[work->buffer_count + 1];
    memcpy(arrays, work->buffers, sizeof(void *) * (size_t)work->buffer_count);
    launch_locate_arrays(&tasks->plan, kernel, work->block->box, arrays);
    kernel_call_t call = {
        .kernel = kernel,
        .code = turn->code,
        .box = row_ranges_confine(
            work, plan_points(&work->tasks->plan, node, work->block->number, work->piece)),
        .first_column = axes_have(kernel->axes, AXIS_I) ? work->block->box.along[AXIS_I].begin : 0,
        .first_row = work->block->box.along[AXIS_J].begin,
        .arrays = arrays,
        .uniforms = uniforms,
        .givens = givens,
        .plan = &tasks->plan};
    if (work->event)
        work->event->additions =
            llround(tasks->stages->additions[node->number] * (double)region_count(call.box));
    if (work->stream)
        return call_on_gpu(work, turn, &call);
    call_on_cpu(work, turn, &call);
    return true;
}

/* The stage's function for the run's kind of GPU, or NULL. */
static sundog_stage_function gpu_function(const tasks_t *tasks, const sundog_stage *stage)
{
    return !tasks->on_gpu ? NULL : tasks->gpu.kind == GPU_CUDA ? stage->cuda : stage->opencl;
}

static bool call_hand_written(const work_t *work, box_t box, const host_array_t *const *in_pieces)
{
    const node_t *node = work->subject;
    const call_t *call = &node->statement->call;
    const sundog_stage *stage = call->stage;
    double scalars[stage->scalar_count + 1];
    dag_evaluate(&node->formula, work->scalars, scalars);

    const decomposition_t *decomp = work->tasks->plan.decomp;
    sundog_array arrays[stage->access_count + 1], neighbours[stage->access_count + 1];
    for (int n = 0; n < stage->access_count; n++) {
        void *tables = call->paths[n] ? work->buffers[stage->access_count] : NULL;
        neighbours[n] =
            tables ? decomp->functions->find_table(decomp, call->paths[n],
                                                   work->stream ? gpu_buffer(tables) : tables)
                   : (sundog_array){0};
        const array_shape_t *shape = plan_shape(&work->tasks->plan, call->fields[n]);
        arrays[n] =
            (sundog_array){work->stream ? gpu_buffer(work->buffers[n]) : work->buffers[n],
                           storage_offset(shape, work->block->box) + nproma_jump(in_pieces[n], box),
                           {shape->stride[AXIS_I], shape->stride[AXIS_J], shape->stride[AXIS_K]}};
    }
    sundog_block block = {.arrays = arrays,
                          .scalars = scalars,
                          .stream = work->stream,
                          .user_data = stage->user_data,
                          .neighbours = neighbours};
    block = stage_block_over(&block, box);
    const stage_call_t made = {node->statement,
                               decomp->domain,
                               work->tasks->plan.graph->fields.items,
                               &block,
                               work->stream ? gpu_function(work->tasks, stage) : stage->cpu,
                               work->stream ? gpu_stage_device(work->tasks->gpu.kind) : NULL};
    int status = 0;
    if (!stage_calls_make(work->tasks->stage_calls, &made, &status))
        return false;
    return !status ||
           fail_at(node->statement->at, "the stage '%s' failed with status %d on rank %d",
                   stage->name, status, work->tasks->context->rank);
}

static bool run_hand_written(const work_t *work)
{
    const plan_t *plan = &work->tasks->plan;
    const node_t *node = work->subject;
    int count = node->statement->call.stage->access_count;
    const host_array_t *in_pieces[count + 1];
    for (int n = 0; n < count; n++)
        in_pieces[n] = nproma_array(plan, node->statement->call.fields[n]);
    box_t box = row_ranges_confine(work, plan_points(plan, node, work->block->number, work->piece));
    FOR_EACH_PIECE (piece, in_pieces, count, box)
        if (!call_hand_written(work, piece, in_pieces))
            return false;
    return true;
}

/* ---- Submitting ---- */

static void create_kernel(tasks_t *tasks, const node_t *node, bool alone)
{
    codelet_t *codelet = codelet_create(tasks, node->name, run_kernel, run_kernel);
    codelet->alone = alone;
    tasks->stages->codelets[node->number] = codelet;
    if (tasks->context->trace_folder)
        tasks->stages->additions[node->number] =
            kernel_arithmetic(tasks->plan.graph, &node->kernel);
}

bool stages_create(tasks_t *tasks)
{
    static const char *const words[] = {
        [STEAL_AUTO] = "auto", [STEAL_ALWAYS] = "always", [STEAL_NEVER] = "never", NULL};
    int stealing = environment_choice("SUNDOG_SLICE", words);
    int unbatched =
        environment_choice("SUNDOG_BATCH", (const char *const[]){"auto", "never", NULL});
    if (stealing < 0 || unbatched < 0)
        return false;
    const node_list_t *nodes = &tasks->plan.graph->nodes;
    tasks->stages = ARENA_NEW(&tasks->arena, stages_t, 1);
    bool alone = stealing == STEAL_AUTO && tasks->workers->cpu_count == 1;
    tasks->stealing = alone ? STEAL_NEVER : (stealing_t)stealing;
    tasks->stages->paces =
        ARENA_NEW(&tasks->arena, pace_t, (size_t)nodes->count * (size_t)tasks->blocks.count);
    tasks->stages->additions = ARENA_NEW(&tasks->arena, double, nodes->count);
    codelet_t **codelets = tasks->stages->codelets =
        ARENA_NEW(&tasks->arena, codelet_t *, nodes->count);
    for (int n = 0; n < nodes->count; n++) {
        const node_t *node = nodes->items[n];
        if (node->kind == NODE_KERNEL)
            create_kernel(tasks, node, unbatched);
        if (node->kind != NODE_CALL)
            continue;
        const sundog_stage *stage = node->statement->call.stage;
        if (!stage->cpu && !gpu_function(tasks, stage))
            return fail_at(node->statement->at, "the stage '%s' has no CPU function, and %s",
                           stage->name,
                           !tasks->on_gpu                ? "the run has no GPU"
                           : tasks->gpu.kind == GPU_CUDA ? "none for CUDA"
                                                         : "none for OpenCL");
        codelets[n] = codelet_create(tasks, node->name, stage->cpu ? run_hand_written : NULL,
                                     gpu_function(tasks, stage) ? run_hand_written : NULL);
        codelets[n]->alone = true;
    }
    return true;
}

const void *stages_subject(tasks_t *tasks, const node_t *node)
{
    return node->kind == NODE_CALL ? (const void *)node : autotune_turn(tasks, node);
}

void stages_submit_piece(tasks_t *tasks, const node_t *node, const void *subject, block_t *block,
                         const box_t *piece)
{
    const call_t *call = &node->statement->call;
    const int *fields = node->kind == NODE_CALL ? call->fields : node->kernel.fields.items;
    int count = node->kind == NODE_CALL ? call->stage->access_count : node->kernel.fields.count;
    box_t box = plan_points(&tasks->plan, node, block->number, piece);
    if (region_is_empty(box))
        return;

    /* Halos and the points outside a region stay, so what is written is also read. */
    struct starpu_data_descr buffers[count + 1 + MOST_REDUCTIONS];
    for (int n = 0; n < count; n++)
        buffers[n] = (struct starpu_data_descr){
            *array_of(tasks, block, fields[n]),
            list_find(&node->accesses.writes, fields[n]) < 0 ? STARPU_R : STARPU_RW};
    if (node->kind == NODE_CALL && domain_is_indirect(tasks->plan.decomp->domain, node_axes(node)))
        buffers[count++] = (struct starpu_data_descr){
            *array_of(tasks, block, tasks->plan.graph->tables), STARPU_R};
    FOR_EACH (reduction, node->kernel.reductions)
        buffers[count++] =
            (struct starpu_data_descr){reduction_part(tasks, block, reduction->scalar), STARPU_RW};
    row_ranges_call(tasks, block,
                    &(ranged_call_t){.codelet = tasks->stages->codelets[node->number],
                                     .subject = subject,
                                     .piece = piece,
                                     .points = box,
                                     .axes = node_axes(node),
                                     .bytes = node_bytes(tasks->plan.graph, node, box),
                                     .buffer_count = count,
                                     .buffers = buffers,

                                     .node = node});
}

void stages_submit(tasks_t *tasks, const node_t *node)
{
    const void *subject = stages_subject(tasks, node);
    FOR_EACH (block, tasks->blocks)
        stages_submit_piece(tasks, node, subject, block, NULL);
}

void stages_warn(const tasks_t *tasks, text_t *warnings)
{
    pace_warn(tasks->stages->paces, tasks->plan.graph->nodes.count * tasks->blocks.count, warnings);
}
