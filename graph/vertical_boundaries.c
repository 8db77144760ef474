#include "graph/vertical_boundaries.h"

typedef struct resolver {
    graph_t *graph;
    expr_pool_t *pool;
    region_t region;
    order_t order;
} resolver_t;

/* The indices of the region at which a read passes an edge. */
static range_t past_edge(const resolver_t *resolver, const expr_t *read, int axis)
{
    const domain_t *domain = resolver->pool->domain;
    axes_t axes = resolver->graph->fields.items[read->symbol].axes;
    return axes_have(read->axes & ~domain->indirect, axis)
               ? range_past_edge(resolver->region.along[axis], read->offset[axis],
                                 domain_size(domain, axes, axis))
               : range_make(0, 0, 1);
}

/* At a corner the rules of i and j come first: a constant of theirs stands, and a change of sign
 * applies to `value`, which k's rule gave for a point within the horizontal edges. */
static const expr_t *resolve_corner(const resolver_t *resolver, const expr_t *read, int axis,
                                    const expr_t *value)
{
    expr_pool_t *pool = resolver->pool;
    const field_t *field = &resolver->graph->fields.items[read->symbol];
    const expr_t *result = value;
    range_t past = past_edge(resolver, read, axis);
    for (int index = past.begin; index < past.end; index++) {
        landing_t landing = field_land(pool->domain, field, axis, index + read->offset[axis]);
        const expr_t *there = landing.negated ? expr_negated(pool, value, field->type) : value;
        if (landing.kind == LANDS_ON_CONSTANT)
            there = expr_landed(pool, landing, field->type);
        if (there != value)
            result = expr_select(pool, expr_inside(pool, axis, 0, range_make(index, index + 1, 1)),
                                 there, result);
    }
    return result;
}

/* Where a horizontal rule gives a constant, the halo holds it at every level, and k's change of
 * sign must not apply. This is 1 there. */
static const expr_t *ends_on_constant(const resolver_t *resolver, const expr_t *read)
{
    expr_pool_t *pool = resolver->pool;
    const field_t *field = &resolver->graph->fields.items[read->symbol];
    const expr_t *ends = expr_constant(pool, 0);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        range_t past = past_edge(resolver, read, axis);
        for (int index = past.begin; index < past.end; index++)
            if (field_land(pool->domain, field, axis, index + read->offset[axis]).kind ==
                LANDS_ON_CONSTANT)
                ends =
                    expr_apply(pool, OP_OR, false, ends,
                               expr_inside(pool, axis, 0, range_make(index, index + 1, 1)), NULL);
    }
    return ends;
}

/* The value of a read that asks for `level`: as a read of a `fixed` level, or else as a shift from
 * the level `from`. */
static const expr_t *resolve_level(const resolver_t *resolver, const expr_t *read, int level,
                                   bool fixed, int from)
{
    expr_pool_t *pool = resolver->pool;
    const field_t *field = &resolver->graph->fields.items[read->symbol];
    landing_t landing = field_land(pool->domain, field, AXIS_K, level);
    if (landing.kind == LANDS_NOWHERE)
        return read; /* a level that the region's stride skips */
    if (landing.kind == LANDS_ON_CONSTANT) {
        const expr_t *value = expr_landed(pool, landing, field->type);
        return resolve_corner(resolver, read, AXIS_I,
                              resolve_corner(resolver, read, AXIS_J, value));
    }
    expr_t moved = *read;
    moved.offset[AXIS_K] = fixed ? landing.index : landing.index - from;
    moved.fixed_level = fixed;
    /* On a mesh, a read has the location that its path starts from, and not the field's. */
    moved.axes = fixed ? read->axes & ~(axes_t)AXES_K : read->axes | AXES_K;
    const expr_t *value = expr_leaf(pool, moved);
    return landing.negated ? expr_select(pool, ends_on_constant(resolver, read), value,
                                         expr_negated(pool, value, field->type))
                           : value;
}

static const expr_t *resolve_read(const expr_t *read, void *data)
{
    const resolver_t *resolver = data;
    expr_pool_t *pool = resolver->pool;
    if (read->op != OP_READ)
        return read;
    if (read->fixed_level)
        return resolve_level(resolver, read, read->offset[AXIS_K], true, 0);

    if (pool->domain->periodic[AXIS_K] && resolver->order == ORDER_PARALLEL)
        return read;

    const expr_t *result = read;
    range_t past = past_edge(resolver, read, AXIS_K);
    int shift = read->offset[AXIS_K];
    const field_t *field = &resolver->graph->fields.items[read->symbol];
    bool fixed = field->rules[AXIS_K][shift < 0 ? SIDE_LOW : SIDE_HIGH].kind == RULE_CLAMP;

    /* Levels with the same result share one test. */
    for (int begin = past.begin, end = begin; begin < past.end; begin = end) {
        const expr_t *value = resolve_level(resolver, read, begin + shift, fixed, begin);
        while (end < past.end && resolve_level(resolver, read, end + shift, fixed, end) == value)
            end++;
        result = expr_select(pool, expr_inside(pool, AXIS_K, 0, range_make(begin, end, 1)), value,
                             result);
    }
    return result;
}

const expr_t *vertical_boundaries_resolve(graph_t *graph, const expr_t *value, region_t region,
                                          order_t order)
{
    resolver_t resolver = {graph, &graph->program->pool, region, order};
    return expr_substitute(resolver.pool, value, resolve_read, &resolver);
}
