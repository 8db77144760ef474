/* Paints a field of a mesh on a raster of longitude and latitude, or of x and y. Each pixel shows
 * the cell under its middle, or the edge or vertex of that cell that it is next to. */
#include <math.h>
#include <stdlib.h>

#include "cli/messages.h"
#include "cli/plot/raster.h"

enum { MOST_CORNERS = 32, WIDTH = 1080, HEIGHT = 720, FEWEST_PIXELS = 160 };

#define DEGREE (M_PI / 180)

/* On the unit sphere; or, for a planar mesh, on the plane z = 1. The same tests serve both. */
typedef struct point {
    double x, y, z;
} point_t;

typedef struct polygon {
    int count, vertices[MOST_CORNERS];
    point_t corners[MOST_CORNERS], centre;
    double radius; /* in the units of the map's axes */
} polygon_t;

typedef struct map {
    raster_t *raster;
    const sundog_mesh *mesh;
    sundog_location location;
    const double *values;
    point_t *points; /* of the vertices */
} map_t;

/* ---- Points and cells ---- */

static point_t point_at(const map_t *map, double x, double y)
{
    return map->mesh->planar ? (point_t){x, y, 1}
                             : (point_t){cos(y) * cos(x), cos(y) * sin(x), sin(y)};
}

static double distance(point_t a, point_t b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z));
}

/* Positive if p is on the left of the way from a to b. Exchanging a and b changes only the sign,
 * so no pixel falls between two cells. */
static double turn(point_t a, point_t b, point_t p)
{
    a = (point_t){a.x - p.x, a.y - p.y, a.z - p.z};
    b = (point_t){b.x - p.x, b.y - p.y, b.z - p.z};
    return (a.y * b.z - a.z * b.y) * p.x + (a.z * b.x - a.x * b.z) * p.y +
           (a.x * b.y - a.y * b.x) * p.z;
}

static const int *row_of(const map_t *map, sundog_location from, sundog_location to, int element)
{
    const sundog_table *table = &map->mesh->tables[from][to];
    return table->entries + (size_t)element * (size_t)table->width;
}

/* On a periodic plane, the image of a point that is nearest to another. */
static point_t beside(const map_t *map, point_t point, point_t origin)
{
    const double *period = map->mesh->period;
    point.x -= period[0] > 0 ? period[0] * round((point.x - origin.x) / period[0]) : 0;
    point.y -= period[1] > 0 ? period[1] * round((point.y - origin.y) / period[1]) : 0;
    return point;
}

static polygon_t polygon_of(const map_t *map, int cell)
{
    polygon_t polygon = {0};
    point_t sum = {0};
    const int *row = row_of(map, SUNDOG_CELLS, SUNDOG_VERTICES, cell);
    for (int slot = 0; slot < map->mesh->tables[SUNDOG_CELLS][SUNDOG_VERTICES].width; slot++) {
        if (row[slot] < 0)
            continue;
        point_t corner = map->points[row[slot]];
        corner = polygon.count ? beside(map, corner, polygon.corners[polygon.count - 1]) : corner;
        polygon.corners[polygon.count] = corner;
        polygon.vertices[polygon.count++] = row[slot];
        sum = (point_t){sum.x + corner.x, sum.y + corner.y, sum.z + corner.z};
    }
    double size = map->mesh->planar ? sum.z : distance(sum, (point_t){0});
    polygon.centre = (point_t){sum.x / size, sum.y / size, sum.z / size};
    for (int n = 0; n < polygon.count; n++)
        polygon.radius = fmax(polygon.radius, distance(polygon.centre, polygon.corners[n]));
    if (!map->mesh->planar)
        polygon.radius = 2 * asin(fmin(polygon.radius / 2, 1)) / DEGREE;
    return polygon;
}

static int edge_between(const map_t *map, int cell, int from, int to)
{
    const int *edges = row_of(map, SUNDOG_CELLS, SUNDOG_EDGES, cell);
    for (int slot = 0; slot < map->mesh->tables[SUNDOG_CELLS][SUNDOG_EDGES].width; slot++) {
        const int *ends =
            edges[slot] < 0 ? NULL : row_of(map, SUNDOG_EDGES, SUNDOG_VERTICES, edges[slot]);
        if (ends && (ends[0] == from || ends[1] == from) && (ends[0] == to || ends[1] == to))
            return edges[slot];
    }
    return -1;
}

/* The element that a point shows, or -1 if the point is not in the cell. */
static int element_at(const map_t *map, int cell, const polygon_t *polygon, point_t point)
{
    for (int n = 0; n < polygon->count; n++) {
        int next = (n + 1) % polygon->count;
        point_t a = polygon->corners[n], b = polygon->corners[next], centre = polygon->centre;
        double sense = turn(a, b, centre) < 0 ? -1 : 1;
        if (sense * turn(a, b, point) < 0 || sense * turn(b, centre, point) < 0 ||
            sense * turn(centre, a, point) < 0)
            continue;
        if (map->location == SUNDOG_CELLS)
            return cell;
        int from = polygon->vertices[n], to = polygon->vertices[next];
        if (map->location == SUNDOG_VERTICES)
            return distance(point, a) < distance(point, b) ? from : to;
        return edge_between(map, cell, from, to);
    }
    return -1;
}

/* ---- The part of the world that is shown ---- */

/* Unless `west` is NaN, longitudes are first brought into the 360 degrees that begin there. */
static void find_range(const map_t *map, const double *coordinates, double west, double range[2])
{
    range[0] = INFINITY;
    range[1] = -INFINITY;
    for (int vertex = 0; vertex < map->mesh->count[SUNDOG_VERTICES]; vertex++) {
        double at = map->mesh->planar ? coordinates[vertex] : coordinates[vertex] / DEGREE;
        at -= isnan(west) ? 0 : 360 * floor((at - west) / 360);
        range[0] = fmin(range[0], at);
        range[1] = fmax(range[1], at);
    }
}

static void choose_extent(const map_t *map)
{
    const sundog_mesh *mesh = map->mesh;
    double *x = map->raster->extent[0], *y = map->raster->extent[1], pacific[2];
    find_range(map, mesh->longitude[SUNDOG_VERTICES], mesh->planar ? NAN : -180, x);
    find_range(map, mesh->latitude[SUNDOG_VERTICES], NAN, y);
    find_range(map, mesh->longitude[SUNDOG_VERTICES], 0, pacific);
    if (!mesh->planar && x[1] - x[0] > 180 && pacific[1] - pacific[0] < x[1] - x[0]) {
        x[0] = pacific[0];
        x[1] = pacific[1];
    }

    /* A mesh that goes round the world may cover a pole with no vertex near it. */
    bool round = !mesh->planar && x[1] - x[0] > 270;
    double margins[2] = {0.02 * (x[1] - x[0]), 0.02 * (y[1] - y[0])};
    for (int cell = 0; round && cell < mesh->count[SUNDOG_CELLS]; cell++)
        margins[1] = fmax(margins[1], polygon_of(map, cell).radius);
    for (int axis = 0; axis < 2; axis++) {
        double *extent = map->raster->extent[axis], margin = margins[axis] > 0 ? margins[axis] : 1;
        if (mesh->period[axis] > 0) /* the picture shows just one period */
            margin = (mesh->period[axis] - (extent[1] - extent[0])) / 2;
        extent[0] -= margin;
        extent[1] += margin;
    }
    for (int side = 0; side < 2 && !mesh->planar; side++) {
        x[side] = round ? 360 * side - 180 : x[side];
        y[side] = fmax(-90, fmin(y[side], 90));
    }
}

/* Shapes are true at the middle latitude, unless that would leave one side too thin to see. */
static void choose_size(const map_t *map)
{
    raster_t *raster = map->raster;
    const double *x = raster->extent[0], *y = raster->extent[1];
    double spans[2] = {x[1] - x[0], y[1] - y[0]};
    spans[0] *= map->mesh->planar ? 1 : cos((y[0] + y[1]) / 2 * DEGREE);
    double scale = fmin(WIDTH / spans[0], HEIGHT / spans[1]);
    for (int axis = 0; axis < 2; axis++) {
        raster->merge[axis] = raster->zoom[axis] = 1;
        raster->cell_count[axis] = (int)fmax(FEWEST_PIXELS, round(scale * spans[axis]));
    }
}

/* ---- Painting ---- */

/* The pixels from `low` to `high` along an axis, as far as the raster has them. */
static void pixel_range(const raster_t *raster, int axis, double low, double high, int range[2])
{
    const double *extent = raster->extent[axis];
    double count = raster->cell_count[axis], scale = count / (extent[1] - extent[0]);
    range[0] = (int)fmin(count, fmax(0, ceil((low - extent[0]) * scale - 0.5)));
    range[1] = (int)fmin(count, fmax(0, floor((high - extent[0]) * scale + 0.5)));
}

static double pixel_middle(const map_t *map, int axis, int pixel)
{
    const double *extent = map->raster->extent[axis];
    double at = extent[0] + (pixel + 0.5) * (extent[1] - extent[0]) / map->raster->cell_count[axis];
    return map->mesh->planar ? at : at * DEGREE;
}

/* Paints what the cell has within `half_width` of x, and within its radius of y. */
static void paint_near(const map_t *map, int cell, const polygon_t *polygon, double x, double y,
                       double half_width)
{
    raster_t *raster = map->raster;
    int columns[2], rows[2];
    pixel_range(raster, 0, x - half_width, x + half_width, columns);
    pixel_range(raster, 1, y - polygon->radius, y + polygon->radius, rows);
    for (int row = rows[0]; row < rows[1]; row++)
        for (int column = columns[0]; column < columns[1]; column++) {
            point_t point = point_at(map, pixel_middle(map, 0, column), pixel_middle(map, 1, row));
            int element = element_at(map, cell, polygon, point);
            if (element < 0)
                continue;
            double value = map->values[element];
            raster->cells[row * raster->cell_count[0] + column] =
                isnan(value) ? (cell_t){.nans = 1} : (cell_t){.sum = value, .numbers = 1};
        }
}

/* What passes one side of a periodic plane comes in at the other. */
static void paint_images(const map_t *map, int cell, polygon_t polygon)
{
    const double *period = map->mesh->period, *x = map->raster->extent[0],
                 *y = map->raster->extent[1];
    point_t middle =
        beside(map, polygon.centre, (point_t){(x[0] + x[1]) / 2, (y[0] + y[1]) / 2, 1});
    for (int row = -(period[1] > 0); row <= (period[1] > 0); row++)
        for (int column = -(period[0] > 0); column <= (period[0] > 0); column++) {
            polygon_t image = polygon;
            image.centre = (point_t){middle.x + column * period[0], middle.y + row * period[1], 1};
            for (int n = 0; n < image.count; n++) {
                image.corners[n].x += image.centre.x - polygon.centre.x;
                image.corners[n].y += image.centre.y - polygon.centre.y;
            }
            paint_near(map, cell, &image, image.centre.x, image.centre.y, image.radius);
        }
}

static void paint_cell(const map_t *map, int cell)
{
    polygon_t polygon = polygon_of(map, cell);
    point_t centre = polygon.centre;
    if (map->mesh->planar) {
        paint_images(map, cell, polygon);
        return;
    }
    double x = atan2(centre.y, centre.x) / DEGREE;
    double y = atan2(centre.z, hypot(centre.x, centre.y)) / DEGREE;
    double half_width = fabs(y) + polygon.radius >= 90
                            ? 180
                            : asin(sin(polygon.radius * DEGREE) / cos(y * DEGREE)) / DEGREE;
    for (int turns = -1; turns <= 1; turns++)
        paint_near(map, cell, &polygon, x + 360 * turns, y, half_width);
}

/* On a plane that wraps around without saying so, cells on the seam span the picture, and lie over
 * their neighbours. Their shape is unknown, so they are left out. */
static bool spans_a_seam(const map_t *map, int cell)
{
    const double *x = map->raster->extent[0], *y = map->raster->extent[1];
    polygon_t polygon = polygon_of(map, cell);
    if (!map->mesh->planar || polygon.radius < fmin(x[1] - x[0], y[1] - y[0]) / 4)
        return false;
    for (int n = 0; n < polygon.count; n++) {
        int next = (n + 1) % polygon.count;
        int edge = edge_between(map, cell, polygon.vertices[n], polygon.vertices[next]);
        const int *cells = row_of(map, SUNDOG_EDGES, SUNDOG_CELLS, edge);
        if (map->mesh->tables[SUNDOG_EDGES][SUNDOG_CELLS].width < 2 || cells[0] < 0 || cells[1] < 0)
            continue;
        point_t a = polygon.corners[n], b = polygon.corners[next];
        point_t other = beside(map, polygon_of(map, cells[0] + cells[1] - cell).centre, a);
        if (turn(a, b, other) * turn(a, b, polygon.centre) > 0)
            return true;
    }
    return false;
}

void map_paint(raster_t *raster, const sundog_mesh *mesh, sundog_location location,
               const double *values)
{
    map_t map = {raster, mesh, location, values,
                 memory_allocate(mesh->count[SUNDOG_VERTICES], sizeof(point_t))};
    for (int vertex = 0; vertex < mesh->count[SUNDOG_VERTICES]; vertex++)
        map.points[vertex] = point_at(&map, mesh->longitude[SUNDOG_VERTICES][vertex],
                                      mesh->latitude[SUNDOG_VERTICES][vertex]);
    raster->axis_names[0] = mesh->planar ? "x" : "lon";
    raster->axis_names[1] = mesh->planar ? "y" : "lat";
    choose_extent(&map);
    choose_size(&map);
    raster->cells = memory_allocate(raster->cell_count[0] * raster->cell_count[1], sizeof(cell_t));
    for (int cell = 0; cell < mesh->count[SUNDOG_CELLS]; cell++)
        if (!spans_a_seam(&map, cell))
            paint_cell(&map, cell);
    free(map.points);
}

sundog_status map_fetch(raster_t *raster, sundog_run *run, const sundog_program *program,
                        const char *field, bool keep)
{
    int count = raster->shape[0], level = (int)raster->view.index;
    double *values = memory_allocate(count, sizeof(double));
    sundog_status status = sundog_run_get_field(run, field, (int[]){0, 0, level},
                                                (int[]){count, 1, level + 1}, values);
    sundog_mesh mesh;
    if (!status && keep && sundog_program_mesh(program, &mesh))
        map_paint(raster, &mesh, sundog_program_field_location(program, field), values);
    for (int n = 0; n < count; n++)
        raster_count(raster, values[n]);
    free(values);
    return status;
}
