/* Runs hand-written stages under the stage check of stencils/debug/stage_check.h. A CPU worker
 * makes all their calls, those of a GPU's functions on copies of its own. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_STAGE_CHECK_H
#define SUNDOG_RUNTIME_TASKS_STAGES_STAGE_CHECK_H

#include "runtime/tasks/state.h"

/* `on_gpu` is the stage's function for the run's GPU, or NULL. */
bool stage_check_call(const tasks_t *tasks, const node_t *node, sundog_stage_function on_gpu,
                      const sundog_block *block);

#endif
