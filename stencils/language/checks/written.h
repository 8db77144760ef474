/* The points of one field that are known to be written, as a list of regions.
 *
 * Lists are immutable and share their tails, and NULL is the empty one. No operation visits the
 * points of a region, so the cost does not grow with the grid. */
#ifndef SUNDOG_STENCILS_LANGUAGE_CHECKS_WRITTEN_H
#define SUNDOG_STENCILS_LANGUAGE_CHECKS_WRITTEN_H

#include "stencils/language/checker.h"

/* The field is written at each point of the region where the mask of the current branch holds.
 * Along an axis that the field lacks, the region is whole, unless the mask or a sweep tells one
 * index from another. */
typedef struct written {
    region_t region;
    axes_t mask_axes; /* along which that mask varies; a read shifted along one cannot rely on it */
    int length;       /* of the list from here */
    const struct written *next;
} written_t;

/* The place in the text to which work is charged, should it pass the limit. */
typedef struct account {
    checker_t *checker;
    location_t at;
} account_t;

/* Adds a region, which is made whole along the axes that are not `kept`. */
const written_t *written_add(account_t account, const written_t *written, region_t region,
                             axes_t kept, axes_t mask_axes);

/* What holds after either of two branches, under a mask with these axes. */
const written_t *written_meet(account_t account, const written_t *a, const written_t *b,
                              axes_t kept, axes_t mask_axes);

/* Whether the list covers a region that is read with a shift along these axes. If it does not,
 * `gap` is a point that it leaves out. */
bool written_covers(account_t account, const written_t *written, region_t region, axes_t shifted,
                    int gap[AXIS_COUNT]);

bool written_implies(account_t account, const written_t *written, const written_t *others);

#endif
