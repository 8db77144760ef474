/* Lowering random(n), a counter-based generator: a hash of n, the indices of extra dimensions, the
 * step and the point. It has no state, so every decomposition and every restart finds the same.
 *
 * As written, it has all the axes of the domain. An assignment then drops those that its target
 * lacks, so a surface field gets a number for each column. Extra dimensions are unknown until the
 * statement is bound, so they share one constant, the key, to which each binding adds its index. */
#include <string.h>
#include <xxhash.h>

#include "stencils/language/lower.h"

enum { KEY_BITS = 52 }; /* a double holds the key exactly */

static const expr_t *mix_in(checker_t *checker, const expr_t *state, const expr_t *leaf)
{
    return AS_WRITTEN(checker, OP_RANDOM, state,
                      annotate(checker, *leaf, (annotation_t){.of_random = true}));
}

const expr_t *lower_random(checker_t *checker, const ast_t *node)
{
    expr_pool_t *pool = checker->pool;
    double stream = lower_whole_number(checker, node->items.items[0], "the argument of 'random'");
    checker->has_random = true;
    const expr_t *state = mix_in(checker, expr_constant(pool, stream), expr_constant(pool, 0));
    state = AS_WRITTEN(checker, OP_RANDOM, state,
                       use_site_add(checker, expr_scalar(pool, SCALAR_STEP_NUMBER), node));
    for (int axis = AXIS_K; axis >= AXIS_I; axis--)
        if (axes_have(checker->domain->axes & ~checker->domain->indirect, axis))
            state = mix_in(checker, state, expr_index(pool, axis));
    return checker->domain->indirect ? mix_in(checker, state, expr_element(pool, CELLS)) : state;
}

const expr_t *random_add_indices(checker_t *checker, const expr_t *key, const binding_t *binding,
                                 bool binds)
{
    annotation_t annotation = annotation_of(key);
    axes_t open = binding->axes & ~neighbourhood_axes(checker) & ~(axes_t)annotation.bound_axes;
    uint64_t sum = (uint64_t)key->value;
    FOR_EACH_AXIS (axis, open) {
        const char *name = axis_name(checker, axis);
        sum += (XXH3_64bits(name, strlen(name)) | 1) * (uint64_t)binding->index[axis - FIRST_EXTRA];
    }
    annotation.bound_axes |= binds ? (int)open : 0;
    expr_t changed = {.op = OP_CONSTANT,
                      .per_component = key->per_component || open,
                      .value = (double)(sum % (UINT64_C(1) << KEY_BITS))};
    return annotate(checker, changed, annotation);
}

typedef struct fitting {
    checker_t *checker;
    axes_t axes;
} fitting_t;

static const expr_t *fit_leaf(const expr_t *leaf, void *data)
{
    const fitting_t *fitting = data;
    checker_t *checker = fitting->checker;
    if (!annotation_of(leaf).of_random || leaf->path)
        return leaf;
    if (leaf->op == OP_CONSTANT) {
        binding_t only = binding_first(checker, single_extra_axes(checker), false);
        return random_add_indices(checker, leaf, &only, true);
    }
    if (axes_location(leaf->axes) >= 0 && axes_location(fitting->axes) >= 0)
        return expr_element(checker->pool, axes_location(fitting->axes));
    bool swept = leaf->symbol == AXIS_K && checker->context.in_sweep;
    return swept || !wide_axes(checker, leaf->axes & AXES_ALL & ~fitting->axes)
               ? leaf
               : expr_constant(checker->pool, 0);
}

const expr_t *random_fit(checker_t *checker, location_t at, const expr_t *value, axes_t axes)
{
    if (!value || !checker->has_random)
        return value;
    return checker_rewrite(checker, at, value, fit_leaf, &(fitting_t){checker, axes});
}

const expr_t *random_fit_mask(checker_t *checker, location_t at, axes_t axes)
{
    axes_t *drawn = checker->context.drawn_along;
    axes_t own = wide_axes(checker, axes | (checker->context.in_sweep ? AXES_K : 0)) |
                 (axes & AXES_LOCATIONS);
    if (drawn && *drawn != RANDOM_NOT_DRAWN && *drawn != own)
        refuse(checker, at,
               "the condition around this is random, and its branches assign fields with different "
               "axes, which would get different numbers. Store the numbers first, as in "
               "'temp r = random(1)'");
    if (drawn)
        *drawn = own;
    return random_fit(checker, at, checker->context.mask, axes);
}

const expr_t *random_join(checker_t *checker, location_t at, const expr_t *value)
{
    if (!checker->has_random || __builtin_popcount(value->axes & AXES_LOCATIONS) < 2)
        return value;
    axes_t others = 0;
    expr_list_t leaves = checker_leaves(checker, at, value);
    FOR_EACH (leaf, leaves)
        if (!annotation_of(*leaf).of_random || (*leaf)->path)
            others |= (*leaf)->axes & AXES_LOCATIONS;
    return __builtin_popcount(others) == 1 ? random_fit(checker, at, value, AXES_ALL | others)
                                           : value;
}
