/* The copies are made on a CPU. A GPU's block has a spare array for each field, which is filled and
 * uploaded while the steps still read the other one. Then the two change places. */
#include "runtime/tasks/engine/deliveries.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/constant_halos.h"
#include "support/memory.h"

typedef struct deliveries {
    codelet_t *codelet;
    starpu_data_handle_t guard;   /* the copies share it, and their end takes it alone */
    starpu_data_handle_t *spares; /* for each of the program's fields and each block; or NULL */
} deliveries_t;

static void copy_row(sundog_type type, void *array, int64_t first, const double *values, int count)
{
    if (type == SUNDOG_F64)
        memcpy((double *)array + first, values, sizeof(double) * (size_t)count);
    for (int i = 0; type == SUNDOG_F32 && i < count; i++)
        ((float *)array)[first + i] = (float)values[i];
    for (int i = 0; type == SUNDOG_I32 && i < count; i++)
        element_store(type, array, first + i, values[i]);
}

static box_t points_of(const tasks_t *tasks, const block_t *block, const delivery_t *delivery)
{
    axes_t axes = tasks->plan.graph->fields.items[delivery->first_field].axes;
    return region_intersect(delivery->box, plan_part(&tasks->plan, block->number, axes, false));
}

/* Its scalar says which of the delivery's fields it copies. */
static bool copy_block(const work_t *work)
{
    const delivery_t *delivery = work->subject;
    int component = (int)work->scalars[0], field = delivery->first_field + component;
    const array_shape_t *shape = plan_shape(&work->tasks->plan, field);
    const double *values = delivery->values + component * region_count(delivery->box);
    box_t points = points_of(work->tasks, work->block, delivery);
    int i = points.along[AXIS_I].begin;
    FOR_EACH_ROW (j, k, points)
        copy_row(work->tasks->plan.graph->fields.items[field].type, work->buffers[0],
                 storage_offset(shape, work->block->box) + i + j * shape->stride[AXIS_J] +
                     k * shape->stride[AXIS_K],
                 values + box_position(delivery->box, i, j, k), range_count(points.along[AXIS_I]));
    return true;
}

static void submit_copy(tasks_t *tasks, block_t *block, const delivery_t *delivery, int field,
                        enum starpu_data_access_mode mode)
{
    starpu_data_handle_t array = *array_of(tasks, block, field);
    memory_demand(buffer_bytes_to_fetch(array));
    batch_call(tasks, block, tasks->deliveries->codelet, delivery,
               2.0 * sizeof(double) * (double)region_count(points_of(tasks, block, delivery)));
    batch_use(tasks, block, array, mode);
    batch_scalar(tasks, block, field - delivery->first_field, NULL);
    batch_guard(tasks, block, tasks->deliveries->guard, STARPU_R);
}

/* Autotuning may have changed the shapes of arrays since the spare was made. */
static void take_spare(tasks_t *tasks, block_t *block, int field)
{
    ptrdiff_t place = (ptrdiff_t)field * tasks->blocks.count + (block - tasks->blocks.items);
    starpu_data_handle_t *spare = &tasks->deliveries->spares[place];
    starpu_data_handle_t *array = array_of(tasks, block, field), old = *array;
    if (*spare && starpu_data_get_size(*spare) != starpu_data_get_size(old)) {
        array_destroy(tasks, *spare);
        *spare = NULL;
    }
    *array = *spare ? *spare : array_create(tasks, block, tasks->plan.graph->buffer_of[field]);
    *spare = old;
    constant_halos_forget(*array);
}

typedef struct upload {
    starpu_data_handle_t array;
    int node;
} upload_t;

static void end_upload(void *argument)
{
    upload_t *upload = argument;
    starpu_data_release_on_node(upload->array, upload->node);
    free(upload);
}

/* StarPU would start it only once the first kernel that needs it is ready. Its prefetches do not
 * wait for earlier tasks, but an acquisition does. */
static void start_upload(tasks_t *tasks, const block_t *block, int field)
{
    upload_t *upload = malloc(sizeof(*upload));
    if (!upload)
        return;
    *upload = (upload_t){*array_of(tasks, block, field),
                         (int)starpu_worker_get_memory_node((unsigned)block->gpu_worker)};
    batch_flush_block(tasks, block);
    starpu_data_acquire_on_node_cb(upload->array, upload->node, STARPU_R, end_upload, upload);
}

/* A host model's array must stay among those of its field, so it has no spare. */
static void deliver_to_block(tasks_t *tasks, block_t *block, const delivery_t *delivery, int field)
{
    bool in_place = block->on_cpu || tasks->plan.target.host_arrays;
    if (!in_place)
        take_spare(tasks, block, field);
    submit_copy(tasks, block, delivery, field, in_place ? STARPU_RW : STARPU_W);
    if (!in_place)
        start_upload(tasks, block, field);
}

/* This is no codelet, because those are skipped after a failure. */
static void conclude(void *argument)
{
    delivery_t *delivery = argument;
    starpu_data_release(((tasks_t *)delivery->engine)->deliveries->guard);
    delivery->taken(delivery);
}

void deliveries_submit(engine_t *engine, delivery_t *delivery)
{
    tasks_t *tasks = (tasks_t *)engine;
    scheduler_wake();
    if (!tasks->deliveries) {
        int count = tasks->plan.graph->program->fields.count * tasks->blocks.count;
        tasks->deliveries = ARENA_NEW(&tasks->arena, deliveries_t, 1);
        *tasks->deliveries =
            (deliveries_t){codelet_create(tasks, "forcing", copy_block, NULL), guard_create(tasks),
                           ARENA_NEW(&tasks->arena, starpu_data_handle_t, count + 1)};
    }
    FOR_EACH (block, tasks->blocks)
        for (int n = 0; n < delivery->field_count; n++)
            if (!region_is_empty(points_of(tasks, block, delivery)))
                deliver_to_block(tasks, block, delivery, delivery->first_field + n);
    batch_flush(tasks);
    delivery->engine = engine;
    starpu_data_acquire_cb(tasks->deliveries->guard, STARPU_RW, conclude, delivery);
}
