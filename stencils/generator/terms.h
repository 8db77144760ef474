/* How body.c writes one term of a DAG as C: its type, its conversions, its operator and its
 * scope. */
#ifndef SUNDOG_STENCILS_GENERATOR_TERMS_H
#define SUNDOG_STENCILS_GENERATOR_TERMS_H

#include "stencils/generator/body.h"

typedef struct c_type {
    enum { AS_DOUBLE, AS_FLOAT, AS_TRUTH } kind;
    bool vector;
} c_type_t;

typedef struct piece {
    const expr_t *expr; /* or NULL, if the code is a variable that stands in for it */
    const char *code;
    c_type_t type;
    bool compound; /* it needs brackets as an operand */
} piece_t;

c_type_t term_type(const generator_t *generator, const expr_t *expr);
const char *type_code(c_type_t type);

piece_t term_render(const body_t *body, const expr_t *expr, const piece_t *const operands[3]);

/* The piece in another type, as an operand. */
const char *term_convert(const generator_t *generator, const piece_t *piece, c_type_t type);

enum { OUTERMOST_SCOPE = 0 };

/* The scope of operand 1 or 2 of the OP_SELECT at this position in the DAG. */
static inline int scope_of_side(int select, int operand)
{
    return 2 * select + operand;
}

/* The scope of each term. A side has a scope of its own if its operand is in it. */
int *scopes_find(arena_t *arena, const dag_t *dag, axes_t axes, branching_t branching);

#endif
