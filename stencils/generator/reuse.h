/* Reuse buffers hold the parts of a loop nest that it would compute at several neighbouring points.
 *
 * Fusion leaves a nest with a copy of each intermediate result for every shift at which it is read.
 * reuse_find recognises such copies, so that the result is computed once per point and handed to
 * the neighbours: through line buffers on a CPU, and through registers and warp shuffles on a GPU.
 */
#ifndef SUNDOG_STENCILS_GENERATOR_REUSE_H
#define SUNDOG_STENCILS_GENERATOR_REUSE_H

#include "stencils/kernel.h"

typedef struct reuse_buffer {
    int symbol; /* of its reads */
    const expr_t *value;
    range_t needed[AXIS_COUNT]; /* at these offsets from a point of the nest */
    int oldest[AXIS_COUNT];     /* offset that is read while the last of `needed` is the newest */
    bool feeds_buffer;          /* another buffer reads it, and not only the nest */
} reuse_buffer_t;

typedef struct reuse {
    LIST(reuse_buffer_t) buffers; /* each after those that it reads */
    loop_nest_t nest;
    range_t columns; /* the hull of 0 and of what the buffers need along i */
} reuse_t;

enum { REUSE_PRICE = 2 }; /* a store, or a load */

/* `price` is the cost of handing one value on, in additions. With 0 there are no buffers. */
reuse_t reuse_find(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price);

/* The same along other axes than i and j. */
reuse_t reuse_find_along(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int price,
                         axes_t axes);

static inline bool is_reuse_buffer(int symbol)
{
    return symbol <= reduction_field(MOST_REDUCTIONS);
}

static inline int reuse_symbol(int number)
{
    return reduction_field(MOST_REDUCTIONS) - number;
}

static inline int reuse_number(int symbol)
{
    return reduction_field(MOST_REDUCTIONS) - symbol;
}

/* The rows along j that a buffer has to hold at one time. */
static inline int reuse_rows(const reuse_buffer_t *buffer)
{
    return buffer->needed[AXIS_J].end - buffer->oldest[AXIS_J];
}

/* The arithmetic and the loads for one point, in additions. */
int reuse_cost(expr_pool_t *pool, const reuse_t *reuse);

#endif
