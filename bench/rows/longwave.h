/* The row of the longwave radiation solver, in which a GPU is held against the machine's own CPU.
 */
#ifndef SUNDOG_BENCH_ROWS_LONGWAVE_H
#define SUNDOG_BENCH_ROWS_LONGWAVE_H

#include "bench/bench.h"

enum { LONGWAVE_REPORTS = 4 };

typedef struct longwave {
    double seconds; /* of a step */
    double reports[LONGWAVE_REPORTS];
    int cores;
} longwave_t;

/* Runs the GPU's case on the CPU, in a child process. This one must not yet have a context. */
longwave_t longwave_on_cpu(bench_t *bench);

/* `on_cpu` is used only if the benchmark is on a GPU. */
void longwave_measure(bench_t *bench, longwave_t on_cpu);

#endif
