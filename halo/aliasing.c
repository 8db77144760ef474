#include "halo/aliasing.h"

#include <stdlib.h>
#include <string.h>

static const int64_t MOST_BYTES = INT64_C(1) << 56;

bool lattice_make(lattice_t *lattice, const sundog_host_array *array)
{
    *lattice =
        (lattice_t){.begin = (int64_t)(uintptr_t)array->data, .element = type_size(array->type)};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t size = array->size[axis], most = MOST_BYTES / lattice->element / size;
        if (size == 1)
            continue;
        if (array->stride[axis] > most || array->stride[axis] < -most)
            return false;
        int64_t stride = llabs(array->stride[axis]) * lattice->element;
        if (array->stride[axis] < 0)
            lattice->begin -= (size - 1) * stride;
        int place = lattice->rank++;
        for (; place > 0 && lattice->stride[place - 1] < stride; place--) {
            lattice->stride[place] = lattice->stride[place - 1];
            lattice->size[place] = lattice->size[place - 1];
        }
        lattice->stride[place] = stride;
        lattice->size[place] = size;
    }
    int64_t span = lattice->element;
    for (int n = lattice->rank - 1; n >= 0; n--) {
        if (lattice->stride[n] < span)
            return false;
        span += (lattice->size[n] - 1) * lattice->stride[n];
    }
    lattice->end = lattice->begin + span;
    return true;
}

/* Whether steps along the axes from `n` on lead from an element of `a` to one of `b`, whose first
 * element lies `distance` further on. The smaller strides add up to less than one step. */
static bool meet(const lattice_t *a, const lattice_t *b, int n, int64_t distance)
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

bool lattices_overlap(const lattice_t *a, const lattice_t *b)
{
    return lattices_interleave(a, b) && (memcmp(a->stride, b->stride, sizeof(a->stride)) != 0 ||
                                         meet(a, b, 0, b->begin - a->begin));
}
