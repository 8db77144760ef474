/* Merges the vertices of a mesh that lie at the same place.
 *
 * Files often list a node twice: along a seam between tiles, at the date line, or once for each
 * cell at a pole. The cells on the two sides are then not neighbours, and the seam is a wall. */
#ifndef SUNDOG_MESH_MERGE_H
#define SUNDOG_MESH_MERGE_H

#include "mesh/mesh.h"

/* Takes a complete mesh with coordinates, and completes it again if anything is merged. The first
 * of each set of vertices stays, and likewise of edges; `source_index` says which those were. */
bool mesh_merge(arena_t *arena, mesh_t *mesh, text_t *warnings);

#endif
