/* The rows that hold steps in a host's arrays against the same steps in Sundog's own. */
#ifndef SUNDOG_BENCH_ROWS_WRAPPED_H
#define SUNDOG_BENCH_ROWS_WRAPPED_H

#include "bench/bench.h"

void wrapped_measure(bench_t *bench);

/* The same, with the host's kernels compiled ahead of time. */
void aot_measure(bench_t *bench);

#endif
