/* The wide benchmark: every program of bench/programs with default settings, against its plain
 * loops and the memory limit, in one table with the worst rows first. */
#ifndef SUNDOG_BENCH_WIDE_WIDE_H
#define SUNDOG_BENCH_WIDE_WIDE_H

#include "bench/wide/cases.h"

/* Fills the kernel cache, in several child processes. This one must not yet have a context. */
void wide_compile(const bench_t *bench, case_list_t cases);

/* Each row also goes to the standard error as it comes, in case the run is cut short. */
void wide_measure(bench_t *bench, case_list_t cases);

#endif
