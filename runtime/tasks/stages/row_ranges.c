/* StarPU runs tasks side by side only if they read a handle, so that is what the ranges declare,
 * also of what they write. Calls that do nothing, but as writers, come before and after them. */
#include "runtime/tasks/stages/row_ranges.h"

#include <math.h>

#include "runtime/tasks/scalars.h"

enum { FEWEST_POINTS = 8192 }; /* in a range of Sundog's choosing */

typedef struct ranges {
    int axis, count;
    int64_t fewest_points; /* of a call that is cut */
    block_t *parts;        /* each is the block, with a worker and a `range` of its own */
    codelet_t *fence;
} ranges_t;

void row_ranges_create(tasks_t *tasks, int count)
{
    if (tasks->on_gpu || !tasks->blocks.count)
        return;
    const block_t *block = tasks->blocks.items;
    const workers_t *workers = tasks->workers;
    int64_t fewest_points = count ? 0 : 2 * FEWEST_POINTS;
    if (!count)
        count = (int)fmin(workers->cpu_count, (double)region_count(block->box) / FEWEST_POINTS);
    int axis = range_count(block->box.along[AXIS_J]) >= count ? AXIS_J : AXIS_I;
    range_t all = block->box.along[axis];
    count = min_int(count, range_count(all));
    if (count < 2)
        return;

    ranges_t *ranges = tasks->ranges = ARENA_NEW(&tasks->arena, ranges_t, 1);
    *ranges = (ranges_t){axis, count, fewest_points, ARENA_NEW(&tasks->arena, block_t, count),

                         codelet_create(tasks, "between ranges", work_nothing, NULL)};
    for (int n = 0; n < count; n++) {
        int64_t size = range_count(all);
        ranges->parts[n] =
            (block_t){.number = block->number,
                      .box = block->box,
                      .cpu_worker = workers->cpu[n * workers->cpu_count / count],
                      .range = range_make(all.begin + (int)(size * n / count),
                                          all.begin + (int)(size * (n + 1) / count), 1)};
    }
}

static box_t confine(const ranges_t *ranges, const block_t *part, box_t points)
{
    if (range_count(part->range))
        points.along[ranges->axis] = range_intersect(points.along[ranges->axis], part->range);
    return region_is_empty(points) ? region_nothing() : points;
}

box_t row_ranges_confine(const work_t *work, box_t points)
{
    return confine(work->tasks->ranges, work->block, points);
}

static void make_call(tasks_t *tasks, block_t *block, const ranged_call_t *call, double fraction)
{
    batch_call(tasks, block, call->codelet, call->subject, fraction * call->bytes);
    batch_confine(block, call->piece);
    for (int n = 0; n < call->buffer_count; n++)
        batch_use(tasks, block, call->buffers[n].handle,
                  range_count(block->range) ? STARPU_R : call->buffers[n].mode);

    if (call->node)
        scalars_pass(tasks, block, call->node);
}

static void fence(tasks_t *tasks, block_t *block, const ranged_call_t *call)
{
    batch_call(tasks, block, tasks->ranges->fence, NULL, 0);
    for (int n = 0; n < call->buffer_count; n++)
        if (call->buffers[n].mode & STARPU_W)
            batch_use(tasks, block, call->buffers[n].handle, STARPU_RW);
}

void row_ranges_call(tasks_t *tasks, block_t *block, const ranged_call_t *call)
{
    const ranges_t *ranges = tasks->ranges;
    if (!ranges || !axes_have(call->axes, ranges->axis) ||
        region_count(call->points) < ranges->fewest_points) {
        make_call(tasks, block, call, 1);
        return;
    }
    fence(tasks, block, call);
    batch_flush(tasks);
    for (block_t *part = ranges->parts; part < ranges->parts + ranges->count; part++) {
        double points = (double)region_count(confine(ranges, part, call->points));
        if (points > 0) {
            make_call(tasks, part, call, points / (double)region_count(call->points));
            batch_flush_block(tasks, part);
        }
    }
    fence(tasks, block, call);
}
