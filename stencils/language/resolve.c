/* Name resolution finds the symbol that each name stands for, in all of the text, whether it is
 * ever called or not. It also checks the numbers of arguments, and refuses recursion. */
#include <math.h>
#include <string.h>

#include "stencils/language/declare.h"

static const struct {
    const char *name, *advice;
} FOREIGN_NAMES[] = {
    {"pow", "a power is written x^y"},
    {"mod", "a remainder is written a % b"},
    {"fmod", "a remainder is written a % b"},
    {"where", "a choice of values is written 'condition ? a : b'"},
    {"merge", "a choice of values is written 'condition ? a : b'"},
    {"mean", "divide a sum by the number of points"},
    {"ln", "the natural logarithm is log"},
    {"sign", "the sign of x is (x > 0) - (x < 0)"},
    {"nan", "NaN is 0 / 0"},
    {"inf", "infinity is 1 / 0"},
    {"not", "write '!'"},
    {"true", "true is 1"},
    {"false", "false is 0"},
    {"swap", "write 'swap a, b', without brackets"},
};

typedef struct resolver {
    checker_t *checker;
    names_t names;
    symbol_t *caller;       /* the func or stage being resolved, if any */
    const symbol_t *report; /* the report being resolved, if any */
} resolver_t;

/* ---- Unknown names ---- */

static int find_function(const char *name)
{
    for (int op = OP_FIRST_FUNCTION; op < OP_COUNT; op++)
        if (!strcmp(name, operations[op].spelling))
            return op;
    return -1;
}

/* Refuses a name that is known, but as something that cannot stand here. */
static void refuse_misplaced(resolver_t *resolver, const ast_t *node, space_t space)
{
    checker_t *checker = resolver->checker;
    const char *name = node->name;
    const symbol_t *value = names_find(&resolver->names, SPACE_VALUE, name);
    if (value && space == SPACE_FUNC)
        refuse(checker, node->at,
               "'%s' is %s, not a function. A shift is written in square brackets, as in %s[i+1]",
               name, symbol_description(value), name);
    if (value)
        refuse(checker, node->at, "'%s' is %s, not a stage that can be called", name,
               symbol_description(value));
    if (names_find(&resolver->names, SPACE_FUNC, name) || find_function(name) >= 0 ||
        find_word(name, REDUCTION_NAMES, COUNT_OF(REDUCTION_NAMES)) >= 0)
        refuse(checker, node->at, "'%s' is a function, not a %s: use it as in 'a = %s(...)'", name,
               space == SPACE_STAGE ? "stage" : "value", name);
    if (names_find(&resolver->names, SPACE_STAGE, name))
        refuse(checker, node->at, "'%s' is a stage, which has no value; call it as a statement",
               name);
    if (space == SPACE_VALUE && names_find(&resolver->names, SPACE_REPORT, name))
        refuse(checker, node->at,
               "'%s' is a report, which only later reports can use; keep the value in a scalar",
               name);
}

static _Noreturn void refuse_unknown(resolver_t *resolver, const ast_t *node, space_t space,
                                     const char *advice)
{
    static const char *const nouns[] = {"name", "function", "stage"};
    checker_t *checker = resolver->checker;
    refuse_misplaced(resolver, node, space);
    suggestion_t suggestion = {.wrong = node->name};
    suggestion_offer_space(&suggestion, &resolver->names, space);
    for (int op = OP_FIRST_FUNCTION; op < OP_COUNT && space == SPACE_FUNC; op++)
        suggestion_offer(&suggestion, operations[op].spelling);
    for (int n = 0; n < COUNT_OF(REDUCTION_NAMES) && space == SPACE_FUNC; n++)
        suggestion_offer(&suggestion, REDUCTION_NAMES[n]);
    if (suggestion.best)
        advice = checker_format(checker, "did you mean '%s'?", suggestion.best);
    for (int n = 0; n < COUNT_OF(FOREIGN_NAMES); n++)
        if (!strcmp(node->name, FOREIGN_NAMES[n].name))
            advice = FOREIGN_NAMES[n].advice;
    const domain_syntax_t *syntax = domain_syntax(checker);
    if (syntax->name_advice && syntax->name_advice(node->name))
        advice = syntax->name_advice(node->name);
    refuse(checker, node->at, "unknown %s '%s'%s%s", nouns[space], node->name, advice ? "; " : "",
           advice ? advice : "");
}

static void resolve_name(resolver_t *resolver, ast_t *node, space_t space, const char *advice)
{
    node->symbol = names_find(&resolver->names, space, node->name);
    if (node->symbol)
        return;
    node->symbol = names_find(&resolver->names, SPACE_REPORT, node->name);
    if (space != SPACE_VALUE || !node->symbol || !resolver->report ||
        node->symbol->position >= resolver->report->position)
        refuse_unknown(resolver, node, space, advice);
}

/* ---- Calls ---- */

static void require_arguments(resolver_t *resolver, const ast_t *call, int count)
{
    if (call->items.count != count)
        refuse(resolver->checker, call->at, "'%s' takes %s, but is given %d", call->name,
               counted(resolver->checker, count, "argument"), call->items.count);
}

static void record_call(resolver_t *resolver, ast_t *call)
{
    require_arguments(resolver, call, call->symbol->declaration->items.count);
    if (resolver->caller)
        LIST_PUSH(&resolver->checker->arena, resolver->caller->calls, call);
}

static void resolve_call(resolver_t *resolver, ast_t *call)
{
    int op = find_function(call->name),
        reduction = find_word(call->name, REDUCTION_NAMES, COUNT_OF(REDUCTION_NAMES));
    if (names_find(&resolver->names, SPACE_FUNC, call->name) || (op < 0 && reduction < 0)) {
        resolve_name(resolver, call, SPACE_FUNC, NULL);
        record_call(resolver, call);
    } else if (reduction >= 0) {
        call->kind = AST_REDUCTION;
        call->reduction = (reduction_t)reduction;
        if (!call->items.count)
            require_arguments(resolver, call, 1);
    } else {
        call->kind = AST_FUNCTION;
        call->op = (operation_t)op;
        if (op != OP_MIN && op != OP_MAX)
            require_arguments(resolver, call, operations[op].arity);
        else if (call->items.count < 2)
            refuse(resolver->checker, call->at,
                   "'%s' takes two or more arguments; the extreme over a region is '%sval'",
                   call->name, call->name);
    }
}

/* A name that the description of a hand-written stage gives, as if it stood in the call. */
static ast_t *implied_name(resolver_t *resolver, const ast_t *call, const char *name,
                           const char *noun)
{
    ast_t *node = ARENA_NEW(&resolver->checker->arena, ast_t, 1);
    *node = (ast_t){.kind = AST_NAME, .at = call->at, .name = name};
    if (!names_find(&resolver->names, SPACE_VALUE, name))
        refuse(resolver->checker, call->at,
               "the hand-written stage '%s' uses the %s '%s', which is not declared", call->name,
               noun, name);
    return node;
}

/* The fields of a hand-written stage become the call's items, and its scalars the call's body. */
static void resolve_stage_call(resolver_t *resolver, ast_t *call)
{
    resolve_name(resolver, call, SPACE_STAGE, NULL);
    if (call->symbol->kind == SYMBOL_STAGE) {
        record_call(resolver, call);
        return;
    }
    arena_t *arena = &resolver->checker->arena;
    const sundog_stage *stage = &resolver->checker->program->stages.items[call->symbol->number];
    if (!call->items.count)
        for (int n = 0; n < stage->access_count; n++)
            LIST_PUSH(arena, call->items,
                      implied_name(resolver, call, stage->accesses[n].field, "field"));
    require_arguments(resolver, call, stage->access_count);
    for (int n = 0; n < stage->scalar_count; n++)
        LIST_PUSH(arena, call->body, implied_name(resolver, call, stage->scalars[n], "scalar"));
}

static void forbid_recursion(checker_t *checker, symbol_t *symbol)
{
    symbol->search = VISITING;
    FOR_EACH (call, symbol->calls) {
        symbol_t *callee = (*call)->symbol;
        if (callee->search == VISITING)
            refuse(checker, (*call)->at, "'%s' calls itself%s%s%s, and recursion is not allowed",
                   callee->name, callee == symbol ? "" : " through '",
                   callee == symbol ? "" : symbol->name, callee == symbol ? "" : "'");
        checker_descend(checker, (*call)->at, LIMIT_EXPANDED_NESTING);
        if (callee->search == UNVISITED)
            forbid_recursion(checker, callee);
        checker->depth--;
    }
    symbol->search = VISITED;
}

/* ---- The tree ---- */

static void declare(resolver_t *resolver, ast_t *node, symbol_kind_t kind)
{
    node->symbol = names_add(&resolver->names, kind, node->name, node);
}

static void declare_each(resolver_t *resolver, ast_list_t nodes, symbol_kind_t kind)
{
    FOR_EACH (node, nodes)
        declare(resolver, *node, kind);
}

static void resolve_axis(resolver_t *resolver, ast_t *slice)
{
    const symbol_t *symbol = names_find(&resolver->names, SPACE_VALUE, slice->name);
    if (!symbol || symbol->kind != SYMBOL_INDEX)
        refuse(resolver->checker, slice->at,
               "expected an axis (%s, or one that 'axis' declares), but '%s' is %s",
               domain_syntax(resolver->checker)->axes, slice->name,
               symbol ? symbol_description(symbol) : "not declared");
    slice->axis = symbol->number;
}

static void declare_axis(resolver_t *resolver, ast_t *node)
{
    checker_t *checker = resolver->checker;
    if (checker->extra_count == LIMIT_EXTRA_DIMS)
        refuse(checker, node->at, "too many extra dimensions: the limit is %d", LIMIT_EXTRA_DIMS);
    declare(resolver, node, SYMBOL_INDEX);
    node->symbol->number = FIRST_EXTRA + checker->extra_count++;
}

static void resolve_node(resolver_t *resolver, ast_t *node);

static void resolve_each(resolver_t *resolver, ast_list_t nodes)
{
    FOR_EACH (node, nodes)
        resolve_node(resolver, *node);
}

static void resolve_field_axes(resolver_t *resolver, const ast_t *fields)
{
    FOR_EACH (name, fields->items)
        resolve_each(resolver, (*name)->slices);
    resolve_node(resolver, fields->value);
}

/* The words for seams are not reserved, so a parameter called `fold` is still a value. */
static void resolve_rule(resolver_t *resolver, ast_t *node)
{
    static const char *const seams[] = {"fold", "cell_fold", "pole"};
    bool negated = node->value->kind == AST_OPERATION && node->value->op == OP_NEGATE;
    ast_t *word = negated ? node->value->items.items[0] : node->value;
    if (word->kind != AST_NAME || names_find(&resolver->names, SPACE_VALUE, word->name))
        return;
    if (find_word(word->name, seams, COUNT_OF(seams)) < 0)
        refuse_unknown(resolver, word, SPACE_VALUE,
                       "a boundary rule is a value, 'clamp', 'mirror', 'fold' or 'pole'");
    node->name = word->name;
    node->negated = negated;
    node->value = NULL;
}

static void resolve_block(resolver_t *resolver, ast_list_t statements)
{
    int outer = names_enter_block(&resolver->names);
    resolve_each(resolver, statements);
    names_leave_block(&resolver->names, outer);
}

static void resolve_at(resolver_t *resolver, ast_t *node)
{
    int outer = names_enter_block(&resolver->names);
    arena_t *arena = &resolver->checker->arena;
    const ast_t *points = find_points(resolver->checker, node);
    FOR_EACH (column, points->items)
        LIST_PUSH(arena, node->items, arena_copy(arena, *column, sizeof(ast_t)));
    declare_each(resolver, node->items, SYMBOL_LET);
    resolve_block(resolver, node->body);
    names_leave_block(&resolver->names, outer);
}

static void resolve_node(resolver_t *resolver, ast_t *node)
{
    if (!node)
        return;
    switch (node->kind) {
    case AST_NAME: resolve_name(resolver, node, SPACE_VALUE, NULL); return;
    case AST_SLICE: resolve_axis(resolver, node); break;
    case AST_FIELDS:
        resolve_field_axes(resolver, node);
        declare_each(resolver, node->items, SYMBOL_TEMP);
        return;
    case AST_AT: resolve_at(resolver, node); return;
    case AST_CALL: resolve_call(resolver, node); break;
    case AST_STAGE_CALL: resolve_stage_call(resolver, node); break;
    case AST_ASSIGN:
        resolve_name(
            resolver, node->items.items[0], SPACE_VALUE,
            "declare it with 'field', 'temp' or 'scalar', or name the expression with 'let'");
        break;
    case AST_BOUNDARY:
        FOR_EACH (name, node->items)
            resolve_name(resolver, (*name)->value ? (*name)->value : *name, SPACE_VALUE,
                         "the rule of a temp stands in its block, after the 'temp' line");
        if (node->value && !node->homogeneous)
            resolve_rule(resolver, node);
        break;
    default: break;
    }
    resolve_node(resolver, node->value);
    resolve_each(resolver, node->items);
    resolve_each(resolver, node->slices);
    resolve_block(resolver, node->body);
    resolve_block(resolver, node->otherwise);
    if (node->kind == AST_LET)
        declare(resolver, node, SYMBOL_LET);
}

static void resolve_callable(resolver_t *resolver, ast_t *node)
{
    int outer = names_enter_block(&resolver->names);
    resolver->caller = node->symbol;
    declare_each(resolver, node->items,
                 node->kind == AST_FUNC ? SYMBOL_FUNC_ARGUMENT : SYMBOL_STAGE_ARGUMENT);
    resolve_node(resolver, node->value);
    resolve_each(resolver, node->body);
    resolver->caller = NULL;
    names_leave_block(&resolver->names, outer);
}

static void declare_built_in(resolver_t *resolver)
{
    checker_t *checker = resolver->checker;
    names_t *names = &resolver->names;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        names_add(names, SYMBOL_INDEX, axis_name(checker, axis), NULL)->number = axis;
    names_add(names, SYMBOL_CONSTANT, "pi", NULL)->value = expr_constant(checker->pool, M_PI);
    names_add(names, SYMBOL_SCALAR, "step_number", NULL)->number =
        checker_add_scalar(checker, "step_number");
    mesh_add_names(checker, names);
    for (int n = 0; n < checker->program->stages.count; n++)
        names_add(names, SYMBOL_HAND_WRITTEN, checker->program->stages.items[n].name, NULL)
            ->number = n;
}

static void declare_top_level(resolver_t *resolver, ast_t *node)
{
    switch (node->kind) {
    case AST_PARAM: declare(resolver, node, SYMBOL_PARAM); break;
    case AST_SCALAR: declare(resolver, node, SYMBOL_SCALAR); break;
    case AST_FIELDS: declare_each(resolver, node->items, SYMBOL_FIELD); break;
    case AST_NEIGHBOURS:
    case AST_AXIS: declare_axis(resolver, node); break;
    case AST_FUNC: declare(resolver, node, SYMBOL_FUNC); break;
    case AST_STAGE: declare(resolver, node, SYMBOL_STAGE); break;
    case AST_REPORT: declare(resolver, node, SYMBOL_REPORT); break;
    default: break;
    }
}

void resolve_names(checker_t *checker)
{
    resolver_t *resolver = ARENA_NEW(&checker->arena, resolver_t, 1);
    resolver->checker = resolver->names.checker = checker;
    declare_built_in(resolver);
    FOR_EACH (node, checker->declarations)
        declare_top_level(resolver, *node);
    FOR_EACH (node, checker->declarations) {
        resolver->report = (*node)->kind == AST_REPORT ? (*node)->symbol : NULL;
        if ((*node)->kind == AST_FUNC || (*node)->kind == AST_STAGE)
            resolve_callable(resolver, *node);
        else if ((*node)->kind == AST_FIELDS)
            resolve_field_axes(resolver, *node);
        else
            resolve_node(resolver, *node);
    }
    FOR_EACH (node, checker->declarations)
        if ((*node)->symbol && (*node)->symbol->search == UNVISITED)
            forbid_recursion(checker, (*node)->symbol);
}
