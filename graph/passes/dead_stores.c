/* Dead-store elimination. A temporary is stored only if some node loads it for the sake of a store
 * that is itself needed. After fusion most are not, as their readers have their expressions. */
#include "graph/passes/passes.h"

/* Keeps the fields that the node loads for those already kept. False if none of them is new. */
static bool keep_loads(graph_t *graph, const node_t *node, bool *kept)
{
    arena_t scratch = {0};
    extent_list_t extents = {0};
    for (int n = 0; node->group && n < node->group->phases.count; n++) {
        loop_nest_t nest = phase_nest(&scratch, &node->group->phases.items[n], kept);
        nest_extents(&scratch, &graph->program->pool, &nest, &extents);
    }
    for (int n = 0; !node->group && n < node->accesses.reads.count; n++)
        LIST_PUSH(&scratch, extents, {.field = node->accesses.reads.items[n]});
    bool changed = false;
    FOR_EACH (extent, extents) {
        changed |= !kept[extent->field];
        kept[extent->field] = true;
    }
    arena_free(&scratch);
    return changed;
}

bool *find_lasting_fields(arena_t *arena, const graph_t *graph)
{
    bool *lasting = graph_lasting_fields(arena, graph);
    FOR_EACH (field, graph->work_fields)
        lasting[*field] = false;
    return lasting;
}

bool *find_kept_fields(arena_t *arena, graph_t *graph, int section)
{
    bool *kept = find_lasting_fields(arena, graph);
    node_list_t nodes = section_nodes(arena, graph, section);
    for (bool changed = true; changed;) {
        changed = false;
        for (int n = nodes.count - 1; n >= 0; n--)
            changed |= keep_loads(graph, nodes.items[n], kept);
    }
    return kept;
}

bool *eliminate_dead_stores_in(graph_t *graph, int section)
{
    bool *kept = find_kept_fields(graph->arena, graph, section);
    node_list_t nodes = section_nodes(graph->arena, graph, section);
    FOR_EACH (node, nodes)
        if ((*node)->group)
            (*node)->group->kept = kept;
    return kept;
}

void eliminate_dead_stores(graph_t *graph)
{
    for (int section = 0; section < SECTION_COUNT; section++)
        eliminate_dead_stores_in(graph, section);
}
