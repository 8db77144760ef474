#include "runtime/io/input/graph_writer.h"

#include <math.h>
#include <string.h>

#include "runtime/io/cf/load.h"

const cf_variable_t *substitute_for(const substitutes_t *substitutes, const cf_variable_t *variable)
{
    FOR_EACH (substitute, *substitutes)
        if (substitute->old == variable)
            return substitute->new;
    return variable;
}

/* ---- Cropping ---- */

range_t crop_range(const crop_t *crop, int axis, int size)
{
    if (axis < 0 || axis >= AXIS_COUNT)
        return range_make(0, size, 1);
    int begin = crop->begin[axis], end = crop->end[axis];
    return range_make(max_int(begin < 0 ? begin + size : begin, 0),
                      min_int(end <= 0 ? end + size : end, size), 1);
}

static range_t kept_range(const graph_writer_t *writer, const cf_dimension_t *dimension)
{
    return crop_range(&writer->crop, dimension->axis, dimension->size);
}

static size_t kept_size(const graph_writer_t *writer, const cf_dimension_t *dimension)
{
    return (size_t)range_count(kept_range(writer, dimension));
}

/* Gives the values that are kept, and their number. */
static const double *kept_values(const graph_writer_t *writer, const cf_variable_t *variable,
                                 size_t *count)
{
    *count = 1;
    FOR_EACH (dimension, variable->dimensions)
        *count *= kept_size(writer, *dimension);
    if (*count == cf_count(variable))
        return variable->values;
    double *values = ARENA_NEW(&writer->file->arena, double, *count);
    for (size_t n = 0; n < *count; n++) {
        size_t rest = n, source = 0, stride = 1;
        for (int d = variable->dimensions.count - 1; d >= 0; d--) {
            const cf_dimension_t *dimension = variable->dimensions.items[d];
            range_t kept = kept_range(writer, dimension);
            size_t size = (size_t)(kept.end - kept.begin);
            source += stride * ((size_t)kept.begin + rest % size);
            rest /= size;
            stride *= (size_t)dimension->size;
        }
        values[n] = variable->values[source];
    }
    return values;
}

/* ---- Names ---- */

static const char *name_of(const graph_writer_t *writer, const void *thing, bool written)
{
    FOR_EACH (entry, writer->names)
        if (entry->thing == thing && entry->written == written)
            return entry->name;
    return NULL;
}

static const char *give_name(graph_writer_t *writer, const void *thing, const char *name)
{
    LIST_PUSH(&writer->file->arena, writer->names, {thing, name, true});
    return name;
}

void graph_reserve(graph_writer_t *writer, const cf_variable_t *variable)
{
    LIST_PUSH(&writer->file->arena, writer->names, {variable, variable->name, false});
}

static bool is_taken(const graph_writer_t *writer, const char *name)
{
    FOR_EACH (written, writer->names)
        if (strcmp(written->name, name) == 0)
            return true;
    return nc_inq_varid(writer->file->netcdf, name, &(int){0}) == NC_NOERR ||
           nc_inq_dimid(writer->file->netcdf, name, &(int){0}) == NC_NOERR;
}

/* A mark that a later reader removes must not be left in a name that has none added. */
static const char *free_name(const graph_writer_t *writer, const char *wanted)
{
    const char *name = writer->marks_are_removed && strstr(wanted, CF_MARK) ? NULL : wanted;
    for (int n = 2; !name || is_taken(writer, name); n++)
        name = arena_format(&writer->file->arena, "%.200s%s%d", wanted,
                            writer->marks_are_removed ? CF_MARK : "_", n);
    return name;
}

/* A program's own dimension may be there already, with the description of a mesh. One that must
 * give way to a field takes the name of its axis. */
static const char *name_dimension(const graph_writer_t *writer, const cf_dimension_t *dimension,
                                  const cf_variable_t *coordinate)
{
    const char *name = coordinate ? name_of(writer, coordinate, false) : NULL;
    if (name)
        return name;
    name = coordinate && coordinate != dimension->coordinate ? coordinate->name : dimension->name;
    if (!coordinate && strcmp(name, dimension->own_name) == 0 && !writer->marks_are_removed)
        return name;
    FOR_EACH (entry, writer->names)
        if (!entry->written && dimension->own_name[0] && strcmp(entry->name, name) == 0)
            return free_name(writer, dimension->own_name);
    return free_name(writer, name);
}

/* ---- Variables ---- */

static void put_values(const graph_writer_t *writer, const cf_variable_t *variable, int id)
{
    ncfile_t *file = writer->file;
    size_t count = 0;
    const double *values = kept_values(writer, variable, &count);
    bool gaps = false;
    for (size_t n = 0; n < count && !gaps; n++)
        gaps = isnan(values[n]);
    if (gaps)
        ncfile_number(file, id, "_FillValue", variable->type, NAN);
    if (variable->type == NC_CHAR) {
        char *letters = ARENA_NEW(&file->arena, char, count);
        for (size_t n = 0; n < count; n++)
            letters[n] = (char)(int)values[n];
        ncfile_put(file, id, NULL, NULL, letters);
    } else if (!file->failed) {
        ncfile_check(file, nc_put_var_double(file->netcdf, id, values));
    }
}

static void define(graph_writer_t *writer, const cf_variable_t *variable, const char *name)
{
    ncfile_t *file = writer->file;
    int *dimensions = ARENA_NEW(&file->arena, int, variable->dimensions.count + 1);
    for (int n = 0; n < variable->dimensions.count; n++) {
        const cf_dimension_t *dimension = variable->dimensions.items[n];
        dimensions[n] = ncfile_dimension(file, graph_write_dimension(writer, dimension),
                                         kept_size(writer, dimension));
    }
    int id = ncfile_variable(file, name, variable->type, variable->dimensions.count, dimensions);
    put_values(writer, variable, id);
    graph_write_attributes(writer, variable, id);
}

const char *graph_write_dimension(graph_writer_t *writer, const cf_dimension_t *dimension)
{
    const char *name = name_of(writer, dimension, true);
    if (name)
        return name;
    const cf_variable_t *coordinate = substitute_for(&writer->substitutes, dimension->coordinate);
    name = give_name(writer, dimension, name_dimension(writer, dimension, coordinate));
    ncfile_dimension(writer->file, name, kept_size(writer, dimension));
    if (coordinate)
        define(writer, coordinate, give_name(writer, coordinate, name));
    return name;
}

const char *graph_write_variable(graph_writer_t *writer, const cf_variable_t *variable)
{
    variable = substitute_for(&writer->substitutes, variable);
    if (!variable->values)
        return variable->name;
    FOR_EACH (dimension, variable->dimensions)
        graph_write_dimension(writer, *dimension);
    const char *name = name_of(writer, variable, true),
               *reserved = name_of(writer, variable, false);
    if (!name) {
        name = give_name(writer, variable, reserved ? reserved : free_name(writer, variable->name));
        define(writer, variable, name);
    }
    return name;
}

static void write_references(graph_writer_t *writer, const cf_variable_t *variable, int id,
                             const char *attribute)
{
    text_t text = {.arena = &writer->file->arena};
    FOR_EACH (reference, variable->references) {
        if (strcmp(reference->attribute, attribute) != 0)
            continue;
        const char *name = graph_write_variable(writer, reference->variable);
        text_add(&text, "%s%s%s%s%s", text.length ? " " : "", reference->key,
                 reference->key[0] ? " " : "", name, reference->ending);
    }
    ncfile_text(writer->file, id, attribute, text_string(&text));
}

void graph_write_attributes(graph_writer_t *writer, const cf_variable_t *variable, int id)
{
    ncfile_t *file = writer->file;
    FOR_EACH (attribute, variable->attributes) {
        if (attribute->name[0] == '_' || file->failed) /* those are netCDF's, or a server's */
            continue;
        if (attribute->text)
            ncfile_text(file, id, attribute->name, attribute->text);
        else
            ncfile_check(file, nc_put_att_double(file->netcdf, id, attribute->name, attribute->type,
                                                 (size_t)attribute->numbers.count,
                                                 attribute->numbers.items));
    }
    FOR_EACH (reference, variable->references)
        if (!file->failed && nc_inq_attid(file->netcdf, id, reference->attribute, NULL) != NC_NOERR)
            write_references(writer, variable, id, reference->attribute);
}
