/* A sum, minimum or maximum over many members is one expression that reads them all. This makes it
 * a temporary to which each member adds in turn, which is the same arithmetic. */
#ifndef SUNDOG_GRAPH_PASSES_PARTIAL_SUMS_H
#define SUNDOG_GRAPH_PASSES_PARTIAL_SUMS_H

#include "graph/graph.h"

/* The statements, among which is no loop or `if`, with those that add before them. The bodies of
 * sweeps are left to calls of their own, `in_sweep`. */
statement_list_t partial_sums(graph_t *graph, statement_list_t statements, bool in_sweep);

#endif
