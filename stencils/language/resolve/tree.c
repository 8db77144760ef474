/* Resolving the names of the syntax tree, block by block, with the scopes that declare them. */
#include <math.h>
#include <string.h>

#include "stencils/language/declare.h"
#include "stencils/language/resolve/advice.h"
#include "stencils/language/resolve/resolver.h"

symbol_t *resolver_find(const resolver_t *resolver, space_t space, const char *name)
{
    symbol_t *symbol = names_find(&resolver->names, space, name);
    return symbol && symbol->hides && space != SPACE_VALUE && resolver->in_library ? symbol->hides
                                                                                   : symbol;
}

void resolve_name(resolver_t *resolver, ast_t *node, space_t space, const char *advice)
{
    node->symbol = resolver_find(resolver, space, node->name);
    if (node->symbol) {
        node->symbol->used = true;
        return;
    }
    node->symbol = names_find(&resolver->names, SPACE_REPORT, node->name);
    if (space != SPACE_VALUE || !node->symbol || !resolver->report ||
        node->symbol->position >= resolver->report->position)
        refuse_unknown(&resolver->names, node, space, advice);
}

/* ---- The tree ---- */

static void declare(resolver_t *resolver, ast_t *node, symbol_kind_t kind)
{
    node->symbol = names_add(&resolver->names, kind, node->name, node);
    if (resolver->caller)
        LIST_PUSH(&resolver->checker->arena, resolver->caller->locals, node->symbol);
}

static void declare_each(resolver_t *resolver, ast_list_t nodes, symbol_kind_t kind)
{
    FOR_EACH (node, nodes)
        declare(resolver, *node, kind);
}

static void resolve_axis(resolver_t *resolver, ast_t *slice)
{
    symbol_t *symbol = names_find(&resolver->names, SPACE_VALUE, slice->name);
    if (symbol && symbol->kind == SYMBOL_STAGE_ARGUMENT) {
        slice->symbol = symbol;
        LIST_PUSH(&resolver->checker->arena, symbol->slices, slice);
        return;
    }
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

void resolve_each(resolver_t *resolver, ast_list_t nodes)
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
    if (word->kind != AST_NAME)
        return;
    bool is_seam = find_word(word->name, seams, COUNT_OF(seams)) >= 0;
    if (names_find(&resolver->names, SPACE_VALUE, word->name)) {
        if (is_seam)
            checker_warn(
                resolver->checker, word,
                "this is the program's own name, and so a value; rename that to get the seam");
        return;
    }
    if (!is_seam)
        refuse_unknown(&resolver->names, word, SPACE_VALUE,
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

static void resolve_for(resolver_t *resolver, ast_t *node)
{
    const symbol_t *other = resolver_find(resolver, SPACE_VALUE, node->name);
    if (other && other->kind == SYMBOL_INDEX && !other->declaration)
        refuse(resolver->checker, node->at,
               "there is no loop over the points of %s: an assignment covers them all, "
               "'on %s[1:-1] { }' narrows it, and 'forward { }' takes the levels in order",
               node->name, node->name);
    resolve_each(resolver, node->items);
    int outer = names_enter_block(&resolver->names);
    declare(resolver, node, SYMBOL_COUNTER);
    resolve_block(resolver, node->body);
    names_leave_block(&resolver->names, outer);
}

/* A first value cannot read its temp, and so may read what the temp hides. */
static void resolve_temps(resolver_t *resolver, ast_t *node)
{
    resolve_field_axes(resolver, node);
    if (node->body.count)
        resolve_node(resolver, node->body.items[0]->value);
    declare_each(resolver, node->items, SYMBOL_TEMP);
    FOR_EACH (assignment, node->body)
        resolve_node(resolver, (*assignment)->items.items[0]);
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

/* A report can be described, though it is no value there. */
static void resolve_description(resolver_t *resolver, ast_t *node)
{
    FOR_EACH (subject, node->items) {
        (*subject)->symbol = (*subject)->kind == AST_NAME
                                 ? names_find(&resolver->names, SPACE_REPORT, (*subject)->name)
                                 : NULL;
        if (!(*subject)->symbol)
            resolve_node(resolver, *subject);
    }
    resolve_each(resolver, node->body);
}

void resolve_node(resolver_t *resolver, ast_t *node)
{
    if (!node)
        return;
    switch (node->kind) {
    case AST_NAME: resolve_name(resolver, node, SPACE_VALUE, NULL); return;
    case AST_SLICE: resolve_axis(resolver, node); break;
    case AST_FIELDS: resolve_temps(resolver, node); return;
    case AST_AT: resolve_at(resolver, node); return;
    case AST_FOR: resolve_for(resolver, node); return;
    case AST_CALL: resolve_call(resolver, node); break;
    case AST_STAGE_CALL: resolve_stage_call(resolver, node); break;
    case AST_REQUIRE: /* one at the top level is checked before the run */
        resolver->checker->has_requirements |= resolver->names.block_start > 0;
        break;
    case AST_ASSIGN:
        resolve_name(
            resolver, node->items.items[0], SPACE_VALUE,
            "declare it with 'field', 'temp' or 'scalar', or name the expression with 'let'");
        for (int n = 1; n < node->items.count; n++)
            if (node->items.items[n]->kind != AST_LEVEL)
                refuse_indexed_target(resolver->checker, node->items.items[0]);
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
    if (node->kind == AST_CALL || node->kind == AST_STAGE_CALL) {
        resolve_arguments(resolver, node);
        return;
    }
    resolve_node(resolver, node->value);
    resolve_each(resolver, node->items);
    resolve_each(resolver, node->slices);
    resolve_block(resolver, node->body);
    resolve_block(resolver, node->otherwise);
    if (node->kind == AST_LET || (node->kind == AST_SCALAR && !node->symbol))
        declare(resolver, node, node->kind == AST_LET ? SYMBOL_LET : SYMBOL_SCALAR);
}

static void resolve_callable(resolver_t *resolver, ast_t *node)
{
    int outer = names_enter_block(&resolver->names);
    resolver->caller = node->symbol;
    declare_each(resolver, node->items,
                 node->kind == AST_FUNC ? SYMBOL_FUNC_ARGUMENT : SYMBOL_STAGE_ARGUMENT);
    if (node->kind == AST_FUNC) { /* its lets may hide its arguments */
        int arguments = names_enter_block(&resolver->names);
        resolve_each(resolver, node->body);
        resolve_node(resolver, node->value);
        names_leave_block(&resolver->names, arguments);
    } else {
        resolve_each(resolver, node->body);
    }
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

static void declare_table(resolver_t *resolver, ast_t *node)
{
    declare(resolver, node, SYMBOL_TABLE);
    FOR_EACH (setting, resolver->checker->program->settings) {
        if (strcmp(setting->name, node->name) != 0)
            continue;
        fail_call("cannot set '%s', which is a table; give the entry a parameter of its own",
                  node->name);
        checker_stop(resolver->checker);
    }
}

static void declare_top_level(resolver_t *resolver, ast_t *node)
{
    switch (node->kind) {
    case AST_PARAM: declare(resolver, node, SYMBOL_PARAM); break;
    case AST_TABLE: declare_table(resolver, node); break;
    case AST_SCALAR: declare(resolver, node, SYMBOL_SCALAR); break;
    case AST_FIELDS: declare_each(resolver, node->items, SYMBOL_FIELD); break;
    case AST_NEIGHBOURS:
    case AST_AXIS: declare_axis(resolver, node); break;
    case AST_FUNC: declare(resolver, node, SYMBOL_FUNC); break;
    case AST_STAGE: declare(resolver, node, SYMBOL_STAGE); break;
    case AST_REPORT: declare(resolver, node, SYMBOL_REPORT); break;
    case AST_ARITHMETIC: resolver->checker->pool->fused = true; break;
    default: break;
    }
}

void resolve_names(checker_t *checker)
{
    resolver_t *resolver = ARENA_NEW(&checker->arena, resolver_t, 1);
    resolver->checker = resolver->names.checker = checker;
    declare_built_in(resolver);
    for (int library = 1; library >= 0; library--)
        FOR_EACH (node, checker->declarations)
            if (library == ((*node)->from_library &&
                            ((*node)->kind == AST_FUNC || (*node)->kind == AST_STAGE)))
                declare_top_level(resolver, *node);
    FOR_EACH (node, checker->declarations) {
        resolver->in_library = (*node)->from_library;
        resolver->report = (*node)->kind == AST_REPORT ? (*node)->symbol : NULL;
        if ((*node)->kind == AST_FUNC || (*node)->kind == AST_STAGE)
            resolve_callable(resolver, *node);
        else if ((*node)->kind == AST_FIELDS)
            resolve_field_axes(resolver, *node);
        else if ((*node)->kind == AST_DESCRIBE)
            resolve_description(resolver, *node);
        else
            resolve_node(resolver, *node);
    }
    FOR_EACH (node, checker->declarations)
        if ((*node)->symbol && (*node)->symbol->search == UNVISITED)
            forbid_recursion(checker, (*node)->symbol);
}
