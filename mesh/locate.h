/* Point location: finds the cells of a mesh in which given points lie.
 *
 * The points are sorted along one direction. Each cell then tests those in its own band, by the
 * crossing number of its outline, so cells need not be convex and the mesh needs no index. */
#ifndef SUNDOG_MESH_LOCATE_H
#define SUNDOG_MESH_LOCATE_H

#include "mesh/surface.h"

/* Gives each point its cell, or NO_NEIGHBOUR if it is outside the mesh. A point on an edge or a
 * vertex gets the lowest of the cells that meet there. */
void surface_locate(const surface_t *surface, const vector_t *points, int count, int *cells);

/* The cell whose centre is nearest. It looks at every cell. */
int surface_nearest_cell(const surface_t *surface, vector_t point);

#endif
