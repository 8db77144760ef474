/* The CUDA implementation of gpu.h. It works in the primary contexts that StarPU's workers use. */
#include <config.h>

#include "runtime/gpu/driver.h"
#include "support/error.h"

#if SUNDOG_HAVE_CUDA

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

/* The driver is opened at run time, so that one build also starts on machines without it. */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuGetErrorString)                                                                            \
    X(cuLibraryLoadFromFile)                                                                       \
    X(cuLibraryUnload)                                                                             \
    X(cuLibraryGetKernel)                                                                          \
    X(cuKernelSetAttribute)                                                                        \
    X(cuGraphAddKernelNode_v2)                                                                     \
    X(cuLaunchKernel)

#define DECLARE(name) __typeof__(name) *name;
static struct {
    DRIVER_FUNCTIONS(DECLARE)
} driver;

static bool open_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    bool found = library;
#define FIND(name) found = found && (driver.name = dlsym(library, #name)) != NULL;
    DRIVER_FUNCTIONS(FIND)
    return found || fail("the NVIDIA driver must be one for CUDA 12 or later: %s", dlerror());
}

static bool driver_did(CUresult result, const char *action)
{
    const char *reason = "unknown error";
    if (result == CUDA_SUCCESS)
        return true;
    driver.cuGetErrorString(result, &reason);
    return fail("CUDA could not %s: %s", action, reason);
}

static bool runtime_did(cudaError_t result, const char *action)
{
    return result == cudaSuccess ||
           fail("CUDA could not %s: %s", action, cudaGetErrorString(result));
}

/* The first device is the last to be selected, and so stays this thread's. */
static bool open_devices(const int_list_t *devices, gpu_facts_t *facts)
{
    struct cudaDeviceProp properties = {0};
    facts->free_bytes = facts->largest_buffer = INFINITY;
    for (int n = devices->count - 1; n >= 0; n--) {
        size_t free_bytes, total_bytes;
        if (!runtime_did(cudaSetDevice(devices->items[n]), "use the GPU") ||
            !runtime_did(cudaGetDeviceProperties(&properties, devices->items[n]),
                         "describe the GPU") ||
            !runtime_did(cudaMemGetInfo(&free_bytes, &total_bytes), "find the GPU's free memory"))
            return false;
        facts->free_bytes = fmin(facts->free_bytes, (double)free_bytes);
    }
    facts->compiler.cuda_architecture = 10 * properties.major + properties.minor;
    facts->multiprocessors = properties.multiProcessorCount;
    facts->shared_bytes = (int)properties.sharedMemPerBlockOptin;
    facts->most_threads = 1024; /* on every card that CUDA 12 knows */
    snprintf(facts->name, sizeof(facts->name), "%s", properties.name);
    return driver.cuLaunchKernel || open_driver();
}

static void *load(const char *path, const int_list_t *devices)
{
    (void)devices; /* a library loads itself on each that uses it */
    CUlibrary library;
    CUresult result = driver.cuLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0);
    return driver_did(result, "load compiled kernels") ? library : NULL;
}

static void unload(void *library)
{
    driver.cuLibraryUnload(library);
}

static void *find(void *library, const char *name, int shared_bytes, const int_list_t *devices)
{
    CUkernel kernel;
    if (!driver_did(driver.cuLibraryGetKernel(&kernel, library, name), "find a kernel"))
        return NULL;
    FOR_EACH (device, *devices)
        if (shared_bytes &&
            !driver_did(driver.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                    shared_bytes, kernel, *device),
                        "give a kernel its shared memory"))
            return NULL;
    return kernel;
}

static void **list_values(const gpu_launch_t *launch, void **values)
{
    for (int n = 0; n < launch->count; n++)
        values[n] = (void *)launch->arguments[n].value;
    return values;
}

static bool launch(const gpu_launch_t *launch, void *stream)
{
    void *values[launch->count];
    const unsigned *grid = launch->shape.grid, *threads = launch->shape.threads;
    return driver_did(driver.cuLaunchKernel(launch->kernel, grid[0], grid[1], grid[2], threads[0],
                                            threads[1], threads[2], launch->shape.shared_bytes,
                                            stream, list_values(launch, values), NULL),
                      "launch a kernel");
}

static bool zero(void *memory, size_t bytes, void *stream)
{
    return runtime_did(cudaMemsetAsync(memory, 0, bytes, stream), "clear memory");
}

static bool finish(void *stream)
{
    return runtime_did(cudaStreamSynchronize(stream), "finish a kernel");
}

static bool add_to_graph(CUgraph graph, const gpu_launch_t *launch, CUgraphNode *last)
{
    void *values[launch->count];
    const gpu_shape_t *shape = &launch->shape;
    CUDA_KERNEL_NODE_PARAMS node = {.gridDimX = shape->grid[0],
                                    .gridDimY = shape->grid[1],
                                    .gridDimZ = shape->grid[2],
                                    .blockDimX = shape->threads[0],
                                    .blockDimY = shape->threads[1],
                                    .blockDimZ = shape->threads[2],
                                    .sharedMemBytes = shape->shared_bytes,
                                    .kernelParams = list_values(launch, values),
                                    .kern = launch->kernel};
    CUgraphNode before = *last;
    return driver.cuGraphAddKernelNode_v2(last, graph, before ? &before : NULL, before != NULL,
                                          &node) == CUDA_SUCCESS;
}

/* Capturing the stream would be shorter, but would make a host model's cudaDeviceSynchronize fail.
 */
static void *record(const gpu_launch_t *launches, int count)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready = NULL;
    CUgraphNode last = NULL;
    if (cudaGraphCreate(&graph, 0) != cudaSuccess)
        return NULL;
    bool well = true;
    for (int n = 0; n < count && well; n++)
        well = add_to_graph(graph, &launches[n], &last);
    well = well && cudaGraphInstantiateWithFlags(&ready, graph, 0) == cudaSuccess;
    cudaGraphDestroy(graph);
    return well ? ready : NULL;
}

static bool replay(void *graph, void *stream)
{
    return runtime_did(cudaGraphLaunch(graph, stream), "launch a graph of kernels");
}

static void forget(void *graph)
{
    cudaGraphExecDestroy(graph);
}

const gpu_driver_t cuda_driver = {open_devices, load,   unload, find,   launch,
                                  zero,         finish, record, replay, forget};

#endif
