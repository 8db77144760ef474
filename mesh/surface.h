/* A complete mesh as a surface: where its elements lie, and the distances and areas between them.
 *
 * The surface is the unit sphere, or a plane in the mesh's own units. A plane may be periodic.
 * There each point has many images, and a measure takes those that lie closest together. */
#ifndef SUNDOG_MESH_SURFACE_H
#define SUNDOG_MESH_SURFACE_H

#include "mesh/derive.h"
#include "mesh/sphere.h"

typedef struct surface {
    const mesh_t *mesh;
    vector_t *vertices;
    incidence_t spokes; /* the edges of each vertex, if they overflow the mesh's table */
    bool circumcentres; /* they serve as the centres of cells, as the mesh gives none */
} surface_t;

/* Nothing can be measured on it unless the mesh has coordinates for its vertices. */
surface_t surface_make(arena_t *arena, const mesh_t *mesh);

/* Whether it is a plane, or a region of the sphere with edges that span it, as a channel's seam. */
bool surface_may_wrap(const mesh_t *mesh);

/* Fails if the cells of such a mesh overlap, as they do where it wraps around unannounced. */
bool surface_is_unfolded(const surface_t *surface);

/* ---- Points ---- */

/* From and to a longitude and a latitude in radians, or x and y. */
vector_t surface_point(const mesh_t *mesh, double x, double y);
double surface_coordinate(const mesh_t *mesh, vector_t point, int axis);

/* The image of a point that is nearest to another. */
vector_t surface_beside(const mesh_t *mesh, vector_t point, vector_t origin);

/* The unit vector that points away from the surface. */
vector_t surface_up(const mesh_t *mesh, vector_t point);

/* Multiply these by mesh_radius, or by its square. The area is positive for anticlockwise corners.
 */
double surface_distance(const mesh_t *mesh, vector_t a, vector_t b);
double surface_triangle(const mesh_t *mesh, vector_t a, vector_t b, vector_t c);

/* ---- Elements ---- */

vector_t surface_centre(const surface_t *surface, element_kind_t kind, int element);

/* A coordinate of the centre. If the mesh gives it, it is exactly that. */
double surface_position(const surface_t *surface, element_kind_t kind, int element, int axis);

/* 1 if the cell is on the left of the way from the edge's first vertex to its second, else -1. */
double surface_side(const surface_t *surface, int edge, int cell);

/* The elements of each kind tile the surface. An edge stands for the quadrilateral of its vertices
 * and its cells' centres, and a vertex for its dual cell. The area is in square metres, or in the
 * units of a plane. */
double surface_area(const surface_t *surface, element_kind_t kind, int element);

enum { MOST_OUTLINE_CORNERS = 2 * MOST_NEIGHBOURS };

/* Gives the corners of that tile, anticlockwise and beside its centre, and returns their number.
 * Around a vertex with too many edges for its table, some corners are left out. */
int surface_outline(const surface_t *surface, element_kind_t kind, int element,
                    vector_t corners[MOST_OUTLINE_CORNERS]);

#endif
