/* Lowering syntax to expressions as written. Parameters, lets and funcs are substituted, shifts
 * move to the leaves, and each reduction becomes a statement of its own. */
#include <math.h>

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
    if (named_table(node))
        refuse(checker, node->at, "the table '%s' needs an index, as in %s[0] or %s[q]", node->name,
               node->name, node->name);
    if (symbol->passed || symbol->kind == SYMBOL_FUNC || symbol->kind == SYMBOL_STAGE ||
        symbol->kind == SYMBOL_HAND_WRITTEN)
        refuse(checker, node->at, "'%s' is %s, which has no value until it is called", node->name,
               meaning_description(symbol));
    if (symbol->kind == SYMBOL_PARAM)
        refuse(checker, node->at,
               "the parameter '%s' has no value yet: a parameter can use only earlier ones",
               node->name);
    require_variables_allowed(checker, node, meaning_description(symbol));
    if (symbol->kind == SYMBOL_INDEX && axis_is_location(symbol->number))
        return expr_element(checker->pool, symbol->number - FIRST_LOCATION);
    if (symbol->kind == SYMBOL_INDEX) {
        require_axis(checker, node->at, symbol->number);
        require_whole_table(checker, node->at, axis_neighbourhood(checker, symbol->number));
        return expr_index(checker->pool, symbol->number);
    }
    if (symbol->kind == SYMBOL_SCALAR || symbol->kind == SYMBOL_REPORT)
        return use_site_add(checker, expr_scalar(checker->pool, symbol->number), node);
    return use_site_add(checker, symbol->scalar ? symbol->scalar : symbol->read, node);
}

static const expr_t *lower_func_call(checker_t *checker, const ast_t *call)
{
    call = call_through_argument(checker, call);
    const ast_t *func = call->symbol->declaration;
    call_enter(checker, call);
    FOR_EACH (let, func->body)
        (*let)->symbol->value = lower_expression(checker, (*let)->value);
    const expr_t *value = lower_expression(checker, func->value);
    call_leave(checker);
    return value;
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

static const expr_t *lower_function(checker_t *checker, const ast_t *node)
{
    if (node->op == OP_RANDOM) {
        require_variables_allowed(checker, node, "a function of the point and the step");
        return lower_random(checker, node);
    }
    if (operations[node->op].arity == 2)
        return lower_from_left(checker, node);
    const expr_t *value = lower_operation(checker, node), *const *of = value->operands;
    if (node->op != OP_CLAMP)
        return value;
    const expr_t *crossed = AS_WRITTEN(checker, OP_GREATER, of[1], of[2]);
    if (is_constant(checker, node->at, crossed) &&
        expr_compute(checker->pool, crossed, false)->value != 0)
        refuse(checker, node->at, "in clamp(x, low, high), this low bound is above the high one");
    return AS_WRITTEN(checker, OP_MIN, AS_WRITTEN(checker, OP_MAX, of[0], of[1]), of[2]);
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
    case AST_FUNCTION: return lower_function(checker, node);
    default: return lower_from_left(checker, node);
    }
}

const expr_t *lower_expression(checker_t *checker, const ast_t *node)
{
    checker_spend(checker, node->at, 1);
    checker_descend(checker, node->at, LIMIT_EXPANDED_NESTING);
    const expr_t *value = random_join(checker, node->at, lower_by_kind(checker, node));
    checker->depth--;
    return value;
}

const expr_t *lower_aside(checker_t *checker, const ast_t *node)
{
    lowered_list_t *output = checker->context.output, dropped = {0};
    checker->context.output = &dropped;
    const expr_t *value = lower_expression(checker, node);
    checker->context.output = output;
    return value;
}
