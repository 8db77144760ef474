/* Boundary conditions at the top and bottom level.
 *
 * Arrays have halos along i and j, which exchanges fill, also past the edges of the grid. They have
 * none along k, since a sweep must see a boundary rule's effect as it goes. There the rule becomes
 * part of the expression. So does periodicity in a sweep; elsewhere generators wrap the level. */
#ifndef SUNDOG_GRAPH_VERTICAL_BOUNDARIES_H
#define SUNDOG_GRAPH_VERTICAL_BOUNDARIES_H

#include "graph/graph.h"

/* An expression with the same value over `region`, none of whose reads need a rule of k. */
const expr_t *vertical_boundaries_resolve(graph_t *graph, const expr_t *value, region_t region,
                                          order_t order);

#endif
