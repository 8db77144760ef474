#include "runtime/io/variables.h"

#include <math.h>
#include <netcdf.h>
#include <string.h>

#include "runtime/io/mesh_write.h"
#include "stencils/connectivity.h"

/* NULL unless the axis runs over neighbours. */
static const table_t *table_of(const program_t *program, const extra_dim_t *axis)
{
    return axis->of_neighbours
               ? &program->domain.connectivity->neighbourhoods.items[axis->neighbourhood].table
               : NULL;
}

/* `family` is the field's own if all of it is meant, and otherwise NULL. */
static stored_t stored_make(const program_t *program, int number, const field_array_t *field_array)
{
    static const char *const names[] = {"i", "j", "k"};
    const field_t *field = &program->fields.items[number];
    stored_t stored = {.program = program,
                       .name = field_array ? field_array->name : field->name,
                       .first = number,
                       .count = field_array ? field_array->count : 1,
                       .type = field->type,
                       .whole = domain_points(&program->domain, field->axes),
                       .location = axes_location(field->axes)};
    for (int n = 0; field_array && n < field_array->axis_count; n++) {
        const table_t *table = table_of(program, &field_array->axes[n]);
        stored.dimensions[stored.dimension_count++] =
            (dimension_t){field_array->axes[n].name, AXIS_COUNT + n, field_array->axes[n].size,
                          table ? table->given_width : 0};
    }
    for (int axis = AXIS_K; axis >= AXIS_I; axis--) {
        bool located = stored.location >= 0 && axis < AXIS_K;
        if (axes_have(field->axes, axis) && !(located && axis == AXIS_J))
            stored.dimensions[stored.dimension_count++] =
                (dimension_t){located ? kind_singular(stored.location) : names[axis], axis,
                              stored.whole.along[axis].end, 0};
    }
    return stored;
}

stored_list_t stored_all(arena_t *arena, const program_t *program)
{
    stored_list_t all = {0};
    for (int n = 0; n < program->fields.count; n++) {
        const field_t *field = &program->fields.items[n];
        if (!field->temporary && (!field->field_array || field->field_array->first == n))
            LIST_PUSH(arena, all, stored_make(program, n, field->field_array));
    }
    return all;
}

bool stored_find(const program_t *program, const char *name, stored_t *stored)
{
    FOR_EACH (field, program->fields) {
        if (!field->temporary && field->field_array &&
            strcmp(field->field_array->name, name) == 0) {
            *stored = stored_make(program, field->field_array->first, field->field_array);
            return true;
        }
    }
    int number = program_find_field(program, name);
    if (number >= 0)
        *stored = stored_make(program, number, NULL);
    return number >= 0;
}

range_t stored_range(const stored_t *stored, int field, box_t box, int axis)
{
    if (axis < AXIS_COUNT)
        return box.along[axis];
    int index = field - stored->first, size = 1;
    for (int n = stored->dimension_count - 1; n >= 0; n--) {
        const dimension_t *dimension = &stored->dimensions[n];
        if (dimension->axis > axis)
            index /= dimension->size;
        else if (dimension->axis == axis)
            size = dimension->size;
    }
    return range_make(index % size, index % size + 1, 1);
}

bool stored_is_empty_slot(const program_t *program, int field, int element)
{
    const field_array_t *field_array = program->fields.items[field].field_array;
    if (!field_array)
        return false;
    for (int n = 0, stride = field_array->count;
         n < field_array->axis_count && element != NO_NEIGHBOUR; n++) {
        const table_t *table = table_of(program, &field_array->axes[n]);
        stride /= field_array->axes[n].size;
        if (table)
            element = table_row(
                table, element)[(field - field_array->first) / stride % field_array->axes[n].size];
    }
    return element == NO_NEIGHBOUR;
}

int stored_define_dimension(int file, dimension_t dimension, int *number)
{
    size_t length = 0;
    if (nc_inq_dimid(file, dimension.name, number) != NC_NOERR)
        return nc_def_dim(file, dimension.name, (size_t)dimension.size, number);
    nc_inq_dimlen(file, *number, &length);
    return length == (size_t)dimension.size ? NC_NOERR : NC_ENAMEINUSE;
}

int stored_define(int file, const stored_t *stored, int leading, int *variable)
{
    static const nc_type types[] = {
        [SUNDOG_F64] = NC_DOUBLE, [SUNDOG_F32] = NC_FLOAT, [SUNDOG_I32] = NC_INT};
    const double missing = NAN;
    int dimensions[1 + MOST_DIMENSIONS] = {leading}, count = leading >= 0, status = NC_NOERR;
    for (int n = 0; n < stored->dimension_count && !status; n++)
        status = stored_define_dimension(file, stored->dimensions[n], &dimensions[count++]);
    nc_type type = types[stored->type];
    if (!status)
        status = nc_def_var(file, stored->name, type, count, dimensions, variable);
    if (!status && type != NC_INT)
        status = nc_put_att_double(file, *variable, "_FillValue", type, 1, &missing);
    return status;
}

const char *stored_model(arena_t *arena, const program_t *program)
{
    text_t model = {.arena = arena};
    FOR_EACH (entry, program->signature)
        text_add(&model, "%s: %s\n", entry->name, entry->value);
    return text_string(&model);
}

int stored_put_text(int file, int variable, const char *attribute, const char *text)
{
    return nc_put_att_text(file, variable, attribute, strlen(text), text);
}

int stored_describe(int file, int variable, const program_t *program, const char *subject)
{
    size_t length = strcspn(subject, "["); /* a member is described with its family */
    int status = NC_NOERR;
    FOR_EACH (description, program->descriptions)
        if (!status && strncmp(description->subject, subject, length) == 0 &&
            !description->subject[length])
            status = stored_put_text(file, variable, description->attribute, description->text);
    return status;
}

int stored_describe_file(int file, const program_t *program)
{
    arena_t arena = {0};
    const char *const attributes[][2] = {
        {"Conventions", program->mesh ? "CF-1.9 UGRID-1.0" : "CF-1.9"},
        {"source", arena_format(&arena, "Sundog %s", sundog_version())},
        {"model", stored_model(&arena, program)}};
    int status = NC_NOERR;
    for (int n = 0; n < COUNT_OF(attributes) && !status; n++)
        status = stored_put_text(file, NC_GLOBAL, attributes[n][0], attributes[n][1]);
    arena_free(&arena);
    return status || !program->mesh ? status : ugrid_write(file, program->mesh);
}

int64_t stored_description_bytes(const program_t *program)
{
    enum { FILE_BYTES = 1 << 14, ATTRIBUTE_BYTES = 512 }; /* generous, for what HDF5 adds */
    arena_t arena = {0};
    int64_t bytes = FILE_BYTES + (int64_t)strlen(stored_model(&arena, program));
    arena_free(&arena);
    FOR_EACH (description, program->descriptions)
        bytes += ATTRIBUTE_BYTES + (int64_t)strlen(description->text);
    return bytes + (program->mesh ? ugrid_bytes(program->mesh) : 0);
}

int stored_describe_field(int file, int variable, const stored_t *stored)
{
    int status = stored_describe(file, variable, stored->program, stored->name);
    return status || stored->location < 0
               ? status
               : ugrid_mark(file, variable, stored->program->domain.connectivity->mesh,
                            stored->location);
}
