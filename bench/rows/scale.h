/* The rows on scale that need no second rank; docs/performance.md gives the method. */
#ifndef SUNDOG_BENCH_ROWS_SCALE_H
#define SUNDOG_BENCH_ROWS_SCALE_H

#include "bench/bench.h"

/* Blocks of uneven cost that may move between workers, against ones that may not. */
void balance_measure(bench_t *bench);

/* The plan of a large job, and the planning that one of its ranks does as it starts. */
void large_job_measure(bench_t *bench);

#endif
