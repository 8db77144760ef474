#include "runtime/gpu/host_stream.h"

#include <config.h>

#include "support/error.h"

#if SUNDOG_HAVE_CUDA

#include <cuda_runtime_api.h>

static bool ordered(cudaError_t result)
{
    return result == cudaSuccess ||
           fail("CUDA could not order Sundog's work after the host model's stream: %s",
                cudaGetErrorString(result));
}

bool host_stream_check(const sundog_host_array *array, int device)
{
    struct cudaPointerAttributes place = {.type = cudaMemoryTypeUnregistered};
    if (cudaPointerGetAttributes(&place, array->data) != cudaSuccess)
        cudaGetLastError();
    if (place.type == cudaMemoryTypeManaged)
        return true;
    if (array->on_gpu != (place.type == cudaMemoryTypeDevice))
        return fail_call("the array of '%s' is %s, but `on_gpu` says otherwise", array->field,
                         array->on_gpu ? "in main memory" : "on a GPU");
    return !array->on_gpu || place.device == device ||
           fail_call("the array of '%s' is on GPU %d, and the run on GPU %d; choose the device "
                     "before the context is created",
                     array->field, place.device, device);
}

bool host_stream_mark(host_stream_t *host)
{
    cudaEvent_t mark = host->mark;
    if (!mark && !ordered(cudaEventCreateWithFlags(&mark, cudaEventDisableTiming)))
        return false;
    host->mark = mark;
    return ordered(cudaEventRecord(mark, host->stream));
}

bool host_stream_follow(const host_stream_t *host, void *stream)
{
    return ordered(cudaStreamWaitEvent(stream, host->mark, 0));
}

void host_stream_close(host_stream_t *host)
{
    if (host->mark)
        cudaEventDestroy(host->mark);
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool host_stream_check(const sundog_host_array *array, int device)
{
    return fail("Sundog was built without CUDA");
}

bool host_stream_mark(host_stream_t *host)
{
    return false;
}

bool host_stream_follow(const host_stream_t *host, void *stream)
{
    return false;
}

void host_stream_close(host_stream_t *host)
{
}

#endif
