/* Turning slices into regions, by Python's rules. */
#include <math.h>

#include "stencils/language/declare.h"

int index_within(checker_t *checker, location_t at, double index, int axis)
{
    int size = axis_size(checker, axis);
    if (index < -size || index >= size)
        refuse(checker, at, "the index %.17g is out of range: %s runs from 0 to %d", index,
               axis_name(checker, axis), size - 1);
    return wrap_index((int)index, size);
}

int lower_index(checker_t *checker, const ast_t *node, int axis)
{
    return index_within(checker, node->at, lower_whole_number(checker, node, "an index"), axis);
}

/* Whether one of a slice's bounds is a constant. Along k it may be computed instead, and then it
 * narrows the context's bound, and `levels` to those that it can leave. */
static bool lower_limit(checker_t *checker, const ast_t *slice, int place, double *number,
                        range_t *levels)
{
    const ast_t *node = slice->items.items[place];
    bool single = slice->items.count == 1;
    const char *purpose = single ? "an index" : "a bound of a region";
    if (slice->axis != AXIS_K || (!single && slice->items.items[2])) {
        *number = lower_whole_number(
            checker, node, slice->axis == AXIS_K ? "a bound of a region with a stride" : purpose);
        return true;
    }
    const expr_t *limit = lower_expression(checker, node);
    if (is_constant(checker, node->at, limit)) {
        *number = constant_whole_number(checker, node->at, limit, purpose);
        return true;
    }
    operation_t op = single ? OP_EQUAL : place ? OP_LESS : OP_GREATER_EQUAL;
    *levels = range_intersect(*levels, bound_levels(checker, node->at, limit, op));
    return false;
}

/* A bound as an index from `lowest` to `lowest + size`. */
static int clamp_bound(double bound, int size, int lowest)
{
    return (int)fmin(fmax(bound < 0 ? bound + size : bound, lowest), lowest + size);
}

static range_t lower_slice(checker_t *checker, const ast_t *slice)
{
    int size = axis_size(checker, slice->axis);
    ast_t *const *bounds = slice->items.items;
    range_t possible = range_make(0, size, 1);
    if (slice->items.count == 1) {
        double number = 0;
        if (!lower_limit(checker, slice, 0, &number, &possible))
            return possible;
        int index = index_within(checker, bounds[0]->at, number, slice->axis);
        return range_make(index, index + 1, 1);
    }
    double stride = bounds[2] ? lower_whole_number(checker, bounds[2], "a stride") : 1;
    if (bounds[2] && stride == 0)
        refuse(checker, bounds[2]->at, "a stride cannot be 0");
    double first = stride > 0 ? -INFINITY : INFINITY, stop = -first;
    if (bounds[0])
        lower_limit(checker, slice, 0, &first, &possible);
    if (bounds[1] && lower_limit(checker, slice, 1, &stop, &possible) && stop == 0 && signbit(stop))
        checker_warn(checker, bounds[1],
                     checker_format(
                         checker,
                         "this end comes out as -0, which is index 0 and not the end of the axis. "
                         "To count from the end, subtract from the size of %s",
                         axis_name(checker, slice->axis)));

    int step = (int)fmin(fabs(stride), size), lowest = stride > 0 ? 0 : -1;
    int from = clamp_bound(first, size, lowest), to = clamp_bound(stop, size, lowest);
    if (stride > 0)
        return range_intersect(range_make(from, to, step), possible);
    if (from <= to)
        return range_make(0, 0, 1);
    return range_make(from - (from - to - 1) / step * step, from + 1, step);
}

void lower_region(checker_t *checker, ast_list_t slices)
{
    context_t *context = &checker->context;
    axes_t named = 0;
    FOR_EACH (slice, slices) {
        int axis = (*slice)->axis;
        require_axis(checker, (*slice)->at, axis);
        if (axes_have(named, axis))
            refuse(checker, (*slice)->at,
                   "the axis %s is named twice; give each of its slices an 'on' of its own",
                   axis_name(checker, axis));
        named |= 1U << axis;
        lowered_t *save_point = axis == AXIS_K ? save_point_begin(checker, *slice) : NULL;
        range_t range = lower_slice(checker, *slice), outer = axis_range(checker, axis);
        if (save_point)
            save_point_end(checker, save_point);
        checker_spend(checker, (*slice)->at, min_int(range.stride, outer.stride));
        range = range_intersect(outer, range);
        if (axis < FIRST_EXTRA)
            context->region.along[axis] = range;
        else
            context->extra[axis - FIRST_EXTRA] = range;
        if (axis >= FIRST_EXTRA && !range_count(range))
            context->region.along[AXIS_J] = range;
    }
}
