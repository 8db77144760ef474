/* Turns statements into nodes, and fuses them where a model of bytes and arithmetic says it pays.
 * Statements of a step that share no field are never fused, so that they can run side by side. */
#ifndef SUNDOG_GRAPH_PASSES_FUSE_H
#define SUNDOG_GRAPH_PASSES_FUSE_H

#include "graph/graph.h"

/* Its kernels are still drafts. */
node_list_t fuse_section(graph_t *graph, const statement_list_t *statements, bool repeated);

#endif
