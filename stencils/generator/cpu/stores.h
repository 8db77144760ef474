/* How a CPU's row loop stores each of its outputs. stores_plan decides that once for a loop, and
 * row.c only follows the result.
 *
 * An array that a kernel overwrites without reading it can be streamed: non-temporal stores bypass
 * the caches, so memory need not first send the old values. Such stores must fill whole aligned
 * cache lines. Sundog's own arrays are all aligned alike, so all of them can be streamed from
 * registers. Host arrays are not. The loop aligns itself to its first output, and if there are
 * several, they go through the staging buffer. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_STORES_H
#define SUNDOG_STENCILS_GENERATOR_CPU_STORES_H

#include "stencils/generator/cpu/row.h"

/* A call of a function of stencils/device. Its name is a format for the element's type. The
 * arguments after the address and the value are one for the array's name and the row. */
typedef struct store_call {
    const char *function, *arguments;
} store_call_t;

typedef struct store_way {
    store_call_t whole, edge; /* for a vector in a whole line, and for one at an edge of the row */
    enum {
        VIA_CACHE,
        VIA_REGISTERS, /* a line's vectors are held until the last, and then streamed */
        VIA_QUEUE,     /* likewise, but one line later; see sd_stream_late_double */
        VIA_STAGING
    } via;
} store_way_t;

/* Completes a loop before row_loop_write, and declares any staging buffers that it needs. */
void stores_plan(row_loop_t *loop);

/* Stores what body_values gave, for one vector of a whole line or of an edge. */
void stores_write(const row_loop_t *loop, const char **values, bool edge);

/* Whether the processor overlaps several iterations of the loop, because its body is so short. */
bool row_loop_is_short(const row_loop_t *loop);

#endif
