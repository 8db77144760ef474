/* Fusion groups: kernels that are still taking in statements.
 *
 * A group gives each field that it writes as one expression of the fields as they were before it.
 * Taking in a statement is forward substitution: its reads of those fields are replaced by their
 * expressions, shifted as needed. So the order of statements needs no further care. */
#ifndef SUNDOG_GRAPH_FUSION_GROUP_H
#define SUNDOG_GRAPH_FUSION_GROUP_H

#include "graph/graph.h"

typedef struct output {
    int field;           /* or a reduction_field */
    const expr_t *value; /* right at every point of the grid */
    box_t changed;       /* outside this the value is the field's own */
} output_t;

/* The outputs of one parallel loop nest, or of one level of a sweep. */
typedef struct phase {
    order_t order;
    LIST(output_t) outputs;
} phase_t;

typedef struct fusion_group {
    axes_t axes;
    LIST(const statement_t *) statements;
    LIST(phase_t) phases; /* several only for sweeps */
    const bool *kept; /* for each field, whether its stores are needed; NULL until that is known */
} fusion_group_t;

/* The group of an assignment, a reduction or a sweep. */
fusion_group_t *group_create(graph_t *graph, const statement_t *statement);

/* A new group that does `first` and then the statement of `second`; NULL if one kernel cannot. */
fusion_group_t *group_join(graph_t *graph, const fusion_group_t *first,
                           const fusion_group_t *second);

/* The loop nest that stores the outputs which are `kept`, or with NULL all, where they change. */
loop_nest_t phase_nest(arena_t *arena, const phase_t *phase, const bool *kept);

/* The fields that a parallel nest cannot store in place, as other points still read them. */
int_list_t phase_hazards(arena_t *arena, graph_t *graph, const phase_t *phase,
                         const loop_nest_t *nest);

#endif
