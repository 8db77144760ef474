#include "graph/passes/column_temps.h"

/* Of one column. A GPU needs room for several warps, and a CPU for a row of vectors in its cache.
 */
enum { GPU_COLUMN_BYTES = 2304, CPU_COLUMN_BYTES = 16384 };

static void list_remove(int_list_t *list, int value)
{
    int kept = 0;
    FOR_EACH (item, *list)
        if (*item != value)
            list->items[kept++] = *item;
    list->count = kept;
}

static void keep_on_chip(graph_t *graph, node_t *node, int field)
{
    LIST_PUSH(graph->arena, node->kernel.columns, field);
    list_remove(&node->kernel.fields, field);
    list_remove(&node->accesses.reads, field);
    list_remove(&node->accesses.writes, field);
    int kept = 0;
    FOR_EACH (extent, node->extents)
        if (extent->field != field)
            node->extents.items[kept++] = *extent;
    node->extents.count = kept;
}

static int column_room(const target_t *target)
{
    int shared = target_shared_bytes(target, 1);
    return target->gpu ? min_int(GPU_COLUMN_BYTES, shared / WARP) : CPU_COLUMN_BYTES;
}

void column_temps_find(graph_t *graph, int first, int end)
{
    arena_t scratch = {0};
    int *users = ARENA_NEW(&scratch, int, graph->fields.count);
    for (int n = first; n < end; n++) {
        const accesses_t *accesses = &graph->nodes.items[n]->accesses;
        FOR_EACH (field, accesses->reads)
            users[*field]++;
        FOR_EACH (field, accesses->writes)
            users[*field] += list_find(&accesses->reads, *field) < 0;
    }
    for (int n = first; n < end; n++) {
        node_t *node = graph->nodes.items[n];
        if (!kernel_is_sweep(&node->kernel) || node->kernel.axes != AXES_ALL)
            continue;
        int64_t room = column_room(&graph->target);
        for (int place = node->accesses.writes.count - 1; place >= 0; place--) {
            int number = node->accesses.writes.items[place];
            const field_t *field = &graph->fields.items[number];
            int64_t bytes = (int64_t)sizeof(double) * graph->program->domain.size[AXIS_K];
            if (field->temporary && field->axes == AXES_ALL && users[number] == 1 &&
                bytes <= room) {
                room -= bytes;
                keep_on_chip(graph, node, number);
            }
        }
    }
    arena_free(&scratch);
}
