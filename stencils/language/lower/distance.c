/* The distances that a computed shift can have, which decide the halo of the read.
 *
 * A shift that follows from extra dimensions, as in f[i - cx[q]], is evaluated for each of their
 * indices. Any other, as in f[i + clamp(d, -4, 3)], is bounded by interval arithmetic. */
#include <math.h>
#include <stdlib.h>

#include "stencils/language/lower.h"

enum { MOST_DISTANCES = 256 }; /* of a shift that is chosen as the program runs */

typedef struct interval {
    double low, high;
} interval_t;

static const interval_t UNBOUNDED = {-INFINITY, INFINITY};

static interval_t hull(interval_t a, interval_t b)
{
    return (interval_t){fmin(a.low, b.low), fmax(a.high, b.high)};
}

/* For an operation that is monotonic in each operand, the extremes are at the corners. */
static interval_t over_corners(operation_t op, const interval_t operands[3])
{
    interval_t result = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 1 << operations[op].arity; corner++) {
        const double *ends[3];
        for (int n = 0; n < 3; n++)
            ends[n] = corner >> n & 1 ? &operands[n].high : &operands[n].low;
        double value = 0;
        operation_apply(op, false, 1, ends, &value);
        result = isnan(value) ? UNBOUNDED : hull(result, (interval_t){value, value});
    }
    return result;
}

static interval_t interval_of(const checker_t *checker, const expr_t *expr,
                              const interval_t operands[3])
{
    interval_t a = operands[0], b = operands[1];
    switch (expr->op) {
    case OP_CONSTANT:
        return isnan(expr->value) ? UNBOUNDED : (interval_t){expr->value, expr->value};
    case OP_INDEX:
        return expr->symbol < FIRST_EXTRA ? UNBOUNDED
                                          : (interval_t){0, axis_size(checker, expr->symbol) - 1};
    case OP_SELECT: return hull(b, operands[2]);
    case OP_ABS: return (interval_t){0, fmax(-a.low, a.high)};
    case OP_SIGN: return (interval_t){fmin(a.low, -a.high), fmax(-a.low, a.high)};
    case OP_DIVIDE: return b.low > 0 || b.high < 0 ? over_corners(expr->op, operands) : UNBOUNDED;
    case OP_NEGATE:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_MIN:
    case OP_MAX:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_NEAREST: return over_corners(expr->op, operands);
    default: return operations[expr->op].logical ? (interval_t){0, 1} : UNBOUNDED;
    }
}

static interval_t bound_distance(checker_t *checker, location_t at, const expr_t *written)
{
    const expr_t *distance = expr_substitute(checker->pool, written, NULL, NULL);
    arena_free(&checker->scratch);
    dag_t dag = dag_make(&checker->scratch, checker->pool, &distance, 1);
    checker_spend(checker, at, (int64_t)REWRITING_WORK * dag.terms.count);
    interval_t *intervals = ARENA_NEW(&checker->scratch, interval_t, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const int *of = dag.terms.items[n].operands;
        intervals[n] =
            interval_of(checker, dag.terms.items[n].expr,
                        (interval_t[]){intervals[of[0]], intervals[of[1]], intervals[of[2]]});
    }
    return intervals[dag.terms.count - 1];
}

static int_list_t distances_within_bounds(checker_t *checker, location_t at, const expr_t *distance)
{
    interval_t bounds = bound_distance(checker, at, distance);
    if (!isfinite(bounds.low) || !isfinite(bounds.high))
        refuse(checker, at,
               "a shift must be a constant, or have constant bounds that give the halo, as in "
               "f[i + clamp(d, -4, 3)]");
    double low = floor(bounds.low), high = floor(bounds.high);
    if (high - low >= MOST_DISTANCES || fmax(-low, high) > LIMIT_SHIFT)
        refuse(checker, at,
               "this shift runs from %.17g to %.17g, and the limits are %d distances and %d points",
               low, high, MOST_DISTANCES, LIMIT_SHIFT);
    int_list_t distances = {0};
    for (int n = (int)low; n <= (int)high; n++)
        LIST_PUSH(&checker->arena, distances, n);
    return distances;
}

static bool follows_from_extra_dims(checker_t *checker, location_t at, const expr_t *distance)
{
    expr_list_t leaves = checker_leaves(checker, at, distance);
    FOR_EACH (leaf, leaves)
        if ((*leaf)->op != OP_INDEX || (*leaf)->symbol < FIRST_EXTRA)
            return false;
    return true;
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* All indices count, since a let may be read outside the region around it. An index that a table
 * lacks is refused only if it is ever bound, so here the table's nearest entry stands in. */
static int_list_t distances_of_components(checker_t *checker, location_t at, const expr_t *written)
{
    const expr_t *distance = expr_compute(checker->pool, written, false);
    int_list_t distances = {0};
    for (binding_t binding = binding_first(checker, distance->axes, true); !binding.done;
         binding_next(checker, &binding)) {
        checker_spend(checker, at, 1 + distances.count / 16);
        double value = floor(
            expr_compute(checker->pool, extra_dims_bind(checker, at, distance, &binding), false)
                ->value);
        if (!(fabs(value) <= LIMIT_SHIFT))
            refuse(checker, at, "this shift comes out as %.17g, and the limit is %d", value,
                   LIMIT_SHIFT);
        list_include(&checker->arena, &distances, (int)value);
    }
    if (distances.count > 1)
        qsort(distances.items, (size_t)distances.count, sizeof(int), compare_ints);
    return distances;
}

int_list_t possible_distances(checker_t *checker, location_t at, const expr_t *distance)
{
    return follows_from_extra_dims(checker, at, distance)
               ? distances_of_components(checker, at, distance)
               : distances_within_bounds(checker, at, distance);
}
