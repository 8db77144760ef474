#include "runtime/io/output/coordinates.h"

#include <stdlib.h>
#include <string.h>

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

/* An attribute of an input's variable, which goes to the fields that were read from it. */
typedef struct inherited {
    int first, count; /* the fields */
    const char *attribute, *text;
} inherited_t;

struct coordinates {
    const stream_t *stream;
    ncfile_t *file;
    arena_t *arena;
    LIST(axis_t) axes;
    LIST(pointer_t) pointers;
    LIST(inherited_t) inherited;

    /* The input that is being looked at. */
    const input_t *input;
    selection_t selection;
    int source;
};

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
    const ncvar_t *stored = &coordinates->input->stored;
    for (int n = 0; n < stored->dimension_count; n++)
        if (stored->dimensions[n].axis == choice->axis)
            return find_axis(coordinates, stored->dimensions[n].name);
    return NULL;
}

static bool is_taken(const coordinates_t *coordinates, const char *name)
{
    bool taken = nc_inq_varid(coordinates->file->netcdf, name, &(int){0}) == NC_NOERR ||
                 nc_inq_dimid(coordinates->file->netcdf, name, &(int){0}) == NC_NOERR;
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
    const char *names[MOST_RANK];              /* of those, in the output */
    int_list_t axes;                           /* the axes among them */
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
        copy->names[copy->kept_count] =
            axis ? axis->name : arena_format(coordinates->arena, "%s", own_name);
        copy->kept[copy->kept_count++] = n;
    }
    return true;
}

/* In slabs along the first dimension. */
static void copy_values(const coordinates_t *coordinates, copy_t copy)
{
    size_t size = 0, length = copy.kept_count ? copy.count[copy.kept[0]] : 1, row = 1;
    size_t start[MOST_RANK] = {0}, count[MOST_RANK] = {0};
    nc_inq_type(coordinates->source, copy.type, NULL, &size);
    for (int n = 1; n < copy.kept_count; n++)
        row *= count[n] = copy.count[copy.kept[n]];
    size_t rows = row < SLAB_POINTS ? SLAB_POINTS / row : 1;
    ncfile_t *file = coordinates->file;
    void *values = malloc(rows * row * size);
    ncfile_check_errno(file, values);
    for (; start[0] < length && !file->failed; start[0] += rows) {
        count[0] = length - start[0] < rows ? length - start[0] : rows;
        if (copy.kept_count) {
            copy.start[copy.kept[0]] = start[0];
            copy.count[copy.kept[0]] = count[0];
        }
        int status = nc_get_vara(coordinates->source, copy.from, copy.start, copy.count, values);
        file->failed = status && !fail("cannot copy the coordinates to '%s': %s", file->path,
                                       nc_strerror(status));
        ncfile_put(file, copy.to, start, count, values);
    }
    free(values);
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
            nc_copy_att(coordinates->source, copy->from, name, coordinates->file->netcdf, copy->to);
    }
}

static void copy_variable(const coordinates_t *coordinates, copy_t *copy, const char *name,
                          bool with_bounds)
{
    ncfile_t *file = coordinates->file;
    int dimensions[MOST_RANK];
    for (int n = 0; n < copy->kept_count; n++)
        dimensions[n] = ncfile_dimension(file, copy->names[n], copy->count[copy->kept[n]]);
    copy->to = ncfile_variable(file, name, copy->type, copy->kept_count, dimensions);
    if (file->failed)
        return;
    copy_attributes(coordinates, copy);
    copy_values(coordinates, *copy);

    copy_t edges;
    const char *bounds = files_text(coordinates->arena, coordinates->source, copy->from, "bounds");
    if (with_bounds && !is_taken(coordinates, bounds) && plan_copy(coordinates, bounds, &edges)) {
        copy_variable(coordinates, &edges, bounds, false);
        ncfile_text(file, copy->to, "bounds", bounds);
    }
}

/* ---- One input ---- */

static char *input_text(const coordinates_t *coordinates, const char *attribute)
{
    return files_text(coordinates->arena, coordinates->source, coordinates->selection.variable,
                      attribute);
}

/* An axis keeps its own name if the input's is taken, or if the domain's description needs it. */
static void adopt_axis(const coordinates_t *coordinates, axis_t *axis, const choice_t *choice)
{
    axes_t fixed = conventions_of(&coordinates->stream->program->domain)->fixed_names;
    if (!axes_have(fixed, axis->own.axis) && !is_taken(coordinates, choice->name))
        axis->name = choice->name;
    axis->carried = true;
}

static void carry_axis(const coordinates_t *coordinates, const choice_t *choice)
{
    axis_t *axis = axis_of(coordinates, choice);
    copy_t copy;
    if (!axis || axis->carried || !plan_copy(coordinates, choice->name, &copy) ||
        copy.kept_count != 1 || copy.axes.count != 1)
        return;
    adopt_axis(coordinates, axis, choice);
    copy.names[0] = axis->name;
    copy_variable(coordinates, &copy, axis->name, true);
}

static bool has_pointer(const coordinates_t *coordinates, const char *attribute)
{
    FOR_EACH (pointer, coordinates->pointers)
        if (strcmp(pointer->attribute, attribute) == 0)
            return true;
    return false;
}

/* The longitudes and latitudes of a curvilinear grid, for example. */
static void carry_auxiliaries(coordinates_t *coordinates)
{
    if (has_pointer(coordinates, "coordinates"))
        return;
    char *rest = input_text(coordinates, "coordinates");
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
        copy_variable(coordinates, &copy, name, true);
        LIST_PUSH(coordinates->arena, coordinates->pointers, {"coordinates", name, copy.axes});
    }
}

static void carry_mapping(coordinates_t *coordinates)
{
    const char *name = input_text(coordinates, "grid_mapping");
    copy_t copy;
    if (has_pointer(coordinates, "grid_mapping") || is_taken(coordinates, name) ||
        !plan_copy(coordinates, name, &copy) || copy.kept_count)
        return;
    for (int n = 0; n < coordinates->axes.count; n++)
        if (coordinates->axes.items[n].own.axis < AXIS_K)
            LIST_PUSH(coordinates->arena, copy.axes, n);
    LIST_PUSH(coordinates->arena, coordinates->pointers, {"grid_mapping", name, copy.axes});
    copy_variable(coordinates, &copy, name, false);
}

static void carry_over(coordinates_t *coordinates)
{
    static const char *const attributes[] = {"units", "long_name", "standard_name"};
    const ncvar_t *stored = &coordinates->input->stored;
    for (int n = 0; n < COUNT_OF(attributes); n++)
        LIST_PUSH(
            coordinates->arena, coordinates->inherited,
            {stored->first, stored->count, attributes[n], input_text(coordinates, attributes[n])});
    FOR_EACH (choice, coordinates->selection.choices)
        carry_axis(coordinates, choice);
    carry_auxiliaries(coordinates);
    carry_mapping(coordinates);
}

static void take_input(coordinates_t *coordinates, const input_t *input)
{
    input_file_t file;
    coordinates->file->failed = !files_open(&file, input->file.path) || !files_parse(&file) ||
                                !selection_make(&coordinates->selection, coordinates->arena, &file,
                                                input->request, &input->stored);
    coordinates->input = input;
    coordinates->source = file.netcdf;
    if (!coordinates->file->failed)
        carry_over(coordinates);
    files_close(&file);
}

/* ---- All of them ---- */

/* Writes an axis's indices as its coordinates. Without any, CDO cannot tell which axes a field has.
 */
static void number_axis(ncfile_t *file, dimension_t own)
{
    int dimension = ncfile_dimension(file, own.name, (size_t)own.size);
    int variable = ncfile_variable(file, own.name, NC_INT, 1, &dimension);
    ncfile_text(file, variable, "axis", (char[]){"XYZ"[own.axis], '\0'});
    int *indices = ARENA_NEW(&file->arena, int, own.size);
    for (int n = 0; n < own.size; n++)
        indices[n] = n;
    ncfile_put(file, variable, NULL, NULL, indices);
}

const coordinates_t *coordinates_define(ncfile_t *file, const stream_t *stream,
                                        const inputs_t *inputs)
{
    coordinates_t *coordinates = ARENA_NEW(&file->arena, coordinates_t, 1);
    *coordinates = (coordinates_t){.stream = stream, .file = file, .arena = &file->arena};
    FOR_EACH (variable, stream->variables) {
        for (int n = 0; n < variable->stored.dimension_count; n++) {
            dimension_t own = variable->stored.dimensions[n];
            if (!find_axis(coordinates, own.name))
                LIST_PUSH(&file->arena, coordinates->axes, {own, own.name, false});
        }
    }
    FOR_EACH (input, inputs->list)
        if (!file->failed)
            take_input(coordinates, input);
    axes_t fixed = conventions_of(&stream->program->domain)->fixed_names;
    FOR_EACH (axis, coordinates->axes)
        if (!axis->carried && axis->own.axis < AXIS_COUNT && !axes_have(fixed, axis->own.axis))
            number_axis(file, axis->own);
    return coordinates;
}

static bool fits(const coordinates_t *coordinates, const pointer_t *pointer, const ncvar_t *stored)
{
    int found = 0;
    FOR_EACH (axis, pointer->axes)
        for (int n = 0; n < stored->dimension_count; n++)
            found +=
                strcmp(stored->dimensions[n].name, coordinates->axes.items[*axis].own.name) == 0;
    return found >= pointer->axes.count;
}

int coordinates_define_field(const coordinates_t *coordinates, const ncvar_t *stored, int time)
{
    ncfile_t *file = coordinates->file;
    ncvar_t renamed = *stored;
    for (int n = 0; n < stored->dimension_count; n++)
        renamed.dimensions[n].name = find_axis(coordinates, stored->dimensions[n].name)->name;
    int variable = ncvar_define(file, &renamed, time);
    FOR_EACH (inherited, coordinates->inherited)
        if (inherited->text[0] && stored->first >= inherited->first &&
            stored->first + stored->count <= inherited->first + inherited->count)
            ncfile_text(file, variable, inherited->attribute, inherited->text);
    FOR_EACH (pointer, coordinates->pointers) {
        if (!fits(coordinates, pointer, stored))
            continue;
        const char *others = files_text(&file->arena, file->netcdf, variable, pointer->attribute);
        ncfile_text(
            file, variable, pointer->attribute,
            arena_format(&file->arena, "%s%s%s", others, others[0] ? " " : "", pointer->name));
    }
    return variable;
}
