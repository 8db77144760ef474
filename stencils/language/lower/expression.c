/* Lowering syntax to expressions as written. Parameters, lets and funcs are substituted, shifts
 * move to the leaves, and each reduction becomes a statement of its own. */
#include <math.h>
#include <stdlib.h>

#include "stencils/language/declare.h"

/* ---- Constants ---- */

bool is_constant(checker_t *checker, location_t at, const expr_t *value)
{
    return !value->axes && !checker_leaves(checker, at, value).count;
}

static const expr_t *constant_term(checker_t *checker, location_t at, const expr_t *expr,
                                   const char *purpose)
{
    if (!is_constant(checker, at, expr))
        refuse(checker, at, "%s must be a constant, made of numbers and parameters", purpose);
    return expr_compute(checker->pool, expr, false);
}

static double require_whole(checker_t *checker, location_t at, double value, const char *purpose)
{
    if (!isfinite(value) || value != floor(value))
        refuse(checker, at, "%s must be a whole number, but this is %.17g%s", purpose, value,
               isfinite(value) ? "; floor() rounds a fractional one down" : "");
    return value;
}

double constant_whole_number(checker_t *checker, location_t at, const expr_t *value,
                             const char *purpose)
{
    return require_whole(checker, at, constant_term(checker, at, value, purpose)->value, purpose);
}

const expr_t *lower_constant(checker_t *checker, const ast_t *node, const char *purpose)
{
    const char *outer = checker->context.constant_for;
    checker->context.constant_for = purpose;
    const expr_t *expr = lower_expression(checker, node);
    checker->context.constant_for = outer;
    return constant_term(checker, node->at, expr, purpose);
}

double lower_whole_number(checker_t *checker, const ast_t *node, const char *purpose)
{
    return require_whole(checker, node->at, lower_constant(checker, node, purpose)->value, purpose);
}

/* ---- Names and calls ---- */

/* Refuses a name or a reduction if the context needs a constant. */
static void require_variables_allowed(checker_t *checker, const ast_t *node,
                                      const char *description)
{
    if (checker->context.constant_for)
        refuse(checker, node->at,
               "%s must be a constant, made of numbers and parameters, but '%s' is %s",
               checker->context.constant_for, node->name, description);
}

static const expr_t *lower_name(checker_t *checker, const ast_t *node)
{
    const symbol_t *symbol = node->symbol;
    if (symbol->value)
        return symbol->value;
    if (symbol->kind == SYMBOL_PARAM)
        refuse(checker, node->at,
               "the parameter '%s' has no value yet: a parameter can use only earlier ones",
               node->name);
    require_variables_allowed(checker, node, symbol_description(symbol));
    if (symbol->kind == SYMBOL_INDEX && axis_is_location(symbol->number))
        return expr_element(checker->pool, symbol->number - FIRST_LOCATION);
    if (symbol->kind == SYMBOL_INDEX) {
        require_axis(checker, node->at, symbol->number);
        return expr_index(checker->pool, symbol->number);
    }
    if (symbol->kind == SYMBOL_SCALAR || symbol->kind == SYMBOL_REPORT)
        return use_site_add(checker, expr_scalar(checker->pool, symbol->number), node);
    return use_site_add(checker, symbol->read, node);
}

static const expr_t *lower_func_call(checker_t *checker, const ast_t *call)
{
    /* An argument may call the same func, so none is bound until all are lowered. */
    const ast_t *func = call->symbol->declaration;
    const expr_t **arguments = ARENA_NEW(&checker->arena, const expr_t *, call->items.count);
    for (int n = 0; n < call->items.count; n++)
        arguments[n] = lower_expression(checker, call->items.items[n]);
    for (int n = 0; n < call->items.count; n++)
        func->items.items[n]->symbol->value = arguments[n];

    call_site_t *caller = ARENA_NEW(&checker->arena, call_site_t, 1);
    *caller = (call_site_t){call, checker->caller};
    checker->caller = caller;
    const expr_t *value = lower_expression(checker, func->value);
    checker->caller = caller->outer;
    return value;
}

/* ---- Subscripts ---- */

static int axis_of(const checker_t *checker, const expr_t *value)
{
    bool plain = value->op == OP_INDEX && !domain_is_indirect(checker->domain, value->axes);
    return plain && !expr_is_shifted(value) ? value->symbol : -1;
}

int lower_axis(checker_t *checker, const ast_t *node)
{
    return axis_of(checker, lower_expression(checker, node));
}

/* Splits a subscript such as `i + n - 1` into its axis, which it returns, and its shift. */
static int split_subscript(checker_t *checker, const ast_t *node, int *shift)
{
    const expr_t *rest = lower_expression(checker, node);
    double total = 0;
    while (rest->axes && (rest->op == OP_ADD || rest->op == OP_SUBTRACT)) {
        bool index_first = rest->op == OP_SUBTRACT || rest->operands[0]->axes;
        double term =
            constant_term(checker, node->at, rest->operands[index_first], "a shift")->value;
        total += rest->op == OP_ADD ? term : -term;
        rest = rest->operands[!index_first];
    }
    if (axis_of(checker, rest) < 0)
        refuse(checker, node->at,
               "a subscript is an axis plus or minus a constant shift, as in f[i+1, j-1], or a "
               "fixed level, as in f[k=0]");
    if (fabs(require_whole(checker, node->at, total, "a shift")) > LIMIT_SHIFT)
        refuse(checker, node->at, "this shift is too large: the limit is %d", LIMIT_SHIFT);
    *shift = (int)total;
    return rest->symbol;
}

static int fixed_axis(checker_t *checker, const ast_t *node)
{
    int axis = lower_axis(checker, node->items.items[0]);
    if (axis < 0)
        refuse(checker, node->at, "a fixed level is written as in f[k=0]");
    if (axis < AXIS_K)
        refuse(checker, node->at,
               "only k can be fixed in a read, or an extra dimension. To take one index of %c, "
               "assign to a field or scalar without that axis under a region, as in "
               "'on %c[5] { line = f }'",
               axis_letter(axis), axis_letter(axis));
    return axis;
}

/* The index if it is a constant. Otherwise it is added to the lookup. */
static int lower_fixed_index(checker_t *checker, const ast_t *node, int axis, lookup_t *lookup)
{
    if (axis_neighbourhood(checker, axis))
        return lower_index(checker, node, axis);
    const expr_t *index = lower_expression(checker, node);
    if (is_constant(checker, node->at, index))
        return index_within(checker, node->at,
                            constant_whole_number(checker, node->at, index, "an index"), axis);
    lookup->axes |= 1U << axis;
    lookup->index[axis] = index;
    return -1;
}

static const expr_t *mark_moved(const expr_t *leaf, void *data)
{
    checker_t *checker = data;
    if (leaf->op != OP_READ || !use_site_of(checker, leaf)->save_point)
        return leaf;
    annotation_t annotation = annotation_of(leaf);
    annotation.moved = true;
    return annotate(checker, *leaf, annotation);
}

static void check_total_shifts(checker_t *checker, location_t at, const expr_t *value)
{
    expr_list_t leaves = checker_leaves(checker, at, value);
    FOR_EACH (leaf, leaves)
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (axes_have((*leaf)->axes, axis) && abs((*leaf)->offset[axis]) > LIMIT_SHIFT)
                refuse(checker, at, "the shifts along %c add up to %d, and the limit is %d",
                       axis_letter(axis), (*leaf)->offset[axis], LIMIT_SHIFT);
}

static const expr_t *lower_subscript(checker_t *checker, const ast_t *node)
{
    const expr_t *value = lower_expression(checker, node->value);
    int offset[AXIS_COUNT] = {0}, level = -1;
    axes_t named = 0;
    lookup_t lookup = {.checker = checker, .at = node->at};
    FOR_EACH (item, node->items) {
        bool fixed = (*item)->kind == AST_LEVEL;
        int shift = 0;
        int axis = fixed ? fixed_axis(checker, *item) : split_subscript(checker, *item, &shift);
        int index = fixed ? lower_fixed_index(checker, (*item)->value, axis, &lookup) : -1;
        if (axes_have(named, axis))
            refuse(checker, (*item)->at, "the axis %s is named twice", axis_name(checker, axis));
        named |= 1U << axis;
        if (axes_have(lookup.axes, axis))
            continue;
        if (axis_neighbourhood(checker, axis) && shift)
            refuse(checker, (*item)->at,
                   "the slots of '%s' cannot be shifted; choose one, as in f[%s=1]",
                   axis_name(checker, axis), axis_name(checker, axis));
        if (axis_neighbourhood(checker, axis))
            value = neighbours_read(checker, node->at, value, axis);
        if (axis >= FIRST_EXTRA)
            value = fixed ? extra_dims_fix(checker, node->at, value, axis, index)
                          : extra_dims_shift(checker, node->at, value, axis, shift);
        else if (fixed)
            level = index;
        else
            offset[axis] = shift;
    }
    if (checker->context.in_sweep && (offset[AXIS_K] || level >= 0 || lookup.axes & AXES_K))
        value = expr_rewrite(checker->pool, value, mark_moved, checker);
    value = expr_shift(checker->pool, value, offset);
    check_total_shifts(checker, node->at, value);
    value = level >= 0 ? expr_at_level(checker->pool, value, level) : value;
    return lookup_apply(&lookup, value);
}

/* ---- Operations ---- */

static const expr_t *lower_operation(checker_t *checker, const ast_t *node)
{
    const expr_t *operands[3] = {NULL};
    for (int n = 0; n < node->items.count; n++)
        operands[n] = lower_expression(checker, node->items.items[n]);
    return expr_written(checker->pool, node->op, operands);
}

/* A chain of operators, or a function of two or more arguments. */
static const expr_t *lower_from_left(checker_t *checker, const ast_t *node)
{
    const expr_t *value = lower_expression(checker, node->items.items[0]);
    for (int n = 1; n < node->items.count; n++) {
        const ast_t *item = node->items.items[n];
        operation_t op = node->kind == AST_CHAIN ? item->joined_by : node->op;
        value = AS_WRITTEN(checker, op, value, lower_expression(checker, item));
    }
    return value;
}

static const expr_t *lower_by_kind(checker_t *checker, const ast_t *node)
{
    switch (node->kind) {
    case AST_NUMBER: return expr_constant(checker->pool, node->number);
    case AST_NAME: return lower_name(checker, node);
    case AST_CALL: return lower_func_call(checker, node);
    case AST_REDUCTION:
        require_variables_allowed(checker, node, "a reduction");
        return lower_reduction(checker, node);
    case AST_SUBSCRIPT: return lower_subscript(checker, node);
    case AST_OPERATION: return lower_operation(checker, node);
    default:
        return node->items.count > 1 ? lower_from_left(checker, node)
                                     : lower_operation(checker, node);
    }
}

const expr_t *lower_expression(checker_t *checker, const ast_t *node)
{
    checker_spend(checker, node->at, 1);
    checker_descend(checker, node->at, LIMIT_EXPANDED_NESTING);
    const expr_t *value = lower_by_kind(checker, node);
    checker->depth--;
    return value;
}
