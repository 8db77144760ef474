#include "stencils/domain.h"

#include <stdlib.h>

#include "stencils/connectivity.h"

static const char *const LACKING[DOMAIN_KIND_COUNT][FEATURE_COUNT] = {
    [DOMAIN_MESH] = {
        [FEATURE_PERIODIC] = "a mesh has no periodic axes: its tables say what adjoins what",
        [FEATURE_TIME_BLOCKS] = "a mesh has no temporal blocking",
        [FEATURE_SPECULATION] = "kernels on a mesh have no fast region",
        [FEATURE_GIVEN_SUBDOMAINS] = "a mesh has no rectangular subdomains",
        [FEATURE_WEIGHTS] = "weights can cut only a rectangular grid, and not a mesh",
        [FEATURE_HOST_ARRAYS] = ("a mesh's elements are renumbered, so kernels cannot compute in "
                                 "the caller's arrays"),
        [FEATURE_AOT] = "kernels on a mesh cannot be compiled ahead of time"}};

const char *domain_lacks(const domain_t *domain, domain_feature_t feature)
{
    return LACKING[domain->kind][feature];
}

bool domain_require(const domain_t *domain, domain_feature_t feature)
{
    return !domain_lacks(domain, feature) || fail_call("%s", domain_lacks(domain, feature));
}

box_t domain_points(const domain_t *domain, axes_t axes)
{
    box_t box;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        box.along[axis] = range_make(0, domain_size(domain, axes, axis), 1);
    return box;
}

void domain_name_point(text_t *text, const domain_t *domain, axes_t axes,
                       const int index[AXIS_COUNT], bool numbered)
{
    size_t start = text->length;
    if (domain_is_indirect(domain, axes))
        text_add(text, numbered ? "%s %d" : "some %s", domain_location(domain, axes)->singular,
                 index[AXIS_I]);
    FOR_EACH_AXIS (axis, axes & AXES_ALL & ~domain->indirect)
        text_add(text, "%s%c = %d", text->length > start ? ", " : "", axis_letter(axis),
                 index[axis]);
}

int domain_distance(const domain_t *domain, const int offset[AXIS_COUNT], int path)
{
    return path ? domain->connectivity->paths.items[path].length
                : max_int(abs(offset[AXIS_I]), abs(offset[AXIS_J]));
}
