/* mesh_complete: checks the connectivity that a mesh comes with, and derives the missing tables. */
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "mesh/derive.h"
#include "support/error.h"

/* ---- What is given ---- */

/* Drops the last slots while no element uses them: files leave room for larger cells. An edge
 * keeps two for its cells. */
static void trim(table_t *table, int count)
{
    int width = table->width < 2 ? table->width : 2;
    for (int element = 0; element < count && width < table->width; element++)
        for (int slot = width; slot < table->width; slot++)
            if (table_row(table, element)[slot] != NO_NEIGHBOUR)
                width = slot + 1;
    for (int element = 0; element < count && width < table->width; element++)
        memmove(table->entries + (size_t)element * (size_t)width, table_row(table, element),
                (size_t)width * sizeof(int));
    table->width = width;
}

static bool take_table(arena_t *arena, mesh_t *mesh, element_kind_t from, element_kind_t to)
{
    table_t *table = &mesh->tables[from][to];
    if (!table->name)
        table->name = arena_format(arena, "%s -> %s", kind_singular(from), kind_singular(to));
    if (!table->entries)
        return true;
    if ((from == EDGES || to == EDGES) && !mesh->tables[EDGES][VERTICES].entries)
        return fail("mesh '%s' has the table %s, but none that gives the vertices of its edges",
                    mesh->name, table->name);
    table->given_width = table->width;
    trim(table, mesh->count[from]);
    if (table->width > MOST_NEIGHBOURS && (to != VERTICES || from == VERTICES)) {
        *table = (table_t){.name = table->name, .replaced = true};
        return true;
    }
    return (table->width >= 1 && table->width <= MOST_NEIGHBOURS) ||
           fail("table %s of mesh '%s' uses %d slots for each %s; it may use 1 to %d", table->name,
                mesh->name, table->width, kind_singular(from), MOST_NEIGHBOURS);
}

/* Each cell or edge has enough vertices, all different and in range. */
static bool check_primary(const mesh_t *mesh, element_kind_t from)
{
    const table_t *table = &mesh->tables[from][VERTICES];
    for (int element = 0; element < mesh->count[from]; element++) {
        int count = 0;
        for (int slot = 0; slot < table->width; slot++) {
            int vertex = table_row(table, element)[slot];
            if (vertex == NO_NEIGHBOUR)
                continue;
            count++;
            bool exists = vertex >= 0 && vertex < mesh->count[VERTICES];
            if (!exists || table_find(table, element, vertex) != slot)
                return fail("table %s of mesh '%s' gives %s %d the vertex %d (counting from 0)%s",
                            table->name, mesh->name, kind_singular(from), element, vertex,
                            exists ? " twice" : ", which does not exist");
        }
        if (from == EDGES ? count != 2 || table->width != 2 : count < 3)
            return fail("table %s of mesh '%s' gives %s %d (counting from 0) %d vertices in %d "
                        "slots; it needs %s",
                        table->name, mesh->name, kind_singular(from), element, count, table->width,
                        from == EDGES ? "two in two" : "three or more");
    }
    return true;
}

/* Past these limits, which leave room for rounding, the angles are surely not in radians. */
static bool check_coordinates(const mesh_t *mesh, element_kind_t kind)
{
    for (int n = 0; mesh->longitude[kind] && n < mesh->count[kind]; n++) {
        double x = mesh->longitude[kind][n], y = mesh->latitude[kind][n];
        if (mesh->planar ? !isfinite(x + y) : !(fabs(x) < 13 && fabs(y) < 1.571))
            return fail("%s %d of mesh '%s' (counting from 0) is at (%g, %g), which is %s",
                        kind_singular(kind), n, mesh->name, x, y,
                        mesh->planar ? "not a point" : "not a longitude and latitude in radians");
    }
    return true;
}

static bool take_given(arena_t *arena, mesh_t *mesh)
{
    bool has_edges = mesh->tables[EDGES][VERTICES].entries;
    if (!mesh->tables[CELLS][VERTICES].entries)
        return fail("mesh '%s' has no table that gives the vertices of its cells", mesh->name);
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        if ((kind != EDGES || has_edges) &&
            (mesh->count[kind] < 1 || mesh->count[kind] > MOST_ELEMENTS))
            return fail("mesh '%s' has %d %s; it may have 1 to %d", mesh->name, mesh->count[kind],
                        kind_plural(kind), MOST_ELEMENTS);
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            if (!take_table(arena, mesh, from, to))
                return false;
    if (!has_edges && mesh->longitude[EDGES])
        return fail("mesh '%s' has coordinates for edges, but no table of their vertices",
                    mesh->name);
    return check_primary(mesh, CELLS) && (!has_edges || check_primary(mesh, EDGES)) &&
           check_coordinates(mesh, CELLS) && check_coordinates(mesh, EDGES) &&
           check_coordinates(mesh, VERTICES);
}

/* ---- What follows from it ---- */

static bool same_neighbours(const table_t *a, const table_t *b, int element)
{
    unsigned matched = 0;
    for (int n = 0; n < a->width; n++) {
        int neighbour = table_row(a, element)[n], slot = 0;
        if (neighbour == NO_NEIGHBOUR)
            continue;
        while (slot < b->width && (table_row(b, element)[slot] != neighbour || matched >> slot & 1))
            slot++;
        if (slot == b->width)
            return false;
        matched |= 1u << slot;
    }
    for (int slot = 0; slot < b->width; slot++)
        if (table_row(b, element)[slot] != NO_NEIGHBOUR && !(matched >> slot & 1))
            return false;
    return true;
}

/* Compares a given table with the derived one, and drops it if they differ. */
static bool check_given(mesh_t *mesh, element_kind_t from, element_kind_t to, derivation_t *derive,
                        text_t *warnings)
{
    table_t *given = &mesh->tables[from][to], derived;
    arena_t scratch = {0};
    bool done = derive(&scratch, mesh, from, to, &derived);
    int wrong = 0, first = 0;
    for (int element = 0; done && element < mesh->count[from]; element++)
        if (!same_neighbours(given, &derived, element) && wrong++ == 0)
            first = element;
    arena_free(&scratch);
    if (wrong) {
        text_add(warnings,
                 "%s: warning: table %s contradicts %s and %s at %d of %d %s, first at number %d "
                 "(counting from 0); one derived from them is used instead\n",
                 mesh->name, given->name, mesh->tables[CELLS][VERTICES].name,
                 mesh->tables[EDGES][VERTICES].name, wrong, mesh->count[from], kind_plural(from),
                 first);
        *given = (table_t){.name = given->name, .replaced = true};
    }
    return done;
}

static bool check_or_derive(arena_t *arena, mesh_t *mesh, element_kind_t from, element_kind_t to,
                            derivation_t *derive, text_t *warnings)
{
    table_t *table = &mesh->tables[from][to], derived;
    if (table->entries && !check_given(mesh, from, to, derive, warnings))
        return false;
    if (table->entries)
        return true;
    if (!derive(arena, mesh, from, to, &derived))
        return false;
    table->width = derived.width;
    table->entries = derived.entries;
    table->overflow = derived.overflow;
    return true;
}

/* A row that was cut short still gets a boundary edge, by which programs tell `boundary_vertex`. */
static void mark_boundary_vertex(const mesh_t *mesh, int vertex, int edge)
{
    const table_t *spokes = &mesh->tables[VERTICES][EDGES];
    mesh->boundary[VERTICES][vertex] = true;
    if (table_find(spokes, vertex, edge) < 0)
        table_row(spokes, vertex)[0] = edge;
}

static void mark_boundary(arena_t *arena, mesh_t *mesh)
{
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        mesh->boundary[kind] = ARENA_NEW(arena, bool, mesh->count[kind]);
    for (int vertex = 0; vertex < mesh->count[VERTICES]; vertex++)
        mesh->boundary[VERTICES][vertex] = true;
    const table_t *ends = &mesh->tables[EDGES][VERTICES], *cells = &mesh->tables[EDGES][CELLS];
    for (size_t n = 0; n < 2 * (size_t)mesh->count[EDGES]; n++)
        mesh->boundary[VERTICES][ends->entries[n]] = false;

    for (int edge = 0; edge < mesh->count[EDGES]; edge++) {
        const int *row = table_row(cells, edge);
        int count = 0;
        for (int slot = 0; slot < cells->width; slot++)
            count += row[slot] != NO_NEIGHBOUR;
        if (count == 2)
            continue;
        mesh->boundary[EDGES][edge] = true;
        for (int slot = 0; slot < 2; slot++)
            mark_boundary_vertex(mesh, table_row(ends, edge)[slot], edge);
        for (int slot = 0; slot < cells->width; slot++)
            if (row[slot] != NO_NEIGHBOUR)
                mesh->boundary[CELLS][row[slot]] = true;
    }
}

static void find_gaps_and_fingerprint(mesh_t *mesh)
{
    mesh->fingerprint = XXH3_64bits(mesh->count, sizeof(mesh->count));
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++) {
            table_t *table = &mesh->tables[from][to];
            table->gaps = 0;
            for (int element = 0; element < mesh->count[from]; element++)
                for (int slot = 0; slot < table->width; slot++)
                    table->gaps |= (unsigned)(table_row(table, element)[slot] == NO_NEIGHBOUR)
                                   << slot;
            size_t bytes = (size_t)mesh->count[from] * (size_t)table->width * sizeof(int);
            mesh->fingerprint = XXH3_64bits_withSeed(table->entries, bytes, mesh->fingerprint);
        }
}

bool mesh_complete(arena_t *arena, mesh_t *mesh, text_t *warnings)
{
    static const struct {
        element_kind_t from, to;
        derivation_t *derive;
    } steps[] = {{VERTICES, EDGES, derive_inverse},   {CELLS, EDGES, derive_sides},
                 {EDGES, CELLS, derive_inverse},      {CELLS, CELLS, derive_across},
                 {VERTICES, VERTICES, derive_across}, {EDGES, EDGES, derive_edge_edges}};

    if (!take_given(arena, mesh) ||
        !check_or_derive(arena, mesh, VERTICES, CELLS, derive_inverse, warnings))
        return false;
    if (!mesh->tables[EDGES][VERTICES].entries)
        derive_edges(arena, mesh);
    for (int n = 0; n < COUNT_OF(steps); n++)
        if (!check_or_derive(arena, mesh, steps[n].from, steps[n].to, steps[n].derive, warnings))
            return false;
    mark_boundary(arena, mesh);
    find_gaps_and_fingerprint(mesh);
    return true;
}
