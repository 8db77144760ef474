/* Runs and times the plain loops of bench/plain, on the benchmark's device. */
#ifndef SUNDOG_BENCH_WIDE_PLAIN_LOOPS_H
#define SUNDOG_BENCH_WIDE_PLAIN_LOOPS_H

#include "bench/bench.h"
#include "bench/plain/run.h"

/* A step's time, and the report `total` after the first batch. */
typedef struct timing {
    double seconds, total;
} timing_t;

/* The list for the device, or NULL if it can have none. For a CPU, this compiles them. */
const plain_program_t *plain_loops_load(bench_t *bench);

/* NULL if the program has none. */
const plain_program_t *plain_loops_find(const plain_program_t *programs, const char *name);

timing_t plain_loops_time(bench_t *bench, const plain_program_t *program, const int size[3],
                          int first_batch);

#endif
