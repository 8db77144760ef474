/* A grid's side of halo/decomposition.h: the shapes of its arrays, and the sides and corners of
 * halos that a read requires. */
#include <stdlib.h>
#include <string.h>

#include "graph/access.h"
#include "halo/grid/cartesian.h"

static decomposition_t *create(plan_t *plan, const domain_t *domain, int ranks, const int blocks[2],
                               int workers)
{
    cartesian_t *cart = ARENA_NEW(&plan->arena, cartesian_t, 1);
    bool made = plan->subdomains
                    ? cartesian_make_given(cart, domain, plan->subdomains, blocks, workers)
                    : cartesian_make(cart, domain, ranks, blocks, workers);
    return made ? &cart->base : NULL;
}

/* ---- Arrays ---- */

/* Whether the kernels of a step use more arrays along columns than across planes. A team's shares
 * have whole columns if there is any sweep, and each should be one piece of memory. */
static bool lies_by_columns(const plan_t *plan)
{
    int along = 0, across = 0;
    FOR_EACH (node, plan->graph->nodes) {
        const kernel_t *kernel = &(*node)->kernel;
        if ((*node)->section == SECTION_STEP && kernel->axes == AXES_ALL)
            *(kernel_is_sweep(kernel) ? &along : &across) += kernel->fields.count;
    }
    return along > (plan->as_team ? 0 : across);
}

/* Fields that are read no further than this share a halo, and so a shape and a kernel's index
 * variable. */
enum { SHARED_HALO = 4 };

typedef struct reach {
    int along[2];
} reach_t;

static void reach_widen(reach_t *reach, const int offset[2])
{
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        reach->along[axis] = max_int(reach->along[axis], abs(offset[axis]));
}

static bool is_far(reach_t reach)
{
    return max_int(reach.along[AXIS_I], reach.along[AXIS_J]) > SHARED_HALO;
}

/* For each swap set. Arrays reach as far as any load, even one whose value is never used. */
static reach_t *find_reaches(arena_t *arena, const plan_t *plan)
{
    reach_t *reaches = ARENA_NEW(arena, reach_t, plan->graph->buffers.count);
    extent_list_t loads = plan_loads(arena, plan);
    FOR_EACH (load, loads)
        if (plan_swap_set(plan, load->field) >= 0)
            reach_widen(&reaches[plan_swap_set(plan, load->field)], load->offset);
    return reaches;
}

static bool shape_arrays(plan_t *plan)
{
    cartesian_t *cart = (cartesian_t *)plan->decomp;
    const graph_t *graph = plan->graph;
    arena_t scratch = {0};
    reach_t *reaches = find_reaches(&scratch, plan), shared = {0}, all = {0};
    for (int set = 0; set < graph->buffers.count; set++) {
        reach_widen(&all, reaches[set].along);
        if (!is_far(reaches[set]))
            reach_widen(&shared, reaches[set].along);
    }
    memcpy(plan->halo, all.along, sizeof(plan->halo));
    if (!plan->target.gpu && !cart->blocks_are_given)
        cartesian_prefer_strips(cart, plan->halo[AXIS_J]);
    const int size[2] = {cartesian_block_size(cart, AXIS_I), cartesian_block_size(cart, AXIS_J)};
    bool by_columns = lies_by_columns(plan);
    plan->storage = storage_make(cart->base.domain, size, shared.along, by_columns);

    const array_shape_t **shapes =
        ARENA_NEW(&plan->arena, const array_shape_t *, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++) {
        int set = plan_swap_set(plan, field);
        if (set < 0 || !is_far(reaches[set]))
            continue;
        storage_t own = storage_make(cart->base.domain, size, reaches[set].along, by_columns);
        shapes[field] = arena_copy(&plan->arena, storage_shape(&own, graph->fields.items, field),
                                   sizeof(array_shape_t));
    }
    plan->storage.of_host = shapes;
    arena_free(&scratch);
    return true;
}

/* ---- Points ---- */

static box_t part_of(const cartesian_t *cart, box_t owned, axes_t axes, bool once)
{
    const domain_t *domain = cart->base.domain;
    box_t first = once && cartesian_omits_land(cart) && !region_is_empty(owned)
                      ? cartesian_first_copy(cart, owned, axes)
                      : domain_points(domain, AXES_ALL);
    for (int axis = 0; axis < AXIS_COUNT && !region_is_empty(owned); axis++) {
        range_t *range = &owned.along[axis];
        if (axes_have(axes, axis))
            range->end = min_int(range->end, domain_size(domain, axes, axis));
        else
            *range = range_make(0, once && range->begin != first.along[axis].begin ? 0 : 1, 1);
    }
    return region_is_empty(owned) ? region_nothing() : owned;
}

static box_t block_box(const decomposition_t *decomp, int block)
{
    return cartesian_block_box((const cartesian_t *)decomp, block);
}

static box_t block_part(const decomposition_t *decomp, int block, axes_t axes, bool once)
{
    return part_of((const cartesian_t *)decomp, block_box(decomp, block), axes, once);
}

static box_t rank_part(const decomposition_t *decomp, int rank, axes_t axes, bool once)
{
    const cartesian_t *cart = (const cartesian_t *)decomp;
    return part_of(cart, cartesian_rank_box(cart, rank), axes, once);
}

/* ---- Halos ---- */

/* Whether some block has one of the points on that side of it, or with side 0, within it. */
static bool is_somewhere(const cartesian_t *cart, int axis, int side, int depth, range_t points)
{
    int size = cart->base.domain->size[axis];
    if (side == 0)
        return points.begin < size && points.end > 0;
    int first = side > 0 ? points.begin - depth : points.end - 1 + depth;
    if (first < 0 ? side < 0 : first >= size && side > 0)
        return false;
    range_t cut = cartesian_cut(cart, axis,
                                cartesian_cut_at(cart, axis, min_int(max_int(first, 0), size - 1)));
    return side > 0 ? cut.end < points.end : cut.begin > points.begin;
}

/* Every block computes a kernel along an axis that the kernel lacks. */
static box_t readers_of(const plan_t *plan, const node_t *node, const extent_t *read)
{
    box_t readers = domain_points(plan->decomp->domain, AXES_ALL);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        if (node->kind != NODE_KERNEL || axes_have(node->kernel.axes, axis))
            readers.along[axis] = read->box.along[axis];
    return readers;
}

/* Whether a field on cells is read at the index of the last face, and has a rule to give there. */
static bool reads_last_face(const domain_t *domain, const field_t *field, box_t points)
{
    FOR_EACH_AXIS (axis, field->axes & AXES_HORIZONTAL)
        if (domain_size(domain, field->axes, axis) < domain->size[axis] &&
            field->rules[axis][SIDE_HIGH].kind != RULE_NONE &&
            range_has(points.along[axis], domain->size[axis] - 1))
            return true;
    return false;
}

/* A diagonal read needs two sides and the corner between them. */
static void require(plan_t *plan, const node_t *node, const extent_t *read)
{
    const domain_t *domain = plan->decomp->domain;
    const field_t *field = &plan->graph->fields.items[read->field];
    for (axes_t beyond = 0; beyond <= AXES_HORIZONTAL; beyond++) {
        requirement_t requirement = {.field = read->field,
                                     .points = extent_points(plan->graph, read),
                                     .readers = readers_of(plan, node, read),
                                     .node = node->number};
        memcpy(requirement.offset, read->offset, sizeof(requirement.offset));
        requirement.points.along[AXIS_K] = range_intersect(
            requirement.points.along[AXIS_K], domain_points(domain, field->axes).along[AXIS_K]);
        bool needed = !region_is_empty(requirement.points) &&
                      (beyond || reads_last_face(domain, field, requirement.points));
        for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
            int offset = axes_have(beyond, axis) ? read->offset[axis] : 0;
            requirement.side[axis] = (offset > 0) - (offset < 0);
            requirement.depth[axis] = abs(offset);
            needed &= (offset || !axes_have(beyond, axis)) &&
                      is_somewhere(plan_cartesian(plan), axis, requirement.side[axis],
                                   requirement.depth[axis], requirement.points.along[axis]);
        }
        if (needed)
            requirements_add(&plan->arena, &plan->requirements[node->number], &requirement);
    }
}

static double halo_points(const plan_t *plan, const requirement_t *requirement)
{
    double along[2];
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        along[axis] =
            min_int(range_count(requirement->points.along[axis]),
                    requirement->side[axis] ? requirement->depth[axis]
                                            : cartesian_block_size(plan_cartesian(plan), axis));
    bool within = !requirement->side[AXIS_I] && !requirement->side[AXIS_J];
    return range_count(requirement->points.along[AXIS_K]) *
           (within ? along[AXIS_I] + along[AXIS_J] : along[AXIS_I] * along[AXIS_J]);
}

const decomposition_functions_t grid_decomposition = {
    .create = create,
    .shape_arrays = shape_arrays,
    .block_box = block_box,
    .block_part = block_part,
    .rank_part = rank_part,
    .count_sharers = cartesian_count_sharers,
    .sharer_at = cartesian_sharer_at,
    .require = require,
    .halo_points = halo_points,
    .neighbours = cartesian_neighbours,
    .incoming = cartesian_incoming,
    .split = cartesian_split,
};
