/* Families with many members, such as the spectral points of a radiation solver.
 *
 * The checker gives a statement for each member, and then goes on to the next line. Here all that
 * one member does is brought together, so that its temporaries can stay on the chip or share
 * buffers with the next one's, and so that all members have the same kernels. */
#ifndef SUNDOG_GRAPH_PASSES_ORDER_COMPONENTS_H
#define SUNDOG_GRAPH_PASSES_ORDER_COMPONENTS_H

#include "graph/graph.h"

/* Smaller families are left to be fused like any fields. Of larger ones, a kernel takes this many
 * members, or one if it has sweeps. */
enum { FEW_COMPONENTS = 8 };

/* The field's place, from 1, in a family of more than a few members; or else 0. */
static inline int component_number(const graph_t *graph, int field)
{
    const field_array_t *field_array = graph->fields.items[field].field_array;
    return field_array && field_array->count > FEW_COMPONENTS ? field - field_array->first + 1 : 0;
}

/* The same work in a new order, with each statement's `member` set. */
statement_list_t order_components(graph_t *graph, statement_list_t statements);

/* Whether one kernel may do both statements. */
bool components_may_fuse(const statement_t *a, const statement_t *b);

#endif
