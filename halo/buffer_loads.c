#include "halo/buffer_loads.h"

#include <stdlib.h>

static void note_level(const plan_t *plan, int field, int end, loads_t *loads)
{
    int set = plan_swap_set(plan, field);
    if (set >= 0)
        loads[set].levels = max_int(loads[set].levels, end);
}

/* Loads are clamped to their field's levels, but for those that a GPU's sweeps make ahead. */
static void note_levels(const plan_t *plan, const kernel_t *kernel, loads_t *loads)
{
    FOR_EACH (nest, kernel->nests)
        FOR_EACH (store, nest->stores)
            note_level(plan, store->field, nest->box.along[AXIS_K].end, loads);
    FOR_EACH (field, kernel->fields)
        if (plan->target.gpu && kernel_is_sweep(kernel))
            note_level(plan, *field, plan->decomp->domain->size[AXIS_K], loads);
}

static void note_other_uses(const plan_t *plan, const node_t *node, loads_t *loads)
{
    FOR_EACH (requirement, plan->requirements[node->number])
        loads[plan_swap_set(plan, requirement->field)].leave_columns = true;
    const int_list_t *used[] = {&node->accesses.reads, &node->accesses.writes};
    for (int n = 0; n < COUNT_OF(used) && node->kind != NODE_KERNEL && node->kind != NODE_CALL; n++)
        FOR_EACH (field, *used[n])
            if (plan_swap_set(plan, *field) >= 0)
                loads[plan_swap_set(plan, *field)].leave_columns = true;
}

loads_t *find_buffer_loads(arena_t *arena, const plan_t *plan)
{
    const graph_t *graph = plan->graph;
    loads_t *loads = ARENA_NEW(arena, loads_t, graph->buffers.count);
    for (int buffer = 0; buffer < graph->buffers.count; buffer++)
        loads[buffer].points[AXIS_I] = loads[buffer].points[AXIS_J] = range_make(0, 0, 1);
    extent_list_t all = plan_loads(arena, plan);
    FOR_EACH (load, all) {
        int set = plan_swap_set(plan, load->field);
        for (int axis = AXIS_I; axis <= AXIS_J && set >= 0; axis++) {
            int offset = load->offset[axis], *depth = &loads[set].depth[axis][offset > 0];
            *depth = max_int(*depth, abs(offset));
            loads[set].leave_columns |= offset != 0;
            loads[set].points[axis] =
                range_hull(loads[set].points[axis], range_shift(load->box.along[axis], offset));
        }
    }
    FOR_EACH (node, graph->nodes) {
        note_levels(plan, &(*node)->kernel, loads);
        note_other_uses(plan, *node, loads);
    }
    return loads;
}
