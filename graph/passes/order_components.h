/* Loop interchange for field arrays with many components, such as the spectral points of a
 * radiation solver. The front end gives a statement for each component, and then goes on to the
 * next line. This pass brings together all that one component does, and sets each statement's
 * `component`. Its temporaries can then stay out of memory or share buffers with those of the next,
 * and all components have the same kernels. */
#ifndef SUNDOG_GRAPH_PASSES_ORDER_COMPONENTS_H
#define SUNDOG_GRAPH_PASSES_ORDER_COMPONENTS_H

#include "graph/passes/passes.h"

/* Smaller field arrays are left to be fused like any fields. Of larger ones, a kernel takes this
 * many components, or one if it has sweeps. */
enum { FEW_COMPONENTS = 8 };

/* The field's place, from 1, in a field array of more than a few components; or else 0. */
static inline int component_number(const graph_t *graph, int field)
{
    const field_array_t *field_array = graph->fields.items[field].field_array;
    return field_array && field_array->count > FEW_COMPONENTS ? field - field_array->first + 1 : 0;
}

/* Whether one kernel may do both statements. */
bool components_may_fuse(const statement_t *a, const statement_t *b);

/* The statements, among which is no loop or `if`, with their long sums taken apart. The bodies of
 * sweeps are left to calls of their own, `in_sweep`. */
statement_list_t partial_sums(graph_t *graph, statement_list_t statements, bool in_sweep);

/* Appends a sweep for each component of the body, and before and after them one for the rest.
 * False, with nothing appended, if that would change a value. */
bool split_by_component(graph_t *graph, const statement_t *sweep, statement_list_t *list);

/* Lets each sweep of one component take in that component's assignments on both sides of it. */
statement_list_t widen_sweeps(graph_t *graph, statement_list_t statements);

#endif
