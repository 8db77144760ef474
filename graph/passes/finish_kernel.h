/* Turns a draft into a kernel: second buffers, passes, the core, and the arguments. */
#ifndef SUNDOG_GRAPH_PASSES_FINISH_KERNEL_H
#define SUNDOG_GRAPH_PASSES_FINISH_KERNEL_H

#include "graph/graph.h"

/* Appends the node to `nodes`, storing only the fields that are `kept`, and after it a swap for
 * each field that it stores in a second buffer. A kernel with nothing to store is left out. */
void finish_kernel(graph_t *graph, node_t *node, const bool *kept, node_list_t *nodes);

/* Gives a NODE_POINTS its kernel, which has one store. */
void finish_point_kernel(graph_t *graph, node_t *node);

/* Gives a node the formula of these expressions, and the scalars that they read. */
void finish_formula(graph_t *graph, node_t *node, const expr_t *const *values, int count);

#endif
