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
