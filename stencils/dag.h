/* An expression DAG as a list in topological order: operands come before their users, and each
 * common subexpression appears once. Passes over expressions are loops over such a list, so no
 * depth of nesting can exhaust the stack. */
#ifndef SUNDOG_STENCILS_DAG_H
#define SUNDOG_STENCILS_DAG_H

#include "stencils/expr.h"

/* What the pool keeps beside each expression. */
typedef struct expr_bookkeeping {
    uint64_t hash;
    int64_t dag_number; /* the last DAG that listed it, and its position there */
    int position;
} expr_bookkeeping_t;

typedef struct term {
    const expr_t *expr;
    int operands[3]; /* positions in the DAG */
} term_t;

typedef struct dag {
    LIST(term_t) terms;
    int_list_t roots; /* positions, in the order given */
} dag_t;

dag_t dag_make(arena_t *arena, expr_pool_t *pool, const expr_t *const *roots, int root_count);

/* `terms` holds a replacement for some terms of the DAG, and NULL for the others. This fills in the
 * others, made from the new operands. */
void dag_rebuild(expr_pool_t *pool, const dag_t *dag, const expr_t **terms);

/* Evaluates a DAG of constants and scalars into one result for each root. It is thread-safe. */
void dag_evaluate(const dag_t *dag, const double *scalars, double *results);

#endif
