#include "runtime/io/mesh_fields.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>

#include "mesh/geometry.h"
#include "runtime/io/selection.h"
#include "stencils/connectivity.h"

/* The table that a further axis of the field runs over; or NULL. */
static const table_t *slots_of(const program_t *program, const field_t *field, int axis)
{
    const extra_dim_t *extra = &field->field_array->axes[axis];
    return extra->of_neighbours
               ? &program->domain.connectivity->neighbourhoods.items[extra->neighbourhood].table
               : NULL;
}

static bool compute_field(engine_t *engine, const stored_t *stored, const quantity_t *quantity)
{
    const program_t *program = stored->program;
    const mesh_t *mesh = program->mesh;
    const field_t *field = &program->fields.items[stored->first];
    const neighbourhood_t *edges = &program->domain.connectivity->neighbourhoods
                                        .items[mesh_table_number(quantity->location, EDGES)];
    if (stored->location != (int)quantity->location || axes_have(field->axes, AXIS_K) ||
        stored->dimension_count != 1 + quantity->per_edge ||
        (quantity->per_edge && slots_of(program, field, 0) != &edges->table))
        return fail("declare this as '%s[%s]'", quantity->name,
                    quantity->per_edge ? edges->name : kind_singular(quantity->location));
    if (!engine)
        return mesh_has_geometry(mesh, quantity);

    arena_t arena = {0};
    int count = mesh->count[quantity->location];
    const double *values = mesh_geometry(&arena, mesh, quantity);
    double *component = ARENA_NEW(&arena, double, count);
    bool done = values;
    for (int slot = 0; slot < stored->count && done; slot++) {
        for (int n = 0; n < count && done; n++) {
            bool empty = stored_is_empty_slot(program, stored->first + slot, n);
            component[n] = empty ? 0 : values[(size_t)n * (size_t)stored->count + (size_t)slot];
            if (stored->type == SUNDOG_I32 && !(fabs(component[n]) <= INT32_MAX))
                done =
                    fail("the i32 field '%s' cannot hold the value %g", stored->name, component[n]);
        }
        if (done)
            engine->functions->copy_in(engine, stored->first + slot, stored->whole, component);
    }
    arena_free(&arena);
    return done;
}

static bool read_field(const input_file_t *file, engine_t *engine, const stored_t *stored)
{
    arena_t arena = {0};
    selection_t selection;
    bool done = selection_make(&selection, &arena, file, stored->name, stored) &&
                (!engine || files_fill(file, &selection, engine, stored));
    arena_free(&arena);
    return done;
}

static bool fail_unknown(const input_file_t *file, const mesh_t *mesh, const char *name)
{
    arena_t arena = {0};
    text_t computed = {.arena = &arena}, stored = {.arena = &arena};
    quantities_list(&computed);
    int count = 0;
    if (file)
        nc_inq_nvars(file->netcdf, &count);
    char other[NC_MAX_NAME + 1];
    for (int n = 0; n < count; n++)
        if (nc_inq_varname(file->netcdf, n, other) == NC_NOERR && !quantity_named(other))
            text_add(&stored, "%s%s", stored.length ? ", " : ". Its file also has ", other);
    fail("mesh '%s' has no variable '%s'. Every mesh on a sphere has %s%.3000s", mesh->name, name,
         text_string(&computed), text_string(&stored));
    arena_free(&arena);
    return false;
}

/* `number` is a plain field or the first of a family. `file` may be NULL. */
static bool start_field(const input_file_t *file, engine_t *engine, const program_t *program,
                        int number)
{
    const field_t *field = &program->fields.items[number];
    const char *name = field->field_array ? field->field_array->name : field->name;
    stored_t whole;
    if (!stored_find(program, name, &whole))
        return false;
    const table_t *replaced = NULL;
    for (int n = 0; field->field_array && n < field->field_array->axis_count; n++) {
        const table_t *table = slots_of(program, field, n);
        replaced = table && table->replaced ? table : replaced;
    }
    bool stored = file && nc_inq_varid(file->netcdf, name, &(int){0}) == NC_NOERR;
    const quantity_t *quantity = quantity_named(name);
    bool turned = quantity && quantity->directed && program->mesh->tables[EDGES][CELLS].replaced;
    if (quantity && (!stored || replaced || turned))
        return compute_field(engine, &whole, quantity);
    if (!stored)
        return fail_unknown(file, program->mesh, name);
    if (replaced)
        return fail("variable '%s' of mesh '%s' follows the slots of table %s, which is wrong",
                    name, file->path, replaced->name);
    return read_field(file, engine, &whole);
}

/* Moves the last failure to the field's declaration. */
static void locate_failure(const field_t *field)
{
    static const char label[] = "error: ";
    failure_t failure = *failure_last();
    fail_at(field->declared, "%s", strstr(failure.message, label) + strlen(label));
}

bool mesh_fields_fill(engine_t *engine, const program_t *program)
{
    if (!program->mesh)
        return true;
    const char *path = program->mesh->path;
    input_file_t file = {.netcdf = -1};
    bool done = !path || (files_open(&file, path) && files_parse(&file));
    for (int n = 0; n < program->fields.count; n++) {
        const field_t *field = &program->fields.items[n];
        if (!field->from_mesh)
            continue;
        if (done && (!field->field_array || field->field_array->first == n) &&
            !start_field(path ? &file : NULL, engine, program, n)) {
            locate_failure(field);
            done = false;
        }
        if (engine)
            engine->functions->field_changed(engine, n);
    }
    files_close(&file);
    return done;
}
