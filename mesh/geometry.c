#include "mesh/geometry.h"

#include <string.h>

#include "mesh/derive.h"
#include "mesh/sphere.h"
#include "support/error.h"

/* A mesh on the unit sphere. */
typedef struct sphere_mesh {
    const mesh_t *mesh;
    element_kind_t location; /* of the quantity that is wanted */
    vector_t *vertices;
    bool circumcentres; /* they serve as the centres of cells, as the mesh gives none */
} sphere_mesh_t;

static int neighbour(const sphere_mesh_t *sphere, element_kind_t from, element_kind_t to,
                     int element, int slot)
{
    const table_t *table = &sphere->mesh->tables[from][to];
    return slot < table->width ? table_row(table, element)[slot] : NO_NEIGHBOUR;
}

static vector_t end_of(const sphere_mesh_t *sphere, int edge, int slot)
{
    return sphere->vertices[neighbour(sphere, EDGES, VERTICES, edge, slot)];
}

/* Fills in the cell's corners, and returns their number. */
static int corners_of(const sphere_mesh_t *sphere, int cell, vector_t corners[MOST_NEIGHBOURS])
{
    int count = 0;
    for (int slot = 0; slot < sphere->mesh->tables[CELLS][VERTICES].width; slot++) {
        int vertex = neighbour(sphere, CELLS, VERTICES, cell, slot);
        if (vertex != NO_NEIGHBOUR)
            corners[count++] = sphere->vertices[vertex];
    }
    return count;
}

/* ---- Centres ---- */

/* Circumcentres make the dual edges cross the edges at right angles. But they serve only if each
 * lies well inside its cell: two right triangles would have a dual edge of no length. */
static bool all_acute(const sphere_mesh_t *sphere)
{
    for (int cell = 0; cell < sphere->mesh->count[CELLS]; cell++) {
        vector_t corners[MOST_NEIGHBOURS];
        if (corners_of(sphere, cell, corners) != 3)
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

static vector_t centre_of(const sphere_mesh_t *sphere, element_kind_t kind, int element)
{
    const mesh_t *mesh = sphere->mesh;
    if (mesh->longitude[kind])
        return sphere_point(mesh->longitude[kind][element], mesh->latitude[kind][element]);
    if (kind == EDGES)
        return vector_unit(vector_add(end_of(sphere, element, 0), end_of(sphere, element, 1)));

    vector_t corners[MOST_NEIGHBOURS] = {0}, sum = {0};
    for (int n = 0, count = corners_of(sphere, element, corners); n < count; n++)
        sum = vector_add(sum, corners[n]);
    if (!sphere->circumcentres)
        return vector_unit(sum);
    vector_t axis = vector_cross(vector_subtract(corners[1], corners[0]),
                                 vector_subtract(corners[2], corners[0]));
    return vector_unit(vector_scale(axis, vector_dot(axis, sum) < 0 ? -1 : 1));
}

static double longitude(const sphere_mesh_t *sphere, int element)
{
    const double *given = sphere->mesh->longitude[sphere->location];
    return given ? given[element] : sphere_longitude(centre_of(sphere, sphere->location, element));
}

static double latitude(const sphere_mesh_t *sphere, int element)
{
    const double *given = sphere->mesh->latitude[sphere->location];
    return given ? given[element] : sphere_latitude(centre_of(sphere, sphere->location, element));
}

/* ---- Directions ---- */

/* Positive if the cell's vertices go anticlockwise. */
static double signed_area(const sphere_mesh_t *sphere, int cell)
{
    vector_t corners[MOST_NEIGHBOURS];
    double area = 0;
    for (int n = 2, count = corners_of(sphere, cell, corners); n < count; n++)
        area += sphere_area(corners[0], corners[n - 1], corners[n]);
    return area;
}

/* 1 if the cell is on the left of the way from the edge's first vertex to its second, else -1. */
static double side_of(const sphere_mesh_t *sphere, int edge, int cell)
{
    const mesh_t *mesh = sphere->mesh;
    const int *ends = table_row(&mesh->tables[EDGES][VERTICES], edge);
    int slot = table_find(&mesh->tables[CELLS][VERTICES], cell, ends[0]);
    bool forwards = mesh_next_corner(mesh, cell, slot) == ends[1];
    return forwards == (signed_area(sphere, cell) > 0) ? 1 : -1;
}

/* The normal points from the edge's first cell to its second. This is 1 if that is to the left. */
static double system_orientation(const sphere_mesh_t *sphere, int edge)
{
    int first = neighbour(sphere, EDGES, CELLS, edge, 0);
    int second = neighbour(sphere, EDGES, CELLS, edge, 1);
    return first != NO_NEIGHBOUR    ? -side_of(sphere, edge, first)
           : second != NO_NEIGHBOUR ? side_of(sphere, edge, second)
                                    : 1;
}

static double orientation_of_normal(const sphere_mesh_t *sphere, int cell, int edge)
{
    return neighbour(sphere, EDGES, CELLS, edge, 0) == cell ? 1 : -1;
}

static double edge_orientation(const sphere_mesh_t *sphere, int vertex, int edge)
{
    return system_orientation(sphere, edge) *
           (neighbour(sphere, EDGES, VERTICES, edge, 0) == vertex ? 1 : -1);
}

/* The edge's normal, towards the east (x) and the north (y). */
static vector_t local_normal(const sphere_mesh_t *sphere, int edge)
{
    vector_t start = end_of(sphere, edge, 0), up = centre_of(sphere, EDGES, edge);
    vector_t left = vector_unit(vector_cross(up, vector_subtract(end_of(sphere, edge, 1), start)));
    vector_t normal = vector_scale(left, system_orientation(sphere, edge));
    const double *given = sphere->mesh->longitude[EDGES];
    vector_t east = sphere_point((given ? given[edge] : sphere_longitude(up)) + M_PI_2, 0);
    return (vector_t){vector_dot(normal, east), vector_dot(normal, vector_cross(up, east)), 0};
}

static double zonal_normal(const sphere_mesh_t *sphere, int edge)
{
    return local_normal(sphere, edge).x;
}

static double meridional_normal(const sphere_mesh_t *sphere, int edge)
{
    return local_normal(sphere, edge).y;
}

/* ---- Lengths and areas ---- */

static double edge_length(const sphere_mesh_t *sphere, int edge)
{
    return EARTH_RADIUS * sphere_distance(end_of(sphere, edge, 0), end_of(sphere, edge, 1));
}

/* On the boundary, the dual edge ends at the edge. */
static double dual_edge_length(const sphere_mesh_t *sphere, int edge)
{
    vector_t ends[2];
    for (int n = 0; n < 2; n++) {
        int cell = neighbour(sphere, EDGES, CELLS, edge, n);
        ends[n] =
            cell == NO_NEIGHBOUR ? centre_of(sphere, EDGES, edge) : centre_of(sphere, CELLS, cell);
    }
    return EARTH_RADIUS * sphere_distance(ends[0], ends[1]);
}

static double cell_area(const sphere_mesh_t *sphere, int cell)
{
    return EARTH_RADIUS * EARTH_RADIUS * fabs(signed_area(sphere, cell));
}

/* The triangles between the vertex, the centre of one of its edges and that of a cell beside it. */
static double dual_area(const sphere_mesh_t *sphere, int vertex)
{
    double area = 0;
    for (int slot = 0; slot < sphere->mesh->tables[VERTICES][EDGES].width; slot++) {
        int edge = neighbour(sphere, VERTICES, EDGES, vertex, slot);
        if (edge == NO_NEIGHBOUR)
            continue;
        double outwards = neighbour(sphere, EDGES, VERTICES, edge, 0) == vertex ? 1 : -1;
        vector_t middle = centre_of(sphere, EDGES, edge);
        for (int n = 0; n < 2; n++) {
            int cell = neighbour(sphere, EDGES, CELLS, edge, n);
            if (cell != NO_NEIGHBOUR)
                area +=
                    outwards * side_of(sphere, edge, cell) *
                    sphere_area(sphere->vertices[vertex], middle, centre_of(sphere, CELLS, cell));
        }
    }
    return EARTH_RADIUS * EARTH_RADIUS * area;
}

/* ---- The quantities ---- */

static const quantity_t quantities[] = {
    {"clon", CELLS, .value = longitude},
    {"clat", CELLS, .value = latitude},
    {"elon", EDGES, .value = longitude},
    {"elat", EDGES, .value = latitude},
    {"vlon", VERTICES, .value = longitude},
    {"vlat", VERTICES, .value = latitude},
    {"cell_area", CELLS, .value = cell_area},
    {"dual_area", VERTICES, .value = dual_area},
    {"edge_length", EDGES, .value = edge_length},
    {"dual_edge_length", EDGES, .value = dual_edge_length},
    {"orientation_of_normal", CELLS, .per_edge = true, .directed = true,
     .sign = orientation_of_normal},
    {"edge_orientation", VERTICES, .per_edge = true, .directed = true, .sign = edge_orientation},
    {"edge_system_orientation", EDGES, .directed = true, .value = system_orientation},
    {"zonal_normal_primal_edge", EDGES, .directed = true, .value = zonal_normal},
    {"meridional_normal_primal_edge", EDGES, .directed = true, .value = meridional_normal},
};

const quantity_t *quantity_named(const char *name)
{
    for (int n = 0; n < COUNT_OF(quantities); n++)
        if (strcmp(quantities[n].name, name) == 0)
            return &quantities[n];
    return NULL;
}

void quantities_list(text_t *text)
{
    for (int n = 0; n < COUNT_OF(quantities); n++)
        text_add(text, "%s%s", n ? ", " : "", quantities[n].name);
}

bool mesh_has_geometry(const mesh_t *mesh, const quantity_t *quantity)
{
    return (mesh->longitude[VERTICES] && !mesh->planar) ||
           quantity->sign == orientation_of_normal ||
           fail(
               "cannot compute '%s' for mesh '%s', which %s; geometry is computed only on a sphere",
               quantity->name, mesh->name,
               mesh->planar ? "is planar" : "has no coordinates for its vertices");
}

double *mesh_geometry(arena_t *arena, const mesh_t *mesh, const quantity_t *quantity)
{
    if (!mesh_has_geometry(mesh, quantity))
        return NULL;
    arena_t scratch = {0};
    sphere_mesh_t sphere = {.mesh = mesh, .location = quantity->location};
    if (quantity->sign != orientation_of_normal) {
        sphere.vertices = ARENA_NEW(&scratch, vector_t, mesh->count[VERTICES]);
        for (int vertex = 0; vertex < mesh->count[VERTICES]; vertex++)
            sphere.vertices[vertex] = centre_of(&sphere, VERTICES, vertex);
        sphere.circumcentres = !mesh->longitude[CELLS] && all_acute(&sphere);
    }

    const table_t *edges = &mesh->tables[quantity->location][EDGES];
    int count = mesh->count[quantity->location], width = quantity->per_edge ? edges->width : 1;
    double *values = ARENA_NEW(arena, double, (size_t)count *(size_t)width), *next = values;
    for (int element = 0; element < count; element++)
        for (int slot = 0; slot < width; slot++, next++)
            if (!quantity->per_edge)
                *next = quantity->value(&sphere, element);
            else if (table_row(edges, element)[slot] != NO_NEIGHBOUR)
                *next = quantity->sign(&sphere, element, table_row(edges, element)[slot]);
    arena_free(&scratch);
    return values;
}
