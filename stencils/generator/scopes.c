/* A select computes both its sides, unless a branch skips one. The terms that only one side needs
 * are its scope. This file finds the scopes that save enough to be worth a branch. */
#include "stencils/generator/terms.h"

enum {
    FIELD_COST = 32, /* of loading a field from memory, in additions */
    DEEPEST = 6,
    UNSEEN = -1
};

static int select_of(int scope)
{
    return (scope - 1) / 2;
}

/* A select comes after the terms in its scopes, so the scope with the lower number is never the
 * outer one. */
static int common_scope(const int *scopes, int a, int b)
{
    if (a == UNSEEN)
        return b;
    while (a != b && a != OUTERMOST_SCOPE && b != OUTERMOST_SCOPE) {
        int *inner = a < b ? &a : &b;
        *inner = scopes[select_of(*inner)];
    }
    return a == b ? a : OUTERMOST_SCOPE;
}

/* As if every condition were a branch. */
static void find_innermost(const dag_t *dag, int *scopes)
{
    for (int n = 0; n < dag->terms.count; n++)
        scopes[n] = UNSEEN;
    FOR_EACH (root, dag->roots)
        scopes[*root] = OUTERMOST_SCOPE;
    for (int n = dag->terms.count - 1; n >= 0; n--) {
        const term_t *term = &dag->terms.items[n];
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++) {
            int user =
                term->expr->op == OP_SELECT && operand > 0 ? scope_of_side(n, operand) : scopes[n];
            int *scope = &scopes[term->operands[operand]];
            *scope = common_scope(scopes, *scope, user);
        }
    }
}

/* What skipping each scope saves: its arithmetic, and the fields that are read nowhere else. */
static int *find_savings(arena_t *arena, const dag_t *dag, axes_t axes, const int *scopes)
{
    int *savings = ARENA_NEW(arena, int, scope_of_side(dag->terms.count, 1));
    int_list_t fields = {0};
    int *field_scopes = ARENA_NEW(arena, int, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const expr_t *read = dag->terms.items[n].expr;
        if (read->op != OP_READ || read->axes != axes || read->symbol < 0)
            continue;
        int known = fields.count, place = list_include(arena, &fields, read->symbol);
        field_scopes[place] =
            common_scope(scopes, place < known ? field_scopes[place] : UNSEEN, scopes[n]);
    }
    for (int place = 0; place < fields.count; place++)
        savings[field_scopes[place]] += FIELD_COST;
    for (int n = 0; n < dag->terms.count; n++)
        savings[scopes[n]] += operations[dag->terms.items[n].expr->op].cost +
                              savings[scope_of_side(n, 1)] + savings[scope_of_side(n, 2)];
    return savings;
}

int *scopes_find(arena_t *arena, const dag_t *dag, axes_t axes, branching_t branching)
{
    int *scopes = ARENA_NEW(arena, int, dag->terms.count);
    if (branching == BRANCH_NEVER)
        return scopes;
    find_innermost(dag, scopes);
    const int *savings = find_savings(arena, dag, axes, scopes);

    /* The terms of a scope that is not worth a branch go to the one around it. */
    int *depths = ARENA_NEW(arena, int, dag->terms.count);
    for (int n = dag->terms.count - 1; n >= 0; n--) {
        if (scopes[n] == OUTERMOST_SCOPE)
            continue;
        int select = select_of(scopes[n]), operand = scopes[n] - scope_of_side(select, 0);
        const expr_t *side = dag->terms.items[select].expr->operands[operand];
        bool worth = savings[scopes[n]] >= FIELD_COST && depths[select] < DEEPEST &&
                     (branching == BRANCH_TO_SAVE_WORK || side->op == OP_READ);
        depths[n] = depths[select] + worth;
        scopes[n] = worth ? scopes[n] : scopes[select];
    }
    return scopes;
}
