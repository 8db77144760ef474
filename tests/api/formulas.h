/* The arithmetic of the tests' hand-written stages, for C, CUDA and OpenCL. stages.c has the same
 * formulas in the stencil language. */
#ifndef SUNDOG_TESTS_API_FORMULAS_H
#define SUNDOG_TESTS_API_FORMULAS_H

#ifndef __OPENCL_C_VERSION__
#include "sundog.h"
#endif

#ifdef __CUDACC__
#define FORMULA __host__ __device__ static inline
extern "C" {
#else
#define FORMULA static inline
#endif

typedef enum formula {
    SCALE,
    LOPSIDED,
    DIAGONAL,
    VERTICAL,
    LARGER,
    SINGLE,
    FORMULA_COUNT
} formula_t;

/* A sundog_block with nothing behind pointers but the fields, so that a kernel can take it. */
typedef struct call {
    formula_t formula;
    int begin[3], end[3];
    sundog_array arrays[4];
    double scalars[2];
} call_t;

#define SOURCE(type, di, dj, dk) SUNDOG_AT(type, call->arrays[0], i + (di), j + (dj), k + (dk))
#define HERE(type, access) SUNDOG_AT(type, call->arrays[access], i, j, k)

FORMULA void formula_apply(const call_t *call, int i, int j, int k)
{
    double gain = call->scalars[0], offset = call->scalars[1];
    switch (call->formula) {
    case SCALE: HERE(double, 1) = gain * HERE(double, 0); break;
    case LOPSIDED:
        HERE(double, 1) = gain * SOURCE(double, -2, 0, 0) + SOURCE(double, 1, 0, 0) / 3 -
                          SOURCE(double, 0, 3, 0) / 7 + offset * i;
        break;
    case DIAGONAL:
        HERE(double, 1) = SOURCE(double, -1, -1, 0) / 2 - SOURCE(double, 1, 1, 0) / 3 +
                          SOURCE(double, 1, -1, 0) / 5 + SOURCE(double, -1, 2, 0) / 7;
        break;
    case VERTICAL:
        HERE(double, 1) = HERE(double, 1) / 3 + SOURCE(double, 0, 0, -1) * HERE(double, 2) +
                          SOURCE(double, 1, 0, 1) * HERE(double, 3);
        break;
    case LARGER:
        HERE(double, 1) =
            SOURCE(double, 1, 0, 0) > HERE(double, 0) ? SOURCE(double, 1, 0, 0) : HERE(double, 0);
        break;
    default:
        HERE(float, 1) = SOURCE(float, -1, 0, 0) * 0.3F + SOURCE(float, 0, 1, 0) * (float)gain +
                         (float)HERE(int32_t, 2);
    }
}

/* Returns a cudaError_t. */
int formula_launch(const call_t *call, void *stream);

/* Returns an OpenCL status. */
int formula_enqueue(const call_t *call, void *queue);

#ifdef __CUDACC__
}
#endif

#endif
