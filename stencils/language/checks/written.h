/* What is known to be written of one field: a list of facts, each about a region.
 *
 * Lists never change and share their tails; NULL knows nothing. No operation visits the points of a
 * region, so the cost does not grow with the grid. */
#ifndef SUNDOG_STENCILS_LANGUAGE_CHECKS_WRITTEN_H
#define SUNDOG_STENCILS_LANGUAGE_CHECKS_WRITTEN_H

#include "stencils/language/checker.h"

/* The field is written at each point of the region where the mask of the current branch holds.
 * Along an axis that the field lacks, the region is whole, unless the mask or a sweep tells one
 * index from another. */
typedef struct fact {
    region_t region;
    axes_t mask_axes; /* along which that mask varies; a read shifted along one cannot rely on it */
    int length;       /* of the list from here */
    const struct fact *next;
} fact_t;

/* Where the work is charged. */
typedef struct account {
    checker_t *checker;
    location_t at;
} account_t;

/* Adds a fact, whose region is made whole along the axes that are not `kept`. */
const fact_t *facts_add(account_t account, const fact_t *facts, region_t region, axes_t kept,
                        axes_t mask_axes);

/* What holds after either of two branches, under a mask with these axes. */
const fact_t *facts_meet(account_t account, const fact_t *a, const fact_t *b, axes_t kept,
                         axes_t mask_axes);

/* Whether the facts cover a region that is read with a shift along these axes. If they do not,
 * `gap` is a point that they leave out. */
bool facts_cover(account_t account, const fact_t *facts, region_t region, axes_t shifted,
                 int gap[AXIS_COUNT]);

bool facts_imply(account_t account, const fact_t *facts, const fact_t *others);

#endif
