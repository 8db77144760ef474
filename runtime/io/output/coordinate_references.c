/* Choosing the attributes that a field has in a file, and the variables that they refer to; see
 * coordinate_choice.h. */
#include <string.h>

#include "runtime/io/input/coordinate_fields.h"
#include "runtime/io/output/coordinate_choice.h"
#include "support/units.h"

typedef struct referrer {
    chooser_t *chooser;
    const cf_variable_t *variable;
    const char *attribute;
} referrer_t;

static const cf_variable_t *find_named(void *data, const char *attribute, const char *name)
{
    const referrer_t *referrer = data;
    node_t *node = chooser_node(referrer->chooser, name);
    bool is_part = word_is_among(attribute, "bounds formula_terms");
    cf_variable_t *found = node ? chooser_place(referrer->chooser, node, referrer->variable,
                                                word_is_among(attribute, "bounds"))
                                : NULL;
    if (found && !is_part)
        found = chooser_fit(referrer->chooser, found, referrer->variable);
    FOR_EACH (read, referrer->chooser->inputs->atlas.variables)
        if (!found && strcmp((*read)->name, name) == 0 &&
            (is_part || cf_fits(*read, referrer->variable)))
            found = *read;
    return found && (is_part || cf_fits(found, referrer->variable)) ? found : NULL;
}

/* A level belongs to its own field alone. A grid mapping needs the horizontal dimensions. */
static bool lends_reference(const site_t *site, const void *wish)
{
    const referrer_t *referrer = wish;
    bool any = false, maps = word_is_among(referrer->attribute, "grid_mapping");
    for (int axis = AXIS_I; axis <= AXIS_J && maps; axis++)
        if (!cf_dimension_along(referrer->variable, axis) ||
            cf_dimension_along(referrer->variable, axis) !=
                cf_dimension_along(&site->variable, axis))
            return false;
    FOR_EACH (reference, site->variable.references)
        any = any || (strcmp(reference->attribute, referrer->attribute) == 0 &&
                      (maps || reference->variable->dimensions.count) &&
                      cf_fits(reference->variable, referrer->variable));
    return any;
}

static void borrow_references(chooser_t *chooser, cf_variable_t *variable, const site_t *site,
                              const char *attribute, bool scalars)
{
    FOR_EACH (reference, site->variable.references)
        if (strcmp(reference->attribute, attribute) == 0 &&
            cf_fits(reference->variable, variable) &&
            (reference->variable->dimensions.count == 0) == scalars)
            LIST_PUSH(chooser->arena, variable->references, *reference);
}

/* The longitudes and latitudes of a curvilinear grid that the program computes. */
static bool refer_to_implied(chooser_t *chooser, cf_variable_t *variable)
{
    bool found[2] = {false};
    FOR_EACH (node, chooser->nodes) {
        if (!node->implied || node->stored.dimension_count != 2 ||
            !chooser_counterpart(variable, &node->stored.dimensions[0]) ||
            !chooser_counterpart(variable, &node->stored.dimensions[1]))
            continue;
        attributes_t described = chooser_descriptions(chooser, node);
        int axis = cf_geographic_axis("", &described);
        if (!found[axis] && node->values)
            LIST_PUSH(
                chooser->arena, variable->references,
                {"coordinates", "", "",
                 chooser_fit(chooser, chooser_place(chooser, node, variable, false), variable)});
        found[axis] = found[axis] || node->values;
    }
    return found[0] || found[1];
}

static void inherit_references(chooser_t *chooser, const node_t *node, cf_variable_t *variable,
                               const char *attribute)
{
    referrer_t referrer = {chooser, variable, attribute};
    bool maps = word_is_among(attribute, "grid_mapping"),
         locates = word_is_among(attribute, "coordinates");
    const site_t *site = node->site && lends_reference(node->site, &referrer) ? node->site : NULL;
    if (!site && !(locates && refer_to_implied(chooser, variable)))
        site = chooser_lender(chooser, AXES_HORIZONTAL, lends_reference, &referrer);
    if (site && maps) {
        FOR_EACH (reference, site->variable.references)
            if (word_is_among(reference->attribute, attribute))
                LIST_PUSH(chooser->arena, variable->references, *reference);
    } else if (site) {
        borrow_references(chooser, variable, site, attribute, false);
    }
    const site_t *read = atlas_find(&chooser->inputs->atlas, node->stored.name);
    if (locates && read &&
        !(node->stored.axes & conventions_of(&node->stored.program->domain)->fixed_names))
        borrow_references(chooser, variable, read, attribute, true);
}

/* Gives a placed field its attributes: those of its input, unless the program describes others. */
static void describe(chooser_t *chooser, const node_t *node, cf_variable_t *variable)
{
    static const char *const inherited[] = {"coordinates", "grid_mapping", "cell_measures"};
    const site_t *read = atlas_find(&chooser->inputs->atlas, node->stored.name);
    if (read)
        variable->attributes = attributes_copy(chooser->arena, &read->variable.attributes);
    if (read && field_is_converted(chooser->inputs->program, &node->stored))
        attributes_remove(&variable->attributes, "units");
    referrer_t referrer = {chooser, variable, NULL};
    attributes_t described = chooser_descriptions(chooser, node);
    FOR_EACH (attribute, described) {
        if (word_is_among(attribute->name, REFERRING_ATTRIBUTES))
            cf_refer(chooser->arena, variable, attribute->name, attribute->text, find_named,
                     &referrer);
        else
            attributes_set_text(chooser->arena, &variable->attributes, attribute->name,
                                attribute->text);
    }

    /* A constant is a coordinate itself, unless it is a map such as the depth of the sea floor. */
    bool is_map = !node->implied && variable->dimensions.count == 2 &&
                  cf_dimension_along(variable, AXIS_I) && cf_dimension_along(variable, AXIS_J);
    for (int n = 0; n < COUNT_OF(inherited) && (!node->values || is_map); n++)
        if (!attributes_find(&described, inherited[n]))
            inherit_references(chooser, node, variable, inherited[n]);
}

/* CF has the corners of cell bounds last, where a field has its extra dimension first. */
static void move_corners_last(arena_t *arena, cf_variable_t *variable)
{
    cf_dimension_t **dimensions = variable->dimensions.items, *corners = dimensions[0];
    size_t count = cf_count(variable), size = (size_t)corners->size;
    double *values = ARENA_NEW(arena, double, count);
    for (size_t n = 0; n < count; n++)
        values[n] = variable->values[n % size * (count / size) + n / size];
    variable->values = values;
    memmove(dimensions, dimensions + 1,
            sizeof(*dimensions) * (size_t)(variable->dimensions.count - 1));
    dimensions[variable->dimensions.count - 1] = corners;
}

cf_variable_t *chooser_place(chooser_t *chooser, node_t *node, const cf_variable_t *user,
                             bool as_bounds)
{
    const ncvar_t *stored = &node->stored;
    cf_variable_t shape = {
        .name = stored->name, .type = ncvar_type(stored), .values = node->values};
    for (int n = 0; n < stored->dimension_count && !node->variable; n++) {
        cf_dimension_t *dimension =
            user && node->values ? chooser_counterpart(user, &stored->dimensions[n]) : NULL;
        LIST_PUSH(chooser->arena, shape.dimensions,
                  dimension ? dimension : chooser_dimension(chooser, node, &stored->dimensions[n]));
    }
    if (node->variable) /* which choosing its dimensions may have made */
        return node->variable;
    node->variable = arena_copy(chooser->arena, &shape, sizeof(shape));
    if (as_bounds && node->values && stored->dimension_count &&
        stored->dimensions[0].axis >= AXIS_COUNT)
        move_corners_last(chooser->arena, node->variable);
    describe(chooser, node, node->variable);
    return node->variable;
}
