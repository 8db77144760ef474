/* A small staging buffer between a CPU kernel and the rows of host arrays.
 *
 * Large arrays from an allocator all start at the same offset in a page, so their rows conflict in
 * the L1 cache, and evict each other before a stencil has read all its neighbours along i. The rows
 * are also aligned differently, so only a buffer lets each be streamed in its own cache lines.
 *
 * With each line of points, the loop copies the next line of the rows that it loads into the
 * buffer, and streams out an earlier line of those that it stores. Copies in bursts would leave
 * memory and arithmetic idle in turn. All rows move along one buffer, a few lines apart, so each
 * overwrites what the one in front has just left in the cache. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_STAGING_H
#define SUNDOG_STENCILS_GENERATOR_CPU_STAGING_H

#include "stencils/generator/body.h"

typedef struct staged_row {
    expr_t read;    /* at the offset 0 along i; of a store, only the symbol and the row */
    range_t extent; /* of the reads along i */
    int skew;       /* from a line of the row j to the next start of one of this row's */
    int place;      /* in the buffer for its type, of the first point of the loop's first line */
} staged_row_t;

typedef LIST(staged_row_t) staged_row_list_t;

typedef struct staging {
    generator_t *generator;
    range_t levels; /* that k may be on */
    int line;       /* the points of one iteration of the loop */
    int rows_ahead; /* of the row that the loop comes to next */
    staged_row_list_t loads, stores;

    /* The code then has a variable `direct`, which holds for a row whose stores are all aligned to
     * the loop's lines. They must be doubles, and bypass the buffer where it holds. */
    bool may_bypass;
} staging_t;

/* The rows that a body reads at several offsets along i; none if they would overfill the cache. */
staged_row_list_t staging_find_loads(const body_t *body);

/* Gives the rows their places, and declares the buffers. */
void staging_declare(staging_t *staging);

/* What comes before the loop over a row from `row_first` to `row_end`, before the code of each of
 * its lines, and after it. `line` is the aligned start of that line. */
void staging_begin(const staging_t *staging);
void staging_advance(const staging_t *staging, const char *line);
void staging_end(const staging_t *staging);

/* Copies into the buffer what the fallback has stored in the arrays, within the present line. */
void staging_recall(const staging_t *staging, const char *first, const char *end);

/* Declares the place of the point i, which the elements below need. */
void staging_declare_position(const staging_t *staging);

/* The element of the buffer that stands for an array's. For a read it is NULL if there is none. */
const char *staged_element(const staging_t *staging, const expr_t *read);
const char *staged_target(const staging_t *staging, int field, int row);

#endif
