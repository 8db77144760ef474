#include "runtime/tasks/launch.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "halo/nproma.h"

static sd_bounds bounds_of(const kernel_call_t *call)
{
    const range_t *along = call->box.along;
    int begin = along[AXIS_I].begin;
    return (sd_bounds){begin,
                       along[AXIS_I].end,
                       along[AXIS_J].begin,
                       along[AXIS_J].end,
                       along[AXIS_K].begin,
                       along[AXIS_K].end,
                       begin - (begin - call->first_column) % ROW_ALIGNMENT,
                       call->first_row};
}

void launch_locate_arrays(const plan_t *plan, const kernel_t *kernel, box_t block, void **arrays)
{
    for (int n = 0; n < kernel->fields.count; n++) {
        int field = kernel->fields.items[n];
        if (field >= 0)
            arrays[n] = (char *)arrays[n] + storage_offset(plan_shape(plan, field), block) *
                                                type_size(plan->graph->fields.items[field].type);
    }
}

/* ---- CPU ---- */

static void call_function(const kernel_call_t *call)
{
    sd_bounds bounds = bounds_of(call);
    ((cpu_function_t *)call->code->function)(&bounds, call->arrays, call->uniforms);
}

static void call_for_each_piece(const kernel_call_t *call)
{
    const kernel_t *kernel = call->kernel;
    int count = kernel->fields.count;
    const host_array_t *wrapped[count + 1];
    void *arrays[count + MOST_REDUCTIONS];
    memcpy(arrays, call->arrays, sizeof(void *) * (size_t)(count + kernel->reductions.count));
    for (int n = 0; n < count; n++)
        wrapped[n] = nproma_array(call->plan, kernel->fields.items[n]);
    kernel_call_t part = *call;
    part.arrays = arrays;
    FOR_EACH_PIECE (piece, wrapped, count, call->box) {
        for (int n = 0; n < count; n++)
            if (wrapped[n])
                arrays[n] = (char *)call->arrays[n] +
                            nproma_jump(wrapped[n], piece) * type_size(wrapped[n]->array.type);
        part.box = piece;
        call_function(&part);
    }
}

void launch_on_cpu(const kernel_call_t *call)
{
    if (call->plan && call->plan->host_arrays && call->plan->host_arrays->any_in_pieces)
        call_for_each_piece(call);
    else
        call_function(call);
}

/* ---- GPU ---- */

/* Along a strided axis, a thread block takes up to so many tiles, if that leaves so many thread
 * blocks for each multiprocessor. */
enum { STRIDED_TILES = 4, STRIDED_BLOCKS = 8 };

static unsigned divide_up(int count, int64_t size)
{
    return (unsigned)((count + size - 1) / size);
}

/* Into how many tiles to cut an axis along which threads march. Thread blocks run in waves, so a
 * few too many cost as much as a whole wave more. */
static unsigned count_tiles(const launch_t *launch, int axis, int length, double across,
                            double wave)
{
    enum { TRIALS = 4 };
    double fewest = divide_up(length, launch->tile[axis]), best = fewest, least = INFINITY;
    for (int more = 0; more < TRIALS; more++) {
        double waves = ceil(fewest * across / wave) + more;
        double tiles = fmin(floor(waves * wave / across), min_int(length, MOST_GROUPS));
        double time = waves * (ceil(length / tiles) + launch->warm_up + 1);
        best = time < least ? tiles : best;
        least = fmin(least, time);
    }
    return divide_up(length, divide_up(length, (int64_t)best));
}

static gpu_shape_t shape_for(const kernel_call_t *call, const sd_bounds *bounds,
                             const gpu_facts_t *gpu)
{
    const launch_t *launch = &call->code->source->launch;
    gpu_shape_t shape = {
        .grid = {divide_up(bounds->i_end - bounds->i_aligned, launch->tile[AXIS_I]),
                 divide_up(bounds->j_end - bounds->j_begin, launch->tile[AXIS_J]),
                 divide_up(bounds->k_end - bounds->k_begin, launch->tile[AXIS_K])},
        .threads = {(unsigned)launch->threads[0], (unsigned)launch->threads[1], 1},
        .shared_bytes = (unsigned)launch->shared_bytes};
    double blocks = (double)shape.grid[0] * shape.grid[1] * shape.grid[2];
    int tiles = (int)fmin(ceil(blocks / (STRIDED_BLOCKS * gpu->multiprocessors)), STRIDED_TILES);
    FOR_EACH_AXIS (axis, launch->marched)
        shape.grid[axis] = count_tiles(
            launch, axis,
            axis == AXIS_J ? bounds->j_end - bounds->j_begin : bounds->k_end - bounds->k_begin,
            blocks / shape.grid[axis],
            call->code->source->variant.occupancy * gpu->multiprocessors);
    FOR_EACH_AXIS (axis, launch->strided)
        shape.grid[axis] =
            (unsigned)min_int((int)divide_up((int)shape.grid[axis], tiles), MOST_GROUPS);
    return shape;
}

bool launch_on_gpu(const kernel_call_t *call, const gpu_facts_t *gpu, void *stream)
{
    const kernel_t *kernel = call->kernel;
    sd_bounds bounds;
    gpu_argument_t arguments[1 + kernel_array_count(kernel) + kernel->uniforms.count +
                             kernel->scalar_code.given_count];
    int count = 0;
    arguments[count++] = GPU_VALUE(bounds);
    for (int n = 0; n < kernel_array_count(kernel); n++)
        arguments[count++] = GPU_ARRAY(call->arrays[n]);
    for (int n = 0; n < kernel->uniforms.count; n++)
        if (!kernel_computes_uniform(kernel, n))
            arguments[count++] = GPU_VALUE(call->uniforms[n]);
    for (int n = 0; n < kernel->scalar_code.given_count; n++)
        arguments[count++] = GPU_VALUE(call->givens[n]);

    const launch_t *launch = &call->code->source->launch;
    const sd_bounds all = bounds_of(call);
    int64_t rows = launch->strided ? INT_MAX : (int64_t)MOST_GROUPS * launch->tile[AXIS_J];
    int64_t levels = (int64_t)MOST_GROUPS * launch->tile[AXIS_K];
    for (int64_t k = all.k_begin; k < all.k_end; k += levels) {
        for (int64_t j = all.j_begin; j < all.j_end; j += rows) {
            bounds = all;
            bounds.j_begin = (int)j;
            bounds.j_end = j + rows < all.j_end ? (int)(j + rows) : all.j_end;
            bounds.k_begin = (int)k;
            bounds.k_end = k + levels < all.k_end ? (int)(k + levels) : all.k_end;
            gpu_shape_t shape = shape_for(call, &bounds, gpu);
            if (!gpu_launch(call->code->function, &shape, arguments, count, stream))
                return false;
        }
    }
    return true;
}

/* ---- Copies on a GPU ---- */

static gpu_shape_t shape_for_copies(const gpu_facts_t *gpu, const sd_copy *copies, int count)
{
    enum { THREADS = 256, MOST_THREAD_BLOCKS = 1024 };
    int threads = min_int(THREADS, gpu->most_threads);
    double points = 1;
    for (const sd_copy *copy = copies; copy < copies + count; copy++)
        points = fmax(points, (double)copy->count[0] * copy->count[1] * copy->count[2]);
    return (gpu_shape_t){
        .grid = {(unsigned)fmin(ceil(points / threads), MOST_THREAD_BLOCKS), (unsigned)count, 1},
        .threads = {(unsigned)threads, 1, 1}};
}

static bool launch_opencl_copies(const tasks_t *tasks, const sd_copy *copies, int count,
                                 void *queue)
{
    gpu_argument_t arguments[3 * SD_OPENCL_BATCH], *argument = arguments;
    for (int n = 0; n < SD_OPENCL_BATCH; n++) {
        const sd_copy *copy = &copies[n < count ? n : 0];
        *argument++ = GPU_VALUE(*copy);
        *argument++ = GPU_ARRAY(copy->to);
        *argument++ = GPU_ARRAY(copy->from);
    }
    gpu_shape_t shape = shape_for_copies(&tasks->gpu, copies, count);
    return gpu_launch(tasks->modules->copy, &shape, arguments, COUNT_OF(arguments), queue);
}

bool launch_copies(const tasks_t *tasks, const sd_batch *batch, int count, void *stream)
{
    if (tasks->gpu.kind == GPU_CUDA) {
        gpu_shape_t shape = shape_for_copies(&tasks->gpu, batch->copies, count);
        return gpu_launch(tasks->modules->copy, &shape, &GPU_VALUE(*batch), 1, stream);
    }
    for (int first = 0; first < count; first += SD_OPENCL_BATCH)
        if (!launch_opencl_copies(tasks, &batch->copies[first],
                                  min_int(SD_OPENCL_BATCH, count - first), stream))
            return false;
    return true;
}

bool launch_listed_copy(const tasks_t *tasks, const listed_copy_t *copy, void *stream)
{
    unsigned threads =
        tasks->gpu.kind == GPU_CUDA ? SD_LISTED_THREADS_CUDA : SD_LISTED_THREADS_OPENCL;
    int64_t words = (int64_t)copy->sizes.count * copy->sizes.words;
    gpu_shape_t shape = {.grid = {(unsigned)((words + threads - 1) / threads), 1, 1},
                         .threads = {threads, 1, 1}};
    gpu_argument_t arguments[] = {GPU_VALUE(copy->sizes), GPU_ARRAY(copy->array),
                                  GPU_ARRAY(copy->message), GPU_ARRAY(copy->list)};
    return gpu_launch(tasks->modules->copy_listed, &shape, arguments, COUNT_OF(arguments), stream);
}
