#include "runtime/tasks/arrays.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "halo/host_arrays.h"
#include "runtime/gpu/gpu.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/mesh.h"

enum {
    UNIT = 4096, /* StarPU counts elements in 32 bits, so it is told of large ones */
    HUGE_PAGE = 2 << 20,

    /* Arrays start at different places within a page, or the same point of each field would fall
     * in the same cache set. */
    STAGGER = 9 * 128,
    STAGGER_PERIOD = 64
};

static starpu_data_handle_t keep(tasks_t *tasks, buffer_t buffer, void *home, size_t count,
                                 size_t size)
{
    starpu_vector_data_register(&buffer.handle, home ? STARPU_MAIN_RAM : -1, (uintptr_t)home,
                                (uint32_t)count, size);
    LIST_PUSH(&tasks->arena, tasks->buffers, buffer);
    return buffer.handle;
}

starpu_data_handle_t buffer_create(tasks_t *tasks, size_t bytes, bool for_mpi)
{
    size_t words = (bytes + sizeof(double) - 1) / sizeof(double);
    void *home = NULL;
    if (for_mpi)
        starpu_malloc(&home, words * sizeof(double));
    return keep(tasks, (buffer_t){.pinned = home, .bytes = words * sizeof(double)}, home, words,
                sizeof(double));
}

starpu_data_handle_t buffer_of_numbers(tasks_t *tasks, const int_list_t *numbers)
{
    return keep(tasks, (buffer_t){0}, numbers->items, (size_t)numbers->count, sizeof(int));
}

/* A GPU's worker makes the transfer, and may be asleep. */
void *buffer_acquire(starpu_data_handle_t buffer, enum starpu_data_access_mode mode)
{
    scheduler_rouse();
    starpu_data_acquire_on_node(buffer, STARPU_MAIN_RAM, mode);
    return starpu_data_handle_to_pointer(buffer, STARPU_MAIN_RAM);
}

starpu_data_handle_t guard_create(tasks_t *tasks)
{
    buffer_t guard = {0};
    starpu_void_data_register(&guard.handle);
    LIST_PUSH(&tasks->arena, tasks->buffers, guard);
    return guard.handle;
}

/* On a GPU, StarPU allocates the array. On a CPU its pages are placed by the first worker to touch
 * them. */
static starpu_data_handle_t array_allocate(tasks_t *tasks, const block_t *block, int slot,
                                           size_t bytes)
{
    size_t units = (bytes + UNIT - 1) / UNIT;
    if (!block->on_cpu)
        return keep(tasks, (buffer_t){0}, NULL, units, UNIT);
    size_t lead = (size_t)(tasks->buffers.count % STAGGER_PERIOD) * STAGGER;

    /* A kernel streams only outputs that are aligned alike, and swaps mix these with a host's. */
    const wrapped_t *kin = wrapped_kin(&tasks->plan, slot);
    lead += kin ? (uintptr_t)kin->array.data % LINE_BYTES : 0;
    buffer_t buffer = {.bytes = lead + units * UNIT};
    buffer.mapping =
        mmap(NULL, buffer.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer.mapping == MAP_FAILED) {
        fail("cannot get %s of memory for a field: %s",
             bytes_in_words(&tasks->arena, (double)bytes), strerror(errno));
        return NULL;
    }
    if (bytes >= HUGE_PAGE)
        madvise(buffer.mapping, buffer.bytes, MADV_HUGEPAGE);
    return keep(tasks, buffer, (char *)buffer.mapping + lead, units, UNIT);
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

starpu_data_handle_t array_create(tasks_t *tasks, block_t *block, int slot)
{
    const int *field = &tasks->plan.graph->slots.items[slot];
    size_t bytes = plan_array_bytes(&tasks->plan, *field);
    starpu_data_handle_t array = array_allocate(tasks, block, slot, bytes);
    if (array) {
        task_call(tasks, block, tasks->clear, field, (double)bytes);
        task_use(tasks, block, array, STARPU_W);
    }
    return array;
}

/* A buffer on the host's array, if a slot starts in one; else NULL. */
static starpu_data_handle_t host_register(tasks_t *tasks, int slot)
{
    const wrapping_t *wrapping = tasks->plan.wrapping;
    for (int n = 0; wrapping && n < wrapping->arrays.count; n++) {
        const wrapped_t *wrapped = &wrapping->arrays.items[n];
        if (!wrapped_in_place(wrapped) || tasks->plan.graph->slot_of[wrapped->field] != slot)
            continue;

        /* In main memory StarPU never moves it, so a count that its 32 bits cut short is harmless.
         */
        const sundog_host_array *array = &wrapped->array;
        int node = array->on_gpu
                       ? (int)starpu_worker_get_memory_node((unsigned)tasks->workers->gpu[0])
                       : STARPU_MAIN_RAM;
        buffer_t buffer = {0};
        starpu_vector_data_register(&buffer.handle, node, (uintptr_t)array->data,
                                    (uint32_t)fmin((double)wrapped->shape.elements, UINT32_MAX),
                                    (size_t)type_size(array->type));
        LIST_PUSH(&tasks->arena, tasks->buffers, buffer);
        return buffer.handle;
    }
    return NULL;
}

bool arrays_create(tasks_t *tasks)
{
    scheduler_rouse();
    const int_list_t *slots = &tasks->plan.graph->slots;
    tasks->clear = codelet_create(tasks, "clear", clear_on_cpu, clear_on_gpu);
    FOR_EACH (block, tasks->blocks) {
        block->arrays = ARENA_NEW(&tasks->arena, starpu_data_handle_t, slots->count);
        for (int slot = 0; slot < slots->count; slot++) {
            starpu_data_handle_t lent = host_register(tasks, slot);
            block->arrays[slot] = lent ? lent : array_create(tasks, block, slot);
            if (!block->arrays[slot])
                return false;
        }
    }
    task_flush(tasks);
    return true;
}

void arrays_destroy(tasks_t *tasks)
{
    task_flush(tasks);
    scheduler_rouse();
    FOR_EACH (buffer, tasks->buffers) {
        starpu_data_unregister_no_coherency(buffer->handle);
        if (buffer->mapping)
            munmap(buffer->mapping, buffer->bytes);
        if (buffer->pinned)
            starpu_free_noflag(buffer->pinned, buffer->bytes);
    }
}

/* ---- The host's access ---- */

/* Exactly one of `out` and `in` is given. */
static void copy_box(tasks_t *tasks, int number, box_t box, double *out, const double *in)
{
    const field_t *field = &tasks->plan.graph->fields.items[number];
    const array_shape_t *shape = plan_shape(&tasks->plan, number);
    FOR_EACH (block, tasks->blocks) {
        box_t part = region_intersect(box, layout_part(block->box, field->axes, false));
        if (region_is_empty(part))
            continue;
        starpu_data_handle_t handle = *array_of(tasks, block, number);
        void *array = buffer_acquire(handle, out ? STARPU_R : STARPU_RW);
        FOR_EACH_ROW (j, k, part) {
            int64_t row = storage_offset(shape, block->box) + j * shape->stride[AXIS_J] +
                          k * shape->stride[AXIS_K];
            int64_t place = box_position(box, 0, j, k);
            for (int i = part.along[AXIS_I].begin; i < part.along[AXIS_I].end; i++) {
                if (out)
                    out[place + i] = element_load(field->type, array, row + i);
                else
                    element_store(field->type, array, row + i, in[place + i]);
            }
        }
        starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
    }
}

void arrays_copy_out(engine_t *engine, int field, box_t box, double *values)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (is_on_elements(tasks, field))
        elements_copy_out(tasks, field, box, values);
    else
        copy_box(tasks, field, box, values, NULL);
}

void arrays_copy_in(engine_t *engine, int field, box_t box, const double *values)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (is_on_elements(tasks, field))
        elements_copy_in(tasks, field, box, values);
    else
        copy_box(tasks, field, box, NULL, values);
}
