/* Temporaries that only one sweeping kernel uses. They never reach memory: the kernel keeps them
 * for the few columns that it is working on, in a CPU's cache or in a GPU's shared memory. */
#ifndef SUNDOG_GRAPH_PASSES_COLUMN_TEMPS_H
#define SUNDOG_GRAPH_PASSES_COLUMN_TEMPS_H

#include "graph/graph.h"

/* Moves them from `fields` to `columns` in the kernels of nodes first..end-1, one section. */
void column_temps_find(graph_t *graph, int first, int end);

#endif
