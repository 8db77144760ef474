#include "runtime/tasks/shares.h"

#include <math.h>

/* The rows of the largest share, and those that pass between cores. A border along j costs more, as
 * it cuts memory into pieces, and the processor prefetches past the end of each. */
static double share_cost(box_t block, int along_j, int along_k)
{
    static const double BORDER_ROWS = 6, BORDER_LEVELS = 0.5;
    double rows = ceil((double)range_count(block.along[AXIS_J]) / along_j);
    double levels = ceil((double)range_count(block.along[AXIS_K]) / along_k);
    return (rows + BORDER_ROWS * (along_j > 1)) * (levels + BORDER_LEVELS * (along_k > 1));
}

shares_t shares_make(const plan_t *plan, box_t block, int members, bool whole_columns)
{
    const int64_t *stride = plan->storage.of[AXES_ALL].stride;
    int along_k = 1;
    for (int n = 2; n <= members && !whole_columns && stride[AXIS_K] > stride[AXIS_J]; n++)
        if (members % n == 0 &&
            share_cost(block, members / n, n) < share_cost(block, members / along_k, along_k))
            along_k = n;
    return (shares_t){block, {1, members / along_k, along_k}};
}

box_t shares_confine(const shares_t *shares, int member, box_t points)
{
    for (int axis = AXIS_J; axis <= AXIS_K; member /= shares->parts[axis++]) {
        int parts = shares->parts[axis], part = member % parts;
        range_t all = shares->block.along[axis], *range = &points.along[axis];
        int64_t length = range_count(all);
        if (part > 0)
            range->begin = max_int(range->begin, all.begin + (int)(length * part / parts));
        if (part < parts - 1)
            range->end = min_int(range->end, all.begin + (int)(length * (part + 1) / parts));
        if (range->begin >= range->end)
            return region_nothing();
    }
    return points;
}
