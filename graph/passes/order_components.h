/* Loop interchange for field arrays with many components, such as the spectral points of a
 * radiation solver. The front end gives a statement for each component, and then goes on to the
 * next line. This pass brings together all that one component does, and sets each statement's
 * `component`. Its temporaries can then stay out of memory or share buffers with those of the next,
 * and all components have the same kernels. */
#ifndef SUNDOG_GRAPH_PASSES_ORDER_COMPONENTS_H
#define SUNDOG_GRAPH_PASSES_ORDER_COMPONENTS_H

#include "graph/passes/passes.h"

/* Field arrays that are no larger are fused like any fields. So are those of up to MOST_COUPLED
 * components that read each other, such as the populations of a lattice Boltzmann method. */
enum { FEW_COMPONENTS = 8, MOST_COUPLED = 64 };

/* The field's place, from 1, in a field array that is ordered by components, or that of the
 * component which a temporary serves; or else 0. */
static inline int component_number(const graph_t *graph, int field)
{
    return field < graph->components.count ? graph->components.items[field] : 0;
}

/* The statements, among which is no loop or `if`, with their long sums taken apart. The bodies of
 * sweeps are left to calls of their own, `in_sweep`. */
statement_list_t partial_sums(graph_t *graph, statement_list_t statements, bool in_sweep);

/* Appends a sweep for each component of the body, and before and after them one for the rest.
 * False, with nothing appended, if that would change a value. */
bool split_by_component(graph_t *graph, const statement_t *sweep, statement_list_t *list);

/* Lets each sweep of one component take in that component's assignments on both sides of it. */
statement_list_t widen_sweeps(graph_t *graph, statement_list_t statements);

#endif
