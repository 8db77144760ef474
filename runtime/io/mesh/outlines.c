/* Reading a mesh whose file has no list of nodes, but only the coordinates of each cell's corners:
 * a SCRIP file, or one whose longitudes and latitudes have CF's bounds, as CDO writes them.
 *
 * Corners with the same coordinates become one vertex here. mesh/merge.h then joins those that
 * differ by rounding or by a whole turn. */
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/io/cf/variable.h"
#include "runtime/io/mesh/read.h"
#include "runtime/io/mesh/reader.h"

/* A hash table of the vertices so far, with linear probing. */
typedef struct vertex_set {
    mesh_t *mesh;
    int *buckets; /* 1 + a vertex, or 0 */
    size_t size;
} vertex_set_t;

static int vertex_at(vertex_set_t *set, double x, double y)
{
    mesh_t *mesh = set->mesh;
    double *xs = mesh->longitude[VERTICES], *ys = mesh->latitude[VERTICES];
    const double key[] = {x + 0.0, y + 0.0}; /* without the sign of a zero */
    size_t bucket = XXH3_64bits(key, sizeof(key)) % set->size;
    for (int taken; (taken = set->buckets[bucket]); bucket = (bucket + 1) % set->size)
        if (xs[taken - 1] == x && ys[taken - 1] == y)
            return taken - 1;
    int vertex = mesh->count[VERTICES]++;
    xs[vertex] = x;
    ys[vertex] = y;
    set->buckets[bucket] = vertex + 1;
    return vertex;
}

/* The vertices are gathered at the start of the corners' own arrays, which they never overtake. */
static void number_vertices(const mesh_reader_t *reader, const rows_t corners[2])
{
    mesh_t *mesh = reader->mesh;
    size_t count = corners[0].count * corners[0].width;
    arena_t scratch = {0};
    vertex_set_t set = {mesh, ARENA_NEW(&scratch, int, 2 * count), 2 * count};
    double *x = mesh->longitude[VERTICES] = corners[0].values;
    double *y = mesh->latitude[VERTICES] = corners[1].values;
    table_t *table = &mesh->tables[CELLS][VERTICES];
    *table = table_make(reader->arena, mesh->count[CELLS], (int)corners[0].width);
    for (size_t n = 0; n < count; n++)
        if (!isnan(x[n]) && !isnan(y[n]))
            table->entries[n] = vertex_at(&set, x[n], y[n]);
    size_t bytes = sizeof(double) * (size_t)mesh->count[VERTICES];
    mesh->longitude[VERTICES] = arena_copy(reader->arena, x, bytes);
    mesh->latitude[VERTICES] = arena_copy(reader->arena, y, bytes);
    arena_free(&scratch);
}

static bool read_centres(mesh_reader_t *reader, const char *const names[2])
{
    mesh_t *mesh = reader->mesh;
    double **centres[2] = {&mesh->longitude[CELLS], &mesh->latitude[CELLS]};
    if (reader_variable(reader, names[0]) < 0 || reader_variable(reader, names[1]) < 0)
        return true;
    for (int axis = 0; axis < 2; axis++) {
        rows_t rows;
        if (!reader_rows(reader, names[axis], &rows) ||
            !reader_count(reader, names[axis], CELLS, rows.count * rows.width))
            return false;
        *centres[axis] =
            arena_copy(reader->arena, rows.values, sizeof(double) * rows.count * rows.width);
    }
    return reader_convert_units(reader, CELLS, names[0]);
}

/* The corners' units may be stated only for the centres. */
static bool read_outlines(mesh_reader_t *reader, const char *const corners[2],
                          const char *const centres[2])
{
    mesh_t *mesh = reader->mesh;
    rows_t rows[2];
    for (int axis = 0; axis < 2; axis++)
        if (!reader_rows(reader, corners[axis], &rows[axis]) ||
            !reader_count(reader, corners[axis], CELLS, rows[axis].count))
            return false;
    if (rows[0].width != rows[1].width || rows[0].width < 3 || rows[0].width > MOST_SLOTS_STORED)
        return fail("variables '%s' and '%s' of mesh '%s' give each cell %zu and %zu corners; both "
                    "must give the same number, from 3 to %d",
                    corners[0], corners[1], mesh->name, rows[0].width, rows[1].width,
                    MOST_SLOTS_STORED);
    number_vertices(reader, rows);
    mesh->tables[CELLS][VERTICES].name = arena_format(reader->arena, "%s", corners[0]);
    mesh_drop_repeated_corners(mesh);
    bool inherits = !*reader_units(reader, corners[0]) && *reader_units(reader, centres[0]);
    if (!reader_convert_units(reader, VERTICES, inherits ? centres[0] : corners[0]) ||
        !read_centres(reader, centres))
        return false;
    reader_check_centres(reader, centres[0]);
    return true;
}

bool scrip_read(mesh_reader_t *reader)
{
    return read_outlines(reader, (const char *[]){"grid_corner_lon", "grid_corner_lat"},
                         (const char *[]){"grid_center_lon", "grid_center_lat"});
}

/* ---- CF's bounds ---- */

/* Gives the variable's name, and that of its bounds, if it is a list of cells' longitudes or
 * latitudes. The bounds of an axis of a grid have only two ends. */
static void take_if_bounded(const mesh_reader_t *reader, int variable, const char *centres[2],
                            const char *corners[2])
{
    char name[NC_MAX_NAME + 1] = "";
    const char *bounds = reader_text(reader, variable, "bounds");
    int rank = 0, dimensions[2], id = reader_variable(reader, bounds);
    size_t width = 0;
    if (id < 0 || nc_inq_varndims(reader->file, id, &rank) || rank != 2 ||
        nc_inq_vardimid(reader->file, id, dimensions) ||
        nc_inq_dimlen(reader->file, dimensions[1], &width) || width < 3)
        return;
    nc_inq_varname(reader->file, variable, name);
    attributes_t attributes = attributes_read(reader->scratch, reader->file, variable);
    int axis = cf_geographic_axis(name, &attributes);
    if (axis != AXIS_NONE && !centres[axis]) {
        centres[axis] = arena_format(reader->scratch, "%s", name);
        corners[axis] = bounds;
    }
}

static bool find_bounds(const mesh_reader_t *reader, const char *centres[2], const char *corners[2])
{
    int count = 0;
    nc_inq_nvars(reader->file, &count);
    for (int variable = 0; variable < count; variable++)
        take_if_bounded(reader, variable, centres, corners);
    return centres[0] && centres[1];
}

bool bounds_are_present(const mesh_reader_t *reader)
{
    return find_bounds(reader, (const char *[2]){0}, (const char *[2]){0});
}

bool bounds_read(mesh_reader_t *reader)
{
    const char *centres[2] = {0}, *corners[2] = {0};
    return find_bounds(reader, centres, corners) && read_outlines(reader, corners, centres);
}
