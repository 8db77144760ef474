/* The rows on several ranks, which start bench/job under mpirun; docs/performance.md gives the
 * method. Each also holds the plan's prediction against what it measures. */
#ifndef SUNDOG_BENCH_ROWS_RANKS_H
#define SUNDOG_BENCH_ROWS_RANKS_H

#include "bench/bench.h"

/* Four ranks against one, and against plain MPI. */
void ranks_measure(bench_t *bench);

/* How much of a delay of messages is hidden. */
void overlap_measure(bench_t *bench);

#endif
