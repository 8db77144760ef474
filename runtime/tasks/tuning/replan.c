#include "runtime/tasks/tuning/replan.h"

#include <limits.h>
#include <math.h>

#include "explain/rank_memory.h"
#include "halo/pack.h"
#include "runtime/jit/compile.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/drain.h"
#include "runtime/tasks/exchanges.h"
#include "runtime/tasks/launch.h"
#include "runtime/tasks/scalars.h"
#include "runtime/tasks/stages/autotune.h"
#include "runtime/tasks/stages/points.h"
#include "runtime/tasks/stages/stages.h"
#include "support/memory.h"

/* ---- Memory ---- */

static bool gpus_have_room(const tasks_t *tasks, double bytes, double largest_array)
{
    const workers_t *workers = tasks->workers;
    gpu_facts_t now;
    if (!gpu_open(tasks->gpu.kind, &workers->devices, &now))
        return false;
    double room = GPU_USABLE_SHARE * now.free_bytes / tasks->context->placement.gpu_sharers;
    for (int n = 0; n < workers->gpu_count; n++) {
        unsigned node = starpu_worker_get_memory_node((unsigned)workers->gpu[n]);
        room = fmin(room,
                    (double)starpu_memory_get_total(node) - (double)starpu_memory_get_used(node));
    }
    return bytes <= room * workers->gpu_count && largest_array <= now.largest_buffer;
}

bool replan_has_room(tasks_t *tasks, const plan_t *plan, const plan_t *held)
{
    tasks_take_turn_with_mpi(tasks);
    arena_t scratch = {0};
    dry_run_t dry_run = dry_run_make(&scratch, plan);
    rank_memory_t memory = rank_memory_estimate(plan, &dry_run, tasks->context->rank);
    arena_free(&scratch);
    double largest = 0;
    FOR_EACH (field, plan->graph->buffers)
        largest = fmax(largest, (double)plan_array_bytes(plan, *field));
    double arrays = held ? fmax(memory.arrays - plan_rank_bytes(held), 0) +
                               largest * plan->decomp->blocks_per_rank
                         : memory.arrays;
    double on_node = memory.bookkeeping + COMPILER_BYTES + (tasks->on_gpu ? 0 : arrays);
    return context_check_memory(tasks->context, on_node, "") &&
           plan_message_bytes(plan) < INT_MAX &&
           (!tasks->on_gpu || gpus_have_room(tasks, arrays, largest));
}

/* ---- Moving the fields ---- */

typedef struct move {
    const plan_t *from;
    int field;
} move_t;

static char *locate(const plan_t *plan, const work_t *work, void *array, box_t points,
                    sd_i64 stride[AXIS_COUNT])
{
    int field = ((const move_t *)work->subject)->field;
    const array_shape_t *shape = plan_shape(plan, field);
    int64_t position = storage_offset(shape, work->block->box);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        stride[axis] = shape->stride[axis];
        position += points.along[axis].begin * stride[axis];
    }
    return (char *)array + position * type_size(plan->graph->fields.items[field].type);
}

/* Copies take their first axis for the contiguous one. On a mesh, that is k. */
static sd_copy with_levels_first(sd_copy copy)
{
    sd_copy turned = copy;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int source = (axis + AXIS_K) % AXIS_COUNT;
        turned.count[axis] = copy.count[source];
        turned.to_stride[axis] = copy.to_stride[source];
        turned.from_stride[axis] = copy.from_stride[source];
    }
    return turned;
}

static bool move_block(const work_t *work)
{
    const move_t *move = work->subject;
    const plan_t *plan = &work->tasks->plan;
    const field_t *field = &plan->graph->fields.items[move->field];
    box_t points = plan_part(plan, work->block->number, field->axes, false);
    sd_copy copy = {.type = (short)field->type};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        copy.count[axis] = range_count(points.along[axis]);
    copy.to = locate(plan, work, work->buffers[0], points, copy.to_stride);
    copy.from = locate(move->from, work, work->buffers[1], points, copy.from_stride);
    if (copy.to_stride[AXIS_I] > 1)
        copy = with_levels_first(copy);
    if (work->stream)
        return launch_copies(work->tasks, &(sd_batch){{copy}}, 1, work->stream);
    copy_on_cpu(&copy);
    return true;
}

/* `old` has the blocks as they were. Destroying their arrays waits for the copies. */
static void move_field(tasks_t *tasks, codelet_t *codelet, const move_t *move, const block_t *old)
{
    const graph_t *graph = tasks->plan.graph;
    int from = move->from->graph->buffer_of[move->field];
    double bytes = (double)plan_array_bytes(&tasks->plan, move->field);
    FOR_EACH (block, tasks->blocks) {
        starpu_data_handle_t array = *array_of(tasks, block, move->field) =
            array_create(tasks, block, graph->buffer_of[move->field]);
        if (!array)
            memory_exhausted((size_t)bytes);
        axes_t axes = graph->fields.items[move->field].axes;
        if (region_is_empty(plan_part(&tasks->plan, block->number, axes, false)))
            continue;
        batch_call(tasks, block, codelet, move, 2 * bytes);
        batch_use(tasks, block, array, STARPU_RW);
        batch_use(tasks, block, old[block - tasks->blocks.items].arrays[from], STARPU_R);
    }
    for (int n = 0; n < tasks->blocks.count; n++)
        array_destroy(tasks, old[n].arrays[from]);
}

static bool is_state(const graph_t *graph, int field)
{
    return field < graph->program->fields.count && !graph->fields.items[field].temporary;
}

static void move_fields(tasks_t *tasks, const plan_t *from)
{
    arena_t scratch = {0};
    const block_t *old =
        arena_copy(&scratch, tasks->blocks.items, sizeof(block_t) * (size_t)tasks->blocks.count);
    FOR_EACH (block, tasks->blocks) {
        for (int buffer = 0; buffer < from->graph->buffers.count; buffer++)
            if (!is_state(from->graph, from->graph->buffers.items[buffer]))
                array_destroy(tasks, block->arrays[buffer]);
        block->arrays =
            ARENA_NEW(&tasks->arena, starpu_data_handle_t, tasks->plan.graph->buffers.count);
    }
    codelet_t *codelet = codelet_create(tasks, "move to another plan", move_block, move_block);
    FOR_EACH (field, from->graph->buffers)
        if (is_state(from->graph, *field))
            move_field(tasks, codelet, &(move_t){from, *field}, old);
    arena_free(&scratch);
    if (!arrays_complete(tasks))
        memory_exhausted((size_t)plan_rank_bytes(&tasks->plan));
}

/* ---- The change ---- */

/* The environment that these read has been accepted at the start of the run. */
static void start_plan(tasks_t *tasks)
{
    tasks->freshness = freshness_create(&tasks->arena, &tasks->plan);
    tasks->prepared = false;
    tasks->reductions = NULL;
    tasks->loops = NULL;
    scalars_create(tasks);
    FOR_EACH (column, tasks->plan.graph->column_scalars) /* may have changed since the planning */
        scalars_set(&tasks->base, column->scalar, *column->value);
    exchanges_create(tasks);
    stages_create(tasks);
    points_forget_nodes(tasks);
    if (!tasks->autotune)
        autotune_create(tasks);
}

void replan(tasks_t *tasks, compiled_plan_t *other)
{
    int count = tasks->plan.graph->program->scalars.count;
    double *scalars = ARENA_NEW(&tasks->arena, double, count);
    for (int scalar = 0; scalar < count; scalar++)
        scalars[scalar] = scalars_get(&tasks->base, scalar);
    tasks_drain(tasks);
    buffers_of_plan_destroy(tasks);

    compiled_plan_t taken = *other;
    *other = (compiled_plan_t){tasks->plan, tasks->modules, tasks->autotune};
    tasks->plan = taken.plan;
    tasks->modules = taken.modules;
    tasks->autotune = taken.autotune;

    move_fields(tasks, &other->plan);
    tasks_drain(tasks);
    start_plan(tasks);
    for (int scalar = 0; scalar < count; scalar++)
        scalars_set(&tasks->base, scalar, scalars[scalar]);
}
