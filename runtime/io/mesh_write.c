#include "runtime/io/mesh_write.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>

#include "runtime/io/mesh_read.h"
#include "runtime/io/variables.h"

#define TOPOLOGY_NAME "mesh_topology"

typedef struct writer {
    arena_t arena;
    const mesh_t *mesh;
    int file, topology, dimensions[LOCATION_COUNT];
    int status; /* of the first call that failed */
} writer_t;

static void check(writer_t *writer, int status)
{
    writer->status = writer->status ? writer->status : status;
}

static void put_text(writer_t *writer, int variable, const char *name, const char *text)
{
    check(writer, nc_put_att_text(writer->file, variable, name, strlen(text), text));
}

static void put_integer(writer_t *writer, int variable, const char *name, int value)
{
    check(writer, nc_put_att_int(writer->file, variable, name, NC_INT, 1, &value));
}

/* Derived tables come out the same when the file is read as a mesh, so most are left out. But the
 * vertices of edges number them, and their cells tell which way the normals point. */
static bool is_written(const mesh_t *mesh, element_kind_t from, element_kind_t to)
{
    return mesh->tables[from][to].given_width || (from == EDGES && to != EDGES);
}

static void write_table(writer_t *writer, element_kind_t from, element_kind_t to)
{
    arena_t *arena = &writer->arena;
    const table_t *table = &writer->mesh->tables[from][to];
    const char *pair = arena_format(arena, "%s_%s", ugrid_location(from), ugrid_location(to));
    const char *name = arena_format(arena, "mesh_%ss", pair);
    const char *role = arena_format(arena, "%s_connectivity", pair);
    int dimensions[2] = {writer->dimensions[from]}, variable = 0;
    check(writer, nc_def_dim(writer->file, arena_format(arena, "n_max_%ss", pair),
                             (size_t)table->width, &dimensions[1]));
    check(writer, nc_def_var(writer->file, name, NC_INT, 2, dimensions, &variable));
    put_text(writer, variable, "cf_role", role);
    put_text(writer, variable, HIDDEN_FROM_CDO);
    put_integer(writer, variable, "start_index", 0);
    if (table->gaps)
        put_integer(writer, variable, "_FillValue", NO_NEIGHBOUR);
    put_text(writer, writer->topology, role, name);
    if (!writer->status)
        check(writer, nc_put_var_int(writer->file, variable, table->entries));
}

static const char *const AXIS_NAMES[2][2][2] = {
    {{"lon", "longitude"}, {"lat", "latitude"}},
    {{"x", "projection_x_coordinate"}, {"y", "projection_y_coordinate"}}};

/* Axis 0 is the longitude, or x. */
static const char *coordinate_name(writer_t *writer, element_kind_t kind, int axis)
{
    return arena_format(&writer->arena, "mesh_%s_%s", ugrid_location(kind),
                        AXIS_NAMES[writer->mesh->planar][axis][0]);
}

static void point_to_coordinates(writer_t *writer, int variable, const char *attribute,
                                 element_kind_t kind)
{
    put_text(writer, variable, attribute,
             arena_format(&writer->arena, "%s %s", coordinate_name(writer, kind, 0),
                          coordinate_name(writer, kind, 1)));
}

static void write_coordinate(writer_t *writer, element_kind_t kind, int axis)
{
    const mesh_t *mesh = writer->mesh;
    const char *name = coordinate_name(writer, kind, axis);
    int variable = 0;
    check(writer,
          nc_def_var(writer->file, name, NC_DOUBLE, 1, &writer->dimensions[kind], &variable));
    put_text(writer, variable, "standard_name", AXIS_NAMES[mesh->planar][axis][1]);
    put_text(writer, variable, HIDDEN_FROM_CDO);
    if (!mesh->planar)
        put_text(writer, variable, "units", axis ? "degrees_north" : "degrees_east");

    arena_t scratch = {0};
    const double *given = axis ? mesh->latitude[kind] : mesh->longitude[kind];
    double *values = ARENA_NEW(&scratch, double, mesh->count[kind]);
    for (int n = 0; n < mesh->count[kind]; n++)
        values[n] = mesh->planar ? given[n] : given[n] / (M_PI / 180);
    if (!writer->status)
        check(writer, nc_put_var_double(writer->file, variable, values));
    arena_free(&scratch);
}

static void write_coordinates(writer_t *writer, element_kind_t kind)
{
    write_coordinate(writer, kind, 0);
    write_coordinate(writer, kind, 1);
    point_to_coordinates(writer, writer->topology,
                         arena_format(&writer->arena, "%s_coordinates", ugrid_location(kind)),
                         kind);
}

int ugrid_write(int file, const mesh_t *mesh)
{
    writer_t writer = {.mesh = mesh, .file = file};
    check(&writer, nc_def_var(file, TOPOLOGY_NAME, NC_INT, 0, NULL, &writer.topology));
    put_text(&writer, writer.topology, "cf_role", "mesh_topology");
    put_integer(&writer, writer.topology, "topology_dimension", 2);
    put_text(&writer, writer.topology, "face_dimension", kind_singular(CELLS));
    put_text(&writer, writer.topology, "edge_dimension", kind_singular(EDGES));
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++) {
        check(&writer, nc_def_dim(file, kind_singular(from), (size_t)mesh->count[from],
                                  &writer.dimensions[from]));
        if (mesh->longitude[from])
            write_coordinates(&writer, from);
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            if (is_written(mesh, from, to))
                write_table(&writer, from, to);
    }
    check(&writer, nc_put_var_int(file, writer.topology, &(int){0}));
    arena_free(&writer.arena);
    return writer.status;
}

int ugrid_mark(int file, int variable, const mesh_t *mesh, element_kind_t kind)
{
    writer_t writer = {.mesh = mesh, .file = file};
    put_text(&writer, variable, "mesh", TOPOLOGY_NAME);
    put_text(&writer, variable, "location", ugrid_location(kind));
    if (mesh->longitude[kind] && nc_inq_attid(file, variable, "coordinates", NULL) != NC_NOERR)
        point_to_coordinates(&writer, variable, "coordinates", kind);
    arena_free(&writer.arena);
    return writer.status;
}

int64_t ugrid_bytes(const mesh_t *mesh)
{
    enum { DESCRIPTION_BYTES = 1 << 16 }; /* generous, for all the variables */
    int64_t bytes = DESCRIPTION_BYTES;
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++) {
        int64_t each = mesh->longitude[from] ? 2 * sizeof(double) : 0;
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            each += is_written(mesh, from, to) * mesh->tables[from][to].width * (int)sizeof(int);
        bytes += each * mesh->count[from];
    }
    return bytes;
}
