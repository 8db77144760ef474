#include "runtime/tasks/arrays.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "explain/rank_memory.h"
#include "halo/nproma.h"
#include "runtime/gpu/gpu.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/batch.h"
#include "support/memory.h"

enum {
    UNIT = 4096, /* StarPU counts elements in 32 bits, so it is told of large ones */
    HUGE_PAGE = 2 << 20,

    /* Arrays start at different places within a page, or the same point of each field would fall
     * in the same cache set. */
    STAGGER = 9 * 128,
    STAGGER_PERIOD = 64,
    SMALL_ARRAY = 256 << 10 /* below this, whole pages of stagger would be much of its memory */
};

static starpu_data_handle_t keep(tasks_t *tasks, allocation_t allocation, void *home, size_t count,
                                 size_t size)
{
    memory_take(rank_memory_of_handle());
    starpu_vector_data_register(&allocation.handle, home ? STARPU_MAIN_RAM : -1, (uintptr_t)home,
                                (uint32_t)count, size);
    LIST_PUSH(&tasks->arena, tasks->allocations, allocation);
    return allocation.handle;
}

starpu_data_handle_t buffer_create(tasks_t *tasks, size_t bytes, bool for_mpi)
{
    size_t words = (bytes + sizeof(double) - 1) / sizeof(double);
    void *home = NULL;
    if (for_mpi) {
        memory_take(words * sizeof(double));
        if (starpu_malloc(&home, words * sizeof(double)) != 0)
            memory_exhausted(bytes);
    }
    return keep(tasks, (allocation_t){.pinned = home, .bytes = words * sizeof(double)}, home, words,
                sizeof(double));
}

starpu_data_handle_t buffer_of_plan(tasks_t *tasks, size_t bytes, bool for_mpi)
{
    starpu_data_handle_t buffer = buffer_create(tasks, bytes, for_mpi);
    tasks->allocations.items[tasks->allocations.count - 1].of_plan = true;
    return buffer;
}

starpu_data_handle_t buffer_of_numbers(tasks_t *tasks, const int_list_t *numbers)
{
    return keep(tasks, (allocation_t){.of_plan = true}, numbers->items, (size_t)numbers->count,
                sizeof(int));
}

size_t buffer_bytes_to_fetch(starpu_data_handle_t buffer)
{
    size_t bytes = starpu_data_get_size(buffer);
    return bytes < SMALL_ARRAY || starpu_data_test_if_allocated_on_node(buffer, STARPU_MAIN_RAM)
               ? 0
               : bytes;
}

/* A GPU's worker makes the transfer, and may be asleep. */
void *buffer_acquire(starpu_data_handle_t buffer, enum starpu_data_access_mode mode)
{
    memory_demand(buffer_bytes_to_fetch(buffer));
    scheduler_wake();
    starpu_data_acquire_on_node(buffer, STARPU_MAIN_RAM, mode);
    return starpu_data_handle_to_pointer(buffer, STARPU_MAIN_RAM);
}

starpu_data_handle_t guard_create(tasks_t *tasks)
{
    allocation_t guard = {0};
    memory_take(rank_memory_of_handle());
    starpu_void_data_register(&guard.handle);
    LIST_PUSH(&tasks->arena, tasks->allocations, guard);
    return guard.handle;
}

/* StarPU allocates it. It would also keep the memory afterwards for an array of the same size, but
 * another plan's arrays have other sizes, and a host model may need that memory. */
static starpu_data_handle_t array_on_gpu(tasks_t *tasks, size_t units)
{
    static struct starpu_data_interface_ops uncached;
    if (!uncached.dontcache) {
        uncached = starpu_interface_vector_ops;
        uncached.dontcache = 1;
    }
    struct starpu_vector_interface vector = {.id = STARPU_VECTOR_INTERFACE_ID,
                                             .nx = (uint32_t)units,
                                             .elemsize = UNIT,
                                             .allocsize = units * UNIT};
    allocation_t allocation = {0};
    memory_take(rank_memory_of_handle());
    starpu_data_register(&allocation.handle, -1, &vector, &uncached);
    LIST_PUSH(&tasks->arena, tasks->allocations, allocation);
    return allocation.handle;
}

/* On a CPU, an array's pages are placed by the first worker to touch them. */
static starpu_data_handle_t array_allocate(tasks_t *tasks, const block_t *block, int buffer,
                                           size_t bytes)
{
    size_t units = (bytes + UNIT - 1) / UNIT;
    if (!block->on_cpu)
        return array_on_gpu(tasks, units);
    size_t place = (size_t)(block - tasks->blocks.items) * (size_t)tasks->plan.graph->buffers.count;
    size_t lead = (place + (size_t)buffer) % STAGGER_PERIOD * STAGGER;
    if (bytes < SMALL_ARRAY)
        lead %= UNIT;

    /* A kernel streams only outputs that are aligned alike, and swaps mix these with host arrays.
     */
    const host_array_t *wrapped = host_array_of_buffer(&tasks->plan, buffer);
    lead += wrapped ? (uintptr_t)wrapped->array.data % LINE_BYTES : 0;
    allocation_t allocation = {.bytes = lead + units * UNIT};
    allocation.mapping =
        mmap(NULL, allocation.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (allocation.mapping == MAP_FAILED) {
        fail("cannot get %s of memory for a field: %s",
             bytes_in_words(&tasks->arena, (double)bytes), strerror(errno));
        return NULL;
    }
    if (bytes >= HUGE_PAGE)
        madvise(allocation.mapping, allocation.bytes, MADV_HUGEPAGE);

    /* The stage check forks, which would take time for each page and split the huge ones. */
    madvise(allocation.mapping, allocation.bytes, MADV_DONTFORK);
    return keep(tasks, allocation, (char *)allocation.mapping + lead, units, UNIT);
}

static size_t subject_bytes(const work_t *work)
{
    return plan_array_bytes(&work->tasks->plan, *(const int *)work->subject);
}

static bool clear_on_cpu(const work_t *work)
{
    memset(work->buffers[0], 0, subject_bytes(work));
    return true;
}

static bool clear_on_gpu(const work_t *work)
{
    return gpu_zero(work->buffers[0], subject_bytes(work), work->stream);
}

starpu_data_handle_t array_create(tasks_t *tasks, block_t *block, int buffer)
{
    const int *field = &tasks->plan.graph->buffers.items[buffer];
    size_t bytes = plan_array_bytes(&tasks->plan, *field);
    starpu_data_handle_t array = array_allocate(tasks, block, buffer, bytes);
    if (array) {
        batch_call(tasks, block, tasks->clear, field, (double)bytes);
        batch_use(tasks, block, array, STARPU_W);
    }
    return array;
}

/* A handle on a host array, if the buffer starts in one; else NULL. */
static starpu_data_handle_t host_register(tasks_t *tasks, int buffer)
{
    const host_arrays_t *host_arrays = tasks->plan.host_arrays;
    for (int n = 0; host_arrays && n < host_arrays->arrays.count; n++) {
        const host_array_t *wrapped = &host_arrays->arrays.items[n];
        if (!host_array_in_place(wrapped) || tasks->plan.graph->buffer_of[wrapped->field] != buffer)
            continue;

        /* In main memory StarPU never moves it, so a count that its 32 bits cut short is harmless.
         */
        const sundog_host_array *array = &wrapped->array;
        int node = array->on_gpu
                       ? (int)starpu_worker_get_memory_node((unsigned)tasks->workers->gpu[0])
                       : STARPU_MAIN_RAM;
        allocation_t allocation = {0};
        memory_take(rank_memory_of_handle());
        starpu_vector_data_register(&allocation.handle, node, (uintptr_t)array->data,
                                    (uint32_t)fmin((double)wrapped->shape.elements, UINT32_MAX),
                                    (size_t)type_size(array->type));
        LIST_PUSH(&tasks->arena, tasks->allocations, allocation);
        return allocation.handle;
    }
    return NULL;
}

/* Linux counts pages as free until they are touched, which would mislead later checks of memory. */
static void wait_until_cleared(const tasks_t *tasks)
{
    FOR_EACH (block, tasks->blocks) {
        for (int buffer = 0; block->on_cpu && buffer < tasks->plan.graph->buffers.count; buffer++) {
            if (starpu_data_get_size(block->arrays[buffer]) < SMALL_ARRAY ||
                host_array_of_buffer(&tasks->plan, buffer))
                continue;
            buffer_acquire(block->arrays[buffer], STARPU_R);
            starpu_data_release(block->arrays[buffer]);
        }
    }
}

bool arrays_create(tasks_t *tasks)
{
    tasks->clear = codelet_create(tasks, "clear", clear_on_cpu, clear_on_gpu);
    FOR_EACH (block, tasks->blocks)
        block->arrays =
            ARENA_NEW(&tasks->arena, starpu_data_handle_t, tasks->plan.graph->buffers.count);
    return arrays_complete(tasks);
}

bool arrays_complete(tasks_t *tasks)
{
    scheduler_wake();
    FOR_EACH (block, tasks->blocks) {
        for (int buffer = 0; buffer < tasks->plan.graph->buffers.count; buffer++) {
            if (block->arrays[buffer])
                continue;
            starpu_data_handle_t lent = host_register(tasks, buffer);
            block->arrays[buffer] = lent ? lent : array_create(tasks, block, buffer);
            if (!block->arrays[buffer])
                return false;
        }
    }
    batch_flush(tasks);
    wait_until_cleared(tasks);
    const decomposition_t *decomp = tasks->plan.decomp;
    for (int n = 0; decomp->functions->fill_tables && n < tasks->blocks.count; n++) {
        const block_t *block = &tasks->blocks.items[n];
        starpu_data_handle_t tables = *array_of(tasks, block, tasks->plan.graph->tables);
        decomp->functions->fill_tables(decomp, block->number, buffer_acquire(tables, STARPU_W));
        starpu_data_release(tables);
    }
    return true;
}

static void release(const allocation_t *allocation)
{
    starpu_data_unregister_no_coherency(allocation->handle);
    memory_give_back(rank_memory_of_handle() + (allocation->pinned ? allocation->bytes : 0));
    if (allocation->mapping)
        munmap(allocation->mapping, allocation->bytes);
    if (allocation->pinned)
        starpu_free_noflag(allocation->pinned, allocation->bytes);
}

static void release_at(tasks_t *tasks, int place)
{
    release(&tasks->allocations.items[place]);
    tasks->allocations.items[place] = tasks->allocations.items[--tasks->allocations.count];
}

void array_destroy(tasks_t *tasks, starpu_data_handle_t array)
{
    batch_flush(tasks);
    scheduler_wake();
    int place = 0;
    while (tasks->allocations.items[place].handle != array)
        place++;
    release_at(tasks, place);
}

void buffers_of_plan_destroy(tasks_t *tasks)
{
    batch_flush(tasks);
    scheduler_wake();
    for (int place = tasks->allocations.count - 1; place >= 0; place--)
        if (tasks->allocations.items[place].of_plan)
            release_at(tasks, place);
}

void arrays_destroy(tasks_t *tasks)
{
    batch_flush(tasks);
    scheduler_wake();
    FOR_EACH (allocation, tasks->allocations)
        release(allocation);
}

/* ---- Copying fields in and out ---- */

/* Exactly one of `out` and `in` is given. */
static void copy_box(tasks_t *tasks, int number, box_t box, double *out, const double *in)
{
    const field_t *field = &tasks->plan.graph->fields.items[number];
    const array_shape_t *shape = plan_shape(&tasks->plan, number);
    const host_array_t *in_pieces = nproma_array(&tasks->plan, number);
    FOR_EACH (block, tasks->blocks) {
        box_t part =
            region_intersect(box, plan_part(&tasks->plan, block->number, field->axes, false));
        if (region_is_empty(part))
            continue;
        starpu_data_handle_t handle = *array_of(tasks, block, number);
        void *array = buffer_acquire(handle, out ? STARPU_R : STARPU_RW);
        FOR_EACH_PIECE (piece, &in_pieces, 1, part) {
            int64_t origin = storage_offset(shape, block->box) + nproma_jump(in_pieces, piece);
            FOR_EACH_ROW (j, k, piece) {
                int64_t row = origin + j * shape->stride[AXIS_J] + k * shape->stride[AXIS_K];
                int64_t place = box_position(box, 0, j, k);
                for (int i = piece.along[AXIS_I].begin; i < piece.along[AXIS_I].end; i++) {
                    if (out)
                        out[place + i] = element_load(field->type, array, row + i);
                    else
                        element_store(field->type, array, row + i, in[place + i]);
                }
            }
        }
        starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
    }
}

void arrays_copy_out(engine_t *engine, int field, box_t box, double *values)
{
    copy_box((tasks_t *)engine, field, box, values, NULL);
}

void arrays_copy_in(engine_t *engine, int field, box_t box, const double *values)
{
    copy_box((tasks_t *)engine, field, box, NULL, values);
}
