#include "halo/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "graph/access.h"
#include "halo/mesh_halos.h"

static void need_widen(need_t *need, const need_t *more)
{
    if (more->depth[AXIS_I] + more->depth[AXIS_J] > need->depth[AXIS_I] + need->depth[AXIS_J] ||
        more->rings > need->rings) {
        memcpy(need->offset, more->offset, sizeof(need->offset));
        need->path = more->path;
        need->node = more->node;
    }
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        need->depth[axis] = max_int(need->depth[axis], more->depth[axis]);
    need->points = region_hull(need->points, more->points);
    need->readers = region_hull(need->readers, more->readers);
    need->rings |= more->rings;
}

static void add_need(arena_t *arena, need_list_t *needs, const need_t *more)
{
    FOR_EACH (need, *needs) {
        if (need->field == more->field && need->side[AXIS_I] == more->side[AXIS_I] &&
            need->side[AXIS_J] == more->side[AXIS_J]) {
            need_widen(need, more);
            return;
        }
    }
    LIST_PUSH(arena, *needs, *more);
}

/* Whether some block has one of the points on that side of it, or with side 0, within it. */
static bool is_somewhere(const layout_t *layout, int axis, int side, int depth, range_t points)
{
    int size = layout->grid->size[axis];
    if (side == 0)
        return points.begin < size && points.end > 0;
    int first = side > 0 ? points.begin - depth : points.end - 1 + depth;
    if (first < 0 ? side < 0 : first >= size && side > 0)
        return false;
    range_t cut =
        layout_cut(layout, axis, layout_cut_at(layout, axis, min_int(max_int(first, 0), size - 1)));
    return side > 0 ? cut.end < points.end : cut.begin > points.begin;
}

/* Every block computes a kernel along an axis that the kernel lacks. */
static box_t readers_of(const plan_t *plan, const node_t *node, const reach_t *reach)
{
    box_t readers = region_whole(plan->layout.grid, AXES_ALL);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        if (node->kind != NODE_KERNEL || axes_have(node->kernel.axes, axis))
            readers.along[axis] = reach->box.along[axis];
    return readers;
}

/* A diagonal read needs two sides and the corner between them. */
static void add_reach(plan_t *plan, const node_t *node, const reach_t *reach)
{
    for (axes_t beyond = AXES_I; beyond <= AXES_HORIZONTAL; beyond++) {
        need_t need = {.field = reach->field,
                       .points = reach_points(plan->graph, reach),
                       .readers = readers_of(plan, node, reach),
                       .node = node->number};
        memcpy(need.offset, reach->offset, sizeof(need.offset));
        need.points.along[AXIS_K] = range_intersect(
            need.points.along[AXIS_K], range_make(0, plan->layout.grid->size[AXIS_K], 1));
        bool needed = !region_is_empty(need.points);
        for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
            int offset = axes_have(beyond, axis) ? reach->offset[axis] : 0;
            need.side[axis] = (offset > 0) - (offset < 0);
            need.depth[axis] = abs(offset);
            needed &= (offset || !axes_have(beyond, axis)) &&
                      is_somewhere(&plan->layout, axis, need.side[axis], need.depth[axis],
                                   need.points.along[axis]);
        }
        if (needed)
            add_need(&plan->arena, &plan->needs[node->number], &need);
    }
}

static void add_mesh_reach(plan_t *plan, const node_t *node, const reach_t *reach)
{
    need_t need = {.field = reach->field, .node = node->number};
    if (mesh_halos_need(plan, reach, &need))
        add_need(&plan->arena, &plan->needs[node->number], &need);
}

static void find_needs(plan_t *plan, const node_list_t *nodes)
{
    need_list_t later = {0};
    for (int n = nodes->count - 1; n >= 0; n--) {
        const node_t *node = nodes->items[n];
        find_needs(plan, &node->prelude);
        find_needs(plan, &node->body);
        find_needs(plan, &node->otherwise);
        FOR_EACH (reach, node->reaches)
            (plan->patches ? add_mesh_reach : add_reach)(plan, node, reach);

        int unchanged = 0;
        FOR_EACH (need, later)
            if (!node_is_control(node) && list_find(&node->accesses.writes, need->field) < 0)
                later.items[unchanged++] = *need;
        later.count = unchanged;
        if (!plan->needs[node->number].count)
            continue;
        need_list_t *due = &plan->due[node->number];
        FOR_EACH (need, plan->needs[node->number])
            LIST_PUSH(&plan->arena, *due, *need);
        FOR_EACH (need, later)
            add_need(&plan->arena, due, need);
        later = *due;
        later.items = arena_copy(&plan->arena, due->items, sizeof(need_t) * (size_t)due->capacity);
    }
}

static void widen_halo(plan_t *plan, const int offset[AXIS_COUNT])
{
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        plan->halo[axis] = max_int(plan->halo[axis], abs(offset[axis]));
}

/* Arrays reach as far as any load, even one whose value is never used. */
static void find_halo(plan_t *plan, const node_t *node)
{
    arena_t scratch = {0};
    FOR_EACH (reach, node->reaches)
        widen_halo(plan, reach->offset);
    FOR_EACH (pass, node->kernel.passes) {
        walk_t walk = stores_walk(&scratch, &plan->graph->program->pool, &pass->stores);
        FOR_EACH (term, walk.terms)
            if (term->expr->op == OP_READ)
                widen_halo(plan, term->expr->offset);
    }
    arena_free(&scratch);
}

static void find_changes(plan_t *plan, const node_list_t *nodes)
{
    FOR_EACH (node, *nodes) {
        FOR_EACH (field, (*node)->accesses.writes)
            plan->changes[*field] = true;
        find_changes(plan, &(*node)->prelude);
        find_changes(plan, &(*node)->body);
        find_changes(plan, &(*node)->otherwise);
    }
}

/* Whether the kernels of a step use more arrays along columns than across planes. */
static bool mostly_sweeps(const graph_t *graph)
{
    int balance = 0;
    FOR_EACH (node, graph->nodes) {
        const kernel_t *kernel = &(*node)->kernel;
        if ((*node)->section == SECTION_STEP && kernel->axes == AXES_ALL)
            balance += kernel_is_sweep(kernel) ? kernel->fields.count : -kernel->fields.count;
    }
    return balance > 0;
}

static bool outgrows_caches(const program_t *program, int ranks, int workers)
{
    enum { SHARED_CACHE = 36 << 20, CACHE_PER_CORE = 2 << 20 };
    double bytes = 0;
    FOR_EACH (field, program->fields)
        if (!field->temporary)
            bytes += (double)region_count(region_whole(&program->grid, field->axes)) *
                     type_size(field->type);
    return bytes / ranks > SHARED_CACHE + (double)CACHE_PER_CORE * workers;
}

static bool lay_out(plan_t *plan, const grid_t *grid, int ranks, const int blocks[2], int workers)
{
    if (grid->topology)
        return mesh_halos_start(plan, grid, ranks, blocks, workers);
    return plan->shares ? layout_make_given(&plan->layout, grid, plan->shares, blocks, workers)
                        : layout_make(&plan->layout, grid, ranks, blocks, workers);
}

static void shape_arrays(plan_t *plan, const int blocks[2])
{
    FOR_EACH (node, plan->graph->nodes)
        find_halo(plan, *node);
    if (!plan->target.gpu && !blocks[AXIS_I])
        layout_prefer_strips(&plan->layout, plan->halo[AXIS_J]);
    const int size[2] = {layout_block_size(&plan->layout, AXIS_I),
                         layout_block_size(&plan->layout, AXIS_J)};
    plan->storage = storage_make(plan->layout.grid, size, plan->halo, mostly_sweeps(plan->graph));
}

bool plan_make(plan_t *plan, program_t *program, int ranks, const int blocks[2], int workers)
{
    if (plan->target.steps_per_pass < 0 || plan->target.steps_per_pass > MOST_STEPS_PER_PASS)
        return fail_call("the steps per pass must be between 1 and %d", MOST_STEPS_PER_PASS);
    if (!lay_out(plan, &program->grid, ranks, blocks, workers))
        return false;
    bool has_one_form = plan->target.ahead && plan->target.gpu;
    plan->target.large = !has_one_form && outgrows_caches(program, ranks, workers);
    graph_t *graph = plan->graph = graph_build(&plan->arena, program, plan->target);
    if (!plan->patches)
        shape_arrays(plan, blocks);
    else if (!mesh_halos_find(plan))
        return false;
    plan->needs = ARENA_NEW(&plan->arena, need_list_t, graph->nodes.count);
    plan->due = ARENA_NEW(&plan->arena, need_list_t, graph->nodes.count);
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        find_needs(plan, &graph->sections[section]);
    plan->changes = ARENA_NEW(&plan->arena, bool, graph->fields.count);
    find_changes(plan, &graph->sections[SECTION_STEP]);
    find_changes(plan, &graph->sections[SECTION_LEAP]);
    return true;
}

/* ---- Sizes ---- */

box_t plan_part(const plan_t *plan, box_t block, axes_t axes, bool once)
{
    box_t part = layout_part(block, axes, once);
    if (axes & AXES_LOCATIONS) {
        range_t own = patches_own(plan->patches, block.along[AXIS_J].begin, axes_location(axes));
        part.along[AXIS_I] = range_make(0, range_count(own), 1);
        part.along[AXIS_J] = range_make(0, 1, 1);
    }
    return part;
}

box_t plan_points(const plan_t *plan, const node_t *node, box_t piece)
{
    if (node->kind == NODE_CALL)
        return region_intersect(node->statement->region,
                                plan_part(plan, piece, node->statement->axes, false));
    const kernel_t *kernel = &node->kernel;
    return region_intersect(kernel->box, plan_part(plan, piece, kernel->axes, kernel->reduces));
}

size_t plan_array_bytes(const plan_t *plan, int field)
{
    const field_t *declared = &plan->graph->fields.items[field];
    int64_t elements = plan_shape(plan, field)->elements;
    elements += declared->packs ? field_entries(&plan->graph->program->grid, declared) : 0;
    return (size_t)elements * (size_t)type_size(declared->type);
}

static double need_points(const plan_t *plan, const need_t *need)
{
    if (plan->patches)
        return mesh_halos_points(plan, need);
    double points = range_count(need->points.along[AXIS_K]);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        points *=
            min_int(range_count(need->points.along[axis]),
                    need->side[axis] ? need->depth[axis] : layout_block_size(&plan->layout, axis));
    return points;
}

static double needs_bytes(const plan_t *plan, const need_list_t *needs)
{
    double bytes = 0;
    FOR_EACH (need, *needs)
        bytes += need_points(plan, need) * type_size(plan->graph->fields.items[need->field].type);
    return bytes;
}

double plan_rank_bytes(const plan_t *plan)
{
    double bytes = 0;
    FOR_EACH (field, plan->graph->slots)
        bytes += (double)plan_array_bytes(plan, *field);
    for (int node = 0; node < plan->graph->nodes.count; node++)
        bytes += 4 * needs_bytes(plan, &plan->needs[node]); /* two buffers at each end */
    return bytes * layout_blocks_per_rank(&plan->layout);
}

double plan_message_bytes(const plan_t *plan)
{
    double bytes = 0;
    for (int node = 0; node < plan->graph->nodes.count; node++)
        bytes = fmax(bytes, needs_bytes(plan, &plan->due[node]));
    return bytes;
}
