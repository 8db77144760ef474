/* A mesh in an output file, by the UGRID conventions. */
#ifndef SUNDOG_RUNTIME_IO_MESH_WRITE_H
#define SUNDOG_RUNTIME_IO_MESH_WRITE_H

#include "mesh/mesh.h"

/* Writes the mesh to a netCDF-4 file, in at most ugrid_bytes(), and defines a dimension with the
 * name of each location. Gives netCDF's status. */
int ugrid_write(int file, const mesh_t *mesh);
int64_t ugrid_bytes(const mesh_t *mesh);

/* Says that a variable lies on the mesh. Gives netCDF's status. */
int ugrid_mark(int file, int variable, const mesh_t *mesh, element_kind_t kind);

#endif
