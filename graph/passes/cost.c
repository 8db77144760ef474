#include "graph/passes/cost.h"

#include <math.h>
#include <stdlib.h>

#include "graph/passes/speculate.h"
#include "graph/resizable.h"
#include "graph/specialise.h"
#include "stencils/connectivity.h"
#include "stencils/generator/reuse.h"

enum { KERNEL_BYTES = 2 }; /* per point of the grid: the price of one more task */

static const double WRONG_GUESSES = 0.005; /* of the points of a core with a guard */

static double field_bytes(const graph_t *graph, const draft_t *draft, int number)
{
    const field_t *field = &graph->fields.items[number];
    bool as_large = (field->axes & AXES_ALL) == (draft->axes & AXES_ALL);
    return as_large ? type_size(field->type) : 1; /* a smaller one stays cached */
}

static double point_cost(graph_t *graph, const draft_t *draft, const pass_t *pass, bool layered)
{
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    walk_t walk = stores_walk(&scratch, pool, &pass->stores);
    int_list_t loaded = {0};
    FOR_EACH (term, walk.terms)
        if (term->expr->op == OP_READ)
            list_include(&scratch, &loaded, term->expr->symbol);
    double bytes = 0;
    FOR_EACH (field, loaded)
        bytes += field_bytes(graph, draft, *field);
    FOR_EACH (store, pass->stores)
        bytes += field_bytes(graph, draft, store->field);
    layering_t layering = layers_find(&scratch, pool, pass, layered ? LAYER_PRICE : 0);
    double arithmetic = (double)layering_cost(pool, &layering) / OPERATIONS_PER_BYTE;
    arena_free(&scratch);
    return layered ? hypot(bytes, arithmetic) : bytes + arithmetic;
}

static double cost_of(graph_t *graph, const draft_t *draft, const bool *kept, bool layered)
{
    arena_t scratch = {0};
    expr_pool_t *pool = &graph->program->pool;
    box_t whole = region_whole(pool->grid, draft->axes);
    double cost = KERNEL_BYTES * region_weight(pool->grid, draft->axes, whole, whole);
    pass_t pass = phase_pass(&scratch, draft->phases.items, kept);
    if (pass.stores.count) {
        int_list_t hazards = phase_hazards(&scratch, graph, draft->phases.items, &pass);
        pass = pass_specialise(&scratch, pool, &pass, hazards.count ? whole : pass.box);
        pass_t core = pass_specialise(&scratch, pool, &pass, pass_bulk(pool, &pass));
        core = guess_pass(&scratch, graph, &core);
        double points = region_weight(pool->grid, draft->axes, core.box, pass.box),
               rim = region_weight(pool->grid, draft->axes, pass.box, pass.box) - points;
        cost += points * point_cost(graph, draft, &core, layered);
        rim += core.guard ? WRONG_GUESSES * points : 0;
        if (rim > 0)
            cost += rim * point_cost(graph, draft, &pass, false);

        /* A second buffer is filled everywhere, even where the field does not change. */
        FOR_EACH (store, core.stores)
            if (list_find(&hazards, store->field) >= 0)
                hazards.items[list_find(&hazards, store->field)] = -1;
        FOR_EACH (field, hazards)
            if (*field >= 0)
                cost += 2 * points * field_bytes(graph, draft, *field);
    }
    arena_free(&scratch);
    return cost;
}

double cost_inlined(graph_t *graph, const draft_t *draft, const bool *kept)
{
    return cost_of(graph, draft, kept, false);
}

double cost_layered(graph_t *graph, const draft_t *draft, const bool *kept)
{
    return cost_of(graph, draft, kept, true);
}

draft_size_t draft_size(graph_t *graph, const draft_t *draft)
{
    arena_t scratch = {0};
    draft_size_t size = {0};
    FOR_EACH (phase, draft->phases) {
        pass_t pass = phase_pass(&scratch, phase, NULL);
        walk_t walk = stores_walk(&scratch, &graph->program->pool, &pass.stores);
        size.terms += walk.terms.count;
        FOR_EACH (term, walk.terms) {
            const expr_t *read = term->expr;
            for (int axis = AXIS_I; axis <= AXIS_J && read->op == OP_READ; axis++)
                size.reach = max_int(size.reach, abs(read->offset[axis]));
            if (read->path)
                size.reach = max_int(size.reach,
                                     graph->program->grid.topology->paths.items[read->path].length);
        }
    }
    arena_free(&scratch);
    return size;
}
