/* The cost model, by which the passes choose what to fuse, to store and to block in time. It prices
 * a fusion group as the kernel that it would become: its launch, its fast region, its fallback path
 * and its second buffers. The cost of one point, and the unit, are those of device_model.h. */
#ifndef SUNDOG_GRAPH_PASSES_COST_H
#define SUNDOG_GRAPH_PASSES_COST_H

#include "graph/fusion_group.h"
#include "stencils/generator/device_model.h"

enum { MOST_TERMS = 1600 }; /* larger kernels compile slowly */

/* The cost of a parallel group that stores the outputs which are `kept`. */
double group_cost(graph_t *graph, const fusion_group_t *group, const bool *kept);

typedef struct group_size {
    int terms;
    int halo;   /* the distance of its furthest read in the horizontal */
    int fields; /* that it reads */
} group_size_t;

group_size_t group_size(graph_t *graph, const fusion_group_t *group);

/* How many temporaries a kernel of sweeps can keep out of memory. */
int column_room(const graph_t *graph);

#endif
