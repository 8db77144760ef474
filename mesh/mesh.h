/* An unstructured mesh: cells, edges and vertices, and its connectivity, which is a table for each
 * pair of those kinds. A table has a row for each element, with one neighbour in each slot.
 * Elements keep the numbers that their source gave them, counted from 0. */
#ifndef SUNDOG_MESH_MESH_H
#define SUNDOG_MESH_MESH_H

#include <stdbool.h>
#include <stdint.h>

#include "support/arena.h"
#include "support/text.h"

typedef enum { CELLS, EDGES, VERTICES, LOCATION_COUNT } element_kind_t;

enum { NO_NEIGHBOUR = -1, MOST_NEIGHBOURS = 32, MOST_ELEMENTS = 1 << 27, MOST_REFINEMENTS = 10 };

#define EARTH_RADIUS 6371229.0 /* metres */

typedef struct table {
    int width;    /* slots for each element, in the source's order */
    int *entries; /* [element * width + slot]; NO_NEIGHBOUR may stand in any slot */

    const char *name; /* in the source, for messages; or NULL */
    unsigned gaps;    /* bit s is set if slot s is empty for some element */
    int given_width;  /* in the source, with slots that no element uses; 0 if it is derived */
    bool replaced;    /* the source's table was wrong, and this one is derived */

    /* If some element has more than MOST_NEIGHBOURS, as at a pole, a sentence that says so. Its row
     * is then cut short, and programs may not use the table. */
    const char *overflow;
} table_t;

/* The elements of one location that a host model has on this rank, in the order of its arrays. */
typedef struct host_elements {
    int count;
    int *numbers;
    bool *owned; /* the others are its halo */
} host_elements_t;

typedef struct mesh {
    const char *name;
    int count[LOCATION_COUNT];
    table_t tables[LOCATION_COUNT][LOCATION_COUNT]; /* [from][to] */

    /* In radians. NULL if the source has none. */
    double *longitude[LOCATION_COUNT], *latitude[LOCATION_COUNT];

    int *cell_ranks;      /* a host model's own partition, or NULL */
    uint64_t fingerprint; /* of the counts and tables */

    host_elements_t *host; /* by location, if each rank has given its own part; or NULL */

    bool planar;          /* `longitude` and `latitude` hold x and y, in the source's units */
    double period[2];     /* of a plane that wraps around along x or y; or 0 */
    double radius;        /* of a sphere, in metres; 0 for the Earth's */
    double source_radius; /* for which the source's own lengths and areas are; 0 if it says none */

    /* If elements have been merged: how many the source has, and its number for each of ours. */
    int source_count[LOCATION_COUNT], *source_index[LOCATION_COUNT];
    bool edges_renumbered; /* the source has edges, but does not say which vertices they join */
    bool measured_as_dual; /* the source's own areas of cells are those around its vertices */
    const char *identity;  /* ICON's uuidOfHGrid, or NULL */

    /* Edges with fewer than two cells, the cells and vertices of such edges, and lone vertices. */
    bool *boundary[LOCATION_COUNT];

    const char *path; /* of the file that it was read from, or NULL */
} mesh_t;

/* "cell", "edge" or "vertex"; and their plurals. */
const char *kind_singular(element_kind_t kind);
const char *kind_plural(element_kind_t kind);

/* What turns distances on the mesh's surface into metres. A plane keeps its own units. */
static inline double mesh_radius(const mesh_t *mesh)
{
    return mesh->planar ? 1 : mesh->radius > 0 ? mesh->radius : EARTH_RADIUS;
}

static inline int *table_row(const table_t *table, int element)
{
    return table->entries + (size_t)element * (size_t)table->width;
}

/* The slot in which an element has this neighbour, or -1. */
static inline int table_find(const table_t *table, int element, int neighbour)
{
    const int *row = table_row(table, element);
    for (int slot = 0; slot < table->width; slot++)
        if (row[slot] == neighbour)
            return slot;
    return -1;
}

/* Checks the tables that the mesh has, derives the others, and sets `gaps`, `boundary` and the
 * fingerprint. The tables must be the arena's own, since they may be changed.
 *
 * Cell -> vertex, which goes round each cell in either sense, is needed. Edge -> vertex numbers the
 * edges; without it they are numbered as the cells meet them. These two are primary: a fault in
 * them is refused. Any other table that does not list the neighbours that follow from them, in
 * whatever order, is replaced, and a line in `warnings` says so. Derived tables have these orders:
 *
 *   cell -> edge       slot s joins the cell's vertex s to the next
 *   cell -> cell       slot s is across the cell's edge s
 *   vertex -> vertex   slot s is at the other end of the vertex's edge s
 *   edge -> edge       the other edges of its first cell, then those of its second
 *   the rest           by rising number */
bool mesh_complete(arena_t *arena, mesh_t *mesh, text_t *warnings);

/* A complete mesh of 20 * 4^refinement triangles that covers the sphere; NULL on failure. */
mesh_t *mesh_icosahedron(arena_t *arena, int refinement);

#endif
