/* The innermost loop of a CPU kernel: along i from `first` to `end`, a cache line's aligned vectors
 * at a time. At the two ends it computes lanes that it does not store. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_ROW_H
#define SUNDOG_STENCILS_GENERATOR_CPU_ROW_H

#include "stencils/generator/body.h"
#include "stencils/generator/cpu_staging.h"

typedef struct row_loop {
    body_t body;
    const expr_t *guard;      /* where it fails, the kernel's function for the rim takes over */
    const staging_t *staging; /* or NULL */
    bool streams, is_rim;
    bool moves_strip; /* in a host's arrays, the edges between strips follow each row's alignment */
    int prefetch_distance[AXIS_COUNT]; /* the shift at which its leading reads and its stores are
                                          prefetched */
    void (*prelude)(const struct row_loop *loop); /* adds code before each vector's; or NULL */
    read_list_t leading; /* of the pass before it was cut into layers, if it was */
} row_loop_t;

void row_loop_write(const row_loop_t *loop);

/* The fields whose stores bypass the caches. */
int_list_t row_loop_streamed(const row_loop_t *loop);

/* The points of a line: a cache line's worth of doubles, and of all that is streamed. */
int row_loop_line(const row_loop_t *loop);

/* Whether a processor works on several of its turns at once. */
bool row_loop_is_short(const row_loop_t *loop);

/* Opens a loop over the vectors of those points, widened by `reach`. `i` is a vector's first
 * lane. With body->in_row, all lanes lie from i_begin to i_end, widened likewise. */
void row_loop_open(const body_t *body, range_t reach, bool aligned);

/* Prefetches for a loop whose stores are written elsewhere. */
void row_loop_prefetch(const row_loop_t *loop);

#endif
