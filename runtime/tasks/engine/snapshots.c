/* The copies are always made on a CPU, so StarPU brings a GPU's arrays to main memory for them. */
#include "runtime/tasks/engine/snapshots.h"

#include <math.h>
#include <string.h>

#include "halo/nproma.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "support/memory.h"

typedef struct snapshots {
    codelet_t *codelet;
    starpu_data_handle_t guard; /* the copies share it, and their end takes it alone */
} snapshots_t;

/* The NaNs are looked for while the row is in the cache. */
static void copy_row(sundog_type type, void *to, const void *from, int count)
{
    double *doubles = memcpy(to, from, (size_t)count * (size_t)type_size(type));
    float *floats = to;
    for (int i = 0; type == SUNDOG_F64 && i < count; i++)
        if (isnan(doubles[i]))
            doubles[i] = NAN;
    for (int i = 0; type == SUNDOG_F32 && i < count; i++)
        if (isnan(floats[i]))
            floats[i] = NAN;
}

static box_t points_of(const tasks_t *tasks, const block_t *block, const snapshot_part_t *part)
{
    axes_t axes = tasks->plan.graph->fields.items[part->field].axes;
    return region_intersect(part->box, plan_part(&tasks->plan, block->number, axes, true));
}

static bool copy_block(const work_t *work)
{
    const snapshot_part_t *part = work->subject;
    const field_t *field = &work->tasks->plan.graph->fields.items[part->field];
    const array_shape_t *shape = plan_shape(&work->tasks->plan, part->field);
    box_t points = points_of(work->tasks, work->block, part);
    const host_array_t *in_pieces = nproma_array(&work->tasks->plan, part->field);
    FOR_EACH_PIECE (piece, &in_pieces, 1, points) {
        int i = piece.along[AXIS_I].begin, size = type_size(field->type);
        int64_t first = storage_offset(shape, work->block->box) + nproma_jump(in_pieces, piece) + i;
        FOR_EACH_ROW (j, k, piece) {
            int64_t from = first + j * shape->stride[AXIS_J] + k * shape->stride[AXIS_K];
            copy_row(field->type, (char *)part->values + size * box_position(part->box, i, j, k),
                     (const char *)work->buffers[0] + size * from,
                     range_count(piece.along[AXIS_I]));
        }
    }
    return true;
}

/* This is no codelet, because those are skipped after a failure. */
static void conclude(void *argument)
{
    snapshot_t *snapshot = argument;
    const tasks_t *tasks = (tasks_t *)snapshot->engine;
    starpu_data_release(tasks->snapshots->guard);
    snapshot->taken(snapshot, !tasks->failed);
}

static size_t bytes_to_fetch(const tasks_t *tasks, const snapshot_t *snapshot)
{
    size_t bytes = 0;
    for (int n = 0; n < snapshot->part_count; n++)
        if (n == 0 || snapshot->parts[n].field != snapshot->parts[n - 1].field)
            FOR_EACH (block, tasks->blocks)
                bytes += buffer_bytes_to_fetch(*array_of(tasks, block, snapshot->parts[n].field));
    return bytes;
}

void snapshots_submit(engine_t *engine, snapshot_t *snapshot)
{
    tasks_t *tasks = (tasks_t *)engine;
    memory_demand(bytes_to_fetch(tasks, snapshot));
    if (!tasks->snapshots) {
        tasks->snapshots = ARENA_NEW(&tasks->arena, snapshots_t, 1);
        *tasks->snapshots =
            (snapshots_t){codelet_create(tasks, "snapshot", copy_block, NULL), guard_create(tasks)};
    }
    for (const snapshot_part_t *part = snapshot->parts;
         part < snapshot->parts + snapshot->part_count; part++) {
        FOR_EACH (block, tasks->blocks) {
            int64_t count = region_count(points_of(tasks, block, part));
            if (!count)
                continue;
            batch_call(tasks, block, tasks->snapshots->codelet, part,
                       2.0 * sizeof(double) * (double)count);
            batch_use(tasks, block, *array_of(tasks, block, part->field), STARPU_R);
            batch_guard(tasks, block, tasks->snapshots->guard, STARPU_R);
        }
    }
    batch_flush(tasks);
    snapshot->engine = engine;
    starpu_data_acquire_cb(tasks->snapshots->guard, STARPU_RW, conclude, snapshot);
}
