#include "runtime/io/conventions.h"

#include "runtime/io/mesh_input.h"
#include "runtime/io/mesh_place.h"
#include "runtime/io/mesh_write.h"
#include "stencils/connectivity.h"

static const char *grid_dimension(const domain_t *domain, axes_t axes, int axis)
{
    static const char *const names[2][AXIS_COUNT] = {{"i", "j", "k"},
                                                     {"i_face", "j_face", "k_face"}};
    (void)domain;
    return names[axes_have(axes_on_faces(axes), axis)][axis];
}

/* One dimension, such as "cell", takes the place of j and i. */
static const char *mesh_dimension(const domain_t *domain, axes_t axes, int axis)
{
    if (axis == AXIS_K)
        return grid_dimension(domain, axes, axis);
    return axis == AXIS_I ? domain_location(domain, axes)->singular : NULL;
}

static const table_t *mesh_neighbour_table(const domain_t *domain, int neighbourhood)
{
    return &domain->connectivity->neighbourhoods.items[neighbourhood].table;
}

static const int *mesh_source_index(const domain_t *domain, axes_t axes, int *source_count)
{
    if (!domain_location(domain, axes))
        return NULL;
    *source_count = domain->connectivity->mesh->source_count[axes_location(axes)];
    return domain->connectivity->mesh->source_index[axes_location(axes)];
}

const conventions_t *conventions_of(const domain_t *domain)
{
    static const conventions_t rows[DOMAIN_KIND_COUNT] = {
        [DOMAIN_GRID] = {.name = "CF-1.9", .dimension_name = grid_dimension},
        [DOMAIN_MESH] = {.name = "CF-1.9 UGRID-1.0",
                         .dimension_name = mesh_dimension,
                         .fixed_names = AXES_HORIZONTAL,
                         .any_order = AXES_HORIZONTAL,
                         .describe_domain = ugrid_describe_mesh,
                         .describe_location = ugrid_describe_location,
                         .describe_field = ugrid_describe_field,
                         .check_input = mesh_check_input,
                         .save_place = mesh_save_place,
                         .check_place = mesh_check_place,
                         .source_index = mesh_source_index,
                         .neighbour_table = mesh_neighbour_table}};
    return &rows[domain->kind];
}
