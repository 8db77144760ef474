#include "runtime/io/cf/variable.h"

#include <string.h>

#include "support/units.h"

size_t cf_count(const cf_variable_t *variable)
{
    size_t count = 1;
    FOR_EACH (dimension, variable->dimensions)
        count *= (size_t)(*dimension)->size;
    return count;
}

cf_dimension_t *cf_dimension_along(const cf_variable_t *variable, int axis)
{
    FOR_EACH (dimension, variable->dimensions)
        if ((*dimension)->axis == axis)
            return *dimension;
    return NULL;
}

const cf_variable_t *cf_referred(const cf_variable_t *variable, const char *attribute)
{
    FOR_EACH (reference, variable->references)
        if (strcmp(reference->attribute, attribute) == 0)
            return reference->variable;
    return NULL;
}

bool cf_fits(const cf_variable_t *variable, const cf_variable_t *whole)
{
    FOR_EACH (dimension, variable->dimensions) {
        bool found = (*dimension)->axis == AXIS_NONE;
        FOR_EACH (other, whole->dimensions)
            found = found || *other == *dimension;
        if (!found)
            return false;
    }
    return true;
}

int cf_geographic_axis(const char *name, const attributes_t *attributes)
{
    static const struct {
        const char *units, *standard_name, *names;
    } signs[] = {[AXIS_I] = {DEGREES_EAST, "longitude", "lon longitude nav_lon xlong"},
                 [AXIS_J] = {DEGREES_NORTH, "latitude", "lat latitude nav_lat xlat"}};
    const char *units = attributes_text(attributes, "units");
    const char *standard_name = attributes_text(attributes, "standard_name");
    if (word_is_among(standard_name, "grid_longitude grid_latitude"))
        return AXIS_NONE;
    bool angle = !units[0] || unit_find(units).quantity == QUANTITY_ANGLE;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        if (word_is_among(units, signs[axis].units) ||
            word_is_among(standard_name, signs[axis].standard_name) ||
            (angle && word_is_among(name, signs[axis].names)))
            return axis;
    return AXIS_NONE;
}

bool cf_is_monotonic(const cf_variable_t *variable)
{
    const double *values = variable->values;
    bool rises = true, falls = true;
    for (size_t n = 1, count = cf_count(variable); n < count; n++) {
        rises = rises && values[n] > values[n - 1];
        falls = falls && values[n] < values[n - 1];
    }
    return rises || falls;
}

void cf_refer(arena_t *arena, cf_variable_t *variable, const char *attribute, const char *text,
              cf_finder_t find, void *data)
{
    bool maps = strcmp(attribute, "grid_mapping") == 0;
    bool needs_all = maps || strcmp(attribute, "formula_terms") == 0;
    int before = variable->references.count;
    const char *key = "";
    char *rest = arena_format(arena, "%s", text);
    for (char *word; (word = strsep(&rest, " ,\t\n"));) {
        char *colon = strchr(word, ':');
        if (colon && maps) {
            *colon = '\0';
        } else if (colon) {
            key = arena_format(arena, "%.*s", (int)(colon + 1 - word), word);
            word = colon + 1;
        }
        if (!word[0])
            continue;
        const cf_variable_t *found = find(data, attribute, word);
        if (found) {
            LIST_PUSH(arena, variable->references,
                      {attribute, key, colon && maps ? ":" : "", found});
        } else if (needs_all) {
            variable->references.count = before;
            return;
        }
        key = "";
    }
}

void cf_permute(cf_variable_t *variable, const cf_dimension_t *dimension, const int *order)
{
    size_t count = cf_count(variable), inner = count, size = (size_t)dimension->size;
    bool found = false;
    for (int n = 0; n < variable->dimensions.count && !found; n++) {
        inner /= (size_t)variable->dimensions.items[n]->size;
        found = variable->dimensions.items[n] == dimension;
    }
    if (!found || !variable->values)
        return;
    arena_t scratch = {0};
    double *old = ARENA_NEW(&scratch, double, size *inner);
    for (double *part = variable->values; part < variable->values + count; part += size * inner) {
        memcpy(old, part, size * inner * sizeof(double));
        for (size_t n = 0; n < size; n++)
            memcpy(part + n * inner, old + (size_t)order[n] * inner, inner * sizeof(double));
    }
    arena_free(&scratch);
}
