/* Reductions to a scalar. Each block adds its terms to an accumulator of its own. These are merged,
 * first within the rank and then over a tree of ranks, and every rank rounds the same total. */
#ifndef SUNDOG_RUNTIME_TASKS_REDUCTIONS_H
#define SUNDOG_RUNTIME_TASKS_REDUCTIONS_H

#include "runtime/tasks/batch.h"

/* The accumulator to which a block adds its terms for a scalar. This may submit a call that clears
 * it, and so comes before the call that uses it is started. */
starpu_data_handle_t reduction_part(tasks_t *tasks, block_t *block, int scalar);

/* Follows the calls of a kernel on all blocks, and is followed by scalars_submit. It completes
 * those reductions that the kernel has neither completed itself, nor left for another to continue.
 */
void reductions_submit(tasks_t *tasks, const node_t *node);

#endif
