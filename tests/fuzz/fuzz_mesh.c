/* Makes a small mesh file of ESMF, SCRIP, CDO or FESOM from arbitrary bytes, reads it, and looks
 * for points in it. netCDF writes the file, so the bytes go to what Sundog makes of its shapes,
 * attributes and values. The mesh may be refused, but nothing may crash, hang or leak. */
#include <netcdf.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mesh/locate.h"
#include "runtime/io/mesh/read.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { LONGEST = 8, MOST_RANK = 3, MOST_VARIABLES = 4, POINTS = 4 };

static const char *const DIMENSIONS[] = {"cells", "nodes", "coordDim", "grid_corners", "list"};

/* Each variable has the numbers of its usual dimensions. */
static const struct variable {
    const char *name, *shape;
} FORMATS[][MOST_VARIABLES] = {
    {{"nodeCoords", "12"}, {"elementConn", "03"}, {"numElementConn", "0"}, {"centerCoords", "02"}},
    {{"grid_corner_lon", "03"},
     {"grid_corner_lat", "03"},
     {"grid_center_lon", "0"},
     {"grid_center_lat", "0"}},
    {{"lon", "0"}, {"lat", "0"}, {"lon_bnds", "03"}, {"lat_bnds", "03"}},
    {{"lon", "1"}, {"lat", "1"}, {"triag_nodes", "03"}}};

typedef struct bytes {
    const uint8_t *next, *end;
} bytes_t;

static int take(bytes_t *bytes, int choices)
{
    return bytes->next < bytes->end ? *bytes->next++ % choices : 0;
}

static double take_number(bytes_t *bytes)
{
    static const double odd[] = {NAN, INFINITY, -1, 0.5, 90, -90, 180, 360, 1e-12, 1e30};
    int choice = take(bytes, 64);
    return choice < 54 ? choice % (LONGEST + 1) : odd[choice - 54];
}

static void add_attributes(bytes_t *bytes, int file, int id, const char *name)
{
    static const char *const units[] = {"degrees", "radians", "km", ""};
    static const char *const numbers[] = {"start_index", "polygon_break_value", "_FillValue",
                                          "scale_factor"};
    const char *text = units[take(bytes, COUNT_OF(units))];
    nc_put_att_text(file, id, "units", strlen(text), text);
    char bounds[NC_MAX_NAME];
    snprintf(bounds, sizeof(bounds), "%s_bnds", name);
    nc_put_att_text(file, id, "bounds", strlen(bounds), bounds);
    int choice = take(bytes, 4 * COUNT_OF(numbers)) - 1;
    if (choice >= 0 && choice < COUNT_OF(numbers))
        nc_put_att_double(file, id, numbers[choice], NC_DOUBLE, 1, &(double){take_number(bytes)});
}

static void add_variable(bytes_t *bytes, int file, const struct variable *variable)
{
    bool usual = take(bytes, 8) < 7;
    int rank = usual ? (int)strlen(variable->shape) : take(bytes, MOST_RANK + 2) - 1, id = 0;
    if (rank < 0)
        return;
    int dimensions[MOST_RANK];
    size_t count = 1, length = 0;
    for (int n = 0; n < rank; n++) {
        dimensions[n] = usual ? variable->shape[n] - '0' : take(bytes, COUNT_OF(DIMENSIONS));
        nc_inq_dimlen(file, dimensions[n], &length);
        count *= length;
    }
    nc_def_var(file, variable->name, NC_DOUBLE, rank, dimensions, &id);
    add_attributes(bytes, file, id, variable->name);
    double values[LONGEST * LONGEST * LONGEST];
    for (size_t n = 0; n < count; n++)
        values[n] = take_number(bytes);
    nc_enddef(file);
    nc_put_var_double(file, id, values);
    nc_redef(file);
}

static void write_file(bytes_t *bytes, const char *path)
{
    int file = 0;
    nc_create(path, NC_CLOBBER, &file);
    const struct variable *format = FORMATS[take(bytes, COUNT_OF(FORMATS))];
    for (int n = 0; n < COUNT_OF(DIMENSIONS); n++)
        nc_def_dim(file, DIMENSIONS[n], 1 + (size_t)take(bytes, LONGEST), &(int){0});
    for (int n = 0; n < MOST_VARIABLES && format[n].name; n++)
        add_variable(bytes, file, &format[n]);
    nc_close(file);
}

static void locate_points(bytes_t *bytes, arena_t *arena, const mesh_t *mesh)
{
    surface_t surface = surface_make(arena, mesh);
    vector_t points[POINTS];
    for (int n = 0; n < POINTS; n++) {
        double unit = mesh->planar ? 0.125 : M_PI / 1440, x = take(bytes, 256) * unit;
        points[n] = surface_point(mesh, x, take(bytes, 256) * unit);
    }
    surface_locate(&surface, points, POINTS, (int[POINTS]){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bytes_t bytes = {data, data + size};
    int descriptor = memfd_create("fuzz", 0);
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
    write_file(&bytes, path);
    arena_t arena = {0};
    mesh_t mesh;
    if (mesh_read(&arena, path, &mesh, &(text_t){.arena = &arena}))
        locate_points(&bytes, &arena, &mesh);
    arena_free(&arena);
    close(descriptor);
    return 0;
}
