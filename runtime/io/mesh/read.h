/* Reading a mesh from a netCDF file of ICON, MPAS, FESOM, ESMF or SCRIP, or one that follows the
 * UGRID or CF conventions. Its variables tell which it is. mesh/ then checks the tables and derives
 * the rest. */
#ifndef SUNDOG_RUNTIME_IO_MESH_READ_H
#define SUNDOG_RUNTIME_IO_MESH_READ_H

#include "mesh/mesh.h"

enum { MOST_SLOTS_STORED = 256 }; /* in a table as it is given, used or not */

/* Gives a complete mesh. The request is a path, or "icosahedron:N" for the built-in sphere, and
 * then any of the choices of docs/mesh-files.md. */
bool mesh_read(arena_t *arena, const char *request, mesh_t *mesh, text_t *warnings);

#endif
