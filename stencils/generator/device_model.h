/* What one point of a loop nest costs on the target's device. The planner compares plans by it, and
 * the generators the variants of a kernel.
 *
 * It is a roofline model with three roofs: memory, arithmetic, and the loads and shuffles that feed
 * the arithmetic. A kernel that needs more registers than the device has pays for its spills, and
 * on a GPU for the threads that no longer fit. All costs are times, given as the bytes that memory
 * would move meanwhile. */
#ifndef SUNDOG_STENCILS_GENERATOR_DEVICE_MODEL_H
#define SUNDOG_STENCILS_GENERATOR_DEVICE_MODEL_H

#include "stencils/generator/reuse.h"
#include "stencils/target.h"

/* The additions of doubles that the device does while its memory moves a byte. */
double device_balance(const target_t *target);

/* An operation's time, in such additions. */
double operation_price(const target_t *target, const expr_t *operation);

/* The cost of starting a kernel, on a domain with so many points. */
double launch_cost(const target_t *target, double points);

/* The points along i that take a branch together: a CPU's vector or a GPU's warp. */
int device_lanes(const target_t *target);

/* Whether its divisor is a power of two, so that it is written as a multiplication. */
bool divides_exactly(const expr_t *division);

/* Kernels that gain little by fusion are joined only up to so many loads and stores of arrays. */
int device_most_arrays(const target_t *target);

/* What a loop nest moves between memory and the caches at each point. */
typedef struct memory_traffic {
    double bytes;
    int arrays;
} memory_traffic_t;

/* Adds the load or the store of a field, in a kernel with these axes. */
void memory_traffic_add(memory_traffic_t *traffic, const field_t *field, axes_t axes);

typedef struct estimate {
    double cost;
    int occupancy; /* thread blocks with which it fits in a GPU's registers */

    /* If a GPU had best march (gpu/march.h), the columns and rows of a thread; else 0. */
    int width, rows;
} estimate_t;

enum { MARCH_WINDOWS = 32 }; /* registers in which a marching thread keeps what it has loaded */

/* The axis along which a GPU's threads would march: k if the nest reads other levels, or else j. */
int march_axis(expr_pool_t *pool, const loop_nest_t *nest);

/* The reuse buffers of such a march. */
reuse_t march_reuse(arena_t *arena, expr_pool_t *pool, const target_t *target,
                    const loop_nest_t *nest, int axis);

/* On a CPU, neighbouring points share results only in a fast region. */
estimate_t estimate_point(expr_pool_t *pool, const target_t *target, const loop_nest_t *nest,
                          memory_traffic_t traffic, bool is_fast);

#endif
