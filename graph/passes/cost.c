/* The cost model of fusion and temporal blocking. It weighs memory traffic against arithmetic, as a
 * roofline model does, and gives a kernel's time as the bytes that memory would move meanwhile. */
#include "graph/passes/passes.h"

#include <math.h>

#include "graph/resizable.h"
#include "graph/specialise.h"
#include "stencils/generator/reuse.h"

enum { KERNEL_BYTES = 2 }; /* per point of the grid: the price of one more task */

static const double GUARD_FAILS = 0.005; /* at this part of the points of a fast region */

static double field_bytes(const graph_t *graph, const fusion_group_t *group, int number)
{
    if (number < 0) /* a reduction */
        return 0;
    const field_t *field = &graph->fields.items[number];
    bool as_large = (field->axes & AXES_ALL) == (group->axes & AXES_ALL);
    return as_large ? type_size(field->type) : 1; /* a smaller one stays cached */
}

static double point_cost(graph_t *graph, const fusion_group_t *group, const loop_nest_t *nest,
                         bool reusing)
{
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    int_list_t loaded = {0};
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ)
            list_include(&scratch, &loaded, term->expr->symbol);
    double bytes = 0;
    FOR_EACH (field, loaded)
        bytes += field_bytes(graph, group, *field);
    FOR_EACH (store, nest->stores)
        bytes += field_bytes(graph, group, store->field);
    reuse_t reuse = reuse_find(&scratch, pool, nest, reusing ? REUSE_PRICE : 0);
    double arithmetic = (double)reuse_cost(pool, &reuse) / OPERATIONS_PER_BYTE;
    arena_free(&scratch);
    return reusing ? hypot(bytes, arithmetic) : bytes + arithmetic;
}

double group_cost(graph_t *graph, const fusion_group_t *group, const bool *kept, bool reusing)
{
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    box_t whole = domain_points(pool->domain, group->axes);
    double cost = KERNEL_BYTES * region_weight(pool->domain, group->axes, whole, whole);
    loop_nest_t nest = phase_nest(&scratch, group->phases.items, kept);
    if (nest.stores.count) {
        int_list_t hazards = phase_hazards(&scratch, graph, group->phases.items, &nest);
        nest = nest_specialise(&scratch, pool, &nest, hazards.count ? whole : nest.box);
        loop_nest_t fast = nest_specialise(&scratch, pool, &nest, nest_fast_region(pool, &nest));
        fast = speculate_nest(&scratch, graph, &fast);
        double points = region_weight(pool->domain, group->axes, fast.box, nest.box),
               fallback = region_weight(pool->domain, group->axes, nest.box, nest.box) - points;
        cost += points * point_cost(graph, group, &fast, reusing);
        fallback += fast.guard ? GUARD_FAILS * points : 0;
        if (fallback > 0)
            cost += fallback * point_cost(graph, group, &nest, false);

        /* A second buffer is filled everywhere, even where the field does not change. */
        FOR_EACH (field, hazards)
            if (!nest_stores(&fast, *field))
                cost += 2 * points * field_bytes(graph, group, *field);
    }
    arena_free(&scratch);
    return cost;
}

group_size_t group_size(graph_t *graph, const fusion_group_t *group)
{
    arena_t scratch = {0};
    group_size_t size = {0};
    FOR_EACH (phase, group->phases) {
        loop_nest_t nest = phase_nest(&scratch, phase, NULL);
        dag_t dag = stores_dag(&scratch, &graph->program->pool, &nest.stores);
        size.terms += dag.terms.count;
        FOR_EACH (term, dag.terms)
            if (term->expr->op == OP_READ || term->expr->path)
                size.halo =
                    max_int(size.halo, domain_distance(&graph->program->domain, term->expr->offset,
                                                       term->expr->path));
    }
    arena_free(&scratch);
    return size;
}
