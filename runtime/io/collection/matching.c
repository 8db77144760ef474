/* Matching the dimensions of a variable to the axes of a field; see selector.h. */
#include <string.h>

#include "runtime/io/collection/selector.h"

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

/* The face that a staggered dimension starts at; or -1 if it does not fit an axis on faces. */
static int lead_of_faces(const selector_t *selector, const dimension_t *own, const choice_t *choice)
{
    if (own->axis >= AXIS_COUNT || !axes_have(axes_on_faces(selector->stored->axes), own->axis))
        return -1;
    bool periodic = selector->stored->program->domain.periodic[own->axis];
    int64_t extra = (int64_t)choice->length - (own->size - !periodic); /* beyond the cells */
    if (choice->stagger == STAGGER_INNER)
        return extra == -1 && !periodic ? 1 : -1;
    if (choice->stagger == STAGGER_UNKNOWN || extra < (choice->stagger == STAGGER_ALL) || extra > 1)
        return -1;
    return extra == 0 && choice->stagger == STAGGER_AFTER;
}

/* A mesh's file may have more slots for neighbours than any element uses, and more nodes than are
 * left of them when those that coincide are merged. */
static bool has_length(const selector_t *selector, const dimension_t *own, const choice_t *choice)
{
    int given_width = own->table ? own->table->given_width : 0;
    return choice->length == (size_t)own->size ||
           (own->is_subset && choice->length > (size_t)own->size) ||
           lead_of_faces(selector, own, choice) >= 0 ||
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
        for (; !choice && next < end && (own->size > 1 || own->is_subset); next++)
            choice = is_free(next) ? next : NULL;
        if (!choice && own->size == 1)
            continue;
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
    return fail("%s, but %s'%s' has shape (%s)%s%s", shape_in_words(selector),
                stored->axes ? "field " : "", stored->name, text_string(&own),
                selector->any_order ? ", in any order" : "", text_string(&advice));
}

/* The elements of a mesh are compared with the mesh as a whole. */
static bool fit_axes(const selector_t *selector)
{
    FOR_EACH (choice, selector->selection->choices) {
        const dimension_t *own = find_own(selector->stored, NULL, choice->axis);
        if (!own)
            continue;
        if (choice->length != choice->file_length && !dimension_is_free(selector->stored, own) &&
            !selector->selection->as_stored)
            return fail_call("a range of '%s' cannot be compared with the mesh; add ,as_stored",
                             choice->name);
        choice->lead = max_int(0, lead_of_faces(selector, own, choice));
        choice->wraps = choice->lead && selector->stored->program->domain.periodic[own->axis];
    }
    return true;
}

/* A dimension of length 1 is otherwise passed over, but may be the face between two cells. */
static void assign_single_faces(const selector_t *selector)
{
    FOR_EACH (choice, selector->selection->choices) {
        const dimension_t *own = find_own(selector->stored, NULL, choice->meaning);
        if (own && choice->length == 1 && !choice->settled &&
            lead_of_faces(selector, own, choice) >= 0 &&
            !choice_along(selector->selection, own->axis)) {
            choice->axis = own->axis;
            choice->settled = true;
        }
    }
}

bool matching_find(selector_t *selector)
{
    const ncvar_t *stored = selector->stored;
    selector->any_order = stored->axes & conventions_of(&stored->program->domain)->any_order;
    assign_single_faces(selector);
    bool fits = selector->any_order ? assign_in_any_order(selector)
                                    : assign_by_meaning(selector) && assign_single_points(selector);
    return fits ? fit_axes(selector) : refuse_shape(selector);
}
