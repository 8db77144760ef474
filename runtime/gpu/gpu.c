#include <config.h>

#include "runtime/gpu/launch_queue.h"

/* A process has one context at a time, and so one set of GPUs. */
static const gpu_driver_t *driver;
static const int_list_t *opened;
static bool has_handles;
static _Thread_local launch_queue_t *open_queue;

bool gpu_open(gpu_kind_t kind, const int_list_t *devices, gpu_facts_t *facts)
{
#if SUNDOG_HAVE_CUDA
    driver = kind == GPU_CUDA ? &cuda_driver : driver;
#endif
#if SUNDOG_HAVE_OPENCL
    driver = kind == GPU_OPENCL ? &opencl_driver : driver;
#endif
    opened = devices;
    has_handles = kind == GPU_OPENCL;
    *facts = (gpu_facts_t){.kind = kind};
    return driver->open(devices, facts);
}

void *gpu_load(const char *path)
{
    return driver->load(path, opened);
}

void gpu_unload(void *library)
{
    driver->unload(library);
}

void *gpu_find(void *library, const char *name, int shared_bytes)
{
    return driver->find(library, name, shared_bytes, opened);
}

bool gpu_launch(void *kernel, const gpu_shape_t *shape, const gpu_argument_t *arguments, int count,
                void *stream)
{
    const gpu_launch_t launch = {kernel, *shape, arguments, count};
    return open_queue ? launch_queue_add(open_queue, &launch, stream)
                      : driver->launch(&launch, stream);
}

static bool flush(void *stream)
{
    return !open_queue || launch_queue_flush(open_queue, stream);
}

bool gpu_zero(void *memory, size_t bytes, void *stream)
{
    return flush(stream) && driver->zero(memory, bytes, stream);
}

bool gpu_wait(void *stream)
{
    return flush(stream) && driver->wait(stream);
}

void gpu_queue_begin(launch_queue_t **queue)
{
    if (!*queue && driver->record)
        *queue = launch_queue_create(driver);
    open_queue = *queue;
}

bool gpu_queue_end(void *stream)
{
    bool flushed = flush(stream);
    open_queue = NULL;
    return flushed;
}

/* ---- Addresses for handles ---- */

/* Each handle has 2^47 bytes on either side, as the global index (0, 0, 0) precedes an array. */
enum { RANGE_BITS = 48 };

static _Thread_local void *const *call_handles;

void gpu_addresses(void *const *handles, void **addresses, int count)
{
    call_handles = handles;
    for (int n = 0; n < count; n++)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is ever loaded from it. */
        addresses[n] = has_handles ? (void *)((uintptr_t)(n + 1) << RANGE_BITS) : handles[n];
}

void *gpu_handle(const void *address, int64_t *offset)
{
    uintptr_t range = ((uintptr_t)address + ((uintptr_t)1 << (RANGE_BITS - 1))) >> RANGE_BITS;
    *offset = (int64_t)((uintptr_t)address - (range << RANGE_BITS));
    return range ? call_handles[range - 1] : NULL;
}

void *gpu_buffer(void *address)
{
    int64_t offset;
    return has_handles ? gpu_handle(address, &offset) : address;
}
