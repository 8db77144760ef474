/* Microbenchmarks for traces and `sundog doctor`: clock offsets and message costs by ping-pong, and
 * memory bandwidth by memcpy. Every function is collective, and needs idle workers. */
#ifndef SUNDOG_RUNTIME_STARPU_MICROBENCH_H
#define SUNDOG_RUNTIME_STARPU_MICROBENCH_H

#include "profile/journal.h"
#include "runtime/machine/context.h"

/* The same instant on two clocks, in nanoseconds. */
typedef struct clock_reading {
    double own;    /* on this rank's StarPU clock */
    double shared; /* on the clock of rank 0's node */
} clock_reading_t;

clock_reading_t microbench_clock(const sundog_context *context);

/* Fills in each StarPU worker's memory bandwidth, in bytes a second; 0 if unknown. */
void microbench_memory(const sundog_context *context, double *bandwidths);

/* Measures latency and bandwidth from rank 0, which alone gets the result. */
void microbench_links(const sundog_context *context, link_t links[LINK_COUNT]);

#endif
