/* What the files of the CPU's back ends share. loops.c writes a kernel's outer loops on a grid, and
 * describes the innermost one as a row_loop_t. stores.c completes that, and row.c writes it. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_CPU_H
#define SUNDOG_STENCILS_GENERATOR_CPU_CPU_H

#include "stencils/generator/cpu/staging.h"
#include "stencils/generator/reuse.h"

/* One of the ways in which a row is stored; stores.c lists them. */
typedef struct store_way {
    const char *whole, *edge; /* the calls for a vector in a whole line, and at a row's edge */
    enum {
        VIA_CACHE,
        VIA_REGISTERS, /* a line's vectors are held until the last, and then streamed */
        VIA_QUEUE,     /* likewise, but one line later; see sd_stream_late_double */
        VIA_STAGING
    } via;
} store_way_t;

typedef struct row_loop {
    body_t body;
    const expr_t *guard; /* where it fails, the kernel's fallback function takes over */
    bool streams, is_fallback;
    int prefetch_distance[AXIS_COUNT];            /* a shift from the current point */
    const reuse_t *reuse;                         /* its line buffers, or NULL */
    void (*prelude)(const struct row_loop *loop); /* adds code before each vector's; or NULL */
    read_list_t leading; /* the nest's leading reads before reuse buffers were taken out of it */

    /* Set by stores_plan. */
    read_list_t reads;        /* the body's own leading reads */
    store_way_t *ways;        /* for each store */
    int line;                 /* points that fill whole cache lines of all that is streamed */
    const staging_t *staging; /* or NULL */
} row_loop_t;

void row_loop_write(const row_loop_t *loop);

/* Opens a loop over the vectors from `first` to `end`, widened by `extent`. `i` is a vector's first
 * lane. With body->in_row, all lanes lie from i_begin to i_end, widened likewise. */
void row_loop_open(const body_t *body, range_t extent, bool aligned);

void row_loop_prefetch(const row_loop_t *loop);

/* Completes a loop before row_loop_write, and declares any staging buffers that it needs. */
void stores_plan(row_loop_t *loop);

/* Whether the stores at a row's edges need the mask `within`. */
bool stores_are_masked(const generator_t *generator);

/* Stores what body_values gave, for one vector of a whole line or of an edge. */
void stores_write(const row_loop_t *loop, const char **values, bool edge);

/* Whether the processor overlaps several iterations of the loop, because its body is so short. */
bool row_loop_is_short(const row_loop_t *loop);

/* ---- reductions.c ---- */

/* Opens a loop over the chunks of a row, each from `chunk_first` to `chunk_end`; and adds the terms
 * of one to the accumulators. */
void terms_open_chunks(const row_loop_t *loop, const char *first, const char *end);
void terms_end_chunk(const row_loop_t *loop);

/* Where the loop stores a term of the reduction that is this "field". */
const char *terms_code(const generator_t *generator, int field, int row, const char *column);

/* For a line whose terms the fallback function adds. */
void terms_leave_out_line(const row_loop_t *loop);

/* Adds so many terms, from the double `first` on, to a reduction's accumulator. */
void terms_add(generator_t *generator, int field, const char *first, const char *count);

/* ---- loops.c ---- */

/* Opens a cpu_function_t, or with `fallback` its helper for a part of one row. */
void cpu_open_function(generator_t *generator, bool fallback);

#endif
