/* Filling a field from a netCDF variable. Each rank reads its own subdomain, a slab at a time, and
 * decodes the values by the CF conventions: packed ones are scaled, and missing ones become NaN. */
#include "runtime/io/files.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "runtime/io/selection.h"

enum { SLAB_POINTS = 1 << 20 };

/* ---- The variable ---- */

typedef struct reader {
    arena_t arena;
    const input_file_t *file;
    nc_type type;
    const selection_t *selection;
    const ncvar_t *target;
    engine_t *engine;
    double *raw, *values; /* a slab, in the file's order and in the field's */

    double unsigned_offset; /* added to negative values to make them unsigned; or 0 */
    bool packed;
    double scale, offset;
    LIST(double) missing;          /* as stored */
    double stored[2], unpacked[2]; /* the least and the greatest valid value, in either form */
} reader_t;

static bool check_netcdf(const reader_t *reader, int status)
{
    return status == NC_NOERR ||
           fail("cannot read variable '%s' of '%s': %s", reader->selection->name,
                reader->file->path, nc_strerror(status));
}

static bool is_numeric(nc_type type)
{
    return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR;
}

static bool is_real(nc_type type)
{
    return type == NC_FLOAT || type == NC_DOUBLE;
}

static bool check_type(reader_t *reader)
{
    return check_netcdf(reader, nc_inq_vartype(reader->file->netcdf, reader->selection->variable,
                                               &reader->type)) &&
           (is_numeric(reader->type) || fail("variable '%s' of '%s' does not hold numbers",
                                             reader->selection->name, reader->file->path));
}

/* ---- Packing and missing values ---- */

typedef struct attribute {
    nc_type type;
    size_t count; /* 0 if it is absent */
    double *values;
} attribute_t;

/* `expected` is the number of values that it must have, or 0 for any. */
static bool get_attribute(reader_t *reader, const char *name, size_t expected, attribute_t *result)
{
    *result = (attribute_t){0};
    if (nc_inq_att(reader->file->netcdf, reader->selection->variable, name, &result->type,
                   &result->count) != NC_NOERR)
        return true;
    result->values = ARENA_NEW(&reader->arena, double, result->count + 1);
    if (!is_numeric(result->type) || (expected && result->count != expected))
        return fail("attribute '%s' of variable '%s' of '%s' must be %s", name,
                    reader->selection->name, reader->file->path,
                    expected == 1 ? "one number"
                    : expected    ? "two numbers"
                                  : "numeric");
    return check_netcdf(reader, nc_get_att_double(reader->file->netcdf, reader->selection->variable,
                                                  name, result->values));
}

/* An attribute's value as the variable would hold it: a missing_value of 1e20 is often a double. */
static double as_stored(const reader_t *reader, double value)
{
    return reader->type == NC_FLOAT ? (float)value
           : value < 0              ? value + reader->unsigned_offset
                                    : value;
}

static bool read_packing(reader_t *reader)
{
    static const double offsets[NC_UINT64 + 1] = {
        [NC_BYTE] = 0x1p8, [NC_SHORT] = 0x1p16, [NC_INT] = 0x1p32, [NC_INT64] = 0x1p64};
    attribute_t scale, offset;
    if (!get_attribute(reader, "scale_factor", 1, &scale) ||
        !get_attribute(reader, "add_offset", 1, &offset))
        return false;
    const char *mark =
        files_text(&reader->arena, reader->file->netcdf, reader->selection->variable, "_Unsigned");
    reader->unsigned_offset = strcasecmp(mark, "true") == 0 ? offsets[reader->type] : 0;
    reader->packed = scale.count || offset.count;
    reader->scale = scale.count ? scale.values[0] : 1;
    reader->offset = offset.count ? offset.values[0] : 0;
    return true;
}

static bool read_missing_values(reader_t *reader)
{
    /* Without _FillValue, netCDF's default marks a missing value. But bytes have no value to spare,
     * and the default of a type marked _Unsigned is an ordinary value in the middle of its range.
     */
    static const double defaults[NC_UINT64 + 1] = {[NC_SHORT] = NC_FILL_SHORT,
                                                   [NC_USHORT] = NC_FILL_USHORT,
                                                   [NC_INT] = NC_FILL_INT,
                                                   [NC_UINT] = NC_FILL_UINT,
                                                   [NC_INT64] = (double)NC_FILL_INT64,
                                                   [NC_UINT64] = (double)NC_FILL_UINT64,
                                                   [NC_FLOAT] = NC_FILL_FLOAT,
                                                   [NC_DOUBLE] = NC_FILL_DOUBLE};
    attribute_t fill, missing;
    if (!get_attribute(reader, "_FillValue", 1, &fill) ||
        !get_attribute(reader, "missing_value", 0, &missing))
        return false;
    if (fill.count)
        LIST_PUSH(&reader->arena, reader->missing, as_stored(reader, fill.values[0]));
    else if (defaults[reader->type] != 0 && reader->unsigned_offset == 0)
        LIST_PUSH(&reader->arena, reader->missing, defaults[reader->type]);
    for (size_t n = 0; n < missing.count; n++)
        LIST_PUSH(&reader->arena, reader->missing, as_stored(reader, missing.values[n]));
    return true;
}

/* Takes `count` limits from an attribute, starting with the lower (0) or the upper (1). */
static bool read_limits(reader_t *reader, const char *name, int first, size_t count)
{
    attribute_t limits;
    if (!get_attribute(reader, name, count, &limits))
        return false;
    /* Real limits on packed integers are in unpacked units. Half a step allows for the packing. */
    bool unpacked = reader->packed && is_real(limits.type) && !is_real(reader->type);
    for (size_t n = 0; n < limits.count; n++) {
        size_t side = first + n;
        if (unpacked)
            reader->unpacked[side] = limits.values[n] + (side ? 0.5 : -0.5) * fabs(reader->scale);
        else
            reader->stored[side] = as_stored(reader, limits.values[n]);
    }
    return true;
}

static bool read_conventions(reader_t *reader)
{
    reader->stored[0] = reader->unpacked[0] = -INFINITY;
    reader->stored[1] = reader->unpacked[1] = INFINITY;
    if (reader->file->exact)
        return true;
    return read_packing(reader) && read_missing_values(reader) &&
           read_limits(reader, "valid_min", 0, 1) && read_limits(reader, "valid_max", 1, 1) &&
           read_limits(reader, "valid_range", 0, 2);
}

static double decode(const reader_t *reader, double value)
{
    if (value < 0)
        value += reader->unsigned_offset;
    FOR_EACH (missing, reader->missing)
        if (value == *missing)
            return NAN;
    if (value < reader->stored[0] || value > reader->stored[1])
        return NAN;
    if (reader->packed)
        value = value * reader->scale + reader->offset;
    return value < reader->unpacked[0] || value > reader->unpacked[1] ? NAN : value;
}

/* ---- The values ---- */

static bool check_integer(const reader_t *reader, double value)
{
    if (isnan(value))
        return fail("variable '%s' of '%s' has missing values, which the i32 field '%s' cannot "
                    "hold; read it into an f32 or f64 field, where they become NaN",
                    reader->selection->name, reader->file->path, reader->target->name);
    return (trunc(value) >= INT32_MIN && trunc(value) <= INT32_MAX) ||
           fail("variable '%s' of '%s' has the value %.17g, which the i32 field '%s' cannot hold",
                reader->selection->name, reader->file->path, value, reader->target->name);
}

static bool read_slab(const reader_t *reader, int field, box_t slab)
{
    size_t start[NC_MAX_VAR_DIMS], count[NC_MAX_VAR_DIMS];
    int64_t strides[MOST_DIMENSIONS] = {0}, stride = 1;
    for (int n = reader->selection->choices.count - 1; n >= 0; n--) {
        const choice_t *choice = &reader->selection->choices.items[n];
        start[n] = choice->index;
        count[n] = 1;
        if (choice->axis == AXIS_NONE)
            continue;
        range_t range = ncvar_range(reader->target, field, slab, choice->axis);
        start[n] = range.begin;
        count[n] = range_count(range);
        strides[choice->axis] = stride;
        stride *= range_count(range);
    }
    if (!check_netcdf(reader, nc_get_vara_double(reader->file->netcdf, reader->selection->variable,
                                                 start, count, reader->raw)))
        return false;
    double *value = reader->values;
    const program_t *program = reader->target->program;
    bool has_slots =
        domain_is_indirect(&program->domain, reader->target->axes) && !reader->file->exact;
    FOR_EACH_ROW (j, k, slab) {
        const double *row = reader->raw + (j - slab.along[AXIS_J].begin) * strides[AXIS_J] +
                            (k - slab.along[AXIS_K].begin) * strides[AXIS_K];
        for (int i = 0, length = range_count(slab.along[AXIS_I]); i < length; i++, value++) {
            bool empty =
                has_slots && ncvar_is_empty_slot(program, field, slab.along[AXIS_I].begin + i);
            *value = empty ? 0 : decode(reader, row[i * strides[AXIS_I]]);
            if (reader->target->type == SUNDOG_I32 && !check_integer(reader, *value))
                return false;
        }
    }
    reader->engine->functions->copy_in(reader->engine, field, slab, reader->values);
    return true;
}

/* Halves the box across the file's slowest dimension until the parts fit in a slab. */
static bool read_box(const reader_t *reader, int field, box_t box)
{
    if (region_count(box) <= SLAB_POINTS)
        return read_slab(reader, field, box);
    const choice_t *choice = reader->selection->choices.items;
    while (choice->axis == AXIS_NONE || choice->axis >= AXIS_COUNT ||
           range_count(box.along[choice->axis]) == 1)
        choice++;
    box_t low = box, high = box;
    low.along[choice->axis].end = high.along[choice->axis].begin +=
        range_count(box.along[choice->axis]) / 2;
    return read_box(reader, field, low) && read_box(reader, field, high);
}

static bool read_subdomains(reader_t *reader)
{
    const ncvar_t *target = reader->target;
    box_t subdomain = reader->engine->functions->subdomain(reader->engine, target->first, false);
    int64_t points = region_count(subdomain) < SLAB_POINTS ? region_count(subdomain) : SLAB_POINTS;
    if (!points)
        return true;
    reader->raw = malloc(2 * (size_t)points * sizeof(double));
    if (!reader->raw)
        return fail("out of memory while reading '%s'", reader->file->path);
    reader->values = reader->raw + points;
    bool done = true;
    for (int n = 0; n < target->count && done; n++)
        done = read_box(reader, target->first + n, subdomain);
    free(reader->raw);
    return done;
}

bool files_fill(const input_file_t *file, const selection_t *selection, engine_t *engine,
                const ncvar_t *stored)
{
    reader_t reader = {.file = file, .selection = selection, .target = stored, .engine = engine};
    bool done = check_type(&reader) && read_conventions(&reader) && read_subdomains(&reader);
    arena_free(&reader.arena);
    return done;
}

bool files_read(input_file_t *file, engine_t *engine, const ncvar_t *stored)
{
    selection_t selection;
    return selection_make(&selection, &file->arena, file, stored->name, stored) &&
           (!engine || files_fill(file, &selection, engine, stored));
}

void files_note_change(engine_t *engine, const ncvar_t *stored)
{
    for (int n = 0; n < stored->count; n++)
        engine->functions->field_changed(engine, stored->first + n);
}
