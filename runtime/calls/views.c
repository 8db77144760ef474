#include "runtime/calls/views.h"

#include <stdlib.h>

#include "halo/aliasing.h"

enum { DIMENSIONS = AXIS_COUNT + MOST_EXTRA_DIMS };

int views_room(const routine_t *routine, const sundog_call_arguments *arguments)
{
    int room = 0;
    for (int n = 0; n < arguments->array_count; n++)
        room += routine->arrays[n].count;
    return room;
}

static bool is_empty(const sundog_call_array *array)
{
    for (int n = 0; n < DIMENSIONS; n++)
        if (!array->size[n])
            return true;
    return false;
}

static bool check_shape(const sundog_call_array *array, const components_t *components, axes_t axes)
{
    for (int n = 0; n < DIMENSIONS; n++) {
        bool has =
            n < AXIS_COUNT ? axes_have(axes, n) : n - AXIS_COUNT < components->dimension_count;
        if (array->size[n] < 0 || (int64_t)array->first[n] + array->size[n] > INT32_MAX)
            return fail_call(
                "the array of '%s' has %d points from the index %d along its dimension %d",
                components->name, array->size[n], array->first[n], n);
        if (!has && array->size[n] > 1)
            return fail_call("the array of '%s' has %d points along %s, which the field lacks",
                             components->name, array->size[n],
                             n < AXIS_COUNT ? (const char[]){axis_letter(n), 0}
                                            : "an extra dimension");
    }
    return is_empty(array) ||
           (array->data && (uintptr_t)array->data % (uintptr_t)type_size(array->type) == 0) ||
           fail_call("the data of '%s' is %s", components->name,
                     array->data ? "not aligned for its type" : "NULL");
}

/* How many elements into the array a component starts; false if the array lacks it. */
static bool find_component(const sundog_call_array *array, const components_t *components,
                           int component, int64_t *position)
{
    *position = 0;
    for (int n = components->dimension_count - 1; n >= 0; n--) {
        int64_t index = (int64_t)(component % components->size[n]) - array->first[AXIS_COUNT + n];
        if (index < 0 || index >= array->size[AXIS_COUNT + n])
            return false;
        *position += index * array->stride[AXIS_COUNT + n];
        component /= components->size[n];
    }
    return true;
}

static view_t view_of_first(const sundog_call_array *array, const components_t *components,
                            const domain_t *domain, axes_t axes)
{
    view_t view = {components->name, components->first, array->type, .origin = array->data};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int first = axes_have(axes, axis) ? array->first[axis] : 0;
        view.held.along[axis] = (range_t){first, first + array->size[axis], 1};
        view.stride[axis] =
            array->size[axis] > 1 ? array->stride[axis] : axis == AXIS_I && axes_have(axes, axis);
        view.origin -= first * view.stride[axis] * type_size(array->type);
    }
    view.points = region_intersect(view.held, domain_points(domain, axes));
    return view;
}

static bool add_views(const routine_t *routine, const sundog_call_array *array,
                      const components_t *components, view_list_t *views)
{
    axes_t axes = routine->program->fields.items[components->first].axes;
    if (!check_shape(array, components, axes))
        return false;
    if (is_empty(array))
        return true;
    const view_t first = view_of_first(array, components, &routine->program->domain, axes);
    for (int n = 0; n < components->count && !region_is_empty(first.points); n++) {
        int64_t position;
        if (!find_component(array, components, n, &position))
            continue;
        view_t *view = &views->items[views->count++];
        *view = first;
        view->field += n;
        view->origin += position * type_size(array->type);
        view->written = region_intersect(view->points, routine->assigned[view->field]);
    }
    return true;
}

/* ---- Aliasing ---- */

static bool addresses_of(const view_t *view, box_t box, address_set_t *addresses)
{
    sundog_host_array array = {.data = first_of_box(view->origin, view->stride, view->type, box),
                               .type = view->type};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        array.size[axis] = range_count(box.along[axis]);
        array.stride[axis] = view->stride[axis];
    }
    return address_set_make(addresses, &array) ||
           fail_call("the strides of the array of '%s' make its elements overlap", view->name);
}

static bool check_aliasing(const view_list_t *views)
{
    address_set_t addresses[views->count + 1];
    for (int n = 0; n < views->count; n++)
        if (!addresses_of(&views->items[n], views->items[n].points, &addresses[n]))
            return false;
    for (int n = 0; n < views->count; n++) {
        if (region_is_empty(views->items[n].written))
            continue;
        for (int other = 0; other < views->count; other++)
            if (address_sets_interleave(&addresses[n], &addresses[other]) && other != n &&
                address_sets_overlap(&addresses[n], &addresses[other]))
                return fail_call("the array of '%s', which is written, overlaps that of '%s'",
                                 views->items[n].name, views->items[other].name);
    }
    return true;
}

bool views_make(const routine_t *routine, const sundog_call_arguments *arguments,
                view_list_t *views)
{
    for (int n = 0; n < arguments->array_count; n++)
        if (!add_views(routine, &arguments->arrays[n], &routine->arrays[n], views))
            return false;
    return check_aliasing(views);
}
