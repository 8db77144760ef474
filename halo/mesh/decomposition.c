/* A mesh's side of halo/decomposition.h. Requirements are rings, and segments are lists of
 * elements. Kernels know a block's elements by their indices in its arrays, so its box starts at 0.
 */
#include "graph/access.h"
#include "halo/mesh/blocks.h"
#include "halo/reduction.h"

static decomposition_t *create(plan_t *plan, const domain_t *domain, int ranks, const int asked[2],
                               int workers)
{
    mesh_blocks_t *blocks = ARENA_NEW(&plan->arena, mesh_blocks_t, 1);
    *blocks = (mesh_blocks_t){.base = {&mesh_decomposition, domain, .rank_count = ranks},
                              .arena = &plan->arena};
    if (!decomp_check_request(ranks, asked))
        return NULL;
    mesh_t mesh = *domain->connectivity->mesh;
    int64_t cells = (mesh.count[CELLS] - 1) / ranks + 1,
            wanted = (int64_t)asked[AXIS_I] * asked[AXIS_J];
    int64_t usual = decomp_usual_blocks((double)cells * domain->size[AXIS_K], workers);
    if (!decomp_set_blocks(&blocks->base, !wanted ? usual : wanted < cells ? wanted : cells, asked))
        return NULL;
    blocks->count = ranks * blocks->base.blocks_per_rank;
    mesh.cell_ranks = plan->cell_ranks ? plan->cell_ranks : mesh.cell_ranks;
    blocks->partition = mesh_partition(&plan->arena, &mesh, ranks, blocks->base.blocks_per_rank);
    return blocks->partition ? &blocks->base : NULL;
}

static bool shape_arrays(plan_t *plan)
{
    arena_t scratch = {0};
    extent_list_t loads = plan_loads(&scratch, plan);
    bool found = true;
    FOR_EACH (load, loads)
        found = found && (!load->path || mesh_blocks_ring(plan_mesh_blocks(plan), load->path) >= 0);
    arena_free(&scratch);
    return found && mesh_blocks_finish(plan_mesh_blocks(plan), &plan->storage);
}

/* ---- Points ---- */

static box_t block_box(const decomposition_t *decomp, int block)
{
    (void)block;
    return domain_points(decomp->domain, AXES_ALL);
}

static box_t block_part(const decomposition_t *decomp, int block, axes_t axes, bool once)
{
    box_t part = domain_points(decomp->domain, axes);
    if (!domain_is_indirect(decomp->domain, axes))
        return once && block ? region_nothing() : part;
    range_t own = mesh_blocks_own((const mesh_blocks_t *)decomp, block, axes_location(axes));
    part.along[AXIS_I] = range_make(0, range_count(own), 1);
    return part;
}

static int own_index(const decomposition_t *decomp, int block, axes_t axes, int element)
{
    const mesh_blocks_t *blocks = (const mesh_blocks_t *)decomp;
    range_t own = mesh_blocks_own(blocks, block, axes_location(axes));
    int place = blocks->partition->of[axes_location(axes)].place[element];
    return range_has(own, place) ? place - own.begin : -1;
}

/* A rank reads and writes an equal range of numbers, whichever ranks hold those elements. */
static box_t rank_part(const decomposition_t *decomp, int rank, axes_t axes, bool once)
{
    box_t part = domain_points(decomp->domain, axes);
    if (!domain_is_indirect(decomp->domain, axes))
        return once && rank ? region_nothing() : part;
    int64_t count = part.along[AXIS_I].end;
    part.along[AXIS_I] = range_make((int)(count * rank / decomp->rank_count),
                                    (int)(count * (rank + 1) / decomp->rank_count), 1);
    return region_is_empty(part) ? region_nothing() : part;
}

static bool host_points(const decomposition_t *decomp, const field_t *field, box_t *points)
{
    const mesh_t *mesh = decomp->domain->connectivity->mesh;
    *points = domain_points(decomp->domain, field->axes);
    if (!domain_is_indirect(decomp->domain, field->axes))
        return true;
    if (!mesh->host)
        return decomp->rank_count == 1 ||
               fail_call("to wrap arrays on several ranks, give each rank's part of the mesh, with "
                         "sundog_context_set_mesh");
    points->along[AXIS_I] = range_make(0, mesh->host[axes_location(field->axes)].count, 1);
    return axes_location(field->axes) != EDGES || mesh->tables[EDGES][VERTICES].given_width ||
           fail_call("'%s' lies on edges, and the parts of the mesh list none", field->name);
}

static int count_sharers(const decomposition_t *decomp, int rank, axes_t axes, int *position)
{
    bool shared = !domain_is_indirect(decomp->domain, axes);
    *position = shared ? rank : 0;
    return shared ? decomp->rank_count : 1;
}

static int sharer_at(const decomposition_t *decomp, int rank, axes_t axes, int position)
{
    return domain_is_indirect(decomp->domain, axes) ? rank : position;
}

/* ---- Halos ---- */

static void require(plan_t *plan, const node_t *node, const extent_t *read)
{
    if (!read->path)
        return;
    const domain_t *domain = plan->decomp->domain;
    int ring = mesh_blocks_ring(plan_mesh_blocks(plan), read->path);
    requirement_t requirement = {.field = read->field,
                                 .rings = UINT64_C(1) << ring,
                                 .path = read->path,
                                 .node = node->number};
    requirement.readers = requirement.points = domain_points(domain, 0);
    box_t all = domain_points(domain, plan->graph->fields.items[read->field].axes);
    requirement.points.along[AXIS_K] =
        range_intersect(extent_points(plan->graph, read).along[AXIS_K], all.along[AXIS_K]);
    if (!region_is_empty(requirement.points) && !plan_mesh_blocks(plan)->rings.items[ring].is_empty)
        requirements_add(&plan->arena, &plan->requirements[node->number], &requirement);
}

static int location_of(const plan_t *plan, int field)
{
    return axes_location(plan->graph->fields.items[field].axes);
}

static double halo_points(const plan_t *plan, const requirement_t *requirement)
{
    const mesh_blocks_t *blocks = plan_mesh_blocks(plan);
    int most = 0;
    for (int block = 0; block < blocks->count; block++)
        most = max_int(most, blocks->halos[location_of(plan, requirement->field)][block].count);
    return (double)most * range_count(requirement->points.along[AXIS_K]);
}

/* Every rank holds the whole partition, and simply looks at every block. */
static int_list_t neighbours(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                             int rank)
{
    (void)exchange, (void)rank;
    int_list_t all = {0};
    for (int block = 0; block < plan_mesh_blocks(plan)->count; block++)
        LIST_PUSH(arena, all, block);
    return all;
}

static message_list_t incoming(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                               int block)
{
    const mesh_blocks_t *blocks = plan_mesh_blocks(plan);
    if (exchange_reduces(exchange))
        return reduction_messages(arena, plan, exchange->spread, block);
    message_list_t messages = {0};
    FOR_EACH (requirement, exchange->requirements) {
        int location = location_of(plan, requirement->field);
        int_list_t halo = mesh_blocks_halo(arena, blocks, block, requirement->rings);
        for (int first = 0, end = 0; first < halo.count; first = end) {
            int owner = mesh_blocks_owner(blocks, location, halo.items[first]);
            while (end < halo.count &&
                   halo.items[end] < mesh_blocks_own(blocks, owner, location).end)
                end++;
            segment_t segment = {.requirement = (int)(requirement - exchange->requirements.items),
                                 .field = requirement->field,
                                 .source_field = requirement->field,
                                 .points = requirement->points,
                                 .listed = halo.items + first};
            segment.points.along[AXIS_I] = range_make(0, end - first, 1);
            messages_add(arena, plan, &messages, owner, block, segment);
        }
    }
    return messages;
}

static void list_indices(arena_t *arena, const plan_t *plan, const segment_t *segment, int block,
                         int_list_t *indices)
{
    for (int n = 0; n < segment->points.along[AXIS_I].end; n++)
        LIST_PUSH(arena, *indices,
                  mesh_blocks_index(plan_mesh_blocks(plan), block,
                                    location_of(plan, segment->field), segment->listed[n]));
}

const decomposition_functions_t mesh_decomposition = {
    .create = create,
    .shape_arrays = shape_arrays,
    .block_box = block_box,
    .block_part = block_part,
    .rank_part = rank_part,
    .count_sharers = count_sharers,
    .sharer_at = sharer_at,
    .require = require,
    .halo_points = halo_points,
    .neighbours = neighbours,
    .incoming = incoming,
    .list_indices = list_indices,
    .own_index = own_index,
    .host_points = host_points,
    .fill_tables = mesh_blocks_fill_tables,
    .find_table = mesh_blocks_find_table,
};
