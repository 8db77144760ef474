#include "halo/aliasing.h"

#include <stdlib.h>
#include <string.h>

static const int64_t MOST_BYTES = INT64_C(1) << 56;

bool address_set_make(address_set_t *address_set, const sundog_host_array *array)
{
    *address_set = (address_set_t){.begin = (int64_t)(uintptr_t)array->data,
                                   .element = type_size(array->type)};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t size = array->size[axis], most = MOST_BYTES / address_set->element / size;
        if (size == 1)
            continue;
        if (array->stride[axis] > most || array->stride[axis] < -most)
            return false;
        int64_t stride = llabs(array->stride[axis]) * address_set->element;
        if (array->stride[axis] < 0)
            address_set->begin -= (size - 1) * stride;
        int place = address_set->rank++;
        for (; place > 0 && address_set->stride[place - 1] < stride; place--) {
            address_set->stride[place] = address_set->stride[place - 1];
            address_set->size[place] = address_set->size[place - 1];
        }
        address_set->stride[place] = stride;
        address_set->size[place] = size;
    }
    int64_t span = address_set->element;
    for (int n = address_set->rank - 1; n >= 0; n--) {
        if (address_set->stride[n] < span)
            return false;
        span += (address_set->size[n] - 1) * address_set->stride[n];
    }
    address_set->end = address_set->begin + span;
    return true;
}

/* Whether steps along the axes from `n` on lead from an element of `a` to one of `b`, whose first
 * element lies `distance` further on. The smaller strides add up to less than one step. */
static bool meet(const address_set_t *a, const address_set_t *b, int n, int64_t distance)
{
    if (n == a->rank)
        return distance < a->element && -distance < b->element;
    int64_t nearest = distance / a->stride[n];
    for (int64_t steps = nearest - 1; steps <= nearest + 1; steps++)
        if (steps < a->size[n] && -steps < b->size[n] &&
            meet(a, b, n + 1, distance - steps * a->stride[n]))
            return true;
    return false;
}

bool address_sets_overlap(const address_set_t *a, const address_set_t *b)
{
    return address_sets_interleave(a, b) && (memcmp(a->stride, b->stride, sizeof(a->stride)) != 0 ||
                                             meet(a, b, 0, b->begin - a->begin));
}
