/* The elements of a strided array as a set of addresses, to tell whether two have any in common. */
#ifndef SUNDOG_HALO_ALIASING_H
#define SUNDOG_HALO_ALIASING_H

#include "stencils/field.h"

/* In bytes, with the strides positive and falling. */
typedef struct lattice {
    int64_t begin, end, element;
    int rank; /* the axes that have more than one element */
    int64_t size[AXIS_COUNT], stride[AXIS_COUNT];
} lattice_t;

/* False unless each stride passes over all the elements that the smaller ones reach. The array's
 * sizes and strides must be filled in. */
bool lattice_make(lattice_t *lattice, const sundog_host_array *array);

static inline bool lattices_interleave(const lattice_t *a, const lattice_t *b)
{
    return a->begin < b->end && b->begin < a->end;
}

/* Exact for equal strides. Other arrays count as overlapping if they interleave. */
bool lattices_overlap(const lattice_t *a, const lattice_t *b);

#endif
