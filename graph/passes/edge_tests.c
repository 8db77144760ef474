/* Turns comparisons such as `k == 0` and `j >= ny - 2` into tests of regions, so that a kernel's
 * fast region leaves them out, with all that only the edges need.
 *
 * One far from an edge would put much of the domain on the fallback path. Along i, each row would
 * go through both paths, which costs more than a select. */
#include "graph/passes/passes.h"

#include <math.h>

/* The indices for which a comparison with c holds; or for !=, does not. */
static range_t indices_of(operation_t op, double c, int size)
{
    int above = (int)floor(c) + 1, from = (int)ceil(c);
    switch (op) {
    case OP_LESS: return range_make(0, from, 1);
    case OP_LESS_EQUAL: return range_make(0, above, 1);
    case OP_GREATER: return range_make(above, size, 1);
    case OP_GREATER_EQUAL: return range_make(from, size, 1);
    default: return range_make(from, above, 1);
    }
}

/* NULL if it is no such comparison. */
static const expr_t *as_region_test(expr_pool_t *pool, const expr_t *test)
{
    enum { EDGE = 8, EXACT_IN_F32 = 1 << 24 }; /* an edge is within one part in so many */
    if (test->op < OP_LESS || test->op > OP_NOT_EQUAL)
        return NULL;
    const expr_t *index = test->operands[0], *bound = test->operands[1];
    index = index->op == OP_ROUND ? index->operands[0] : index;
    if (index->op != OP_INDEX || index->symbol == AXIS_I || expr_is_shifted(index) ||
        bound->op != OP_CONSTANT || bound->per_component)
        return NULL;
    int size = pool->domain->size[index->symbol];
    double inward = fmin(bound->value, size - 1 - bound->value);
    if (!(inward >= 0 && EDGE * (inward + 1) <= size && size <= EXACT_IN_F32))
        return NULL;
    range_t range = indices_of(test->op, bound->value, size);
    if (!range_count(range))
        return NULL;
    const expr_t *inside = expr_inside(pool, index->symbol, 0, range);
    return test->op == OP_NOT_EQUAL ? expr_apply(pool, OP_NOT, false, inside, NULL, NULL) : inside;
}

static statement_list_t convert_run(graph_t *graph, statement_list_t run, void *data)
{
    (void)data;
    expr_pool_t *pool = &graph->program->pool;
    FOR_EACH (statement, run) {
        if (statement->kind != STATEMENT_ASSIGN)
            continue;
        arena_t scratch = {0};
        dag_t dag = statement_dag(&scratch, pool, statement);
        const expr_t **rebuilt = ARENA_NEW(&scratch, const expr_t *, dag.terms.count);
        for (int n = 0; n < dag.terms.count; n++)
            rebuilt[n] = as_region_test(pool, dag.terms.items[n].expr);
        dag_rebuild(pool, &dag, rebuilt);
        statement->value = rebuilt[dag.roots.items[0]];
        statement->mask = statement->mask ? rebuilt[dag.roots.items[1]] : NULL;
        arena_free(&scratch);
    }
    return run;
}

/* Ahead of time, no new test of an edge can be made. */
void find_edge_tests(graph_t *graph)
{
    if (!graph->target.aot && !graph->program->domain.indirect)
        graph->statements[SECTION_STEP] =
            rewrite_runs(graph, graph->statements[SECTION_STEP], convert_run, NULL);
}
