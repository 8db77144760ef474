#include "halo/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "graph/access.h"
#include "halo/mesh_halos.h"

static void requirement_widen(requirement_t *required, const requirement_t *more)
{
    if (more->depth[AXIS_I] + more->depth[AXIS_J] >
            required->depth[AXIS_I] + required->depth[AXIS_J] ||
        more->rings > required->rings) {
        memcpy(required->offset, more->offset, sizeof(required->offset));
        required->path = more->path;
        required->node = more->node;
    }
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        required->depth[axis] = max_int(required->depth[axis], more->depth[axis]);
    required->points = region_hull(required->points, more->points);
    required->readers = region_hull(required->readers, more->readers);
    required->rings |= more->rings;
}

static void add_requirement(arena_t *arena, requirement_list_t *requirements,
                            const requirement_t *more)
{
    FOR_EACH (required, *requirements) {
        if (required->field == more->field && required->side[AXIS_I] == more->side[AXIS_I] &&
            required->side[AXIS_J] == more->side[AXIS_J]) {
            requirement_widen(required, more);
            return;
        }
    }
    LIST_PUSH(arena, *requirements, *more);
}

/* Whether some block has one of the points on that side of it, or with side 0, within it. */
static bool is_somewhere(const decomposition_t *decomp, int axis, int side, int depth,
                         range_t points)
{
    int size = decomp->domain->size[axis];
    if (side == 0)
        return points.begin < size && points.end > 0;
    int first = side > 0 ? points.begin - depth : points.end - 1 + depth;
    if (first < 0 ? side < 0 : first >= size && side > 0)
        return false;
    range_t cut =
        decomp_cut(decomp, axis, decomp_cut_at(decomp, axis, min_int(max_int(first, 0), size - 1)));
    return side > 0 ? cut.end < points.end : cut.begin > points.begin;
}

/* Every block computes a kernel along an axis that the kernel lacks. */
static box_t readers_of(const plan_t *plan, const node_t *node, const extent_t *extent)
{
    box_t readers = domain_points(plan->decomp.domain, AXES_ALL);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        if (node->kind != NODE_KERNEL || axes_have(node->kernel.axes, axis))
            readers.along[axis] = extent->box.along[axis];
    return readers;
}

/* A diagonal read needs two sides and the corner between them. */
static void add_extent(plan_t *plan, const node_t *node, const extent_t *extent)
{
    for (axes_t beyond = AXES_I; beyond <= AXES_HORIZONTAL; beyond++) {
        requirement_t required = {.field = extent->field,
                                  .points = extent_points(plan->graph, extent),
                                  .readers = readers_of(plan, node, extent),
                                  .node = node->number};
        memcpy(required.offset, extent->offset, sizeof(required.offset));
        required.points.along[AXIS_K] = range_intersect(
            required.points.along[AXIS_K], range_make(0, plan->decomp.domain->size[AXIS_K], 1));
        bool needed = !region_is_empty(required.points);
        for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
            int offset = axes_have(beyond, axis) ? extent->offset[axis] : 0;
            required.side[axis] = (offset > 0) - (offset < 0);
            required.depth[axis] = abs(offset);
            needed &= (offset || !axes_have(beyond, axis)) &&
                      is_somewhere(&plan->decomp, axis, required.side[axis], required.depth[axis],
                                   required.points.along[axis]);
        }
        if (needed)
            add_requirement(&plan->arena, &plan->requirements[node->number], &required);
    }
}

static void add_mesh_extent(plan_t *plan, const node_t *node, const extent_t *extent)
{
    requirement_t required = {.field = extent->field, .node = node->number};
    if (mesh_halos_requirement(plan, extent, &required))
        add_requirement(&plan->arena, &plan->requirements[node->number], &required);
}

static void find_requirements(plan_t *plan, const node_list_t *nodes)
{
    requirement_list_t later = {0};
    for (int n = nodes->count - 1; n >= 0; n--) {
        const node_t *node = nodes->items[n];
        find_requirements(plan, &node->prelude);
        find_requirements(plan, &node->body);
        find_requirements(plan, &node->otherwise);
        FOR_EACH (extent, node->extents)
            (plan->mesh_blocks ? add_mesh_extent : add_extent)(plan, node, extent);

        int unchanged = 0;
        FOR_EACH (required, later)
            if (!node_is_control(node) && list_find(&node->accesses.writes, required->field) < 0)
                later.items[unchanged++] = *required;
        later.count = unchanged;
        if (!plan->requirements[node->number].count)
            continue;
        requirement_list_t *due = &plan->due[node->number];
        FOR_EACH (required, plan->requirements[node->number])
            LIST_PUSH(&plan->arena, *due, *required);
        FOR_EACH (required, later)
            add_requirement(&plan->arena, due, required);
        later = *due;
        later.items =
            arena_copy(&plan->arena, due->items, sizeof(requirement_t) * (size_t)due->capacity);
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
    FOR_EACH (extent, node->extents)
        widen_halo(plan, extent->offset);
    FOR_EACH (nest, node->kernel.nests) {
        dag_t dag = stores_dag(&scratch, &plan->graph->program->pool, &nest->stores);
        FOR_EACH (term, dag.terms)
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
            bytes += (double)region_count(domain_points(&program->domain, field->axes)) *
                     type_size(field->type);
    return bytes / ranks > SHARED_CACHE + (double)CACHE_PER_CORE * workers;
}

static bool lay_out(plan_t *plan, const domain_t *domain, int ranks, const int blocks[2],
                    int workers)
{
    if (domain->connectivity)
        return mesh_halos_start(plan, domain, ranks, blocks, workers);
    return plan->subdomains
               ? decomp_make_given(&plan->decomp, domain, plan->subdomains, blocks, workers)
               : decomp_make(&plan->decomp, domain, ranks, blocks, workers);
}

static void shape_arrays(plan_t *plan, const int blocks[2])
{
    FOR_EACH (node, plan->graph->nodes)
        find_halo(plan, *node);
    if (!plan->target.gpu && !blocks[AXIS_I])
        decomp_prefer_strips(&plan->decomp, plan->halo[AXIS_J]);
    const int size[2] = {decomp_block_size(&plan->decomp, AXIS_I),
                         decomp_block_size(&plan->decomp, AXIS_J)};
    plan->storage = storage_make(plan->decomp.domain, size, plan->halo, mostly_sweeps(plan->graph));
}

bool plan_make(plan_t *plan, program_t *program, int ranks, const int blocks[2], int workers)
{
    if (plan->target.steps_per_pass < 0 || plan->target.steps_per_pass > MOST_STEPS_PER_PASS)
        return fail_call("the steps per pass must be between 1 and %d", MOST_STEPS_PER_PASS);
    if (!lay_out(plan, &program->domain, ranks, blocks, workers))
        return false;
    bool has_one_form = plan->target.aot && plan->target.gpu;
    plan->target.large = !has_one_form && outgrows_caches(program, ranks, workers);
    graph_t *graph = plan->graph = graph_build(&plan->arena, program, plan->target, plan->observer);
    if (!plan->mesh_blocks)
        shape_arrays(plan, blocks);
    else if (!mesh_halos_find(plan))
        return false;
    plan->requirements = ARENA_NEW(&plan->arena, requirement_list_t, graph->nodes.count);
    plan->due = ARENA_NEW(&plan->arena, requirement_list_t, graph->nodes.count);
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++)
        find_requirements(plan, &graph->sections[section]);
    plan->changes = ARENA_NEW(&plan->arena, bool, graph->fields.count);
    find_changes(plan, &graph->sections[SECTION_STEP]);
    find_changes(plan, &graph->sections[SECTION_TIME_BLOCK]);
    return true;
}

/* ---- Sizes ---- */

box_t plan_part(const plan_t *plan, box_t block, axes_t axes, bool once)
{
    box_t part = decomp_part(block, axes, once);
    if (axes & AXES_LOCATIONS) {
        range_t own =
            mesh_blocks_own(plan->mesh_blocks, block.along[AXIS_J].begin, axes_location(axes));
        part.along[AXIS_I] = range_make(0, range_count(own), 1);
        part.along[AXIS_J] = range_make(0, 1, 1);
    }
    return part;
}

box_t plan_points(const plan_t *plan, const node_t *node, box_t piece)
{
    return region_intersect(node_box(node),
                            plan_part(plan, piece, node_axes(node), node->kernel.reduces));
}

size_t plan_array_bytes(const plan_t *plan, int field)
{
    const field_t *declared = &plan->graph->fields.items[field];
    int64_t elements = plan_shape(plan, field)->elements;
    elements += declared->packs ? field_entries(&plan->graph->program->domain, declared) : 0;
    return (size_t)elements * (size_t)type_size(declared->type);
}

static double requirement_points(const plan_t *plan, const requirement_t *required)
{
    if (plan->mesh_blocks)
        return mesh_halos_points(plan, required);
    double points = range_count(required->points.along[AXIS_K]);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        points *= min_int(range_count(required->points.along[axis]),
                          required->side[axis] ? required->depth[axis]
                                               : decomp_block_size(&plan->decomp, axis));
    return points;
}

static double requirements_bytes(const plan_t *plan, const requirement_list_t *requirements)
{
    double bytes = 0;
    FOR_EACH (required, *requirements)
        bytes += requirement_points(plan, required) *
                 type_size(plan->graph->fields.items[required->field].type);
    return bytes;
}

double plan_rank_bytes(const plan_t *plan)
{
    double bytes = 0;
    FOR_EACH (field, plan->graph->buffers)
        bytes += (double)plan_array_bytes(plan, *field);
    for (int node = 0; node < plan->graph->nodes.count; node++)
        bytes +=
            4 * requirements_bytes(plan, &plan->requirements[node]); /* two buffers at each end */
    return bytes * decomp_blocks_per_rank(&plan->decomp);
}

double plan_message_bytes(const plan_t *plan)
{
    double bytes = 0;
    for (int node = 0; node < plan->graph->nodes.count; node++)
        bytes = fmax(bytes, requirements_bytes(plan, &plan->due[node]));
    return bytes;
}
