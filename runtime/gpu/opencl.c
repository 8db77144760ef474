/* The OpenCL implementation of gpu.h. StarPU gives each device a context, so each needs its own
 * program and kernels. Only the device's worker launches those, so setting arguments is safe. */
#include "runtime/machine/opencl.h"

#if SUNDOG_HAVE_OPENCL

#include <starpu.h>
#include <stdio.h>
#include <string.h>

#include "runtime/gpu/driver.h"
#include "runtime/machine/cache.h"
#include "support/error.h"

enum { DRIVERS_LOCAL_BYTES = 64 }; /* local memory that some drivers add to a kernel's */

typedef struct kernel_set {
    cl_kernel of[STARPU_MAXOPENCLDEVS];
    cl_context contexts[STARPU_MAXOPENCLDEVS];
} kernel_set_t;

typedef struct library {
    arena_t arena;
    cl_program programs[STARPU_MAXOPENCLDEVS];
    LIST(cl_kernel) kernels;
} library_t;

static bool open_devices(const int_list_t *devices, gpu_facts_t *facts)
{
    cl_device_id device;
    cl_context context;
    starpu_opencl_get_device(devices->items[0], &device);
    starpu_opencl_get_context(devices->items[0], &context);
    arena_t arena = {0};
    snprintf(facts->name, sizeof(facts->name), "%s (OpenCL)",
             opencl_text(&arena, device, CL_DEVICE_NAME));
    arena_free(&arena);
    facts->compiler.opencl_context = context;
    facts->multiprocessors = (int)OPENCL_FACT(cl_uint, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    facts->shared_bytes =
        (int)OPENCL_FACT(cl_ulong, device, CL_DEVICE_LOCAL_MEM_SIZE) - DRIVERS_LOCAL_BYTES;
    facts->most_threads = (int)OPENCL_FACT(size_t, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    facts->no_warps = !opencl_is_nvidia(device);
    facts->inexact_floats = !opencl_has_exact_floats(device);
    facts->free_bytes = (double)OPENCL_FACT(cl_ulong, device, CL_DEVICE_GLOBAL_MEM_SIZE);
    facts->largest_buffer = (double)OPENCL_FACT(cl_ulong, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    return true;
}

static void unload(void *loaded)
{
    library_t *library = loaded;
    FOR_EACH (kernel, library->kernels)
        clReleaseKernel(*kernel);
    for (int n = 0; n < STARPU_MAXOPENCLDEVS; n++)
        if (library->programs[n])
            clReleaseProgram(library->programs[n]);
    arena_t arena = library->arena;
    arena_free(&arena);
}

static cl_int load_on(int number, bytes_t file, cl_program *program)
{
    cl_device_id device;
    cl_context context;
    starpu_opencl_get_device(number, &device);
    starpu_opencl_get_context(number, &context);
    size_t size;
    if (file.size < sizeof(size))
        return CL_INVALID_BINARY;
    memcpy(&size, file.data, sizeof(size));
    const unsigned char *binary = (unsigned char *)file.data + sizeof(size);
    cl_int status;
    *program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
    return status == CL_SUCCESS ? clBuildProgram(*program, 1, &device, "", NULL, NULL) : status;
}

static void *load(const char *path, const int_list_t *devices)
{
    arena_t arena = {0}, scratch = {0};
    library_t *library = ARENA_NEW(&arena, library_t, 1);
    library->arena = arena;
    bytes_t file = cache_read(&scratch, path);
    cl_int status = CL_SUCCESS;
    FOR_EACH (device, *devices)
        status =
            status == CL_SUCCESS ? load_on(*device, file, &library->programs[*device]) : status;
    arena_free(&scratch);
    if (opencl_did(status, "load compiled kernels"))
        return library;
    unload(library);
    return NULL;
}

static void *find(void *loaded, const char *name, int shared_bytes, const int_list_t *devices)
{
    (void)shared_bytes; /* the kernel declares them */
    library_t *library = loaded;
    kernel_set_t *set = ARENA_NEW(&library->arena, kernel_set_t, 1);
    FOR_EACH (device, *devices) {
        cl_int status;
        starpu_opencl_get_context(*device, &set->contexts[*device]);
        set->of[*device] = clCreateKernel(library->programs[*device], name, &status);
        if (!opencl_did(status, "find a kernel"))
            return NULL;
        LIST_PUSH(&library->arena, library->kernels, set->of[*device]);
    }
    return set;
}

static cl_kernel kernel_for(const kernel_set_t *set, cl_command_queue queue)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    for (int n = 0; n < STARPU_MAXOPENCLDEVS; n++)
        if (set->contexts[n] == context)
            return set->of[n];
    return NULL;
}

static cl_int set_argument(cl_kernel kernel, cl_uint *place, gpu_argument_t argument)
{
    if (argument.size)
        return clSetKernelArg(kernel, (*place)++, argument.size, argument.value);
    int64_t offset;
    cl_mem memory = gpu_handle(*(void *const *)argument.value, &offset);
    cl_int status = clSetKernelArg(kernel, (*place)++, sizeof(cl_mem), &memory);
    return status == CL_SUCCESS ? clSetKernelArg(kernel, (*place)++, sizeof(offset), &offset)
                                : status;
}

static bool launch(const gpu_launch_t *launch, void *queue)
{
    const gpu_shape_t *shape = &launch->shape;
    cl_kernel kernel = kernel_for(launch->kernel, queue);
    cl_uint place = 0;
    for (int n = 0; n < launch->count; n++)
        if (!opencl_did(set_argument(kernel, &place, launch->arguments[n]),
                        "give a kernel its arguments"))
            return false;
    size_t threads[3], all[3];
    for (int axis = 0; axis < 3; axis++) {
        threads[axis] = shape->threads[axis];
        all[axis] = threads[axis] * shape->grid[axis];
    }
    return opencl_did(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, all, threads, 0, NULL, NULL),
                      "launch a kernel");
}

static bool zero(void *address, size_t bytes, void *queue)
{
    const cl_int nothing = 0;
    int64_t offset;
    cl_mem memory = gpu_handle(address, &offset);
    return opencl_did(clEnqueueFillBuffer(queue, memory, &nothing, sizeof(nothing), (size_t)offset,
                                          bytes, 0, NULL, NULL),
                      "clear memory");
}

static bool finish(void *queue)
{
    return opencl_did(clFinish(queue), "finish a kernel");
}

const gpu_driver_t opencl_driver = {open_devices, load, unload, find, launch, zero, .wait = finish};

#endif
