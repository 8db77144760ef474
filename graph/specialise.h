/* Tests of regions inside expressions. A statement's region becomes a select on OP_INSIDE tests, so
 * that statements with different regions can share a loop. Index-set splitting then removes the
 * tests again in the parts of the loop where their outcome is known. */
#ifndef SUNDOG_GRAPH_SPECIALISE_H
#define SUNDOG_GRAPH_SPECIALISE_H

#include "stencils/kernel.h"

/* `yes` in the statement's region and `no` elsewhere. Only `axes` are tested. */
const expr_t *region_select(expr_pool_t *pool, const statement_t *statement, axes_t axes,
                            const expr_t *yes, const expr_t *no);

/* What a temporary holds where nothing has written it. It is a 0 that need not be stored. */
const expr_t *expr_undefined(expr_pool_t *pool, sundog_type type);

/* A range of stride 1 that holds the points of `range` where the OP_INSIDE `test` is `outcome`. */
range_t inside_narrow(const domain_t *domain, const expr_t *test, range_t range, bool outcome);

/* The loop nest over a part of its box, without the tests that are decided there, and without
 * stores of a field's own value or of an undefined one. */
loop_nest_t nest_specialise(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, box_t box);

/* The same in the nest's own box, but shifted tests stay. The shifted copies of an expression then
 * stay alike, and can still share a reuse buffer. */
loop_nest_t nest_specialise_unshifted(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest);

/* The ascending indices, from the box's begin to its end, between which no test along this axis
 * changes its outcome, unless it has a stride. */
int_list_t nest_breaks(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int axis);

/* The largest box between breaks; along a resizable axis, the one that is so on a large grid. */
box_t nest_fast_region(expr_pool_t *pool, const loop_nest_t *nest);

#endif
