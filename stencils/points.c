#include "stencils/points.h"

#include <assert.h>

bool point_is_in(const point_t *point, region_t region)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!range_has(region.along[axis], point->index[axis]))
            return false;
    return true;
}

int point_list_column(const point_list_t *list, int scalar)
{
    int column = scalar - list->first_scalar;
    return column >= 0 && column < list->columns.count ? column : -1;
}

int point_corners(const domain_t *domain, const point_t *point, axes_t along,
                  corner_t corners[MOST_CORNERS])
{
    corners[0] = (corner_t){{point->index[0], point->index[1], point->index[2]}, 1};
    int count = 1;
    FOR_EACH_AXIS (axis, along) {
        int index = (int)point->position[axis];
        double fraction = point->position[axis] - index;
        for (int n = 0; n < count; n++) {
            corner_t *next = &corners[count + n];
            *next = corners[n];
            next->index[axis] = wrap_index(index + 1, domain->size[axis]);
            next->weight *= fraction;
            corners[n].index[axis] = index;
            corners[n].weight *= 1 - fraction;
        }
        count *= fraction > 0 ? 2 : 1;
    }
    return count;
}

int sample_buffer_take(sample_buffer_t *buffer, int64_t step, int series)
{
    sample_half_t *half = &buffer->halves[buffer->filling];
    if (!half->row_count || half->steps[half->row_count - 1] != step) {
        assert(half->row_count < buffer->most_rows);
        half->steps[half->row_count++] = step;
    }
    int place = (half->row_count - 1) * buffer->list->series.count + series;
    half->taken[place] = true;
    return place;
}
