/* What one point of a loop nest costs on the target's device. The planner compares plans by it, and
 * the generators the variants of a kernel.
 *
 * It is a roofline model with three roofs: memory, arithmetic, and the loads and shuffles that feed
 * the arithmetic. A kernel that needs more registers than the device has pays for its spills, and
 * on a GPU for the threads that no longer fit. All costs are times, given as the bytes that memory
 * would move meanwhile. */
#ifndef SUNDOG_STENCILS_GENERATOR_DEVICE_MODEL_H
#define SUNDOG_STENCILS_GENERATOR_DEVICE_MODEL_H

#include "stencils/kernel.h"
#include "stencils/target.h"

/* The additions of doubles that the device does while its memory moves a byte. */
double device_balance(const target_t *target);

/* An operation's time, in such additions. */
double operation_price(const target_t *target, const expr_t *operation);

/* The cost of starting a kernel, on a domain with so many points. */
double launch_cost(const target_t *target, double points);

/* The points along i that take a branch together: a CPU's vector or a GPU's warp. */
int device_lanes(const target_t *target);

/* What a loop nest moves between memory and the caches at each point. */
typedef struct memory_traffic {
    double bytes;
    int arrays;
} memory_traffic_t;

/* Adds the load or the store of a field, in a kernel with these axes. */
void memory_traffic_add(memory_traffic_t *traffic, const field_t *field, axes_t axes);

typedef struct estimate {
    double cost;
    bool reuses;         /* it is cheapest with reuse buffers */
    int rows, occupancy; /* with which those fit in a GPU's registers, if it has any; else 0 */
} estimate_t;

/* Only in a fast region can neighbouring points share results. */
estimate_t estimate_point(expr_pool_t *pool, const target_t *target, const loop_nest_t *nest,
                          memory_traffic_t traffic, bool is_fast);

#endif
