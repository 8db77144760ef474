/* The tests' formulas as an OpenCL kernel, which is built for each device when it is first used. */
#include "runtime/machine/opencl.h"

#include "tests/api/formulas.h"

#if SUNDOG_HAVE_OPENCL

static const char before[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "typedef int int32_t;\n"
    "typedef struct { __global void *data; long offset, stride[3]; } sundog_array;\n"
    "#define SUNDOG_AT(type, array, i, j, k) ((__global type *)array.data)[array.offset + "
    "(i) * array.stride[0] + (j) * array.stride[1] + (k) * array.stride[2]]\n";

static const unsigned char formulas[] = {
#include "tests/api/formulas.text.h"
    0};

static const char after[] =
    "typedef struct { long words[sizeof(call_t) / 8]; } words_t;\n"
    "__kernel void apply(words_t words, __global void *a, __global void *b, __global void *c,\n"
    "                    __global void *d) {\n"
    "    union { words_t words; call_t call; } u = {words};\n"
    "    u.call.arrays[0].data = a, u.call.arrays[1].data = b;\n"
    "    u.call.arrays[2].data = c, u.call.arrays[3].data = d;\n"
    "    formula_apply(&u.call, get_global_id(0), get_global_id(1), get_global_id(2));\n"
    "}\n";

static cl_kernel build(cl_command_queue queue)
{
    cl_context context;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    const char *parts[] = {before, (const char *)formulas, after};
    cl_program program = clCreateProgramWithSource(context, COUNT_OF(parts), parts, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-cl-std=CL1.2", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "apply", NULL);
    clReleaseProgram(program);
    return kernel;
}

int formula_enqueue(const call_t *call, void *queue)
{
    static _Thread_local cl_kernel kernel; /* each device has a thread of its own */
    kernel = kernel ? kernel : build(queue);
    size_t begin[3], size[3];
    for (int axis = 0; axis < 3; axis++) {
        begin[axis] = (size_t)call->begin[axis];
        size[axis] = (size_t)(call->end[axis] - call->begin[axis]);
    }
    clSetKernelArg(kernel, 0, sizeof(*call), call);
    for (int n = 0; n < COUNT_OF(call->arrays); n++)
        clSetKernelArg(kernel, (cl_uint)n + 1, sizeof(cl_mem), &call->arrays[n].data);
    return clEnqueueNDRangeKernel(queue, kernel, 3, begin, size, NULL, 0, NULL, NULL);
}

#endif
