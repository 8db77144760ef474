/* Scalars and reductions.
 *
 * The submitting thread keeps the scalars that it can compute, and passes them by value. One that
 * follows from a reduction is "pending": tasks compute it, and only a decision waits for it. */
#ifndef SUNDOG_RUNTIME_TASKS_SCALARS_H
#define SUNDOG_RUNTIME_TASKS_SCALARS_H

#include "runtime/tasks/batch.h"

void scalars_create(tasks_t *tasks);

/* As in engine_functions_t. Getting a pending scalar waits for it. */
double scalars_get(engine_t *engine, int scalar);
void scalars_set(engine_t *engine, int scalar, double value);

/* Gives the block's latest call the scalars of the node's formula. */
void scalars_pass(tasks_t *tasks, block_t *block, const node_t *node);

/* Whether the node's formula has a pending scalar; and its value, waited for if need be. */
bool scalars_are_pending(const tasks_t *tasks, const node_t *node);
double scalars_evaluate(tasks_t *tasks, const node_t *node);

void scalars_submit_assignment(tasks_t *tasks, const node_t *node);

/* Where a block leaves its part of the node's reduction; and, once the blocks that have a part have
 * been submitted, what combines the parts of all blocks and ranks. */
starpu_data_handle_t scalars_part(tasks_t *tasks, const node_t *node, const block_t *block);
void scalars_submit_reduction(tasks_t *tasks, const node_t *node);

/* Merges the accumulators in a call's other buffers into its first. */
bool scalars_merge(const work_t *work);

#endif
