/* What the readers of ESMF's and SCRIP's files share: arrays of any shape, and coordinates whose
 * units tell the surface. */
#include <math.h>
#include <strings.h>

#include "mesh/surface.h"
#include "runtime/io/cf/decoding.h"
#include "runtime/io/mesh/reader.h"

enum { MOST_RANK = 3, MOST_VALUES = 1 << 30 };

/* ---- Arrays ---- */

/* Some writers put the short dimension first, as it stands in Fortran. */
static bool is_short_dimension(const char *name)
{
    return word_is_among(name, "coordDim maxNodePElement grid_corners");
}

static double *transposed(arena_t *arena, const rows_t *rows)
{
    double *values = ARENA_NEW(arena, double, rows->count * rows->width);
    for (size_t n = 0; n < rows->count * rows->width; n++)
        values[n] = rows->values[n % rows->width * rows->count + n / rows->width];
    return values;
}

static bool find_shape(const mesh_reader_t *reader, const char *name, rows_t *rows, bool *turned)
{
    int variable = reader_variable(reader, name), rank = 0, dimensions[MOST_RANK];
    if (variable < 0)
        return fail("mesh '%s' lacks the variable '%s'", reader->mesh->name, name);
    nc_inq_varndims(reader->file, variable, &rank);
    if (rank < 1 || rank > MOST_RANK || nc_inq_vardimid(reader->file, variable, dimensions))
        return fail("variable '%s' of mesh '%s' must have 1 to %d dimensions, not %d", name,
                    reader->mesh->name, MOST_RANK, rank);
    size_t lengths[MOST_RANK] = {1, 1, 1};
    char first[NC_MAX_NAME + 1] = "";
    for (int n = 0; n < rank; n++)
        nc_inq_dim(reader->file, dimensions[n], n ? NULL : first, &lengths[n]);
    double total = (double)lengths[0] * (double)lengths[1] * (double)lengths[2];
    if (total < 1 || total > MOST_VALUES)
        return fail("variable '%s' of mesh '%s' has %.0f values; it may have 1 to %d", name,
                    reader->mesh->name, total, MOST_VALUES);
    *turned = rank > 1 && is_short_dimension(first);
    rows->width = rank == 1 ? 1 : lengths[*turned ? 0 : rank - 1];
    rows->count = (size_t)total / rows->width;
    return true;
}

bool reader_rows(const mesh_reader_t *reader, const char *name, rows_t *rows)
{
    bool turned = false;
    *rows = (rows_t){0};
    if (!find_shape(reader, name, rows, &turned))
        return false;
    int variable = reader_variable(reader, name);
    nc_type type = NC_NAT;
    nc_inq_vartype(reader->file, variable, &type);
    attributes_t attributes = attributes_read(reader->scratch, reader->file, variable);
    const char *subject =
        arena_format(reader->scratch, "variable '%s' of mesh '%s'", name, reader->mesh->name);
    decoding_t decoding = {0};
    rows->values = ARENA_NEW(reader->scratch, double, rows->count * rows->width);
    if (!reader_check(reader, name, nc_get_var_double(reader->file, variable, rows->values)) ||
        !decoding_make(&decoding, reader->scratch, type, &attributes, subject))
        return false;
    decode(&decoding, rows->values, rows->count * rows->width);
    rows->values = turned ? transposed(reader->scratch, rows) : rows->values;
    return true;
}

/* ---- Coordinates ---- */

static bool could_be_radians(const mesh_t *mesh)
{
    for (int n = 0; n < mesh->count[VERTICES]; n++)
        if (fabs(mesh->longitude[VERTICES][n]) > 6.284 || fabs(mesh->latitude[VERTICES][n]) > 1.571)
            return false;
    return true;
}

bool reader_convert_units(mesh_reader_t *reader, element_kind_t kind, const char *name)
{
    mesh_t *mesh = reader->mesh;
    const char *units = reader_units(reader, name);
    bool degrees = strncasecmp(units, "deg", 3) == 0, radians = strncasecmp(units, "rad", 3) == 0;
    if (kind == VERTICES && !*units && could_be_radians(mesh))
        return fail("variable '%s' of mesh '%s' has no units, and its values could be degrees or "
                    "radians; give the coordinates the attribute `units`",
                    name, mesh->name);
    if (kind == VERTICES) {
        mesh->planar = *units && !degrees && !radians;
        reader->in_radians = radians;
    }
    bool converts = !mesh->planar && (degrees || (!radians && !reader->in_radians));
    for (int n = 0; converts && n < mesh->count[kind]; n++) {
        mesh->longitude[kind][n] *= M_PI / 180;
        mesh->latitude[kind][n] *= M_PI / 180;
    }
    return true;
}

/* A triangle's circumcentre may lie well outside it. */
static bool is_near_cell(const mesh_t *mesh, int cell)
{
    const table_t *table = &mesh->tables[CELLS][VERTICES];
    double x = mesh->longitude[CELLS][cell], y = mesh->latitude[CELLS][cell];
    double nearest = INFINITY, size = 0;
    vector_t centre = surface_point(mesh, x, y), first = {0};
    for (int slot = 0, count = 0; slot < table->width; slot++) {
        int vertex = table_row(table, cell)[slot];
        if (vertex < 0 || vertex >= mesh->count[VERTICES])
            continue;
        vector_t corner = surface_point(mesh, mesh->longitude[VERTICES][vertex],
                                        mesh->latitude[VERTICES][vertex]);
        first = count++ ? first : corner;
        vector_t side = vector_subtract(corner, first), way = vector_subtract(corner, centre);
        size = fmax(size, vector_dot(side, side));
        nearest = fmin(nearest, vector_dot(way, way));
    }
    return nearest <= 100 * size;
}

static bool is_at_origin(const mesh_t *mesh, int cell)
{
    return mesh->longitude[CELLS][cell] == 0 && mesh->latitude[CELLS][cell] == 0;
}

void reader_check_centres(const mesh_reader_t *reader, const char *name)
{
    mesh_t *mesh = reader->mesh;
    for (int cell = 0; mesh->longitude[CELLS] && cell < mesh->count[CELLS]; cell++) {
        bool unset = cell == 1 && is_at_origin(mesh, 0) && is_at_origin(mesh, 1);
        if (!unset && is_near_cell(mesh, cell))
            continue;
        text_add(reader->warnings,
                 "%s: warning: by %s, the centre of cell %d (counting from 0) is not in that cell; "
                 "the centres are computed from the corners instead\n",
                 mesh->name, name, cell);
        mesh->longitude[CELLS] = mesh->latitude[CELLS] = NULL;
    }
}
