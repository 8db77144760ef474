#include "runtime/machine/opencl.h"

#include "runtime/tasks/stages/stage_check.h"

#include <pthread.h>

#include "stencils/debug/stage_check.h"

#if SUNDOG_HAVE_CUDA

#include <cuda_runtime_api.h>

static bool did(cudaError_t result)
{
    return result == cudaSuccess ||
           fail("CUDA failed while a stage was checked: %s", cudaGetErrorString(result));
}

static bool call_on_cuda(const stage_version_t *version, const sundog_block *block,
                         const stage_array_size_t *extents, int count, int *status)
{
    cudaStream_t stream;
    if (!did(cudaSetDevice(version->device)) ||
        !did(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)))
        return false;
    sundog_array arrays[count];
    bool well = true;
    for (int n = 0; n < count; n++) {
        size_t bytes = extents[n].bytes;
        arrays[n] = block->arrays[n];
        arrays[n].data = NULL;
        arrays[n].offset += extents[n].elements;
        well = well && did(cudaMalloc(&arrays[n].data, 3 * bytes)) &&
               did(cudaMemcpyAsync((char *)arrays[n].data + bytes, block->arrays[n].data, bytes,
                                   cudaMemcpyHostToDevice, stream));
    }
    sundog_block on_device = *block;
    on_device.arrays = arrays;
    on_device.stream = stream;
    if (well)
        *status = version->function(&on_device);
    for (int n = 0; n < count && well; n++)
        well = did(cudaMemcpyAsync(block->arrays[n].data, (char *)arrays[n].data + extents[n].bytes,
                                   extents[n].bytes, cudaMemcpyDeviceToHost, stream));
    well = did(cudaStreamSynchronize(stream)) && well;
    for (int n = 0; n < count; n++)
        cudaFree(arrays[n].data);
    cudaStreamDestroy(stream);
    return well;
}

#else
#define call_on_cuda NULL
#endif

#if SUNDOG_HAVE_OPENCL

static bool call_on_opencl(const stage_version_t *version, const sundog_block *block,
                           const stage_array_size_t *extents, int count, int *status)
{
    cl_context context;
    cl_device_id device;
    cl_int error;
    starpu_opencl_get_context(version->device, &context);
    starpu_opencl_get_device(version->device, &device);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
    sundog_array arrays[count];
    for (int n = 0; n < count; n++) {
        size_t bytes = extents[n].bytes;
        arrays[n] = block->arrays[n];
        arrays[n].data =
            error ? NULL : clCreateBuffer(context, CL_MEM_READ_WRITE, 3 * bytes, NULL, &error);
        arrays[n].offset += extents[n].elements;
        if (!error)
            error = clEnqueueWriteBuffer(queue, arrays[n].data, CL_TRUE, bytes, bytes,
                                         block->arrays[n].data, 0, NULL, NULL);
    }
    sundog_block on_device = *block;
    on_device.arrays = arrays;
    on_device.stream = queue;
    if (!error)
        *status = version->function(&on_device);
    for (int n = 0; n < count && arrays[n].data; n++) {
        if (!error)
            error = clEnqueueReadBuffer(queue, arrays[n].data, CL_TRUE, extents[n].bytes,
                                        extents[n].bytes, block->arrays[n].data, 0, NULL, NULL);
        clReleaseMemObject(arrays[n].data);
    }
    if (queue)
        clReleaseCommandQueue(queue);
    return opencl_did(error, "check a stage");
}

#else
#define call_on_opencl NULL
#endif

bool stage_check_call(const tasks_t *tasks, const node_t *node, sundog_stage_function on_gpu,
                      const sundog_block *block)
{
    /* A GPU's function is otherwise called by one thread for each device, and may rely on that. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    const sundog_stage *stage = node->statement->call.stage;
    bool cuda = tasks->gpu.kind == GPU_CUDA;
    stage_version_t versions[2];
    int count = 0;
    if (stage->cpu)
        versions[count++] = (stage_version_t){.name = "CPU", .function = stage->cpu};
    if (on_gpu) {
        versions[count] = (stage_version_t){cuda ? "CUDA" : "OpenCL", on_gpu, call_on_opencl,
                                            tasks->workers->devices.items[0]};
        if (cuda)
            versions[count].call = call_on_cuda;
        count++;
        pthread_mutex_lock(&one_at_a_time);
    }
    bool sound =
        stage_check(node->statement, tasks->plan.graph->fields.items, block, versions, count);
    if (on_gpu)
        pthread_mutex_unlock(&one_at_a_time);
    return sound;
}
