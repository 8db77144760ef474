#include "runtime/io/output/coordinates.h"

#include <errno.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/atomic_file.h"

enum { SLAB_POINTS = 1 << 20, MOST_RANK = 8 };

/* A dimension of the output's variables. */
typedef struct axis {
    dimension_t own;
    const char *name; /* in the file */
    bool carried;     /* an input has given it its coordinates */
} axis_t;

/* A variable that others point to by an attribute, if they have all of its axes. */
typedef struct pointer {
    const char *attribute, *name;
    int_list_t axes;
} pointer_t;

typedef struct inherited {
    int first, count; /* the fields */
    const char *attribute, *text;
} inherited_t;

struct coordinates {
    stream_t *stream;
    arena_t *arena;
    int file, descriptor;
    off_t bytes; /* copied so far */
    LIST(axis_t) axes;
    LIST(pointer_t) pointers;
    LIST(inherited_t) inherited;

    /* The input that is being looked at. */
    const input_t *input;
    selection_t selection;
    int source;
};

static bool check_netcdf(const coordinates_t *coordinates, int status)
{
    return status == NC_NOERR || fail("cannot copy the coordinates to '%s': %s",
                                      coordinates->stream->path, nc_strerror(status));
}

static axis_t *find_axis(const coordinates_t *coordinates, const char *own_name)
{
    FOR_EACH (axis, coordinates->axes)
        if (strcmp(axis->own.name, own_name) == 0)
            return axis;
    return NULL;
}

/* The axis that a dimension of the input was read along, if the output has it. */
static axis_t *axis_of(const coordinates_t *coordinates, const choice_t *choice)
{
    const stored_t *stored = &coordinates->input->stored;
    for (int n = 0; n < stored->dimension_count; n++)
        if (stored->dimensions[n].axis == choice->axis)
            return find_axis(coordinates, stored->dimensions[n].name);
    return NULL;
}

static bool is_taken(const coordinates_t *coordinates, const char *name)
{
    bool taken = nc_inq_varid(coordinates->file, name, &(int){0}) == NC_NOERR ||
                 nc_inq_dimid(coordinates->file, name, &(int){0}) == NC_NOERR;
    FOR_EACH (variable, coordinates->stream->variables)
        taken = taken || strcmp(variable->stored.name, name) == 0;
    FOR_EACH (axis, coordinates->axes)
        taken = taken || strcmp(axis->name, name) == 0;
    return taken;
}

/* ---- Copying a variable ---- */

typedef struct copy {
    int from, to;
    nc_type type;
    int rank;
    size_t start[MOST_RANK], count[MOST_RANK]; /* in the input */
    int kept_count, kept[MOST_RANK];           /* its dimensions that the output has */
    dimension_t dimensions[MOST_RANK];
    int_list_t axes;
} copy_t;

/* Dimensions that were read at an index are dropped. False if the variable does not fit. */
static bool plan_copy(const coordinates_t *coordinates, const char *name, copy_t *copy)
{
    int source = coordinates->source, dimensions[MOST_RANK];
    *copy = (copy_t){0};
    if (nc_inq_varid(source, name, &copy->from) ||
        nc_inq_var(source, copy->from, NULL, &copy->type, &copy->rank, NULL, NULL) ||
        copy->rank > MOST_RANK || copy->type > NC_UINT64 ||
        nc_inq_vardimid(source, copy->from, dimensions))
        return false;
    for (int n = 0; n < copy->rank; n++) {
        char own_name[NC_MAX_NAME + 1] = "";
        nc_inq_dim(source, dimensions[n], own_name, &copy->count[n]);
        const choice_t *choice = NULL;
        FOR_EACH (candidate, coordinates->selection.choices)
            choice = candidate->dimension == dimensions[n] ? candidate : choice;
        if (choice && choice->axis == AXIS_NONE) {
            copy->start[n] = choice->index;
            copy->count[n] = 1;
            continue;
        }
        const axis_t *axis = choice ? axis_of(coordinates, choice) : NULL;
        if (choice ? !axis : !copy->count[n] || copy->count[n] > SLAB_POINTS)
            return false;
        if (axis)
            LIST_PUSH(coordinates->arena, copy->axes, (int)(axis - coordinates->axes.items));
        copy->dimensions[copy->kept_count] = (dimension_t){
            .name = axis ? axis->name : arena_format(coordinates->arena, "%s", own_name),
            .size = (int)copy->count[n]};
        copy->kept[copy->kept_count++] = n;
    }
    return true;
}

/* In slabs along the first dimension. */
static bool copy_values(coordinates_t *coordinates, copy_t copy)
{
    size_t size = 0, length = copy.kept_count ? copy.count[copy.kept[0]] : 1, layer = 1;
    size_t start[MOST_RANK] = {0}, count[MOST_RANK] = {0};
    nc_inq_type(coordinates->source, copy.type, NULL, &size);
    for (int n = 1; n < copy.kept_count; n++)
        layer *= count[n] = copy.count[copy.kept[n]];
    coordinates->bytes += (off_t)(length * layer * size);
    size_t layers = layer < SLAB_POINTS ? SLAB_POINTS / layer : 1;
    void *values = files_reserve(coordinates->descriptor, 0, coordinates->bytes)
                       ? malloc(layers * layer * size)
                       : NULL;
    if (!values)
        return fail_to_write(coordinates->stream->path, strerror(errno));
    int status = NC_NOERR;
    for (; start[0] < length && !status; start[0] += layers) {
        count[0] = length - start[0] < layers ? length - start[0] : layers;
        if (copy.kept_count) {
            copy.start[copy.kept[0]] = start[0];
            copy.count[copy.kept[0]] = count[0];
        }
        status = nc_get_vara(coordinates->source, copy.from, copy.start, copy.count, values);
        if (!status)
            status = nc_put_vara(coordinates->file, copy.to, start, count, values);
    }
    free(values);
    return check_netcdf(coordinates, status);
}

/* Attributes that name other variables are left out, and so are any that netCDF refuses. */
static void copy_attributes(const coordinates_t *coordinates, const copy_t *copy)
{
    static const char *const references[] = {"bounds", "coordinates", "formula_terms", "edges",
                                             "grid_mapping"};
    char name[NC_MAX_NAME + 1];
    for (int n = 0; nc_inq_attname(coordinates->source, copy->from, n, name) == NC_NOERR; n++) {
        bool refers = false;
        for (int m = 0; m < COUNT_OF(references); m++)
            refers = refers || strcmp(name, references[m]) == 0;
        if (!refers)
            nc_copy_att(coordinates->source, copy->from, name, coordinates->file, copy->to);
    }
}

static bool copy_variable(coordinates_t *coordinates, copy_t *copy, const char *name,
                          bool with_bounds)
{
    int file = coordinates->file, dimensions[MOST_RANK], status = NC_NOERR;
    for (int n = 0; n < copy->kept_count && !status; n++)
        status = stored_define_dimension(file, copy->dimensions[n], &dimensions[n]);
    if (!status)
        status = nc_def_var(file, name, copy->type, copy->kept_count, dimensions, &copy->to);
    if (!check_netcdf(coordinates, status))
        return false;
    copy_attributes(coordinates, copy);
    if (!copy_values(coordinates, *copy))
        return false;

    copy_t edges;
    const char *bounds = files_text(coordinates->arena, coordinates->source, copy->from, "bounds");
    if (!with_bounds || is_taken(coordinates, bounds) || !plan_copy(coordinates, bounds, &edges))
        return true;
    return copy_variable(coordinates, &edges, bounds, false) &&
           check_netcdf(coordinates, stored_put_text(file, copy->to, "bounds", bounds));
}

/* ---- One input ---- */

static const char *input_text(const coordinates_t *coordinates, const char *attribute)
{
    return files_text(coordinates->arena, coordinates->source, coordinates->selection.variable,
                      attribute);
}

/* An axis keeps its own name if a field has the input's, or if a mesh's tables lie along it. */
static void adopt_axis(const coordinates_t *coordinates, axis_t *axis, const choice_t *choice)
{
    bool of_mesh = coordinates->stream->program->mesh && axis->own.axis == AXIS_I;
    if (!of_mesh && !is_taken(coordinates, choice->name))
        axis->name = choice->name;
    axis->carried = true;
}

static bool carry_axis(coordinates_t *coordinates, const choice_t *choice)
{
    axis_t *axis = axis_of(coordinates, choice);
    copy_t copy;
    if (!axis || axis->carried || !plan_copy(coordinates, choice->name, &copy) ||
        copy.kept_count != 1 || copy.axes.count != 1)
        return true;
    adopt_axis(coordinates, axis, choice);
    copy.dimensions[0].name = axis->name;
    return copy_variable(coordinates, &copy, axis->name, true);
}

static bool has_pointer(const coordinates_t *coordinates, const char *attribute)
{
    FOR_EACH (pointer, coordinates->pointers)
        if (strcmp(pointer->attribute, attribute) == 0)
            return true;
    return false;
}

/* The longitudes and latitudes of a curvilinear grid, for example. */
static bool carry_auxiliaries(coordinates_t *coordinates)
{
    if (has_pointer(coordinates, "coordinates"))
        return true;
    char *rest = arena_format(coordinates->arena, "%s", input_text(coordinates, "coordinates"));
    for (const char *name; (name = strsep(&rest, " "));) {
        copy_t copy;
        if (is_taken(coordinates, name) || !plan_copy(coordinates, name, &copy) || !copy.axes.count)
            continue;
        FOR_EACH (choice, coordinates->selection.choices) {
            axis_t *axis = axis_of(coordinates, choice);
            if (axis && !axis->carried &&
                list_find(&copy.axes, (int)(axis - coordinates->axes.items)) >= 0)
                adopt_axis(coordinates, axis, choice);
        }
        plan_copy(coordinates, name, &copy); /* with the new names */
        if (!copy_variable(coordinates, &copy, name, true))
            return false;
        LIST_PUSH(coordinates->arena, coordinates->pointers, {"coordinates", name, copy.axes});
    }
    return true;
}

static bool carry_mapping(coordinates_t *coordinates)
{
    const char *name = input_text(coordinates, "grid_mapping");
    copy_t copy;
    if (has_pointer(coordinates, "grid_mapping") || is_taken(coordinates, name) ||
        !plan_copy(coordinates, name, &copy) || copy.kept_count)
        return true;
    for (int n = 0; n < coordinates->axes.count; n++)
        if (coordinates->axes.items[n].own.axis < AXIS_K)
            LIST_PUSH(coordinates->arena, copy.axes, n);
    LIST_PUSH(coordinates->arena, coordinates->pointers, {"grid_mapping", name, copy.axes});
    return copy_variable(coordinates, &copy, name, false);
}

static bool carry_over(coordinates_t *coordinates)
{
    static const char *const attributes[] = {"units", "long_name", "standard_name"};
    const stored_t *stored = &coordinates->input->stored;
    for (int n = 0; n < COUNT_OF(attributes); n++)
        LIST_PUSH(
            coordinates->arena, coordinates->inherited,
            {stored->first, stored->count, attributes[n], input_text(coordinates, attributes[n])});
    FOR_EACH (choice, coordinates->selection.choices)
        if (!carry_axis(coordinates, choice))
            return false;
    return carry_auxiliaries(coordinates) && carry_mapping(coordinates);
}

static bool take_input(coordinates_t *coordinates, const input_t *input)
{
    input_file_t file;
    bool well = files_open(&file, input->path) && files_parse(&file) &&
                selection_make(&coordinates->selection, coordinates->arena, &file, input->request,
                               &input->stored);
    coordinates->input = input;
    coordinates->source = file.netcdf;
    well = well && carry_over(coordinates);
    files_close(&file);
    return well;
}

/* ---- All of them ---- */

/* Without these, CDO cannot tell the axes of a field that lacks some. */
static bool number_axis(const coordinates_t *coordinates, const axis_t *axis)
{
    enum { BATCH = 4096 };
    int file = coordinates->file, dimension = 0, variable = 0, indices[BATCH];
    int status = stored_define_dimension(file, axis->own, &dimension);
    if (!status)
        status = nc_def_var(file, axis->name, NC_INT, 1, &dimension, &variable);
    if (!status)
        status = stored_put_text(file, variable, "axis", (char[]){"XYZ"[axis->own.axis], '\0'});
    for (size_t start = 0; start < (size_t)axis->own.size && !status; start += BATCH) {
        size_t count = (size_t)min_int(BATCH, axis->own.size - (int)start);
        for (size_t n = 0; n < count; n++)
            indices[n] = (int)(start + n);
        status = nc_put_vara_int(file, variable, &start, &count, indices);
    }
    return check_netcdf(coordinates, status);
}

const coordinates_t *coordinates_define(stream_t *stream, const inputs_t *inputs, int file,
                                        int descriptor)
{
    coordinates_t *coordinates = ARENA_NEW(&stream->arena, coordinates_t, 1);
    *coordinates = (coordinates_t){
        .stream = stream, .arena = &stream->arena, .file = file, .descriptor = descriptor};
    FOR_EACH (variable, stream->variables) {
        for (int n = 0; n < variable->stored.dimension_count; n++) {
            dimension_t own = variable->stored.dimensions[n];
            if (!find_axis(coordinates, own.name))
                LIST_PUSH(&stream->arena, coordinates->axes, {own, own.name, false});
        }
    }
    FOR_EACH (input, inputs->list)
        if (!take_input(coordinates, input))
            return NULL;
    FOR_EACH (axis, coordinates->axes)
        if (!axis->carried && axis->own.axis < AXIS_COUNT && !axis->name[1] &&
            !number_axis(coordinates, axis))
            return NULL;
    return coordinates;
}

stored_t coordinates_rename(const coordinates_t *coordinates, stored_t stored)
{
    for (int n = 0; n < stored.dimension_count; n++)
        stored.dimensions[n].name = find_axis(coordinates, stored.dimensions[n].name)->name;
    return stored;
}

static bool fits(const coordinates_t *coordinates, const pointer_t *pointer, const stored_t *stored)
{
    int found = 0;
    FOR_EACH (axis, pointer->axes)
        for (int n = 0; n < stored->dimension_count; n++)
            found +=
                strcmp(stored->dimensions[n].name, coordinates->axes.items[*axis].own.name) == 0;
    return found >= pointer->axes.count;
}

int coordinates_attach(const coordinates_t *coordinates, const stored_t *stored, int variable)
{
    int file = coordinates->file, status = NC_NOERR;
    FOR_EACH (inherited, coordinates->inherited)
        if (!status && inherited->text[0] && stored->first >= inherited->first &&
            stored->first + stored->count <= inherited->first + inherited->count)
            status = stored_put_text(file, variable, inherited->attribute, inherited->text);
    FOR_EACH (pointer, coordinates->pointers) {
        if (status || !fits(coordinates, pointer, stored))
            continue;
        const char *others = files_text(coordinates->arena, file, variable, pointer->attribute);
        status = stored_put_text(file, variable, pointer->attribute,
                                 arena_format(coordinates->arena, "%s%s%s", others,
                                              others[0] ? " " : "", pointer->name));
    }
    return status;
}
