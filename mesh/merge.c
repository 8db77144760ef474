#include "mesh/merge.h"

#include <stdlib.h>

#include "mesh/surface.h"

/* Copies may differ by the rounding of a float, but by far less than the length of an edge. */
static const double ROUNDING = 1e-6, PART_OF_EDGE = 1e-3;

/* ---- Finding the copies ---- */

/* A vertex on the boundary, since only those can have copies. */
typedef struct site {
    int vertex;
    vector_t point;
    double key, tolerance;
} site_t;

static int compare_sites(const void *a, const void *b)
{
    const site_t *first = a, *second = b;
    return (first->key > second->key) - (first->key < second->key);
}

static double gap_between(vector_t a, vector_t b)
{
    vector_t way = vector_subtract(a, b);
    return sqrt(vector_dot(way, way));
}

/* A pole has every longitude, and in radians its latitude is rounded. */
static vector_t place_of(const mesh_t *mesh, int vertex)
{
    double x = mesh->longitude[VERTICES][vertex], y = mesh->latitude[VERTICES][vertex];
    if (!mesh->planar && fabs(y) > M_PI_2 - ROUNDING / 8)
        return (vector_t){0, 0, y > 0 ? 1 : -1};
    return surface_point(mesh, x, y);
}

/* The key is the distance along a direction that no mesh is likely to follow. */
static site_t site_of(const mesh_t *mesh, int vertex)
{
    static const vector_t direction = {0.5381, 0.7193, 0.4393};
    vector_t point = place_of(mesh, vertex);
    site_t site = {vertex, point, vector_dot(point, direction),
                   ROUNDING * gap_between(point, (vector_t){0})};
    const table_t *others = &mesh->tables[VERTICES][VERTICES];
    for (int slot = 0; slot < others->width; slot++) {
        int other = table_row(others, vertex)[slot];
        double length = other == NO_NEIGHBOUR ? 0 : gap_between(point, place_of(mesh, other));
        if (length > 0)
            site.tolerance = fmin(site.tolerance, PART_OF_EDGE * length);
    }
    return site;
}

/* For each vertex, the first one at its place. */
static int *find_originals(arena_t *arena, const mesh_t *mesh)
{
    int *originals = ARENA_NEW(arena, int, mesh->count[VERTICES]);
    LIST(site_t) sites = {0};
    for (int vertex = 0; vertex < mesh->count[VERTICES]; vertex++) {
        originals[vertex] = vertex;
        if (mesh->boundary[VERTICES][vertex])
            LIST_PUSH(arena, sites, site_of(mesh, vertex));
    }
    if (sites.count)
        qsort(sites.items, (size_t)sites.count, sizeof(site_t), compare_sites);
    int *leaders = ARENA_NEW(arena, int, sites.count); /* 1 + the site that each has joined */
    for (int n = 0; n < sites.count; n++) {
        const site_t *site = &sites.items[n], *end = sites.items + sites.count;
        for (const site_t *other = site + 1;
             !leaders[n] && other < end && other->key - site->key <= site->tolerance; other++)
            if (!leaders[other - sites.items] &&
                gap_between(site->point, other->point) <= fmin(site->tolerance, other->tolerance)) {
                leaders[other - sites.items] = 1 + n;
                if (other->vertex < originals[site->vertex])
                    originals[site->vertex] = other->vertex;
            }
        if (leaders[n])
            originals[site->vertex] = originals[sites.items[leaders[n] - 1].vertex];
    }
    return originals;
}

/* For each edge, the first one between its vertices; or NO_NEIGHBOUR if those have become one. */
static int *find_original_edges(arena_t *arena, const mesh_t *mesh)
{
    const table_t *table = &mesh->tables[EDGES][VERTICES];
    incidence_t spokes = incidence_invert(arena, mesh, VERTICES, EDGES);
    int *originals = ARENA_NEW(arena, int, mesh->count[EDGES]);
    for (int edge = 0; edge < mesh->count[EDGES]; edge++) {
        const int *ends = table_row(table, edge);
        originals[edge] = NO_NEIGHBOUR;
        if (ends[0] != ends[1])
            mesh_edges_between(mesh, spokes, ends[0], ends[1], &originals[edge]);
    }
    return originals;
}

/* ---- Dropping them ---- */

/* Keeps the elements that are their own originals. Turns `originals` into the new numbers. */
static void keep_originals(arena_t *arena, mesh_t *mesh, element_kind_t kind, int *originals)
{
    int count = 0, *sources = ARENA_NEW(arena, int, mesh->count[kind]);
    for (int n = 0; n < mesh->count[kind]; n++) {
        if (originals[n] != n) {
            originals[n] = originals[n] == NO_NEIGHBOUR ? NO_NEIGHBOUR : originals[originals[n]];
            continue;
        }
        if (mesh->longitude[kind]) {
            mesh->longitude[kind][count] = mesh->longitude[kind][n];
            mesh->latitude[kind][count] = mesh->latitude[kind][n];
        }
        sources[count] = n;
        originals[n] = count++;
    }
    mesh->source_count[kind] = mesh->count[kind];
    mesh->source_index[kind] = sources;
    mesh->count[kind] = count;
}

static void renumber_vertices(const mesh_t *mesh, element_kind_t from, const int *numbers)
{
    const table_t *table = &mesh->tables[from][VERTICES];
    for (size_t n = 0; n < (size_t)mesh->count[from] * (size_t)table->width; n++)
        if (table->entries[n] != NO_NEIGHBOUR)
            table->entries[n] = numbers[table->entries[n]];
}

/* Edges that Sundog numbered are numbered anew. */
static void merge_edges(arena_t *arena, arena_t *scratch, mesh_t *mesh, const int *numbers)
{
    table_t *ends = &mesh->tables[EDGES][VERTICES];
    if (!ends->given_width) {
        *ends = (table_t){0};
        mesh->count[EDGES] = 0;
        return;
    }
    renumber_vertices(mesh, EDGES, numbers);
    keep_originals(arena, mesh, EDGES, find_original_edges(scratch, mesh));
    for (int edge = 0; edge < mesh->count[EDGES]; edge++)
        for (int end = 0; end < 2; end++)
            table_row(ends, edge)[end] = table_row(ends, mesh->source_index[EDGES][edge])[end];
}

static bool drop_copies(arena_t *arena, arena_t *scratch, mesh_t *mesh, int *originals,
                        text_t *warnings)
{
    table_t *corners = &mesh->tables[CELLS][VERTICES];
    int given_width = corners->given_width;
    keep_originals(arena, mesh, VERTICES, originals);
    renumber_vertices(mesh, CELLS, originals);
    mesh_drop_repeated_corners(mesh);
    merge_edges(arena, scratch, mesh, originals);
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++) {
            table_t *table = &mesh->tables[from][to];
            if (from == VERTICES || to != VERTICES)
                *table = (table_t){.name = table->name,
                                   .replaced = table->replaced || table->given_width};
        }
    bool done = mesh_complete(arena, mesh, warnings);
    corners->given_width = given_width;
    return done;
}

bool mesh_merge(arena_t *arena, mesh_t *mesh, text_t *warnings)
{
    arena_t scratch = {0};
    int *originals = find_originals(&scratch, mesh), vertex = 0;
    while (vertex < mesh->count[VERTICES] && originals[vertex] == vertex)
        vertex++;
    bool done =
        vertex == mesh->count[VERTICES] || drop_copies(arena, &scratch, mesh, originals, warnings);
    arena_free(&scratch);
    return done;
}
