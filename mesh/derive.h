/* Derives neighbour tables from cell -> vertex and each other. mesh.h gives their slots' order. */
#ifndef SUNDOG_MESH_DERIVE_H
#define SUNDOG_MESH_DERIVE_H

#include "mesh/mesh.h"

/* A table with every slot empty. */
table_t table_make(arena_t *arena, int count, int width);

/* The vertex that follows the one in `slot`, going round the cell. */
int mesh_next_corner(const mesh_t *mesh, int cell, int slot);

/* Gives a mesh that has none its edges: their count, and edge -> vertex. Needs vertex -> cell. */
void derive_edges(arena_t *arena, mesh_t *mesh);

/* Each of these makes the table [from][to], or fails because the mesh is not a surface or is past
 * a limit. */
typedef bool derivation_t(arena_t *arena, const mesh_t *mesh, element_kind_t from,
                          element_kind_t to, table_t *table);

derivation_t derive_inverse;    /* from [to][from] */
derivation_t derive_sides;      /* cell -> edge, from vertex -> edge and the primary tables */
derivation_t derive_across;     /* cell -> cell or vertex -> vertex, from their edges */
derivation_t derive_edge_edges; /* from edge -> cell and cell -> edge */

#endif
