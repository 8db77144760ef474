/* Lowering reductions. One over everything gives a scalar, one along k becomes a sweep, and one
 * along an extra dimension is unrolled. One along horizontal axes is an assignment to a temp that
 * has the reduced `axes`, and becomes a STATEMENT_SPREAD. */
#include "stencils/language/declare.h"
#include "stencils/language/faces.h"

static void require_outside_sweep(checker_t *checker, const ast_t *node, const char *advice)
{
    if (checker->context.in_sweep)
        refuse(checker, node->at,
               "the reduction '%s' cannot stand in a sweep, where each column runs on its own. "
               "Assign it to %s before the sweep",
               node->name, advice);
}

/* The value on the levels that computed bounds leave, and on the others one that does not count. */
static const expr_t *within_bound(checker_t *checker, const ast_t *node, const expr_t *value)
{
    const expr_t *nothing = expr_constant(checker->pool, reduction_of_nothing(node->reduction));
    const expr_t *bound = checker->context.bound;
    return bound ? AS_WRITTEN(checker, OP_SELECT, bound, value, nothing) : value;
}

/* It runs along the axes of the value, and along `more`. */
static const expr_t *reduce_to_scalar(checker_t *checker, const ast_t *node, const expr_t *value,
                                      axes_t more)
{
    require_outside_sweep(checker, node, "a scalar");
    context_t outer = checker->context;
    faces_choose(checker, node->at, 0, more, value, NULL);
    require_one_location(checker, node->at, value, NULL, 0);
    lowered_t lowered = {.kind = LOWERED_REDUCE,
                         .reduction = node->reduction,
                         .target = checker_add_scalar(checker, node->name)};
    bool empty = region_is_empty(checker->context.region);
    if (empty) {
        lowered.kind = LOWERED_SCALAR;
        value = expr_constant(checker->pool, reduction_of_nothing(node->reduction));
    }
    FOR_EACH_BINDING (binding, checker, value->axes) {
        lowered.value = extra_dims_bind(checker, node->at, value, &binding);
        lowered.axes = (value->axes | more) & ~AXES_EXTRA;
        lowered_add(checker, node, lowered);
        lowered.continues = true;
    }
    checker->context = outer;
    const expr_t *result = use_site_add(checker, expr_scalar(checker->pool, lowered.target), node);
    use_site_of(checker, result)->empty_reduction = empty;
    return result;
}

/* Chooses the region of a reduction along some axes, and adds the temp for its results; or gives
 * NULL if that region is empty. Along the axes that are kept, it serves the statement around it. */
static const expr_t *add_total(checker_t *checker, const ast_t *node, const expr_t *value,
                               axes_t reduced)
{
    axes_t kept = value->axes & ~reduced, target = faces_expected(checker);
    target = domain_place(checker->domain, target & kept & AXES_ALL, axes_on_faces(target));
    axes_t faces = faces_choose(checker, node->at, target, reduced, value, NULL);
    if (region_is_empty(checker->context.region))
        return NULL;
    return field_array_add_temp(checker, node->at, node->name, SUNDOG_F64,
                                domain_place(checker->domain, kept, faces));
}

/* forward { on k[first] { total = value }; on k[first+1:] { total = total + value } } */
static const expr_t *reduce_levels(checker_t *checker, const ast_t *node, const expr_t *value)
{
    require_outside_sweep(checker, node, "a temp without k");
    value = within_bound(checker, node, value);
    require_one_location(checker, node->at, value, NULL, 0);
    context_t outer = checker->context;
    const expr_t *total = add_total(checker, node, value, AXES_K);
    if (!total) {
        checker->context = outer;
        return expr_constant(checker->pool, reduction_of_nothing(node->reduction));
    }
    range_t *levels = &checker->context.region.along[AXIS_K], all = *levels;
    checker->context.output = &lowered_add(checker, node, (lowered_t){.kind = LOWERED_SWEEP})->body;
    checker->context.in_sweep = true;
    checker->context.mask = checker->context.bound = NULL;
    *levels = range_make(all.begin, all.begin + 1, 1);
    assign_components(checker, node, total, value);
    *levels = range_make(all.begin + all.stride, all.end, all.stride);
    assign_components(checker, node, total,
                      AS_WRITTEN(checker, reduction_operation(node->reduction),
                                 use_site_add(checker, total, node), value));
    checker->context = outer;
    return use_site_add(checker, total, node);
}

static const expr_t *reduce_everything(checker_t *checker, const ast_t *node)
{
    const struct staggering *outer = checker->context.staggering;
    faces_expect(checker, 0);
    const expr_t *value = lower_expression(checker, node->items.items[0]);
    checker->context.staggering = outer;
    if (node->reduction == REDUCE_SUM && is_constant(checker, node->at, value))
        refuse(checker, node->at,
               "a constant has no points to sum over. Multiply it by their number, or name the "
               "axes to count along, as in sum(1, %s)",
               checker->domain->indirect ? "cell" : "i, j");
    value = axes_have(value->axes, AXIS_K) ? within_bound(checker, node, value) : value;
    return reduce_to_scalar(checker, node, value, 0);
}

/* In an assignment to cells, sum(u, edge) is most likely a slip for sum(u, edges_of_cell). */
static void refuse_other_location(checker_t *checker, const ast_t *node, axes_t reduced)
{
    const domain_location_t *from = domain_location(checker->domain, faces_expected(checker));
    const domain_location_t *to = domain_location(checker->domain, reduced);
    if (from && to && from != to)
        refuse(checker, node->at,
               "this would reduce over all the %s of the mesh. For those of each %s, use a "
               "neighbourhood, as in %s(f, %s_of_%s). If all are meant, give it a name with 'let'",
               to->plural, from->singular, node->name, to->plural, from->singular);
}

static const expr_t *reduce_lines(checker_t *checker, const ast_t *node, const expr_t *value,
                                  axes_t reduced)
{
    refuse_other_location(checker, node, reduced);
    value = within_bound(checker, node, value);
    require_one_location(checker, node->at, value,
                         reduced & AXES_LOCATIONS ? "the reduction" : NULL, reduced);
    if (!(value->axes & ~reduced))
        return reduce_to_scalar(checker, node, value, reduced);
    require_outside_sweep(checker, node, "a temp");
    context_t outer = checker->context;
    const expr_t *total = add_total(checker, node, value, reduced);
    lowered_t lowered = {.kind = LOWERED_ASSIGN, .axes = reduced, .reduction = node->reduction};
    for (binding_t binding = binding_first(checker, value->axes, false); total && !binding.done;
         binding_next(checker, &binding)) {
        lowered.target = extra_dims_component(checker, total, &binding)->symbol;
        lowered.value = extra_dims_bind(checker, node->at, value, &binding);
        lowered_add(checker, node, lowered);
    }
    checker->context = outer;
    return total ? use_site_add(checker, total, node)
                 : expr_constant(checker->pool, reduction_of_nothing(node->reduction));
}

/* The axes that an argument names: one, or those of a location. */
static axes_t named_axes(checker_t *checker, const ast_t *node, const ast_t *argument)
{
    const expr_t *index = lower_expression(checker, argument);
    if (checker->domain->indirect && argument != node->items.items[1] && index->op != OP_INDEX)
        refuse(checker, node->items.items[1]->at,
               "weights are for the slots of a neighbourhood, as in %s(f, cells_of_edge, -1, 1)",
               node->name);
    if (index->op != OP_INDEX || expr_is_shifted(index))
        refuse(checker, argument->at,
               "after the first, the arguments of '%s' are the axes to reduce along, as in "
               "%s(f, k) or %s(f, %s)%s",
               node->name, node->name, node->name, checker->domain->indirect ? "cell" : "i, j",
               domain_syntax(checker)->reduction_hint);
    return index->axes;
}

const expr_t *lower_reduction(checker_t *checker, const ast_t *node)
{
    if (node->items.count == 1)
        return reduce_everything(checker, node);
    const expr_t *value = lower_expression(checker, node->items.items[0]);
    int axis = lower_axis(checker, node->items.items[1]);
    if (axis_neighbourhood(checker, axis))
        return neighbours_reduce(checker, node, value, axis);
    axes_t reduced = 0;
    for (int n = 1; n < node->items.count; n++) {
        const ast_t *argument = node->items.items[n];
        axes_t more = named_axes(checker, node, argument);
        if (more & reduced)
            refuse(checker, argument->at, "'%s' is already reduced along %s", node->name,
                   axes_in_words(checker, reduced));
        if (node->items.count > 2 && more & AXES_EXTRA)
            refuse(checker, argument->at,
                   "an extra dimension takes a reduction of its own, as in %s(%s(f, %s), k)",
                   node->name, node->name, axes_in_words(checker, more));
        reduced |= more;
    }
    if (reduced & AXES_HORIZONTAL)
        return reduce_lines(checker, node, value, reduced);
    return axis == AXIS_K ? reduce_levels(checker, node, value)
                          : extra_dims_reduce(checker, node->at, value, axis, node->reduction);
}
