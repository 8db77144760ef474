#include "halo/mesh_halos.h"

#include "graph/access.h"

bool mesh_halos_start(plan_t *plan, const domain_t *domain, int ranks, const int blocks[2],
                      int workers)
{
    /* The limits and the number of blocks are those of a column of as many points as cells. */
    domain_t *rows = ARENA_NEW(&plan->arena, domain_t, 1);
    *rows = (domain_t){domain->axes,
                       .size = {1, domain->locations[CELLS].size[AXIS_I], domain->size[AXIS_K]}};
    int64_t wanted = (int64_t)blocks[AXIS_I] * blocks[AXIS_J];
    const int cut[2] = {blocks[AXIS_I] < 1 || blocks[AXIS_J] < 1 ? blocks[AXIS_I] : 1,
                        blocks[AXIS_I] < 1   ? blocks[AXIS_J]
                        : wanted < INT32_MAX ? (int)wanted
                                             : INT32_MAX};
    if (!decomp_make(&plan->decomp, rows, ranks, cut, workers))
        return false;
    int per_rank = decomp_blocks_per_rank(&plan->decomp);
    rows->size[AXIS_J] = ranks * per_rank;
    plan->decomp = (decomposition_t){.domain = rows, .ranks = {1, ranks}, .blocks = {1, per_rank}};
    mesh_t mesh = *domain->connectivity->mesh;
    mesh.cell_ranks = plan->cell_ranks ? plan->cell_ranks : mesh.cell_ranks;
    const partition_t *partition = mesh_partition(&plan->arena, &mesh, ranks, per_rank);
    plan->mesh_blocks = partition ? mesh_blocks_create(&plan->arena, domain, partition) : NULL;
    return plan->mesh_blocks;
}

bool mesh_halos_find(plan_t *plan)
{
    arena_t scratch = {0};
    bool found = true;
    FOR_EACH (node, plan->graph->nodes) {
        FOR_EACH (extent, (*node)->extents)
            found =
                found && (!extent->path || mesh_blocks_ring(plan->mesh_blocks, extent->path) >= 0);
        FOR_EACH (nest, (*node)->kernel.nests) {
            dag_t dag = stores_dag(&scratch, &plan->graph->program->pool, &nest->stores);
            FOR_EACH (term, dag.terms)
                found = found && (!term->expr->path ||
                                  mesh_blocks_ring(plan->mesh_blocks, term->expr->path) >= 0);
        }
        arena_free(&scratch);
    }
    return found && mesh_blocks_finish(plan->mesh_blocks, &plan->storage);
}

bool mesh_halos_requirement(const plan_t *plan, const extent_t *extent, requirement_t *required)
{
    if (!extent->path)
        return false;
    int ring = mesh_blocks_ring(plan->mesh_blocks, extent->path);
    range_t levels = range_intersect(extent_points(plan->graph, extent).along[AXIS_K],
                                     range_make(0, plan->decomp.domain->size[AXIS_K], 1));
    required->readers = required->points = domain_points(plan->decomp.domain, 0);
    required->points.along[AXIS_K] = levels;
    required->rings = (ring_set_t)1 << ring;
    required->path = extent->path;
    return range_count(levels) && !plan->mesh_blocks->rings.items[ring].is_empty;
}

static int location_of(const plan_t *plan, int field)
{
    return axes_location(plan->graph->fields.items[field].axes);
}

double mesh_halos_points(const plan_t *plan, const requirement_t *required)
{
    int most = 0;
    for (int block = 0; block < plan->mesh_blocks->block_count; block++)
        most = max_int(most,
                       plan->mesh_blocks->halos[location_of(plan, required->field)][block].count);
    return (double)most * range_count(required->points.along[AXIS_K]);
}

message_list_t mesh_halos_incoming(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                   int block)
{
    message_list_t messages = {0};
    FOR_EACH (required, exchange->requirements) {
        int location = location_of(plan, required->field);
        int_list_t halo = mesh_blocks_halo(arena, plan->mesh_blocks, block, required->rings);
        for (int first = 0, end = 0; first < halo.count; first = end) {
            int owner = mesh_blocks_owner(plan->mesh_blocks, location, halo.items[first]);
            while (end < halo.count &&
                   halo.items[end] < mesh_blocks_own(plan->mesh_blocks, owner, location).end)
                end++;
            segment_t segment = {.required = (int)(required - exchange->requirements.items),
                                 .field = required->field,
                                 .source_field = required->field,
                                 .points = required->points,
                                 .places = halo.items + first};
            segment.points.along[AXIS_I] = range_make(0, end - first, 1);
            messages_add(arena, plan, &messages, owner, block, segment);
        }
    }
    return messages;
}

void mesh_halos_list(arena_t *arena, const plan_t *plan, const segment_t *segment, int block,
                     int_list_t *indices)
{
    for (int n = 0; n < segment->points.along[AXIS_I].end; n++)
        LIST_PUSH(arena, *indices,
                  mesh_blocks_index(plan->mesh_blocks, block, location_of(plan, segment->field),
                                    segment->places[n]));
}
