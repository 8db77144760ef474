#include "stencils/dag.h"

static bool reached(const expr_pool_t *pool, const expr_t *expr)
{
    return expr->bookkeeping->walk_number == pool->walk_number;
}

static const expr_t *operand_to_visit(const expr_pool_t *pool, const expr_t *expr)
{
    for (int n = 0; n < operations[expr->op].arity; n++)
        if (!reached(pool, expr->operands[n]))
            return expr->operands[n];
    return NULL;
}

static void append(arena_t *arena, const expr_pool_t *pool, walk_t *walk, const expr_t *expr)
{
    term_t term = {.expr = expr};
    for (int n = 0; n < operations[expr->op].arity; n++)
        term.operands[n] = expr->operands[n]->bookkeeping->position;
    expr->bookkeeping->walk_number = pool->walk_number;
    expr->bookkeeping->position = walk->terms.count;
    LIST_PUSH(arena, walk->terms, term);
}

walk_t walk_make(arena_t *arena, expr_pool_t *pool, const expr_t *const *roots, int root_count)
{
    walk_t walk = {0};
    LIST(const expr_t *) path = {0};
    pool->walk_number++;
    for (int root = 0; root < root_count; root++) {
        if (!reached(pool, roots[root]))
            LIST_PUSH(arena, path, roots[root]);
        while (path.count) {
            const expr_t *operand = operand_to_visit(pool, path.items[path.count - 1]);
            if (operand)
                LIST_PUSH(arena, path, operand);
            else
                append(arena, pool, &walk, path.items[--path.count]);
        }
        LIST_PUSH(arena, walk.roots, roots[root]->bookkeeping->position);
    }
    return walk;
}

void walk_rebuild(expr_pool_t *pool, const walk_t *walk, const expr_t **terms)
{
    for (int n = 0; n < walk->terms.count; n++) {
        const expr_t *old = walk->terms.items[n].expr, *operands[3] = {0};
        for (int operand = 0; operand < operations[old->op].arity; operand++)
            operands[operand] = terms[walk->terms.items[n].operands[operand]];
        if (!terms[n])
            terms[n] = operands[0] ? expr_apply(pool, old->op, old->single, operands[0],
                                                operands[1], operands[2])
                                   : old;
    }
}

void walk_evaluate(const walk_t *walk, const double *scalars, double *results)
{
    if (!walk->terms.count)
        return;
    arena_t scratch = {0};
    double *values = ARENA_NEW(&scratch, double, walk->terms.count);
    for (int n = 0; n < walk->terms.count; n++) {
        const expr_t *expr = walk->terms.items[n].expr;
        const int *at = walk->terms.items[n].operands;
        const double *operands[3] = {&values[at[0]], &values[at[1]], &values[at[2]]};
        if (expr->op == OP_CONSTANT)
            values[n] = expr->value;
        else if (expr->op == OP_SCALAR)
            values[n] = scalars[expr->symbol];
        else
            operation_apply(expr->op, expr->single, 1, operands, &values[n]);
    }
    for (int root = 0; root < walk->roots.count; root++)
        results[root] = values[walk->roots.items[root]];
    arena_free(&scratch);
}
