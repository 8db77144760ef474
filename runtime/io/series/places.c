#include "runtime/io/series/places.h"

#include "runtime/io/input/sites.h"

/* Whether it is the longitude or the latitude of the cells. */
static bool suits(const cf_variable_t *variable, int axis)
{
    if (!variable || !variable->values ||
        cf_geographic_axis(variable->name, &variable->attributes) != axis)
        return false;
    FOR_EACH (dimension, variable->dimensions)
        if (((*dimension)->axis != AXIS_I && (*dimension)->axis != AXIS_J) ||
            (*dimension)->on_faces)
            return false;
    return true;
}

static const cf_variable_t *find_coordinate(const atlas_t *atlas, int axis)
{
    FOR_EACH (site, atlas->sites) {
        FOR_EACH (dimension, site->variable.dimensions)
            if (!site->apart && suits((*dimension)->coordinate, axis))
                return (*dimension)->coordinate;
        FOR_EACH (reference, site->variable.references)
            if (!site->apart && suits(reference->variable, axis))
                return reference->variable;
    }
    return NULL;
}

const double *places_of_points(arena_t *arena, const inputs_t *inputs, const point_list_t *list,
                               int axis)
{
    atlas_t own = {0};
    if (!inputs->foreseen)
        sites_foresee(&own, inputs->program);
    const cf_variable_t *coordinate =
        find_coordinate(inputs->foreseen ? &inputs->atlas : &own, axis);
    double *places = coordinate ? ARENA_NEW(arena, double, list->points.count) : NULL;
    for (int n = 0; places && n < list->points.count; n++) {
        size_t position = 0;
        FOR_EACH (dimension, coordinate->dimensions)
            position = position * (size_t)(*dimension)->size +
                       (size_t)min_int(list->points.items[n].index[(*dimension)->axis],
                                       (*dimension)->size - 1);
        places[n] = coordinate->values[position];
    }
    arena_free(&own.arena);
    return places;
}
