#include "runtime/tasks/stages/points.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/launch.h"
#include "runtime/tasks/scalars.h"
#include "stencils/generator/points.h"

enum { BYTES_PER_ACCESS = 64 }; /* scattered points take a cache line each */

/* One block's points of a statement, or of all those that record at one list. */
typedef struct block_points {
    LIST(const point_t *) points;
    starpu_data_handle_t table;
    starpu_data_handle_t halves[2]; /* laid out as a sample buffer's, with only these points */
} block_points_t;

typedef struct node_points {
    const node_t *node;
    codelet_t *codelet;
    block_points_t *of_block;
} node_points_t;

/* Both are made when they are first needed. */
typedef struct points {
    node_points_t *of_node;     /* for each node */
    block_points_t **receivers; /* for each list and block */
} points_t;

/* ---- On a worker ---- */

/* The last scalar is the place of the samples in their half. */
static bool run_at_points(const work_t *work)
{
    const tasks_t *tasks = work->tasks;
    const node_points_t *prepared = work->subject;
    const kernel_t *kernel = &prepared->node->kernel;
    int count = prepared->of_block[work->block - tasks->blocks.items].points.count;
    double uniforms[kernel->uniforms.count + 1];
    double givens[prepared->node->givens.roots.count + 1];
    dag_evaluate(&prepared->node->formula, work->scalars, uniforms);
    dag_evaluate(&prepared->node->givens, work->scalars, givens);

    void *arrays[kernel_array_count(kernel)];
    memcpy(arrays, work->buffers, sizeof(arrays));
    launch_locate_arrays(&tasks->plan, kernel, work->block->box, arrays);
    ptrdiff_t place = (ptrdiff_t)work->scalars[prepared->node->accesses.scalars.count];
    void **samples = &arrays[list_find(&kernel->fields, ARRAY_OF_SAMPLES)];
    *samples = (double *)*samples + place * count;

    kernel_call_t call = {.kernel = kernel,
                          .code = modules_first(tasks, prepared->node, work->stream),
                          .box = {{range_make(0, count, 1), {0, 1, 1}, {0, 1, 1}}},
                          .arrays = arrays,
                          .uniforms = uniforms,
                          .givens = givens};
    if (work->stream)
        return launch_on_gpu(&call, &tasks->gpu, work->stream);
    launch_on_cpu(&call);
    return true;
}

/* ---- Tables ---- */

/* Which of two points comes first in an array that has these axes; 0 for the same element. */
static int compare_elements(const point_t *a, const point_t *b, axes_t axes)
{
    for (int axis = AXIS_K; axis >= AXIS_I; axis--)
        if (axes_have(axes, axis) && a->index[axis] != b->index[axis])
            return a->index[axis] - b->index[axis];
    return 0;
}

static int compare_points(const void *first, const void *second, void *axes)
{
    const point_t *a = *(const point_t *const *)first, *b = *(const point_t *const *)second;
    int order = compare_elements(a, b, *(const axes_t *)axes);
    return order ? order : (int)(a - b);
}

static void write_table(tasks_t *tasks, const statement_t *statement, int block,
                        block_points_t *own)
{
    const point_t **points = own->points.items;
    size_t count = (size_t)own->points.count, columns = (size_t)statement->points->columns.count;
    size_t width = POINT_COLUMNS + columns;
    axes_t axes =
        statement->target < 0 ? 0 : tasks->plan.graph->fields.items[statement->target].axes;
    qsort_r((void *)points, count, sizeof(*points), compare_points, &axes);

    own->table = buffer_create(tasks, sizeof(double) * count * width, true);
    double *table = buffer_acquire(own->table, STARPU_W);
    for (size_t n = 0, first = 0; n < count; n++) {
        double *row = table + n * width;
        int index[AXIS_COUNT];
        decomp_find_point(tasks->plan.decomp, block, statement->points, points[n], index);
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            row[axis] = index[axis];
        memcpy(row + POINT_COLUMNS, points[n]->values, sizeof(double) * columns);
        if (!axes || compare_elements(points[first], points[n], axes))
            first = n;
        row[POINT_COUNT] = 0;
        table[first * width + POINT_COUNT]++;
    }
    starpu_data_release(own->table);
}

static block_points_t *find_block_points(tasks_t *tasks, const statement_t *statement,
                                         const sample_buffer_t *buffer)
{
    block_points_t *all = ARENA_NEW(&tasks->arena, block_points_t, tasks->blocks.count);
    for (int block = 0; block < tasks->blocks.count; block++) {
        block_points_t *own = &all[block];
        int number = tasks->blocks.items[block].number, index[AXIS_COUNT];
        FOR_EACH (point, statement->points->points)
            if (point_is_in(point, statement->region) &&
                decomp_find_point(tasks->plan.decomp, number, statement->points, point, index))
                LIST_PUSH(&tasks->arena, own->points, point);
        if (!own->points.count)
            continue;
        write_table(tasks, statement, number, own);
        for (int half = 0; buffer && half < 2; half++)
            own->halves[half] = buffer_create(tasks,
                                              sizeof(double) * (size_t)buffer->most_rows *
                                                  (size_t)statement->points->series.count *
                                                  (size_t)own->points.count,
                                              true);
    }
    return all;
}

/* ---- Samples ---- */

static void fetch(void *engine, sample_buffer_t *buffer, int number)
{
    const tasks_t *tasks = engine;
    const point_list_t *list = buffer->list;
    const sample_half_t *half = &buffer->halves[number];
    for (int block = 0; block < tasks->blocks.count; block++) {
        const block_points_t *own = &tasks->points->receivers[list->number][block];
        if (!own->points.count)
            continue;
        const double *sample = buffer_acquire(own->halves[number], STARPU_R);
        for (ptrdiff_t place = 0; place < (ptrdiff_t)half->row_count * list->series.count; place++)
            FOR_EACH (point, own->points)
                half->samples[place * list->points.count + (*point - list->points.items)] =
                    *sample++;
        starpu_data_release(own->halves[number]);
    }
}

/* ---- Forced columns ---- */

static void rewrite_columns(const tasks_t *tasks, const point_list_t *list,
                            const block_points_t *all)
{
    size_t width = POINT_COLUMNS + (size_t)list->columns.count;
    for (const block_points_t *own = all; own && own < all + tasks->blocks.count; own++) {
        if (!own->points.count)
            continue;
        double *table = buffer_acquire(own->table, STARPU_RW);
        for (size_t n = 0; n < (size_t)own->points.count; n++)
            memcpy(table + n * width + POINT_COLUMNS, own->points.items[n]->values,
                   sizeof(double) * (size_t)list->declared_columns);
        starpu_data_release(own->table);
    }
}

void points_rewrite_columns(engine_t *engine, int list)
{
    tasks_t *tasks = (tasks_t *)engine;
    const graph_t *graph = tasks->plan.graph;
    FOR_EACH (column, graph->column_scalars)
        scalars_set(engine, column->scalar, *column->value);
    if (!tasks->points)
        return;
    batch_flush(tasks);
    rewrite_columns(tasks, graph->program->point_lists.items[list], tasks->points->receivers[list]);
    for (int n = 0; n < graph->nodes.count; n++) {
        const node_points_t *prepared = &tasks->points->of_node[n];
        const statement_t *statement = prepared->node ? prepared->node->statement : NULL;
        if (statement && statement->series < 0 && statement->points->number == list)
            rewrite_columns(tasks, statement->points, prepared->of_block);
    }
}

/* ---- Submitting ---- */

/* `buffer` is NULL for an assignment. */
static const node_points_t *prepare_node(tasks_t *tasks, const node_t *node,
                                         sample_buffer_t *buffer)
{
    graph_t *graph = tasks->plan.graph;
    if (!tasks->points) {
        tasks->points = ARENA_NEW(&tasks->arena, points_t, 1);
        points_forget_nodes(tasks);
        tasks->points->receivers =
            ARENA_NEW(&tasks->arena, block_points_t *, graph->program->point_lists.count);
    }
    node_points_t *prepared = &tasks->points->of_node[node->number];
    if (prepared->node)
        return prepared;
    const statement_t *statement = node->statement;
    block_points_t **receivers = &tasks->points->receivers[statement->points->number];
    if (buffer && !*receivers) {
        *receivers = find_block_points(tasks, statement, buffer);
        buffer->fetch = fetch;
        buffer->engine = tasks;
    }
    *prepared =
        (node_points_t){node, codelet_create(tasks, node->name, run_at_points, run_at_points),
                        buffer ? *receivers : find_block_points(tasks, statement, NULL)};
    return prepared;
}

void points_forget_nodes(tasks_t *tasks)
{
    if (tasks->points)
        tasks->points->of_node =
            ARENA_NEW(&tasks->arena, node_points_t, tasks->plan.graph->nodes.count);
}

void points_submit(tasks_t *tasks, const node_t *node)
{
    const statement_t *statement = node->statement;
    sample_buffer_t *buffer = statement->series < 0
                                  ? NULL
                                  : sample_buffer_of(tasks->base.sample_buffers, statement->points);
    if (statement->series >= 0 && !buffer)
        return;
    const node_points_t *prepared = prepare_node(tasks, node, buffer);
    int64_t step = tasks->step + node->steps_ahead;
    int place = buffer ? sample_buffer_take(buffer, step, statement->series) : 0;
    const block_points_t *next = prepared->of_block;
    FOR_EACH (block, tasks->blocks) {
        const block_points_t *own = next++;
        if (!own->points.count)
            continue;
        batch_call(tasks, block, prepared->codelet, prepared,
                   (double)own->points.count * node->kernel.fields.count * BYTES_PER_ACCESS);
        FOR_EACH (field, node->accesses.reads)
            batch_use(tasks, block, *array_of(tasks, block, *field),
                      *field == statement->target ? STARPU_RW : STARPU_R);
        batch_use(tasks, block, own->table, STARPU_R);
        /* An assignment never touches its samples, so any buffer will do for them. */
        batch_use(tasks, block, buffer ? own->halves[buffer->filling] : own->table,
                  buffer ? STARPU_RW : STARPU_R);
        if (domain_is_indirect(tasks->plan.decomp->domain, node->kernel.axes))
            batch_use(tasks, block, *array_of(tasks, block, tasks->plan.graph->tables), STARPU_R);
        scalars_pass(tasks, block, node);
        batch_scalar(tasks, block, place, NULL);
    }
}
