#include "mesh/surface.h"

#include <stdlib.h>

#include "support/error.h"

/* ---- Points ---- */

vector_t surface_point(const mesh_t *mesh, double x, double y)
{
    return mesh->planar ? (vector_t){x, y, 0} : sphere_point(x, y);
}

double surface_coordinate(const mesh_t *mesh, vector_t point, int axis)
{
    if (mesh->planar)
        return axis ? point.y : point.x;
    return axis ? sphere_latitude(point) : sphere_longitude(point);
}

static double nearest_image(double at, double origin, double period)
{
    return period > 0 ? at - period * round((at - origin) / period) : at;
}

vector_t surface_beside(const mesh_t *mesh, vector_t point, vector_t origin)
{
    return !mesh->planar ? point
                         : (vector_t){nearest_image(point.x, origin.x, mesh->period[0]),
                                      nearest_image(point.y, origin.y, mesh->period[1]), 0};
}

vector_t surface_up(const mesh_t *mesh, vector_t point)
{
    return mesh->planar ? (vector_t){0, 0, 1} : point;
}

static vector_t way_between(const mesh_t *mesh, vector_t from, vector_t to)
{
    return vector_subtract(surface_beside(mesh, to, from), from);
}

double surface_distance(const mesh_t *mesh, vector_t a, vector_t b)
{
    vector_t way = way_between(mesh, a, b);
    return mesh->planar ? sqrt(vector_dot(way, way)) : sphere_distance(a, b);
}

double surface_triangle(const mesh_t *mesh, vector_t a, vector_t b, vector_t c)
{
    return mesh->planar ? vector_cross(way_between(mesh, a, b), way_between(mesh, a, c)).z / 2
                        : sphere_area(a, b, c);
}

/* The points must lie beside each other. */
static vector_t mean_of(const mesh_t *mesh, const vector_t *points, int count)
{
    vector_t sum = {0};
    for (int n = 0; n < count; n++)
        sum = vector_add(sum, points[n]);
    return mesh->planar ? vector_scale(sum, 1.0 / count) : vector_unit(sum);
}

/* ---- Centres ---- */

/* Fills in the vertices of a cell or an edge, each beside the one before, and gives their number.
 */
static int corners_of(const surface_t *surface, element_kind_t kind, int element,
                      vector_t corners[MOST_NEIGHBOURS])
{
    const table_t *table = &surface->mesh->tables[kind][VERTICES];
    int count = 0;
    for (int slot = 0; slot < table->width; slot++) {
        int vertex = table_row(table, element)[slot];
        if (vertex == NO_NEIGHBOUR)
            continue;
        vector_t corner = surface->vertices[vertex];
        corners[count] = count ? surface_beside(surface->mesh, corner, corners[count - 1]) : corner;
        count++;
    }
    return count;
}

/* Circumcentres make the dual edges cross the edges at right angles. But they serve only if each
 * lies well inside its cell: two right triangles would have a dual edge of no length. */
static bool all_acute(const surface_t *surface)
{
    for (int cell = 0; cell < surface->mesh->count[CELLS]; cell++) {
        vector_t corners[MOST_NEIGHBOURS];
        if (corners_of(surface, CELLS, cell, corners) != 3)
            return false;
        for (int n = 0; n < 3; n++) {
            vector_t a = vector_unit(vector_subtract(corners[(n + 1) % 3], corners[n]));
            vector_t b = vector_unit(vector_subtract(corners[(n + 2) % 3], corners[n]));
            if (!(vector_dot(a, b) > 0.05)) /* 87 degrees */
                return false;
        }
    }
    return true;
}

static vector_t circumcentre(const mesh_t *mesh, const vector_t corners[3])
{
    vector_t u = vector_subtract(corners[1], corners[0]),
             v = vector_subtract(corners[2], corners[0]);
    vector_t axis = vector_cross(u, v);
    if (!mesh->planar)
        return vector_unit(vector_scale(axis, vector_dot(axis, corners[0]) < 0 ? -1 : 1));
    vector_t across =
        vector_subtract(vector_scale(v, vector_dot(u, u)), vector_scale(u, vector_dot(v, v)));
    return vector_add(corners[0],
                      vector_scale(vector_cross(across, axis), 0.5 / vector_dot(axis, axis)));
}

vector_t surface_centre(const surface_t *surface, element_kind_t kind, int element)
{
    const mesh_t *mesh = surface->mesh;
    if (kind == VERTICES)
        return surface->vertices[element];
    if (mesh->longitude[kind])
        return surface_point(mesh, mesh->longitude[kind][element], mesh->latitude[kind][element]);
    vector_t corners[MOST_NEIGHBOURS];
    int count = corners_of(surface, kind, element, corners);
    return kind == CELLS && count == 3 && surface->circumcentres ? circumcentre(mesh, corners)
                                                                 : mean_of(mesh, corners, count);
}

double surface_position(const surface_t *surface, element_kind_t kind, int element, int axis)
{
    const mesh_t *mesh = surface->mesh;
    const double *given = axis ? mesh->latitude[kind] : mesh->longitude[kind];
    return given ? given[element]
                 : surface_coordinate(mesh, surface_centre(surface, kind, element), axis);
}

surface_t surface_make(arena_t *arena, const mesh_t *mesh)
{
    surface_t surface = {.mesh = mesh};
    if (!mesh->longitude[VERTICES])
        return surface;
    if (mesh->tables[VERTICES][EDGES].overflow)
        surface.spokes = incidence_invert(arena, mesh, VERTICES, EDGES);
    surface.vertices = ARENA_NEW(arena, vector_t, mesh->count[VERTICES]);
    for (int vertex = 0; vertex < mesh->count[VERTICES]; vertex++)
        surface.vertices[vertex] = surface_point(mesh, mesh->longitude[VERTICES][vertex],
                                                 mesh->latitude[VERTICES][vertex]);
    surface.circumcentres = !mesh->longitude[CELLS] && all_acute(&surface);
    return surface;
}

/* ---- Directions ---- */

static double polygon_area(const mesh_t *mesh, const vector_t *corners, int count)
{
    double area = 0;
    for (int n = 2; n < count; n++)
        area += surface_triangle(mesh, corners[0], corners[n - 1], corners[n]);
    return area;
}

static double signed_area(const surface_t *surface, int cell)
{
    vector_t corners[MOST_NEIGHBOURS];
    return polygon_area(surface->mesh, corners, corners_of(surface, CELLS, cell, corners));
}

double surface_side(const surface_t *surface, int edge, int cell)
{
    const mesh_t *mesh = surface->mesh;
    const int *ends = table_row(&mesh->tables[EDGES][VERTICES], edge);
    int slot = table_find(&mesh->tables[CELLS][VERTICES], cell, ends[0]);
    bool forwards = mesh_next_corner(mesh, cell, slot) == ends[1];
    return forwards == (signed_area(surface, cell) > 0) ? 1 : -1;
}

/* The edge's cell on its left (1) or its right (-1), or NO_NEIGHBOUR. */
static int cell_on(const surface_t *surface, int edge, double side)
{
    const table_t *cells = &surface->mesh->tables[EDGES][CELLS];
    for (int slot = 0; slot < cells->width; slot++) {
        int cell = table_row(cells, edge)[slot];
        if (cell != NO_NEIGHBOUR && surface_side(surface, edge, cell) == side)
            return cell;
    }
    return NO_NEIGHBOUR;
}

bool surface_may_wrap(const mesh_t *mesh)
{
    if (mesh->planar)
        return true;
    const double *longitudes = mesh->longitude[VERTICES];
    double west = INFINITY, east = -INFINITY, longest = 0;
    for (int edge = 0; edge < mesh->count[EDGES]; edge++) {
        const int *ends = table_row(&mesh->tables[EDGES][VERTICES], edge);
        west = fmin(west, fmin(longitudes[ends[0]], longitudes[ends[1]]));
        east = fmax(east, fmax(longitudes[ends[0]], longitudes[ends[1]]));
        longest = fmax(longest, fabs(longitudes[ends[0]] - longitudes[ends[1]]));
    }
    return east - west < M_PI && longest > (east - west) / 2;
}

bool surface_is_unfolded(const surface_t *surface)
{
    const mesh_t *mesh = surface->mesh;
    if (!surface_may_wrap(mesh))
        return true;
    for (int edge = 0; edge < mesh->count[EDGES]; edge++)
        if (!mesh->boundary[EDGES][edge] && (cell_on(surface, edge, 1) == NO_NEIGHBOUR ||
                                             cell_on(surface, edge, -1) == NO_NEIGHBOUR))
            return fail("the two cells of edge %d of mesh '%s' (counting from 0) overlap. If the "
                        "mesh is periodic, %sadd ,x_period=LENGTH,y_period=LENGTH to its file's "
                        "name, or set the `period` of a sundog_mesh",
                        edge, mesh->name,
                        mesh->planar ? "" : "give it x and y in place of angles, and ");
    return true;
}

/* ---- Tiles ---- */

/* Gives the edges of a vertex, for which it may use `few`, and returns their number. */
static int edges_at(const surface_t *surface, int vertex, int few[MOST_NEIGHBOURS],
                    const int **edges)
{
    const table_t *table = &surface->mesh->tables[VERTICES][EDGES];
    if (table->overflow) {
        *edges = surface->spokes.neighbours + surface->spokes.starts[vertex];
        return incidence_count(surface->spokes, vertex);
    }
    int count = 0;
    for (int slot = 0; slot < table->width; slot++)
        if (table_row(table, vertex)[slot] != NO_NEIGHBOUR)
            few[count++] = table_row(table, vertex)[slot];
    *edges = few;
    return count;
}

/* 1 if the edge starts at the vertex, else -1. */
static double outwards(const surface_t *surface, int vertex, int edge)
{
    return table_row(&surface->mesh->tables[EDGES][VERTICES], edge)[0] == vertex ? 1 : -1;
}

/* The triangles between the vertex, the centre of one of its edges and that of a cell beside it. */
static double dual_area(const surface_t *surface, int vertex)
{
    const table_t *cells = &surface->mesh->tables[EDGES][CELLS];
    const int *edges;
    int few[MOST_NEIGHBOURS], count = edges_at(surface, vertex, few, &edges);
    double area = 0;
    for (const int *edge = edges; edge < edges + count; edge++) {
        vector_t middle = surface_centre(surface, EDGES, *edge);
        for (int slot = 0; slot < cells->width; slot++) {
            int cell = table_row(cells, *edge)[slot];
            if (cell != NO_NEIGHBOUR)
                area += outwards(surface, vertex, *edge) * surface_side(surface, *edge, cell) *
                        surface_triangle(surface->mesh, surface->vertices[vertex], middle,
                                         surface_centre(surface, CELLS, cell));
        }
    }
    return area;
}

static int cell_outline(const surface_t *surface, int cell, vector_t *corners)
{
    int count = corners_of(surface, CELLS, cell, corners);
    bool clockwise = polygon_area(surface->mesh, corners, count) < 0;
    for (int n = 0; clockwise && n < count / 2; n++) {
        vector_t kept = corners[n];
        corners[n] = corners[count - 1 - n];
        corners[count - 1 - n] = kept;
    }
    return count;
}

static int edge_outline(const surface_t *surface, int edge, vector_t *corners)
{
    int count = 0;
    for (int end = 0; end < 2; end++) {
        corners[count++] =
            surface->vertices[table_row(&surface->mesh->tables[EDGES][VERTICES], edge)[end]];
        int cell = cell_on(surface, edge, end ? 1 : -1);
        if (cell != NO_NEIGHBOUR)
            corners[count++] = surface_centre(surface, CELLS, cell);
    }
    return count;
}

typedef struct spoke {
    int edge;
    vector_t middle;
    double angle;
} spoke_t;

static int compare_spokes(const void *a, const void *b)
{
    const spoke_t *first = a, *second = b;
    return first->angle != second->angle ? (first->angle > second->angle ? 1 : -1)
                                         : first->edge - second->edge;
}

/* Each edge's centre is followed by that of the next cell, or in a gap by the vertex itself. */
static int vertex_outline(const surface_t *surface, int vertex, vector_t *corners)
{
    enum { FEWEST_KEPT = 8 };
    const mesh_t *mesh = surface->mesh;
    vector_t centre = corners[0] = surface->vertices[vertex];
    const int *edges;
    int few_edges[MOST_NEIGHBOURS], count = edges_at(surface, vertex, few_edges, &edges), n = 0;
    arena_t scratch = {0};
    spoke_t few[MOST_NEIGHBOURS];
    spoke_t *spokes = count > MOST_NEIGHBOURS ? ARENA_NEW(&scratch, spoke_t, count) : few;
    for (const int *edge = edges; edge < edges + count; edge++) {
        spokes[n] = (spoke_t){*edge, .middle = surface_centre(surface, EDGES, *edge)};
        vector_t first = way_between(mesh, centre, spokes[0].middle);
        vector_t way = way_between(mesh, centre, spokes[n].middle);
        double sine = vector_dot(vector_cross(first, way), surface_up(mesh, centre));
        spokes[n++].angle = sphere_longitude((vector_t){vector_dot(first, way), sine, 0});
    }
    qsort(spokes, (size_t)count, sizeof(spoke_t), compare_spokes);
    int kept = count > MOST_NEIGHBOURS ? FEWEST_KEPT : count;
    for (n = 0; n < kept; n++) {
        const spoke_t *spoke = &spokes[(int64_t)n * count / kept];
        int cell = cell_on(surface, spoke->edge, outwards(surface, vertex, spoke->edge));
        *corners++ = spoke->middle;
        *corners++ = cell == NO_NEIGHBOUR ? centre : surface_centre(surface, CELLS, cell);
    }
    arena_free(&scratch);
    return kept ? 2 * kept : 1;
}

int surface_outline(const surface_t *surface, element_kind_t kind, int element,
                    vector_t corners[MOST_OUTLINE_CORNERS])
{
    int count = kind == CELLS   ? cell_outline(surface, element, corners)
                : kind == EDGES ? edge_outline(surface, element, corners)
                                : vertex_outline(surface, element, corners);
    vector_t centre = surface_centre(surface, kind, element);
    for (int n = 0; n < count; n++)
        corners[n] = surface_beside(surface->mesh, corners[n], centre);
    return count;
}

double surface_area(const surface_t *surface, element_kind_t kind, int element)
{
    vector_t corners[MOST_OUTLINE_CORNERS];
    double radius = mesh_radius(surface->mesh);
    double area = kind == CELLS      ? fabs(signed_area(surface, element))
                  : kind == VERTICES ? dual_area(surface, element)
                                     : polygon_area(surface->mesh, corners,
                                                    edge_outline(surface, element, corners));
    return radius * radius * area;
}
