/* The table of results, in Markdown. Lines are printed as they come, so a run that is cut short
 * still leaves some. */
#ifndef SUNDOG_BENCH_TABLE_H
#define SUNDOG_BENCH_TABLE_H

#include "bench/bench.h"

/* Sundog's time for some work. */
typedef struct result {
    const char *work, *size;
    double seconds;
} result_t;

/* The text of a cell, which is empty for a time of 0 or a ratio of NaN. */
const char *table_time(arena_t *arena, double seconds);
const char *table_ratio(arena_t *arena, double ratio);

void table_begin(void);

/* The ratio is `seconds` over Sundog's, so more is better. A target of 0 is none. */
void table_compare(const result_t *result, const char *against, double seconds, double target);

/* A prediction is met if it is within a fifth of Sundog's time, either way. */
void table_predict(const result_t *result, const char *against, double seconds);

/* Comparisons that have no figures. A wrong result also makes the benchmark fail. */
void table_skip(const result_t *result, const char *against, double target);
void table_wrong(bench_t *bench, const result_t *result, const char *against);

#endif
