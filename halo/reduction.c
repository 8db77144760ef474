#include "halo/reduction.h"

#include <assert.h>
#include <string.h>

/* ---- Teams ---- */

static box_t results_of(const plan_t *plan, const statement_t *spread, int block)
{
    axes_t axes = plan->graph->fields.items[spread->target].axes;
    box_t results =
        region_intersect(region_project(spread->region, axes), plan_part(plan, block, axes, false));
    return region_is_empty(results) ? region_nothing() : results;
}

/* A team's blocks on one rank. */
static int_list_t members_on(arena_t *arena, const plan_t *plan, const statement_t *spread,
                             int rank, box_t results)
{
    int_list_t members = {0};
    int count = plan->decomp->blocks_per_rank;
    for (int block = rank * count; block < (rank + 1) * count; block++) {
        box_t own = results_of(plan, spread, block);
        if (memcmp(&own, &results, sizeof(box_t)) == 0)
            LIST_PUSH(arena, members, block);
    }
    return members;
}

/* The positions that one of `count` is linked to in a binomial tree: first any parent, which is the
 * position without its lowest bit, and then the children. */
static int_list_t tree_links(arena_t *arena, int position, int count)
{
    int_list_t links = {0};
    if (position > 0)
        LIST_PUSH(arena, links, position & (position - 1));
    for (int bit = 1; !(position & bit) && position + bit < count; bit *= 2)
        LIST_PUSH(arena, links, position + bit);
    return links;
}

static void add_link(arena_t *arena, team_place_t *place, bool to_parent, int block)
{
    if (to_parent)
        place->parent = block;
    else
        LIST_PUSH(arena, place->children, block);
}

static void link_ranks(arena_t *arena, const plan_t *plan, const statement_t *spread,
                       team_place_t *place)
{
    const decomposition_t *decomp = plan->decomp;
    axes_t axes = plan->graph->fields.items[spread->target].axes;
    int rank = decomp_rank_of(decomp, place->leader), position;
    int count = decomp->functions->count_sharers(decomp, rank, axes, &position);
    int_list_t links = tree_links(arena, position, count);
    FOR_EACH (link, links) {
        int other = decomp->functions->sharer_at(decomp, rank, axes, *link);
        int_list_t members = members_on(arena, plan, spread, other, place->results);
        if (members.count)
            add_link(arena, place, *link < position, members.items[0]);
    }
}

team_place_t reduction_place(arena_t *arena, const plan_t *plan, const statement_t *spread,
                             int block)
{
    team_place_t place = {results_of(plan, spread, block), NO_PARENT, .leader = block};
    if (region_is_empty(place.results))
        return place;
    arena_t scratch = {0};
    int_list_t members =
        members_on(&scratch, plan, spread, decomp_rank_of(plan->decomp, block), place.results);
    assert(members.items); /* it has this block */
    int position = list_find(&members, block);
    int_list_t links = tree_links(&scratch, position, members.count);
    FOR_EACH (link, links)
        add_link(arena, &place, *link < position, members.items[*link]);
    if (position > 0)
        place.leader = members.items[0];
    else
        link_ranks(arena, plan, spread, &place);
    arena_free(&scratch);
    return place;
}

size_t reduction_partial_bytes(const statement_t *spread, box_t results)
{
    return sizeof(unsigned) * (size_t)sd_partial_words((int)spread->reduction) *
           (size_t)region_count(results);
}

message_list_t reduction_messages(arena_t *arena, const plan_t *plan, const statement_t *spread,
                                  int block)
{
    team_place_t place = reduction_place(arena, plan, spread, block);
    message_list_t messages = {0};
    if (place.parent == NO_PARENT)
        return messages;
    LIST_PUSH(arena, messages,
              {block, place.parent, .bytes = reduction_partial_bytes(spread, place.results)});
    LIST_PUSH(arena, messages,
              {place.parent, block, .bytes = sizeof(double) * (size_t)region_count(place.results)});
    return messages;
}

/* ---- The kernel's work ---- */

/* The position of a region's first point in a block's array, in bytes. */
static int64_t first_byte(const plan_t *plan, int field, int block, region_t region)
{
    const array_shape_t *shape = plan_shape(plan, field);
    int64_t position =
        storage_offset(shape, plan->decomp->functions->block_box(plan->decomp, block));
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        position += region.along[axis].begin * shape->stride[axis];
    return position * type_size(plan->graph->fields.items[field].type);
}

/* The order of the lines must be the same in every block, whatever the shapes of their arrays. */
lines_job_t reduction_job(const plan_t *plan, const statement_t *spread, int block)
{
    const field_t *source = &plan->graph->fields.items[spread->source];
    axes_t kept = plan->graph->fields.items[spread->target].axes & AXES_ALL;
    box_t results = results_of(plan, spread, block);
    region_t points = region_intersect(spread->region, plan_part(plan, block, source->axes, true));
    bool has_points = !region_is_empty(points);
    lines_job_t job = {{.points = {has_points, 1, 1},
                        .lines = {1, 1},
                        .reduction = (int)spread->reduction,
                        .from_type = (int)source->type},
                       has_points ? first_byte(plan, spread->source, block, points) : 0,
                       first_byte(plan, spread->target, block, results)};
    sd_lines *lines = &job.lines;
    const int64_t *from = plan_shape(plan, spread->source)->stride;
    for (int axis = 0, along = 0, across = 0; axis < AXIS_COUNT; axis++) {
        range_t range = (axes_have(kept, axis) ? results : points).along[axis];
        if (range_count(range) > 1 && axes_have(kept, axis)) {
            lines->lines[across] = range_count(range);
            lines->from_stride[across] = from[axis] * range.stride;
            lines->to_stride[across++] =
                plan_shape(plan, spread->target)->stride[axis] * range.stride;
        } else if (range_count(range) > 1 && has_points) {
            lines->points[along] = range_count(range);
            lines->point_stride[along++] = from[axis] * range.stride;
        }
    }
    lines->across = lines->lines[0] > 1 &&
                    (lines->points[0] <= 1 || lines->from_stride[0] < lines->point_stride[0]);
    return job;
}

bool plan_reduces_lines(const plan_t *plan)
{
    FOR_EACH (node, plan->graph->nodes)
        if ((*node)->kind == NODE_SPREAD && (*node)->statement->axes)
            return true;
    return false;
}

const char *lines_source(bool for_gpu)
{
    static const unsigned char on_cpu[] = {
#include "halo/lines.text.h"

#include "halo/lines_cpu.text.h"
        0};
    static const unsigned char on_gpu[] = {
#include "halo/lines.text.h" /* NOLINT(readability-duplicate-include): both texts start with it. */

#include "halo/lines_gpu.text.h"
        0};
    return (const char *)(for_gpu ? on_gpu : on_cpu);
}
