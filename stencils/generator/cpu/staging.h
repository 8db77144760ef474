/* A tape between a CPU kernel and a host's rows.
 *
 * Large arrays from an allocator all start at one place in a page. Many such rows evict each other
 * from the first cache before a stencil has read all its neighbours along i. Rows are also aligned
 * differently from each other, and only a buffer lets each be streamed in its own lines.
 *
 * So with each line of points the loop copies a later line of the rows that it loads to the tape,
 * and streams an earlier line of those that it stores from there. Copies in bursts would leave the
 * memory and the arithmetic idle in turn. All rows move along the same tape, a few lines apart, so
 * each overwrites what the one in front has just left in the cache. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_STAGING_H
#define SUNDOG_STENCILS_GENERATOR_CPU_STAGING_H

#include "stencils/generator/body.h"

typedef struct staged_row {
    expr_t read;   /* at the offset 0 along i; of a store, only the symbol and the row */
    range_t reach; /* of the reads along i */
    int skew;      /* from a line of the row j to the next start of one of this row's */
    int place;     /* on its type's tape, of the first point of the loop's first line */
} staged_row_t;

typedef LIST(staged_row_t) staged_row_list_t;

typedef struct staging {
    generator_t *generator;
    range_t levels; /* that k may be on */
    int line;       /* the points of one turn of the loop */
    int rows_ahead; /* of the row that the loop comes to next */
    staged_row_list_t loads, stores;

    /* The code then has a variable `direct`, which holds for a row whose stores are all aligned to
     * the loop's lines. They must be doubles, and bypass the tape where it holds. */
    bool may_bypass;
} staging_t;

/* The rows that a walk reads at several offsets along i; none if they would overfill the cache. */
staged_row_list_t staging_find_loads(const body_t *body);

/* Gives the rows their places, and declares the tapes. */
void staging_declare(staging_t *staging);

/* What comes before the loop over a row from `row_first` to `row_end`, before the code of each of
 * its lines, and after it. `line` is the aligned start of that line. */
void staging_begin(const staging_t *staging);
void staging_advance(const staging_t *staging, const char *line);
void staging_end(const staging_t *staging);

/* Takes in what another function has stored in the arrays, within the present line. */
void staging_recall(const staging_t *staging, const char *first, const char *end);

/* Declares the place of the point i, which the elements below need. */
void staging_declare_position(const staging_t *staging);

/* The element of a tape that stands for an array's; NULL if there is none, or no staging. */
const char *staged_element(const staging_t *staging, const expr_t *read);
const char *staged_target(const staging_t *staging, int field, int row);

#endif
