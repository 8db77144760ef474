/* The plain loops of nabla2, for one thread. At run time this is appended to nabla2_loops.h. */
#ifndef SUNDOG_BENCH_ROWS_NABLA2_LOOPS_H
#include "bench/rows/nabla2_loops.h"
#endif

NABLA2_FUNCTION void nabla2_nest(nabla2_t loops, int which, int by_columns, int begin, int end)
{
    if (by_columns)
        for (int element = begin; element < end; element++)
#pragma omp simd
            for (int level = 0; level < loops.levels; level++)
                nabla2_point(&loops, which, 1, element, level);
    else
        for (int level = 0; level < loops.levels; level++)
#pragma omp simd
            for (int element = begin; element < end; element++)
                nabla2_point(&loops, which, 0, element, level);
}

void nabla2_on_cpu(const nabla2_t *loops, int which, int by_columns, int begin, int end)
{
    if (which == NABLA2_DIV)
        nabla2_nest(*loops, NABLA2_DIV, by_columns, begin, end);
    else if (which == NABLA2_ROT)
        nabla2_nest(*loops, NABLA2_ROT, by_columns, begin, end);
    else
        nabla2_nest(*loops, NABLA2_LAP, by_columns, begin, end);
}
