/* Whether a variable of an input file lies on the elements that a field on a mesh has.
 *
 * Equal lengths prove little: a periodic mesh of squares has as many vertices as cells, and a
 * rotated or a renumbered mesh has all the counts of its original. So the file's coordinates are
 * compared with the mesh's. Where it has none, its names for the location and the mesh must do. */
#ifndef SUNDOG_RUNTIME_IO_MESH_INPUT_H
#define SUNDOG_RUNTIME_IO_MESH_INPUT_H

#include "stencils/domain.h"

/* `dimension` is the one of the variable that fills the field's elements. */
bool mesh_check_input(arena_t *arena, int netcdf, const char *path, int variable, int dimension,
                      const domain_t *domain, axes_t axes);

#endif
