#include "runtime/machine/opencl.h"

#include "bench/opencl.h"

#if SUNDOG_HAVE_OPENCL

#include <math.h>
#include <starpu.h>

#include "runtime/machine/context.h"

enum {
    PAIRS = 1 << 26, /* 1 GiB in each array */
    GRAIN = 1 << 10, /* pairs */
    THREADS_PER_UNIT = 8192,
    LAUNCHES = 8,
    CHAINS = 8,
    TURNS = 4096
};

static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#define ARRAYS global double2 *restrict a, global double2 *restrict b, "
    "global double2 *restrict c\n"
    "kernel void fill(ARRAYS) {\n"
    "    size_t n = get_global_id(0);\n"
    "    b[n] = (double2)(1.25 + 1e-9 * n, 1.25 - 1e-10 * n);\n"
    "    c[n] = b[n] + 1.25;\n"
    "}\n"
    "kernel void add(ARRAYS) {\n"
    "    size_t n = get_global_id(0);\n"
    "    a[n] = b[n] + c[n];\n"
    "}\n"
    "kernel void multiply_and_add(ARRAYS) {\n"
    "    double chains[CHAINS], factor = b[0].x - 0.251, total = 0;\n"
    "    for (int n = 0; n < CHAINS; n++) chains[n] = get_global_id(0) + n;\n"
    "    for (int turn = 0; turn < TURNS; turn++)\n"
    "        for (int n = 0; n < CHAINS; n++) chains[n] = chains[n] * factor + factor;\n"
    "    for (int n = 0; n < CHAINS; n++) total += chains[n];\n"
    "    a[get_global_id(0)].x = total;\n"
    "}\n";

static cl_command_queue queue;
static cl_program program;
static cl_mem arrays[3];
static size_t pairs, busy_threads;

static void check(cl_int status)
{
    must(opencl_did(status, "measure the device"));
}

/* The seconds of one launch. */
static double time_kernel(const char *name, size_t threads)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status);
    for (int n = 0; n < COUNT_OF(arrays); n++)
        check(clSetKernelArg(kernel, (cl_uint)n, sizeof(cl_mem), &arrays[n]));
    double start = 0;
    for (int launch = 0; launch <= LAUNCHES; launch++) {
        check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, NULL, 0, NULL, NULL));
        if (launch == 0) {
            check(clFinish(queue));
            start = clock_seconds();
        }
    }
    check(clFinish(queue));
    double seconds = (clock_seconds() - start) / LAUNCHES;
    clReleaseKernel(kernel);
    return seconds;
}

const char *bench_opencl_open(bench_t *bench)
{
    cl_device_id device;
    cl_context context;
    cl_int status;
    starpu_opencl_get_device(bench->context->placement.gpu, &device);
    starpu_opencl_get_context(bench->context->placement.gpu, &context);
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    program = clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &status);
    check(status);
    const char *sizes = arena_format(&bench->arena, "-DCHAINS=%d -DTURNS=%d", CHAINS, TURNS);
    check(clBuildProgram(program, 1, &device, sizes, NULL, NULL));

    /* The arrays leave most of a small device's memory to the runs. */
    double room = (double)OPENCL_FACT(cl_ulong, device, CL_DEVICE_GLOBAL_MEM_SIZE) / 16;
    pairs = GRAIN * (size_t)(fmin(PAIRS, room / sizeof(cl_double2)) / bench->shrink / GRAIN);
    double units = OPENCL_FACT(cl_uint, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    busy_threads = (size_t)fmin((double)pairs, THREADS_PER_UNIT * units / bench->shrink);
    for (int n = 0; n < COUNT_OF(arrays); n++) {
        arrays[n] =
            clCreateBuffer(context, CL_MEM_READ_WRITE, pairs * sizeof(cl_double2), NULL, &status);
        check(status);
    }
    time_kernel("fill", pairs);
    return arena_format(&bench->arena, "%s (OpenCL)",
                        opencl_text(&bench->arena, device, CL_DEVICE_NAME));
}

static double last_of(cl_mem array)
{
    double value;
    check(clEnqueueReadBuffer(queue, array, CL_TRUE, pairs * sizeof(cl_double2) - sizeof(value),
                              sizeof(value), &value, 0, NULL, NULL));
    return value;
}

limits_t bench_opencl_limits(void)
{
    double bandwidth = 3.0 * sizeof(cl_double2) * (double)pairs / time_kernel("add", pairs);
    if (last_of(arrays[0]) != last_of(arrays[1]) + last_of(arrays[2]))
        give_up("a = b + c gave a wrong sum");
    double operations = 2.0 * CHAINS * TURNS * (double)busy_threads;
    return (limits_t){bandwidth, bandwidth,
                      operations / time_kernel("multiply_and_add", busy_threads)};
}

#endif
