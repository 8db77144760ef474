/* Point statements, such as sources and receivers. Each block has a table of its own points. It
 * keeps their samples on its device until the run fetches a whole half of the sample buffer. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_POINTS_H
#define SUNDOG_RUNTIME_TASKS_STAGES_POINTS_H

#include "runtime/tasks/state.h"

void points_submit(tasks_t *tasks, const node_t *node);

/* Comes after the engine has taken another plan. The samples that wait to be written stay. */
void points_forget_nodes(tasks_t *tasks);

/* As points_changed in engine_functions_t. It waits for the statements at the list so far. */
void points_rewrite_columns(engine_t *engine, int list);

#endif
