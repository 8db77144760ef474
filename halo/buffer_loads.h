/* How far the nodes of a plan reach in each swap set of buffers, which decides whether a host
 * model's array can be one of them. */
#ifndef SUNDOG_HALO_BUFFER_LOADS_H
#define SUNDOG_HALO_BUFFER_LOADS_H

#include "halo/plan.h"

/* All the loads from some buffers, also those whose values are never used. */
typedef struct loads {
    int depth[2][2];    /* along i and j, on each side */
    range_t points[2];  /* which may lie past the grid's edges */
    bool leave_columns; /* there are shifts along i or j, swaps, spreads or listed points */
    int levels; /* that kernels touch; with faces along k, that may be one more than the cells */
} loads_t;

/* By the number of a swap set. */
loads_t *find_buffer_loads(arena_t *arena, const plan_t *plan);

#endif
