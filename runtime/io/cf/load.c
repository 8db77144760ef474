#include "runtime/io/cf/load.h"

#include <math.h>
#include <string.h>

#include "runtime/io/cf/decoding.h"
#include "support/units.h"

/* MOST_OTHERS bounds the product of the dimensions that no field has, such as a cell's corners. */
enum { MOST_RANK = 8, MOST_OTHERS = 1 << 12, MOST_VARIABLES = 200 };

/* The part of a variable of the file that the field's selection leaves. */
typedef struct part {
    cf_place_t place;
    size_t start[MOST_RANK], count[MOST_RANK];
    ptrdiff_t stride[MOST_RANK];
    int size[MOST_RANK], lead[MOST_RANK]; /* with the points that the file lacks */
    int rank;                             /* in the file */
    bool others;                          /* it has dimensions that no field has */
    bool sliced;                          /* it has more values than these */
    bool moves;                           /* it runs along the records of forcing */
} part_t;

static const char *plain_name(const cf_loader_t *loader, const char *name)
{
    name = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    const char *mark = loader->marked ? strrchr(name, CF_MARK[0]) : NULL;
    return arena_format(loader->arena, "%.*s", (int)(mark ? (size_t)(mark - name) : strlen(name)),
                        name);
}

static cf_binding_t bind(cf_loader_t *loader, int id)
{
    FOR_EACH (binding, loader->bindings)
        if (binding->id == id)
            return *binding;
    char name[NC_MAX_NAME + 1] = "";
    size_t length = 0;
    nc_inq_dim(loader->netcdf, id, name, &length);
    cf_binding_t binding = {id, ARENA_NEW(loader->arena, cf_dimension_t, 1), 0,
                            .barred = !length || length > MOST_OTHERS};
    *binding.dimension = (cf_dimension_t){
        .name = plain_name(loader, name), .size = (int)length, .axis = AXIS_NONE, .own_name = ""};
    LIST_PUSH(loader->arena, loader->bindings, binding);
    return binding;
}

/* Gives the variable its type and its dimensions. False if it cannot be loaded. */
static bool find_part(cf_loader_t *loader, cf_place_t place, cf_variable_t *variable, part_t *part)
{
    int ids[MOST_RANK];
    size_t others = 1, length = 0;
    *part = (part_t){.place = place};
    if (nc_inq_var(place.group, place.id, NULL, &variable->type, &part->rank, NULL, NULL) ||
        part->rank > MOST_RANK || (part->rank && variable->type > NC_STRING) ||
        nc_inq_vardimid(place.group, place.id, ids))
        return false;
    for (int n = 0; n < part->rank; n++) {
        cf_binding_t binding = bind(loader, ids[n]);
        part->start[n] = binding.index;
        part->size[n] = binding.dimension ? binding.dimension->size : 1;
        part->lead[n] = binding.lead;
        part->count[n] = binding.count ? binding.count : (size_t)part->size[n];
        part->stride[n] = binding.count ? binding.stride : 1;
        nc_inq_dimlen(place.group, ids[n], &length);
        part->sliced = part->sliced || length > part->count[n];
        part->moves = part->moves || binding.moves;
        if (binding.dimension && binding.dimension->axis == AXIS_NONE)
            others *= part->count[n];
        bool padded = part->count[n] < (size_t)part->size[n];
        if (binding.barred || (padded && !type_is_numeric(variable->type)) ||
            others > MOST_OTHERS ||
            (binding.dimension && binding.dimension->axis != AXIS_NONE &&
             cf_dimension_along(variable, binding.dimension->axis)))
            return false;
        if (binding.dimension)
            LIST_PUSH(loader->arena, variable->dimensions, binding.dimension);
    }
    part->others = others > 1;
    return true;
}

/* Of scalar coordinates only a level stays true in a run; a date or a forecast period does not. */
static bool is_wanted(const char *attribute, const cf_variable_t *variable, const part_t *part)
{
    if (variable->type == NC_STRING && part->rank)
        return strcmp(attribute, "coordinates") == 0 && variable->dimensions.count == 1 &&
               variable->dimensions.items[0]->axis >= AXIS_COUNT;
    if (word_is_among(attribute, "bounds formula_terms"))
        return !part->moves;
    if (strcmp(attribute, "coordinates") != 0)
        return !part->others && !part->sliced;
    if (variable->type == NC_CHAR)
        return variable->dimensions.count == 2 && variable->dimensions.items[0]->axis != AXIS_NONE;
    const attributes_t *attributes = &variable->attributes;
    bool level = unit_find(attributes_text(attributes, "units")).quantity == QUANTITY_PRESSURE ||
                 word_is_among(attributes_text(attributes, "standard_name"), "height depth");
    return !part->others && (variable->dimensions.count || level);
}

static bool check(cf_loader_t *loader, const cf_variable_t *variable, int status)
{
    if (status != NC_NOERR)
        loader->failed = !fail("cannot read the coordinates '%s' of '%s': %s", variable->name,
                               loader->path, nc_strerror(status));
    return status == NC_NOERR;
}

static bool read_letters(cf_loader_t *loader, cf_variable_t *variable, const part_t *part)
{
    size_t count = cf_count(variable);
    char *letters = ARENA_NEW(loader->arena, char, count);
    int status = nc_get_vars_text(part->place.group, part->place.id, part->start, part->count,
                                  part->stride, letters);
    for (size_t n = 0; n < count; n++)
        variable->values[n] = (unsigned char)letters[n];
    return check(loader, variable, status);
}

/* Strings become rows of letters, as the classic format has them. */
static bool read_strings(cf_loader_t *loader, cf_variable_t *variable, const part_t *part)
{
    size_t count = cf_count(variable), width = 1;
    char **strings = ARENA_NEW(loader->arena, char *, count);
    if (!check(loader, variable,
               nc_get_vars_string(part->place.group, part->place.id, part->start, part->count,
                                  part->stride, strings)))
        return false;
    for (size_t n = 0; n < count; n++)
        width = strings[n] && strnlen(strings[n], MOST_OTHERS) > width
                    ? strnlen(strings[n], MOST_OTHERS)
                    : width;
    cf_dimension_t *letters = ARENA_NEW(loader->arena, cf_dimension_t, 1);
    *letters =
        (cf_dimension_t){.name = "letters", .size = (int)width, .axis = AXIS_NONE, .own_name = ""};
    LIST_PUSH(loader->arena, variable->dimensions, letters);
    variable->type = NC_CHAR;
    variable->values = ARENA_NEW(loader->arena, double, count *width);
    for (size_t n = 0; n < count; n++)
        for (size_t m = 0; m < width && strings[n] && strings[n][m]; m++)
            variable->values[n * width + m] = (unsigned char)strings[n][m];
    nc_free_string(count, strings);
    return true;
}

/* Gives a dimension its full size. Those before it have theirs, and those after it do not. */
static void extrapolate(arena_t *arena, double *values, const part_t *part, int dimension)
{
    ptrdiff_t outer = 1, inner = 1, count = (ptrdiff_t)part->count[dimension];
    for (int n = 0; n < part->rank; n++) {
        outer *= n < dimension ? part->size[n] : 1;
        inner *= n > dimension ? (ptrdiff_t)part->count[n] : 1;
    }
    const double *old = arena_copy(arena, values, sizeof(double) * (size_t)(outer * count * inner));
    for (; outer > 0; outer--, old += count * inner)
        for (int at = -part->lead[dimension]; at + part->lead[dimension] < part->size[dimension];
             at++) {
            int nearest = max_int(0, min_int(at, (int)count - 1));
            int mirrored = max_int(0, min_int(2 * nearest - at, (int)count - 1));
            for (ptrdiff_t n = 0; n < inner; n++) {
                double value = old[nearest * inner + n];
                *values++ = at == nearest ? value : 2 * value - old[mirrored * inner + n];
            }
        }
}

/* False if it has no values. */
static bool read_numbers(cf_loader_t *loader, cf_variable_t *variable, const part_t *part)
{
    decoding_t decoding;
    size_t count = cf_count(variable), missing = 0;
    if (!decoding_make(&decoding, loader->arena, variable->type, &variable->attributes, "") ||
        !check(loader, variable,
               nc_get_vars_double(part->place.group, part->place.id, part->start, part->count,
                                  part->stride, variable->values)))
        return false;
    decoding.limited = false; /* longitudes often pass the range that their file gives */
    decode(&decoding, variable->values, count);
    for (int n = 0; n < part->rank; n++)
        if (part->count[n] < (size_t)part->size[n])
            extrapolate(loader->arena, variable->values, part, n);
    for (size_t n = 0; n < count; n++)
        missing += isnan(variable->values[n]) != 0;
    if (decoding.packed || decoding.unsigned_offset != 0 || (missing && variable->type != NC_FLOAT))
        variable->type = NC_DOUBLE;
    return missing < count;
}

static bool read_values(cf_loader_t *loader, cf_variable_t *variable, const part_t *part,
                        const char *attribute)
{
    variable->values = ARENA_NEW(loader->arena, double, cf_count(variable));
    if (strcmp(attribute, "grid_mapping") == 0 && !variable->dimensions.count) {
        variable->type = NC_INT; /* only its attributes count */
        return true;
    }
    if (variable->type == NC_STRING && variable->dimensions.count)
        return read_strings(loader, variable, part);
    return variable->type == NC_CHAR ? read_letters(loader, variable, part)
                                     : read_numbers(loader, variable, part);
}

static const cf_variable_t *load_named(void *data, const char *attribute, const char *name);

/* Follows those of the attributes that are among `followed`, and removes all that refer. */
static void follow(cf_loader_t *loader, cf_variable_t *variable, const char *followed)
{
    FOR_EACH (attribute, variable->attributes)
        if (attribute->text && word_is_among(attribute->name, followed))
            cf_refer(loader->arena, variable, attribute->name, attribute->text, load_named, loader);
    attributes_remove(&variable->attributes, REFERRING_ATTRIBUTES " " DECODING_ATTRIBUTES);
}

/* Loads a variable that an attribute of this name refers to, or gives NULL. */
static cf_variable_t *load(cf_loader_t *loader, const char *attribute, const char *name)
{
    /* Above a checkpoint's coordinates lie its fields, which may have the same names. */
    cf_place_t place;
    if (!cf_find_variable(loader->netcdf, name, &place) ||
        (loader->marked && place.group != loader->netcdf))
        return NULL;
    FOR_EACH (known, loader->places)
        if (known->group == place.group && known->id == place.id)
            return loader->loaded.items[known - loader->places.items];
    cf_variable_t *variable = ARENA_NEW(loader->arena, cf_variable_t, 1);
    variable->name = plain_name(loader, name);
    variable->attributes = attributes_read(loader->arena, place.group, place.id);
    part_t part;
    if (loader->loaded.count >= MOST_VARIABLES || !find_part(loader, place, variable, &part) ||
        !is_wanted(attribute, variable, &part) || !read_values(loader, variable, &part, attribute))
        return NULL;
    LIST_PUSH(loader->arena, loader->loaded, variable);
    LIST_PUSH(loader->arena, loader->places, place);
    follow(loader, variable, "bounds formula_terms");
    return variable;
}

static const cf_variable_t *load_named(void *data, const char *attribute, const char *name)
{
    return load(data, attribute, name);
}

static void refer(cf_loader_t *loader, cf_variable_t *field, const cf_variable_t *coordinate)
{
    FOR_EACH (reference, field->references)
        if (reference->variable == coordinate)
            return;
    LIST_PUSH(loader->arena, field->references, {"coordinates", "", "", coordinate});
}

static void load_coordinate_variable(cf_loader_t *loader, cf_binding_t binding,
                                     cf_variable_t *field)
{
    char name[NC_MAX_NAME + 1] = "";
    nc_inq_dimname(loader->netcdf, binding.id, name);
    if (binding.dimension)
        binding.dimension->name = plain_name(loader, name);
    cf_variable_t *coordinate = load(loader, "coordinates", name);
    if (!coordinate)
        return;
    if (!coordinate->dimensions.count || coordinate->dimensions.count > 1)
        refer(loader, field, coordinate);
    else if (binding.dimension && coordinate->dimensions.items[0] == binding.dimension)
        binding.dimension->coordinate = coordinate;
}

/* Many files have longitudes and latitudes that no attribute names. They count if the field's
 * dimensions have only one of each. */
static void find_unnamed(cf_loader_t *loader, cf_variable_t *field, int axis)
{
    FOR_EACH (variable, loader->loaded)
        if (cf_geographic_axis((*variable)->name, &(*variable)->attributes) == axis)
            return;
    char name[NC_MAX_NAME + 1];
    const char *found = NULL;
    for (int id = 0; nc_inq_varname(loader->netcdf, id, name) == NC_NOERR; id++) {
        cf_variable_t candidate = {0};
        part_t part;
        if (!find_part(loader, (cf_place_t){loader->netcdf, id}, &candidate, &part) ||
            part.others || !candidate.dimensions.count || cf_dimension_along(&candidate, AXIS_K))
            continue;
        candidate.attributes = attributes_read(loader->arena, loader->netcdf, id);
        if (cf_geographic_axis(name, &candidate.attributes) != axis)
            continue;
        if (found)
            return;
        found = arena_format(loader->arena, "%s", name);
    }
    const cf_variable_t *coordinate = found ? load(loader, "coordinates", found) : NULL;
    if (coordinate)
        refer(loader, field, coordinate);
}

bool cf_load(cf_loader_t *loader, int variable, cf_variable_t *field)
{
    int bound = loader->bindings.count;
    field->attributes = attributes_read(loader->arena, loader->netcdf, variable);
    follow(loader, field, "coordinates grid_mapping cell_measures");
    for (int n = 0; n < bound; n++)
        if (!loader->bindings.items[n].barred)
            load_coordinate_variable(loader, loader->bindings.items[n], field);
    for (int axis = AXIS_I; axis <= AXIS_J && !loader->marked; axis++)
        find_unnamed(loader, field, axis);
    return !loader->failed;
}
