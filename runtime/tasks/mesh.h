/* How fields go in and out of the blocks of a mesh, which have renumbered their elements.
 *
 * Files and the API use the mesh's own numbers. To take a field in, every rank picks its elements
 * from the whole. To give one out, the ranks first redistribute their values, all to all, so that
 * each has a range of numbers. */
#ifndef SUNDOG_RUNTIME_TASKS_MESH_H
#define SUNDOG_RUNTIME_TASKS_MESH_H

#include "runtime/tasks/state.h"

/* Collective, and false on all ranks or on none. Gives the plan the rank of each cell. */
bool mesh_agree_on_partition(tasks_t *tasks, const domain_t *domain);

/* As in engine_functions_t. */
void mesh_field_wanted(engine_t *engine, int field);
void mesh_copy_out(engine_t *engine, int field, box_t box, double *values);
void mesh_copy_in(engine_t *engine, int field, box_t box, const double *values);
void mesh_finish_copies(engine_t *engine, int field);

#endif
