#include "cli/plot/raster.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/messages.h"

enum { STRIP_POINTS = 1 << 20, FEWEST_PIXELS = 160 };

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

sundog_status raster_fetch(raster_t *raster, sundog_run *run, const sundog_program *program,
                           const char *field, view_t view, bool keep)
{
    *raster = (raster_t){.view = view,
                         .axes = {view.axis == 0, view.axis == 2 ? 1 : 2},
                         .least = INFINITY,
                         .most = -INFINITY};
    int sizes[3], *shape = raster->shape;
    sundog_status status = sundog_program_field_shape(program, field, sizes);
    if (status)
        return status;
    for (int n = 0; n < 3; n++)
        shape[n] = sizes[n < 2 ? raster->axes[n] : view.axis];
    raster->view.index += view.index < 0 ? shape[2] : 0;
    if (sundog_program_field_location(program, field) >= 0)
        return map_fetch(raster, run, program, field, keep);
    choose_size(raster);
    if (keep)
        raster->cells =
            memory_allocate(raster->cell_count[0] * raster->cell_count[1], sizeof(cell_t));

    double *values = memory_allocate(STRIP_POINTS, sizeof(double));
    int columns = MIN(shape[0], STRIP_POINTS), rows = STRIP_POINTS / columns;
    int begin[2] = {0, 0}, end[2] = {0, 0};
    for (; begin[1] < shape[1] && !status; begin[1] = end[1]) {
        end[1] = begin[1] + MIN(rows, shape[1] - begin[1]);
        for (begin[0] = 0; begin[0] < shape[0] && !status; begin[0] = end[0]) {
            end[0] = begin[0] + MIN(columns, shape[0] - begin[0]);
            status = fetch_strip(raster, run, field, begin, end, values);
            if (!status && keep)
                add_strip(raster, begin, end, values);
        }
    }
    free(values);
    return status;
}

void raster_free(raster_t *raster)
{
    free(raster->cells);
}

const cell_t *raster_cell(const raster_t *raster, int x, int y)
{
    return &raster->cells[y / raster->zoom[1] * raster->cell_count[0] + x / raster->zoom[0]];
}
