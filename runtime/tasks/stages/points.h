/* Statements at listed points. Each block has a table of its own points, and keeps their samples on
 * its device until the host fetches a whole bank of them. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_POINTS_H
#define SUNDOG_RUNTIME_TASKS_STAGES_POINTS_H

#include "runtime/tasks/state.h"

void points_submit(tasks_t *tasks, const node_t *node);

#endif
