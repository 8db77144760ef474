/* Drafts: kernels that are still taking in statements.
 *
 * A draft gives each field that it writes as one expression of the fields as they were before it.
 * Taking in a statement is substitution, so the order of statements needs no further care. */
#ifndef SUNDOG_GRAPH_PASSES_SUBSTITUTE_H
#define SUNDOG_GRAPH_PASSES_SUBSTITUTE_H

#include "graph/graph.h"

typedef struct output {
    int field;           /* or STORE_REDUCTION */
    const expr_t *value; /* right at every point of the grid */
    box_t changed;       /* outside this the value is the field's own */
} output_t;

/* The outputs of one parallel pass, or of one level of a sweep. */
typedef struct phase {
    order_t order;
    LIST(output_t) outputs;
} phase_t;

typedef struct fusion_group {
    axes_t axes;
    LIST(const statement_t *) statements;
    LIST(phase_t) phases; /* several only for sweeps */
} fusion_group_t;

/* The draft of an assignment, a reduction or a sweep. */
fusion_group_t *group_create(arena_t *arena, graph_t *graph, const statement_t *statement);

/* A new draft that does `first` and then the statement of `second`; NULL if one kernel cannot. */
fusion_group_t *group_join(arena_t *arena, graph_t *graph, const fusion_group_t *first,
                           const fusion_group_t *second);

/* A phase as a pass over all the points that it changes, for the outputs that are `kept`. */
loop_nest_t phase_nest(arena_t *arena, const phase_t *phase, const bool *kept);

/* The fields that a parallel pass cannot store in place, as other points still read them. */
int_list_t phase_hazards(arena_t *arena, graph_t *graph, const phase_t *phase,
                         const loop_nest_t *nest);

#endif
