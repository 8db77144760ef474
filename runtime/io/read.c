/* Filling a field from a netCDF variable. Each rank reads its own share, a slab at a time. */
#include "runtime/io/files.h"

#include <math.h>
#include <netcdf.h>
#include <stdlib.h>
#include <strings.h>

#include "runtime/io/selection.h"

enum { SLAB_POINTS = 1 << 20 };

/* ---- The variable ---- */

typedef LIST(double) number_list_t;

typedef struct input {
    arena_t arena;
    const char *path, *name;
    int file, variable;
    bool exact;
    nc_type type;
    const selection_t *selection;
    const stored_t *target;
    engine_t *engine;
    double *raw, *values; /* a slab, in the file's order and in the field's */

    double wrap; /* added to negative values to make them unsigned; or 0 */
    bool packed;
    double scale, offset;
    number_list_t missing;         /* as stored */
    double stored[2], unpacked[2]; /* the least and the greatest valid value, in either form */
} input_t;

static bool check_netcdf(const input_t *input, int status)
{
    return status == NC_NOERR || fail("cannot read variable '%s' of '%s': %s", input->name,
                                      input->path, nc_strerror(status));
}

static bool is_numeric(nc_type type)
{
    return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR;
}

static bool is_real(nc_type type)
{
    return type == NC_FLOAT || type == NC_DOUBLE;
}

static bool learn_type(input_t *input)
{
    return check_netcdf(input, nc_inq_vartype(input->file, input->variable, &input->type)) &&
           (is_numeric(input->type) ||
            fail("variable '%s' of '%s' does not hold numbers", input->name, input->path));
}

/* ---- Packing and missing values ---- */

typedef struct attribute {
    nc_type type;
    size_t count; /* 0 if it is absent */
    double *values;
} attribute_t;

/* `expected` is the number of values that it must have, or 0 for any. */
static bool get_attribute(input_t *input, const char *name, size_t expected, attribute_t *result)
{
    *result = (attribute_t){0};
    if (nc_inq_att(input->file, input->variable, name, &result->type, &result->count) != NC_NOERR)
        return true;
    result->values = ARENA_NEW(&input->arena, double, result->count + 1);
    if (!is_numeric(result->type) || (expected && result->count != expected))
        return fail("attribute '%s' of variable '%s' of '%s' must be %s", name, input->name,
                    input->path,
                    expected == 1 ? "one number"
                    : expected    ? "two numbers"
                                  : "numeric");
    return check_netcdf(input,
                        nc_get_att_double(input->file, input->variable, name, result->values));
}

/* An attribute's value as the variable would hold it: a missing_value of 1e20 is often a double. */
static double as_stored(const input_t *input, double value)
{
    return input->type == NC_FLOAT ? (float)value : value < 0 ? value + input->wrap : value;
}

static bool learn_packing(input_t *input)
{
    static const double wraps[NC_UINT64 + 1] = {
        [NC_BYTE] = 0x1p8, [NC_SHORT] = 0x1p16, [NC_INT] = 0x1p32, [NC_INT64] = 0x1p64};
    attribute_t scale, offset;
    if (!get_attribute(input, "scale_factor", 1, &scale) ||
        !get_attribute(input, "add_offset", 1, &offset))
        return false;
    const char *mark = files_text(&input->arena, input->file, input->variable, "_Unsigned");
    input->wrap = strcasecmp(mark, "true") == 0 ? wraps[input->type] : 0;
    input->packed = scale.count || offset.count;
    input->scale = scale.count ? scale.values[0] : 1;
    input->offset = offset.count ? offset.values[0] : 0;
    return true;
}

static bool learn_missing_values(input_t *input)
{
    /* Bytes have no value to spare, and the default of a type marked _Unsigned is mid-range. */
    static const double defaults[NC_UINT64 + 1] = {[NC_SHORT] = NC_FILL_SHORT,
                                                   [NC_USHORT] = NC_FILL_USHORT,
                                                   [NC_INT] = NC_FILL_INT,
                                                   [NC_UINT] = NC_FILL_UINT,
                                                   [NC_INT64] = (double)NC_FILL_INT64,
                                                   [NC_UINT64] = (double)NC_FILL_UINT64,
                                                   [NC_FLOAT] = NC_FILL_FLOAT,
                                                   [NC_DOUBLE] = NC_FILL_DOUBLE};
    attribute_t fill, missing;
    if (!get_attribute(input, "_FillValue", 1, &fill) ||
        !get_attribute(input, "missing_value", 0, &missing))
        return false;
    if (fill.count)
        LIST_PUSH(&input->arena, input->missing, as_stored(input, fill.values[0]));
    else if (defaults[input->type] != 0 && input->wrap == 0)
        LIST_PUSH(&input->arena, input->missing, defaults[input->type]);
    for (size_t n = 0; n < missing.count; n++)
        LIST_PUSH(&input->arena, input->missing, as_stored(input, missing.values[n]));
    return true;
}

/* Takes `count` limits from an attribute, starting with the lower (0) or the upper (1). */
static bool learn_limits(input_t *input, const char *name, int first, size_t count)
{
    attribute_t limits;
    if (!get_attribute(input, name, count, &limits))
        return false;
    /* Real limits on packed integers are in unpacked units. Half a step allows for the packing. */
    bool unpacked = input->packed && is_real(limits.type) && !is_real(input->type);
    for (size_t n = 0; n < limits.count; n++) {
        size_t side = first + n;
        if (unpacked)
            input->unpacked[side] = limits.values[n] + (side ? 0.5 : -0.5) * fabs(input->scale);
        else
            input->stored[side] = as_stored(input, limits.values[n]);
    }
    return true;
}

static bool learn_conventions(input_t *input)
{
    input->stored[0] = input->unpacked[0] = -INFINITY;
    input->stored[1] = input->unpacked[1] = INFINITY;
    if (input->exact)
        return true;
    return learn_packing(input) && learn_missing_values(input) &&
           learn_limits(input, "valid_min", 0, 1) && learn_limits(input, "valid_max", 1, 1) &&
           learn_limits(input, "valid_range", 0, 2);
}

static double decode(const input_t *input, double value)
{
    if (value < 0)
        value += input->wrap;
    FOR_EACH (missing, input->missing)
        if (value == *missing)
            return NAN;
    if (value < input->stored[0] || value > input->stored[1])
        return NAN;
    if (input->packed)
        value = value * input->scale + input->offset;
    return value < input->unpacked[0] || value > input->unpacked[1] ? NAN : value;
}

/* ---- The values ---- */

static bool check_integer(const input_t *input, double value)
{
    if (isnan(value))
        return fail("variable '%s' of '%s' has missing values, which the i32 field '%s' cannot "
                    "hold; read it into an f32 or f64 field, where they become NaN",
                    input->name, input->path, input->target->name);
    return (trunc(value) >= INT32_MIN && trunc(value) <= INT32_MAX) ||
           fail("variable '%s' of '%s' has the value %.17g, which the i32 field '%s' cannot hold",
                input->name, input->path, value, input->target->name);
}

static bool read_slab(const input_t *input, int field, box_t slab)
{
    size_t start[NC_MAX_VAR_DIMS], count[NC_MAX_VAR_DIMS];
    int64_t strides[MOST_DIMENSIONS] = {0}, stride = 1;
    for (int n = input->selection->choices.count - 1; n >= 0; n--) {
        const choice_t *choice = &input->selection->choices.items[n];
        start[n] = choice->index;
        count[n] = 1;
        if (choice->axis == AXIS_NONE)
            continue;
        range_t range = stored_range(input->target, field, slab, choice->axis);
        start[n] = range.begin;
        count[n] = range_count(range);
        strides[choice->axis] = stride;
        stride *= range_count(range);
    }
    if (!check_netcdf(input,
                      nc_get_vara_double(input->file, input->variable, start, count, input->raw)))
        return false;
    double *value = input->values;
    bool has_slots = input->target->location >= 0 && !input->exact;
    FOR_EACH_ROW (j, k, slab) {
        const double *row = input->raw + (j - slab.along[AXIS_J].begin) * strides[AXIS_J] +
                            (k - slab.along[AXIS_K].begin) * strides[AXIS_K];
        for (int i = 0, length = range_count(slab.along[AXIS_I]); i < length; i++, value++) {
            bool empty = has_slots && stored_is_empty_slot(input->target->program, field,
                                                           slab.along[AXIS_I].begin + i);
            *value = empty ? 0 : decode(input, row[i * strides[AXIS_I]]);
            if (input->target->type == SUNDOG_I32 && !check_integer(input, *value))
                return false;
        }
    }
    input->engine->functions->copy_in(input->engine, field, slab, input->values);
    return true;
}

/* Halves the box across the file's slowest dimension until the parts fit in a slab. */
static bool read_box(const input_t *input, int field, box_t box)
{
    if (region_count(box) <= SLAB_POINTS)
        return read_slab(input, field, box);
    const choice_t *choice = input->selection->choices.items;
    while (choice->axis == AXIS_NONE || choice->axis >= AXIS_COUNT ||
           range_count(box.along[choice->axis]) == 1)
        choice++;
    box_t low = box, high = box;
    low.along[choice->axis].end = high.along[choice->axis].begin +=
        range_count(box.along[choice->axis]) / 2;
    return read_box(input, field, low) && read_box(input, field, high);
}

static bool read_shares(input_t *input)
{
    const stored_t *target = input->target;
    box_t subdomain = input->engine->functions->subdomain(input->engine, target->first, false);
    int64_t points = region_count(subdomain) < SLAB_POINTS ? region_count(subdomain) : SLAB_POINTS;
    if (!points)
        return true;
    input->raw = malloc(2 * (size_t)points * sizeof(double));
    if (!input->raw)
        return fail("out of memory while reading '%s'", input->path);
    input->values = input->raw + points;
    bool done = true;
    for (int n = 0; n < target->count && done; n++)
        done = read_box(input, target->first + n, subdomain);
    free(input->raw);
    return done;
}

bool files_fill(const input_file_t *file, const selection_t *selection, engine_t *engine,
                const stored_t *stored)
{
    input_t input = {.path = file->path,
                     .name = selection->name,
                     .file = file->netcdf,
                     .variable = selection->variable,
                     .exact = file->exact,
                     .selection = selection,
                     .target = stored,
                     .engine = engine};
    bool done = learn_type(&input) && learn_conventions(&input) && read_shares(&input);
    arena_free(&input.arena);
    return done;
}
