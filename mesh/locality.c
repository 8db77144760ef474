#include "mesh/locality.h"

#include "mesh/sphere.h"

/* ---- Where cells are ---- */

static void place_by_search(const mesh_t *mesh, site_t *sites)
{
    const table_t *beside = &mesh->tables[CELLS][CELLS];
    arena_t scratch = {0};
    int *queue = ARENA_NEW(&scratch, int, mesh->count[CELLS]), queued = 0;
    bool *seen = ARENA_NEW(&scratch, bool, mesh->count[CELLS]);
    for (int next = 0, seed = 0; next < mesh->count[CELLS]; next++) {
        if (next == queued) {
            while (seen[seed])
                seed++;
            seen[queue[queued++] = seed] = true;
        }
        int cell = queue[next];
        sites[cell] = (site_t){.at = {(float)next}, .cell = cell};
        for (int slot = 0; slot < beside->width; slot++) {
            int other = table_row(beside, cell)[slot];
            if (other != NO_NEIGHBOUR && !seen[other])
                seen[queue[queued++] = other] = true;
        }
    }
    arena_free(&scratch);
}

static void place_by_coordinates(const mesh_t *mesh, site_t *sites)
{
    arena_t scratch = {0};
    vector_t *points = ARENA_NEW(&scratch, vector_t, mesh->count[VERTICES]);
    for (int vertex = 0; vertex < mesh->count[VERTICES]; vertex++) {
        double x = mesh->longitude[VERTICES][vertex], y = mesh->latitude[VERTICES][vertex];
        points[vertex] = mesh->planar ? (vector_t){x, y, 0} : sphere_point(x, y);
    }
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    for (int cell = 0; cell < mesh->count[CELLS]; cell++) {
        vector_t sum = {0};
        int count = 0;
        for (int slot = 0; slot < corners->width; slot++) {
            int vertex = table_row(corners, cell)[slot];
            if (vertex == NO_NEIGHBOUR)
                continue;
            /* Floats are enough for the differences, however small the mesh is. */
            sum = vector_add(sum, vector_subtract(points[vertex], points[0]));
            count++;
        }
        sum = vector_scale(sum, 1.0 / count);
        sites[cell] = (site_t){.at = {(float)sum.x, (float)sum.y, (float)sum.z}, .cell = cell};
    }
    arena_free(&scratch);
}

site_t *locality_sites(arena_t *arena, const mesh_t *mesh)
{
    site_t *sites = ARENA_NEW(arena, site_t, mesh->count[CELLS]);
    if (mesh->longitude[VERTICES])
        place_by_coordinates(mesh, sites);
    else
        place_by_search(mesh, sites);
    return sites;
}

/* ---- Halving ---- */

typedef struct cut {
    int axis;
    float sense; /* -1 to put the far side first */
} cut_t;

/* The side that is nearer to the site `before` comes first, so that the order seldom jumps. */
static cut_t choose_cut(const site_t *sites, int count, const site_t *before)
{
    site_t low = sites[0], high = sites[0];
    for (int n = 1; n < count; n++)
        for (int axis = 0; axis < 3; axis++) {
            float at = sites[n].at[axis];
            low.at[axis] = at < low.at[axis] ? at : low.at[axis];
            high.at[axis] = at > high.at[axis] ? at : high.at[axis];
        }
    int best = 0;
    for (int axis = 1; axis < 3; axis++)
        if (high.at[axis] - low.at[axis] > high.at[best] - low.at[best])
            best = axis;
    bool beyond = before && 2 * before->at[best] > low.at[best] + high.at[best];
    return (cut_t){best, beyond ? -1.0f : 1.0f};
}

/* Quickselect: moves the `first` sites that are least along the cut to the front. */
static void select_first(site_t *sites, int count, int first, cut_t cut)
{
    for (int low = 0, high = count - 1; low < high;) {
        float pivot = cut.sense * sites[low + (high - low) / 2].at[cut.axis];
        int left = low, right = high;
        while (left <= right) {
            while (cut.sense * sites[left].at[cut.axis] < pivot)
                left++;
            while (cut.sense * sites[right].at[cut.axis] > pivot)
                right--;
            if (left <= right) {
                site_t swapped = sites[left];
                sites[left++] = sites[right];
                sites[right--] = swapped;
            }
        }
        low = first > right ? left : low;
        high = first < left ? right : high;
    }
}

static void split(site_t *sites, int begin, int middle, int end)
{
    if (begin < middle && middle < end)
        select_first(sites + begin, end - begin, middle - begin,
                     choose_cut(sites + begin, end - begin, begin ? &sites[begin - 1] : NULL));
}

static void order_part(site_t *sites, int begin, int end)
{
    if (end - begin < 2)
        return;
    int middle = begin + (end - begin) / 2;
    split(sites, begin, middle, end);
    order_part(sites, begin, middle);
    order_part(sites, middle, end);
}

static void order_parts(site_t *sites, int64_t count, int parts, int first, int last)
{
    int begin = (int)(first * count / parts), end = (int)(last * count / parts);
    if (last - first == 1) {
        order_part(sites, begin, end);
        return;
    }
    int middle = first + (last - first) / 2;
    split(sites, begin, (int)(middle * count / parts), end);
    order_parts(sites, count, parts, first, middle);
    order_parts(sites, count, parts, middle, last);
}

void locality_order(site_t *sites, int count, int parts)
{
    order_parts(sites, count, parts, 0, parts);
}
