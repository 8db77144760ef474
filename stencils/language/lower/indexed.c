/* Lowering an assignment to one index of an extra dimension, as in q[m=2] = ...
 *
 * It is a plain assignment in a changed context. A constant index is the region along its axis, and
 * a computed one is a mask over the whole axis. The value is lowered before that, so a sum along
 * the axis still takes the indices of the region around the statement. */
#include "stencils/language/lower.h"
#include "stencils/language/resolve/advice.h"

static int target_axis(checker_t *checker, const ast_t *node, const ast_t *subscript, axes_t named)
{
    const ast_t *name = node->items.items[0];
    int axis = lower_axis(checker, subscript->items.items[0]);
    if (axis < FIRST_EXTRA)
        refuse_indexed_target(checker, name);
    if (axes_have(named, axis))
        refuse(checker, subscript->at, "the axis %s is named twice", axis_name(checker, axis));
    if (!name->symbol->read || !axes_have(name->symbol->read->axes, axis))
        refuse(checker, subscript->at, "'%s' has no axis %s to fix", name->name,
               axis_name(checker, axis));
    return axis;
}

/* Narrows the context to the target's indices, and gives the condition of the computed ones. */
static const expr_t *narrow_to_indices(const lookup_t *indices)
{
    checker_t *checker = indices->checker;
    const expr_t *condition = NULL;
    FOR_EACH_AXIS (axis, indices->axes) {
        const expr_t *index = indices->index[axis];
        range_t *range = &checker->context.extra[axis - FIRST_EXTRA];
        int size = axis_size(checker, axis);
        *range = range_make(0, size, 1);
        if (is_constant(checker, indices->at, index)) {
            int only = constant_index(checker, indices->at, index, axis);
            *range = range_make(only, only + 1, 1);
            continue;
        }
        const expr_t *here =
            AS_WRITTEN(checker, OP_EQUAL, floor_and_clamp(checker, index, size - 1),
                       expr_index(checker->pool, axis));
        condition = condition ? AS_WRITTEN(checker, OP_AND, condition, here) : here;
    }
    return condition;
}

static void fix_indices(lookup_t *indices, int bound, int index)
{
    FOR_EACH_AXIS (axis, indices->axes)
        indices->index[axis] =
            extra_dims_fix(indices->checker, indices->at, indices->index[axis], bound, index);
}

/* The assignment for one combination of the indices in `from`. */
static void assign_from(const ast_t *node, lookup_t indices, const expr_t *value,
                        const binding_t *from)
{
    checker_t *checker = indices.checker;
    context_t outer = checker->context, *context = &checker->context;
    FOR_EACH_AXIS (bound, from->axes) {
        int index = from->index[bound - FIRST_EXTRA];
        value = extra_dims_fix(checker, node->at, value, bound, index);
        if (context->mask)
            context->mask = extra_dims_fix(checker, node->at, context->mask, bound, index);
        fix_indices(&indices, bound, index);
    }
    const expr_t *condition = narrow_to_indices(&indices);
    if (condition && !context->points)
        context->output = &add_branches(checker, node, LOWERED_MASKED, condition)->body;
    if (condition)
        context->mask =
            context->mask ? AS_WRITTEN(checker, OP_AND, context->mask, condition) : condition;
    assign_field(checker, node, value);
    *context = outer;
}

void assign_at_indices(checker_t *checker, const ast_t *node)
{
    /* It may take several statements, which must all see the fields as they are now. */
    lowered_t *save_point = save_point_begin(checker, node);
    lookup_t indices = {checker, node->at, .axes = 0};
    axes_t varying = 0;
    for (int n = 1; n < node->items.count; n++) {
        int axis = target_axis(checker, node, node->items.items[n], indices.axes);
        indices.axes |= 1U << axis;
        indices.index[axis] = lower_expression(checker, node->items.items[n]->value);
        varying |= indices.index[axis]->axes;
    }
    save_point_end(checker, save_point);
    save_point = varying & indices.axes ? save_point_begin(checker, node) : NULL;
    const expr_t *value = lower_assigned_value(checker, node);
    if (save_point)
        save_point_end(checker, save_point);

    /* In f[q=opposite[q]] = g, each q of the region is assigned in turn. A region with a single
     * index gives that one. Otherwise the value is read at the index that is assigned. */
    axes_t sources = indices.axes & (varying | single_extra_axes(checker));
    FOR_EACH_BINDING (from, checker, sources)
        assign_from(node, indices, value, &from);
}
