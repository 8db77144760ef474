#include "runtime/io/mesh_write.h"

#include <math.h>

#include "mesh/surface.h"
#include "runtime/io/cf/attributes.h"
#include "stencils/connectivity.h"

#define TOPOLOGY_NAME "mesh_topology"

enum { SLAB_ELEMENTS = 1 << 14 };

const char *ugrid_location(element_kind_t kind)
{
    static const char *const names[LOCATION_COUNT] = {"face", "edge", "node"};
    return names[kind];
}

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

/* ---- Geometry ---- */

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

static double in_file_units(const mesh_t *mesh, double coordinate)
{
    return mesh->planar ? coordinate : coordinate / (M_PI / 180);
}

static bool has_variable(const ncfile_t *file, const char *name)
{
    return nc_inq_varid(file->netcdf, name, &(int){0}) == NC_NOERR;
}

static void write_centres(ncfile_t *file, int topology, const surface_t *surface,
                          element_kind_t kind)
{
    const mesh_t *mesh = surface->mesh;
    int elements = define_elements(file, mesh, kind);
    arena_t scratch = {0};
    double *values = ARENA_NEW(&scratch, double, mesh->count[kind]);
    for (int axis = 0; axis < 2; axis++) {
        int variable =
            ncfile_variable(file, coordinate_name(file, mesh, kind, axis), NC_DOUBLE, 1, &elements);
        ncfile_text(file, variable, "standard_name", COORDINATES[mesh->planar][axis].standard_name);
        ncfile_hide_from_cdo(file, variable);
        if (!mesh->planar)
            ncfile_text(file, variable, "units", COORDINATES[mesh->planar][axis].units);
        for (int n = 0; n < mesh->count[kind]; n++)
            values[n] = in_file_units(mesh, surface_position(surface, kind, n, axis));
        ncfile_put(file, variable, NULL, NULL, values);
    }
    arena_free(&scratch);
    ncfile_text(file, topology, arena_format(&file->arena, "%s_coordinates", ugrid_location(kind)),
                both_coordinates(file, mesh, kind));
}

/* Fills a row of each coordinate's bounds. CDO wants spare places to repeat the last corner. */
static void find_bounds(const surface_t *surface, element_kind_t kind, int element, int width,
                        double *x, double *y)
{
    const mesh_t *mesh = surface->mesh;
    vector_t corners[MOST_OUTLINE_CORNERS];
    int count = surface_outline(surface, kind, element, corners);
    double centre = in_file_units(mesh, surface_position(surface, kind, element, 0));
    for (int n = 0; n < width; n++) {
        x[n] = n < count ? in_file_units(mesh, surface_coordinate(mesh, corners[n], 0)) : x[n - 1];
        y[n] = n < count ? in_file_units(mesh, surface_coordinate(mesh, corners[n], 1)) : y[n - 1];
        if (!mesh->planar)
            x[n] -= 360 * round((x[n] - centre) / 360);
    }
}

static int define_bounds(ncfile_t *file, const mesh_t *mesh, element_kind_t kind, int axis,
                         int width)
{
    const char *centres = coordinate_name(file, mesh, kind, axis);
    const char *name = arena_format(&file->arena, "%s_bounds", centres);
    const char *corners = arena_format(&file->arena, "n_%s_bounds", ugrid_location(kind));
    int coordinate = 0, dimensions[2] = {define_elements(file, mesh, kind),
                                         ncfile_dimension(file, corners, (size_t)width)};
    ncfile_check(file, nc_inq_varid(file->netcdf, centres, &coordinate));
    ncfile_text(file, coordinate, "bounds", name);
    return ncfile_variable(file, name, NC_DOUBLE, 2, dimensions);
}

static void write_bounds(ncfile_t *file, const surface_t *surface, element_kind_t kind)
{
    int count = surface->mesh->count[kind], width = 3;
    for (int n = 0; n < count; n++)
        width =
            max_int(width, surface_outline(surface, kind, n, (vector_t[MOST_OUTLINE_CORNERS]){0}));
    int variables[2] = {define_bounds(file, surface->mesh, kind, 0, width), 0};
    variables[1] = define_bounds(file, surface->mesh, kind, 1, width);
    arena_t scratch = {0};
    double *x = ARENA_NEW(&scratch, double, SLAB_ELEMENTS *width);
    double *y = ARENA_NEW(&scratch, double, SLAB_ELEMENTS *width);
    for (int first = 0; first < count; first += SLAB_ELEMENTS) {
        size_t start[2] = {(size_t)first}, size[2] = {min_int(SLAB_ELEMENTS, count - first), width};
        for (size_t n = 0; n < size[0]; n++)
            find_bounds(surface, kind, first + (int)n, width, x + n * size[1], y + n * size[1]);
        ncfile_put(file, variables[0], start, size, x);
        ncfile_put(file, variables[1], start, size, y);
    }
    arena_free(&scratch);
}

static void write_areas(ncfile_t *file, const char *name, const surface_t *surface,
                        element_kind_t kind)
{
    const mesh_t *mesh = surface->mesh;
    int elements = define_elements(file, mesh, kind);
    int variable = ncfile_variable(file, name, NC_DOUBLE, 1, &elements);
    ncfile_text(file, variable, "standard_name", "cell_area");
    if (!mesh->planar)
        ncfile_text(file, variable, "units", "m2");
    arena_t scratch = {0};
    double *values = ARENA_NEW(&scratch, double, mesh->count[kind]);
    for (int n = 0; n < mesh->count[kind]; n++)
        values[n] = surface_area(surface, kind, n);
    ncfile_put(file, variable, NULL, NULL, values);
    arena_free(&scratch);
}

/* A folded plane has no true outlines, so it gets just the coordinates that it came with. */
static void write_tiles(ncfile_t *file, const char *areas, const mesh_t *mesh, element_kind_t kind)
{
    arena_t scratch = {0};
    surface_t surface = surface_make(&scratch, mesh);
    failure_t kept = *failure_last();
    bool unfolded = surface_is_unfolded(&surface);
    *failure_last() = kept;
    int topology = 0;
    ncfile_check(file, nc_inq_varid(file->netcdf, TOPOLOGY_NAME, &topology));
    if (unfolded && !mesh->longitude[kind])
        write_centres(file, topology, &surface, kind);
    if (unfolded) {
        write_bounds(file, &surface, kind);
        write_areas(file, areas, &surface, kind);
    }
    arena_free(&scratch);
}

/* ---- Meshes and fields ---- */

static void describe_surface(ncfile_t *file, const mesh_t *mesh)
{
    if (!mesh->planar)
        ncfile_number(file, NC_GLOBAL, "sphere_radius", NC_DOUBLE, mesh_radius(mesh));
    for (int axis = 0; axis < 2 && mesh->planar; axis++)
        if (mesh->period[axis] > 0)
            ncfile_number(file, NC_GLOBAL, axis ? "y_period" : "x_period", NC_DOUBLE,
                          mesh->period[axis]);
}

void ugrid_describe_mesh(ncfile_t *file, const domain_t *domain)
{
    const mesh_t *mesh = domain->connectivity->mesh;
    int topology = ncfile_variable(file, TOPOLOGY_NAME, NC_INT, 0, NULL);
    ncfile_text(file, topology, "cf_role", "mesh_topology");
    ncfile_number(file, topology, "topology_dimension", NC_INT, 2);
    ncfile_text(file, topology, "face_dimension", kind_singular(CELLS));
    ncfile_text(file, topology, "edge_dimension", kind_singular(EDGES));
    describe_surface(file, mesh);
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++) {
        define_elements(file, mesh, from);
        if (mesh->longitude[from])
            write_centres(file, topology, &(surface_t){.mesh = mesh}, from);
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++)
            if (is_written(mesh, from, to))
                write_table(file, topology, mesh, from, to);
    }
    ncfile_put(file, topology, NULL, NULL, &(int){0});
}

static const char *areas_name(ncfile_t *file, element_kind_t kind)
{
    return arena_format(&file->arena, "mesh_%s_area", ugrid_location(kind));
}

void ugrid_describe_location(ncfile_t *file, const domain_t *domain, axes_t axes)
{
    const mesh_t *mesh = domain->connectivity->mesh;
    if (!domain_location(domain, axes) || !mesh->longitude[VERTICES] || file->failed)
        return;
    const char *areas = areas_name(file, axes_location(axes));
    if (!has_variable(file, areas))
        write_tiles(file, areas, mesh, axes_location(axes));
}

/* Keeps the coordinates that a variable has already, such as those of its levels. The mesh's come
 * last, which makes CDO choose them. */
static void add_coordinates(ncfile_t *file, int variable, const char *names)
{
    attributes_t attributes = attributes_read(&file->arena, file->netcdf, variable);
    const char *others = attributes_text(&attributes, "coordinates");
    ncfile_text(file, variable, "coordinates",
                arena_format(&file->arena, "%s%s%s", others, *others ? " " : "", names));
}

void ugrid_describe_field(ncfile_t *file, int variable, const domain_t *domain, axes_t axes)
{
    if (!domain_location(domain, axes))
        return;
    const mesh_t *mesh = domain->connectivity->mesh;
    element_kind_t kind = axes_location(axes);
    ncfile_text(file, variable, "mesh", TOPOLOGY_NAME);
    ncfile_text(file, variable, "location", ugrid_location(kind));
    if (has_variable(file, coordinate_name(file, mesh, kind, 0)))
        add_coordinates(file, variable, both_coordinates(file, mesh, kind));
    if (has_variable(file, areas_name(file, kind)) &&
        nc_inq_attid(file->netcdf, variable, "cell_measures", NULL) != NC_NOERR)
        ncfile_text(file, variable, "cell_measures",
                    arena_format(&file->arena, "area: %s", areas_name(file, kind)));
}
