/* Gives fields their slots. Temporaries share one when their lives do not overlap, and when that
 * puts no order on nearby nodes that are otherwise independent. */
#ifndef SUNDOG_GRAPH_PASSES_BUFFER_REUSE_H
#define SUNDOG_GRAPH_PASSES_BUFFER_REUSE_H

#include "graph/graph.h"

/* The nodes must be numbered and linked. `section_ends` holds the end of each section's numbers. */
void buffers_assign(graph_t *graph, const int section_ends[GRAPH_SECTION_COUNT]);

#endif
