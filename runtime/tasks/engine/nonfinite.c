#include "runtime/tasks/engine/nonfinite.h"

#include <string.h>

#include "halo/nproma.h"
#include "runtime/gpu/stage_memory.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/modules.h"
#include "stencils/device/nonfinite.h"

enum {
    STRETCH_WORDS = 64,      /* of four bytes, which a CPU tests at once */
    THREAD_BLOCKS = 1 << 13, /* enough to fill any GPU */
    MARKING_RUN = 16,        /* points of a GPU's thread, which then needs fewer atomic sums */
    FETCHED_WORDS = 1 << 14  /* of a bitmap, that come from a GPU at once */
};

typedef struct nonfinite {
    codelet_t *scan;
    starpu_data_handle_t *results; /* scratch for each block, with room for any field */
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

static point_map_t *map_of(const work_t *work)
{
    return (point_map_t *)work->subject;
}

static int value_words(const work_t *work)
{
    return type_size(work->tasks->plan.graph->fields.items[map_of(work)->field].type) / 4;
}

static int64_t words_of(const work_t *work)
{
    return bitmap_words(points_of(work->tasks, work->block, map_of(work)->field));
}

static sd_scan scan_of(const work_t *work)
{
    int field = map_of(work)->field;
    const plan_t *plan = &work->tasks->plan;
    const array_shape_t *shape = plan_shape(plan, field);
    box_t points = points_of(work->tasks, work->block, field);
    int words = value_words(work);
    sd_scan scan = {.first = (storage_offset(shape, work->block->box) + 1) * words - 1,
                    .exponent = words == 2 ? 0x7ff00000 : 0x7f800000};
    const int64_t bit_strides[] = {1, range_count(points.along[AXIS_I]), 64 * level_words(points)};
    bool by_levels = shape->stride[AXIS_K] == 1 && range_count(points.along[AXIS_K]) > 1;
    int fastest = by_levels && !nproma_array(plan, field) ? AXIS_K : AXIS_I;
    for (int loop = 0; loop < AXIS_COUNT; loop++) {
        int axis = (fastest + loop) % AXIS_COUNT;
        scan.count[loop] = range_count(points.along[axis]);
        scan.stride[loop] = shape->stride[axis] * words;
        scan.bit_stride[loop] = bit_strides[axis];
        scan.first += points.along[axis].begin * scan.stride[loop];
    }
    return scan;
}

/* Adds a block's digest to its map, and tells whether the map needs its bitmap too. Only a rank's
 * sole block can know that an older map is the same. */
static bool note_digest(const work_t *work, sd_digest digest)
{
    point_map_t *map = map_of(work);
    map->count += (int64_t)digest.count;
    map->hash += digest.hash;
    if (!digest.count || work->tasks->blocks.count > 1)
        return digest.count;
    for (const point_map_t *older = map->older; older; older = older->older)
        if (older->count == map->count && older->hash == map->hash && !older->same)
            map->same = older;
    return !map->same;
}

/* Adds a part of a block's bitmap to its map. The pages of the map that get no bit stay untouched.
 */
static void note_words(const work_t *work, const sd_u64 *words, int64_t first, int64_t count)
{
    point_map_t *map = map_of(work);
    int64_t width = level_words(points_of(work->tasks, work->block, map->field));
    uint64_t *level = map->words + words_before(work->tasks, work->block, map->field) +
                      first / width * map->level_words;
    for (int64_t n = 0, place = first % width; n < count; n++, place++) {
        if (place == width) {
            place = 0;
            level += map->level_words;
        }
        if (words[n])
            level[place] |= words[n];
    }
}

/* ---- On a CPU ---- */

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
static sd_digest scan_row(const sd_scan *scan, const unsigned *row, sd_u64 *bitmap,
                          int64_t first_bit, sd_digest digest)
{
    int words = STRETCH_WORDS / scan->run;
    bool has_stretches = scan->stride[0] == words && scan->count[0] >= scan->run;
    for (int begin = 0; begin < scan->count[0]; begin += scan->run) {
        int64_t tested = min_int(begin, scan->count[0] - scan->run);
        if (!has_stretches || !is_finite(row + (tested * words + 1 - words), scan->exponent, words))
            digest = sd_scan_run(*scan, row, bitmap, first_bit, begin, digest);
    }
    return digest;
}

/* Puts a row of a host array that is in pieces together, and gives the place of its first exponent.
 */
static const unsigned *join_pieces(const host_array_t *wrapped, const unsigned *row, int j,
                                   unsigned *joined)
{
    int64_t words = type_size(wrapped->array.type) / 4;
    box_t points = wrapped->points;
    points.along[AXIS_J] = range_shift(range_make(j, j + 1, 1), points.along[AXIS_J].begin);
    FOR_EACH_PIECE (piece, &wrapped, 1, points) {
        int64_t first = piece.along[AXIS_I].begin - points.along[AXIS_I].begin;
        memcpy(joined + first * words, row + (first + nproma_jump(wrapped, piece) - 1) * words + 1,
               sizeof(unsigned) * (size_t)(range_count(piece.along[AXIS_I]) * words));
    }
    return joined + words - 1;
}

static bool scan_on_cpu(const work_t *work)
{
    sd_scan scan = scan_of(work);
    scan.run = STRETCH_WORDS / value_words(work);
    scan.marks = 1;
    const unsigned *array = work->buffers[0];
    sd_u64 *bitmap = memset(work->buffers[1], 0, sizeof(sd_u64) * (size_t)words_of(work));
    sd_digest digest = {0};
    const host_array_t *in_pieces =
        nproma_array(&work->tasks->plan, ((const point_map_t *)work->subject)->field);
    arena_t scratch = {0};
    unsigned *joined = in_pieces ? ARENA_NEW(&scratch, unsigned, 2L * scan.count[0]) : NULL;
    for (int64_t outer = 0; outer < scan.count[2]; outer++) {
        for (int middle = 0; middle < scan.count[1]; middle++) {
            const unsigned *row =
                array + (scan.first + middle * scan.stride[1] + outer * scan.stride[2]);
            digest =
                scan_row(&scan, in_pieces ? join_pieces(in_pieces, row, middle, joined) : row,
                         bitmap, middle * scan.bit_stride[1] + outer * scan.bit_stride[2], digest);
        }
    }
    arena_free(&scratch);
    if (note_digest(work, digest))
        note_words(work, bitmap, 0, words_of(work));
    return true;
}

/* ---- On a GPU ---- */

static bool launch_scan(const work_t *work, bool marks)
{
    sd_scan scan = scan_of(work);
    scan.run = marks ? MARKING_RUN : 1;
    scan.marks = marks;
    int64_t rows = (int64_t)scan.count[1] * scan.count[2];
    int across = rows < THREAD_BLOCKS ? (int)rows : THREAD_BLOCKS;
    int along =
        min_int((scan.count[0] - 1) / (SD_SCAN_THREADS * scan.run) + 1, THREAD_BLOCKS / across);
    gpu_shape_t shape = {.grid = {(unsigned)across, (unsigned)along, 1},
                         .threads = {SD_SCAN_THREADS, 1, 1}};
    gpu_argument_t arguments[] = {GPU_VALUE(scan), GPU_ARRAY(work->buffers[0]),
                                  GPU_ARRAY(work->buffers[1])};
    int64_t words = SD_DIGEST_WORDS + (marks ? words_of(work) : 0);
    return gpu_zero(work->buffers[1], sizeof(sd_u64) * (size_t)words, work->stream) &&
           gpu_launch(work->tasks->modules->mark_nonfinite, &shape, arguments, COUNT_OF(arguments),
                      work->stream) &&
           gpu_wait(work->stream);
}

static bool fetch(const work_t *work, int64_t first, int64_t count, void *into)
{
    size_t bytes = sizeof(sd_u64) * (size_t)count;
    const stage_rows_t rows = {gpu_buffer(work->buffers[1]),
                               sizeof(sd_u64) * (size_t)first,
                               bytes,
                               into,
                               bytes,
                               bytes,
                               .count = 1,
                               .to_host = true};
    return gpu_stage_device(work->tasks->gpu.kind)->copy(work->stream, &rows);
}

static bool fetch_bitmap(const work_t *work)
{
    sd_u64 words[FETCHED_WORDS];
    for (int64_t first = 0, end = words_of(work); first < end; first += FETCHED_WORDS) {
        int64_t count = end - first < FETCHED_WORDS ? end - first : FETCHED_WORDS;
        if (!fetch(work, SD_DIGEST_WORDS + first, count, words))
            return false;
        note_words(work, words, first, count);
    }
    return true;
}

static bool scan_on_gpu(const work_t *work)
{
    sd_digest parts[SD_SCAN_THREADS], digest = {0};
    if (!launch_scan(work, false) || !fetch(work, 0, SD_DIGEST_WORDS, parts))
        return false;
    for (int n = 0; n < SD_SCAN_THREADS; n++) {
        digest.count += parts[n].count;
        digest.hash += parts[n].hash;
    }
    return !note_digest(work, digest) || (launch_scan(work, true) && fetch_bitmap(work));
}

/* ---- Submitting ---- */

static nonfinite_t *nonfinite_create(tasks_t *tasks)
{
    nonfinite_t *nonfinite = ARENA_NEW(&tasks->arena, nonfinite_t, 1);
    *nonfinite = (nonfinite_t){codelet_create(tasks, "find NaNs", scan_on_cpu, scan_on_gpu),
                               ARENA_NEW(&tasks->arena, starpu_data_handle_t, tasks->blocks.count)};
    for (int n = 0; n < tasks->blocks.count; n++) {
        int64_t most = 0;
        for (int field = 0; field < tasks->plan.graph->program->fields.count; field++) {
            int64_t words = bitmap_words(points_of(tasks, &tasks->blocks.items[n], field));
            most = words > most ? words : most;
        }
        nonfinite->results[n] =
            buffer_create(tasks, sizeof(sd_u64) * (size_t)(SD_DIGEST_WORDS + most), false);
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
        starpu_data_handle_t results = tasks->nonfinite->results[block - tasks->blocks.items];
        if (points == 0)
            continue;
        batch_call(tasks, block, tasks->nonfinite->scan, map, points * sizeof(double));
        batch_use(tasks, block, *array_of(tasks, block, map->field), STARPU_R);
        batch_use(tasks, block, results, STARPU_W);
    }
    batch_flush(tasks);
}
