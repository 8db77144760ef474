#include "graph/shifted_copies.h"

#include <limits.h>
#include <xxhash.h>

#include "stencils/connectivity.h"
#include "stencils/device/dialect.h"

static term_shape_t find_shape(const term_t *term, const term_shape_t *shapes)
{
    const expr_t *expr = term->expr;
    term_shape_t shape;
    int arity = operations[expr->op].arity;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        bool moves = !arity && axes_have(expr->axes, axis);
        shape.low[axis] = moves ? expr->offset[axis] : INT_MAX;
        shape.high[axis] = moves ? expr->offset[axis] : INT_MIN;
        for (int n = 0; n < arity; n++) {
            shape.low[axis] = min_int(shape.low[axis], shapes[term->operands[n]].low[axis]);
            shape.high[axis] = max_int(shape.high[axis], shapes[term->operands[n]].high[axis]);
        }
    }
    int64_t own[3 + AXIS_COUNT] = {expr->op, expr->symbol, (int64_t)sd_bits(expr->value)};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        own[3 + axis] = (int64_t)shape.high[axis] - shape.low[axis];
    shape.hash = XXH3_64bits(own, sizeof(own));
    for (int n = 0; n < arity; n++)
        shape.hash =
            XXH3_64bits_withSeed(&shapes[term->operands[n]].hash, sizeof(shape.hash), shape.hash);
    return shape;
}

shifted_terms_t shifted_terms_find(arena_t *arena, expr_pool_t *pool, dag_t dag)
{
    shifted_terms_t terms = {arena, pool, dag, ARENA_NEW(arena, term_shape_t, dag.terms.count),
                             paths_of_terms(arena, pool->domain->connectivity, &dag)};
    for (int n = 0; n < dag.terms.count; n++)
        terms.shapes[n] = find_shape(&dag.terms.items[n], terms.shapes);
    return terms;
}

int shifted_centre(const shifted_terms_t *terms, int position, int axis)
{
    int low = terms->shapes[position].low[axis], high = terms->shapes[position].high[axis];
    return low > high ? 0 : low + (high - low) / 2;
}

static const expr_t *centred(const shifted_terms_t *terms, int position)
{
    int back[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        back[axis] = -shifted_centre(terms, position, axis);
    return expr_unfollow(terms->pool,
                         expr_shift(terms->pool, terms->dag.terms.items[position].expr, back),
                         terms->paths[position]);
}

copies_t shifted_copies(const shifted_terms_t *terms, int position)
{
    copies_t copies = {.value = centred(terms, position)};
    for (int n = 0; n < terms->dag.terms.count; n++)
        if (terms->shapes[n].hash == terms->shapes[position].hash &&
            centred(terms, n) == copies.value)
            LIST_PUSH(terms->arena, copies.positions, n);
    return copies;
}

const expr_t *shifted_read(const shifted_terms_t *terms, int position, int symbol,
                           const field_t *field)
{
    expr_t read = *expr_read(terms->pool, symbol, field);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        read.offset[axis] = shifted_centre(terms, position, axis);
    return expr_follow(terms->pool, expr_leaf(terms->pool, read), terms->paths[position]);
}
