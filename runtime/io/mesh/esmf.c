/* Reading a mesh in ESMF's unstructured format. It has one array for both coordinates of the nodes,
 * and the nodes of the elements either as a table or as one list with a count for each element. */
#include <math.h>

#include "runtime/io/mesh/read.h"
#include "runtime/io/mesh/reader.h"

static const char CORNERS[] = "elementConn", COUNTS[] = "numElementConn",
                  CENTRES[] = "centerCoords";

static bool read_positions(mesh_reader_t *reader, const char *name, element_kind_t kind)
{
    mesh_t *mesh = reader->mesh;
    rows_t rows;
    if (!reader_rows(reader, name, &rows) || !reader_count(reader, name, kind, rows.count))
        return false;
    if (rows.width != 2)
        return fail(
            "variable '%s' of mesh '%s' has %zu coordinates for each point, but a mesh is a "
            "surface, with 2",
            name, mesh->name, rows.width);
    mesh->longitude[kind] = ARENA_NEW(reader->arena, double, rows.count);
    mesh->latitude[kind] = ARENA_NEW(reader->arena, double, rows.count);
    for (size_t n = 0; n < rows.count; n++) {
        mesh->longitude[kind][n] = rows.values[2 * n];
        mesh->latitude[kind][n] = rows.values[2 * n + 1];
    }
    return reader_convert_units(reader, kind, name);
}

static bool check_counts(const mesh_t *mesh, const double *counts, size_t room, int *most,
                         size_t *total)
{
    for (int cell = 0; cell < mesh->count[CELLS]; cell++) {
        if (!(counts[cell] >= 3 && counts[cell] <= (double)room))
            return fail(
                "variable '%s' of mesh '%s' gives cell %d (counting from 0) %g vertices; it "
                "may have 3 to %zu",
                COUNTS, mesh->name, cell, counts[cell], room);
        *most = (int)fmax(*most, counts[cell]);
        *total += (size_t)counts[cell];
    }
    return true;
}

/* Indices count from 1 unless the file says otherwise. But a 0 among the first three corners of a
 * cell is no padding, so then they count from 0, if none is too large for that. */
static int usual_start(const mesh_t *mesh, const rows_t *rows)
{
    bool has_zero = false, has_last = false;
    for (size_t n = 0; n < rows->count * rows->width; n++) {
        has_zero |= rows->values[n] == 0 && (rows->width == 1 || n % rows->width < 3);
        has_last |= rows->values[n] == mesh->count[VERTICES];
    }
    return !has_zero || has_last;
}

/* Without counts, a table's rows end where its fill values begin. */
static bool read_corners(mesh_reader_t *reader)
{
    mesh_t *mesh = reader->mesh;
    rows_t rows;
    if (!reader_rows(reader, CORNERS, &rows))
        return false;
    bool listed = rows.width == 1, counted = listed || reader_variable(reader, COUNTS) >= 0;
    const double *counts = counted ? reader_values(reader, reader->scratch, COUNTS, CELLS) : NULL;
    size_t room = listed || rows.width > MOST_SLOTS_STORED ? MOST_SLOTS_STORED : rows.width,
           total = 0;
    int width = counted ? 0 : (int)room;
    if ((counted && !(counts && check_counts(mesh, counts, room, &width, &total))) ||
        (!listed && !reader_count(reader, CORNERS, CELLS, rows.count)))
        return false;
    if (listed && total != rows.count)
        return fail("variable '%s' of mesh '%s' lists %zu vertices, but '%s' adds up to %zu",
                    CORNERS, mesh->name, rows.count, COUNTS, total);

    int variable = reader_variable(reader, CORNERS);
    double first = reader_number(reader, variable, "start_index", usual_start(mesh, &rows));
    double parting = reader_number(reader, variable, "polygon_break_value", NAN);
    table_t *table = &mesh->tables[CELLS][VERTICES];
    *table = table_make(reader->arena, mesh->count[CELLS], width);
    table->name = CORNERS;
    const double *row = rows.values;
    for (int cell = 0; cell < mesh->count[CELLS]; cell++) {
        int count = counts ? (int)counts[cell] : width;
        for (int slot = 0; slot < count; slot++) {
            if (row[slot] == parting)
                return fail(
                    "cell %d of mesh '%s' (counting from 0) has several polygons; make each "
                    "a cell of its own",
                    cell, mesh->name);
            table_row(table, cell)[slot] = reader_index(row[slot], first, NAN);
        }
        row += listed ? (size_t)count : rows.width;
    }
    return true;
}

bool esmf_read(mesh_reader_t *reader)
{
    if (!read_positions(reader, "nodeCoords", VERTICES) || !read_corners(reader))
        return false;
    mesh_drop_repeated_corners(reader->mesh);
    if (reader_variable(reader, CENTRES) >= 0 && !read_positions(reader, CENTRES, CELLS))
        return false;
    reader_check_centres(reader, CENTRES);
    return true;
}
