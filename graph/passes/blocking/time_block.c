/* The nodes of a time block. In their order, they are its records, its kernel, the patches, the
 * swaps of all its turns, and the assignments to scalars. All before the swaps read the fields as
 * they were at its start. If it has left out branches, an `if` stands around them all. */
#include "graph/passes/blocking/blocking.h"

enum { MOST_PATCHES = 8 }; /* each is compiled by itself */

typedef LIST(box_t) box_list_t;

node_t *node_create(graph_t *graph, node_kind_t kind, statement_t statement)
{
    node_t *node = ARENA_NEW(graph->arena, node_t, 1);
    *node =
        (node_t){kind, .statement = arena_copy(graph->arena, &statement, sizeof(statement)),
                 .accesses = statement_accesses(graph->arena, &graph->program->pool, &statement)};
    return node;
}

static node_t *add_node(graph_t *graph, node_list_t *nodes, node_kind_t kind, statement_t statement)
{
    node_t *node = node_create(graph, kind, statement);
    LIST_PUSH(graph->arena, *nodes, node);
    return node;
}

/* Gives the list for the nodes that depend on the condition, which may be NULL. */
static node_list_t *add_if(graph_t *graph, node_list_t *nodes, const expr_t *condition,
                           const statement_t *origin)
{
    return condition ? &add_node(graph, nodes, NODE_IF,
                                 (statement_t){STATEMENT_IF, origin->at, origin->stage,
                                               .value = condition})
                            ->body
                     : nodes;
}

static void add_record(const unroller_t *unroller, const sampling_t *sampling, node_list_t *nodes)
{
    statement_t record = sampling->statement;
    nodes = add_if(unroller->graph, nodes, record.mask, &record);
    record.mask = NULL;
    add_node(unroller->graph, nodes, NODE_POINTS, record)->steps_ahead =
        unroller->turn->is_step ? sampling->turn : 0;
}

/* All the values are of the old scalars, so with several, each goes by way of a new one. */
static void add_scalars(const unroller_t *unroller, node_list_t *nodes)
{
    graph_t *graph = unroller->graph;
    statement_list_t copies = {0};
    FOR_EACH (update, unroller->scalars) {
        statement_t assignment = *update->statement;
        assignment.value = update->value;
        if (update != &unroller->scalars.items[unroller->scalars.count - 1]) {
            statement_t copy = assignment;
            assignment.target =
                graph_add_scalar(graph, arena_format(graph->arena, "%s_new",
                                                     graph->scalars.items[copy.target].name));
            copy.value = expr_scalar(&graph->program->pool, assignment.target);
            LIST_PUSH(graph->arena, copies, copy);
        }
        add_node(graph, nodes, NODE_SCALAR, assignment);
    }
    FOR_EACH (copy, copies)
        add_node(graph, nodes, NODE_SCALAR, *copy);
}

/* Gives the kernel's phase, which has no outputs yet. */
static phase_t *add_kernel(graph_t *graph, node_list_t *nodes, const fusion_group_t *model,
                           bool is_patch)
{
    fusion_group_t *group = group_copy(graph->arena, model);
    group->is_patch = is_patch;
    group->phases.items->outputs.count = 0;
    add_node(graph, nodes, NODE_KERNEL, *group->statements.items[0])->group = group;
    return group->phases.items;
}

/* ---- Patches ---- */

static box_t widen(const domain_t *domain, axes_t axes, region_t region, const reach_t *reach)
{
    box_t box = domain_points(domain, axes);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        range_t range = region.along[axis];
        range = range_make(range.begin - reach->along[axis], range.end + reach->along[axis], 1);
        if (!domain->periodic[axis] || range_covers(box.along[axis], range))
            box.along[axis] = range_intersect(box.along[axis], range);
    }
    return box;
}

/* Keeps the boxes disjoint, by joining those that meet. */
static void add_box(arena_t *arena, box_list_t *boxes, box_t box)
{
    for (int n = 0; n < boxes->count; n++) {
        if (!region_is_empty(region_intersect(boxes->items[n], box))) {
            box = region_hull(boxes->items[n], box);
            boxes->items[n] = boxes->items[--boxes->count];
            n = -1;
        }
    }
    LIST_PUSH(arena, *boxes, box);
}

/* The boxes outside which the local assignments make no difference to these outputs. */
static box_list_t find_patches(const unroller_t *unroller, const phase_t *stored)
{
    graph_t *graph = unroller->graph;
    reach_t furthest = {0};
    FOR_EACH (output, stored->outputs) {
        const reach_t *reach = &unroller->reaches[output->field];
        furthest.reached |= reach->reached;
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            furthest.along[axis] = max_int(furthest.along[axis], reach->along[axis]);
    }
    box_list_t boxes = {0};
    FOR_EACH (statement, unroller->turn->statements)
        if (furthest.reached && assignment_is_local(graph, statement))
            add_box(
                graph->arena, &boxes,
                widen(&graph->program->domain, unroller->all->axes, statement->region, &furthest));
    return boxes;
}

static const expr_t *bulk_value(const unroller_t *unroller, int field)
{
    graph_t *graph = unroller->graph;
    const output_t *output = phase_find_output(unroller->bulk->phases.items, field);
    return output ? output->value
                  : expr_read(&graph->program->pool, field, &graph->fields.items[field]);
}

/* The patches come after the kernel and read the old fields, so all store in second buffers. */
static void add_patched_kernel(unroller_t *unroller, const phase_t *stored, const box_list_t *boxes,
                               node_list_t *nodes)
{
    graph_t *graph = unroller->graph;
    int *second = unroller->second_buffer;
    phase_t *bulk = add_kernel(graph, nodes, unroller->bulk, false);
    FOR_EACH (output, stored->outputs) {
        int field = output->field;
        second[field] =
            second[field] ? second[field] : graph_add_temporary_like(graph, field, "new");
        LIST_PUSH(graph->arena, bulk->outputs,
                  {second[field], bulk_value(unroller, field),
                   domain_points(&graph->program->domain, graph->fields.items[field].axes)});
    }
    FOR_EACH (box, *boxes) {
        phase_t *patch = add_kernel(graph, nodes, unroller->all, true);
        FOR_EACH (output, stored->outputs)
            if (unroller->reaches[output->field].reached)
                LIST_PUSH(graph->arena, patch->outputs,
                          {second[output->field], output->value, *box});
    }
    const statement_t *first = unroller->all->statements.items[0];
    FOR_EACH (output, stored->outputs)
        add_node(graph, nodes, NODE_SWAP,
                 (statement_t){STATEMENT_SWAP, first->at, first->stage, output->field,
                               .source = second[output->field]});
}

node_list_t time_block_nodes(unroller_t *unroller, const int_list_t *skipped)
{
    graph_t *graph = unroller->graph;
    node_list_t block = {0};
    phase_t stored = {.order = ORDER_PARALLEL};
    FOR_EACH (output, unroller->all->phases.items->outputs)
        if (turn_hands_on(graph, unroller->turn, output->field) &&
            list_find(skipped, output->field) < 0)
            LIST_PUSH(graph->arena, stored.outputs, *output);
    if (!stored.outputs.count)
        return block;

    node_list_t *nodes = add_if(graph, &block, unroller->assumption, unroller->turn->predicted);
    FOR_EACH (sampling, unroller->samplings)
        add_record(unroller, sampling, nodes);
    box_list_t patches = find_patches(unroller, &stored);
    if (patches.count && patches.count <= MOST_PATCHES)
        add_patched_kernel(unroller, &stored, &patches, nodes);
    else
        *add_kernel(graph, nodes, unroller->all, false) = stored;
    for (int turn = 0; turn < unroller->count; turn++)
        FOR_EACH (statement, unroller->turn->statements)
            if (statement->kind == STATEMENT_SWAP)
                add_node(graph, nodes, NODE_SWAP, *statement);
    add_scalars(unroller, nodes);
    return block;
}
