/* The public function that gives a field's coordinates, as they are chosen for an output. */
#include "runtime/api/run.h"
#include "runtime/io/output/coordinate_choice.h"

/* It has no values if it changes with time, or runs along anything but the axes i, j and k. */
static sundog_coordinate coordinate_of(const cf_variable_t *variable)
{
    if (!variable || !variable->values)
        return (sundog_coordinate){0};
    sundog_coordinate coordinate = {variable->name, attributes_text(&variable->attributes, "units"),
                                    .values = variable->values};
    ptrdiff_t stride = (ptrdiff_t)cf_count(variable);
    FOR_EACH (dimension, variable->dimensions) {
        if ((*dimension)->axis < 0 || (*dimension)->axis >= AXIS_COUNT)
            return (sundog_coordinate){0};
        coordinate.stride[(*dimension)->axis] = stride /= (*dimension)->size;
    }
    return coordinate;
}

/* The coordinate variable of the axis, or else a longitude or a latitude that runs along it. */
static sundog_coordinate find_coordinate(const cf_variable_t *field, int axis)
{
    const cf_dimension_t *dimension = cf_dimension_along(field, axis);
    sundog_coordinate found = coordinate_of(dimension ? dimension->coordinate : NULL);
    FOR_EACH (reference, field->references) {
        const cf_variable_t *other = reference->variable;
        if (!found.values && cf_dimension_along(other, axis) &&
            cf_geographic_axis(other->name, &other->attributes) == axis)
            found = coordinate_of(other);
    }
    return found;
}

sundog_status sundog_run_get_coordinates(sundog_run *run, const char *field,
                                         sundog_coordinate coordinates[3])
{
    if (!GIVEN(run))
        return status_of(false);
    ncvar_t stored;
    bool found = GIVEN(field) && GIVEN(coordinates) && ncvar_find(run->program, field, &stored);
    if (!run_may_access(run, found ? stored.first : -1) || !found ||
        !run_same_call(run, __func__, field, NULL, 0) || !run_finish_writing(run))
        return status_of(false);
    arena_free(&run->coordinates);
    ncvar_list_t fields = {0};
    LIST_PUSH(&run->coordinates, fields, stored);
    const chooser_t *chooser = coordinates_choose(&run->coordinates, &run->inputs, &fields, false);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        coordinates[axis] =
            chooser ? find_coordinate(chooser_node(chooser, stored.name)->variable, axis)
                    : (sundog_coordinate){0};
    return SUNDOG_OK;
}
