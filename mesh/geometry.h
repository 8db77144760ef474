/* Lengths, areas and directions of a complete mesh, computed from its coordinates under the names
 * and conventions of ICON's grid files. docs/mesh-files.md defines them. */
#ifndef SUNDOG_MESH_GEOMETRY_H
#define SUNDOG_MESH_GEOMETRY_H

#include "mesh/surface.h"

struct measuring;

typedef struct quantity {
    const char *name;
    element_kind_t location;
    bool per_edge; /* it has a value for each slot of [location][EDGES], and 0 in empty ones */
    bool directed; /* it depends on the order of the cells of edges */
    bool metric;   /* it depends on the radius */
    bool planar;   /* it is a coordinate on a plane */
    double (*value)(const struct measuring *at, int element);
    double (*sign)(const struct measuring *at, int element, int edge); /* if `per_edge` */
} quantity_t;

/* NULL if there is none of that name. */
const quantity_t *quantity_named(const char *name);

/* Adds all the names, with commas between them. */
void quantities_list(text_t *text);

/* Fails unless the mesh has what the quantity needs: for most, coordinates. */
bool mesh_has_geometry(const mesh_t *mesh, const quantity_t *quantity);

/* The value at one element, of a quantity that the mesh has. The slot is 0 unless `per_edge`. */
double mesh_measure(const surface_t *surface, const quantity_t *quantity, int element, int slot);

#endif
