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

/* NULL if the phase does not write the field. */
output_t *phase_find_output(const phase_t *phase, int field);

typedef struct fusion_group {
    axes_t axes;
    LIST(const statement_t *) statements;
    LIST(phase_t) phases; /* several only for sweeps */
    const bool *kept;     /* for each field, whether its stores are needed; NULL if all may be */
    bool is_patch;        /* of a time block: tests of regions change all over its few points */
} fusion_group_t;

/* The group of an assignment, a reduction or a sweep. */
fusion_group_t *group_create(graph_t *graph, const statement_t *statement);

fusion_group_t *group_copy(arena_t *arena, const fusion_group_t *group);

/* A new group that does `first` and then `second`; NULL if one kernel cannot. */
fusion_group_t *group_join(graph_t *graph, const fusion_group_t *first,
                           const fusion_group_t *second);

/* The loop nest that stores the outputs which are `kept`, or with NULL all, where they change. */
loop_nest_t phase_nest(arena_t *arena, const phase_t *phase, const bool *kept);

/* Double buffering. A field that other points still read is stored in a second buffer, and a swap
 * follows the kernel. A copy of its old values, as in `old = now`, is then no store but one more
 * swap; which is reason enough for a second buffer. */
typedef struct double_buffering {
    int_list_t fields;
    int_list_t *heirs; /* for each of them: the first gets its array, the next the first's, ... */
} double_buffering_t;

/* Finds it for a parallel nest of the group, which loses the copies and may get a larger box. */
double_buffering_t phase_double_buffer(arena_t *arena, graph_t *graph, const fusion_group_t *group,
                                       loop_nest_t *nest);

/* The statement with the outputs of a parallel group in place of its reads of them. False if some
 * read cannot be replaced. `order` is that of the statement's own loop nest. */
bool group_substitute(graph_t *graph, const fusion_group_t *group, statement_t *statement,
                      order_t order);

#endif
