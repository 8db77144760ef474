/* Aligning a new input with those that a run has. The first input along an axis sets its order. A
 * later one must have the points of an earlier one, or be staggered against the first on purpose
 * (staggering.h); and it is read in the order that brings it there. Curvilinear grids are compared
 * as surfaces (surface.h), and all else one axis at a time (line.h). */
#ifndef SUNDOG_RUNTIME_IO_CF_ALIGNMENT_H
#define SUNDOG_RUNTIME_IO_CF_ALIGNMENT_H

#include "runtime/io/cf/atlas.h"

/* It starts with its first four members, and with any orders that the user has chosen. */
typedef struct alignment {
    arena_t *arena; /* for the orders */
    const atlas_t *atlas;
    site_t *site;
    cf_variables_t coordinates; /* all of the site's, which are put in the new order */

    /* By axis: index n of the field is index order[n] of the file. NULL if they are the same. */
    const int *orders[MOST_DIMENSIONS];
    unsigned exempt; /* a bit for each axis that is not to be compared */
} alignment_t;

/* Fails, and marks the site as apart, if it lies elsewhere along some axis. The other axes are
 * aligned even so. */
bool align(alignment_t *alignment);

#endif
