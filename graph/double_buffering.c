/* Double buffering: which of a fusion group's stores go to second buffers, and which of its copies
 * become swaps. fusion_group.h says why. */
#include "graph/fusion_group.h"

#include "graph/access.h"
#include "graph/resizable.h"

/* The fields that the nest cannot store in place, as other points still read them. */
static int_list_t phase_hazards(arena_t *arena, graph_t *graph, const phase_t *phase,
                                const loop_nest_t *nest)
{
    int_list_t hazards = {0};
    extent_list_t extents = {0};
    nest_extents(arena, &graph->program->pool, nest, &extents);
    FOR_EACH (store, nest->stores) {
        box_t changed = phase_find_output(phase, store->field)->changed;
        FOR_EACH (extent, extents) {
            bool shifted = extent->fixed_level || extent->any_level || extent->offset[AXIS_I] ||
                           extent->offset[AXIS_J] || extent->offset[AXIS_K] || extent->path;
            if (extent->field == store->field && shifted &&
                !region_is_empty(region_intersect(extent_points(graph, extent), changed)))
                list_include(arena, &hazards, store->field);
        }
    }
    return hazards;
}

/* The field that a store only copies, as it was before the nest; or -1. */
static int copied_field(const graph_t *graph, const store_t *store)
{
    if (store->field < 0)
        return -1;
    const field_t *fields = graph->fields.items, *target = &fields[store->field];
    box_t points = domain_points(&graph->program->domain, target->axes);
    const expr_t *value = store->value;
    for (const expr_t *test; value->op == OP_SELECT; value = value->operands[1]) {
        test = value->operands[0];
        if (test->op != OP_INSIDE || expr_is_shifted(test) ||
            !range_covers(test->range, points.along[test->symbol]))
            break;
    }
    bool copies = value->op == OP_READ && !expr_is_shifted(value) &&
                  value->symbol != store->field && fields[value->symbol].type == target->type &&
                  fields[value->symbol].axes == target->axes;
    return copies ? value->symbol : -1;
}

/* A store that is still to be made, with the field that it copies or -1. */
typedef struct pending {
    store_t store;
    int source;
    bool is_swap, is_doubled;
} pending_t;

/* Turns a copy of `source` into a swap, and gives its target; or -1. */
static int take_copy(pending_t *stores, int count, int source)
{
    for (pending_t *copy = stores; copy < stores + count; copy++) {
        if (copy->source == source && !copy->is_swap && !copy->is_doubled) {
            copy->is_swap = true;
            return copy->store.field;
        }
    }
    return -1;
}

/* A second buffer must be filled at every point, and it takes a host's field out of its array. */
static bool gains_by_swap(const graph_t *graph, const fusion_group_t *group, int field)
{
    const domain_t *domain = &graph->program->domain;
    box_t whole = domain_points(domain, group->axes),
          changed = phase_find_output(group->phases.items, field)->changed;
    return !graph->target.host_arrays && 2 * region_weight(domain, group->axes, changed, changed) >
                                             region_weight(domain, group->axes, whole, whole);
}

double_buffering_t phase_double_buffer(arena_t *arena, graph_t *graph, const fusion_group_t *group,
                                       loop_nest_t *nest)
{
    int_list_t hazards = phase_hazards(arena, graph, group->phases.items, nest);
    int count = nest->stores.count;
    pending_t *stores = ARENA_NEW(arena, pending_t, count);
    for (int n = 0; n < count; n++)
        stores[n] = (pending_t){nest->stores.items[n],
                                .source = copied_field(graph, &nest->stores.items[n])};
    double_buffering_t doubled = {.heirs = ARENA_NEW(arena, int_list_t, count)};
    for (int n = 0; n < 2 * count; n++) { /* copies come last, as they may yet become swaps */
        pending_t *own = &stores[n % count];
        int field = own->store.field;
        bool hazard = list_find(&hazards, field) >= 0;
        if (field < 0 || own->is_swap || (own->source >= 0) != (n >= count) ||
            !(hazard || gains_by_swap(graph, group, field)))
            continue;
        int_list_t *heirs = &doubled.heirs[doubled.fields.count];
        own->is_doubled = true;
        for (int heir = field; (heir = take_copy(stores, count, heir)) >= 0;)
            LIST_PUSH(arena, *heirs, heir);
        own->is_doubled = hazard || heirs->count;
        if (own->is_doubled)
            LIST_PUSH(arena, doubled.fields, field);
    }
    nest->stores.count = 0;
    for (int n = 0; n < count; n++)
        if (!stores[n].is_swap)
            LIST_PUSH(arena, nest->stores, stores[n].store);
    FOR_EACH (field, doubled.fields)
        nest->box = region_hull(
            nest->box, domain_points(&graph->program->domain, graph->fields.items[*field].axes));
    return doubled;
}
