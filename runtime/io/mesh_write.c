#include "runtime/io/mesh_write.h"

#include <math.h>

#include "runtime/io/mesh_read.h"
#include "stencils/connectivity.h"

#define TOPOLOGY_NAME "mesh_topology"

static int define_elements(ncfile_t *file, const mesh_t *mesh, element_kind_t kind)
{
    return ncfile_dimension(file, kind_singular(kind), (size_t)mesh->count[kind]);
}

/* Derived tables come out the same when the file is read as a mesh, so most are left out. But the
 * vertices of edges fix their numbering, and their cells tell which way the normals point. */
static bool is_written(const mesh_t *mesh, element_kind_t from, element_kind_t to)
{
    return mesh->tables[from][to].given_width || (from == EDGES && to != EDGES);
}

static void write_table(ncfile_t *file, int topology, const mesh_t *mesh, element_kind_t from,
                        element_kind_t to)
{
    arena_t *arena = &file->arena;
    const table_t *table = &mesh->tables[from][to];
    const char *pair = arena_format(arena, "%s_%s", ugrid_location(from), ugrid_location(to));
    const char *name = arena_format(arena, "mesh_%ss", pair);
    const char *role = arena_format(arena, "%s_connectivity", pair);
    int elements = define_elements(file, mesh, from);
    int slots =
        ncfile_dimension(file, arena_format(arena, "n_max_%ss", pair), (size_t)table->width);
    int variable = ncfile_variable(file, name, NC_INT, 2, (int[]){elements, slots});
    ncfile_text(file, variable, "cf_role", role);
    ncfile_hide_from_cdo(file, variable);
    ncfile_number(file, variable, "start_index", NC_INT, 0);
    if (table->gaps)
        ncfile_number(file, variable, "_FillValue", NC_INT, NO_NEIGHBOUR);
    ncfile_text(file, topology, role, name);
    ncfile_put(file, variable, NULL, NULL, table->entries);
}

/* On a sphere and on a plane. Axis 0 is the longitude, or x. */
static const struct {
    const char *suffix, *standard_name, *units;
} COORDINATES[2][2] = {
    {{"lon", "longitude", "degrees_east"}, {"lat", "latitude", "degrees_north"}},
    {{"x", "projection_x_coordinate", NULL}, {"y", "projection_y_coordinate", NULL}}};

static const char *coordinate_name(ncfile_t *file, const mesh_t *mesh, element_kind_t kind,
                                   int axis)
{
    return arena_format(&file->arena, "mesh_%s_%s", ugrid_location(kind),
                        COORDINATES[mesh->planar][axis].suffix);
}

static const char *both_coordinates(ncfile_t *file, const mesh_t *mesh, element_kind_t kind)
{
    return arena_format(&file->arena, "%s %s", coordinate_name(file, mesh, kind, 0),
                        coordinate_name(file, mesh, kind, 1));
}

static void write_coordinate(ncfile_t *file, const mesh_t *mesh, element_kind_t kind, int axis)
{
    int elements = define_elements(file, mesh, kind);
    int variable =
        ncfile_variable(file, coordinate_name(file, mesh, kind, axis), NC_DOUBLE, 1, &elements);
    ncfile_text(file, variable, "standard_name", COORDINATES[mesh->planar][axis].standard_name);
    ncfile_hide_from_cdo(file, variable);
    if (!mesh->planar)
        ncfile_text(file, variable, "units", COORDINATES[mesh->planar][axis].units);

    arena_t scratch = {0};
    const double *given = axis ? mesh->latitude[kind] : mesh->longitude[kind];
    double *values = ARENA_NEW(&scratch, double, mesh->count[kind]);
    for (int n = 0; n < mesh->count[kind]; n++)
        values[n] = mesh->planar ? given[n] : given[n] / (M_PI / 180);
    ncfile_put(file, variable, NULL, NULL, values);
    arena_free(&scratch);
}

void ugrid_describe_mesh(ncfile_t *file, const domain_t *domain)
{
    const mesh_t *mesh = domain->connectivity->mesh;
    int topology = ncfile_variable(file, TOPOLOGY_NAME, NC_INT, 0, NULL);
    ncfile_text(file, topology, "cf_role", "mesh_topology");
    ncfile_number(file, topology, "topology_dimension", NC_INT, 2);
    ncfile_text(file, topology, "face_dimension", kind_singular(CELLS));
    ncfile_text(file, topology, "edge_dimension", kind_singular(EDGES));
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++) {
        define_elements(file, mesh, from);
        if (mesh->longitude[from]) {
            write_coordinate(file, mesh, from, 0);
            write_coordinate(file, mesh, from, 1);
            ncfile_text(file, topology,
                        arena_format(&file->arena, "%s_coordinates", ugrid_location(from)),
                        both_coordinates(file, mesh, from));
        }
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            if (is_written(mesh, from, to))
                write_table(file, topology, mesh, from, to);
    }
    ncfile_put(file, topology, NULL, NULL, &(int){0});
}

void ugrid_describe_field(ncfile_t *file, int variable, const domain_t *domain, axes_t axes)
{
    if (!domain_location(domain, axes))
        return;
    const mesh_t *mesh = domain->connectivity->mesh;
    element_kind_t kind = axes_location(axes);
    ncfile_text(file, variable, "mesh", TOPOLOGY_NAME);
    ncfile_text(file, variable, "location", ugrid_location(kind));
    if (mesh->longitude[kind] &&
        nc_inq_attid(file->netcdf, variable, "coordinates", NULL) != NC_NOERR)
        ncfile_text(file, variable, "coordinates", both_coordinates(file, mesh, kind));
}
