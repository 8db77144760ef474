/* Expressions: what is computed at one point.
 *
 * Expressions are immutable and hash-consed: a pool holds each only once, so equal expressions are
 * the same pointer, and common subexpressions are found by construction. The front end builds them
 * as written, with expr_written, and gives them their precision with expr_compute. From then on
 * expr_apply combines them, and folds whatever it can without changing a bit. */
#ifndef SUNDOG_STENCILS_EXPR_H
#define SUNDOG_STENCILS_EXPR_H

#include "stencils/field.h"
#include "stencils/operation.h"
#include "support/arena.h"

/* The entries among which an OP_LOOKUP chooses: the levels of a field; or those of all the
 * components of a field array without horizontal axes, one component after the other. */
typedef enum { NOT_LOOKED_UP, IN_COLUMN, IN_FIELD_ARRAY } looked_up_t;

typedef struct expr {
    operation_t op;
    bool single; /* its value is an f32; so are the operands of such an operation */
    axes_t axes; /* along which its value varies */
    const struct expr *operands[3];

    double value;           /* OP_CONSTANT */
    bool per_component;     /* OP_CONSTANT: it follows from an index of an extra dimension */
    int parameters;         /* OP_CONSTANT: if not 0, a digest of how it follows from parameters */
    int symbol;             /* the field of OP_READ, the scalar, or the axis of the other leaves */
    int offset[AXIS_COUNT]; /* the shift of a leaf; an index wraps on a periodic axis */
    bool fixed_level;       /* OP_READ: offset[AXIS_K] is the level itself */
    looked_up_t looked_up;  /* OP_READ: it has no value, and is at the fixed level 0 in name only */
    int path;               /* on a mesh, leads to the element of a leaf; see connectivity.h */
    range_t range;          /* OP_INSIDE: true where the shifted index is in this range */
    int origin;             /* OP_INSIDE, along a resizable axis: tells statements' tests apart */

    /* Of a leaf as written: the front end's own data, which is opaque here but counts in
     * hash-consing. expr_compute drops it, so no later pass meets one. */
    const struct annotation *annotation;

    struct expr_bookkeeping *bookkeeping;
} expr_t;

/* A pool starts as {.arena = ..., .domain = ...}. One thread at a time may use it. */
typedef struct expr_pool {
    arena_t *arena;
    const domain_t *domain;
    bool fused; /* expr_compute fuses products with the sums that take them */
    const expr_t **table;
    int count, capacity;
    int64_t dag_number;
} expr_pool_t;

/* The pool's own copy of a leaf, which may be a changed copy of another. */
const expr_t *expr_leaf(expr_pool_t *pool, expr_t leaf);

const expr_t *expr_constant(expr_pool_t *pool, double value);
const expr_t *expr_scalar(expr_pool_t *pool, int scalar);
const expr_t *expr_index(expr_pool_t *pool, int axis);
const expr_t *expr_read(expr_pool_t *pool, int symbol, const field_t *field);
const expr_t *expr_inside(expr_pool_t *pool, int axis, int offset, range_t range);

/* An operation exactly as written. Operands past its arity are NULL. */
const expr_t *expr_written(expr_pool_t *pool, operation_t op, const expr_t *const operands[3]);

/* A written expression in f32 or f64 arithmetic, with its constants folded. In f32, each part that
 * has only scalars and constants is computed in f64, and rounded once. */
const expr_t *expr_compute(expr_pool_t *pool, const expr_t *written, bool single);

const expr_t *expr_apply(expr_pool_t *pool, operation_t op, bool single, const expr_t *a,
                         const expr_t *b, const expr_t *c);
const expr_t *expr_select(expr_pool_t *pool, const expr_t *condition, const expr_t *yes,
                          const expr_t *no);

/* The value, or its negative, as a field of this type holds it. */
const expr_t *expr_stored(expr_pool_t *pool, const expr_t *value, sundog_type type);
const expr_t *expr_negated(expr_pool_t *pool, const expr_t *value, sundog_type type);

/* The constant of a boundary rule that a read lands on, as a field of this type holds it. */
const expr_t *expr_landed(expr_pool_t *pool, landing_t landing, sundog_type type);

/* Replaces each leaf by what `replace` gives for it, unless that function is NULL. expr_rewrite
 * leaves the operations as they are, and expr_substitute folds them. */
typedef const expr_t *(*leaf_function_t)(const expr_t *leaf, void *data);
const expr_t *expr_rewrite(expr_pool_t *pool, const expr_t *root, leaf_function_t replace,
                           void *data);
const expr_t *expr_substitute(expr_pool_t *pool, const expr_t *root, leaf_function_t replace,
                              void *data);

/* The expression's value at a shifted point, or at a fixed level. Neither folds anything. */
const expr_t *expr_shift(expr_pool_t *pool, const expr_t *root, const int offset[AXIS_COUNT]);
const expr_t *expr_at_level(expr_pool_t *pool, const expr_t *root, int level);

/* Whether a read is of another point than the one being computed; and of another column. */
bool expr_is_shifted(const expr_t *read);
bool expr_is_sideways(const expr_t *read);

#endif
