#include "runtime/io/mesh/reader.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "runtime/io/files.h"
#include "runtime/io/mesh/read.h"

enum { SLAB_VALUES = 1 << 20 };

/* ---- Variables and attributes ---- */

bool reader_check(const mesh_reader_t *reader, const char *name, int status)
{
    return status == NC_NOERR || fail("cannot read variable '%s' of mesh '%s': %s", name,
                                      reader->mesh->name, nc_strerror(status));
}

int reader_variable(const mesh_reader_t *reader, const char *name)
{
    int variable = -1;
    return nc_inq_varid(reader->file, name, &variable) == NC_NOERR ? variable : -1;
}

char *reader_text(const mesh_reader_t *reader, int variable, const char *attribute)
{
    return files_text(reader->scratch, reader->file, variable, attribute);
}

const char *reader_units(const mesh_reader_t *reader, const char *name)
{
    int variable = reader_variable(reader, name);
    return variable < 0 ? "" : reader_text(reader, variable, "units");
}

/* Some writers give numbers as text. */
double reader_number(const mesh_reader_t *reader, int variable, const char *attribute,
                     double otherwise)
{
    const char *text = reader_text(reader, variable, attribute);
    size_t length = 0;
    double number = 0;
    if (*text)
        return strtod(text, NULL);
    bool single =
        nc_inq_attlen(reader->file, variable, attribute, &length) == NC_NOERR && length == 1;
    return single && nc_get_att_double(reader->file, variable, attribute, &number) == NC_NOERR
               ? number
               : otherwise;
}

typedef struct array {
    const char *name;
    int variable;
    int along; /* which of its dimensions runs over the elements */
    size_t length[2];
    char dimension[2][NC_MAX_NAME + 1];
} array_t;

static bool find_array(const mesh_reader_t *reader, const char *name, int rank, array_t *array)
{
    *array = (array_t){.name = name, .variable = reader_variable(reader, name)};
    if (array->variable < 0)
        return fail("mesh '%s' lacks the variable '%s'", reader->mesh->name, name);
    int found = 0, dimensions[2];
    nc_inq_varndims(reader->file, array->variable, &found);
    if (found != rank)
        return fail("variable '%s' of mesh '%s' must have %d dimensions, not %d", name,
                    reader->mesh->name, rank, found);
    int status = nc_inq_vardimid(reader->file, array->variable, dimensions);
    for (int n = 0; n < rank && status == NC_NOERR; n++)
        status = nc_inq_dim(reader->file, dimensions[n], array->dimension[n], &array->length[n]);
    return reader_check(reader, name, status);
}

bool reader_count(const mesh_reader_t *reader, const char *name, element_kind_t kind, size_t length)
{
    int *count = &reader->mesh->count[kind];
    if (length < 1 || length > MOST_ELEMENTS)
        return fail("mesh '%s' has %zu %s; it may have 1 to %d", reader->mesh->name, length,
                    kind_plural(kind), MOST_ELEMENTS);
    if (*count && *count != (int)length)
        return fail("variable '%s' of mesh '%s' is for %zu %s, but the mesh has %d", name,
                    reader->mesh->name, length, kind_plural(kind), *count);
    *count = (int)length;
    return true;
}

static bool count_elements(mesh_reader_t *reader, const array_t *array, element_kind_t kind)
{
    if (!reader->mesh->count[kind])
        reader->dimensions[kind] =
            arena_format(reader->scratch, "%s", array->dimension[array->along]);
    return reader_count(reader, array->name, kind, array->length[array->along]);
}

double *reader_values(mesh_reader_t *reader, arena_t *arena, const char *name, element_kind_t kind)
{
    array_t array;
    if (!find_array(reader, name, 1, &array) || !count_elements(reader, &array, kind))
        return NULL;
    double *values = ARENA_NEW(arena, double, array.length[0]);
    return reader_check(reader, name, nc_get_var_double(reader->file, array.variable, values))
               ? values
               : NULL;
}

/* ---- Coordinates ---- */

static double *read_coordinate(mesh_reader_t *reader, element_kind_t kind, const char *name,
                               bool degrees)
{
    double *values = reader_values(reader, reader->arena, name, kind);
    int variable = reader_variable(reader, name);
    const char *units = reader_text(reader, variable, "units");
    degrees = degrees ? strncasecmp(units, "rad", 3) != 0 : strncasecmp(units, "deg", 3) == 0;
    double unit = degrees && !reader->mesh->planar ? M_PI / 180 : 1;
    double scale = reader_number(reader, variable, "scale_factor", 1);
    double offset = reader_number(reader, variable, "add_offset", -0.0); /* which keeps a -0 */
    for (int n = 0; values && n < reader->mesh->count[kind]; n++)
        values[n] = (values[n] * scale + offset) * unit;
    return values;
}

bool reader_coordinates(mesh_reader_t *reader, element_kind_t kind, const char *x, const char *y,
                        bool degrees)
{
    mesh_t *mesh = reader->mesh;
    if (kind != VERTICES &&
        (!mesh->count[kind] || reader_variable(reader, x) < 0 || reader_variable(reader, y) < 0))
        return true;
    mesh->longitude[kind] = read_coordinate(reader, kind, x, degrees);
    mesh->latitude[kind] = mesh->longitude[kind] ? read_coordinate(reader, kind, y, degrees) : NULL;
    return mesh->latitude[kind];
}

/* ---- Tables ---- */

/* The dimension of the elements: by its name, or else by its length, or else by the format. */
static int find_elements(const mesh_reader_t *reader, const array_t *array, element_kind_t from)
{
    const char *name = reader->dimensions[from] ? reader->dimensions[from] : "";
    size_t count = (size_t)reader->mesh->count[from];
    bool named[2], fits[2];
    for (int n = 0; n < 2; n++) {
        named[n] = strcmp(array->dimension[n], name) == 0;
        fits[n] = count ? array->length[n] == count : from == EDGES && array->length[!n] == 2;
    }
    return named[0] != named[1] ? named[1] : fits[0] != fits[1] ? fits[1] : reader->slots_first;
}

int reader_index(double value, double first, double fill)
{
    if (isnan(value) || value == fill || value < first)
        return NO_NEIGHBOUR;
    return value - first < INT_MAX && value == floor(value) ? (int)(value - first) : INT_MAX;
}

static bool read_entries(const mesh_reader_t *reader, const array_t *array, double first,
                         int *entries)
{
    size_t count = array->length[array->along], width = array->length[!array->along];
    double fill = reader_number(reader, array->variable, "_FillValue", NAN);
    size_t most_rows = SLAB_VALUES / width < count ? SLAB_VALUES / width : count;
    double *slab = ARENA_NEW(reader->scratch, double, most_rows *width);
    for (size_t done = 0, rows = 0; done < count; done += rows) {
        rows = count - done < most_rows ? count - done : most_rows;
        size_t start[2] = {0, 0}, size[2] = {width, width};
        start[array->along] = done;
        size[array->along] = rows;
        if (!reader_check(reader, array->name,
                          nc_get_vara_double(reader->file, array->variable, start, size, slab)))
            return false;
        for (size_t row = 0; row < rows; row++)
            for (size_t slot = 0; slot < width; slot++)
                entries[(done + row) * width + slot] = reader_index(
                    slab[array->along ? slot * rows + row : row * width + slot], first, fill);
    }
    return true;
}

bool reader_table(mesh_reader_t *reader, const char *name, element_kind_t from, element_kind_t to,
                  double first)
{
    array_t array;
    if (!find_array(reader, name, 2, &array))
        return false;
    array.along = find_elements(reader, &array, from);
    size_t count = array.length[array.along], width = array.length[!array.along];
    if (!count_elements(reader, &array, from))
        return false;
    table_t *table = &reader->mesh->tables[from][to];
    *table = (table_t){.name = arena_format(reader->arena, "%s", name)};

    /* So wide a table is for a pole. It is derived instead, without all those empty slots. */
    table->replaced = width > MOST_SLOTS_STORED && (to != VERTICES || from == VERTICES);
    if (table->replaced)
        return true;
    if (width < 1 || width > MOST_SLOTS_STORED)
        return fail("table %s of mesh '%s' has %zu slots for each %s; it may have 1 to %d", name,
                    reader->mesh->name, width, kind_singular(from), MOST_SLOTS_STORED);
    table->width = (int)width;
    table->entries = ARENA_NEW(reader->arena, int, count *width);
    return read_entries(reader, &array, first, table->entries);
}
