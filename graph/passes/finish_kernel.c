/* Lowering fusion groups to kernels (stencils/kernel.h), in these steps:
 *
 * - Tail merging of selects, whose two sides fusion has brought together (graph/selects.h).
 * - Double buffering. A field that other points still read is stored in a second buffer, and a swap
 *   follows the kernel.
 * - Index-set splitting. A parallel nest gets a fast region without tests of regions, in which it
 *   may also speculate. A sweep is cut into intervals of levels.
 * - Arguments. Arithmetic on scalars alone moves out of the kernel, into its uniforms. */
#include "graph/passes/finish_kernel.h"

#include <string.h>

#include "graph/passes/passes.h"
#include "graph/selects.h"
#include "graph/specialise.h"
#include "graph/vertical_boundaries.h"

enum { MOST_INTERVALS = 8 }; /* of a sweep; with more, one nest tests the level as it goes */

/* ---- Loop nests ---- */

static void add_swap(graph_t *graph, const node_t *node, int a, int b, node_list_t *swaps)
{
    node_t *swap = ARENA_NEW(graph->arena, node_t, 1);
    int_list_t both = {arena_copy(graph->arena, (int[]){a, b}, 2 * sizeof(int)), 2, 2};
    *swap = (node_t){NODE_SWAP, .name = "swap", .statement = node->statement,
                     .accesses = {.reads = both, .writes = both}};
    LIST_PUSH(graph->arena, *swaps, swap);
}

/* Sends the stores that are double buffered to new temporaries, and gives the swaps. */
static node_list_t use_second_buffers(graph_t *graph, const node_t *node, loop_nest_t *nest)
{
    arena_t *arena = graph->arena;
    double_buffering_t doubled = phase_double_buffer(arena, graph, node->group, nest);
    node_list_t swaps = {0};
    FOR_EACH (store, nest->stores) {
        int field = store->field, place = list_find(&doubled.fields, field);
        if (place < 0)
            continue;
        store->field = graph_add_temporary_like(graph, field, "new");
        add_swap(graph, node, field, store->field, &swaps);
        FOR_EACH (heir, doubled.heirs[place])
            add_swap(graph, node, *heir, store->field, &swaps);
    }
    return swaps;
}

static void add_nest(graph_t *graph, kernel_t *kernel, const loop_nest_t *nest, box_t box)
{
    loop_nest_t part = nest_specialise(graph->arena, &graph->program->pool, nest, box);
    if (part.stores.count) {
        LIST_PUSH(graph->arena, kernel->nests, part);
        kernel->box = region_hull(kernel->box, box);
    }
}

static void add_fast_region(graph_t *graph, kernel_t *kernel)
{
    expr_pool_t *pool = &graph->program->pool;
    box_t region = nest_fast_region(pool, kernel->nests.items);
    loop_nest_t fast = nest_specialise(graph->arena, pool, kernel->nests.items, region);
    fast = speculate_nest(graph->arena, graph, &fast);
    kernel->has_fast_region = fast.guard || !region_covers(region, kernel->box);
    if (kernel->has_fast_region)
        kernel->fast = fast;
}

static void add_parallel_nest(graph_t *graph, kernel_t *kernel, const loop_nest_t *nest,
                              bool is_patch)
{
    expr_pool_t *pool = &graph->program->pool;
    add_nest(graph, kernel, nest, nest->box);
    if (!kernel->nests.count || domain_is_indirect(pool->domain, kernel->axes))
        return;
    if (!is_patch)
        add_fast_region(graph, kernel);

    /* A patch reuses results without a fast region, and so do a GPU's marching kernels outside it.
     */
    if ((is_patch || (kernel->has_fast_region && graph->target.gpu)) &&
        !graph->target.host_arrays) {
        loop_nest_t alike = nest_specialise_unshifted(graph->arena, pool, nest);
        if (alike.stores.count == kernel->nests.items->stores.count)
            kernel->nests.items[0] = alike;
    }
}

static void add_sweep(graph_t *graph, kernel_t *kernel, const loop_nest_t *sweep)
{
    int_list_t breaks = nest_breaks(graph->arena, &graph->program->pool, sweep, AXIS_K);
    if (breaks.count - 1 > MOST_INTERVALS) {
        add_nest(graph, kernel, sweep, sweep->box);
        return;
    }
    for (int n = 1; n < breaks.count; n++) {
        int interval = sweep->order == ORDER_FORWARD ? n : breaks.count - n;
        box_t box = sweep->box;
        box.along[AXIS_K] = range_make(breaks.items[interval - 1], breaks.items[interval], 1);
        add_nest(graph, kernel, sweep, box);
    }
}

/* ---- Arguments ---- */

static const expr_t *as_uniform(graph_t *graph, kernel_t *kernel, const expr_t *value)
{
    if (value->op == OP_CONSTANT && !(kernel->shared && value->per_component))
        return value;
    int n = 0;
    while (n < kernel->uniforms.count && kernel->uniforms.items[n] != value)
        n++;
    if (n == kernel->uniforms.count)
        LIST_PUSH(graph->arena, kernel->uniforms, value);
    return expr_leaf(&graph->program->pool,
                     (expr_t){.op = OP_SCALAR, .single = value->single, .symbol = n});
}

/* Work on scalars alone is done once, before the kernel starts. */
static void hoist_uniforms(graph_t *graph, kernel_t *kernel, loop_nest_t *nest)
{
    expr_pool_t *pool = &graph->program->pool;
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    const expr_t **varying = ARENA_NEW(&scratch, const expr_t *, dag.terms.count); /* or NULL */
    for (int n = 0; n < dag.terms.count; n++) {
        const term_t *term = &dag.terms.items[n];
        const expr_t *expr = term->expr, *operands[3] = {0};
        int arity = operations[expr->op].arity;
        bool varies = arity == 0 && expr->op != OP_CONSTANT && expr->op != OP_SCALAR;
        for (int operand = 0; operand < arity; operand++)
            varies |= varying[term->operands[operand]] != NULL;
        for (int operand = 0; operand < arity && varies; operand++) {
            operands[operand] = varying[term->operands[operand]];
            if (!operands[operand])
                operands[operand] = as_uniform(graph, kernel, expr->operands[operand]);
        }
        if (varies)
            varying[n] = arity ? expr_apply(pool, expr->op, expr->single, operands[0], operands[1],
                                            operands[2])
                               : expr;
    }
    for (int n = 0; n < nest->stores.count; n++) {
        const expr_t *value = varying[dag.roots.items[n]];
        store_t *store = &nest->stores.items[n];
        store->value = value ? value : as_uniform(graph, kernel, store->value);
    }
    arena_free(&scratch);
}

static void record_accesses(graph_t *graph, node_t *node, const loop_nest_t *nest)
{
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, &graph->program->pool, &nest->stores);
    FOR_EACH (term, dag.terms) {
        if (term->expr->op == OP_READ) {
            list_include(graph->arena, &node->accesses.reads, term->expr->symbol);
            list_include(graph->arena, &node->kernel.fields, term->expr->symbol);
        }
    }
    FOR_EACH (store, nest->stores) {
        if (store->field >= 0) {
            list_include(graph->arena, &node->accesses.writes, store->field);
            list_include(graph->arena, &node->kernel.fields, store->field);
        }
    }
    nest_needed_extents(graph->arena, graph, nest, &node->extents);
    arena_free(&scratch);
}

typedef struct finisher {
    graph_t *graph;
    node_t *node;
} finisher_t;

static const expr_t *renumber(const expr_t *leaf, void *data)
{
    const finisher_t *finisher = data;
    if (leaf->op != OP_SCALAR)
        return leaf;
    int place =
        list_include(finisher->graph->arena, &finisher->node->accesses.scalars, leaf->symbol);
    return expr_scalar(&finisher->graph->program->pool, place);
}

dag_t node_formula(graph_t *graph, node_t *node, const expr_t *const *values, int count)
{
    expr_pool_t *pool = &graph->program->pool;
    const expr_t **own = ARENA_NEW(graph->arena, const expr_t *, count);
    for (int n = 0; n < count; n++)
        own[n] = expr_rewrite(pool, values[n], renumber, &(finisher_t){graph, node});
    return dag_make(graph->arena, pool, own, count);
}

/* ---- The node ---- */

static const char *kernel_name(arena_t *arena, const kernel_t *kernel)
{
    text_t name = {.arena = arena};
    LIST(const char *) stages = {0};
    FOR_EACH (statement, kernel->statements) {
        const statement_t *named = (*statement)->body.count ? (*statement)->body.items : *statement;
        int count = (*statement)->body.count ? (*statement)->body.count : 1;
        for (int n = 0; n < count; n++) {
            bool known = false;
            FOR_EACH (stage, stages)
                known |= strcmp(*stage, named[n].stage) == 0;
            if (!known) {
                text_add(&name, "%s%s", stages.count ? "+" : "", named[n].stage);
                LIST_PUSH(arena, stages, named[n].stage);
            }
        }
    }
    return text_string(&name);
}

/* Appends the node to `nodes`, and then its swaps; or nothing, if it has nothing to store. */
static void finish_kernel(graph_t *graph, node_t *node, node_list_t *nodes)
{
    kernel_t *kernel = &node->kernel;
    *kernel = (kernel_t){
        .axes = node->group->axes, .box = region_nothing(), .shared = node->statement->component};
    node_list_t swaps = {0};
    FOR_EACH (phase, node->group->phases) {
        loop_nest_t nest = phase_nest(graph->arena, phase, node->group->kept);
        selects_sink(&graph->program->pool, &nest.stores);
        if (nest.stores.count && phase->order == ORDER_PARALLEL) {
            swaps = use_second_buffers(graph, node, &nest);
            add_parallel_nest(graph, kernel, &nest, node->group->is_patch);
        } else if (nest.stores.count) {
            /* All the sweeps of a kernel run over the same columns, whatever each keeps. */
            box_t all = phase_nest(graph->arena, phase, NULL).box;
            nest.box.along[AXIS_I] = all.along[AXIS_I];
            nest.box.along[AXIS_J] = all.along[AXIS_J];
            add_sweep(graph, kernel, &nest);
        }
    }
    if (!kernel->nests.count)
        return;

    FOR_EACH (statement, node->group->statements) {
        LIST_PUSH(graph->arena, kernel->statements, *statement);
        if ((*statement)->kind == STATEMENT_REDUCE)
            LIST_PUSH(graph->arena, kernel->reductions,
                      {(*statement)->reduction, (*statement)->target, false});
    }
    node->group = NULL;
    node->name = kernel_name(graph->arena, kernel);
    node->accesses = (accesses_t){.assigned = node->accesses.assigned};
    const statement_t *first = node->statement;
    if (first->kind == STATEMENT_ASSIGN && graph->fields.items[first->target].packs) {
        double place = (double)(first->component - 1) * (double)region_count(first->region);
        LIST_PUSH(graph->arena, kernel->uniforms, expr_constant(&graph->program->pool, place));
    }
    FOR_EACH (nest, kernel->nests) {
        record_accesses(graph, node, nest);
        hoist_uniforms(graph, kernel, nest);
    }
    if (speculate_derive_guard(graph, &kernel->fast, first))
        record_accesses(graph, node,
                        &(loop_nest_t){.box = kernel->fast.box,
                                       .stores = guard_as_store(graph->arena, kernel->fast.guard)});
    if (domain_is_indirect(&graph->program->domain, kernel->axes))
        LIST_PUSH(graph->arena, kernel->fields, graph->tables);
    hoist_uniforms(graph, kernel, &kernel->fast);
    node->formula = node_formula(graph, node, kernel->uniforms.items, kernel->uniforms.count);

    LIST_PUSH(graph->arena, *nodes, node);
    FOR_EACH (swap, swaps)
        LIST_PUSH(graph->arena, *nodes, *swap);
}

/* ---- Point statements ---- */

static const expr_t *point_uniform(const expr_t *leaf, void *data)
{
    const finisher_t *finisher = data;
    if (leaf->op != OP_SCALAR)
        return leaf;
    kernel_t *kernel = &finisher->node->kernel;
    expr_t column = *leaf;
    column.symbol = point_list_column(kernel->statements.items[0]->points, leaf->symbol);
    if (column.symbol < 0)
        return as_uniform(finisher->graph, kernel, leaf);
    column.symbol += kernel->uniforms.count;
    return expr_leaf(&finisher->graph->program->pool, column);
}

static void finish_point_kernel(graph_t *graph, node_t *node)
{
    const statement_t *statement = node->statement;
    expr_pool_t *pool = &graph->program->pool;
    kernel_t *kernel = &node->kernel;
    *kernel = (kernel_t){.axes = statement->points->axes,
                         .box = region_hull(statement->region, statement->region)};
    LIST_PUSH(graph->arena, kernel->statements, statement);
    FOR_EACH (field, node->accesses.reads)
        LIST_PUSH(graph->arena, kernel->fields, *field);
    LIST_PUSH(graph->arena, kernel->fields, ARRAY_OF_POINTS);
    LIST_PUSH(graph->arena, kernel->fields, ARRAY_OF_SAMPLES);
    if (domain_is_indirect(pool->domain, kernel->axes))
        LIST_PUSH(graph->arena, kernel->fields, graph->tables);

    /* The columns are numbered after the uniforms, so a first round finds all of those. */
    finisher_t finisher = {graph, node};
    expr_rewrite(pool, statement->value, point_uniform, &finisher);
    const expr_t *value =
        vertical_boundaries_resolve(graph, statement->value, kernel->box, ORDER_PARALLEL);
    loop_nest_t nest = {.box = kernel->box};
    LIST_PUSH(graph->arena, nest.stores,
              {statement->target, expr_rewrite(pool, value, point_uniform, &finisher)});
    LIST_PUSH(graph->arena, kernel->nests, nest);
    nest_extents(graph->arena, pool, &nest, &node->extents);
    node->formula = node_formula(graph, node, kernel->uniforms.items, kernel->uniforms.count);
}

/* ---- Sections ---- */

static node_list_t finish_list(graph_t *graph, node_list_t fused)
{
    node_list_t nodes = {0};
    FOR_EACH (item, fused) {
        node_t *node = *item;
        const statement_t *statement = node->statement;
        if (node->kind == NODE_KERNEL) {
            finish_kernel(graph, node, &nodes);
            continue;
        }
        node->name = statement_stage(statement);
        node->extents = statement_extents(graph->arena, &graph->program->pool, statement);
        if (node->kind == NODE_POINTS)
            finish_point_kernel(graph, node);
        else if (node->kind == NODE_CALL)
            node->formula = node_formula(graph, node, statement->call.scalars,
                                         statement->call.stage->scalar_count);
        else if (statement->value)
            node->formula = node_formula(graph, node, &statement->value, 1);
        node->prelude = finish_list(graph, node->prelude);
        node->body = finish_list(graph, node->body);
        node->otherwise = finish_list(graph, node->otherwise);
        LIST_PUSH(graph->arena, nodes, node);
    }
    return nodes;
}

void finish_section(graph_t *graph, int section)
{
    speculation_enter(graph, section);
    graph->sections[section] = finish_list(graph, graph->sections[section]);
}

void finish_kernels(graph_t *graph)
{
    finish_section(graph, SECTION_INIT);
    finish_section(graph, SECTION_TIME_BLOCK);
    finish_section(graph, SECTION_STEP);
    finish_section(graph, SECTION_REPORT);
}
