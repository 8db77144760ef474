#include "mesh/geometry.h"

#include <string.h>

#include "support/error.h"

typedef struct measuring {
    const mesh_t *mesh;
    element_kind_t location; /* of the quantity that is wanted */
    const surface_t *surface;
} measuring_t;

static int neighbour(const measuring_t *at, element_kind_t from, element_kind_t to, int element,
                     int slot)
{
    const table_t *table = &at->mesh->tables[from][to];
    return slot < table->width ? table_row(table, element)[slot] : NO_NEIGHBOUR;
}

static vector_t end_of(const measuring_t *at, int edge, int slot)
{
    return at->surface->vertices[neighbour(at, EDGES, VERTICES, edge, slot)];
}

static double longitude(const measuring_t *at, int element)
{
    return surface_position(at->surface, at->location, element, 0);
}

static double latitude(const measuring_t *at, int element)
{
    return surface_position(at->surface, at->location, element, 1);
}

/* ---- Directions ---- */

/* The normal points from the edge's first cell to its second. This is 1 if that is to the left. */
static double system_orientation(const measuring_t *at, int edge)
{
    int first = neighbour(at, EDGES, CELLS, edge, 0), second = neighbour(at, EDGES, CELLS, edge, 1);
    return first != NO_NEIGHBOUR    ? -surface_side(at->surface, edge, first)
           : second != NO_NEIGHBOUR ? surface_side(at->surface, edge, second)
                                    : 1;
}

static double orientation_of_normal(const measuring_t *at, int cell, int edge)
{
    return neighbour(at, EDGES, CELLS, edge, 0) == cell ? 1 : -1;
}

static double edge_orientation(const measuring_t *at, int vertex, int edge)
{
    return system_orientation(at, edge) *
           (neighbour(at, EDGES, VERTICES, edge, 0) == vertex ? 1 : -1);
}

/* The edge's normal, towards the east (x) and the north (y). */
static vector_t local_normal(const measuring_t *at, int edge)
{
    const mesh_t *mesh = at->mesh;
    vector_t start = end_of(at, edge, 0), end = surface_beside(mesh, end_of(at, edge, 1), start);
    vector_t up = surface_up(mesh, surface_centre(at->surface, EDGES, edge));
    vector_t left = vector_unit(vector_cross(up, vector_subtract(end, start)));
    vector_t normal = vector_scale(left, system_orientation(at, edge));
    if (mesh->planar)
        return normal;
    vector_t east = sphere_point(surface_position(at->surface, EDGES, edge, 0) + M_PI_2, 0);
    return (vector_t){vector_dot(normal, east), vector_dot(normal, vector_cross(up, east)), 0};
}

static double zonal_normal(const measuring_t *at, int edge)
{
    return local_normal(at, edge).x;
}

static double meridional_normal(const measuring_t *at, int edge)
{
    return local_normal(at, edge).y;
}

/* ---- Lengths and areas ---- */

static double edge_length(const measuring_t *at, int edge)
{
    return mesh_radius(at->mesh) *
           surface_distance(at->mesh, end_of(at, edge, 0), end_of(at, edge, 1));
}

/* On the boundary, the dual edge ends at the edge. */
static double dual_edge_length(const measuring_t *at, int edge)
{
    vector_t ends[2];
    for (int n = 0; n < 2; n++) {
        int cell = neighbour(at, EDGES, CELLS, edge, n);
        ends[n] = cell == NO_NEIGHBOUR ? surface_centre(at->surface, EDGES, edge)
                                       : surface_centre(at->surface, CELLS, cell);
    }
    return mesh_radius(at->mesh) * surface_distance(at->mesh, ends[0], ends[1]);
}

static double area(const measuring_t *at, int element)
{
    return surface_area(at->surface, at->location, element);
}

/* ---- The quantities ---- */

static const quantity_t quantities[] = {
    {"clon", CELLS, .value = longitude},
    {"clat", CELLS, .value = latitude},
    {"elon", EDGES, .value = longitude},
    {"elat", EDGES, .value = latitude},
    {"vlon", VERTICES, .value = longitude},
    {"vlat", VERTICES, .value = latitude},
    {"cell_circumcenter_cartesian_x", CELLS, .planar = true, .value = longitude},
    {"cell_circumcenter_cartesian_y", CELLS, .planar = true, .value = latitude},
    {"edge_middle_cartesian_x", EDGES, .planar = true, .value = longitude},
    {"edge_middle_cartesian_y", EDGES, .planar = true, .value = latitude},
    {"cartesian_x_vertices", VERTICES, .planar = true, .value = longitude},
    {"cartesian_y_vertices", VERTICES, .planar = true, .value = latitude},
    {"cell_area", CELLS, .metric = true, .value = area},
    {"dual_area", VERTICES, .metric = true, .value = area},
    {"edge_length", EDGES, .metric = true, .value = edge_length},
    {"dual_edge_length", EDGES, .metric = true, .value = dual_edge_length},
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
    if (quantity->sign == orientation_of_normal)
        return true;
    bool coordinate = quantity->value == longitude || quantity->value == latitude;
    if (!mesh->longitude[VERTICES] || (coordinate && mesh->planar != quantity->planar))
        return fail("cannot compute '%s' for mesh '%s', which %s", quantity->name, mesh->name,
                    !mesh->longitude[VERTICES] ? "has no coordinates for its vertices"
                    : mesh->planar
                        ? "is planar; its x is cell_circumcenter_cartesian_x and the like"
                        : "lies on a sphere; its longitudes are clon and the like");
    if ((coordinate && !mesh->planar) || !surface_may_wrap(mesh))
        return true;
    arena_t scratch = {0};
    surface_t surface = surface_make(&scratch, mesh);
    bool unfolded = surface_is_unfolded(&surface);
    arena_free(&scratch);
    return unfolded;
}

double mesh_measure(const surface_t *surface, const quantity_t *quantity, int element, int slot)
{
    measuring_t at = {surface->mesh, quantity->location, surface};
    if (!quantity->per_edge)
        return quantity->value(&at, element);
    int edge = neighbour(&at, quantity->location, EDGES, element, slot);
    return edge == NO_NEIGHBOUR ? 0 : quantity->sign(&at, element, edge);
}
