/* Taking sweeps apart by member, and moving a member's other assignments into its sweeps. */
#ifndef SUNDOG_GRAPH_PASSES_SPLIT_SWEEPS_H
#define SUNDOG_GRAPH_PASSES_SPLIT_SWEEPS_H

#include "graph/graph.h"

/* Appends a sweep for each member of the body, and before and after them one for the rest. False,
 * with nothing appended, if that would change a value: the members meet on every level. */
bool split_by_component(graph_t *graph, const statement_t *sweep, statement_list_t *list);

/* Lets each sweep of one member take in that member's assignments on both sides of it. */
statement_list_t widen_sweeps(graph_t *graph, statement_list_t statements);

#endif
