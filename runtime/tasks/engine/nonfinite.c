#include "runtime/tasks/engine/nonfinite.h"

#include <string.h>

#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/modules.h"
#include "stencils/device/nonfinite.h"

enum { STRETCH_WORDS = 64 }; /* of four bytes, which a CPU tests at once */

typedef struct nonfinite {
    codelet_t *scan, *collect;
    starpu_data_handle_t *bitmaps; /* for each block, with room for any field */
} nonfinite_t;

static box_t points_of(const tasks_t *tasks, const block_t *block, int field)
{
    return plan_part(&tasks->plan, block->number, tasks->plan.graph->fields.items[field].axes,
                     true);
}

/* In a level of a map, each block has whole words, in the order of the blocks. */
static int64_t level_words(box_t points)
{
    return (region_count(region_project(points, AXES_HORIZONTAL)) + 63) / 64;
}

static int64_t bitmap_words(box_t points)
{
    return level_words(points) * range_count(points.along[AXIS_K]);
}

static int64_t words_before(const tasks_t *tasks, const block_t *end, int field)
{
    int64_t words = 0;
    for (const block_t *block = tasks->blocks.items; block != end; block++)
        words += level_words(points_of(tasks, block, field));
    return words;
}

int64_t nonfinite_level_words(engine_t *engine, int field)
{
    const tasks_t *tasks = (tasks_t *)engine;
    return tasks->blocks.count
               ? words_before(tasks, tasks->blocks.items + tasks->blocks.count, field)
               : 0;
}

/* ---- On a worker ---- */

static int value_words(const work_t *work)
{
    int field = ((const point_map_t *)work->subject)->field;
    return type_size(work->tasks->plan.graph->fields.items[field].type) / 4;
}

static sd_scan scan_of(const work_t *work)
{
    int field = ((const point_map_t *)work->subject)->field;
    const plan_t *plan = &work->tasks->plan;
    const array_shape_t *shape = plan_shape(plan, field);
    box_t points = points_of(work->tasks, work->block, field);
    int words = value_words(work);
    sd_scan scan = {.first = (storage_offset(shape, work->block->box) + 1) * words - 1,
                    .flag = bitmap_words(points),
                    .exponent = words == 2 ? 0x7ff00000 : 0x7f800000};
    const int64_t bit_strides[] = {1, range_count(points.along[AXIS_I]), 64 * level_words(points)};
    int fastest =
        shape->stride[AXIS_K] == 1 && range_count(points.along[AXIS_K]) > 1 ? AXIS_K : AXIS_I;
    for (int loop = 0; loop < AXIS_COUNT; loop++) {
        int axis = (fastest + loop) % AXIS_COUNT;
        scan.count[loop] = range_count(points.along[axis]);
        scan.stride[loop] = shape->stride[axis] * words;
        scan.bit_stride[loop] = bit_strides[axis];
        scan.first += points.along[axis].begin * scan.stride[loop];
    }
    return scan;
}

/* Whether a stretch of the array, from the start of a value, is all finite. The even words of
 * doubles hold no exponent. */
static bool is_finite(const unsigned *stretch, unsigned exponent, int words)
{
    typedef unsigned vector_t __attribute__((vector_size(4 * sizeof(unsigned))));
    vector_t found = {0}, next;
#pragma GCC unroll 16
    for (int n = 0; n < STRETCH_WORDS; n += 4) {
        memcpy(&next, stretch + n, sizeof(next));
        found |= (vector_t)((next & exponent) == exponent);
    }
    return !(found[1] | found[3] | (words == 1 ? found[0] | found[2] : 0));
}

/* Only the stretches that are not all finite are scanned point by point. The test of the last one
 * reaches back, so that it stays within the row. */
static void scan_row(sd_scan scan, int words, const unsigned *array, sd_u64 *bitmap, int64_t row)
{
    int length = STRETCH_WORDS / words, count = scan.count[0];
    bool has_stretches = scan.stride[0] == words && count >= length;
    const unsigned *start = array + (scan.first + 1 - words + row % scan.count[1] * scan.stride[1] +
                                     row / scan.count[1] * scan.stride[2]);
    for (int begin = 0; begin < count; begin += length) {
        scan.count[0] = min_int(begin + length, count);
        if (!has_stretches ||
            !is_finite(start + (scan.count[0] - length) * scan.stride[0], scan.exponent, words))
            sd_scan_row(scan, array, bitmap, row, begin, 1);
    }
}

static bool scan_on_cpu(const work_t *work)
{
    sd_scan scan = scan_of(work);
    memset(work->buffers[1], 0, sizeof(sd_u64) * (size_t)(scan.flag + 1));
    for (int64_t row = 0; row < (int64_t)scan.count[1] * scan.count[2]; row++)
        scan_row(scan, value_words(work), work->buffers[0], work->buffers[1], row);
    return true;
}

static bool scan_on_gpu(const work_t *work)
{
    enum { THREAD_BLOCKS = 1 << 14 }; /* enough to fill any GPU */
    sd_scan scan = scan_of(work);
    int64_t rows = (int64_t)scan.count[1] * scan.count[2];
    int across = rows < THREAD_BLOCKS ? (int)rows : THREAD_BLOCKS;
    int along = min_int((scan.count[0] - 1) / SD_SCAN_THREADS + 1, THREAD_BLOCKS / across);
    gpu_shape_t shape = {.grid = {(unsigned)across, (unsigned)along, 1},
                         .threads = {SD_SCAN_THREADS, 1, 1}};
    gpu_argument_t arguments[] = {GPU_VALUE(scan), GPU_ARRAY(work->buffers[0]),
                                  GPU_ARRAY(work->buffers[1])};
    return gpu_zero(work->buffers[1], sizeof(sd_u64) * (size_t)(scan.flag + 1), work->stream) &&
           gpu_launch(work->tasks->modules->mark_nonfinite, &shape, arguments, COUNT_OF(arguments),
                      work->stream);
}

static bool collect(const work_t *work)
{
    point_map_t *map = (point_map_t *)work->subject;
    box_t points = points_of(work->tasks, work->block, map->field);
    const sd_u64 *bitmap = work->buffers[0];
    if (!bitmap[bitmap_words(points)])
        return true;
    map->any = true;
    uint64_t *level = map->words + words_before(work->tasks, work->block, map->field);
    for (int k = 0; k < map->levels; k++, level += map->level_words)
        for (int64_t n = 0, count = level_words(points); n < count; n++)
            level[n] |= *bitmap++;
    return true;
}

/* ---- Submitting ---- */

static nonfinite_t *nonfinite_create(tasks_t *tasks)
{
    nonfinite_t *nonfinite = ARENA_NEW(&tasks->arena, nonfinite_t, 1);
    *nonfinite = (nonfinite_t){codelet_create(tasks, "find NaNs", scan_on_cpu, scan_on_gpu),
                               codelet_create(tasks, "note NaNs", collect, NULL),
                               ARENA_NEW(&tasks->arena, starpu_data_handle_t, tasks->blocks.count)};
    for (int n = 0; n < tasks->blocks.count; n++) {
        int64_t most = 0;
        for (int field = 0; field < tasks->plan.graph->program->fields.count; field++) {
            int64_t words = bitmap_words(points_of(tasks, &tasks->blocks.items[n], field));
            most = words > most ? words : most;
        }
        nonfinite->bitmaps[n] = buffer_create(tasks, sizeof(sd_u64) * (size_t)(most + 1), false);
    }
    return nonfinite;
}

void nonfinite_mark(engine_t *engine, point_map_t *map)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (!tasks->nonfinite)
        tasks->nonfinite = nonfinite_create(tasks);
    scheduler_wake();
    FOR_EACH (block, tasks->blocks) {
        double points = (double)region_count(points_of(tasks, block, map->field));
        starpu_data_handle_t bitmap = tasks->nonfinite->bitmaps[block - tasks->blocks.items];
        if (points == 0)
            continue;
        batch_call(tasks, block, tasks->nonfinite->scan, map, points * sizeof(double));
        batch_use(tasks, block, *array_of(tasks, block, map->field), STARPU_R);
        batch_use(tasks, block, bitmap, STARPU_W);
        batch_call(tasks, block, tasks->nonfinite->collect, map, 0);
        batch_use(tasks, block, bitmap, STARPU_R);
    }
    batch_flush(tasks);
}
