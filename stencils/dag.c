#include "stencils/dag.h"

static bool reached(const expr_pool_t *pool, const expr_t *expr)
{
    return expr->bookkeeping->dag_number == pool->dag_number;
}

static const expr_t *operand_to_visit(const expr_pool_t *pool, const expr_t *expr)
{
    for (int n = 0; n < operations[expr->op].arity; n++)
        if (!reached(pool, expr->operands[n]))
            return expr->operands[n];
    return NULL;
}

static void append(arena_t *arena, const expr_pool_t *pool, dag_t *dag, const expr_t *expr)
{
    term_t term = {.expr = expr};
    for (int n = 0; n < operations[expr->op].arity; n++)
        term.operands[n] = expr->operands[n]->bookkeeping->position;
    expr->bookkeeping->dag_number = pool->dag_number;
    expr->bookkeeping->position = dag->terms.count;
    LIST_PUSH(arena, dag->terms, term);
}

dag_t dag_make(arena_t *arena, expr_pool_t *pool, const expr_t *const *roots, int root_count)
{
    dag_t dag = {0};
    LIST(const expr_t *) stack = {0};
    pool->dag_number++;
    for (int root = 0; root < root_count; root++) {
        if (!reached(pool, roots[root]))
            LIST_PUSH(arena, stack, roots[root]);
        while (stack.count) {
            const expr_t *operand = operand_to_visit(pool, stack.items[stack.count - 1]);
            if (operand)
                LIST_PUSH(arena, stack, operand);
            else
                append(arena, pool, &dag, stack.items[--stack.count]);
        }
        LIST_PUSH(arena, dag.roots, roots[root]->bookkeeping->position);
    }
    return dag;
}

void dag_rebuild(expr_pool_t *pool, const dag_t *dag, const expr_t **terms)
{
    for (int n = 0; n < dag->terms.count; n++) {
        const expr_t *old = dag->terms.items[n].expr, *operands[3] = {0};
        for (int operand = 0; operand < operations[old->op].arity; operand++)
            operands[operand] = terms[dag->terms.items[n].operands[operand]];
        if (!terms[n])
            terms[n] = operands[0] ? expr_apply(pool, old->op, old->single, operands[0],
                                                operands[1], operands[2])
                                   : old;
    }
}

void dag_evaluate(const dag_t *dag, const double *scalars, double *results)
{
    if (!dag->terms.count)
        return;
    arena_t scratch = {0};
    double few[64];
    double *values =
        dag->terms.count <= COUNT_OF(few) ? few : ARENA_NEW(&scratch, double, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const expr_t *expr = dag->terms.items[n].expr;
        const int *at = dag->terms.items[n].operands;
        const double *operands[3] = {&values[at[0]], &values[at[1]], &values[at[2]]};
        if (expr->op == OP_CONSTANT)
            values[n] = expr->value;
        else if (expr->op == OP_SCALAR)
            values[n] = scalars[expr->symbol];
        else
            operation_apply(expr->op, expr->single, 1, operands, &values[n]);
    }
    for (int root = 0; root < dag->roots.count; root++)
        results[root] = values[dag->roots.items[root]];
    arena_free(&scratch);
}
