/* expr_compute, which turns an expression as written into the operations that define its bits. All
 * the language's rules for that are here: precision, small powers and fused multiply-adds. Later
 * passes and the back ends only carry out what it gives. */
#include <math.h>

#include "stencils/dag.h"

enum { SMALL_POWER = 16 };

/* ---- Operations ---- */

static const expr_t *negative(expr_pool_t *pool, const expr_t *value, bool single)
{
    return expr_apply(pool, OP_NEGATE, single, value, NULL, NULL);
}

static bool is_product(const expr_t *value, bool single)
{
    return value->op == OP_MULTIPLY && value->single == single;
}

/* Of two products the right one is fused, so a long sum of them is one chain of multiply-adds. */
static const expr_t *fused_sum(expr_pool_t *pool, operation_t op, bool single, const expr_t *a,
                               const expr_t *b)
{
    bool subtracts = op == OP_SUBTRACT;
    if (is_product(b, single))
        return expr_apply(pool, OP_MULTIPLY_ADD, single,
                          subtracts ? negative(pool, b->operands[0], single) : b->operands[0],
                          b->operands[1], a);
    if (is_product(a, single))
        return expr_apply(pool, OP_MULTIPLY_ADD, single, a->operands[0], a->operands[1],
                          subtracts ? negative(pool, b, single) : b);
    return expr_apply(pool, op, single, a, b, NULL);
}

static const expr_t *repeated_product(expr_pool_t *pool, bool single, const expr_t *base, int power)
{
    const expr_t *one = expr_leaf(pool, (expr_t){.op = OP_CONSTANT, .single = single, .value = 1});
    const expr_t *product = power == 0 ? one : base;
    for (int n = 1; n < power || n < -power; n++)
        product = expr_apply(pool, OP_MULTIPLY, single, product, base, NULL);
    return power < 0 ? expr_apply(pool, OP_DIVIDE, single, one, product, NULL) : product;
}

/* For these operations on f32 values, rounding the f64 result gives the bits of f32 arithmetic. */
static const expr_t *rounded(expr_pool_t *pool, const expr_t *value)
{
    const expr_t *a = value->operands[0], *b = value->operands[1];
    bool basic = (value->op >= OP_NEGATE && value->op <= OP_DIVIDE) || value->op == OP_SQRT;
    return basic && a->single && (!b || b->single) ? expr_apply(pool, value->op, true, a, b, NULL)
                                                   : expr_stored(pool, value, SUNDOG_F32);
}

static const expr_t *compute_operation(expr_pool_t *pool, operation_t op, bool single,
                                       const expr_t *const operands[3])
{
    const expr_t *a = operands[0], *b = operands[1];
    if (op == OP_WIDEN)
        return a;
    if (op == OP_ROUND)
        return rounded(pool, a);
    if (!b)
        return expr_apply(pool, op, single, a, NULL, NULL);
    if (op == OP_POWER && b->op == OP_CONSTANT && b->value == floor(b->value) &&
        fabs(b->value) <= SMALL_POWER)
        return repeated_product(pool, single, a, (int)b->value);
    if (pool->fused && (op == OP_ADD || op == OP_SUBTRACT))
        return fused_sum(pool, op, single, a, b);
    return expr_apply(pool, op, single, a, b, operands[2]);
}

/* ---- Precision ---- */

/* A term in f64 and in f32. Either is NULL until it is needed. */
typedef struct computed {
    const expr_t *wide, *narrow;
    bool uniform; /* it has only scalars and constants */
} computed_t;

static const expr_t *narrowed(expr_pool_t *pool, computed_t *term)
{
    if (term->narrow)
        return term->narrow;
    const expr_t *wide = term->wide;
    if (wide->op == OP_RANDOM) /* which must not round up to 1 */
        wide = expr_apply(pool, OP_MIN, false, wide, expr_constant(pool, 1 - 0x1p-24), NULL);
    return term->narrow = wide->looked_up ? wide : expr_stored(pool, wide, SUNDOG_F32);
}

/* Rounding must not change what a condition or an index in f64 chooses. */
static const expr_t *single_operand(expr_pool_t *pool, operation_t op, int place,
                                    computed_t *operand)
{
    if (operand->uniform && op == OP_SELECT && place == 0)
        return operand->wide;
    if (operand->uniform && op == OP_LOOKUP)
        return expr_stored(pool, expr_apply(pool, OP_FLOOR, false, operand->wide, NULL, NULL),
                           SUNDOG_F32);
    return narrowed(pool, operand);
}

static computed_t compute_term(expr_pool_t *pool, const term_t *term, computed_t *terms,
                               bool single)
{
    const expr_t *expr = term->expr, *operands[3] = {NULL};
    int arity = operations[expr->op].arity;
    if (arity < 1) {
        expr_t plain = *expr;
        plain.annotation = NULL;
        return (computed_t){expr_leaf(pool, plain),
                            .uniform = expr->op == OP_CONSTANT || expr->op == OP_SCALAR};
    }
    bool uniform = expr->op != OP_RANDOM;
    for (int n = 0; n < arity; n++)
        uniform &= terms[term->operands[n]].uniform;
    single &= !uniform && expr->op != OP_RANDOM;
    for (int n = 0; n < arity; n++) {
        computed_t *operand = &terms[term->operands[n]];
        operands[n] = single          ? single_operand(pool, expr->op, n, operand)
                      : operand->wide ? operand->wide
                                      : operand->narrow;
    }
    const expr_t *value = compute_operation(pool, expr->op, single, operands);
    return single ? (computed_t){.narrow = value} : (computed_t){value, .uniform = uniform};
}

const expr_t *expr_compute(expr_pool_t *pool, const expr_t *written, bool single)
{
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, pool, &written, 1);
    computed_t *terms = ARENA_NEW(&scratch, computed_t, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++)
        terms[n] = compute_term(pool, &dag.terms.items[n], terms, single);
    computed_t *root = &terms[dag.terms.count - 1];
    const expr_t *value = single ? narrowed(pool, root) : root->wide;
    arena_free(&scratch);
    return value;
}
