/* The rows that time steps: what each runs, what it is held against, and its targets. */
#ifndef SUNDOG_BENCH_ROWS_STEPS_H
#define SUNDOG_BENCH_ROWS_STEPS_H

#include "bench/peers.h"

/* What a row asks of one kind of device. Targets are ratios of speed; 0 is none. */
typedef struct goal {
    int size[3];
    double target; /* against the limit */
    peer_t peer;
} goal_t;

typedef struct row {
    const char *name, *title;
    workload_t workload;
    int bytes;      /* compulsory, for each point; 0 to count the plan's arrays */
    int operations; /* for each point; with these, the limit is a roofline */
    goal_t cpu, gpu;
} row_t;

/* Ended by one without a name. */
extern const row_t rows[];

void row_measure(bench_t *bench, const row_t *row);

#endif
