#include "runtime/calls/footprint.h"

#include "stencils/device/launch.h"

static void include_box(box_t *hull, region_t region, const domain_t *domain, const field_t *field)
{
    region =
        region_intersect(region_project(region, field->axes), domain_points(domain, field->axes));
    *hull = region_hull(*hull, region);
}

static void add_assigned(const program_t *program, const statement_list_t *statements, box_t *boxes)
{
    const field_t *fields = program->fields.items;
    FOR_EACH (statement, *statements) {
        int target = statement->target, source = statement->source;
        if (statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_SPREAD)
            include_box(&boxes[target], statement->region, &program->domain, &fields[target]);
        if (statement->kind == STATEMENT_SWAP)
            boxes[target] = boxes[source] = domain_points(&program->domain, fields[target].axes);
        add_assigned(program, &statement->prelude, boxes);
        add_assigned(program, &statement->body, boxes);
        add_assigned(program, &statement->otherwise, boxes);
    }
}

box_t *find_assigned_boxes(arena_t *arena, const program_t *program)
{
    box_t *boxes = ARENA_NEW(arena, box_t, program->fields.count);
    for (int field = 0; field < program->fields.count; field++)
        boxes[field] = region_nothing();
    add_assigned(program, &program->sections[SECTION_STEP], boxes);
    return boxes;
}

/* The generators clamp a load to the field's levels. */
static box_t loaded_by(const domain_t *domain, axes_t axes, const expr_t *read, box_t box)
{
    int levels = domain_size(domain, axes, AXIS_K);
    if (read->fixed_level)
        box.along[AXIS_K] = range_make(0, 1, 1);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        box.along[axis] = range_shift(box.along[axis], read->offset[axis]);
    range_t *along_k = &box.along[AXIS_K];
    *along_k = read->looked_up || domain->periodic[AXIS_K]
                   ? range_make(0, levels, 1)
                   : range_make(sd_level(along_k->begin, levels),
                                sd_level(along_k->end - 1, levels) + 1, 1);
    return region_project(box, axes);
}

static void add_nest(const graph_t *graph, const kernel_t *kernel, const loop_nest_t *nest,
                     footprint_t *footprints)
{
    box_t box = kernel->box;
    box.along[AXIS_K] = nest->box.along[AXIS_K];
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, &graph->program->pool, &nest->stores);
    FOR_EACH (term, dag.terms) {
        if (term->expr->op != OP_READ)
            continue;
        int field = term->expr->symbol;
        footprints[field].loaded = region_hull(
            footprints[field].loaded,
            loaded_by(&graph->program->domain, graph->fields.items[field].axes, term->expr, box));
    }
    FOR_EACH (store, nest->stores)
        if (store->field >= 0)
            footprints[store->field].stored =
                region_hull(footprints[store->field].stored,
                            region_project(box, graph->fields.items[store->field].axes));
    arena_free(&scratch);
}

footprint_t *find_footprints(arena_t *arena, const plan_t *plan)
{
    const graph_t *graph = plan->graph;
    footprint_t *footprints = ARENA_NEW(arena, footprint_t, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        footprints[field].loaded = footprints[field].stored = region_nothing();
    FOR_EACH (item, graph->nodes) {
        const node_t *node = *item;
        FOR_EACH (nest, node->kernel.nests)
            add_nest(graph, &node->kernel, nest, footprints);
        FOR_EACH (requirement, plan->requirements[node->number])
            footprints[requirement->field].needs_own_array = true;
        if (node->kind != NODE_SWAP && node->kind != NODE_SPREAD)
            continue;
        FOR_EACH (field, node->accesses.reads)
            footprints[*field].needs_own_array = true;
        FOR_EACH (field, node->accesses.writes)
            footprints[*field].needs_own_array = true;
    }
    return footprints;
}
