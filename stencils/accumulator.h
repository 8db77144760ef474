/* Reproducible reductions on the CPU: adding values to an accumulator, merging those of blocks and
 * ranks, and rounding the result. A sum is kept exactly, as a long fixed-point number (a
 * superaccumulator), so any order and any split of the values give the same bits. An accumulator
 * starts all zero, and serves one reduction. */
#ifndef SUNDOG_STENCILS_ACCUMULATOR_H
#define SUNDOG_STENCILS_ACCUMULATOR_H

#include "stencils/device/reduce.h"

typedef enum { REDUCE_SUM, REDUCE_MINVAL, REDUCE_MAXVAL } reduction_t;

void accumulator_add(sd_accumulator *accumulator, reduction_t reduction, const double *values,
                     int count);

void accumulator_merge(sd_accumulator *into, const sd_accumulator *from);

/* The same, while other threads merge into that accumulator too. */
void accumulator_merge_atomically(sd_accumulator *into, const sd_accumulator *from);

/* A sum is the exact sum rounded once to nearest-even, and +0 if that is zero. Among extremes, -0
 * is below +0. NaN is passed on. With no values, the results are 0, +infinity and -infinity. */
double accumulator_value(const sd_accumulator *accumulator, reduction_t reduction);

#endif
