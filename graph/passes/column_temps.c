/* Array contraction. A temporary that only one kernel of sweeps uses needs no array: the kernel
 * keeps it for the few columns that it is working on, in a CPU's cache or a GPU's shared memory. If
 * it is only carried from one level to the next, as a flux is, it needs just one level of those,
 * which a GPU has in a register. */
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

/* What a nest's reads of a field come to. */
typedef enum { READS_NONE, READS_LAST_LEVEL, READS_OTHERWISE } reads_t;

static reads_t reads_of(const dag_t *dag, int field, int direction)
{
    reads_t reads = READS_NONE;
    FOR_EACH (term, dag->terms) {
        const expr_t *read = term->expr;
        if (read->op != OP_READ || read->symbol != field)
            continue;
        if (read->fixed_level || read->looked_up || read->offset[AXIS_K] != -direction)
            return READS_OTHERWISE;
        reads = READS_LAST_LEVEL;
    }
    return reads;
}

/* Whether each read finds the latest store. One before any store has no meaning. */
static bool is_carried(const kernel_t *kernel, const dag_t *dags, int field)
{
    bool stored = false;
    int latest = 0;
    FOR_EACH (nest, kernel->nests) {
        range_t levels = nest->box.along[AXIS_K];
        int direction = nest->order == ORDER_FORWARD ? 1 : -1;
        int first = direction > 0 ? levels.begin : levels.end - 1;
        bool stores = nest_stores(nest, field);
        reads_t reads = reads_of(&dags[nest - kernel->nests.items], field, direction);
        if (reads == READS_OTHERWISE ||
            (reads == READS_LAST_LEVEL &&
             ((stored && latest != first - direction) || (!stores && range_count(levels) > 1))))
            return false;
        stored |= stores;
        latest = stores ? first + direction * (range_count(levels) - 1) : latest;
    }
    return true;
}

static void contract_in_kernel(arena_t *scratch, graph_t *graph, node_t *node, const int *users)
{
    kernel_t *kernel = &node->kernel;
    dag_t *dags = ARENA_NEW(scratch, dag_t, kernel->nests.count);
    for (int n = 0; n < kernel->nests.count; n++)
        dags[n] = stores_dag(scratch, &graph->program->pool, &kernel->nests.items[n].stores);
    int_list_t whole = {0};
    for (int n = node->accesses.writes.count - 1; n >= 0; n--) {
        int number = node->accesses.writes.items[n];
        const field_t *field = &graph->fields.items[number];
        if (!field->temporary || axes_plain(field->axes) != AXES_ALL || users[number] != 1)
            continue;
        if (is_carried(kernel, dags, number))
            contract(graph, node, number);
        else
            LIST_PUSH(scratch, whole, number);
    }
    kernel->carried = kernel->columns.count;
    for (int n = 0; n < min_int(whole.count, column_room(graph)); n++)
        contract(graph, node, whole.items[n]);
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
    FOR_EACH (node, nodes)
        if (kernel_is_sweep(&(*node)->kernel) && (*node)->kernel.axes == AXES_ALL)
            contract_in_kernel(&scratch, graph, *node, users);
    arena_free(&scratch);
}

void keep_column_temporaries(graph_t *graph)
{
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        contract_in_section(graph, section);
}
