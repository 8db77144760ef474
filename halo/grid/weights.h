/* Subdomains that hold equal parts of a weight, such as the points of sea: a rectilinear partition.
 *
 * They form rows and columns, so they cannot always be equal. The cuts along one axis are made the
 * best for those along the other, in turn, so the heaviest subdomain only gets lighter. */
#ifndef SUNDOG_HALO_GRID_WEIGHTS_H
#define SUNDOG_HALO_GRID_WEIGHTS_H

#include "halo/grid/subdomains.h"

/* One rank's part of the weights. */
typedef struct weights {
    box_t box;            /* only i and j count */
    const double *values; /* of its columns, with i fastest; none is negative */

    /* Replaces the numbers by their sums over all parts, with the same bits for each. */
    void (*add_up)(double *numbers, int count, void *data);
    void *data;
} weights_t;

/* Every part makes this call. The ranks are arranged as they would be for equal subdomains. */
const subdomains_t *weights_decompose(arena_t *arena, const domain_t *domain, int ranks,
                                      const weights_t *weights);

#endif
