#include "runtime/jit/aot.h"

#include <string.h>

#include "graph/passes/finish_kernel.h"

enum { LEAST_SHARED_BYTES = 48 << 10 }; /* that every CUDA device gives a thread block */

bool aot_prepare(plan_t *plan, const program_t *program)
{
    if (!program_is_resizable(program))
        return true;
    if (!domain_require(&program->domain, FEATURE_AOT))
        return false;
    plan->target = (target_t){.gpu = plan->target.gpu,
                              .shared_bytes = LEAST_SHARED_BYTES,
                              .no_warps = true,
                              .steps_per_pass = plan->target.steps_per_pass,
                              .fast_math = plan->target.fast_math,
                              .host_arrays = true,
                              .host_halo = 1,
                              .aot = true};
    return true;
}

typedef struct rewriter {
    graph_t *graph;
    kernel_t *kernel;
    int old_count; /* of its uniforms; the scalars after them are the columns of listed points */
    LIST(expr_t) tests; /* of regions, along i and j */
} rewriter_t;

static int uniform_for(const rewriter_t *rewriter, const expr_t *constant)
{
    kernel_t *kernel = rewriter->kernel;
    int n = rewriter->old_count;
    while (n < kernel->uniforms.count && kernel->uniforms.items[n] != constant)
        n++;
    if (n == kernel->uniforms.count)
        LIST_PUSH(rewriter->graph->arena, kernel->uniforms, constant);
    return n;
}

static const expr_t *collect(const expr_t *leaf, void *data)
{
    rewriter_t *rewriter = data;
    if (leaf->parameters)
        uniform_for(rewriter, leaf);
    if (leaf->op == OP_INSIDE && leaf->symbol != AXIS_K)
        LIST_PUSH(rewriter->graph->arena, rewriter->tests, *leaf);
    return leaf;
}

static const expr_t *renumber(const expr_t *leaf, void *data)
{
    const rewriter_t *rewriter = data;
    expr_t uniform = {.op = OP_SCALAR, .single = leaf->single};
    if (leaf->parameters)
        uniform.symbol = uniform_for(rewriter, leaf);
    else if (leaf->op == OP_SCALAR && leaf->symbol >= rewriter->old_count)
        uniform.symbol = leaf->symbol - rewriter->old_count + rewriter->kernel->uniforms.count;
    else
        return leaf;
    return expr_leaf(&rewriter->graph->program->pool, uniform);
}

static void rewrite_stores(rewriter_t *rewriter, leaf_function_t replace)
{
    expr_pool_t *pool = &rewriter->graph->program->pool;
    FOR_EACH (nest, rewriter->kernel->nests)
        FOR_EACH (store, nest->stores)
            store->value = expr_rewrite(pool, store->value, replace, rewriter);
    FOR_EACH (store, rewriter->kernel->fast.stores)
        store->value = expr_rewrite(pool, store->value, replace, rewriter);
}

static void add_argument(const rewriter_t *rewriter, argument_t argument, int64_t value)
{
    graph_t *graph = rewriter->graph;
    kernel_t *kernel = rewriter->kernel;
    if (kernel_find_argument(kernel, argument) >= 0)
        return;
    LIST_PUSH(graph->arena, kernel->arguments, argument);
    LIST_PUSH(graph->arena, kernel->uniforms, expr_constant(&graph->program->pool, (double)value));
}

static void add_range(const rewriter_t *rewriter, argument_t bound, range_t range)
{
    for (bound.side = SIDE_LOW; bound.side <= SIDE_HIGH; bound.side++)
        add_argument(rewriter, bound, bound.side == SIDE_LOW ? range.begin : range.end);
}

static void add_geometry(const plan_t *plan, const rewriter_t *rewriter)
{
    const kernel_t *kernel = rewriter->kernel;
    box_t fast = kernel_main_nest(kernel)->box;
    box_t all = domain_points(&plan->graph->program->domain, kernel->axes | AXES_HORIZONTAL);
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL)
        add_range(rewriter, (argument_t){ARGUMENT_FAST_BOUND, .axis = axis}, fast.along[axis]);
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL)
        add_argument(rewriter, (argument_t){ARGUMENT_SIZE, .axis = axis}, all.along[axis].end);
    FOR_EACH (test, rewriter->tests) {
        argument_t bound = {ARGUMENT_TEST_BOUND, test->symbol, SIDE_LOW, test->origin, test->range};
        add_range(rewriter, bound, test->range);
    }
    FOR_EACH (field, kernel->fields)
        FOR_EACH_AXIS (axis, AXES_J | AXES_K)
            add_argument(rewriter, (argument_t){ARGUMENT_STRIDE, axis, .subject = *field},
                         *field < 0 ? 0 : plan_shape(plan, *field)->stride[axis]);
}

void aot_add_arguments(plan_t *plan)
{
    graph_t *graph = plan->graph;
    FOR_EACH (node, graph->nodes) {
        kernel_t *kernel = &(*node)->kernel;
        if (!plan->target.aot || !kernel->nests.count)
            continue;
        rewriter_t rewriter = {graph, kernel, .old_count = kernel->uniforms.count};
        rewrite_stores(&rewriter, collect);
        add_geometry(plan, &rewriter);
        rewrite_stores(&rewriter, renumber);
        (*node)->formula =
            node_formula(graph, *node, kernel->uniforms.items, kernel->uniforms.count);
    }
}

static void include_module(arena_t *arena, module_list_t *modules, const char *module)
{
    FOR_EACH (known, *modules)
        if (strcmp(*known, module) == 0)
            return;
    LIST_PUSH(arena, *modules, module);
}

module_list_t aot_modules(arena_t *arena, const plan_t *plan)
{
    module_list_t modules = {0};
    for (int form = 0; form < (plan->target.gpu ? 1 : 4); form++) {
        plan_t formed = *plan;
        formed.target.large = form % 2;
        formed.target.set_conflicts = form / 2 * ALL_CONFLICT;
        sources_t sources = sources_generate(arena, &formed, NULL, NULL);
        FOR_EACH (module, sources.modules)
            include_module(arena, &modules, *module);
    }
    return modules;
}
