#include "cli/plot/raster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/messages.h"

enum { STRIP_POINTS = 1 << 20, FEWEST_PIXELS = 160, PROFILE_PIXELS = 480 };

/* Small grids are enlarged towards the first size, and large ones are merged to fit the second. */
static const int usual_pixels[2] = {900, 720}, most_pixels[2] = {1600, 1200};

static int divide_up(int count, int divisor)
{
    return (count - 1) / divisor + 1;
}

/* Points are square, unless that would leave one side too thin to see. */
static void choose_size(raster_t *raster)
{
    const int *shape = raster->shape;
    int zoom = MIN(usual_pixels[0] / shape[0], usual_pixels[1] / shape[1]);
    int merge = (int)fmax(divide_up(shape[0], most_pixels[0]), divide_up(shape[1], most_pixels[1]));
    for (int axis = 0; axis < 2; axis++) {
        int points = shape[axis];
        raster->merge[axis] = points < FEWEST_PIXELS ? 1 : MIN(merge, points / FEWEST_PIXELS);
        raster->zoom[axis] = (int)fmax(zoom, divide_up(FEWEST_PIXELS, points));
        raster->cell_count[axis] = divide_up(points, raster->merge[axis]);
    }
    if (raster->values_axis >= 0)
        raster->zoom[raster->values_axis] = PROFILE_PIXELS;
}

void raster_count(raster_t *raster, double value)
{
    raster->nans += isnan(value) != 0;
    raster->infinities += isinf(value) != 0;
    raster->least = isfinite(value) ? fmin(raster->least, value) : raster->least;
    raster->most = isfinite(value) ? fmax(raster->most, value) : raster->most;
}

static void add_strip(raster_t *raster, const int begin[2], const int end[2], const double *values)
{
    for (int j = begin[1]; j < end[1]; j++) {
        cell_t *row = raster->cells + j / raster->merge[1] * raster->cell_count[0];
        for (int i = begin[0]; i < end[0]; i++) {
            cell_t *cell = &row[i / raster->merge[0]];
            double value = *values++;
            raster_count(raster, value);
            cell->nans += isnan(value) != 0;
            cell->numbers += !isnan(value);
            cell->sum += isnan(value) ? 0 : value;
        }
    }
}

static sundog_status fetch_strip(const raster_t *raster, sundog_run *run, const char *field,
                                 const int begin[2], const int end[2], double *values)
{
    int first[3], last[3];
    first[raster->view.axis] = (int)raster->view.index;
    last[raster->view.axis] = (int)raster->view.index + 1;
    for (int n = 0; n < 2; n++) {
        first[raster->axes[n]] = begin[n];
        last[raster->axes[n]] = end[n];
    }
    return sundog_run_get_field(run, field, first, last, values);
}

/* A plane with a single row of points is a profile. One along k stands upright, and a field that
 * has nothing but levels is shown as that. */
static void choose_plane(raster_t *raster, const int sizes[3])
{
    view_t *view = &raster->view;
    if (sizes[0] == 1 && sizes[1] == 1 && sizes[2] > 1 && view->index == 0)
        view->axis = 0;
    int first = view->axis == 0, second = view->axis == 2 ? 1 : 2;
    bool turned = second == 1 && sizes[first] == 1 && sizes[second] > 1;
    raster->axes[0] = turned ? second : first;
    raster->axes[1] = turned ? first : second;
    int *shape = raster->shape;
    for (int n = 0; n < 3; n++)
        shape[n] = sizes[n < 2 ? raster->axes[n] : view->axis];
    view->index += view->index < 0 ? shape[2] : 0;
    raster->values_axis = (shape[0] == 1) == (shape[1] == 1) ? -1 : shape[1] == 1;
}

/* `whole`, unless it is NULL, also gets every value of the plane. */
static sundog_status fetch_strips(raster_t *raster, sundog_run *run, const char *field,
                                  double *whole)
{
    const int *shape = raster->shape;
    sundog_status status = SUNDOG_OK;
    double *values = memory_allocate(STRIP_POINTS, sizeof(double));
    int columns = MIN(shape[0], STRIP_POINTS), rows = STRIP_POINTS / columns;
    int begin[2] = {0, 0}, end[2] = {0, 0};
    for (; begin[1] < shape[1] && !status; begin[1] = end[1]) {
        end[1] = begin[1] + MIN(rows, shape[1] - begin[1]);
        for (begin[0] = 0; begin[0] < shape[0] && !status; begin[0] = end[0]) {
            end[0] = begin[0] + MIN(columns, shape[0] - begin[0]);
            status = fetch_strip(raster, run, field, begin, end, values);
            if (!status && raster->cells)
                add_strip(raster, begin, end, values);
            if (!status && whole)
                whole =
                    mempcpy(whole, values,
                            sizeof(double) * (size_t)((end[0] - begin[0]) * (end[1] - begin[1])));
        }
    }
    free(values);
    return status;
}

static sundog_status fetch_grid(raster_t *raster, sundog_run *run, const char *field, bool keep)
{
    sundog_coordinate coordinates[3];
    sundog_status status = sundog_run_get_coordinates(run, field, coordinates);
    if (status)
        return status;
    choose_size(raster);
    if (keep)
        raster->cells =
            memory_allocate(raster->cell_count[0] * raster->cell_count[1], sizeof(cell_t));
    double *whole =
        raster_is_curvilinear(raster, coordinates)
            ? memory_allocate((size_t)raster->shape[0] * raster->shape[1], sizeof(double))
            : NULL;
    status = fetch_strips(raster, run, field, whole);
    if (!status && whole)
        raster_paint_curvilinear(raster, coordinates, whole);
    for (int axis = 0; axis < 2 && !whole; axis++)
        raster_place_axis(raster, axis, &coordinates[raster->axes[axis]]);
    free(whole);
    return status;
}

sundog_status raster_fetch(raster_t *raster, sundog_run *run, const sundog_program *program,
                           const char *field, view_t view, bool keep)
{
    *raster = (raster_t){.view = view, .least = INFINITY, .most = -INFINITY};
    int sizes[3];
    sundog_status status = sundog_program_field_shape(program, field, sizes);
    if (status)
        return status;
    if (sundog_program_field_location(program, field) < 0) {
        choose_plane(raster, sizes);
        return fetch_grid(raster, run, field, keep);
    }
    memcpy(raster->shape, sizes, sizeof(sizes));
    raster->view.index += view.index < 0 ? sizes[2] : 0;
    raster->values_axis = -1;
    return map_fetch(raster, run, program, field, keep);
}

void raster_free(raster_t *raster)
{
    free(raster->cells);
    for (int axis = 0; axis < 2; axis++) {
        free(raster->positions[axis]);
        free(raster->cell_at[axis]);
    }
}

static int cell_along(const raster_t *raster, int axis, int pixel)
{
    return raster->cell_at[axis] ? raster->cell_at[axis][pixel] : pixel / raster->zoom[axis];
}

const cell_t *raster_cell(const raster_t *raster, int x, int y)
{
    return &raster->cells[cell_along(raster, 1, y) * raster->cell_count[0] +
                          cell_along(raster, 0, x)];
}
