/* Lowering statements at points that lie between grid points, to those at whole indices; see
 * stencils/points.h. A grid point whose weight would be 0 takes no part, so a NaN there does no
 * harm, and a whole point of such a list gets the bits that it would have alone. */
#include "stencils/language/declare.h"

static const expr_t *column_value(checker_t *checker, const ast_t *node, const point_list_t *list,
                                  int column)
{
    return use_site_add(checker, expr_scalar(checker->pool, list->first_scalar + column), node);
}

static const expr_t *where_equal(checker_t *checker, const expr_t *weight, double number,
                                 const expr_t *then, const expr_t *otherwise)
{
    const expr_t *test =
        AS_WRITTEN(checker, OP_EQUAL, weight, expr_constant(checker->pool, number));
    return AS_WRITTEN(checker, OP_SELECT, test, then, otherwise);
}

/* ---- Records ---- */

static const expr_t *interpolate_along(checker_t *checker, const expr_t *value,
                                       const expr_t *fraction, int axis)
{
    int offset[AXIS_COUNT] = {0};
    offset[axis] = 1;
    const expr_t *next = expr_shift(checker->pool, value, offset);
    const expr_t *rest =
        AS_WRITTEN(checker, OP_SUBTRACT, expr_constant(checker->pool, 1), fraction);
    const expr_t *blend = AS_WRITTEN(checker, OP_ADD, AS_WRITTEN(checker, OP_MULTIPLY, rest, value),
                                     AS_WRITTEN(checker, OP_MULTIPLY, fraction, next));
    return where_equal(checker, fraction, 0, value, where_equal(checker, fraction, 1, next, blend));
}

const expr_t *interpolate_at_points(checker_t *checker, const ast_t *node, const point_list_t *list,
                                    const expr_t *value)
{
    int column = list->declared_columns;
    FOR_EACH_AXIS (axis, list->between) {
        if (axes_have(value->axes, axis))
            value =
                interpolate_along(checker, value, column_value(checker, node, list, column), axis);
        checker_spend(checker, node->at, 1);
        column++;
    }
    return value;
}

/* ---- Assignments ---- */

static point_list_t *derive_list(checker_t *checker, const point_list_t *list, axes_t along)
{
    arena_t *arena = &checker->program->arena;
    point_list_t *derived = arena_copy(arena, list, sizeof(*list));
    derived->points = (typeof(derived->points)){0};
    FOR_EACH (point, list->points) {
        corner_t corners[MOST_CORNERS];
        int count = point_corners(checker->domain, point, along, corners);
        for (const corner_t *corner = corners; corner < corners + count; corner++) {
            point_t part = *point;
            double *values =
                arena_copy(arena, point->values, sizeof(double) * (size_t)list->columns.count);
            values[list->columns.count - 1] = corner->weight;
            part.values = values;
            for (int axis = 0; axis < AXIS_COUNT; axis++)
                part.index[axis] = corner->index[axis];
            LIST_PUSH(arena, derived->points, part);
        }
    }
    return derived;
}

const point_list_t *spread_points(checker_t *checker, point_list_t *list, bool along_k)
{
    if (!list->between)
        return list;
    along_k = along_k && list->between & AXES_K;
    if (!list->spread[along_k])
        list->spread[along_k] =
            derive_list(checker, list, list->between & (along_k ? AXES_ALL : AXES_HORIZONTAL));
    return list->spread[along_k];
}

static bool is_same_read(const expr_t *value, const expr_t *old)
{
    return value->op == OP_READ && value->symbol == old->symbol;
}

/* What a statement adds to its target. If it is written as a sum, no rounding comes into that. */
static const expr_t *change_of(checker_t *checker, const expr_t *value, const expr_t *old)
{
    const expr_t *left = value->operands[0], *right = value->operands[1];
    if (value->op == OP_ADD && (is_same_read(left, old) || is_same_read(right, old)))
        return is_same_read(left, old) ? right : left;
    if (value->op == OP_SUBTRACT && is_same_read(left, old))
        return AS_WRITTEN(checker, OP_NEGATE, right);
    return AS_WRITTEN(checker, OP_SUBTRACT, value, old);
}

const expr_t *weigh_at_points(checker_t *checker, const ast_t *node, const point_list_t *list,
                              const expr_t *value, const expr_t *old)
{
    const field_t *target = checker_field(checker, old->symbol);
    if (target->type == SUNDOG_I32)
        refuse(checker, node->at,
               "'%s' has points between grid points, but the i32 field '%s' cannot hold their "
               "shares. Make it f64, or round the positions",
               list->name, target->name);
    const expr_t *weight = column_value(checker, node, list, list->columns.count - 1);
    const expr_t *share = AS_WRITTEN(checker, OP_MULTIPLY, weight, change_of(checker, value, old));
    return where_equal(checker, weight, 1, value, AS_WRITTEN(checker, OP_ADD, old, share));
}
