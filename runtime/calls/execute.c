#include "runtime/calls/execute.h"

#include <pthread.h>
#include <string.h>

#include "runtime/calls/frame.h"
#include "runtime/machine/host_state.h"
#include "runtime/tasks/launch.h"

static void evaluate(const frame_t *frame, const node_t *node, const dag_t *formula,
                     double *results)
{
    const int_list_t *read = &node->accesses.scalars;
    double values[read->count + 1];
    for (int n = 0; n < read->count; n++)
        values[n] = frame->scalars[read->items[n]];
    dag_evaluate(formula, values, results);
}

static double value_of(const frame_t *frame, const node_t *node)
{
    double value;
    evaluate(frame, node, &node->formula, &value);
    return value;
}

/* ---- Kernels ---- */

/* Rows, if there are enough; else levels; else whole cache lines along i. */
static box_t share_of(const kernel_call_t *call, int share, int count)
{
    box_t box = call->box;
    int lines = range_count(box.along[AXIS_I]) / ROW_ALIGNMENT,
        rows = range_count(box.along[AXIS_J]);
    int levels = call->code->source->launch.tile[AXIS_K] ? range_count(box.along[AXIS_K]) : 1;
    int axis = rows >= min_int(2 * count, max_int(levels, lines)) ? AXIS_J
               : levels >= min_int(2 * count, lines)              ? AXIS_K
                                                                  : AXIS_I;
    range_t all = box.along[axis];
    int64_t unit = axis == AXIS_I ? ROW_ALIGNMENT : 1, units = range_count(all) / unit;
    box.along[axis] = range_make(
        all.begin + (int)(units * share / count * unit),
        share + 1 < count ? all.begin + (int)(units * (share + 1) / count * unit) : all.end, 1);
    return box;
}

static void call_share(kernel_call_t call, int share, int count)
{
    PLAIN_ARITHMETIC;
    const kernel_t *kernel = call.kernel;
    sd_accumulator parts[MOST_REDUCTIONS] = {0};
    void *arrays[kernel_array_count(kernel) + 1], *const *totals =
                                                      call.arrays + kernel->fields.count;
    memcpy(arrays, call.arrays, sizeof(void *) * (size_t)kernel->fields.count);
    for (int n = 0; n < kernel->reductions.count; n++)
        arrays[kernel->fields.count + n] = &parts[n];
    call.arrays = arrays;
    call.box = share_of(&call, share, count);
    if (!region_is_empty(call.box))
        launch_on_cpu(&call);
    static pthread_mutex_t merging = PTHREAD_MUTEX_INITIALIZER;
    for (int n = 0; n < kernel->reductions.count; n++) {
        pthread_mutex_lock(&merging);
        accumulator_merge(totals[n], &parts[n]);
        pthread_mutex_unlock(&merging);
    }
}

/* The plan has given the kernel the strides of Sundog's own arrays. */
static void give_strides(const frame_t *frame, const kernel_t *kernel, double *uniforms)
{
    double *uniform = uniforms + kernel->uniforms.count - kernel->arguments.count;
    FOR_EACH (argument, kernel->arguments) {
        const view_t *view =
            argument->kind == ARGUMENT_STRIDE ? frame_buffer(frame, argument->subject)->view : NULL;
        if (view)
            *uniform = (double)view->stride[argument->axis];
        uniform++;
    }
}

static void call_kernel(const frame_t *frame, const node_t *node)
{
    const kernel_t *kernel = &node->kernel;
    const prepared_node_t *prepared = &frame->routine->nodes[node->number];
    double uniforms[kernel->uniforms.count + 1];
    evaluate(frame, node, &node->formula, uniforms);
    give_strides(frame, kernel, uniforms);
    void *arrays[kernel_array_count(kernel) + 1], **array = arrays;
    FOR_EACH (field, kernel->fields)
        *array++ = frame_buffer(frame, *field)->origin;
    FOR_EACH (reduction, kernel->reductions)
        *array++ = &frame->totals[reduction->scalar].accumulator;
    const kernel_call_t call = {kernel, &prepared->code, prepared->box, .arrays = arrays,
                                .uniforms = uniforms};
    int threads = threads_for(prepared->bytes);
    if (threads == 1) {
        launch_on_cpu(&call);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (int n = 0; n < threads; n++)
        call_share(call, n, threads);
}

static void run_kernel(const frame_t *frame, const node_t *node)
{
    FOR_EACH (reduction, node->kernel.reductions) {
        total_t *total = &frame->totals[reduction->scalar];
        if (!total->is_open)
            total->accumulator = (sd_accumulator){0};
        total->is_open = reduction->is_continued;
    }
    double holds = 1;
    if (node->only_if)
        evaluate(frame, node, &node->condition, &holds);
    if (holds != 0 && !region_is_empty(frame->routine->nodes[node->number].box))
        call_kernel(frame, node);
    FOR_EACH (reduction, node->kernel.reductions)
        if (!reduction->is_continued)
            frame->scalars[reduction->scalar] =
                accumulator_value(&frame->totals[reduction->scalar].accumulator, reduction->kind);
}

/* ---- Halos and spreads, whose fields have the plan's shapes ---- */

static char *start_of(const frame_t *frame, int field)
{
    const plan_t *plan = &frame->routine->plan;
    return frame_buffer(frame, field)->origin -
           plan_shape(plan, field)->origin * type_size(plan->graph->fields.items[field].type);
}

static void deliver(const frame_t *frame, const message_list_t *messages)
{
    const box_t *block = &frame->routine->block;
    FOR_EACH (message, *messages) {
        FOR_EACH (segment, message->segments) {
            copy_end_t from = {start_of(frame, segment->source_field), block},
                       to = {start_of(frame, segment->field), block};
            sd_copy copy = segment_copy(&frame->routine->plan, segment,
                                        message->from == NO_SOURCE ? (copy_end_t){0} : from, to);
            copy_on_cpu(&copy);
        }
    }
}

static void run_spread(const frame_t *frame, const node_t *node)
{
    const statement_t *spread = node->statement;
    if (!spread->axes) {
        deliver(frame, &frame->routine->nodes[node->number].spread);
        return;
    }
    lines_job_t job = reduction_job(&frame->routine->plan, spread, 0);
    frame->routine->reduce_lines(&job.lines, start_of(frame, spread->source) + job.from,
                                 start_of(frame, spread->target) + job.to, 0,
                                 sd_line_count(&job.lines));
}

/* ---- Nodes ---- */

static void run_swap(const frame_t *frame, const int fields[2])
{
    frame_buffer_t first = *frame_buffer(frame, fields[0]);
    *frame_buffer(frame, fields[0]) = *frame_buffer(frame, fields[1]);
    *frame_buffer(frame, fields[1]) = first;
}

static void assign_scalar(const frame_t *frame, const node_t *node)
{
    frame->scalars[node->statement->target] = value_of(frame, node);
}

static void run_nodes(const frame_t *frame, const node_list_t *nodes);

static void run_node(const frame_t *frame, const node_t *node)
{
    deliver(frame, &frame->routine->nodes[node->number].halos);
    switch (node->kind) {
    case NODE_KERNEL: run_kernel(frame, node); break;
    case NODE_SPREAD: run_spread(frame, node); break;
    case NODE_SWAP: run_swap(frame, node->accesses.writes.items); break;
    case NODE_IF:
        run_nodes(frame, value_of(frame, node) != 0 ? &node->body : &node->otherwise);
        break;
    case NODE_REPEAT:
        for (int64_t turn = 0; turn < node->statement->count; turn++)
            run_nodes(frame, &node->body);
        break;
    case NODE_WHILE:
        while (value_of(frame, node) != 0)
            run_nodes(frame, &node->body);
        break;
    default:
        if (!node->in_epilogue)
            assign_scalar(frame, node);
    }
    FOR_EACH (assignment, node->epilogue)
        assign_scalar(frame, *assignment);
}

static void run_nodes(const frame_t *frame, const node_list_t *nodes)
{
    FOR_EACH (node, *nodes)
        run_node(frame, *node);
}

static double scalar_of(void *frame, int scalar)
{
    return ((const frame_t *)frame)->scalars[scalar];
}

bool routine_execute(const routine_t *routine, const sundog_call_arguments *arguments)
{
    frame_t frame;
    if (!frame_open(&frame, routine, arguments))
        return false;
    run_nodes(&frame, &routine->plan.graph->sections[SECTION_PREPARE]);
    run_nodes(&frame, &routine->plan.graph->sections[SECTION_STEP]);
    frame_close(&frame, arguments);
    return requirements_hold(&routine->program->requirements, scalar_of, &frame);
}
