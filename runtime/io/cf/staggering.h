/* Whether an input is meant to be staggered. Coordinates alone cannot tell the faces of one grid
 * from the centres of another that starts half a cell further on, as many global data sets do. So
 * this module looks for other signs: in the program, in the file, and in the names. */
#ifndef SUNDOG_RUNTIME_IO_CF_STAGGERING_H
#define SUNDOG_RUNTIME_IO_CF_STAGGERING_H

#include "runtime/io/cf/atlas.h"

/* Whether its names suggest that it lies on the faces along one of these axes, as the components of
 * a velocity do. */
bool site_seems_staggered(const site_t *site, axes_t axes);

/* Whether there is any sign that two sites may be staggered against each other in the horizontal.
 * `coordinates` are the two that are compared. */
bool sites_may_be_staggered(const site_t *a, const site_t *b,
                            const cf_variable_t *const coordinates[2]);

#endif
