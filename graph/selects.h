/* Simplifications of selects, `c ? a : b`. A kernel computes both sides of a select at most points,
 * so a side that goes saves its loads and its arithmetic. Every point keeps the operations that it
 * had, and so its bits. */
#ifndef SUNDOG_GRAPH_SELECTS_H
#define SUNDOG_GRAPH_SELECTS_H

#include "stencils/kernel.h"

/* The value without the sides of its outermost selects that no point can reach. After the branches
 * of an `if` and its `else`, that is the target's old value. */
const expr_t *selects_prune(expr_pool_t *pool, const expr_t *value);

/* Tail merging: `c ? f(a) : f(b)` becomes `f(c ? a : b)`, which halves the work of an upwind
 * scheme. The stores stay as they are unless they get cheaper as a whole. */
void selects_sink(expr_pool_t *pool, store_list_t *stores);

#endif
