/* Places the points of a grid in a picture by their coordinates. An axis with a coordinate of its
 * own is drawn to scale. A curvilinear grid is painted as a mesh whose vertices are its points. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/messages.h"
#include "cli/plot/raster.h"

/* ---- One axis ---- */

/* Longitudes go on past the date line. NULL unless they all rise or all fall. */
static double *find_positions(const sundog_coordinate *coordinate, int axis, int count)
{
    bool wraps = axis == 0 && strncmp(coordinate->units, "degree", strlen("degree")) == 0;
    double *positions = memory_allocate(count, sizeof(double));
    for (int n = 0; n < count; n++) {
        positions[n] = coordinate->values[n * coordinate->stride[axis]];
        if (n && wraps)
            positions[n] -= 360 * trunc((positions[n] - positions[n - 1]) / 181);
        double step = n ? positions[n] - positions[n - 1] : 0;
        if (n && !(isfinite(step) && step * (positions[1] - positions[0]) > 0)) {
            free(positions);
            return NULL;
        }
    }
    return positions;
}

/* Each pixel shows the nearest point. East and north are to the right and up whatever the order of
 * the points, but levels keep theirs. */
void raster_place_axis(raster_t *raster, int axis, const sundog_coordinate *coordinate)
{
    int own = raster->axes[axis], count = raster->shape[axis], pixels = raster_pixels(raster, axis);
    if (!coordinate->values || count < 2 || !coordinate->stride[own] ||
        (coordinate->stride[raster->axes[!axis]] && raster->shape[!axis] > 1))
        return;
    sundog_coordinate in_plane = *coordinate;
    in_plane.values += raster->view.index * coordinate->stride[raster->view.axis];
    const double *at = raster->positions[axis] = find_positions(&in_plane, own, count);
    if (!at)
        return;
    raster->axis_names[axis] = coordinate->name;
    raster->axis_units[axis] = coordinate->units;
    double first = at[0] - (at[1] - at[0]) / 2;
    double last = at[count - 1] + (at[count - 1] - at[count - 2]) / 2;
    bool reversed = own < 2 && last < first;
    raster->extent[axis][reversed] = first;
    raster->extent[axis][!reversed] = last;
    raster->cell_at[axis] = memory_allocate(pixels, sizeof(int));
    for (int pixel = 0, point = 0; pixel < pixels; pixel++) {
        double place = first + (pixel + 0.5) / pixels * (last - first);
        while (point + 1 < count && fabs(at[point + 1] - place) < fabs(at[point] - place))
            point++;
        raster->cell_at[axis][reversed ? pixels - 1 - pixel : pixel] = point / raster->merge[axis];
    }
}

/* ---- Curvilinear grids ---- */

static double angle_at(const sundog_coordinate *coordinate, int i, int j)
{
    return coordinate->values[i * coordinate->stride[0] + j * coordinate->stride[1]] * M_PI / 180;
}

/* Roughly, between two points of a row. */
static double gap_between(const sundog_coordinate coordinates[2], int from, int to, int j)
{
    return hypot(remainder(angle_at(coordinates, to, j) - angle_at(coordinates, from, j), 2 * M_PI),
                 angle_at(coordinates + 1, to, j) - angle_at(coordinates + 1, from, j));
}

/* Models that skip blocks of land leave one constant, or none, for the coordinates there. */
bool raster_is_curvilinear(const raster_t *raster, const sundog_coordinate coordinates[2])
{
    if (raster->view.axis != 2 || raster->shape[0] < 2 || raster->shape[1] < 2)
        return false;
    for (int axis = 0; axis < 2; axis++)
        if (!coordinates[axis].values || !coordinates[axis].stride[!axis] ||
            strncmp(coordinates[axis].units, "rad", strlen("rad")) == 0)
            return false;
    for (int j = 0; j < raster->shape[1]; j++)
        for (int i = 1; i < raster->shape[0]; i++) {
            double gap = gap_between(coordinates, i - 1, i, j);
            if (!(gap > 0 || (gap == 0 && fabs(angle_at(coordinates + 1, i, j)) > 1)))
                return false;
        }
    return true;
}

void raster_paint_curvilinear(raster_t *raster, const sundog_coordinate coordinates[2],
                              const double *values)
{
    int nx = raster->shape[0], ny = raster->shape[1];
    bool closed = nx > 3 && gap_between(coordinates, nx - 1, 0, ny / 2) <
                                2 * gap_between(coordinates, 0, 1, ny / 2);
    double *angles = memory_allocate((size_t)nx * ny, 2 * sizeof(double));
    int *corners = memory_allocate((size_t)nx * ny, 4 * sizeof(int));
    sundog_mesh mesh = {.count[SUNDOG_VERTICES] = nx * ny,
                        .tables[SUNDOG_CELLS][SUNDOG_VERTICES] = {corners, 4},
                        .longitude[SUNDOG_VERTICES] = angles,
                        .latitude[SUNDOG_VERTICES] = angles + (size_t)nx * ny};
    for (int n = 0; n < nx * ny; n++) {
        int i = n % nx, j = n / nx, next = n - i + (i + 1) % nx;
        angles[n] = angle_at(coordinates, i, j);
        angles[(size_t)nx * ny + n] = angle_at(coordinates + 1, i, j);
        if (j + 1 < ny && (closed || i + 1 < nx))
            memcpy(corners + 4 * (size_t)mesh.count[SUNDOG_CELLS]++,
                   (const int[]){n, next, next + nx, n + nx}, 4 * sizeof(int));
    }
    free(raster->cells);
    map_paint(raster, &mesh, SUNDOG_VERTICES, values);
    free(corners);
    free(angles);
}
