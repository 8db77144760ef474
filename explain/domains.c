#include "explain/domains.h"

#include <string.h>

#include "halo/grid/cartesian.h"
#include "halo/mesh/blocks.h"

/* `ranks` and `blocks` say how they are arranged, if there are several. */
static const char *in_words(arena_t *arena, const decomposition_t *decomp, const char *ranks,
                            const char *blocks, const char *workers)
{
    blocks = decomp->blocks_per_rank == 1 ? "1 block" : arena_format(arena, "%s blocks", blocks);
    return decomp->rank_count == 1 ? arena_format(arena, "1 rank with %s on %s", blocks, workers)
                                   : arena_format(arena, "%d ranks%s, each with %s on %s",
                                                  decomp->rank_count, ranks, blocks, workers);
}

/* ---- Grids ---- */

static json_t *grid_to_json(const plan_t *plan)
{
    const cartesian_t *cart = plan_cartesian(plan);
    const domain_t *grid = cart->base.domain;
    json_t *size = json_array(), *periodic = json_array();
    FOR_EACH_AXIS (axis, grid->axes) {
        json_array_append_new(size, json_integer(domain_cells(grid, axis)));
        if (grid->periodic[axis])
            json_array_append_new(periodic, json_sprintf("%c", axis_letter(axis)));
    }
    return json_pack("{so sI so s[ii] s[ii] s[ii] s[ii]}", "grid", size, "points",
                     (json_int_t)region_count(domain_points(grid, AXES_ALL | AXES_PLACED)),
                     "periodic", periodic, "ranks", cart->ranks[AXIS_I], cart->ranks[AXIS_J],
                     "blocks", cart->blocks[AXIS_I], cart->blocks[AXIS_J], "block_size",
                     cartesian_block_size(cart, AXIS_I), cartesian_block_size(cart, AXIS_J), "halo",
                     plan->halo[AXIS_I], plan->halo[AXIS_J]);
}

static const char *grid_in_words(arena_t *arena, const plan_t *plan, const char *workers)
{
    const cartesian_t *cart = plan_cartesian(plan);
    if (cart->subdomains && cart->base.rank_count > 1)
        workers =
            arena_format(arena, "%s; the largest subdomain is %d x %d", workers,
                         cart->subdomains->largest[AXIS_I], cart->subdomains->largest[AXIS_J]);
    return in_words(arena, plan->decomp,
                    arena_format(arena, " as %dx%d", cart->ranks[AXIS_I], cart->ranks[AXIS_J]),
                    arena_format(arena, "%dx%d", cart->blocks[AXIS_I], cart->blocks[AXIS_J]),
                    workers);
}

/* Along one axis: ranks with the same surroundings receive the same. */
typedef struct kind {
    int_list_t surroundings;
    rank_class_t sample;
} kind_t;

typedef LIST(kind_t) kind_list_t;

static void add_edges(arena_t *arena, int_list_t *edges, range_t range)
{
    list_include(arena, edges, range.begin);
    list_include(arena, edges, range.end);
}

/* Where the grid, or anything that is sent or computed, begins or ends. */
static int_list_t find_edges(arena_t *arena, const plan_t *plan, int axis)
{
    int_list_t edges = {0};
    add_edges(arena, &edges, range_make(0, plan->decomp->domain->size[axis], 1));
    FOR_EACH (node, plan->graph->nodes) {
        FOR_EACH (requirement, plan->requirements[(*node)->number]) {
            add_edges(arena, &edges, requirement->points.along[axis]);
            add_edges(arena, &edges, requirement->readers.along[axis]);
        }
        if ((*node)->kernel.nests.count || (*node)->kind == NODE_SPREAD ||
            (*node)->kind == NODE_CALL)
            add_edges(arena, &edges, node_box(*node).along[axis]);
    }
    return edges;
}

static bool has_seams(const plan_t *plan)
{
    FOR_EACH (field, plan->graph->fields)
        if (field_has_seam(field))
            return true;
    return false;
}

/* A rank's size, and the edges and the ends of blocks as far as its halo lets it see them. */
static int_list_t find_surroundings(arena_t *arena, const plan_t *plan, const int_list_t *edges,
                                    int axis, range_t own)
{
    const cartesian_t *cart = plan_cartesian(plan);
    int reach = plan->halo[axis] + (axis == AXIS_J && has_seams(plan) ? 2 : 0);
    int first = own.begin - reach, end = own.end + reach;
    int_list_t seen = {0};
    LIST_PUSH(arena, seen, range_count(own));

    /* Across a seam each column of ranks has other neighbours, and the first ends a reduction. */
    LIST_PUSH(arena, seen, axis == AXIS_I && has_seams(plan) ? own.begin : own.begin > 0);
    FOR_EACH (edge, *edges)
        LIST_PUSH(arena, seen, min_int(max_int(*edge, first), end) - own.begin);
    for (int index = max_int(first, 0); index < min_int(end, plan->decomp->domain->size[axis]);) {
        index = cartesian_cut(cart, axis, cartesian_cut_at(cart, axis, index)).end;
        LIST_PUSH(arena, seen, min_int(index, end) - own.begin);
    }
    return seen;
}

static kind_t *find_kind(const kind_list_t *kinds, const int_list_t *seen)
{
    FOR_EACH (kind, *kinds)
        if (kind->surroundings.count == seen->count &&
            memcmp(kind->surroundings.items, seen->items, sizeof(int) * (size_t)seen->count) == 0)
            return kind;
    return NULL;
}

/* Ranks without points are left out. */
static kind_list_t find_kinds(arena_t *arena, const plan_t *plan, int axis)
{
    cartesian_t uncut = *plan_cartesian(plan);
    uncut.blocks[axis] = 1;
    int_list_t edges = find_edges(arena, plan, axis);
    kind_list_t kinds = {0};
    for (int index = 0; index < uncut.base.domain->size[axis];) {
        int rank = cartesian_cut_at(&uncut, axis, index);
        range_t own = cartesian_cut(&uncut, axis, rank);
        arena_t scratch = {0};
        int_list_t seen = find_surroundings(&scratch, plan, &edges, axis, own);
        kind_t *kind = find_kind(&kinds, &seen);
        if (kind) {
            kind->sample.count++;
        } else {
            seen.items = arena_copy(arena, seen.items, sizeof(int) * (size_t)seen.capacity);
            LIST_PUSH(arena, kinds, {seen, {rank, 1}});
        }
        arena_free(&scratch);
        index = own.end;
    }
    return kinds;
}

static void grid_classes(arena_t *arena, rank_classes_t *classes)
{
    const plan_t *plan = classes->plan;
    kind_list_t columns = find_kinds(arena, plan, AXIS_I), rows = find_kinds(arena, plan, AXIS_J);
    FOR_EACH (row, rows) {
        FOR_EACH (column, columns) {
            int rank =
                cartesian_rank_at(plan_cartesian(plan), column->sample.rank, row->sample.rank);
            if (rank >= 0) /* no rank has a rectangle of land */
                LIST_PUSH(arena, classes->samples,
                          {rank, row->sample.count * column->sample.count});
        }
    }
}

/* ---- Meshes ---- */

static json_t *mesh_to_json(const plan_t *plan)
{
    const mesh_blocks_t *blocks = plan_mesh_blocks(plan);
    const domain_t *domain = blocks->base.domain;
    json_t *mesh = json_pack("{si}", "levels", domain_cells(domain, AXIS_K));
    for (int location = 0; location < LOCATION_COUNT; location++) {
        int own = 0, halo = 0;
        for (int block = 0; block < blocks->count; block++) {
            own = max_int(own, range_count(mesh_blocks_own(blocks, block, location)));
            halo = max_int(halo, blocks->halos[location][block].count);
        }
        json_object_set_new(mesh, kind_plural(location),
                            json_pack("{si si si}", "count",
                                      domain->locations[location].size[AXIS_I], "most_in_block",
                                      own, "most_in_halo", halo));
    }
    return json_pack("{s[ii] s[ii] so}", "ranks", 1, blocks->base.rank_count, "blocks", 1,
                     blocks->base.blocks_per_rank, "mesh", mesh);
}

static const char *mesh_in_words(arena_t *arena, const plan_t *plan, const char *workers)
{
    return in_words(arena, plan->decomp, "",
                    arena_format(arena, "%d", plan->decomp->blocks_per_rank), workers);
}

const explainer_t *explainer_of(const plan_t *plan)
{
    static const explainer_t explainers[DOMAIN_KIND_COUNT] = {
        [DOMAIN_GRID] = {grid_to_json, grid_in_words, grid_classes},
        [DOMAIN_MESH] = {mesh_to_json, mesh_in_words, NULL}};
    return &explainers[plan->decomp->domain->kind];
}
