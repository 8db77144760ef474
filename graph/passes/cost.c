#include "graph/passes/passes.h"

#include "graph/resizable.h"
#include "graph/selects.h"
#include "graph/specialise.h"

static const double GUARD_FAILS = 0.005; /* at this part of the points of a fast region */

static int_list_t loaded_fields(arena_t *arena, const dag_t *dag)
{
    int_list_t loaded = {0};
    FOR_EACH (term, dag->terms)
        if (term->expr->op == OP_READ)
            list_include(arena, &loaded, term->expr->symbol);
    return loaded;
}

/* A second buffer is filled everywhere, even where the field does not change. */
static double nest_cost(graph_t *graph, const fusion_group_t *group, const loop_nest_t *nest,
                        const int_list_t *doubled, bool is_fast)
{
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, &graph->program->pool, &nest->stores);
    int_list_t loaded = loaded_fields(&scratch, &dag), stored = {0};
    FOR_EACH (store, nest->stores)
        if (store->field >= 0)
            LIST_PUSH(&scratch, stored, store->field);
    FOR_EACH (field, *doubled) {
        if (list_find(&stored, *field) < 0) {
            list_include(&scratch, &loaded, *field);
            LIST_PUSH(&scratch, stored, *field);
        }
    }
    memory_traffic_t traffic = {0};
    FOR_EACH (field, loaded)
        memory_traffic_add(&traffic, &graph->fields.items[*field], group->axes);
    FOR_EACH (field, stored)
        memory_traffic_add(&traffic, &graph->fields.items[*field], group->axes);
    arena_free(&scratch);
    return estimate_point(&graph->program->pool, &graph->target, nest, traffic, is_fast).cost;
}

/* The lanes beside a point on the fallback path go through that path too. */
static double fallback_points(const graph_t *graph, axes_t axes, box_t fast, box_t all)
{
    const domain_t *domain = &graph->program->domain;
    int lanes = min_int(device_lanes(&graph->target), range_count(all.along[AXIS_I]) / 16);
    range_t row = all.along[AXIS_I];
    fast.along[AXIS_I] = range_intersect(
        fast.along[AXIS_I], range_make(row.begin + (fast.along[AXIS_I].begin > row.begin) * lanes,
                                       row.end - (fast.along[AXIS_I].end < row.end) * lanes, 1));
    return region_weight(domain, axes, all, all) - region_weight(domain, axes, fast, all);
}

double group_cost(graph_t *graph, const fusion_group_t *group, const bool *kept)
{
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    box_t whole = domain_points(pool->domain, group->axes);
    loop_nest_t nest = phase_nest(&scratch, group->phases.items, kept);
    double cost = 0;
    if (nest.stores.count) {
        double_buffering_t doubled = phase_double_buffer(&scratch, graph, group, &nest);
        selects_sink(pool, &nest.stores);
        nest = graph->target.gpu ? nest_specialise_unshifted(&scratch, pool, &nest)
                                 : nest_specialise(&scratch, pool, &nest, nest.box);
        loop_nest_t fast = nest_specialise(&scratch, pool, &nest, nest_fast_region(pool, &nest));
        fast = speculate_nest(&scratch, graph, &fast);
        double points = region_weight(pool->domain, group->axes, fast.box, nest.box),
               fallback = fallback_points(graph, group->axes, fast.box, nest.box);
        cost = launch_cost(&graph->target, region_weight(pool->domain, group->axes, whole, whole)) +
               points * nest_cost(graph, group, &fast, &doubled.fields, true);
        fallback += fast.guard ? GUARD_FAILS * points : 0;
        if (fallback > 0)
            cost += fallback * nest_cost(graph, group, &nest, &doubled.fields, false);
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
        size.fields += loaded_fields(&scratch, &dag).count;
        FOR_EACH (term, dag.terms)
            if (term->expr->op == OP_READ || term->expr->path)
                size.halo =
                    max_int(size.halo, domain_distance(&graph->program->domain, term->expr->offset,
                                                       term->expr->path));
    }
    arena_free(&scratch);
    return size;
}

int column_room(const graph_t *graph)
{
    /* For one column. A GPU needs room for several warps, and a CPU for a row of vectors. */
    enum { GPU_COLUMN_BYTES = 2304, CPU_COLUMN_BYTES = 16384 };
    int shared = target_shared_bytes(&graph->target, 1);
    int room = graph->target.gpu ? min_int(GPU_COLUMN_BYTES, shared / WARP) : CPU_COLUMN_BYTES;
    return room / (int)sizeof(double) / domain_size(&graph->program->domain, AXES_ALL, AXIS_K);
}
