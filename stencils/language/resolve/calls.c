/* Resolving calls: of built-in functions, funcs and stages, and of what an argument may be. */
#include <string.h>

#include "stencils/language/resolve/resolver.h"

static void record_call(resolver_t *resolver, ast_t *call)
{
    require_arguments(resolver->checker, call, call->symbol->declaration->items.count);
    if (resolver->caller)
        LIST_PUSH(&resolver->checker->arena, resolver->caller->calls, call);
}

/* Whether an argument has the name that is called. Only lowering knows if that is a func or stage.
 * If not, the call is of the one that the program declares, if any. */
static bool may_call_argument(resolver_t *resolver, ast_t *call, space_t space)
{
    symbol_t *argument = names_find(&resolver->names, SPACE_VALUE, call->name);
    if (!argument ||
        (argument->kind != SYMBOL_STAGE_ARGUMENT && argument->kind != SYMBOL_FUNC_ARGUMENT))
        return false;
    call->argument = argument;
    call->symbol = resolver->in_library ? NULL : resolver_find(resolver, space, call->name);
    return true;
}

static void resolve_built_in(resolver_t *resolver, ast_t *call, int op, int reduction)
{
    checker_t *checker = resolver->checker;
    if (reduction >= 0) {
        call->kind = AST_REDUCTION;
        call->reduction = (reduction_t)reduction;
        if (!call->items.count)
            require_arguments(checker, call, 1);
        return;
    }
    call->kind = AST_FUNCTION;
    call->op = (operation_t)op;
    if (op == OP_SIGN && call->items.count == 1)
        refuse(checker, call->at,
               "sign(a, b) is the size of a with the sign of b, as in Fortran. For -1, 0 or 1, "
               "write (x > 0) - (x < 0)");
    if (op != OP_MIN && op != OP_MAX)
        require_arguments(checker, call, op == OP_RANDOM ? 1 : operations[op].arity);
    else if (call->items.count < 2)
        refuse(checker, call->at,
               "'%s' takes two or more arguments; the extreme over a region is '%sval'", call->name,
               call->name);
}

void resolve_call(resolver_t *resolver, ast_t *call)
{
    int op = operation_named(call->name),
        reduction = find_word(call->name, REDUCTION_NAMES, COUNT_OF(REDUCTION_NAMES));
    if (!resolver_find(resolver, SPACE_FUNC, call->name) && (op >= 0 || reduction >= 0)) {
        resolve_built_in(resolver, call, op, reduction);
    } else if (!may_call_argument(resolver, call, SPACE_FUNC)) {
        resolve_name(resolver, call, SPACE_FUNC, NULL);
        record_call(resolver, call);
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

static const sundog_stage *hand_written(const resolver_t *resolver, const ast_t *name)
{
    return name->symbol && name->symbol->kind == SYMBOL_HAND_WRITTEN
               ? &resolver->checker->program->stages.items[name->symbol->number]
               : NULL;
}

/* The scalars of a hand-written stage become the body of the node that names it. */
static void imply_scalars(resolver_t *resolver, ast_t *name)
{
    const sundog_stage *stage = hand_written(resolver, name);
    for (int n = 0; stage && n < stage->scalar_count; n++)
        LIST_PUSH(&resolver->checker->arena, name->body,
                  implied_name(resolver, name, stage->scalars[n], "scalar"));
}

/* A call of a hand-written stage that has no arguments gets the stage's own fields. */
void resolve_stage_call(resolver_t *resolver, ast_t *call)
{
    if (!may_call_argument(resolver, call, SPACE_STAGE)) {
        if (!strcmp(call->name, "stop") && !call->items.count &&
            !resolver_find(resolver, SPACE_STAGE, "stop")) {
            call->kind = AST_STOP;
            return;
        }
        resolve_name(resolver, call, SPACE_STAGE, NULL);
        if (!hand_written(resolver, call))
            record_call(resolver, call);
    }
    const sundog_stage *stage = hand_written(resolver, call);
    if (stage && !call->items.count)
        for (int n = 0; n < stage->access_count; n++)
            LIST_PUSH(&resolver->checker->arena, call->items,
                      implied_name(resolver, call, stage->accesses[n].field, "field"));
    if (stage && !call->argument)
        require_arguments(resolver->checker, call, stage->access_count);
    imply_scalars(resolver, call);
}

/* A bare name that is no value may pass a stage or a func. */
void resolve_arguments(resolver_t *resolver, ast_t *call)
{
    FOR_EACH (each, call->items) {
        ast_t *item = *each;
        if (item->kind == AST_NAME && !resolver_find(resolver, SPACE_VALUE, item->name) &&
            !(resolver->report && resolver_find(resolver, SPACE_REPORT, item->name))) {
            symbol_t *stage = resolver_find(resolver, SPACE_STAGE, item->name),
                     *func = resolver_find(resolver, SPACE_FUNC, item->name);
            item->symbol = stage && (!func || call->kind != AST_CALL) ? stage : func;
            imply_scalars(resolver, item);
            resolve_each(resolver, item->body);
        }
        if (!item->symbol)
            resolve_node(resolver, item);
    }
    resolve_each(resolver, call->body);
}

void forbid_recursion(checker_t *checker, symbol_t *symbol)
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
