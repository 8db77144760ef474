/* Turning slices into regions, by Python's rules. */
#include <math.h>

#include "stencils/language/declare.h"
#include "stencils/language/faces.h"

int index_within(checker_t *checker, location_t at, double index, int axis)
{
    return index_among(checker, at, index, axis, axis_size(checker, axis));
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

/* A slice with its constants worked out, which may be laid on the cells or on the faces. */
typedef struct bounds {
    bool single; /* it is the constant index `first` */
    double first, stop, stride;
    range_t possible; /* what computed bounds can leave */
} bounds_t;

static bounds_t lower_slice(checker_t *checker, const ast_t *slice, int size)
{
    ast_t *const *items = slice->items.items;
    bounds_t bounds = {false, -INFINITY, INFINITY, 1, range_make(0, size, 1)};
    if (slice->items.count == 1) {
        bounds.single = lower_limit(checker, slice, 0, &bounds.first, &bounds.possible);
        if (bounds.single)
            index_among(checker, items[0]->at, bounds.first, slice->axis, size);
        return bounds;
    }
    bounds.stride = items[2] ? lower_whole_number(checker, items[2], "a stride") : 1;
    if (items[2] && bounds.stride == 0)
        refuse(checker, items[2]->at, "a stride cannot be 0");
    bounds.first = bounds.stride > 0 ? -INFINITY : INFINITY;
    bounds.stop = -bounds.first;
    for (int place = 0; place < 2; place++) {
        double *bound = place ? &bounds.stop : &bounds.first;
        if (items[place] && lower_limit(checker, slice, place, bound, &bounds.possible) &&
            *bound == 0 && signbit(*bound))
            refuse(checker, items[place]->at,
                   "this bound comes out as -0, which is index 0 and not the end of the axis. To "
                   "count from the end, subtract from the size of %s",
                   axis_name(checker, slice->axis));
    }
    return bounds;
}

static range_t bounds_range(bounds_t bounds, int size)
{
    if (bounds.single) {
        int index = (int)bounds.first + (bounds.first < 0 ? size : 0);
        return range_make(max_int(index, 0), min_int(index + 1, size), 1);
    }
    int step = (int)fmin(fabs(bounds.stride), size), lowest = bounds.stride > 0 ? 0 : -1;
    int from = clamp_bound(bounds.first, size, lowest), to = clamp_bound(bounds.stop, size, lowest);
    if (bounds.stride > 0)
        return range_intersect(range_make(from, to, step), bounds.possible);
    if (from <= to)
        return range_make(0, 0, 1);
    return range_make(from - (from - to - 1) / step * step, from + 1, step);
}

static void narrow_region(checker_t *checker, const ast_t *slice)
{
    context_t *context = &checker->context;
    int axis = slice->axis;
    bool plain = axis < FIRST_EXTRA;
    int cells = plain ? domain_cells(checker->domain, axis) : axis_size(checker, axis);
    int size = plain ? checker->domain->size[axis] : cells;
    lowered_t *save_point = axis == AXIS_K ? save_point_begin(checker, slice) : NULL;
    bounds_t bounds = lower_slice(checker, slice, size);
    if (save_point)
        save_point_end(checker, save_point);
    const range_t ranges[] = {bounds_range(bounds, cells), bounds_range(bounds, size)};
    range_t outer = axis_range(checker, axis);
    checker_spend(checker, slice->at, min_int(ranges[ON_FACES].stride, outer.stride));
    if (plain) {
        bool beyond = bounds.single && !range_count(ranges[ON_CELLS]);
        faces_narrow(checker, axis, ranges, beyond ? slice->items.items[0] : NULL,
                     beyond ? (int)bounds.first : 0);
        return;
    }
    range_t range = context->extra[axis - FIRST_EXTRA] = range_intersect(outer, ranges[ON_CELLS]);
    if (!range_count(range))
        context->region.along[AXIS_J] = range;
}

void lower_region(checker_t *checker, ast_list_t slices)
{
    axes_t named = 0;
    FOR_EACH (slice, slices) {
        int axis = (*slice)->axis;
        require_axis(checker, (*slice)->at, axis);
        if (axes_have(named, axis))
            refuse(checker, (*slice)->at,
                   "the axis %s is named twice; give each of its slices an 'on' of its own",
                   axis_name(checker, axis));
        named |= 1U << axis;
        narrow_region(checker, *slice);
    }
}
