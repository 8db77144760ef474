#include "halo/stale.h"

/* What is fresh of a buffer's halo. A side with no depth is stale. */
typedef struct fresh_halo {
    requirement_t sides[3][3];
} fresh_halo_t;

freshness_t freshness_create(arena_t *arena, const plan_t *plan)
{
    return (freshness_t){plan, ARENA_NEW(arena, fresh_halo_t, plan->graph->buffers.count)};
}

freshness_t freshness_copy(arena_t *arena, const freshness_t *freshness)
{
    size_t size = sizeof(fresh_halo_t) * (size_t)freshness->plan->graph->buffers.count;
    return (freshness_t){freshness->plan, arena_copy(arena, freshness->of_buffer, size)};
}

static fresh_halo_t *halo_of(const freshness_t *freshness, int field)
{
    return &freshness->of_buffer[freshness->plan->graph->buffer_of[field]];
}

static requirement_t *side_of(const freshness_t *freshness, const requirement_t *requirement)
{
    return &halo_of(freshness, requirement->field)
                ->sides[requirement->side[AXIS_I] + 1][requirement->side[AXIS_J] + 1];
}

static bool covers(const requirement_t *fresh, const requirement_t *requirement)
{
    return fresh->depth[AXIS_I] >= requirement->depth[AXIS_I] &&
           fresh->depth[AXIS_J] >= requirement->depth[AXIS_J] &&
           !(requirement->rings & ~fresh->rings) &&
           region_covers(fresh->points, requirement->points) &&
           region_covers(fresh->readers, requirement->readers);
}

void freshness_meet(freshness_t *freshness, const freshness_t *other)
{
    for (int buffer = 0; buffer < freshness->plan->graph->buffers.count; buffer++) {
        for (int side = 0; side < 9; side++) {
            requirement_t *own = &freshness->of_buffer[buffer].sides[side / 3][side % 3];
            if (!covers(&other->of_buffer[buffer].sides[side / 3][side % 3], own))
                *own = (requirement_t){0};
        }
    }
}

void freshness_before(freshness_t *freshness, const node_t *node, arena_t *arena,
                      requirement_list_t *exchange)
{
    bool stale = false;
    FOR_EACH (requirement, freshness->plan->requirements[node->number])
        stale |= !covers(side_of(freshness, requirement), requirement);
    exchange->count = 0;
    if (!stale)
        return;
    FOR_EACH (requirement, freshness->plan->due[node->number]) {
        requirement_t *fresh = side_of(freshness, requirement), wider = *requirement;
        if (covers(fresh, requirement))
            continue;

        /* If no step writes the field, what is fresh only grows, so its exchanges soon end. */
        if (!freshness->plan->changes[requirement->field])
            requirement_widen(&wider, fresh);
        *fresh = wider;
        LIST_PUSH(arena, *exchange, wider);
    }
}

void freshness_spoil(freshness_t *freshness, int field)
{
    *halo_of(freshness, field) = (fresh_halo_t){0};
}

void freshness_after(freshness_t *freshness, const node_t *node)
{
    const int *written = node->accesses.writes.items;
    const field_t *fields = freshness->plan->graph->fields.items;

    /* A halo moves with its buffer, but past an edge it holds what the old name's rule gave. */
    if (node->kind == NODE_SWAP && field_same_rules(&fields[written[0]], &fields[written[1]])) {
        fresh_halo_t first = *halo_of(freshness, written[0]);
        *halo_of(freshness, written[0]) = *halo_of(freshness, written[1]);
        *halo_of(freshness, written[1]) = first;
        return;
    }
    FOR_EACH (field, node->accesses.writes)
        freshness_spoil(freshness, *field);
}
