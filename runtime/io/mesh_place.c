#include "runtime/io/mesh_place.h"

#include "mesh/surface.h"
#include "stencils/connectivity.h"
#include "support/error.h"

enum { RADIUS, X_PERIOD, Y_PERIOD, MEAN_X, MEAN_Y, MEAN_Z, NUMBER_COUNT };

static const char *const ATTRIBUTES[NUMBER_COUNT] = {
    "mesh_radius", "mesh_x_period", "mesh_y_period", "mesh_mean_x", "mesh_mean_y", "mesh_mean_z"};

/* The weights are scattered, or the mean of any whole sphere would be its centre. Returns the
 * vertices' mean distance from the origin. */
static double find_place(const mesh_t *mesh, double numbers[NUMBER_COUNT])
{
    vector_t sum = {0};
    double size = 0, count = mesh->count[VERTICES];
    for (int n = 0; mesh->longitude[VERTICES] && n < mesh->count[VERTICES]; n++) {
        vector_t point =
            surface_point(mesh, mesh->longitude[VERTICES][n], mesh->latitude[VERTICES][n]);
        sum = vector_add(sum, vector_scale(point, 0x1p-31 * ((uint32_t)n * 2654435761u) - 1));
        size += sqrt(vector_dot(point, point));
    }
    const double all[NUMBER_COUNT] = {mesh_radius(mesh), mesh->period[0], mesh->period[1],
                                      sum.x / count,     sum.y / count,   sum.z / count};
    for (int n = 0; n < NUMBER_COUNT; n++)
        numbers[n] = all[n];
    return size / count;
}

void mesh_save_place(ncfile_t *file, const domain_t *domain)
{
    double numbers[NUMBER_COUNT];
    find_place(domain->connectivity->mesh, numbers);
    for (int n = 0; n < NUMBER_COUNT; n++)
        ncfile_number(file, NC_GLOBAL, ATTRIBUTES[n], NC_DOUBLE, numbers[n]);
}

bool mesh_check_place(int netcdf, const char *path, const domain_t *domain)
{
    const mesh_t *mesh = domain->connectivity->mesh;
    double numbers[NUMBER_COUNT], size = find_place(mesh, numbers);
    for (int n = 0; n < NUMBER_COUNT; n++) {
        double saved = numbers[n];
        size_t length = 0;
        if (nc_inq_attlen(netcdf, NC_GLOBAL, ATTRIBUTES[n], &length) == NC_NOERR && length == 1)
            nc_get_att_double(netcdf, NC_GLOBAL, ATTRIBUTES[n], &saved);
        if (!(fabs(saved - numbers[n]) <= (n < MEAN_X ? 0 : 1e-13 * size)))
            return fail("'%s' is for a mesh with the tables of '%s', but with %s. Restart on the "
                        "checkpoint's mesh, or use --allow other-coordinates",
                        path, mesh->name,
                        n == RADIUS  ? "another radius"
                        : n < MEAN_X ? "other periods"
                                     : "other coordinates");
    }
    return true;
}
