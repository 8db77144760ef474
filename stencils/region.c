#include "stencils/region.h"

#include <string.h>

range_t range_make(int begin, int end, int stride)
{
    if (end <= begin)
        return (range_t){0, 0, 1};
    int last = begin + (end - 1 - begin) / stride * stride;
    return (range_t){begin, last + 1, last == begin ? 1 : stride};
}

int range_count(range_t range)
{
    return range.end > range.begin ? (range.end - 1 - range.begin) / range.stride + 1 : 0;
}

bool range_has(range_t range, int index)
{
    return index >= range.begin && index < range.end && (index - range.begin) % range.stride == 0;
}

bool range_covers(range_t outer, range_t inner)
{
    return range_count(range_intersect(outer, inner)) == range_count(inner);
}

int greatest_common_divisor(int a, int b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

range_t range_intersect(range_t a, range_t b)
{
    if (!range_count(a) || !range_count(b))
        return range_make(0, 0, 1);
    if (a.stride < b.stride)
        return range_intersect(b, a);

    /* Step along the coarser range. Its remainders in the finer one repeat after `period` steps. */
    int period = b.stride / greatest_common_divisor(a.stride, b.stride);
    int end = min_int(a.end, b.end);
    int64_t first = a.begin;
    if (first < b.begin)
        first += (b.begin - first + a.stride - 1) / a.stride * a.stride;
    for (int n = 0; n < period && first < end; n++, first += a.stride) {
        if (range_has(b, (int)first)) {
            int64_t stride = (int64_t)a.stride * period;
            return range_make((int)first, end, (int)(stride < end - first ? stride : end - first));
        }
    }
    return range_make(0, 0, 1);
}

range_t range_shift(range_t range, int offset)
{
    return range_make(range.begin + offset, range.end + offset, range.stride);
}

range_t range_past_edge(range_t range, int offset, int size)
{
    return offset < 0 ? range_make(range.begin, min_int(range.end, -offset), 1)
                      : range_make(max_int(range.begin, size - offset), range.end, 1);
}

range_t range_hull(range_t a, range_t b)
{
    a = range_count(a) ? a : b;
    b = range_count(b) ? b : a;
    return range_make(min_int(a.begin, b.begin), max_int(a.end, b.end), 1);
}

region_t region_project(region_t region, axes_t axes)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!axes_have(axes, axis))
            region.along[axis] = range_make(0, 1, 1);
    return region;
}

box_t region_nothing(void)
{
    return (box_t){{{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}};
}

bool region_is_empty(region_t region)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (region.along[axis].end <= region.along[axis].begin)
            return true;
    return false;
}

int64_t region_count(region_t region)
{
    int64_t count = 1;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        count *= range_count(region.along[axis]);
    return count;
}

bool region_covers(region_t outer, region_t inner)
{
    return region_count(region_intersect(outer, inner)) == region_count(inner);
}

region_t region_intersect(region_t a, region_t b)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        a.along[axis] = range_intersect(a.along[axis], b.along[axis]);
    return a;
}

box_t region_hull(region_t a, region_t b)
{
    a = region_is_empty(a) ? b : a;
    b = region_is_empty(b) ? a : b;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        a.along[axis] = range_hull(a.along[axis], b.along[axis]);
    return a;
}

int64_t box_position(box_t box, int i, int j, int k)
{
    const range_t *along = box.along;
    int64_t row =
        (int64_t)(k - along[AXIS_K].begin) * range_count(along[AXIS_J]) + j - along[AXIS_J].begin;
    return row * range_count(along[AXIS_I]) + i - along[AXIS_I].begin;
}

void box_copy(double *to, box_t to_box, const double *from, box_t from_box, box_t part)
{
    range_t row = part.along[AXIS_I];
    FOR_EACH_ROW (j, k, part)
        memcpy(to + box_position(to_box, row.begin, j, k),
               from + box_position(from_box, row.begin, j, k),
               sizeof(double) * (size_t)range_count(row));
}

bool region_has_point(const region_t *region, const int point[AXIS_COUNT])
{
    return range_has(region->along[AXIS_I], point[AXIS_I]) &&
           range_has(region->along[AXIS_J], point[AXIS_J]) &&
           range_has(region->along[AXIS_K], point[AXIS_K]);
}
