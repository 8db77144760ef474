/* Passing arguments to funcs and stages, which are expanded where they are called.
 *
 * The meaning of each name is kept in its symbol. An argument is one of three things:
 *
 *   - A field or a scalar, if a stage is given its name. The stage may assign to it.
 *   - A table, a func or a stage, which has no value, and is passed as its name.
 *   - Any other expression, such as a constant or an axis. It is a let at the line of the call.
 *
 * A stage may be expanded within itself through an argument, as a time step is when its tendency
 * takes shorter steps. The inner call then puts back the meanings that it finds. */
#include <string.h>

#include "stencils/language/declare.h"

enum { MOST_ACTIVE_CALLS = 16 }; /* of one func or stage; more are taken for endless recursion */

/* Those members of a symbol that differ from call to call. */
typedef struct meaning {
    const expr_t *value, *read, *scalar;
    const ast_t *passed;
    int number;
} meaning_t;

/* ---- What is passed ---- */

static const ast_t *passed_name(const ast_t *node)
{
    if (node->kind != AST_NAME)
        return NULL;
    symbol_kind_t kind = node->symbol->kind;
    bool has_no_value = kind == SYMBOL_TABLE || kind == SYMBOL_FUNC || kind == SYMBOL_STAGE ||
                        kind == SYMBOL_HAND_WRITTEN;
    return has_no_value ? node : node->symbol->passed;
}

symbol_t *named_table(const ast_t *node)
{
    const ast_t *name = passed_name(node);
    return name && name->symbol->kind == SYMBOL_TABLE ? name->symbol : NULL;
}

const char *meaning_description(const symbol_t *symbol)
{
    if (symbol->kind != SYMBOL_STAGE_ARGUMENT && symbol->kind != SYMBOL_FUNC_ARGUMENT)
        return symbol_description(symbol);
    if (symbol->passed)
        return symbol_description(symbol->passed->symbol);
    if (symbol->read || symbol->scalar)
        return symbol->scalar ? "a scalar" : "a field";
    return "an argument that is given an expression";
}

const expr_t *named_scalar(checker_t *checker, const ast_t *node)
{
    if (node->kind != AST_NAME)
        return NULL;
    const symbol_t *symbol = node->symbol;
    if (symbol->kind == SYMBOL_SCALAR && symbol->declaration)
        return expr_scalar(checker->pool, symbol->number);
    return symbol->scalar;
}

/* The components that `read[items]` leaves; NULL if the items do more than fix extra dimensions. */
static const expr_t *choose_components(checker_t *checker, const expr_t *read, ast_list_t items)
{
    binding_t binding = {0};
    FOR_EACH (item, items) {
        int axis = (*item)->kind == AST_LEVEL ? lower_axis(checker, (*item)->items.items[0]) : -1;
        if (axis < FIRST_EXTRA ||
            (axis_neighbourhood(checker, axis) && !axes_have(read->axes, axis)))
            return NULL;
        if (!axes_have(read->axes & ~binding.axes, axis))
            refuse(checker, (*item)->at, "'%s' has no axis %s to fix", fields_name(checker, read),
                   axis_name(checker, axis));
        const expr_t *index = lower_aside(checker, (*item)->value);
        if (!is_constant(checker, (*item)->at, index))
            return NULL;
        binding.axes |= 1U << axis;
        binding.index[axis - FIRST_EXTRA] =
            constant_index(checker, (*item)->value->at, index, axis);
    }
    return extra_dims_component(checker, read, &binding);
}

/* As lower_fields, but NULL for anything else. */
static const expr_t *named_fields(checker_t *checker, const ast_t *node)
{
    if (node->kind == AST_SUBSCRIPT) {
        const expr_t *whole = named_fields(checker, node->value);
        return whole ? choose_components(checker, whole, node->items) : NULL;
    }
    return node->kind == AST_NAME ? node->symbol->read : NULL;
}

const expr_t *lower_fields(checker_t *checker, const ast_t *name, const char *purpose)
{
    const expr_t *fields = named_fields(checker, name);
    if (fields)
        return fields;
    if (name->kind == AST_NAME)
        refuse(checker, name->at, "%s takes fields, but '%s' is %s", purpose, name->name,
               meaning_description(name->symbol));
    refuse(checker, name->at,
           "%s takes the name of a field, not an expression; store the value in a temp first",
           purpose);
}

const char *fields_name(const checker_t *checker, const expr_t *read)
{
    const field_t *field = checker_field(checker, read->symbol);
    return read->axes & AXES_EXTRA ? field->field_array->name : field->name;
}

static meaning_t lower_argument(checker_t *checker, const ast_t *call, const ast_t *node)
{
    meaning_t meaning = {.passed = passed_name(node)};
    if (meaning.passed)
        return meaning;
    if (call->kind == AST_CALL)
        return (meaning_t){.value = lower_expression(checker, node)};
    meaning.read = named_fields(checker, node);
    meaning.scalar = named_scalar(checker, node);
    if (!meaning.read && !meaning.scalar)
        meaning.value = lower_at_save_point(checker, call, node);
    return meaning;
}

/* ---- Calls ---- */

const ast_t *call_through_argument(checker_t *checker, const ast_t *call)
{
    if (!call->argument)
        return call;
    const ast_t *name = call->argument->passed;
    symbol_kind_t kind = name ? name->symbol->kind : SYMBOL_TABLE;
    bool of_func = call->kind == AST_CALL;
    bool fits = of_func ? kind == SYMBOL_FUNC : kind == SYMBOL_STAGE || kind == SYMBOL_HAND_WRITTEN;
    if (!fits && call->symbol)
        return call;
    if (!fits)
        refuse(
            checker, call->at, "'%s' is %s here, not a %s%s", call->name,
            meaning_description(call->argument), of_func ? "function" : "stage that can be called",
            of_func && !name
                ? checker_format(checker, ". A shift is written in square brackets, as in %s[i+1]",
                                 call->name)
                : "");
    ast_t *direct = arena_copy(&checker->arena, call, sizeof(*call));
    checker_spend(checker, call->at, 20); /* for its memory */
    direct->symbol = name->symbol;
    direct->name = name->name;
    direct->body = name->body;
    int taken = kind == SYMBOL_HAND_WRITTEN
                    ? checker->program->stages.items[name->symbol->number].access_count
                    : name->symbol->declaration->items.count;
    direct->items.count = min_int(call->items.count, taken);
    require_arguments(checker, direct, taken);
    return direct;
}

/* Gives a name its meaning, and so also the slices that it is the axis of. */
static void give_meaning(checker_t *checker, symbol_t *symbol, const meaning_t *meaning)
{
    symbol->value = meaning->value;
    symbol->read = meaning->read;
    symbol->scalar = meaning->scalar;
    symbol->passed = meaning->passed;
    symbol->number = meaning->number;
    FOR_EACH (slice, symbol->slices) {
        checker_spend(checker, (*slice)->at, 1);
        (*slice)->axis = symbol->value ? axis_named_by(checker, symbol->value) : -1;
        if ((*slice)->axis < 0)
            refuse(checker, (*slice)->at,
                   "expected an axis (%s, or one that 'axis' declares), but '%s' is %s",
                   domain_syntax(checker)->axes, symbol->name, meaning_description(symbol));
    }
}

static meaning_t *copy_locals(checker_t *checker, const ast_t *call)
{
    const symbol_t *callee = call->symbol;
    if (callee->active == MOST_ACTIVE_CALLS)
        refuse(checker, call->at,
               "'%s' calls itself through an argument, and recursion is not allowed", callee->name);
    checker_spend(checker, call->at, callee->locals.count);
    meaning_t *copies = ARENA_NEW(&checker->arena, meaning_t, callee->locals.count);
    for (int n = 0; n < callee->locals.count; n++) {
        const symbol_t *local = callee->locals.items[n];
        copies[n] =
            (meaning_t){local->value, local->read, local->scalar, local->passed, local->number};
    }
    return copies;
}

static bool is_unshifted(const expr_t *value)
{
    return value && value->op == OP_READ && !value->offset[AXIS_I] && !value->offset[AXIS_J] &&
           !value->offset[AXIS_K];
}

/* The library's velocities u and v lie after their cells, but a face lies before its cell. A caller
 * that shifts the tracer q in place of the velocity knows that. */
static void check_velocities(checker_t *checker, const ast_t *call, const meaning_t *given)
{
    if (call->kind != AST_CALL || !call->symbol->declaration->from_library)
        return;
    axes_t along = AXES_HORIZONTAL;
    for (int n = 0; n < call->items.count; n++) {
        const char *name = call->symbol->locals.items[n]->name;
        if (!strcmp(name, "q") && !is_unshifted(given[n].value))
            return;
        if (!strcmp(name, "x") && given[n].value && given[n].value->op == OP_INDEX)
            along = 1U << given[n].value->symbol;
    }
    for (int n = 0; n < call->items.count; n++) {
        const char *name = call->symbol->locals.items[n]->name;
        if ((strcmp(name, "u") != 0 && strcmp(name, "v") != 0) || !is_unshifted(given[n].value))
            continue;
        axes_t faces = axes_on_faces(checker_field(checker, given[n].value->symbol)->axes) & along;
        const char *field = fields_name(checker, given[n].value);
        if (faces)
            refuse(checker, call->items.items[n]->at,
                   "'%s' takes the velocity on the face after each cell, but a field on faces has "
                   "the one before it; pass %s[%c+1]",
                   call->name, field, axis_letter(__builtin_ctz(faces)));
    }
}

void call_enter(checker_t *checker, const ast_t *call)
{
    symbol_t *callee = call->symbol;
    require_arguments(checker, call, callee->declaration->items.count);
    checker_spend(checker, call->at, call->kind == AST_CALL ? 0 : 4 + call->items.count);

    /* An argument may call the same func, so none is bound until all are lowered. */
    meaning_t *given = ARENA_NEW(&checker->arena, meaning_t, call->items.count);
    for (int n = 0; n < call->items.count; n++)
        given[n] = lower_argument(checker, call, call->items.items[n]);
    check_velocities(checker, call, given);
    call_site_t *site = ARENA_NEW(&checker->arena, call_site_t, 1);
    *site =
        (call_site_t){call, checker->caller, callee->active ? copy_locals(checker, call) : NULL};
    checker->caller = site;
    callee->active++;
    for (int n = 0; n < call->items.count; n++)
        give_meaning(checker, callee->locals.items[n], &given[n]);
}

void call_leave(checker_t *checker)
{
    const call_site_t *site = checker->caller;
    symbol_t *callee = site->call->symbol;
    callee->active--;
    for (int n = 0; site->outer_meanings && n < callee->locals.count; n++)
        give_meaning(checker, callee->locals.items[n], &site->outer_meanings[n]);
    checker->caller = site->outer;
}
