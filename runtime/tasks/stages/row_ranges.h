/* A rank that computes in host arrays has one block. So that all its CPU workers take part, a long
 * call is made by several tasks, each on a range of the block's rows. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_ROW_RANGES_H
#define SUNDOG_RUNTIME_TASKS_STAGES_ROW_RANGES_H

#include "runtime/tasks/batch.h"

/* With a count of 0, there is a range for each worker, and short calls stay whole. */
void row_ranges_create(tasks_t *tasks, int count);

typedef struct ranged_call {
    codelet_t *codelet;
    const void *subject;
    const box_t *piece; /* as for batch_confine */
    box_t points;       /* which have these axes */
    axes_t axes;
    double bytes;
    int buffer_count;
    const struct starpu_data_descr *buffers;

    const node_t *node; /* whose scalars it takes, or NULL */
} ranged_call_t;

/* Makes a call on a block: whole, or range by range. */
void row_ranges_call(tasks_t *tasks, block_t *block, const ranged_call_t *call);

/* Those of a call's points that fall to this work. */
box_t row_ranges_confine(const work_t *work, box_t points);

#endif
