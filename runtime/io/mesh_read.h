/* Meshes from the netCDF files of ICON, MPAS and UGRID. */
#ifndef SUNDOG_RUNTIME_IO_MESH_READ_H
#define SUNDOG_RUNTIME_IO_MESH_READ_H

#include "mesh/mesh.h"

enum { MOST_SLOTS_STORED = 256 }; /* in a table as it is given, used or not */

/* Gives a complete mesh. The path "icosahedron:N" names the built-in sphere. */
bool mesh_read(arena_t *arena, const char *path, mesh_t *mesh, text_t *warnings);

/* "face", "edge" or "node". */
const char *ugrid_location(element_kind_t kind);

#endif
