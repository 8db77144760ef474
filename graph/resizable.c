#include "graph/resizable.h"

enum { WIDE_POINTS = 1024, NARROW_POINTS = 2 };

/* The largest part of its axis that a wide range leaves out at each end. It is no simple fraction,
 * because rounding would decide on a range that ended just there. */
static const double MOST_LEFT_OUT = 0.365;

bool has_loose_ends(const domain_t *domain, int axis, range_t range)
{
    return axes_have(domain->resizable, axis) && range.stride > 1;
}

region_t region_loosened(const domain_t *domain, region_t region)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (has_loose_ends(domain, axis, region.along[axis]))
            region.along[axis] = range_make(0, domain->size[axis], 1);
    return region;
}

bool is_wide(const domain_t *domain, int axis, range_t range)
{
    return max_int(range.begin, domain->size[axis] - range.end) <=
           MOST_LEFT_OUT * domain->size[axis];
}

double region_weight(const domain_t *domain, axes_t axes, box_t box, box_t outer)
{
    double weight = 1;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (axes_have(domain->resizable & axes, axis))
            weight *= is_wide(domain, axis, outer.along[axis]) ? WIDE_POINTS : NARROW_POINTS;
        else
            weight *= range_count(box.along[axis]);
    }
    return weight;
}
