/* The ways into and out of a run's atlas (cf/atlas.h): from an input, from the program's own
 * formulas, and through a checkpoint. Only rank 0 has an atlas, and the caller holds the netCDF
 * lock.
 *
 * A checkpoint keeps it in the group "coordinates": the coordinates as any netCDF file would, and
 * for each site a scalar variable whose attributes name the field and its dimensions. */
#ifndef SUNDOG_RUNTIME_IO_INPUT_SITES_H
#define SUNDOG_RUNTIME_IO_INPUT_SITES_H

#include "runtime/io/cf/alignment.h"
#include "runtime/io/collection/selection.h"

/* A dimension of the graph that stands for one of a field's, with its name and no coordinate. */
cf_dimension_t *dimension_to_graph(arena_t *arena, const ncvar_t *stored, const dimension_t *own);

/* The site of a field of the program that is a coordinate; or NULL if `values` cannot be one. */
site_t *site_of_coordinate(arena_t *arena, const ncvar_t *stored, const dimension_t *along,
                           double *values);

/* Adds the coordinates that the program computes and that can be foreseen. */
void sites_foresee(atlas_t *atlas, program_t *program);

/* Loads the coordinates of a selection into the arena of `alignment`, and readies that. */
bool site_load(alignment_t *alignment, const input_file_t *file, const selection_t *selection,
               const ncvar_t *stored);

void sites_save(const atlas_t *atlas, ncfile_t *file);

/* Whether a checkpoint has an atlas; those of the first release do not. */
bool sites_are_saved(const input_file_t *checkpoint);
bool sites_restore(atlas_t *atlas, const program_t *program, const input_file_t *checkpoint);

#endif
