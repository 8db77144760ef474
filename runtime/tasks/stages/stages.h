/* The codelets of generated kernels and of hand-written stages. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_STAGES_H
#define SUNDOG_RUNTIME_TASKS_STAGES_STAGES_H

#include "runtime/tasks/state.h"

/* Fails if a hand-written stage has no function that the run's devices can call, or if
 * SUNDOG_SLICE or SUNDOG_BATCH is wrong. */
bool stages_create(tasks_t *tasks);

/* Submits a NODE_KERNEL or a NODE_CALL on each block that has some of its points. */
void stages_submit(tasks_t *tasks, const node_t *node);

/* The same in parts: one subject serves each call that makes up the node.
 * A NULL piece is the whole block. */
const void *stages_subject(tasks_t *tasks, const node_t *node);
void stages_submit_piece(tasks_t *tasks, const node_t *node, const void *subject, block_t *block,
                         const box_t *piece);

/* After all work has been waited for: tells of what slowed the kernels. */
void stages_warn(const tasks_t *tasks, text_t *warnings);

#endif
