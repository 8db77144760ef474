/* The row that holds a hybrid run to the same run on the GPU alone. */
#ifndef SUNDOG_BENCH_ROWS_HYBRID_H
#define SUNDOG_BENCH_ROWS_HYBRID_H

#include "bench/bench.h"

/* On the CPU it does nothing. */
void hybrid_measure(bench_t *bench);

#endif
