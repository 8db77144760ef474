/* The part of finishing a node that later passes, and AOT compilation, do again. */
#ifndef SUNDOG_GRAPH_PASSES_FINISH_KERNEL_H
#define SUNDOG_GRAPH_PASSES_FINISH_KERNEL_H

#include "graph/graph.h"

/* These expressions as one of a node's formulas. The scalars that they read join its read set. */
dag_t node_formula(graph_t *graph, node_t *node, const expr_t *const *values, int count);

#endif
