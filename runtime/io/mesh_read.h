/* Reading a mesh from a netCDF file of ICON or MPAS, or one that follows the UGRID conventions. The
 * names of its variables tell which it is. mesh/ then checks the tables and derives the rest. */
#ifndef SUNDOG_RUNTIME_IO_MESH_READ_H
#define SUNDOG_RUNTIME_IO_MESH_READ_H

#include "mesh/mesh.h"

enum { MOST_SLOTS_STORED = 256 }; /* in a table as it is given, used or not */

/* Gives a complete mesh. The path "icosahedron:N" names the built-in sphere. */
bool mesh_read(arena_t *arena, const char *path, mesh_t *mesh, text_t *warnings);

/* UGRID's word for a location: "face", "edge" or "node". */
const char *ugrid_location(element_kind_t kind);

#endif
