/* The kernels of statements at listed points.
 *
 * Such a kernel has one store, and goes through a table of points in place of a box. Its last two
 * arrays are that table, and the samples of a series. */
#ifndef SUNDOG_GRAPH_PASSES_POINTS_H
#define SUNDOG_GRAPH_PASSES_POINTS_H

#include "graph/graph.h"

static inline bool node_is_visit(const node_t *node)
{
    return node->kind == NODE_CALL && node->statement->call.visit;
}

/* Its fields start with those of the call, and its uniforms are the call's scalars. The columns of
 * the points are the OP_SCALARs after those. */
kernel_t visit_kernel(graph_t *graph, const statement_t *statement);

#endif
