#include "halo/stale.h"

#include <stdlib.h>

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

static void add_buffers(arena_t *arena, const graph_t *graph, const node_t *node, int_list_t *list)
{
    FOR_EACH (field, node->accesses.reads)
        LIST_PUSH(arena, *list, graph->buffer_of[*field]);
    FOR_EACH (field, node->accesses.writes)
        LIST_PUSH(arena, *list, graph->buffer_of[*field]);
    const node_list_t *lists[] = {&node->prelude, &node->body, &node->otherwise};
    for (int n = 0; n < COUNT_OF(lists); n++)
        FOR_EACH (inner, *lists[n])
            add_buffers(arena, graph, *inner, list);
}

static int compare_buffers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

saved_halos_t freshness_save(arena_t *arena, const freshness_t *freshness, const node_t *node)
{
    int_list_t used = {0};
    add_buffers(arena, freshness->plan->graph, node, &used);
    if (used.count)
        qsort(used.items, (size_t)used.count, sizeof(int), compare_buffers);
    saved_halos_t saved = {0};
    FOR_EACH (buffer, used)
        if (buffer == used.items || *buffer != buffer[-1])
            LIST_PUSH(arena, saved.buffers, *buffer);
    saved.halos = ARENA_NEW(arena, fresh_halo_t, saved.buffers.count);
    for (int n = 0; n < saved.buffers.count; n++)
        saved.halos[n] = freshness->of_buffer[saved.buffers.items[n]];
    return saved;
}

void freshness_narrow(const freshness_t *freshness, saved_halos_t *saved)
{
    for (int n = 0; n < saved->buffers.count; n++) {
        const fresh_halo_t *now = &freshness->of_buffer[saved->buffers.items[n]];
        for (int side = 0; side < 9; side++) {
            requirement_t *own = &saved->halos[n].sides[side / 3][side % 3];
            if (!covers(&now->sides[side / 3][side % 3], own))
                *own = (requirement_t){0};
        }
    }
}

void freshness_trade(freshness_t *freshness, saved_halos_t *saved)
{
    for (int n = 0; n < saved->buffers.count; n++) {
        fresh_halo_t now = freshness->of_buffer[saved->buffers.items[n]];
        freshness->of_buffer[saved->buffers.items[n]] = saved->halos[n];
        saved->halos[n] = now;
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
        if (requirement->last_node < node->number || covers(fresh, requirement))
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
