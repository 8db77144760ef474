/* A host model's own arrays, wrapped as fields. Kernels compute in such an array if they can use
 * its layout and its halo is wide enough. Otherwise the field gets an array of Sundog's too, and is
 * copied at each release and acquire. Each rank decides for its own arrays. */
#ifndef SUNDOG_HALO_HOST_ARRAYS_H
#define SUNDOG_HALO_HOST_ARRAYS_H

#include "halo/plan.h"

typedef struct host_array {
    sundog_host_array array; /* with its sizes and strides filled in */
    int field;
    box_t points; /* the rank's own */
    array_shape_t shape;
    bool in_pieces;     /* of nproma, between which the shape does not hold; see nproma.h */
    bool listed;        /* its elements are those of a list, and may belong to other ranks */
    const char *copied; /* why the field has an array of Sundog's too; NULL if it has none */
} host_array_t;

static inline bool host_array_in_place(const host_array_t *wrapped)
{
    return !wrapped->copied && !region_is_empty(wrapped->points);
}

typedef struct host_arrays {
    LIST(host_array_t) arrays;
    bool *swapped; /* for each buffer, whether its swap set has others */
    bool any_in_pieces;
} host_arrays_t;

enum { ANY_RANK = -1 }; /* for a plan that is only shown; its arrays need no data */

/* Before plan_make. If there are arrays, sets the target for them, and the blocks to one. */
bool host_arrays_prepare(plan_t *plan, const program_t *program, const sundog_host_array *arrays,
                         int count, int blocks[2]);

/* After plan_make. Checks the descriptions, and gives the fields that stay in the host's arrays
 * their shapes. */
bool host_arrays_plan(plan_t *plan, const sundog_host_array *arrays, int count, int rank);

/* The array whose shape a buffer has, or NULL. */
const host_array_t *host_array_of_buffer(const plan_t *plan, int buffer);

/* How much of plan_rank_bytes the host model has already. */
double host_arrays_bytes(const plan_t *plan);

#endif
