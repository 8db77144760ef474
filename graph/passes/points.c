#include "graph/passes/points.h"

#include "graph/passes/vertical_boundaries.h"

typedef struct numbering {
    expr_pool_t *pool;
    const call_t *call;
} numbering_t;

static const expr_t *number_scalar(const expr_t *leaf, void *data)
{
    const numbering_t *numbering = data;
    const call_t *call = numbering->call;
    if (leaf->op != OP_SCALAR)
        return leaf;
    expr_t uniform = *leaf;
    uniform.symbol = call->stage->scalar_count + point_list_column(call->visit->list, leaf->symbol);
    for (int n = 0; n < call->stage->scalar_count; n++)
        if (call->scalars[n] == leaf)
            uniform.symbol = n;
    return expr_leaf(numbering->pool, uniform);
}

kernel_t visit_kernel(graph_t *graph, const statement_t *statement)
{
    arena_t *arena = graph->arena;
    const call_t *call = &statement->call;
    expr_pool_t *pool = &graph->program->pool;
    const expr_t *value =
        vertical_boundaries_resolve(graph, call->visit->value, statement->region, ORDER_PARALLEL);
    loop_nest_t nest = {.box = statement->region};
    LIST_PUSH(arena, nest.stores,
              {call->visit->target,
               expr_rewrite(pool, value, number_scalar, &(numbering_t){pool, call})});

    kernel_t kernel = {.axes = AXES_ALL, .box = statement->region};
    LIST_PUSH(arena, kernel.statements, statement);
    LIST_PUSH(arena, kernel.nests, nest);
    for (int n = 0; n < call->stage->access_count + 2; n++)
        LIST_PUSH(arena, kernel.fields, n < call->stage->access_count ? call->fields[n] : -1);
    for (int n = 0; n < call->stage->scalar_count; n++)
        LIST_PUSH(arena, kernel.uniforms, call->scalars[n]);
    return kernel;
}
