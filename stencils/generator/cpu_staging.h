/* Buffers between a CPU kernel and a host's arrays, for one chunk of a row at a time.
 *
 * Large arrays from an allocator all start at one place in a page. Many such rows evict each other
 * from the first cache before a stencil has read all its neighbours along i, and loads wait for
 * streamed stores whose addresses end alike. Rows are also aligned differently from each other, and
 * only a buffer lets each be streamed in its own lines. */
#ifndef SUNDOG_STENCILS_GENERATOR_CPU_STAGING_H
#define SUNDOG_STENCILS_GENERATOR_CPU_STAGING_H

#include "stencils/generator/names.h"

enum { LOADED_CHUNK = 64 }; /* points */

typedef struct staged_row {
    expr_t read;   /* at the offset 0 along i */
    range_t reach; /* of the reads along i */
} staged_row_t;

typedef LIST(staged_row_t) staged_row_list_t;

typedef struct staging {
    generator_t *generator;
    range_t levels; /* that k may be on */
    staged_row_list_t loads;
    int_list_t stores; /* fields */
    int rows;          /* of each of those, from j on */
} staging_t;

/* The rows that a walk reads at several offsets along i; none if they would overfill the cache. */
staged_row_list_t staging_find_loads(const generator_t *generator, const walk_t *walk);

void staging_declare(const staging_t *staging);

/* Opens the loop over the chunks of a row, each from `first` to `end`, and fills the buffers. */
void staging_open(const staging_t *staging, const char *first, const char *end);

/* Takes in what another function has stored in the arrays, within the chunk. */
void staging_recall(const staging_t *staging, const char *first, const char *end);

/* Stores the chunk. The loop comes to the row so many `ahead` next. */
void staging_flush(const staging_t *staging, int ahead);

/* The element of a buffer that stands for an array's; NULL if there is none, or no staging. */
const char *staged_element(const staging_t *staging, const expr_t *read);
const char *staged_target(const staging_t *staging, int field, int row);

#endif
