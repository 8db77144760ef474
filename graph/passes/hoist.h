/* Work that no step changes is done once.
 *
 * A costly part of an expression, of indices and of fields that the step only reads, becomes a
 * derived field. An expression that is steady as a whole stays: its target would only become a
 * copy. SECTION_PREPARE fills those before the first step, and again after the host changes a
 * field. */
#ifndef SUNDOG_GRAPH_PASSES_HOIST_H
#define SUNDOG_GRAPH_PASSES_HOIST_H

#include "graph/graph.h"

/* Gives the step with reads of derived fields, and adds their assignments to `prepare`. `changes`
 * tells the fields that a step may write. */
statement_list_t hoist_step(graph_t *graph, const statement_list_t *step, const bool *changes,
                            statement_list_t *prepare);

#endif
