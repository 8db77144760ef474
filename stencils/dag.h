/* Expressions laid out as a list, operands before their users, each shared part once.
 * Passes over expressions are loops over a walk, so no depth of nesting can exhaust the stack. */
#ifndef SUNDOG_STENCILS_DAG_H
#define SUNDOG_STENCILS_DAG_H

#include "stencils/expr.h"

/* What the pool keeps beside each expression. */
typedef struct expr_bookkeeping {
    uint64_t hash;
    int64_t dag_number; /* the last walk that reached it, and its position there */
    int position;
} expr_bookkeeping_t;

typedef struct term {
    const expr_t *expr;
    int operands[3]; /* positions in the walk */
} term_t;

typedef struct dag {
    LIST(term_t) terms;
    int_list_t roots; /* positions, in the order given */
} dag_t;

dag_t dag_make(arena_t *arena, expr_pool_t *pool, const expr_t *const *roots, int root_count);

/* `terms` holds a replacement for some terms of the walk, and NULL for the others. This fills in
 * the others, made from the new operands. */
void dag_rebuild(expr_pool_t *pool, const dag_t *dag, const expr_t **terms);

/* Evaluates a walk of constants and scalars into one result for each root. Any thread may. */
void dag_evaluate(const dag_t *dag, const double *scalars, double *results);

#endif
