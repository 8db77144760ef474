/* The usual outcomes of conditions that no step changes, found by trying them at sample points.
 *
 * Where `init` gives a field by a formula, a sample has the field's true values. Other constant
 * fields, such as masks from files, are not known to the planner. So half the samples give each of
 * them one arbitrary value all around, as inside the sea or the land, and the others a random
 * pattern of zeros and ones, as on a rough coast. A condition that never changes even so is about
 * some rarer feature, such as an open boundary. */
#ifndef SUNDOG_GRAPH_PASSES_OUTCOMES_H
#define SUNDOG_GRAPH_PASSES_OUTCOMES_H

#include "graph/graph.h"

typedef struct speculator speculator_t;

speculator_t *speculator_create(graph_t *graph);

/* What the planner knows of a term is the least that it knows of any of its leaves. */
typedef enum { OF_INDICES, OF_FORMULAS, OF_UNKNOWN_FIELDS, OF_CHANGING } knowledge_t;

knowledge_t leaf_knowledge(const speculator_t *speculator, const expr_t *leaf);

enum { UNSURE = -1 };

/* True or false if all samples agree, or else UNSURE. No leaf of the condition may be changing. */
int usual_outcome(speculator_t *speculator, const expr_t *condition);

#endif
