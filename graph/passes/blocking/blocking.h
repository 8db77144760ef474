/* Temporal blocking: several turns of a loop in one pass over memory, with deeper halos and fewer
 * exchanges. The loop is the time loop, whose turns are steps, or a `repeat`.
 *
 * - flatten.c turns the loop's body into straight-line code, without the branches that branches.c
 *   finds rare.
 * - unroll.c fuses turn after turn of that into one kernel, by forward substitution.
 * - time_block.c makes the nodes that stand for those turns.
 * - fewer_stores.c has lesser time blocks, for heavy steps.
 * - temporal_blocking.c chooses the number of turns by the cost model.
 *
 * Work at a few points would slow the kernel everywhere, so it stays out of it. A record computes
 * its samples from the fields as they were before the time block. A source, like any other *local*
 * assignment, is left out of the kernel. A second kernel, a *patch*, then computes the points that
 * it reaches once more, with it. */
#ifndef SUNDOG_GRAPH_PASSES_BLOCKING_BLOCKING_H
#define SUNDOG_GRAPH_PASSES_BLOCKING_BLOCKING_H

#include "graph/passes/outcomes.h"
#include "graph/passes/passes.h"

/* ---- branches.c ---- */

/* The outcome of an `if` that a time block had best assume, or UNSURE. */
int branch_predict(graph_t *graph, const statement_t *branch);

/* ---- flatten.c ---- */

/* An assignment to a scalar that has been substituted into its readers. */
typedef struct scalar_update {
    const statement_t *statement; /* the last that assigns it */
    const expr_t *value;
} scalar_update_t;

typedef LIST(scalar_update_t) scalar_updates_t;

/* The body of a loop as assignments, swaps and records. A record's mask is a scalar condition. In
 * all expressions, a scalar stands for its value at the start of the turn. */
typedef struct turn {
    statement_list_t statements;
    scalar_updates_t scalars; /* their values at its end */
    bool is_step;

    /* NULL; or what has to hold, as branches were left out, and the first such `if`. */
    const expr_t *assumption;
    const statement_t *predicted;

    int_list_t shared; /* the temporaries that are also used outside the loop */
} turn_t;

/* Fills in the statements and the scalars. False if the body has no such form. */
bool turn_flatten(graph_t *graph, const statement_list_t *body, turn_t *turn);

static inline bool turn_hands_on(const graph_t *graph, const turn_t *turn, int field)
{
    return !graph->fields.items[field].temporary || list_find(&turn->shared, field) >= 0;
}

/* Either condition may be NULL. */
static inline const expr_t *both_hold(expr_pool_t *pool, const expr_t *a, const expr_t *b)
{
    return a && b ? expr_apply(pool, OP_AND, false, a, b, NULL) : a ? a : b;
}

/* The value that the updates give a scalar leaf, or else the leaf itself. */
const expr_t *scalar_updates_find(const scalar_updates_t *updates, const expr_t *leaf);

/* ---- unroll.c ---- */

/* How far a field's values may differ for the local assignments, from those assignments' points. */
typedef struct reach {
    bool reached;
    int along[AXIS_COUNT];
} reach_t;

typedef struct sampling {
    statement_t statement;
    int turn; /* from 0 */
} sampling_t;

typedef struct unroller {
    graph_t *graph;
    const turn_t *turn;
    int count; /* of turns so far */

    /* Swaps and scalars wait until the end. Until then each name stands for the field that holds
     * its contents, and each scalar for its expression. */
    int *holder;
    scalar_updates_t scalars;

    const expr_t *assumption; /* of all the turns, or NULL */

    fusion_group_t *all, *bulk; /* with the local assignments, and without */
    reach_t *reaches;           /* for each field */
    LIST(sampling_t) samplings;
    int field_count;    /* when it was made */
    int *second_buffer; /* for each field; 0 until it is needed */
} unroller_t;

unroller_t unroller_create(graph_t *graph, const turn_t *turn);

/* False if one kernel cannot hold another turn. The unroller is then of no more use. */
bool unroller_add_turn(unroller_t *unroller);

/* Whether an assignment has few points, which would cut a large part off a fast region. */
bool assignment_is_local(const graph_t *graph, const statement_t *assignment);

/* The outputs that the next turn is sure to overwrite before it reads them. */
int_list_t unroller_find_overwritten(const unroller_t *unroller);

/* ---- time_block.c ---- */

/* The nodes for the turns so far, which do not store the `skipped` fields. There are none if they
 * would store nothing: such turns would be left out, not made faster. */
node_list_t time_block_nodes(unroller_t *unroller, const int_list_t *skipped);

/* A node that is not yet finished, as fusion would have made it of a copy of the statement. */
node_t *node_create(graph_t *graph, node_kind_t kind, statement_t statement);

/* ---- fewer_stores.c ---- */

/* The step, fused again without the stores of its work fields; or no nodes if it has none. */
node_list_t fuse_without_work_fields(graph_t *graph);

/* Two steps, of which the second also updates the accumulators for the first; or no nodes. */
node_list_t fuse_with_late_accumulation(graph_t *graph);

#endif
