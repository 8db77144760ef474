/* Leaps: several steps in one pass over memory, with deeper halos and fewer exchanges.
 *
 * A step of plain assignments and swaps is written out several times and fused into one kernel. */
#ifndef SUNDOG_GRAPH_PASSES_TEMPORAL_BLOCKING_H
#define SUNDOG_GRAPH_PASSES_TEMPORAL_BLOCKING_H

#include "graph/graph.h"

typedef struct time_block {
    int steps;         /* 0 if there is no leap */
    node_list_t nodes; /* the kernel, as a draft, and the swaps */
    bool *overwritten; /* for each field, whether the next step makes its store needless */
} time_block_t;

/* `nodes` are the drafts of `step`, and `kept` the fields that they store. */
time_block_t time_block_find(graph_t *graph, const statement_list_t *step, const node_list_t *nodes,
                             const bool *kept);

#endif
