/* Describing a mesh in a netCDF-4 file by the UGRID conventions. The file can be read as a mesh. */
#ifndef SUNDOG_RUNTIME_IO_MESH_WRITE_H
#define SUNDOG_RUNTIME_IO_MESH_WRITE_H

#include "mesh/mesh.h"
#include "runtime/io/ncfile.h"
#include "stencils/domain.h"

/* UGRID's word for a location: "face", "edge" or "node". */
const char *ugrid_location(element_kind_t kind);

/* Writes the mesh's tables and coordinates, and defines a dimension for each location. */
void ugrid_describe_mesh(ncfile_t *file, const domain_t *domain);

/* Writes the centres, bounds and areas of the elements that a field lies on, unless the file has
 * them. CF's tools weigh and remap by these. */
void ugrid_describe_location(ncfile_t *file, const domain_t *domain, axes_t axes);

/* Says where on the mesh a variable lies, unless it has no horizontal axes. */
void ugrid_describe_field(ncfile_t *file, int variable, const domain_t *domain, axes_t axes);

#endif
