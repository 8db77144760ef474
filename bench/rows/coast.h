/* The row that holds NEMOLite2D with a coast, which the planner cannot see, to its plain basin. */
#ifndef SUNDOG_BENCH_ROWS_COAST_H
#define SUNDOG_BENCH_ROWS_COAST_H

#include "bench/bench.h"

void coast_measure(bench_t *bench);

#endif
