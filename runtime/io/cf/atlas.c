#include "runtime/io/cf/atlas.h"

#include <math.h>
#include <string.h>

#include "runtime/io/cf/line.h"

static const char *copy_text(atlas_t *atlas, const char *text)
{
    return arena_format(&atlas->arena, "%s", text);
}

static bool same_attribute(const attribute_t *a, const attribute_t *b)
{
    return b && strcmp(a->text ? a->text : "", b->text ? b->text : "") == 0 &&
           a->numbers.count == b->numbers.count &&
           (!a->numbers.count || memcmp(a->numbers.items, b->numbers.items,
                                        sizeof(double) * (size_t)a->numbers.count) == 0);
}

/* Apart from their dimensions. A scalar, such as a grid mapping, is what its attributes say. */
static bool same_contents(const cf_variable_t *a, const cf_variable_t *b)
{
    bool same = strcmp(a->name, b->name) == 0 && cf_count(a) == cf_count(b) &&
                (!a->values || memcmp(a->values, b->values, sizeof(double) * cf_count(a)) == 0);
    FOR_EACH (attribute, a->attributes)
        if (!a->values || !a->dimensions.count || strcmp(attribute->name, "units") == 0)
            same =
                same && same_attribute(attribute, attributes_find(&b->attributes, attribute->name));
    return same;
}

static bool same_dimensions(const cf_variable_t *a, const cf_variable_t *b)
{
    return a->dimensions.count == b->dimensions.count &&
           (!a->dimensions.count ||
            memcmp(a->dimensions.items, b->dimensions.items,
                   sizeof(cf_dimension_t *) * (size_t)a->dimensions.count) == 0);
}

static cf_variable_t *keep_variable(atlas_t *atlas, const cf_variable_t *variable);

/* An input with the same points may be the first to have their bounds. */
static void adopt_bounds(atlas_t *atlas, cf_variable_t *kept, const cf_variable_t *twin)
{
    const cf_variable_t *bounds = cf_referred(twin, "bounds");
    if (!bounds || cf_referred(kept, "bounds") || cf_count(kept) != cf_count(twin) ||
        bounds->dimensions.count != twin->dimensions.count + 1 ||
        bounds->dimensions.items[twin->dimensions.count]->axis != AXIS_NONE)
        return;
    arena_t scratch = {0};
    cf_variable_t own = *bounds;
    size_t count = cf_count(bounds), corners = count / cf_count(twin);
    double ratio = line_factor(twin, kept) / line_factor(kept, twin);
    own.values = ARENA_NEW(&scratch, double, count);
    own.attributes = (attributes_t){0};
    for (size_t n = 0; n < count; n++) {
        double point = kept->values[n / corners], other = twin->values[n / corners];
        bool moves = ratio != 1 || fabs(point - other) > 180;
        own.values[n] = moves ? point + ratio * (bounds->values[n] - other) : bounds->values[n];
    }
    own.type = ratio == 1 ? own.type : NC_DOUBLE;

    /* The reference comes first, as the bounds lead back here through their dimensions. */
    int place = kept->references.count;
    LIST_PUSH(&atlas->arena, kept->references, {"bounds", "", "", kept});
    const cf_variable_t *adopted = keep_variable(atlas, &own);
    kept->references.items[place].variable = adopted;
    arena_free(&scratch);
}

static bool is_kept_as(const cf_dimension_t *dimension, const cf_dimension_t *kept)
{
    if (dimension->same)
        return dimension->same == kept;
    return strcmp(dimension->name, kept->name) == 0 && dimension->size == kept->size &&
           strcmp(dimension->own_name, kept->own_name) == 0 &&
           (dimension->coordinate && kept->coordinate
                ? same_contents(dimension->coordinate, kept->coordinate)
                : dimension->coordinate == kept->coordinate);
}

static void keep_references(atlas_t *atlas, cf_variable_t *kept, const cf_variable_t *variable)
{
    FOR_EACH (reference, variable->references) {
        cf_reference_t own = {copy_text(atlas, reference->attribute),
                              copy_text(atlas, reference->key), reference->ending,
                              keep_variable(atlas, reference->variable)};
        LIST_PUSH(&atlas->arena, kept->references, own);
    }
}

/* `shape` has the dimensions that the atlas holds. */
static cf_variable_t *add_variable(atlas_t *atlas, const cf_variable_t *variable,
                                   const cf_variable_t *shape)
{
    arena_t *arena = &atlas->arena;
    cf_variable_t *kept = ARENA_NEW(arena, cf_variable_t, 1);
    kept->name = copy_text(atlas, variable->name);
    kept->type = variable->type;
    kept->attributes = attributes_copy(arena, &variable->attributes);
    FOR_EACH (dimension, shape->dimensions)
        LIST_PUSH(arena, kept->dimensions, *dimension);
    if (variable->values) {
        kept->values = arena_copy(arena, variable->values, sizeof(double) * cf_count(variable));
        LIST_PUSH(arena, atlas->variables, kept);
    }
    return kept;
}

static cf_dimension_t *keep_dimension(atlas_t *atlas, const cf_dimension_t *dimension)
{
    const cf_variable_t *coordinate = dimension->coordinate;
    for (int n = 0; n < atlas->dimensions.count; n++) {
        cf_dimension_t *kept = atlas->dimensions.items[n];
        if (!is_kept_as(dimension, kept))
            continue;
        if (coordinate && kept->coordinate && coordinate->same == kept->coordinate)
            adopt_bounds(atlas, kept->coordinate, coordinate);
        return kept;
    }
    cf_dimension_t *kept = arena_copy(&atlas->arena, dimension, sizeof(*dimension));
    kept->name = copy_text(atlas, dimension->name);
    LIST_PUSH(&atlas->arena, atlas->dimensions, kept);
    if (coordinate) {
        kept->coordinate =
            add_variable(atlas, coordinate, &(cf_variable_t){.dimensions = {&kept, 1, 1}});
        keep_references(atlas, kept->coordinate, coordinate);
    }
    return kept;
}

static cf_variable_t keep_shape(atlas_t *atlas, arena_t *scratch, const cf_variable_t *variable)
{
    cf_variable_t shape = {0};
    FOR_EACH (dimension, variable->dimensions)
        LIST_PUSH(scratch, shape.dimensions, keep_dimension(atlas, *dimension));
    return shape;
}

static cf_variable_t *keep_variable(atlas_t *atlas, const cf_variable_t *variable)
{
    arena_t scratch = {0};
    cf_variable_t shape = keep_shape(atlas, &scratch, variable), *kept = NULL;
    FOR_EACH (other, atlas->variables)
        if (same_dimensions(&shape, *other) &&
            (variable->same == *other || same_contents(variable, *other)))
            kept = *other;
    if (kept) {
        adopt_bounds(atlas, kept, variable);
    } else {
        kept = add_variable(atlas, variable, &shape);
        keep_references(atlas, kept, variable);
    }
    arena_free(&scratch);
    return kept;
}

/* A host model may read a field at every step, and the atlas must not grow with that. */
static bool is_known(atlas_t *atlas, const site_t *site, const cf_variable_t *shape)
{
    const site_t *last = atlas_find(atlas, site->field);
    if (!last || last->apart != site->apart || !same_dimensions(shape, &last->variable) ||
        !same_contents(&site->variable, &last->variable) ||
        last->variable.references.count != site->variable.references.count)
        return false;
    bool known = true;
    for (int n = 0; n < site->variable.references.count; n++)
        known = known && keep_variable(atlas, site->variable.references.items[n].variable) ==
                             last->variable.references.items[n].variable;
    return known;
}

void atlas_add(atlas_t *atlas, const site_t *site)
{
    arena_t scratch = {0};
    cf_variable_t shape = keep_shape(atlas, &scratch, &site->variable);
    if (!is_known(atlas, site, &shape)) {
        site_t kept = *site;
        kept.field = copy_text(atlas, site->field);
        kept.origin = copy_text(atlas, site->origin);
        kept.path = copy_text(atlas, site->path);
        kept.variable = *add_variable(atlas, &site->variable, &shape);
        keep_references(atlas, &kept.variable, &site->variable);
        LIST_PUSH(&atlas->arena, atlas->sites, kept);
    }
    arena_free(&scratch);
}

const site_t *atlas_find(const atlas_t *atlas, const char *field)
{
    size_t array = strcspn(field, "[");
    for (int n = atlas->sites.count - 1; n >= 0; n--) {
        const site_t *site = &atlas->sites.items[n];
        if (site->path[0] && (strcmp(site->field, field) == 0 ||
                              (strncmp(site->field, field, array) == 0 && !site->field[array])))
            return site;
    }
    return NULL;
}
