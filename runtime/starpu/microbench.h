/* Measures what a trace is held against: the ranks' clocks, and the speeds of memory and messages.
 * Every function is collective, and needs idle workers. */
#ifndef SUNDOG_RUNTIME_STARPU_MICROBENCH_H
#define SUNDOG_RUNTIME_STARPU_MICROBENCH_H

#include "profile/journal.h"
#include "runtime/machine/context.h"

/* One moment, in nanoseconds. */
typedef struct clock_reading {
    double own;    /* on this rank's StarPU clock */
    double shared; /* on the clock of rank 0's node */
} clock_reading_t;

clock_reading_t microbench_clock(const sundog_context *context);

/* Gives each of StarPU's workers the bytes a second that its memory delivers; 0 if unknown. */
void microbench_memory(const sundog_context *context, double *bandwidths);

/* From rank 0, which alone gets the result. */
void microbench_links(const sundog_context *context, link_t links[LINK_COUNT]);

#endif
