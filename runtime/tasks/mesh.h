/* How fields go in and out of the blocks of a mesh, which have renumbered their elements.
 *
 * Files and the API use the mesh's own numbers, and each rank deals with an equal range of those. A
 * host model's arrays have the elements that it lists. Either way the values may belong to other
 * ranks, and mesh_columns.h moves them. */
#ifndef SUNDOG_RUNTIME_TASKS_MESH_H
#define SUNDOG_RUNTIME_TASKS_MESH_H

#include "halo/host_arrays.h"
#include "runtime/tasks/state.h"

/* Collective, and false on all ranks or on none. Gives the plan the rank of each cell. */
bool mesh_agree_on_partition(tasks_t *tasks, const domain_t *domain);

/* As in engine_functions_t. */
void mesh_field_wanted(engine_t *engine, int field);
void mesh_copy_out(engine_t *engine, int field, box_t box, double *values);
void mesh_copy_in(engine_t *engine, int field, box_t box, const double *values);

/* Collective, and the next such call after the copies into a field. */
void mesh_finish_copies(engine_t *engine, int field);

/* Collective. Takes the elements that the host owns from its array, or fills all that it lists. */
void mesh_copy_host_array(tasks_t *tasks, const host_array_t *wrapped, bool inward);

#endif
