/* Kernels for OpenCL: the device's driver makes a binary. */
#include "runtime/machine/opencl.h"

#include "runtime/jit/compiler.h"
#include "support/text.h"

#if SUNDOG_HAVE_OPENCL

#include <starpu.h>
#include <string.h>

static cl_device_id device_of(cl_context context)
{
    cl_device_id device = NULL;
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
    return device;
}

static const char *log_of(arena_t *arena, cl_program program, cl_device_id device)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = arena_allocate(arena, size + 1);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

/* A driver has to be given back exactly its own bytes, so their count comes first. */
static cl_int take_binary(arena_t *arena, cl_program program, bytes_t *result)
{
    size_t size;
    cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, NULL);
    if (status != CL_SUCCESS)
        return status;
    result->size = sizeof(size) + size;
    result->data = memcpy(arena_allocate(arena, result->size), &size, sizeof(size));
    char *binary = result->data + sizeof(size);
    return clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary, NULL);
}

static bool build(arena_t *arena, const compiler_t *compiler, const char *source, const char *path,
                  bytes_t *result)
{
    cl_device_id device = device_of(compiler->opencl_context);
    cl_int status;
    cl_program program =
        clCreateProgramWithSource(compiler->opencl_context, 1, &source, NULL, &status);
    if (status != CL_SUCCESS)
        return compiler_fail(compiler, path, starpu_opencl_error_string(status), "");
    text_t options = {.arena = arena};
    FOR_EACH (option, compiler->options)
        text_add(&options, "%s ", *option);
    status = clBuildProgram(program, 1, &device, text_string(&options), NULL, NULL);
    if (status == CL_SUCCESS)
        status = take_binary(arena, program, result);
    if (status != CL_SUCCESS)
        compiler_fail(compiler, path, starpu_opencl_error_string(status),
                      log_of(arena, program, device));
    clReleaseProgram(program);
    return status == CL_SUCCESS;
}

compiler_t compiler_for_opencl(arena_t *arena, compile_target_t target)
{
    cl_device_id device = device_of(target.opencl_context);
    const char *version =
        arena_format(arena, "%s, driver %s", opencl_text(arena, device, CL_DEVICE_VERSION),
                     opencl_text(arena, device, CL_DRIVER_VERSION));

    /* Every node that has the device has its compiler, so the version can be part of the key. */
    compiler_t compiler = {.name = version,
                           .version = version,
                           .machine = opencl_text(arena, device, CL_DEVICE_NAME),
                           .opencl_context = target.opencl_context,
                           .source_suffix = ".cl",
                           .result_suffix = ".clbin",
                           .build = build};
    LIST_PUSH(arena, compiler.options, "-cl-std=CL1.2 -w");
    if (opencl_is_nvidia(device))
        LIST_PUSH(arena, compiler.options, "-DSD_PTX");
    if (target.fast_math)
        LIST_PUSH(arena, compiler.options, "-DSD_FAST_MATH");
    if (opencl_has_exact_floats(device))
        LIST_PUSH(arena, compiler.options, "-cl-fp32-correctly-rounded-divide-sqrt");
    return compiler;
}

#else

/* Without OpenCL there is no context to ask with. */
compiler_t compiler_for_opencl(arena_t *arena, compile_target_t target)
{
    (void)arena, (void)target;
    return (compiler_t){0};
}

#endif
