/* The row on output: what records of a model's state add to the time of its steps. */
#ifndef SUNDOG_BENCH_ROWS_OUTPUT_H
#define SUNDOG_BENCH_ROWS_OUTPUT_H

#include "bench/bench.h"

/* Writes some gigabytes in TMPDIR, or else /var/tmp, and removes them. */
void output_measure(bench_t *bench);

#endif
