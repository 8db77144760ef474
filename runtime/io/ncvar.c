#include "runtime/io/ncvar.h"

#include <math.h>
#include <string.h>

#include "runtime/io/cf/variable.h"
#include "stencils/access.h"

/* NULL unless the extra dimension runs over neighbours. */
static const table_t *table_of(const domain_t *domain, const extra_dim_t *extra)
{
    return extra->of_neighbours
               ? conventions_of(domain)->neighbour_table(domain, extra->neighbourhood)
               : NULL;
}

/* `array` is the field's own array if all of that is meant, and otherwise NULL. */
static ncvar_t ncvar_make(const program_t *program, int number, const field_array_t *array)
{
    const domain_t *domain = &program->domain;
    const field_t *field = &program->fields.items[number];
    ncvar_t stored = {.program = program,
                      .name = array ? array->name : field->name,
                      .first = number,
                      .count = array ? array->count : 1,
                      .type = field->type,
                      .axes = field->axes,
                      .whole = domain_points(domain, field->axes)};
    for (int n = 0; array && n < array->axis_count; n++) {
        const extra_dim_t *extra = &array->axes[n];
        stored.dimensions[stored.dimension_count++] = (dimension_t){
            extra->name, AXIS_COUNT + n, extra->size, .table = table_of(domain, extra)};
    }
    for (int axis = AXIS_K; axis >= AXIS_I; axis--) {
        const char *name = axes_have(field->axes, axis)
                               ? conventions_of(domain)->dimension_name(domain, field->axes, axis)
                               : NULL;
        if (name)
            stored.dimensions[stored.dimension_count++] =
                (dimension_t){name, axis, domain_size(domain, field->axes, axis), .table = NULL};
    }
    return stored;
}

ncvar_list_t ncvar_all(arena_t *arena, const program_t *program)
{
    ncvar_list_t all = {0};
    for (int n = 0; n < program->fields.count; n++) {
        const field_t *field = &program->fields.items[n];
        if (field_is_declared(field) && (!field->field_array || field->field_array->first == n))
            LIST_PUSH(arena, all, ncvar_make(program, n, field->field_array));
    }
    return all;
}

bool ncvar_find(const program_t *program, const char *name, ncvar_t *stored)
{
    FOR_EACH (field, program->fields) {
        if (field_is_declared(field) && field->field_array &&
            strcmp(field->field_array->name, name) == 0) {
            *stored = ncvar_make(program, field->field_array->first, field->field_array);
            return true;
        }
    }
    int number = program_find_field(program, name);
    if (number >= 0)
        *stored = ncvar_make(program, number, NULL);
    return number >= 0;
}

range_t ncvar_range(const ncvar_t *stored, int field, box_t box, int axis)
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

bool ncvar_is_empty_slot(const program_t *program, int field, int element)
{
    const field_array_t *array = program->fields.items[field].field_array;
    if (!array)
        return false;
    for (int n = 0, stride = array->count; n < array->axis_count && element != NO_NEIGHBOUR; n++) {
        const table_t *table = table_of(&program->domain, &array->axes[n]);
        stride /= array->axes[n].size;
        if (table)
            element =
                table_row(table, element)[(field - array->first) / stride % array->axes[n].size];
    }
    return element == NO_NEIGHBOUR;
}

bool dimension_is_free(const ncvar_t *stored, const dimension_t *own)
{
    return !own->table &&
           !axes_have(conventions_of(&stored->program->domain)->fixed_names, own->axis);
}

bool ncvar_is_written(const ncvar_t *stored, section_t section)
{
    arena_t scratch = {0};
    program_t *program = (program_t *)stored->program; /* the search leaves marks in the pool */
    bool *written = ARENA_NEW(&scratch, bool, program->fields.count);
    statements_mark_writes(&program->pool, &program->sections[section], written);
    bool any = memchr(written + stored->first, true, (size_t)stored->count);
    arena_free(&scratch);
    return any;
}

/* ---- Definitions and attributes ---- */

nc_type ncvar_type(const ncvar_t *stored)
{
    static const nc_type types[] = {
        [SUNDOG_F64] = NC_DOUBLE, [SUNDOG_F32] = NC_FLOAT, [SUNDOG_I32] = NC_INT};
    return types[stored->type];
}

int ncvar_define(ncfile_t *file, const ncvar_t *stored, int leading)
{
    int dimensions[1 + MOST_DIMENSIONS] = {leading}, rank = leading >= 0;
    for (int n = 0; n < stored->dimension_count; n++)
        dimensions[rank++] =
            ncfile_dimension(file, stored->dimensions[n].name, (size_t)stored->dimensions[n].size);
    int variable = ncfile_variable(file, stored->name, ncvar_type(stored), rank, dimensions);
    if (stored->type != SUNDOG_I32)
        ncfile_number(file, variable, "_FillValue", ncvar_type(stored), NAN);
    return variable;
}

int ncvar_time_scalar(const program_t *program)
{
    FOR_EACH (scalar, program->scalars)
        if (scalar->declared && strcmp(scalar->name, "time") == 0)
            return (int)(scalar - program->scalars.items);
    return -1;
}

const char *ncvar_signature(arena_t *arena, const program_t *program)
{
    text_t signature = {.arena = arena};
    FOR_EACH (entry, program->signature)
        text_add(&signature, "%s: %s\n", entry->name, entry->value);
    return text_string(&signature);
}

attributes_t ncvar_descriptions(arena_t *arena, const program_t *program, const char *subject)
{
    attributes_t attributes = {0};
    size_t length = strcspn(subject, "["); /* a component has the attributes of its array */
    FOR_EACH (description, program->descriptions)
        if (strncmp(description->subject, subject, length) == 0 && !description->subject[length])
            attributes_set_text(arena, &attributes, description->attribute, description->text);
    return attributes;
}

void ncvar_describe(ncfile_t *file, int variable, const program_t *program, const char *subject)
{
    attributes_t attributes = ncvar_descriptions(&file->arena, program, subject);
    attributes_remove(&attributes, REFERRING_ATTRIBUTES);
    FOR_EACH (attribute, attributes)
        ncfile_text(file, variable, attribute->name, attribute->text);
}

void ncvar_describe_file(ncfile_t *file, const program_t *program)
{
    const conventions_t *conventions = conventions_of(&program->domain);
    ncfile_text(file, NC_GLOBAL, "Conventions", conventions->name);
    ncfile_text(file, NC_GLOBAL, "source",
                arena_format(&file->arena, "Sundog %s", sundog_version()));
    ncfile_text(file, NC_GLOBAL, "model", ncvar_signature(&file->arena, program));
    if (conventions->describe_domain)
        conventions->describe_domain(file, &program->domain);
}

void ncvar_describe_field(ncfile_t *file, int variable, const ncvar_t *stored)
{
    const domain_t *domain = &stored->program->domain;
    ncvar_describe(file, variable, stored->program, stored->name);
    if (conventions_of(domain)->describe_field)
        conventions_of(domain)->describe_field(file, variable, domain, stored->axes);
}

/* ---- Tiles ---- */

bool tile_next(box_t whole, const int shape[AXIS_COUNT], box_t *tile)
{
    bool first = region_is_empty(*tile), carry = !first;
    for (int axis = 0; axis < AXIS_COUNT && (first || carry); axis++) {
        range_t all = whole.along[axis];
        carry = carry && tile->along[axis].end == all.end;
        int begin = first || carry ? all.begin : tile->along[axis].end;
        tile->along[axis] = range_make(begin, begin + min_int(shape[axis], all.end - begin), 1);
    }
    return !carry && !region_is_empty(*tile);
}

bool slab_next(box_t whole, int most_points, box_t *slab)
{
    int shape[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        shape[axis] = max_int(1, min_int(range_count(whole.along[axis]), most_points));
        most_points /= shape[axis];
    }
    return tile_next(whole, shape, slab);
}
