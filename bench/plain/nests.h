/* Loop nests as a user writes them by hand, in a notation that serves both OpenMP and CUDA. A nest
 * is one parallel loop or one kernel, with i fastest and no tiling.
 *
 * A program starts with GRID, which declares the sizes nx, ny and nz and the strides dj and dk. The
 * body of a nest sees its point as i, j and k, and as the index c into every array. So the
 * neighbours of a[c] are a[c + 1], a[c + dj] and a[c + dk]. */
#ifndef SUNDOG_BENCH_PLAIN_NESTS_H
#define SUNDOG_BENCH_PLAIN_NESTS_H

#include <math.h>

#include "bench/plain/run.h"

#define MAYBE_UNUSED __attribute__((unused))
#define AT_POINT MAYBE_UNUSED const int c = i + j * dj + k * dk

/* Each of these defines:
 *
 *   FUNCTION                           the prefix of a function that a body calls
 *   NEST(i0, i1, j0, j1, k0, k1, body) a nest over a box, without its upper bounds
 *   SWEEP(first, direction, body)      a nest over the grid, in which k is sequential
 *   SUM(result, value)                 the sum over the grid, in any order
 *   MAXIMUM(result, value)             the largest of values that are not negative
 *   clear(array, bytes) */
#ifdef __CUDACC__
#include "bench/plain/nests_cuda.h"
#else
#include "bench/plain/nests_openmp.h"
#endif

/* Rows start at multiples of this many elements. */
enum { ROW_ALIGNMENT = 32 };

/* Arrays have a halo of zeros, `halo` points wide along i and j, and `halo_k` along k. */
#define GRID(width, width_k)                                                                       \
    MAYBE_UNUSED const int halo = (width), halo_k = (width_k);                                     \
    const int nx = run->size[0], ny = run->size[1], nz = run->size[2];                             \
    const int dj = (nx + 2 * halo + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;            \
    const int dk = dj * (ny + 2 * halo), volume = dk * (nz + 2 * halo_k) + ROW_ALIGNMENT;          \
    const int origin = ROW_ALIGNMENT + halo * dj + halo_k * dk

static inline void *zeros(plain_run_t *run, size_t bytes)
{
    void *array = run->allocate(run, bytes);
    clear(array, bytes);
    return array;
}

/* Fields that lie `volume` elements apart. */
#define FIELDS(type, count) ((type *)zeros(run, sizeof(type) * (size_t)volume * (count)) + origin)
#define FIELD(type) FIELDS(type, 1)

#define EVERYWHERE(...) NEST(0, nx, 0, ny, 0, nz, __VA_ARGS__)

/* Fills a field's halo from the opposite edges. */
#define WRAP(f)                                                                                    \
    do {                                                                                           \
        NEST(0, halo, 0, ny, 0, nz, f[c - halo] = f[c - halo + nx]; f[c + nx] = f[c]);             \
        NEST(-halo, nx + halo, 0, halo, 0, nz, f[c - halo * dj] = f[c + (ny - halo) * dj];         \
             f[c + ny * dj] = f[c]);                                                               \
        if (halo_k)                                                                                \
            NEST(-halo, nx + halo, -halo, ny + halo, 0, halo_k,                                    \
                 f[c - halo_k * dk] = f[c + (nz - halo_k) * dk];                                   \
                 f[c + nz * dk] = f[c]);                                                           \
    } while (0)

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) kept = a;                                                                    \
        a = b;                                                                                     \
        b = kept;                                                                                  \
    } while (0)

static inline bool begin_step(plain_run_t *run)
{
    return run->steps_left > 0 || run->begin_batch(run);
}

/* Ends a step. The value is each point's share of the report `total`. */
#define END_STEP(...)                                                                              \
    do {                                                                                           \
        if (--run->steps_left == 0 && run->end_batch(run))                                         \
            SUM(run->total, __VA_ARGS__);                                                          \
    } while (0)

FUNCTION double square(double x)
{
    return x * x;
}

/* The sum of a point's neighbours on both sides. */
#define PAIR(f, stride) (f[c - (stride)] + f[c + (stride)])
#define LAPLACIAN(f) (PAIR(f, 1) + PAIR(f, dj) - 4 * f[c])

#endif
