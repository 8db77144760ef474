/* The part of finishing a kernel that is done again when AOT compilation adds to its uniforms. */
#ifndef SUNDOG_GRAPH_PASSES_FINISH_KERNEL_H
#define SUNDOG_GRAPH_PASSES_FINISH_KERNEL_H

#include "graph/graph.h"

/* Gives a node the formula of these expressions, and the scalars that they read. */
void finish_formula(graph_t *graph, node_t *node, const expr_t *const *values, int count);

#endif
