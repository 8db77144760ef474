/* Where a mesh lies, in a few numbers that a checkpoint keeps: its radius, its periods, and a
 * weighted mean of its vertices. The model signature has only the tables. Unlike a digest, these
 * survive the rounding by which a mesh in an output differs from its original. */
#ifndef SUNDOG_RUNTIME_IO_MESH_PLACE_H
#define SUNDOG_RUNTIME_IO_MESH_PLACE_H

#include "runtime/io/ncfile.h"
#include "stencils/domain.h"

void mesh_save_place(ncfile_t *file, const domain_t *domain);

/* Passes a checkpoint that has none. */
bool mesh_check_place(int netcdf, const char *path, const domain_t *domain);

#endif
