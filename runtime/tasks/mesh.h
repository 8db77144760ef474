/* The task engine on a mesh: one partition for all ranks, the blocks' tables, and the host's view
 * of fields, which is in the mesh's own numbering.
 *
 * Any rank takes its elements from a box that it is given. To give a field out, the ranks first
 * send each other their values, so that each has a range of numbers. */
#ifndef SUNDOG_RUNTIME_TASKS_MESH_H
#define SUNDOG_RUNTIME_TASKS_MESH_H

#include "runtime/tasks/state.h"

/* Collective, and false on all ranks or on none. Gives the plan the rank of each cell. */
bool elements_share_out(tasks_t *tasks, const mesh_t *mesh);

/* After the arrays have been made. */
void elements_fill_tables(tasks_t *tasks);

static inline bool is_on_elements(const tasks_t *tasks, int field)
{
    return tasks->plan.graph->fields.items[field].axes & AXES_LOCATIONS;
}

/* As in engine_functions_t, for such a field. */
box_t elements_share(const tasks_t *tasks, int field, bool once);
void elements_gather(engine_t *engine, int field);
void elements_copy_out(tasks_t *tasks, int field, box_t box, double *values);
void elements_copy_in(tasks_t *tasks, int field, box_t box, const double *values);

#endif
