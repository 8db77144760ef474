#include "runtime/jit/aot.h"

#include <string.h>

#include "graph/passes/finish_kernel.h"

enum { LEAST_SHARED_BYTES = 48 << 10 }; /* that every CUDA device gives a thread block */

bool aot_prepare(plan_t *plan, const program_t *program)
{
    if (!program->kernel_folder)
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

typedef struct arguments {
    graph_t *graph;
    kernel_t *kernel;
    int old_count; /* of its uniforms; the scalars after them are the columns of listed points */
} arguments_t;

static int uniform_for(const arguments_t *arguments, const expr_t *constant)
{
    kernel_t *kernel = arguments->kernel;
    int n = arguments->old_count;
    while (n < kernel->uniforms.count && kernel->uniforms.items[n] != constant)
        n++;
    if (n == kernel->uniforms.count)
        LIST_PUSH(arguments->graph->arena, kernel->uniforms, constant);
    return n;
}

static const expr_t *find_argument(const expr_t *leaf, void *data)
{
    const arguments_t *arguments = data;
    kernel_t *kernel = arguments->kernel;
    if (leaf->parameters)
        uniform_for(arguments, leaf);
    if (leaf->op == OP_INSIDE && leaf->symbol != AXIS_K &&
        kernel_find_test(kernel, leaf) == kernel->tests.count)
        LIST_PUSH(arguments->graph->arena, kernel->tests, leaf);
    return leaf;
}

static const expr_t *renumber(const expr_t *leaf, void *data)
{
    const arguments_t *arguments = data;
    expr_t uniform = {.op = OP_SCALAR, .single = leaf->single};
    if (leaf->parameters)
        uniform.symbol = uniform_for(arguments, leaf);
    else if (leaf->op == OP_SCALAR && leaf->symbol >= arguments->old_count)
        uniform.symbol = leaf->symbol - arguments->old_count + arguments->kernel->uniforms.count;
    else
        return leaf;
    return expr_leaf(&arguments->graph->program->pool, uniform);
}

static void rewrite_stores(arguments_t *arguments, leaf_function_t replace)
{
    expr_pool_t *pool = &arguments->graph->program->pool;
    FOR_EACH (nest, arguments->kernel->nests)
        FOR_EACH (store, nest->stores)
            store->value = expr_rewrite(pool, store->value, replace, arguments);
    FOR_EACH (store, arguments->kernel->fast.stores)
        store->value = expr_rewrite(pool, store->value, replace, arguments);
}

static void add_pair(graph_t *graph, kernel_t *kernel, int64_t first, int64_t second)
{
    expr_pool_t *pool = &graph->program->pool;
    LIST_PUSH(graph->arena, kernel->uniforms, expr_constant(pool, (double)first));
    LIST_PUSH(graph->arena, kernel->uniforms, expr_constant(pool, (double)second));
}

static void add_geometry(const plan_t *plan, kernel_t *kernel, box_t bulk)
{
    graph_t *graph = plan->graph;
    const int *size = graph->program->domain.size;
    kernel->first_bound = kernel->uniforms.count;
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL)
        add_pair(graph, kernel, bulk.along[axis].begin, bulk.along[axis].end);
    add_pair(graph, kernel, size[AXIS_I], size[AXIS_J]);
    FOR_EACH (test, kernel->tests)
        add_pair(graph, kernel, (*test)->range.begin, (*test)->range.end);
    FOR_EACH (field, kernel->fields) {
        array_shape_t shape = *field < 0 ? (array_shape_t){0} : *plan_shape(plan, *field);
        add_pair(graph, kernel, shape.stride[AXIS_J], shape.stride[AXIS_K]);
    }
}

void aot_add_arguments(plan_t *plan)
{
    graph_t *graph = plan->graph;
    FOR_EACH (node, graph->nodes) {
        kernel_t *kernel = &(*node)->kernel;
        if (!plan->target.aot || !kernel->nests.count)
            continue;
        box_t bulk = kernel_main_nest(kernel)->box;
        arguments_t arguments = {graph, kernel, kernel->uniforms.count};
        rewrite_stores(&arguments, find_argument);
        add_geometry(plan, kernel, bulk);
        rewrite_stores(&arguments, renumber);
        finish_formula(graph, *node, kernel->uniforms.items, kernel->uniforms.count);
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
