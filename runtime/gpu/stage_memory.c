#include "runtime/machine/opencl.h"

#include "runtime/gpu/stage_memory.h"

#if SUNDOG_HAVE_CUDA

#include <cuda_runtime_api.h>

static bool did(cudaError_t result)
{
    return result == cudaSuccess ||
           fail("CUDA failed while it copied to or from a GPU: %s", cudaGetErrorString(result));
}

static void *cuda_allocate(void *stream, size_t bytes)
{
    (void)stream;
    void *buffer = NULL;
    return did(cudaMalloc(&buffer, bytes)) ? buffer : NULL;
}

static void cuda_release(void *buffer)
{
    cudaFree(buffer);
}

static bool cuda_copy(void *stream, const stage_rows_t *rows)
{
    char *device = (char *)rows->buffer + rows->offset;
    return did(rows->to_host
                   ? cudaMemcpy2DAsync(rows->host, rows->host_pitch, device, rows->pitch,
                                       rows->width, rows->count, cudaMemcpyDeviceToHost, stream)
                   : cudaMemcpy2DAsync(device, rows->pitch, rows->host, rows->host_pitch,
                                       rows->width, rows->count, cudaMemcpyHostToDevice, stream)) &&
           did(cudaStreamSynchronize(stream));
}

#endif

#if SUNDOG_HAVE_OPENCL

static void *opencl_allocate(void *queue, size_t bytes)
{
    cl_context context;
    cl_int error =
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_mem buffer = error ? NULL : clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    return opencl_did(error, "check a stage") ? buffer : NULL;
}

static void opencl_release(void *buffer)
{
    clReleaseMemObject(buffer);
}

/* StarPU's queues may run their commands out of order, so the earlier ones are waited for. */
static bool opencl_copy(void *queue, const stage_rows_t *rows)
{
    const size_t origin[3] = {rows->offset}, start[3] = {0},
                 size[3] = {rows->width, rows->count, 1};
    cl_int error = clFinish(queue);
    if (!error && rows->to_host)
        error =
            clEnqueueReadBufferRect(queue, rows->buffer, CL_TRUE, origin, start, size, rows->pitch,
                                    0, rows->host_pitch, 0, rows->host, 0, NULL, NULL);
    else if (!error)
        error =
            clEnqueueWriteBufferRect(queue, rows->buffer, CL_TRUE, origin, start, size, rows->pitch,
                                     0, rows->host_pitch, 0, rows->host, 0, NULL, NULL);
    return opencl_did(error ? error : clFinish(queue), "check a stage");
}

#endif

const stage_device_t *gpu_stage_device(gpu_kind_t kind)
{
    static const stage_device_t devices[2] = {
#if SUNDOG_HAVE_CUDA
        [0] = {"CUDA", cuda_allocate, cuda_release, cuda_copy},
#endif
#if SUNDOG_HAVE_OPENCL
        [1] = {"OpenCL", opencl_allocate, opencl_release, opencl_copy},
#endif
    };
    return &devices[kind == GPU_OPENCL];
}
