#include "graph/specialise.h"

#include <stdlib.h>

#include "graph/resizable.h"

const expr_t *region_select(expr_pool_t *pool, const statement_t *statement, axes_t axes,
                            const expr_t *yes, const expr_t *no)
{
    FOR_EACH_AXIS (axis, axes & AXES_ALL) {
        range_t range = statement->region.along[axis];
        if (range_count(range) >= domain_size(pool->domain, axes, axis))
            continue;
        expr_t test = *expr_inside(pool, axis, 0, range);
        if (axes_have(pool->domain->resizable, axis))
            test.origin = statement->at.offset + 1;
        yes = expr_select(pool, expr_leaf(pool, test), yes, no);
    }
    return yes;
}

enum { ORIGIN_UNDEFINED = -1 };

const expr_t *expr_undefined(expr_pool_t *pool, sundog_type type)
{
    return expr_leaf(
        pool,
        (expr_t){.op = OP_CONSTANT, .single = type == SUNDOG_F32, .origin = ORIGIN_UNDEFINED});
}

range_t inside_narrow(const domain_t *domain, const expr_t *test, range_t range, bool outcome)
{
    int axis = test->symbol, offset = test->offset[axis];
    int size = domain_size(domain, test->axes, axis);
    if (test->path || has_loose_ends(domain, axis, test->range))
        return range;
    if (domain->periodic[axis]) {
        offset = wrap_index(range.begin + offset, size) - range.begin;
        if (range.end + offset > size)
            return range; /* the shifted points wrap part of the way along */
    }
    range_t inside = range_intersect(range, range_shift(test->range, -offset));
    if (outcome)
        return range_hull(inside, inside);
    if (!range_count(inside) || inside.stride > 1)
        return range;
    return range_hull(range_make(range.begin, inside.begin, 1),
                      range_make(inside.end, range.end, 1));
}

enum { UNDECIDED = -1 };

static int outcome_within(const domain_t *domain, const expr_t *test, range_t range)
{
    for (int outcome = 0; outcome <= 1; outcome++)
        if (!range_count(inside_narrow(domain, test, range, !outcome)))
            return outcome;
    return UNDECIDED;
}

static loop_nest_t specialise(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, box_t box,
                              bool keeps_shifted)
{
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    const expr_t **values = ARENA_NEW(&scratch, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *test = dag.terms.items[n].expr;
        int outcome = test->op == OP_INSIDE && !(keeps_shifted && test->offset[test->symbol])
                          ? outcome_within(pool->domain, test, box.along[test->symbol])
                          : UNDECIDED;
        values[n] = outcome == UNDECIDED ? NULL : expr_constant(pool, outcome);
    }
    dag_rebuild(pool, &dag, values);
    loop_nest_t part = {.order = nest->order, .box = box};
    for (int n = 0; n < nest->stores.count; n++) {
        const expr_t *value = values[dag.roots.items[n]];
        int field = nest->stores.items[n].field;
        if (value->origin != ORIGIN_UNDEFINED || field < 0)
            nest_add_store(arena, &part, field, value);
    }
    arena_free(&scratch);
    return part;
}

loop_nest_t nest_specialise(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, box_t box)
{
    return specialise(arena, pool, nest, box, false);
}

loop_nest_t nest_specialise_unshifted(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest)
{
    return specialise(arena, pool, nest, nest->box, true);
}

static int compare_ints(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

int_list_t nest_breaks(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int axis)
{
    range_t range = nest->box.along[axis];
    int_list_t breaks = {0};
    LIST_PUSH(arena, breaks, range.begin);
    LIST_PUSH(arena, breaks, range.end);
    dag_t dag = stores_dag(arena, pool, &nest->stores);
    FOR_EACH (term, dag.terms) {
        const expr_t *test = term->expr;
        if (test->op != OP_INSIDE || test->symbol != axis ||
            has_loose_ends(pool->domain, axis, test->range))
            continue;
        const int edges[] = {test->range.begin, test->range.end, 0};
        for (int n = 0; n < 2 + pool->domain->periodic[axis]; n++) {
            int index = edges[n] - test->offset[axis];
            if (pool->domain->periodic[axis])
                index = wrap_index(index, domain_size(pool->domain, test->axes, axis));
            if (range_has(range, index))
                list_include(arena, &breaks, index);
        }
    }
    qsort(breaks.items, (size_t)breaks.count, sizeof(int), compare_ints);
    return breaks;
}

typedef LIST(range_t) range_list_t;

/* For each test in turn, keeps the intervals where it has the outcome that it has at most points of
 * a large grid, if there are any. The code is then the same whichever of them is the longest. */
static void keep_usual(arena_t *arena, expr_pool_t *pool, const loop_nest_t *nest, int axis,
                       range_list_t *intervals)
{
    dag_t dag = stores_dag(arena, pool, &nest->stores);
    FOR_EACH (term, dag.terms) {
        const expr_t *test = term->expr;
        if (test->op != OP_INSIDE || test->symbol != axis)
            continue;
        int usual = is_wide(pool->domain, axis, test->range), kept = 0;
        FOR_EACH (interval, *intervals)
            if (outcome_within(pool->domain, test, *interval) == usual)
                intervals->items[kept++] = *interval;
        intervals->count = kept ? kept : intervals->count;
    }
}

box_t nest_fast_region(expr_pool_t *pool, const loop_nest_t *nest)
{
    arena_t scratch = {0};
    box_t fast = region_nothing();
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int_list_t breaks = nest_breaks(&scratch, pool, nest, axis);
        range_list_t intervals = {0};
        for (int n = 1; n < breaks.count; n++)
            LIST_PUSH(&scratch, intervals, range_make(breaks.items[n - 1], breaks.items[n], 1));
        if (axes_have(pool->domain->resizable, axis))
            keep_usual(&scratch, pool, nest, axis, &intervals);
        FOR_EACH (interval, intervals)
            if (range_count(*interval) > range_count(fast.along[axis]))
                fast.along[axis] = *interval;
    }
    arena_free(&scratch);
    return fast;
}
