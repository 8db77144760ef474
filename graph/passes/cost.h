/* The cost model: the time of a parallel kernel, in the bytes that memory would move meanwhile. */
#ifndef SUNDOG_GRAPH_PASSES_COST_H
#define SUNDOG_GRAPH_PASSES_COST_H

#include "graph/passes/substitute.h"

enum { OPERATIONS_PER_BYTE = 4 }; /* that take as long, between a CPU core's 2 and a GPU's 6 */

/* With every shifted copy of an intermediate result computed anew, which needs no more than
 * registers. Only the outputs that are `kept` are stored. */
double cost_inlined(graph_t *graph, const fusion_group_t *group, const bool *kept);

/* With those results as layers, and with arithmetic and memory traffic overlapping. */
double cost_with_reuse(graph_t *graph, const fusion_group_t *group, const bool *kept);

typedef struct group_size {
    int terms;
    int reach; /* of its furthest read along i or j */
} group_size_t;

group_size_t group_size(graph_t *graph, const fusion_group_t *group);

enum { MOST_TERMS = 1600 }; /* larger kernels run out of registers and compile slowly */

#endif
