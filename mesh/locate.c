#include "mesh/locate.h"

#include <stdlib.h>

/* How far outside a cell a point still counts as on its edge, as a part of the cell's radius. */
static const double ROUNDING = 1e-9;

typedef struct outline {
    vector_t centre, corners[MOST_OUTLINE_CORNERS];
    int count;
    double radius; /* of a ball around the centre that holds the cell */
} outline_t;

static double length_of(vector_t way)
{
    return sqrt(vector_dot(way, way));
}

static void find_outline(const surface_t *surface, int cell, outline_t *outline)
{
    outline->centre = surface_centre(surface, CELLS, cell);
    outline->count = surface_outline(surface, CELLS, cell, outline->corners);
    outline->radius = 0;
    for (int n = 0; n < outline->count; n++)
        outline->radius =
            fmax(outline->radius, length_of(vector_subtract(outline->corners[n], outline->centre)));
    outline->radius *= 1 + 2 * ROUNDING;
}

/* ---- One point and one cell ---- */

/* In the plane that touches the surface at the point, with the point as its origin. A great circle
 * passes the origin there on the same side as the straight line between its ends does. */
static vector_t seen_from(const mesh_t *mesh, vector_t point, vector_t corner)
{
    vector_t up = surface_up(mesh, point), way = vector_subtract(corner, point);
    vector_t across =
        vector_cross(fabs(up.z) < 0.5 ? (vector_t){0, 0, 1} : (vector_t){0, 1, 0}, up);
    across = vector_unit(across);
    return (vector_t){vector_dot(way, across), vector_dot(way, vector_cross(up, across)), 0};
}

static double distance_to_side(vector_t a, vector_t b)
{
    vector_t side = vector_subtract(b, a);
    double along = fmin(fmax(-vector_dot(a, side) / vector_dot(side, side), 0), 1);
    return length_of(vector_add(a, vector_scale(side, along)));
}

static bool holds(const mesh_t *mesh, const outline_t *outline, vector_t point)
{
    point = surface_beside(mesh, point, outline->centre);
    if (length_of(vector_subtract(point, outline->centre)) > outline->radius)
        return false;
    bool inside = false;
    vector_t a = seen_from(mesh, point, outline->corners[outline->count - 1]);
    for (int n = 0; n < outline->count; n++) {
        vector_t b = seen_from(mesh, point, outline->corners[n]);
        if (distance_to_side(a, b) <= ROUNDING * outline->radius)
            return true;
        inside ^= (a.y > 0) != (b.y > 0) && (vector_cross(a, b).z > 0) == (b.y > 0);
        a = b;
    }
    return inside;
}

/* ---- All of them ---- */

typedef struct entry {
    double key;
    int point;
} entry_t;

typedef LIST(entry_t) entry_list_t;

static int compare_entries(const void *a, const void *b)
{
    const entry_t *first = a, *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

static double key_of(const mesh_t *mesh, vector_t point)
{
    return mesh->planar ? surface_beside(mesh, point, (vector_t){0}).y : point.z;
}

/* Where the key wraps around, a point also has an entry for the period on either side. */
static entry_list_t sort_points(arena_t *arena, const mesh_t *mesh, const vector_t *points,
                                int count)
{
    int images = mesh->planar && mesh->period[1] > 0;
    entry_list_t entries = {0};
    for (int n = 0; n < count; n++)
        for (int image = -images; image <= images; image++)
            LIST_PUSH(arena, entries, {key_of(mesh, points[n]) + image * mesh->period[1], n});
    if (entries.count)
        qsort(entries.items, (size_t)entries.count, sizeof(entry_t), compare_entries);
    return entries;
}

static int first_from(entry_list_t entries, double key)
{
    int low = 0;
    for (int high = entries.count; low < high;) {
        int middle = low + (high - low) / 2;
        if (entries.items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void surface_locate(const surface_t *surface, const vector_t *points, int count, int *cells)
{
    const mesh_t *mesh = surface->mesh;
    arena_t scratch = {0};
    entry_list_t entries = sort_points(&scratch, mesh, points, count);
    for (int n = 0; n < count; n++)
        cells[n] = NO_NEIGHBOUR;
    for (int cell = 0, left = count; cell < mesh->count[CELLS] && left; cell++) {
        outline_t outline;
        find_outline(surface, cell, &outline);
        double key = key_of(mesh, outline.centre);
        for (int n = first_from(entries, key - outline.radius);
             n < entries.count && entries.items[n].key <= key + outline.radius; n++) {
            int point = entries.items[n].point;
            if (cells[point] == NO_NEIGHBOUR && holds(mesh, &outline, points[point])) {
                cells[point] = cell;
                left--;
            }
        }
    }
    arena_free(&scratch);
}

int surface_nearest_cell(const surface_t *surface, vector_t point)
{
    int nearest = 0;
    double least = INFINITY;
    for (int cell = 0; cell < surface->mesh->count[CELLS]; cell++) {
        double distance =
            surface_distance(surface->mesh, point, surface_centre(surface, CELLS, cell));
        nearest = distance < least ? cell : nearest;
        least = fmin(least, distance);
    }
    return nearest;
}
