/* What generated kernels share with the runtime that launches them. */
#ifndef SUNDOG_STENCILS_DEVICE_LAUNCH_H
#define SUNDOG_STENCILS_DEVICE_LAUNCH_H

#ifndef SUNDOG_STENCILS_DEVICE_DIALECT_H
#include "stencils/device/dialect.h"
#endif

#if SD_GPU
typedef bool sd_truth;
#else
typedef _Bool sd_truth;
#endif

/* The points to compute, as global indices. */
typedef struct sd_bounds {
    int i_begin, i_end, j_begin, j_end, k_begin, k_end;
    int i_aligned; /* the last index up to i_begin at which rows are aligned in memory */
    int j_lowest;  /* the first row of the block, from which its arrays have their rows */
} sd_bounds;

SD_FUNCTION int sd_lesser(int a, int b)
{
    return a < b ? a : b;
}

SD_FUNCTION int sd_greater(int a, int b)
{
    return a > b ? a : b;
}

/* GCC 12 takes `0.0 - x` for `-x` if it sees, while it parses, that x is never -0; where x is 0
 * that gives -0. So truths become numbers by this call, and indices and selects are variables. */
SD_FUNCTION double sd_one_if(sd_truth truth)
{
    return truth ? 1.0 : 0.0;
}

/* The nearest level that exists. */
SD_FUNCTION int sd_level(int index, int size)
{
    return index < 0 ? 0 : sd_lesser(index, size - 1);
}

/* How many elements from the first of a box its entry `index` lies. The box has `wide` columns
 * along i, `deep` along j, and so many levels. The index is clamped to it, and NaN gives the first.
 */
SD_FUNCTION sd_i64 sd_place(double index, int wide, int deep, int levels, sd_i64 row_stride,
                            sd_i64 level_stride)
{
    const int last = wide * deep * levels - 1;
    const double low = index > 0 ? index : 0;
    const unsigned entry = (unsigned)(int)(low < last ? low : last), row = entry / wide;
    return entry % wide + row % deep * row_stride + row / deep * level_stride;
}

/* For an index below twice the size. */
SD_FUNCTION int sd_wrap(int index, int size)
{
    return index < size ? index : index - size;
}

#endif
