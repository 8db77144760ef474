#include "runtime/machine/opencl.h"

#include "runtime/gpu/timestamps.h"

#if SUNDOG_HAVE_CUDA

#include <cuda_runtime_api.h>

static void *cuda_open(void *stream)
{
    return stream;
}

static void cuda_close(void *opened, void *stream)
{
    (void)opened;
    (void)stream;
}

static void *cuda_stamp(void *stream)
{
    cudaEvent_t event = NULL;
    if (cudaEventCreate(&event) != cudaSuccess)
        return NULL;
    cudaEventRecord(event, stream);
    return event;
}

static double cuda_nanoseconds(void *from, void *to)
{
    float milliseconds = 0;
    bool known = from && to && cudaEventElapsedTime(&milliseconds, from, to) == cudaSuccess;
    return known ? 1e6 * milliseconds : 0;
}

static void cuda_release(void *event)
{
    if (event)
        cudaEventDestroy(event);
}

#endif

#if SUNDOG_HAVE_OPENCL

static void *opencl_stamp(void *queue)
{
    cl_event event = NULL;
    return clEnqueueMarkerWithWaitList(queue, 0, NULL, &event) == CL_SUCCESS ? event : NULL;
}

static void follow(cl_command_queue queue, cl_command_queue earlier)
{
    cl_event done = opencl_stamp(earlier);
    if (!done || clFlush(earlier) != CL_SUCCESS ||
        clEnqueueBarrierWithWaitList(queue, 1, &done, NULL) != CL_SUCCESS)
        clFinish(earlier);
    if (done)
        clReleaseEvent(done);
}

/* StarPU makes its queues without profiling, which cannot be turned on later. */
static void *opencl_open(void *queue)
{
    cl_context context = NULL;
    cl_device_id device = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    cl_command_queue opened =
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    if (!opened)
        return queue;
    follow(opened, queue);
    return opened;
}

static void opencl_close(void *opened, void *queue)
{
    if (opened == queue)
        return;
    follow(queue, opened);
    clReleaseCommandQueue(opened);
}

static bool read_marker(cl_event event, cl_ulong *time)
{
    return event && clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(*time), time,
                                            NULL) == CL_SUCCESS;
}

static double opencl_nanoseconds(void *from, void *to)
{
    cl_ulong start, end;
    bool known = read_marker(from, &start) && read_marker(to, &end) && end > start;
    return known ? (double)(end - start) : 0;
}

static void opencl_release(void *event)
{
    if (event)
        clReleaseEvent(event);
}

#endif

const gpu_timer_t *gpu_timer(gpu_kind_t kind)
{
#if SUNDOG_HAVE_CUDA
    static const gpu_timer_t cuda = {cuda_open, cuda_close, cuda_stamp, cuda_nanoseconds,
                                     cuda_release};
    if (kind == GPU_CUDA)
        return &cuda;
#endif
#if SUNDOG_HAVE_OPENCL
    static const gpu_timer_t opencl = {opencl_open, opencl_close, opencl_stamp, opencl_nanoseconds,
                                       opencl_release};
    if (kind == GPU_OPENCL)
        return &opencl;
#endif
    (void)kind;
    return NULL;
}
