#include "graph/access.h"

#include <string.h>

#include "graph/specialise.h"
#include "stencils/gather.h"
#include "support/history.h"

/* ---- Statements ---- */

static extent_t read_extent(const domain_t *domain, const expr_t *read, box_t box)
{
    extent_t extent = {
        .field = read->symbol, .fixed_level = read->fixed_level, .box = box, .path = read->path};
    memcpy(extent.offset, read->offset, sizeof(extent.offset));
    if (read->looked_up) {
        extent.fixed_level = false;
        extent.any_level = true;
        extent.box.along[AXIS_K] = domain_points(domain, AXES_K).along[AXIS_K];
    }
    return extent;
}

/* A gather's operands are only the first and last of its columns. */
static void add_gathered_extents(arena_t *arena, const domain_t *domain, const expr_t *gather,
                                 box_t box, extent_list_t *extents)
{
    for (int n = 1; n < gather_span(gather, AXIS_I) * gather_span(gather, AXIS_J) - 1; n++) {
        expr_t column = gather_column(gather, n);
        LIST_PUSH(arena, *extents, read_extent(domain, &column, box));
    }
}

/* What a hand-written stage declares becomes one read for each side and corner of a 3 x 3 x 3 cube.
 * The box of each is enlarged by its offset, so that it also covers the nearer points. */
static void add_declared_extents(arena_t *arena, extent_list_t *extents,
                                 const sundog_access *access, extent_t centre)
{
    LIST_PUSH(arena, *extents, centre);
    for (int corner = 0; corner < 27; corner++) {
        const int side[AXIS_COUNT] = {corner % 3 - 1, corner / 3 % 3 - 1, corner / 9 - 1};
        extent_t extent = centre;
        bool distinct = side[AXIS_I] || side[AXIS_J] || side[AXIS_K];
        for (int axis = 0; axis < AXIS_COUNT; axis++) {
            extent.offset[axis] =
                side[axis] * (side[axis] < 0 ? access->before : access->after)[axis];
            distinct &= !side[axis] || extent.offset[axis];
            range_t range = centre.box.along[axis];
            extent.box.along[axis] = range_hull(range, range_shift(range, -extent.offset[axis]));
        }
        if (distinct && !(access->no_corners && side[AXIS_I] && side[AXIS_J]))
            LIST_PUSH(arena, *extents, extent);
    }
}

static void add_statement_extents(arena_t *arena, expr_pool_t *pool, const statement_t *statement,
                                  extent_list_t *extents)
{
    if (statement->kind == STATEMENT_SWEEP) {
        FOR_EACH (inner, statement->body)
            add_statement_extents(arena, pool, inner, extents);
        return;
    }
    box_t box = region_hull(statement->region, statement->region);
    if (statement->kind == STATEMENT_SPREAD)
        LIST_PUSH(arena, *extents, {.field = statement->source, .box = box});
    if (statement->points && statement->target >= 0)
        LIST_PUSH(arena, *extents, {.field = statement->target, .box = box});
    const call_t *call = &statement->call;
    for (int n = 0; statement->kind == STATEMENT_CALL && n < call->stage->access_count; n++)
        if (call->stage->accesses[n].mode & SUNDOG_READ)
            add_declared_extents(
                arena, extents, &call->stage->accesses[n],
                (extent_t){.field = call->fields[n], .box = box, .path = call->paths[n]});
    dag_t dag = statement_dag(arena, pool, statement);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ)
            LIST_PUSH(arena, *extents, read_extent(pool->domain, term->expr, box));
        else if (term->expr->op == OP_GATHER)
            add_gathered_extents(arena, pool->domain, term->expr, box, extents);
}

extent_list_t statement_extents(arena_t *arena, expr_pool_t *pool, const statement_t *statement)
{
    extent_list_t extents = {0};
    add_statement_extents(arena, pool, statement, &extents);
    return extents;
}

/* ---- Loop nests ---- */

/* With `fields`, a store counts only at the points that its field has. */
static void add_extents(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest,
                        const field_t *fields, extent_list_t *extents)
{
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    box_t *wanted = ARENA_NEW(&scratch, box_t, dag.terms.count); /* where each term matters */
    for (int n = 0; n < dag.roots.count; n++) {
        int field = nest->stores.items[n].field, root = dag.roots.items[n];
        axes_t axes = fields && field >= 0 ? fields[field].axes : 0;
        box_t box = nest->box;
        FOR_EACH_AXIS (axis, pool->domain->staggered & axes)
            box.along[axis].end =
                min_int(box.along[axis].end, domain_size(pool->domain, axes, axis));
        wanted[root] = region_hull(wanted[root], box);
    }
    for (int n = dag.terms.count - 1; n >= 0; n--) {
        const term_t *term = &dag.terms.items[n];
        if (term->expr->op == OP_READ && !region_is_empty(wanted[n]))
            LIST_PUSH(arena, *extents, read_extent(pool->domain, term->expr, wanted[n]));
        if (term->expr->op == OP_GATHER && !region_is_empty(wanted[n]))
            add_gathered_extents(arena, pool->domain, term->expr, wanted[n], extents);
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++) {
            const expr_t *test = term->expr->operands[0];
            box_t box = wanted[n];
            if (term->expr->op == OP_SELECT && test->op == OP_INSIDE && operand > 0)
                box.along[test->symbol] =
                    inside_narrow(pool->domain, test, box.along[test->symbol], operand == 1);
            wanted[term->operands[operand]] = region_hull(wanted[term->operands[operand]], box);
        }
    }
    arena_free(&scratch);
}

void nest_extents(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest,
                  extent_list_t *extents)
{
    add_extents(arena, pool, nest, NULL, extents);
}

void nest_needed_extents(arena_t *arena, const graph_t *graph, const loop_nest_t *nest,
                         extent_list_t *extents)
{
    add_extents(arena, &graph->program->pool, nest, graph->fields.items, extents);
}

box_t extent_points(const graph_t *graph, const extent_t *extent)
{
    const domain_t *domain = &graph->program->domain;
    axes_t axes = graph->fields.items[extent->field].axes;
    box_t points = extent->box, whole = domain_points(domain, axes);
    if (extent->fixed_level)
        points.along[AXIS_K] = range_make(0, 1, 1);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        points.along[axis] = range_shift(points.along[axis], extent->offset[axis]);
    points = region_project(points, axes);
    if (extent->path)
        points.along[AXIS_I] = whole.along[AXIS_I];
    if (domain->periodic[AXIS_K] && !range_covers(whole.along[AXIS_K], points.along[AXIS_K]))
        points.along[AXIS_K] = whole.along[AXIS_K];
    return points;
}

bool extent_needs_rule(const graph_t *graph, const extent_t *extent)
{
    const field_t *field = &graph->fields.items[extent->field];
    FOR_EACH_AXIS (axis, AXES_HORIZONTAL & field_passes_edge(&graph->program->domain, field,
                                                             extent->offset, extent->box))
        if (field->rules[axis][extent->offset[axis] < 0 ? SIDE_LOW : SIDE_HIGH].kind != RULE_NONE)
            return true;
    return false;
}

/* ---- Dependencies ---- */

int_list_t *dependencies_find(arena_t *arena, const graph_t *graph, const accesses_t *work,
                              int count)
{
    int_list_t *after = ARENA_NEW(arena, int_list_t, count);
    history_t *fields = ARENA_NEW(arena, history_t, graph->fields.count);
    history_t *scalars = ARENA_NEW(arena, history_t, graph->scalars.count);
    for (int n = 0; n < count; n++) {
        FOR_EACH (field, work[n].reads)
            history_use(arena, &fields[*field], n, false, &after[n]);
        FOR_EACH (scalar, work[n].scalars)
            history_use(arena, &scalars[*scalar], n, false, &after[n]);
        FOR_EACH (field, work[n].writes)
            history_use(arena, &fields[*field], n, true, &after[n]);
        FOR_EACH (scalar, work[n].assigned)
            history_use(arena, &scalars[*scalar], n, true, &after[n]);
    }
    return after;
}

static void add_nodes(arena_t *arena, node_list_t *all, const node_list_t *nodes)
{
    FOR_EACH (node, *nodes) {
        LIST_PUSH(arena, *all, *node);
        add_nodes(arena, all, &(*node)->prelude);
        add_nodes(arena, all, &(*node)->body);
        add_nodes(arena, all, &(*node)->otherwise);
    }
}

node_list_t section_nodes(arena_t *arena, const graph_t *graph, int section)
{
    node_list_t all = {0};
    add_nodes(arena, &all, &graph->sections[section]);
    return all;
}

bool *graph_lasting_fields(arena_t *arena, const graph_t *graph)
{
    bool *lasting = ARENA_NEW(arena, bool, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        lasting[field] = !graph->fields.items[field].temporary;
    return lasting;
}

void graph_link(graph_t *graph)
{
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++) {
        arena_t scratch = {0};
        int first = graph->nodes.count;
        add_nodes(graph->arena, &graph->nodes, &graph->sections[section]);
        int count = graph->nodes.count - first;
        accesses_t *work = ARENA_NEW(&scratch, accesses_t, count);
        for (int n = 0; n < count; n++)
            work[n] = graph->nodes.items[first + n]->accesses;
        const int_list_t *after = dependencies_find(&scratch, graph, work, count);
        for (int n = 0; n < count; n++) {
            node_t *node = graph->nodes.items[first + n];
            node->number = first + n;
            node->section = section;
            FOR_EACH (earlier, after[n])
                LIST_PUSH(graph->arena, node->after, first + *earlier);
        }
        arena_free(&scratch);
    }
}
