/* Reductions along horizontal axes as tasks. halo/reduction.h explains the method. */
#ifndef SUNDOG_RUNTIME_TASKS_LINES_H
#define SUNDOG_RUNTIME_TASKS_LINES_H

#include "runtime/tasks/state.h"

/* All that this rank does for one such node. It is made once, on every rank, and submitted many
 * times. */
typedef struct line_reduction line_reduction_t;

line_reduction_t *line_reduction_create(tasks_t *tasks, const node_t *node);
void line_reduction_submit(tasks_t *tasks, const line_reduction_t *reduction);

#endif
