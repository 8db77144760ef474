/* The row of ICON's vector Laplacian on the built-in sphere, against the limit and plain loops. */
#ifndef SUNDOG_BENCH_ROWS_NABLA2_H
#define SUNDOG_BENCH_ROWS_NABLA2_H

#include "bench/bench.h"

void nabla2_measure(bench_t *bench);

#endif
