#include "runtime/io/collection/selector.h"

#include <string.h>

#include "runtime/io/cf/groups.h"

/* ---- What a dimension stands for, by the CF conventions or by its name ---- */

const dimension_t *find_own(const ncvar_t *stored, const char *name, int axis)
{
    for (const dimension_t *own = stored->dimensions;
         own < stored->dimensions + stored->dimension_count; own++) {
        bool lettered =
            name && own->axis < AXIS_COUNT && name[0] == axis_letter(own->axis) && !name[1];
        if (name ? lettered || strcmp(own->name, name) == 0 : own->axis == axis)
            return own;
    }
    return NULL;
}

int selection_recognise(const ncvar_t *stored, const char *name, const attributes_t *attributes)
{
    static const char *const names[AXIS_TIME + 1] = {
        [AXIS_I] = "x lon longitude rlon nlon west_east west_east_stag "
                   "xi_rho xi_u xi_v xi_psi xh xq lonh lonq",
        [AXIS_J] = "y lat latitude rlat nlat south_north south_north_stag "
                   "eta_rho eta_u eta_v eta_psi yh yq lath latq",
        [AXIS_K] = "z lev level depth height bottom_top bottom_top_stag s_rho s_w zl zi",
        [AXIS_TIME] = "time time_counter ocean_time"};
    const dimension_t *own = find_own(stored, attributes_text(attributes, OWN_AXIS), AXIS_NONE);
    own = own ? own : find_own(stored, name, AXIS_NONE);
    int axis = own ? own->axis : attributes_axis(attributes);
    for (int n = 0; n <= AXIS_TIME && axis == AXIS_NONE; n++)
        if (names[n] && word_is_among(name, names[n]))
            axis = n;
    return axis;
}

/* ROMS stores only the faces between cells, and MOM6 by default the one after each cell. Sundog's
 * own files keep such names for coordinates whose faces have been put in place. */
static void recognise_stagger(const selector_t *selector, choice_t *choice,
                              const attributes_t *attributes)
{
    const char *source = files_text(selector->arena, selector->file->netcdf, NC_GLOBAL, "source");
    const attribute_t *shift = attributes_find(attributes, "c_grid_axis_shift");
    if (selector->file->exact || strncmp(source, "Sundog", strlen("Sundog")) == 0)
        return;
    if (word_is_among(choice->name, "xi_u xi_psi eta_v eta_psi"))
        choice->stagger = STAGGER_INNER;
    else if (shift && shift->numbers.count)
        choice->stagger = shift->numbers.items[0] > 0 ? STAGGER_AFTER : STAGGER_BEFORE;
    else if (word_is_among(choice->name, "xq yq lonq latq"))
        choice->stagger = STAGGER_AFTER;
    else if (word_is_among(choice->name, "west_east_stag south_north_stag"))
        choice->stagger = STAGGER_ALL;
}

/* ---- The variable ---- */

int selection_group(const selection_t *selection, const input_file_t *file)
{
    int group = file->netcdf;
    if (selection->group)
        nc_inq_grp_full_ncid(file->netcdf, selection->group, &group);
    return group;
}

static bool find_variable(const selector_t *selector)
{
    selection_t *selection = selector->selection;
    int file = selector->file->netcdf;
    cf_place_t place;
    if (!cf_find_variable(file, selection->name, &place))
        return fail("'%s' has no variable '%s'; it has %s", selector->file->path, selection->name,
                    cf_list_variables(selector->arena, file));
    selection->variable = place.id;
    selection->group = place.group == file ? NULL : cf_group_path(selector->arena, place.group);
    return true;
}

static bool list_dimensions(const selector_t *selector)
{
    selection_t *selection = selector->selection;
    int group = selection_group(selection, selector->file), count = 0, dimensions[NC_MAX_VAR_DIMS];
    int status = nc_inq_var(group, selection->variable, NULL, NULL, &count, dimensions, NULL);
    for (int n = 0; n < count && !status; n++) {
        char name[NC_MAX_NAME + 1] = "";
        choice_t choice = {.dimension = dimensions[n], .slice.stride = 1, .axis = AXIS_NONE};
        status = nc_inq_dim(group, dimensions[n], name, &choice.file_length);
        choice.length = choice.file_length;
        choice.name = arena_format(selector->arena, "%s", name);
        cf_place_t coordinate;
        attributes_t attributes = {0};
        if (cf_find_variable(group, name, &coordinate))
            attributes = attributes_read(selector->arena, coordinate.group, coordinate.id);
        choice.meaning = selection_recognise(selector->stored, name, &attributes);
        recognise_stagger(selector, &choice, &attributes);
        LIST_PUSH(selector->arena, selection->choices, choice);
    }
    return !status || fail("cannot read variable '%s' of '%s': %s", selection->name,
                           selector->file->path, nc_strerror(status));
}

choice_t *choice_along(const selection_t *selection, int axis)
{
    FOR_EACH (choice, selection->choices)
        if (choice->axis == axis)
            return choice;
    return NULL;
}

const char *selection_in_words(arena_t *arena, const selection_t *selection, const char *path)
{
    return arena_format(arena, "variable '%s' of '%s'", selection->name, path);
}

const char *shape_in_words(const selector_t *selector)
{
    const selection_t *selection = selector->selection;
    text_t text = {.arena = selector->arena};
    text_add(&text, "%s has shape (",
             selection_in_words(selector->arena, selection, selector->file->path));
    FOR_EACH (choice, selection->choices) {
        text_add(&text, "%s%s = %zu", choice > selection->choices.items ? ", " : "", choice->name,
                 choice->length);
        if (choice->length != choice->file_length)
            text_add(&text, " of %zu", choice->file_length);
    }
    text_add(&text, ")");
    return text_string(&text);
}

/* ---- Records and slices ---- */

/* A score for being the dimension of records: highest for time, and lowest for an axis of the
 * field. */
static int likeness_to_records(const selector_t *selector, const choice_t *choice)
{
    int axis = choice->meaning;
    return axis == AXIS_TIME ? 2 : !find_own(selector->stored, NULL, axis);
}

/* One of several files may be a single record, with no dimension for that. */
static bool find_records(const selector_t *selector)
{
    selection_t *selection = selector->selection;
    if (!pacing_forces(&selection->pacing) && !selector->is_part)
        return true;
    choice_t *best = NULL;
    int spare = 0;
    for (int n = 0; n < selector->stored->dimension_count; n++)
        spare -= selector->stored->dimensions[n].size > 1;
    FOR_EACH (choice, selection->choices) {
        spare++;
        if (choice->axis == AXIS_NONE &&
            (!best || likeness_to_records(selector, choice) > likeness_to_records(selector, best)))
            best = choice;
    }
    if (selector->is_part &&
        (!best || (best->meaning != AXIS_TIME && (spare <= 0 || best->meaning != AXIS_NONE))))
        return true;
    if (!best || !best->length)
        return fail("%s, with no records to move through", shape_in_words(selector));
    best->settled = true;
    selection->records = best;
    return true;
}

static bool resolve_slices(const selector_t *selector)
{
    FOR_EACH (choice, selector->selection->choices) {
        size_t count = 0;
        if (!choice->slice.text || choice == selector->selection->records)
            continue;
        if (!slice_resolve(choice->slice, choice->file_length, &choice->index, &count))
            return fail("%s, so there is no %s=%s; that is %s, counted from 0",
                        shape_in_words(selector), choice->name, choice->slice.text,
                        choice->slice.is_range ? "a range of indices without its end" : "an index");
        if (choice->slice.is_range)
            choice->length = count;
    }
    return true;
}

static bool make(selector_t selector, const char *request)
{
    const input_file_t *file = selector.file;
    char *rest = arena_format(selector.arena, "%s", request);
    *selector.selection = (selection_t){.name = rest};
    /* A variable's own name may have commas. */
    if (file->exact || cf_find_variable(file->netcdf, request, &(cf_place_t){0}))
        rest = NULL;
    strsep(&rest, ",");
    return find_variable(&selector) && list_dimensions(&selector) &&
           request_take(&selector, rest) && find_records(&selector) && resolve_slices(&selector) &&
           matching_find(&selector);
}

bool selection_make(selection_t *selection, arena_t *arena, const input_file_t *file,
                    const char *request, const ncvar_t *stored)
{
    return make((selector_t){arena, file, stored, selection, .is_part = false}, request);
}

bool selection_make_part(selection_t *selection, arena_t *arena, const input_file_t *file,
                         const char *request, const ncvar_t *stored)
{
    return make((selector_t){arena, file, stored, selection, .is_part = true}, request);
}
