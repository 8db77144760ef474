/* Array contraction. A temporary that only one kernel of sweeps uses needs no array: the kernel
 * keeps it for the few columns that it is working on, in a CPU's cache or a GPU's shared memory. */
#include "graph/passes/passes.h"

static void list_remove(int_list_t *list, int value)
{
    int kept = 0;
    FOR_EACH (item, *list)
        if (*item != value)
            list->items[kept++] = *item;
    list->count = kept;
}

static void contract(graph_t *graph, node_t *node, int field)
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

static void contract_in_section(graph_t *graph, int section)
{
    arena_t scratch = {0};
    node_list_t nodes = section_nodes(&scratch, graph, section);
    int *users = ARENA_NEW(&scratch, int, graph->fields.count);
    FOR_EACH (node, nodes) {
        FOR_EACH (field, (*node)->accesses.reads)
            users[*field]++;
        FOR_EACH (field, (*node)->accesses.writes)
            users[*field] += list_find(&(*node)->accesses.reads, *field) < 0;
    }
    int most = column_room(graph);
    FOR_EACH (node, nodes) {
        const kernel_t *kernel = &(*node)->kernel;
        if (!kernel_is_sweep(kernel) || kernel->axes != AXES_ALL)
            continue;
        for (int n = (*node)->accesses.writes.count - 1; n >= 0 && kernel->columns.count < most;
             n--) {
            int number = (*node)->accesses.writes.items[n];
            const field_t *field = &graph->fields.items[number];
            if (field->temporary && axes_plain(field->axes) == AXES_ALL && users[number] == 1)
                contract(graph, *node, number);
        }
    }
    arena_free(&scratch);
}

void keep_column_temporaries(graph_t *graph)
{
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        contract_in_section(graph, section);
}
