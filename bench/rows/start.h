/* The rows on waiting: how long the command takes to start, and how long a large step to plan. */
#ifndef SUNDOG_BENCH_ROWS_START_H
#define SUNDOG_BENCH_ROWS_START_H

#include "bench/bench.h"

typedef struct starts {
    double cold, warm; /* seconds */
    bool right;        /* every run printed the reference interpreter's reports */
} starts_t;

/* Comes before the context is made, while nothing holds the GPU open or keeps a core busy. */
starts_t starts_measure(bench_t *bench);
void starts_print(bench_t *bench, starts_t starts);

void planning_measure(bench_t *bench);

#endif
