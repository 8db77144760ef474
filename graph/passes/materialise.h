/* Storing what a very large statement would otherwise compute at many shifts.
 *
 * A chain of n lets, each read at its neighbours, expands to about n^3 terms, which no compiler
 * gets through. Its links become temporaries; fusion may then join again those that are cheap. */
#ifndef SUNDOG_GRAPH_PASSES_MATERIALISE_H
#define SUNDOG_GRAPH_PASSES_MATERIALISE_H

#include "graph/graph.h"

/* The same statements, with the assignments of the new temporaries among them. */
statement_list_t materialise_terms(graph_t *graph, statement_list_t statements);

#endif
