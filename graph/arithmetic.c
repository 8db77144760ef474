#include "graph/arithmetic.h"

#include "stencils/generator/device_model.h"

static double dag_arithmetic(const graph_t *graph, dag_t dag)
{
    double additions = 0;
    FOR_EACH (term, dag.terms)
        additions += operation_price(&graph->target, term->expr);
    return additions;
}

static double nest_arithmetic(const graph_t *graph, const loop_nest_t *nest, bool may_reuse)
{
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    reuse_t reuse =
        may_reuse ? reuse_find(&scratch, pool, nest, REUSE_PRICE) : (reuse_t){.nest = *nest};
    double additions = dag_arithmetic(graph, stores_dag(&scratch, pool, &reuse.nest.stores));
    FOR_EACH (buffer, reuse.buffers)
        additions += dag_arithmetic(graph, dag_make(&scratch, pool, &buffer->value, 1));
    arena_free(&scratch);
    return additions;
}

double kernel_arithmetic(const graph_t *graph, const kernel_t *kernel)
{
    if (!kernel->nests.count || region_is_empty(kernel->box))
        return 0;
    if (kernel->nests.count == 1 && kernel->nests.items->order == ORDER_PARALLEL)
        return nest_arithmetic(graph, kernel_main_nest(kernel), !graph->program->domain.indirect);
    double additions = 0;
    FOR_EACH (nest, kernel->nests)
        additions += nest_arithmetic(graph, nest, false) * (double)region_count(nest->box);
    return additions / (double)region_count(kernel->box);
}
