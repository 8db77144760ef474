/* The loop nests of nests.h for a CPU. Threads share the rows, and each row is vectorised. */
#ifndef SUNDOG_BENCH_PLAIN_NESTS_OPENMP_H
#define SUNDOG_BENCH_PLAIN_NESTS_OPENMP_H

#include <stddef.h>

#define FUNCTION static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* The iterations of a row do not depend on each other. */
#ifdef __clang__
#define INDEPENDENT PRAGMA(clang loop vectorize(assume_safety))
#else
#define INDEPENDENT PRAGMA(GCC ivdep)
#endif

// clang-format off
#define ROW(i0, i1, ...)                                                                           \
    INDEPENDENT                                                                                    \
    for (int i = (i0); i < (i1); i++) {                                                            \
        AT_POINT;                                                                                  \
        __VA_ARGS__;                                                                               \
    }

#define NEST(i0, i1, j0, j1, k0, k1, ...)                                                          \
    do {                                                                                           \
        PRAGMA(omp parallel for collapse(2))                                                       \
        for (int k = (k0); k < (k1); k++)                                                          \
            for (int j = (j0); j < (j1); j++) {                                                    \
                ROW(i0, i1, __VA_ARGS__)                                                           \
            }                                                                                      \
    } while (0)

#define SWEEP(first, direction, ...)                                                               \
    do {                                                                                           \
        PRAGMA(omp parallel for)                                                                   \
        for (int j = 0; j < ny; j++)                                                               \
            for (int k = (first); k >= 0 && k < nz; k += (direction)) {                            \
                ROW(0, nx, __VA_ARGS__)                                                            \
            }                                                                                      \
    } while (0)

#define REDUCE(result, operation, ...)                                                             \
    do {                                                                                           \
        double partial = 0;                                                                        \
        PRAGMA(omp parallel for collapse(2) reduction(operation : partial))                        \
        for (int k = 0; k < nz; k++)                                                               \
            for (int j = 0; j < ny; j++) {                                                         \
                ROW(0, nx, __VA_ARGS__)                                                            \
            }                                                                                      \
        (result) = partial;                                                                        \
    } while (0)
// clang-format on

#define SUM(result, ...) REDUCE(result, +, partial += (__VA_ARGS__))
#define MAXIMUM(result, ...) REDUCE(result, max, partial = fmax(partial, __VA_ARGS__))

/* Each thread is the first to touch its own part. */
static inline void clear(void *array, size_t bytes)
{
    int *words = array;
#pragma omp parallel for
    for (size_t n = 0; n < bytes / sizeof(int); n++)
        words[n] = 0;
}

#endif
