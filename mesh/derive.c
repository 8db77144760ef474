#include "mesh/derive.h"

#include <string.h>

#include "support/error.h"

table_t table_make(arena_t *arena, int count, int width)
{
    size_t size = (size_t)count * (size_t)width;
    table_t table = {.width = width, .entries = ARENA_NEW(arena, int, size)};
    for (size_t n = 0; n < size; n++)
        table.entries[n] = NO_NEIGHBOUR;
    return table;
}

int mesh_next_corner(const mesh_t *mesh, int cell, int slot)
{
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    const int *row = table_row(corners, cell);
    do
        slot = slot + 1 < corners->width ? slot + 1 : 0;
    while (row[slot] == NO_NEIGHBOUR);
    return row[slot];
}

/* Of the two cells or vertices of an edge, the one that is not `element`. */
static int other_of(const table_t *table, int edge, int element)
{
    const int *row = table_row(table, edge);
    for (int slot = 0; slot < table->width; slot++)
        if (row[slot] != element && row[slot] != NO_NEIGHBOUR)
            return row[slot];
    return NO_NEIGHBOUR;
}

static bool fail_too_many(const mesh_t *mesh, element_kind_t from, int element, element_kind_t to)
{
    if (from == EDGES && to == CELLS) {
        const int *ends = table_row(&mesh->tables[EDGES][VERTICES], element);
        return fail("mesh '%s' is not a surface: more than two cells share the edge between "
                    "vertices %d and %d (counting from 0)",
                    mesh->name, ends[0], ends[1]);
    }
    return fail("in mesh '%s', %s %d (counting from 0) has more than %d neighbouring %s, which is "
                "the limit",
                mesh->name, kind_singular(from), element, MOST_NEIGHBOURS, kind_plural(to));
}

/* ---- Edges ---- */

static bool earlier_cell_has_side(const mesh_t *mesh, int cell, int a, int b)
{
    const table_t *around = &mesh->tables[VERTICES][CELLS];
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    for (int slot = 0; slot < around->width; slot++) {
        int other = table_row(around, a)[slot];
        int at_b = other != NO_NEIGHBOUR && other < cell ? table_find(corners, other, b) : -1;
        if (at_b >= 0 && (mesh_next_corner(mesh, other, at_b) == a ||
                          mesh_next_corner(mesh, other, table_find(corners, other, a)) == b))
            return true;
    }
    return false;
}

void derive_edges(arena_t *arena, mesh_t *mesh)
{
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    arena_t scratch = {0};
    int *ends = ARENA_NEW(&scratch, int, 2 * (size_t)mesh->count[CELLS] * (size_t)corners->width);
    size_t used = 0;
    for (int cell = 0; cell < mesh->count[CELLS]; cell++)
        for (int slot = 0; slot < corners->width; slot++) {
            int a = table_row(corners, cell)[slot], b = mesh_next_corner(mesh, cell, slot);
            if (a == NO_NEIGHBOUR || earlier_cell_has_side(mesh, cell, a, b))
                continue;
            ends[used++] = a;
            ends[used++] = b;
        }
    mesh->count[EDGES] = (int)(used / 2);
    mesh->tables[EDGES][VERTICES] =
        (table_t){.width = 2, .entries = arena_copy(arena, ends, used * sizeof(int))};
    arena_free(&scratch);
}

/* ---- Tables ---- */

bool derive_inverse(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                    table_t *table)
{
    const table_t *source = &mesh->tables[to][from];
    int limit = from == EDGES ? 2 : MOST_NEIGHBOURS, width = from == EDGES ? 2 : 1;
    arena_t scratch = {0};
    unsigned char *filled = ARENA_NEW(&scratch, unsigned char, mesh->count[from]);
    for (size_t n = 0; n < (size_t)mesh->count[to] * (size_t)source->width; n++) {
        int element = source->entries[n];
        if (element == NO_NEIGHBOUR || ++filled[element] <= width)
            continue;
        if (++width > limit) {
            arena_free(&scratch);
            return fail_too_many(mesh, from, element, to);
        }
    }

    *table = table_make(arena, mesh->count[from], width);
    memset(filled, 0, (size_t)mesh->count[from]);
    for (int neighbour = 0; neighbour < mesh->count[to]; neighbour++)
        for (int slot = 0; slot < source->width; slot++) {
            int element = table_row(source, neighbour)[slot];
            if (element != NO_NEIGHBOUR)
                table_row(table, element)[filled[element]++] = neighbour;
        }
    arena_free(&scratch);
    return true;
}

/* Gives the number of edges that join a and b, and the last of them. */
static int edges_between(const mesh_t *mesh, int a, int b, int *edge)
{
    const table_t *spokes = &mesh->tables[VERTICES][EDGES];
    int count = 0;
    for (int slot = 0; slot < spokes->width; slot++) {
        int spoke = table_row(spokes, a)[slot];
        if (spoke != NO_NEIGHBOUR && other_of(&mesh->tables[EDGES][VERTICES], spoke, a) == b) {
            *edge = spoke;
            count++;
        }
    }
    return count;
}

bool derive_sides(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                  table_t *table)
{
    const table_t *corners = &mesh->tables[from][VERTICES];
    *table = table_make(arena, mesh->count[from], corners->width);
    for (int cell = 0; cell < mesh->count[from]; cell++)
        for (int slot = 0; slot < corners->width; slot++) {
            int a = table_row(corners, cell)[slot], b = mesh_next_corner(mesh, cell, slot);
            if (a == NO_NEIGHBOUR)
                continue;
            int count = edges_between(mesh, a, b, &table_row(table, cell)[slot]);
            if (count != 1)
                return fail("in mesh '%s', the tables %s and %s contradict each other: cell %d has "
                            "a side from vertex %d to %d (counting from 0), and %d edges join them",
                            mesh->name, corners->name, mesh->tables[to][VERTICES].name, cell, a, b,
                            count);
        }
    return true;
}

bool derive_across(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                   table_t *table)
{
    const table_t *edges = &mesh->tables[from][EDGES];
    *table = table_make(arena, mesh->count[from], edges->width);
    for (int element = 0; element < mesh->count[from]; element++)
        for (int slot = 0; slot < edges->width; slot++) {
            int edge = table_row(edges, element)[slot];
            if (edge != NO_NEIGHBOUR)
                table_row(table, element)[slot] = other_of(&mesh->tables[EDGES][to], edge, element);
        }
    return true;
}

/* Counts the other edges of the edge's cells, and stores them if there is a `row`. */
static int edges_beside(const mesh_t *mesh, int edge, int *row)
{
    const table_t *cells = &mesh->tables[EDGES][CELLS], *sides = &mesh->tables[CELLS][EDGES];
    int count = 0;
    for (int n = 0; n < cells->width; n++) {
        int cell = table_row(cells, edge)[n];
        for (int slot = 0; cell != NO_NEIGHBOUR && slot < sides->width; slot++) {
            int side = table_row(sides, cell)[slot];
            if (side == NO_NEIGHBOUR || side == edge)
                continue;
            if (row)
                row[count] = side;
            count++;
        }
    }
    return count;
}

bool derive_edge_edges(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                       table_t *table)
{
    int width = 1;
    for (int edge = 0; edge < mesh->count[from]; edge++) {
        int count = edges_beside(mesh, edge, NULL);
        if (count > MOST_NEIGHBOURS)
            return fail_too_many(mesh, from, edge, to);
        width = count > width ? count : width;
    }
    *table = table_make(arena, mesh->count[from], width);
    for (int edge = 0; edge < mesh->count[from]; edge++)
        edges_beside(mesh, edge, table_row(table, edge));
    return true;
}
