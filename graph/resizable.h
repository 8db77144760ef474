/* What the passes may know of a resizable axis.
 *
 * A program is always planned for its true sizes. But kernels that are compiled ahead of time (AOT)
 * must come out as the same code at other sizes, with the bounds as arguments. So choices may go by
 * the order of regions' ends, and by which regions are wide; never by a count of points, nor by
 * where a stride happens to end. Along other axes, these functions leave everything as it is. */
#ifndef SUNDOG_GRAPH_RESIZABLE_H
#define SUNDOG_GRAPH_RESIZABLE_H

#include "stencils/domain.h"

/* Whether the range has a stride, so that its ends jump about as the size changes. */
bool has_loose_ends(const domain_t *domain, int axis, range_t range);

/* The region with the whole axis in place of such ranges. */
region_t region_loosened(const domain_t *domain, region_t region);

/* Whether a range spans the middle of its axis, and so counts as nearly all of it. Others count as
 * a few points. */
bool is_wide(const domain_t *domain, int axis, range_t range);

/* The number of points that the cost model takes `box` to have, in a kernel with these axes. Along
 * a resizable axis it depends only on whether `outer`, a box that holds it, is wide. */
double region_weight(const domain_t *domain, axes_t axes, box_t box, box_t outer);

#endif
