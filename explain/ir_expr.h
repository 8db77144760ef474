/* Expressions of the IR as infix text.
 *
 * One loop over the DAG builds each term's text from those of its operands. A term that has several
 * users, or that would make a line too long, is given a name by a `let` line. So the text is linear
 * in the size of the DAG, and there is no recursion that a deep expression could overflow. */
#ifndef SUNDOG_EXPLAIN_IR_EXPR_H
#define SUNDOG_EXPLAIN_IR_EXPR_H

#include "graph/graph.h"

typedef struct ir_scope {
    arena_t *arena;
    const graph_t *graph;
    text_t *text;
    const char **fields, **scalars; /* their names */
    bool in_kernel;                 /* OP_SCALAR stands for a uniform */
    int let_count;
    const statement_t *placed; /* the latest whose source line was printed */
} ir_scope_t;

/* Adds the `let` lines that the roots need to the scope's text, and gives the text of each root. */
const char **ir_expressions(ir_scope_t *scope, const dag_t *dag);

/* As a slice, such as "1:63", "0:8:2" or "5". */
const char *ir_range(arena_t *arena, range_t range);

#endif
