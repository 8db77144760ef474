#include "runtime/io/mesh_fields.h"

#include <math.h>
#include <string.h>

#include "mesh/geometry.h"
#include "stencils/connectivity.h"

typedef struct filling {
    engine_t *engine;  /* NULL if the fields are only checked */
    input_file_t file; /* not open for a mesh that came from none */
    surface_t surface; /* made when it is first needed */
    arena_t arena;
} filling_t;

/* Each rank measures the elements that it would read from a file. */
static bool measure_slot(filling_t *filling, const ncvar_t *stored, const quantity_t *quantity,
                         int slot)
{
    engine_t *engine = filling->engine;
    box_t own = engine->functions->subdomain(engine, stored->first, false);
    if (region_is_empty(own))
        return true;
    arena_t scratch = {0};
    double *values = ARENA_NEW(&scratch, double, region_count(own));
    bool done = true;
    for (int n = 0; n < region_count(own) && done; n++) {
        values[n] = mesh_measure(&filling->surface, quantity, own.along[AXIS_I].begin + n, slot);
        done = stored->type != SUNDOG_I32 || fabs(values[n]) <= INT32_MAX ||
               fail("the i32 field '%s' cannot hold the value %g", stored->name, values[n]);
    }
    if (done)
        engine->functions->copy_in(engine, stored->first + slot, own, values);
    arena_free(&scratch);
    return done;
}

static bool compute_field(filling_t *filling, const ncvar_t *stored, const quantity_t *quantity)
{
    const connectivity_t *connectivity = stored->program->domain.connectivity;
    const mesh_t *mesh = connectivity->mesh;
    const neighbourhood_t *edges =
        &connectivity->neighbourhoods.items[mesh_table_number(quantity->location, EDGES)];
    if (axes_location(stored->axes) != (int)quantity->location || axes_have(stored->axes, AXIS_K) ||
        stored->dimension_count != 1 + quantity->per_edge ||
        (quantity->per_edge && stored->dimensions[0].table != &edges->table))
        return fail("declare this as '%s[%s]'", quantity->name,
                    quantity->per_edge ? edges->name : kind_singular(quantity->location));
    if (!filling->engine)
        return mesh_has_geometry(mesh, quantity);
    if (!filling->surface.mesh)
        filling->surface = surface_make(&filling->arena, mesh);
    for (int slot = 0; slot < stored->count; slot++)
        if (!measure_slot(filling, stored, quantity, slot))
            return false;
    return true;
}

static bool fail_unknown(input_file_t *file, const mesh_t *mesh, const char *name)
{
    text_t known = {.arena = &file->arena};
    quantities_list(&known);
    char other[NC_MAX_NAME + 1];
    for (int n = 0, listed = 0; mesh->path && !nc_inq_varname(file->netcdf, n, other); n++)
        if (!quantity_named(other))
            text_add(&known, "%s%s", listed++ ? ", " : ". Its file also has ", other);
    return fail("mesh '%s' has no variable '%s'. Sundog can compute %.3300s", mesh->name, name,
                text_string(&known));
}

/* Whether the file's values of a quantity are for other normals, other vertices, other cells or
 * another radius.
 */
static bool is_outdated(const mesh_t *mesh, const quantity_t *quantity)
{
    double usual = mesh->source_radius > 0 ? mesh->source_radius : EARTH_RADIUS;
    bool rescaled = mesh->radius > 0 && mesh->radius != usual;
    return (quantity->directed && mesh->tables[EDGES][CELLS].replaced) ||
           (quantity->metric &&
            (rescaled || mesh->source_index[VERTICES] || mesh->measured_as_dual));
}

/* MPAS's lengths and areas are for the file's own sphere, which is often the unit sphere. */
static bool check_one_radius(const input_file_t *file, const program_t *program,
                             const quantity_t *quantity)
{
    static const char *const metric[] = {"areaCell", "areaTriangle", "kiteAreasOnVertex", "dcEdge",
                                         "dvEdge"};
    const mesh_t *mesh = program->domain.connectivity->mesh;
    if (!quantity->metric || mesh->source_radius != 1 || mesh->radius > 0)
        return true;
    FOR_EACH (field, program->fields) {
        const char *name = field->field_array ? field->field_array->name : field->name;
        for (int n = 0; n < COUNT_OF(metric); n++)
            if (field->from_mesh && strcmp(name, metric[n]) == 0)
                return fail("'%s' would be for the Earth's radius, but '%s' of mesh '%s' is for a "
                            "radius of 1. Add ,radius=1 or ,radius=%.0f to the mesh's name",
                            quantity->name, name, file->path, EARTH_RADIUS);
    }
    return true;
}

/* The file's variable is preferred to the geometry, unless it depends on something that is no
 * longer as in the file. */
static bool start_field(filling_t *filling, const ncvar_t *whole)
{
    input_file_t *file = &filling->file;
    const mesh_t *mesh = whole->program->domain.connectivity->mesh;
    const char *name = whole->name;
    const table_t *replaced = NULL;
    for (int n = 0; n < whole->dimension_count; n++) {
        const table_t *table = whole->dimensions[n].table;
        replaced = table && table->replaced ? table : replaced;
    }
    bool stored = mesh->path && nc_inq_varid(file->netcdf, name, &(int){0}) == NC_NOERR;
    const quantity_t *quantity = quantity_named(name);
    bool renumbered =
        axes_location(whole->axes) == EDGES && !mesh->tables[EDGES][VERTICES].given_width;
    if (quantity && (!stored || replaced || renumbered || is_outdated(mesh, quantity)))
        return (stored || check_one_radius(file, whole->program, quantity)) &&
               compute_field(filling, whole, quantity);
    if (!stored)
        return fail_unknown(file, mesh, name);
    if (renumbered)
        return fail("variable '%s' of mesh '%s' cannot be placed on edges, as the file does not "
                    "say which vertices they join",
                    name, file->path);
    if (replaced)
        return fail("variable '%s' of mesh '%s' follows the slots of table %s, which is wrong or "
                    "has changed",
                    name, file->path, replaced->name);
    return files_read(file, filling->engine, whole);
}

bool mesh_fields_fill(engine_t *engine, const program_t *program)
{
    filling_t filling = {engine, .file.netcdf = -1};
    ncvar_list_t all = ncvar_all(&filling.arena, program);
    bool done = true;
    FOR_EACH (stored, all) {
        const field_t *field = &program->fields.items[stored->first];
        if (!field->from_mesh)
            continue;
        const char *path = program->domain.connectivity->mesh->path;
        if (path && !filling.file.path)
            done = files_open(&filling.file, path) && files_parse(&filling.file);
        if (done && !start_field(&filling, stored))
            done = fail_at(field->declared, "%s", failure_cause(&filling.arena));
        if (engine)
            files_note_change(engine, stored);
    }
    files_close(&filling.file);
    arena_free(&filling.arena);
    return done;
}
