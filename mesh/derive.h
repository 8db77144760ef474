/* Derives neighbour tables from cell -> vertex and each other. mesh.h gives their slots' order. */
#ifndef SUNDOG_MESH_DERIVE_H
#define SUNDOG_MESH_DERIVE_H

#include "mesh/mesh.h"

/* A table with every slot empty. */
table_t table_make(arena_t *arena, int count, int width);

/* The vertex that follows the one in `slot`, going round the cell. */
int mesh_next_corner(const mesh_t *mesh, int cell, int slot);

/* Empties each slot of cell -> vertex that repeats the corner before it, as in a quadrilateral that
 * has collapsed to a triangle. */
void mesh_drop_repeated_corners(const mesh_t *mesh);

/* Neighbours in compressed rows. Unlike a table's, these may be of any length. */
typedef struct incidence {
    size_t *starts;
    int *neighbours;
} incidence_t;

#define FOR_EACH_INCIDENT(neighbour, incidence, element)                                           \
    for (const int *neighbour = (incidence).neighbours + (incidence).starts[element];              \
         neighbour < (incidence).neighbours + (incidence).starts[(element) + 1]; neighbour++)

static inline int incidence_count(incidence_t incidence, int element)
{
    return (int)(incidence.starts[element + 1] - incidence.starts[element]);
}

/* From the table [to][from], by rising number. */
incidence_t incidence_invert(arena_t *arena, const mesh_t *mesh, element_kind_t from,
                             element_kind_t to);

/* Gives the number of edges that join two vertices, and the first of them. */
int mesh_edges_between(const mesh_t *mesh, incidence_t spokes, int a, int b, int *edge);

/* Gives a mesh that has none its edges: their count, and edge -> vertex. */
void derive_edges(arena_t *arena, mesh_t *mesh);

/* Each of these makes the table [from][to], or fails because the mesh is not a surface. */
typedef bool derivation_t(arena_t *arena, const mesh_t *mesh, element_kind_t from,
                          element_kind_t to, table_t *table);

derivation_t derive_inverse;    /* from [to][from] */
derivation_t derive_sides;      /* cell -> edge, from the primary tables */
derivation_t derive_across;     /* cell -> cell or vertex -> vertex, from their edges */
derivation_t derive_edge_edges; /* from edge -> cell and cell -> edge */

#endif
