/* The points of each field that a routine touches, as bounding boxes. They decide whether kernels
 * can compute in a caller's array, and what is copied if they cannot.
 *
 * Kernels touch more than the program's statements do. Fusion turns regions into selects, so a
 * kernel may load values that it does not use, and store a field's old value again. */
#ifndef SUNDOG_RUNTIME_CALLS_FOOTPRINT_H
#define SUNDOG_RUNTIME_CALLS_FOOTPRINT_H

#include "halo/plan.h"

typedef struct footprint {
    box_t loaded, stored; /* by kernels; the first may pass the edges of i and j */
    bool needs_own_array; /* swaps move it, or exchanges use it */
} footprint_t;

/* For each of the program's fields, what the statements of the step assign. */
box_t *find_assigned_boxes(arena_t *arena, const program_t *program);

/* For each of the plan's fields. */
footprint_t *find_footprints(arena_t *arena, const plan_t *plan);

#endif
