#include "runtime/io/selection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "support/units.h"

enum { MOST_NAMES_LISTED = 60 };

typedef struct selector {
    arena_t *arena;
    const input_file_t *file;
    const ncvar_t *stored;
    selection_t *selection;
    bool any_order;    /* see conventions_t */
    const int *merged; /* see source_index there */
    int unmerged_count;
    bool extras_as_written; /* the extra dimensions come in their own order, as in outputs */
} selector_t;

/* ---- What a dimension stands for, by the CF conventions or by its name ---- */

/* The dimension of the field with that name or, for NULL, that axis; or NULL. */
static const dimension_t *find_own(const ncvar_t *stored, const char *name, int axis)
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
        [AXIS_I] = "x lon longitude rlon nlon west_east west_east_stag",
        [AXIS_J] = "y lat latitude rlat nlat south_north south_north_stag",
        [AXIS_K] = "z lev level depth height bottom_top bottom_top_stag",
        [AXIS_TIME] = "time time_counter"};
    const dimension_t *own = find_own(stored, attributes_text(attributes, OWN_AXIS), AXIS_NONE);
    own = own ? own : find_own(stored, name, AXIS_NONE);
    int axis = own ? own->axis : attributes_axis(attributes);
    for (int n = 0; n <= AXIS_TIME && axis == AXIS_NONE; n++)
        if (names[n] && word_is_among(name, names[n]))
            axis = n;
    return axis;
}

/* ---- The variable ---- */

static bool find_variable(const selector_t *selector)
{
    selection_t *selection = selector->selection;
    int file = selector->file->netcdf, count = 0;
    if (nc_inq_varid(file, selection->name, &selection->variable) == NC_NOERR)
        return true;
    nc_inq_nvars(file, &count);
    text_t names = {.arena = selector->arena};
    char name[NC_MAX_NAME + 1];
    for (int n = 0; n < min_int(count, MOST_NAMES_LISTED); n++)
        if (nc_inq_varname(file, n, name) == NC_NOERR)
            text_add(&names, "%s%s", n ? ", " : "", name);
    if (count > MOST_NAMES_LISTED)
        text_add(&names, " and %d more", count - MOST_NAMES_LISTED);
    return fail("'%s' has no variable '%s'; it has %s", selector->file->path, selection->name,
                count ? text_string(&names) : "none outside groups");
}

static bool list_dimensions(const selector_t *selector)
{
    selection_t *selection = selector->selection;
    int file = selector->file->netcdf, count = 0, dimensions[NC_MAX_VAR_DIMS];
    int status = nc_inq_var(file, selection->variable, NULL, NULL, &count, dimensions, NULL);
    for (int n = 0; n < count && !status; n++) {
        char name[NC_MAX_NAME + 1] = "";
        choice_t choice = {.dimension = dimensions[n], .axis = AXIS_NONE};
        status = nc_inq_dim(file, dimensions[n], name, &choice.length);
        choice.name = arena_format(selector->arena, "%s", name);
        int coordinate = 0;
        attributes_t attributes = {0};
        if (nc_inq_varid(file, name, &coordinate) == NC_NOERR)
            attributes = attributes_read(selector->arena, file, coordinate);
        choice.meaning = selection_recognise(selector->stored, name, &attributes);
        LIST_PUSH(selector->arena, selection->choices, choice);
    }
    return !status || fail("cannot read variable '%s' of '%s': %s", selection->name,
                           selector->file->path, nc_strerror(status));
}

const char *selection_in_words(arena_t *arena, const selection_t *selection,
                               const input_file_t *file)
{
    return arena_format(arena, "variable '%s' of '%s'", selection->name, file->path);
}

/* Such as "variable 'u' of 'winds.nc' has shape (time = 10, lat = 9)". */
static const char *shape_in_words(const selector_t *selector)
{
    const selection_t *selection = selector->selection;
    text_t text = {.arena = selector->arena};
    text_add(&text, "%s has shape (",
             selection_in_words(selector->arena, selection, selector->file));
    FOR_EACH (choice, selection->choices)
        text_add(&text, "%s%s = %zu", choice > selection->choices.items ? ", " : "", choice->name,
                 choice->length);
    text_add(&text, ")");
    return text_string(&text);
}

/* ---- The words of the request ---- */

static bool parse_integer(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end > text && !*end && !errno && *value >= -MOST_STEPS && *value <= MOST_STEPS;
}

choice_t *choice_along(const selection_t *selection, int axis)
{
    FOR_EACH (choice, selection->choices)
        if (choice->axis == axis)
            return choice;
    return NULL;
}

static bool take_choice(const selector_t *selector, choice_t *choice, const char *value)
{
    const ncvar_t *stored = selector->stored;
    int64_t index = 0, length = (int64_t)choice->length;
    choice->settled = true;
    if (parse_integer(value, &index)) {
        choice->index = (size_t)(index < 0 ? index + length : index);
        return choice->index < choice->length ||
               fail("%s, so there is no %s=%s; that is an index, counted from 0",
                    shape_in_words(selector), choice->name, value);
    }
    choice->reversed = value[0] == '-';
    const dimension_t *own = find_own(stored, value + choice->reversed, AXIS_NONE);
    if (!own)
        return fail_call("in '%s=%s', '%s' is neither an index nor an axis of field '%s'",
                         choice->name, value, value, stored->name);
    if (choice->reversed && !dimension_is_free(stored, own))
        return fail_call("a mesh has its own order of '%s', which cannot be reversed", own->name);
    if (choice_along(selector->selection, own->axis))
        return fail_call("two dimensions of '%s' are to be the axis %s", selector->selection->name,
                         value);
    choice->axis = own->axis;
    choice->overridden = choice->meaning != AXIS_NONE && choice->meaning != own->axis;
    return true;
}

static bool take_missing(const selector_t *selector, const char *value)
{
    number_list_t numbers;
    if (!numbers_parse(selector->arena, value, &numbers) || numbers.count != 1)
        return fail_call("missing= takes a number, not '%s'", value);
    LIST_PUSH(selector->arena, selector->selection->missing, numbers.items[0]);
    return true;
}

static bool take_word(const selector_t *selector, char *word)
{
    selection_t *selection = selector->selection;
    const char *key = strsep(&word, "="), *value = word;
    bool repeated = false;
    FOR_EACH (choice, selection->choices) {
        if (!value || strcmp(choice->name, key) != 0)
            continue;
        if (!choice->settled)
            return take_choice(selector, choice, value);
        repeated = true;
    }
    if (repeated)
        return fail_call("the dimension '%s' of '%s' is chosen twice", key, selection->name);
    if (!value && strcmp(key, "cyclic") == 0)
        return selection->cyclic = true;
    if (!value && strcmp(key, "as_stored") == 0)
        return selection->as_stored = true;
    if (value && strcmp(key, "missing") == 0)
        return take_missing(selector, value);
    if (value && strcmp(key, "every") == 0)
        return (parse_integer(value, &selection->every) && selection->every > 0) ||
               fail_call("every= takes a number of steps, 1 or more, not '%s'", value);
    if (value && strcmp(key, "after") == 0)
        return (parse_integer(value, &selection->after) && selection->after >= 0) ||
               fail_call("after= takes a number of steps, 0 or more, not '%s'", value);
    return fail_call("%s, so '%s%s%s' is none of DIMENSION=INDEX, DIMENSION=AXIS, "
                     "missing=VALUE, as_stored, every=N, after=N and cyclic",
                     shape_in_words(selector), key, value ? "=" : "", value ? value : "");
}

/* ---- Matching ---- */

/* A score for being the dimension of records: highest for time, and lowest for an axis of the
 * field. */
static int likeness_to_records(const selector_t *selector, const choice_t *choice)
{
    int axis = choice->meaning;
    return axis == AXIS_TIME ? 2 : !find_own(selector->stored, NULL, axis);
}

static bool find_records(const selector_t *selector)
{
    selection_t *selection = selector->selection;
    if (!selection->every)
        return (!selection->cyclic && !selection->after) ||
               fail_call("'cyclic' and after=N are for forcing, and need every=N");
    FOR_EACH (choice, selection->choices)
        if (choice->axis == AXIS_NONE &&
            (!selection->records || likeness_to_records(selector, choice) >
                                        likeness_to_records(selector, selection->records)))
            selection->records = choice;
    if (!selection->records || !selection->records->length)
        return fail("%s, with no records to move through", shape_in_words(selector));
    selection->records->settled = true;
    selection->first_record = selection->records->index;
    return true;
}

static bool is_free(const choice_t *choice)
{
    return !choice->settled && choice->length != 1;
}

/* Fails if a dimension stands for an axis that the field lacks, or that another has taken. */
static bool assign_recognised(const selector_t *selector)
{
    bool fits = true;
    FOR_EACH (choice, selector->selection->choices) {
        int axis = is_free(choice) ? choice->meaning : AXIS_NONE;
        if (axis == AXIS_NONE)
            continue;
        fits = fits && find_own(selector->stored, NULL, axis) &&
               !choice_along(selector->selection, axis);
        choice->axis = axis;
        choice->settled = true;
    }
    return fits;
}

/* A mesh's file may have more slots for neighbours than any element uses, and more nodes than are
 * left of them when those that coincide are merged. */
static bool has_length(const selector_t *selector, const dimension_t *own, const choice_t *choice)
{
    int given_width = own->table ? own->table->given_width : 0;
    return choice->length == (size_t)own->size ||
           (selector->merged && own->axis == AXIS_I &&
            choice->length == (size_t)selector->unmerged_count) ||
           (given_width && choice->length == (size_t)given_width);
}

static bool sounds_vertical(const choice_t *choice)
{
    static const char *const parts[] = {"lev", "layer", "height", "depth", "nz"};
    for (int n = 0; n < COUNT_OF(parts); n++)
        if (strcasestr(choice->name, parts[n]))
            return true;
    return choice->meaning == AXIS_K;
}

static int likeness(const dimension_t *own, const choice_t *choice)
{
    return strcmp(choice->name, own->name) == 0               ? 4
           : choice->meaning == AXIS_TIME                     ? 1
           : sounds_vertical(choice) == (own->axis == AXIS_K) ? 3
                                                              : 2;
}

/* Where dimensions may come in any order, their lengths decide. Among those of equal length the
 * name does, and then the order. */
static void assign_by_length(const selector_t *selector)
{
    const ncvar_t *stored = selector->stored;
    for (int axis = 0; axis < MOST_DIMENSIONS; axis++) {
        const dimension_t *own = find_own(stored, NULL, axis);
        if (!own || choice_along(selector->selection, axis))
            continue;
        choice_t *best = NULL;
        FOR_EACH (choice, selector->selection->choices)
            if (is_free(choice) && has_length(selector, own, choice) &&
                (!best || likeness(own, choice) > likeness(own, best)))
                best = choice;
        if (best) {
            best->axis = axis;
            best->settled = true;
        }
    }
}

/* Pairs what is left, slowest first, passing over lengths of 1. The first extra dimension comes
 * next after k, so it is the fastest of them. */
static bool assign_in_order(const selector_t *selector)
{
    const selection_t *selection = selector->selection;
    const ncvar_t *stored = selector->stored;
    choice_t *next = selection->choices.items, *end = next + selection->choices.count;
    int extras = 0;
    while (extras < stored->dimension_count && stored->dimensions[extras].axis >= AXIS_COUNT)
        extras++;
    for (int n = 0; n < stored->dimension_count; n++) {
        bool turned = n < extras && !selector->extras_as_written;
        const dimension_t *own = &stored->dimensions[turned ? extras - 1 - n : n];
        choice_t *choice = choice_along(selection, own->axis);
        if (!choice && own->size == 1)
            continue;
        for (; !choice && next < end; next++)
            choice = is_free(next) ? next : NULL;
        if (!choice || !has_length(selector, own, choice))
            return false;
        choice->axis = own->axis;
    }
    for (; next < end; next++)
        if (is_free(next))
            return false;
    return true;
}

static bool assign_in_any_order(selector_t *selector)
{
    const domain_t *domain = &selector->stored->program->domain;
    if (!selector->file->exact && conventions_of(domain)->source_index)
        selector->merged = conventions_of(domain)->source_index(domain, selector->stored->axes,
                                                                &selector->unmerged_count);
    assign_by_length(selector);
    if (!assign_in_order(selector))
        return false;
    const choice_t *elements = choice_along(selector->selection, AXIS_I);
    if (selector->merged && elements && elements->length == (size_t)selector->unmerged_count)
        selector->selection->orders[AXIS_I] = selector->merged;
    return true;
}

/* Whether in their order a dimension would fill i although it stands for j, or the like. */
static bool is_out_of_order(const selector_t *selector)
{
    int due = AXIS_I;
    const selection_t *selection = selector->selection;
    for (int n = selection->choices.count - 1; n >= 0; n--) {
        const choice_t *choice = &selection->choices.items[n];
        int axis = is_free(choice) ? choice->meaning : AXIS_NONE;
        if (axis != AXIS_NONE && axis < due)
            return true;
        due = max_int(due, min_int(axis, AXIS_COUNT));
    }
    return false;
}

/* The dimensions go where their meanings say, and those without one follow in order. A section or
 * a table may stand for other axes than its field has, so the plain order is tried next; but never
 * against the meanings. A failure leaves the choices as they were. */
static bool assign_by_meaning(const selector_t *selector)
{
    selection_t *selection = selector->selection;
    size_t bytes = sizeof(choice_t) * (size_t)selection->choices.count;
    const choice_t *before = arena_copy(selector->arena, selection->choices.items, bytes);
    for (int attempt = 0; attempt < 4; attempt++) {
        selector_t trial = *selector;
        trial.extras_as_written = attempt % 2;
        if ((attempt < 2 ? assign_recognised(&trial) : !is_out_of_order(&trial)) &&
            assign_in_order(&trial))
            return true;
        for (int n = 0; n < selection->choices.count; n++)
            selection->choices.items[n] = before[n];
    }
    return false;
}

/* An axis of one point takes a dimension of one that stands for it, for the sake of its coordinate.
 */
static bool assign_single_points(const selector_t *selector)
{
    FOR_EACH (choice, selector->selection->choices) {
        const dimension_t *own = find_own(selector->stored, NULL, choice->meaning);
        if (own && own->size == 1 && choice->length == 1 && !choice->settled &&
            !choice_along(selector->selection, own->axis))
            choice->axis = own->axis;
    }
    return true;
}

/* Names the dimensions that are too many: first those that stand for something that the field
 * lacks, and then those with no known meaning. */
static void suggest_indices(const selector_t *selector, int spare, text_t *advice)
{
    for (int known = 1; known >= 0; known--) {
        FOR_EACH (choice, selector->selection->choices) {
            int axis = is_free(choice) ? choice->meaning : AXIS_NONE;
            if (is_free(choice) && choice->length && (axis != AXIS_NONE) == known &&
                !find_own(selector->stored, NULL, axis) && spare-- > 0)
                text_add(advice, "%s,%s=0", advice->length ? "" : "; to choose by index, add ",
                         choice->name);
        }
    }
}

static bool refuse_shape(const selector_t *selector)
{
    const ncvar_t *stored = selector->stored;
    text_t own = {.arena = selector->arena}, advice = {.arena = selector->arena};
    int spare = 0;
    for (int n = 0; n < stored->dimension_count; n++) {
        const dimension_t *dimension = &stored->dimensions[n];
        text_add(&own, "%s%s = %d", n ? ", " : "", dimension->name, dimension->size);
        spare -= dimension->size > 1;
    }
    FOR_EACH (choice, selector->selection->choices)
        spare += choice->length != 1 && (!choice->settled || choice->axis != AXIS_NONE);
    suggest_indices(selector, spare, &advice);
    if (!spare && !selector->any_order && is_out_of_order(selector)) {
        text_add(&advice, "; dimensions go where their meanings say, unless you add");
        const char *gap = " ";
        FOR_EACH (choice, selector->selection->choices)
            if (is_free(choice)) {
                text_add(&advice, "%s,%s=AXIS", gap, choice->name);
                gap = "";
            }
    }
    return fail("%s, but field '%s' has shape (%s)%s%s", shape_in_words(selector), stored->name,
                text_string(&own), selector->any_order ? ", in any order" : "",
                text_string(&advice));
}

bool selection_make(selection_t *selection, arena_t *arena, const input_file_t *file,
                    const char *request, const ncvar_t *stored)
{
    selector_t selector = {arena, file, stored, selection,
                           .any_order =
                               stored->axes & conventions_of(&stored->program->domain)->any_order};
    char *rest = arena_format(arena, "%s", request);
    *selection = (selection_t){.name = rest};
    /* A variable's own name may have commas. */
    if (file->exact || nc_inq_varid(file->netcdf, request, &selection->variable) == NC_NOERR)
        rest = NULL;
    strsep(&rest, ",");
    if (!find_variable(&selector) || !list_dimensions(&selector))
        return false;
    while (rest)
        if (!take_word(&selector, strsep(&rest, ",")))
            return false;
    if (!find_records(&selector))
        return false;
    if (!selector.any_order)
        return assign_by_meaning(&selector) ? assign_single_points(&selector)
                                            : refuse_shape(&selector);
    return assign_in_any_order(&selector) || refuse_shape(&selector);
}

int64_t selection_last_step(const selection_t *selection)
{
    if (!selection->every || selection->cyclic)
        return MOST_STEPS;
    int64_t left = (int64_t)(selection->records->length - selection->first_record);
    return left > (MOST_STEPS - selection->after) / selection->every
               ? MOST_STEPS
               : selection->after + left * selection->every;
}

int64_t selection_record(const selection_t *selection, int64_t steps)
{
    int64_t moves = steps < selection->after ? 0 : (steps - selection->after) / selection->every;
    return (int64_t)selection->first_record + moves;
}

void selection_move(selection_t *selection, int64_t steps)
{
    if (!selection->every)
        return;
    choice_t *records = selection->records;
    records->index = (size_t)selection_record(selection, steps);
    if (selection->cyclic)
        records->index %= records->length;
}
