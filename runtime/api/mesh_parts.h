/* Joins the parts of a mesh that the ranks of a host model have.
 *
 * Each element has one owner, which gives its rows of the tables and its coordinates. The other
 * ranks leave zero bits there, so a bitwise OR over the ranks gives all of them the whole mesh. */
#ifndef SUNDOG_RUNTIME_API_MESH_PARTS_H
#define SUNDOG_RUNTIME_API_MESH_PARTS_H

#include "mesh/mesh.h"
#include "runtime/machine/context.h"

/* Collective, and false on all ranks or on none. The part's tables hold the rank's own indices, and
 * its `host` says which elements those are. The whole mesh's arrays are in the arena. */
bool mesh_parts_join(arena_t *arena, sundog_context *context, const mesh_t *part,
                     sundog_mesh *whole);

#endif
