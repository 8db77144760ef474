/* The innermost loop of a CPU kernel on a grid. It runs along i from `first` to `end`, and each
 * iteration computes the aligned vectors of one cache line. A row has three parts: the points
 * before its whole lines, those lines, and the points after them. In the first and last parts,
 * called its edges, the loop computes some lanes that it does not store. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_ROW_H
#define SUNDOG_STENCILS_GENERATOR_CPU_ROW_H

#include "stencils/generator/body.h"
#include "stencils/generator/cpu/staging.h"

typedef struct row_loop {
    body_t body;
    const expr_t *guard; /* where it fails, the kernel's fallback function takes over */
    bool streams, is_fallback;
    bool moves_strip; /* in host arrays, the borders between strips follow each row's alignment */
    int prefetch_distance[AXIS_COUNT];            /* a shift from the current point */
    void (*prelude)(const struct row_loop *loop); /* adds code before each vector's; or NULL */
    read_list_t leading; /* the nest's leading reads before reuse buffers were taken out of it */

    /* Set by stores_plan. */
    read_list_t reads;             /* the body's own leading reads */
    const struct store_way **ways; /* for each store */
    int line;                      /* points that fill whole cache lines of all that is streamed */
    const staging_t *staging;      /* or NULL */
} row_loop_t;

void row_loop_write(const row_loop_t *loop);

/* Opens a loop over the vectors from `first` to `end`, widened by `extent`. `i` is a vector's first
 * lane. With body->in_row, all lanes lie from i_begin to i_end, widened likewise. */
void row_loop_open(const body_t *body, range_t extent, bool aligned);

void row_loop_prefetch_loads(const row_loop_t *loop);

#endif
