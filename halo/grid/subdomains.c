#include "halo/grid/subdomains.h"

#include <stdlib.h>

#include "support/error.h"

enum { MOST_PLACES_PER_RANK = 1024 }; /* which bounds the table of places */

subdomains_t *subdomains_from_edges(arena_t *arena, const int_list_t edges[2], int rank_count)
{
    subdomains_t *subdomains = ARENA_NEW(arena, subdomains_t, 1);
    subdomains->rank_count = rank_count;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        subdomains->ranks[axis] = edges[axis].count - 1;
        subdomains->edges[axis] = edges[axis].items;
        for (int n = 1; n < edges[axis].count; n++)
            subdomains->largest[axis] =
                max_int(subdomains->largest[axis], edges[axis].items[n] - edges[axis].items[n - 1]);
    }
    return subdomains;
}

int subdomains_find(const subdomains_t *subdomains, int axis, int index)
{
    int low = 0, high = subdomains->ranks[axis];
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(subdomains->edges[axis][middle] <= index ? &low : &high) = middle;
    }
    return low;
}

static int place_at(const subdomains_t *subdomains, int i, int j)
{
    return subdomains_find(subdomains, AXIS_J, j) * subdomains->ranks[AXIS_I] +
           subdomains_find(subdomains, AXIS_I, i);
}

bool subdomains_hold_points(const subdomains_t *subdomains, const program_t *program)
{
    FOR_EACH (list, program->point_lists)
        FOR_EACH (point, (*list)->points)
            if (subdomains->omits_land &&
                subdomains->rank_at[place_at(subdomains, point->index[AXIS_I],
                                             point->index[AXIS_J])] == NO_RANK)
                return fail_call(
                    "the point '%s' of '%s' is at i = %d, j = %d, which no rank's subdomain holds",
                    point->name, (*list)->name, point->index[AXIS_I], point->index[AXIS_J]);
    return true;
}

/* ---- From boxes ---- */

static bool has_points(const box_t *box)
{
    return box->along[AXIS_I].begin < box->along[AXIS_I].end &&
           box->along[AXIS_J].begin < box->along[AXIS_J].end;
}

static bool is_within(const domain_t *domain, const box_t *box, int rank)
{
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        if (box->along[axis].begin < 0 || box->along[axis].end > domain_cells(domain, axis))
            return fail_call("the subdomain of rank %d runs from %d to %d along %c, where the grid "
                             "runs from 0 to %d",
                             rank, box->along[axis].begin, box->along[axis].end, axis_letter(axis),
                             domain_cells(domain, axis));
    return true;
}

static int compare_ints(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static int_list_t find_edges(arena_t *arena, const domain_t *domain, const box_t *boxes, int count,
                             int axis)
{
    int_list_t edges = {0};
    LIST_PUSH(arena, edges, 0);
    LIST_PUSH(arena, edges, domain_cells(domain, axis));
    for (const box_t *box = boxes; box < boxes + count; box++) {
        if (has_points(box)) {
            LIST_PUSH(arena, edges, box->along[axis].begin);
            LIST_PUSH(arena, edges, box->along[axis].end);
        }
    }
    qsort(edges.items, (size_t)edges.count, sizeof(int), compare_ints);
    int different = 0;
    FOR_EACH (edge, edges)
        if (!different || *edge != edges.items[different - 1])
            edges.items[different++] = *edge;
    edges.count = different;
    return edges;
}

static bool is_uncut(const subdomains_t *subdomains, const box_t *box, int rank)
{
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        range_t range = box->along[axis];
        int next = subdomains->edges[axis][subdomains_find(subdomains, axis, range.begin) + 1];
        if (next != range.end)
            return fail_call(
                "the subdomain of rank %d runs from %d to %d along %c, and another begins "
                "or ends at %d; the subdomains must form rows and columns",
                rank, range.begin, range.end, axis_letter(axis), next);
    }
    return true;
}

static bool place_rank(subdomains_t *subdomains, const box_t *box, int rank)
{
    int i = box->along[AXIS_I].begin, j = box->along[AXIS_J].begin;
    int place = place_at(subdomains, i, j);
    if (subdomains->rank_at[place] != NO_RANK)
        return fail_call("the subdomains of ranks %d and %d both hold the point i = %d, j = %d",
                         subdomains->rank_at[place], rank, i, j);
    subdomains->rank_at[place] = rank;
    subdomains->place_of[rank] = place;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        subdomains->largest[axis] =
            max_int(subdomains->largest[axis], box->along[axis].end - box->along[axis].begin);
    return true;
}

static bool place_ranks(arena_t *arena, subdomains_t *subdomains, const box_t *boxes)
{
    int64_t places = (int64_t)subdomains->ranks[AXIS_I] * subdomains->ranks[AXIS_J];
    if (places > (int64_t)MOST_PLACES_PER_RANK * subdomains->rank_count)
        return fail_call("the subdomains cut the grid into %d x %d rectangles, and the limit is %d "
                         "for each rank",
                         subdomains->ranks[AXIS_I], subdomains->ranks[AXIS_J],
                         MOST_PLACES_PER_RANK);
    subdomains->place_of = ARENA_NEW(arena, int, subdomains->rank_count);
    subdomains->rank_at = ARENA_NEW(arena, int, places);
    subdomains->largest[AXIS_I] = subdomains->largest[AXIS_J] = 0;
    for (int place = 0; place < places; place++)
        subdomains->rank_at[place] = NO_RANK;
    for (int rank = 0; rank < subdomains->rank_count; rank++) {
        subdomains->place_of[rank] = NO_PLACE;
        if (has_points(&boxes[rank]) && !place_rank(subdomains, &boxes[rank], rank))
            return false;
    }
    for (int place = 0; place < places; place++)
        subdomains->omits_land |= subdomains->rank_at[place] == NO_RANK;
    return subdomains->largest[AXIS_I] ||
           fail_call("no rank's subdomain holds the point i = 0, j = 0, or any other");
}

const subdomains_t *subdomains_around_land(arena_t *arena, const domain_t *domain,
                                           const box_t *boxes, int rank_count)
{
    for (int rank = 0; rank < rank_count; rank++)
        if (has_points(&boxes[rank]) && !is_within(domain, &boxes[rank], rank))
            return NULL;
    const int_list_t edges[] = {find_edges(arena, domain, boxes, rank_count, AXIS_I),
                                find_edges(arena, domain, boxes, rank_count, AXIS_J)};
    subdomains_t *subdomains = subdomains_from_edges(arena, edges, rank_count);
    for (int rank = 0; rank < rank_count; rank++)
        if (has_points(&boxes[rank]) && !is_uncut(subdomains, &boxes[rank], rank))
            return NULL;
    return place_ranks(arena, subdomains, boxes) ? subdomains : NULL;
}

const subdomains_t *subdomains_from_boxes(arena_t *arena, const domain_t *domain,
                                          const box_t *boxes, int rank_count)
{
    const subdomains_t *subdomains = subdomains_around_land(arena, domain, boxes, rank_count);
    if (!subdomains || !subdomains->omits_land)
        return subdomains;
    int place = 0;
    while (subdomains->rank_at[place] != NO_RANK)
        place++;
    fail_call("no rank's subdomain holds the point i = %d, j = %d; if that is land which the model "
              "leaves out, allow it with SUNDOG_ALLOW_OMITTED_LAND",
              subdomains->edges[AXIS_I][place % subdomains->ranks[AXIS_I]],
              subdomains->edges[AXIS_J][place / subdomains->ranks[AXIS_I]]);
    return NULL;
}
