#include "mesh/derive.h"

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

void mesh_drop_repeated_corners(const mesh_t *mesh)
{
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    for (int cell = 0; cell < mesh->count[CELLS]; cell++) {
        int *row = table_row(corners, cell), *first = NULL, *last = NULL;
        for (int *corner = row; corner < row + corners->width; corner++) {
            if (last && *corner == *last)
                *corner = NO_NEIGHBOUR;
            last = *corner == NO_NEIGHBOUR ? last : corner;
            first = first ? first : last;
        }
        if (last != first && *last == *first)
            *last = NO_NEIGHBOUR;
    }
}

/* Makes room in a table for a row of this length, or notes that it is too long. */
static void fit_row(arena_t *arena, table_t *table, element_kind_t from, int element,
                    element_kind_t to, int length)
{
    if (length > MOST_NEIGHBOURS && !table->overflow)
        table->overflow = arena_format(
            arena, "%s %d (counting from 0) has %d neighbouring %s, and the limit is %d",
            kind_singular(from), element, length, kind_plural(to), MOST_NEIGHBOURS);
    if (length <= MOST_NEIGHBOURS && length > table->width)
        table->width = length;
}

/* ---- Compressed rows ---- */

incidence_t incidence_invert(arena_t *arena, const mesh_t *mesh, element_kind_t from,
                             element_kind_t to)
{
    const table_t *source = &mesh->tables[to][from];
    size_t size = (size_t)mesh->count[to] * (size_t)source->width;
    incidence_t rows = {ARENA_NEW(arena, size_t, mesh->count[from] + 2),
                        ARENA_NEW(arena, int, size)};

    /* Each start moves on as the row before it is filled, so the counts begin two places on. */
    for (size_t n = 0; n < size; n++)
        rows.starts[source->entries[n] + 2] += source->entries[n] != NO_NEIGHBOUR;
    for (int element = 0; element < mesh->count[from]; element++)
        rows.starts[element + 2] += rows.starts[element + 1];
    for (int neighbour = 0; neighbour < mesh->count[to]; neighbour++)
        for (int slot = 0; slot < source->width; slot++) {
            int element = table_row(source, neighbour)[slot];
            if (element != NO_NEIGHBOUR)
                rows.neighbours[rows.starts[element + 1]++] = neighbour;
        }
    return rows;
}

/* A search goes round whichever of two vertices has fewer neighbours, so a pole costs no more. */
static int less_crowded(incidence_t rows, int a, int b)
{
    return incidence_count(rows, a) <= incidence_count(rows, b) ? a : b;
}

/* ---- Edges ---- */

static bool earlier_cell_has_side(const mesh_t *mesh, incidence_t around, int cell, int a, int b)
{
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    int pivot = less_crowded(around, a, b), end = a + b - pivot;
    FOR_EACH_INCIDENT(other, around, pivot)
    {
        int at_end = *other < cell ? table_find(corners, *other, end) : -1;
        if (at_end >= 0 &&
            (mesh_next_corner(mesh, *other, at_end) == pivot ||
             mesh_next_corner(mesh, *other, table_find(corners, *other, pivot)) == end))
            return true;
    }
    return false;
}

int mesh_edges_between(const mesh_t *mesh, incidence_t spokes, int a, int b, int *edge)
{
    int pivot = less_crowded(spokes, a, b), count = 0;
    FOR_EACH_INCIDENT(spoke, spokes, pivot)
    if (other_of(&mesh->tables[EDGES][VERTICES], *spoke, pivot) == a + b - pivot && !count++)
        *edge = *spoke;
    return count;
}

void derive_edges(arena_t *arena, mesh_t *mesh)
{
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    arena_t scratch = {0};
    int *ends = ARENA_NEW(&scratch, int, 2 * (size_t)mesh->count[CELLS] * (size_t)corners->width);
    incidence_t around = incidence_invert(&scratch, mesh, VERTICES, CELLS);
    size_t used = 0;
    for (int cell = 0; cell < mesh->count[CELLS]; cell++)
        for (int slot = 0; slot < corners->width; slot++) {
            int a = table_row(corners, cell)[slot], b = mesh_next_corner(mesh, cell, slot);
            if (a == NO_NEIGHBOUR || earlier_cell_has_side(mesh, around, cell, a, b))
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

static bool fail_not_a_surface(const mesh_t *mesh, int edge)
{
    const int *ends = table_row(&mesh->tables[EDGES][VERTICES], edge);
    return fail("mesh '%s' is not a surface: more than two cells share the edge between vertices "
                "%d and %d (counting from 0)",
                mesh->name, ends[0], ends[1]);
}

bool derive_inverse(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                    table_t *table)
{
    arena_t scratch = {0};
    incidence_t rows = incidence_invert(&scratch, mesh, from, to);
    *table = (table_t){.width = from == EDGES ? 2 : 1};
    bool surface = true;
    for (int element = 0; element < mesh->count[from] && surface; element++) {
        fit_row(arena, table, from, element, to, incidence_count(rows, element));
        surface = from != EDGES || incidence_count(rows, element) <= 2 ||
                  fail_not_a_surface(mesh, element);
    }
    table->entries = table_make(arena, mesh->count[from], table->width).entries;
    for (int element = 0; element < mesh->count[from]; element++) {
        int slot = 0;
        FOR_EACH_INCIDENT(neighbour, rows, element)
        if (slot < table->width)
            table_row(table, element)[slot++] = *neighbour;
    }
    arena_free(&scratch);
    return surface;
}

static bool find_sides(const mesh_t *mesh, incidence_t spokes, int cell, int *sides)
{
    const table_t *corners = &mesh->tables[CELLS][VERTICES];
    for (int slot = 0; slot < corners->width; slot++) {
        int a = table_row(corners, cell)[slot], b = mesh_next_corner(mesh, cell, slot);
        int count = a == NO_NEIGHBOUR ? 1 : mesh_edges_between(mesh, spokes, a, b, &sides[slot]);
        if (count != 1)
            return fail("in mesh '%s', the tables %s and %s contradict each other: cell %d has a "
                        "side from vertex %d to %d (counting from 0), and %d edges join them",
                        mesh->name, corners->name, mesh->tables[EDGES][VERTICES].name, cell, a, b,
                        count);
    }
    return true;
}

bool derive_sides(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                  table_t *table)
{
    arena_t scratch = {0};
    incidence_t spokes = incidence_invert(&scratch, mesh, VERTICES, to);
    *table = table_make(arena, mesh->count[from], mesh->tables[from][VERTICES].width);
    bool found = true;
    for (int cell = 0; cell < mesh->count[from] && found; cell++)
        found = find_sides(mesh, spokes, cell, table_row(table, cell));
    arena_free(&scratch);
    return found;
}

bool derive_across(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                   table_t *table)
{
    const table_t *edges = &mesh->tables[from][EDGES];
    *table = table_make(arena, mesh->count[from], edges->width);
    table->overflow = edges->overflow;
    for (int element = 0; element < mesh->count[from]; element++)
        for (int slot = 0; slot < edges->width; slot++) {
            int edge = table_row(edges, element)[slot];
            if (edge != NO_NEIGHBOUR)
                table_row(table, element)[slot] = other_of(&mesh->tables[EDGES][to], edge, element);
        }
    return true;
}

/* Counts the other edges of the edge's cells, and stores those that fit in a row. */
static int edges_beside(const mesh_t *mesh, int edge, int *row, int width)
{
    const table_t *cells = &mesh->tables[EDGES][CELLS], *sides = &mesh->tables[CELLS][EDGES];
    int count = 0;
    for (int n = 0; n < cells->width; n++) {
        int cell = table_row(cells, edge)[n];
        for (int slot = 0; cell != NO_NEIGHBOUR && slot < sides->width; slot++) {
            int side = table_row(sides, cell)[slot];
            if (side == NO_NEIGHBOUR || side == edge)
                continue;
            if (count < width)
                row[count] = side;
            count++;
        }
    }
    return count;
}

bool derive_edge_edges(arena_t *arena, const mesh_t *mesh, element_kind_t from, element_kind_t to,
                       table_t *table)
{
    *table = (table_t){.width = 1};
    for (int edge = 0; edge < mesh->count[from]; edge++)
        fit_row(arena, table, from, edge, to, edges_beside(mesh, edge, NULL, 0));
    table->entries = table_make(arena, mesh->count[from], table->width).entries;
    for (int edge = 0; edge < mesh->count[from]; edge++)
        edges_beside(mesh, edge, table_row(table, edge), table->width);
    return true;
}
