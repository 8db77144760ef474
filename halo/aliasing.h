/* Whether two strided arrays alias: their elements are taken as sets of addresses, to tell whether
 * those have any in common. */
#ifndef SUNDOG_HALO_ALIASING_H
#define SUNDOG_HALO_ALIASING_H

#include "stencils/field.h"

/* In bytes, with the strides positive and falling. */
typedef struct address_set {
    int64_t begin, end, element;
    int rank; /* the axes that have more than one element */
    int64_t size[AXIS_COUNT], stride[AXIS_COUNT];
} address_set_t;

/* False unless each stride passes over all the elements that the smaller ones reach. The array's
 * sizes and strides must be filled in. */
bool address_set_make(address_set_t *address_set, const sundog_host_array *array);

static inline bool address_sets_interleave(const address_set_t *a, const address_set_t *b)
{
    return a->begin < b->end && b->begin < a->end;
}

/* Exact for equal strides. Other arrays count as overlapping if they interleave. */
bool address_sets_overlap(const address_set_t *a, const address_set_t *b);

#endif
