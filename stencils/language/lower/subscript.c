/* Lowering subscripts: shifts, as in f[i+1] and f[i - cx[q]], and indices, as in f[k=0].
 *
 * A subscript applies to a whole expression, and ends up in its leaves. A computed shift is a
 * choice among constant ones. What a subscript computes belongs to the statement's own point and
 * component, so the other subscripts in the brackets do not move it. */
#include <math.h>
#include <stdlib.h>

#include "stencils/language/declare.h"
#include "stencils/language/faces.h"

/* One item in the brackets. */
typedef struct subscript {
    location_t at;
    int axis;
    bool fixed;
    int number;             /* its constant index, or the constant part of its shift */
    const expr_t *distance; /* the computed part of its shift, or NULL */
    int_list_t distances;   /* that this can have */
} subscript_t;

typedef struct brackets {
    const expr_t *value;
    lookup_t lookup; /* has the computed indices */
    LIST(subscript_t) items;
} brackets_t;

/* ---- Reading the brackets ---- */

int axis_named_by(const checker_t *checker, const expr_t *value)
{
    bool plain = value->op == OP_INDEX && !domain_is_indirect(checker->domain, value->axes);
    return plain && !expr_is_shifted(value) ? value->symbol : -1;
}

int lower_axis(checker_t *checker, const ast_t *node)
{
    return axis_named_by(checker, lower_expression(checker, node));
}

static bool is_grid_axis(const checker_t *checker, const expr_t *value)
{
    int axis = axis_named_by(checker, value);
    return axis >= 0 && axis < AXIS_COUNT;
}

/* Which operand of a sum or difference leads to the axis. */
static int axis_side(const checker_t *checker, const expr_t *sum)
{
    const expr_t *left = sum->operands[0], *right = sum->operands[1];
    return sum->op == OP_ADD &&
           (!left->axes || (is_grid_axis(checker, right) && !is_grid_axis(checker, left)));
}

/* Splits a subscript such as `i + d - 1` into its axis, its constant and its computed part. */
static subscript_t lower_shift(checker_t *checker, const ast_t *node)
{
    const expr_t *rest = lower_expression(checker, node), *distance = NULL;
    double total = 0;
    bool clamped = false;
    while (rest->axes && (rest->op == OP_ADD || rest->op == OP_SUBTRACT)) {
        int side = axis_side(checker, rest);
        const expr_t *term = rest->operands[!side];
        clamped = clamped || term->op == OP_MIN || term->op == OP_MAX;
        term = rest->op == OP_ADD ? term : AS_WRITTEN(checker, OP_NEGATE, term);
        if (is_constant(checker, node->at, term))
            total += expr_compute(checker->pool, term, false)->value;
        else
            distance = distance ? AS_WRITTEN(checker, OP_ADD, term, distance) : term;
        rest = rest->operands[side];
    }
    subscript_t shift = {node->at, axis_named_by(checker, rest), .distance = distance};
    if (shift.axis < 0)
        refuse(checker, node->at,
               "a subscript is an axis plus or minus a shift, as in f[i+1, j-1], or a fixed level, "
               "as in f[k=0]. A read cannot stretch an axis: to use every second point, write "
               "'on i[::2] { ... }' with shifts such as f[i+1]");
    if (distance && total != floor(total)) {
        shift.distance = AS_WRITTEN(checker, OP_ADD, distance, expr_constant(checker->pool, total));
        total = 0;
    }
    total = clamped ? floor(total) : total; /* a distance that happens to be constant */
    if (fabs(total - trunc(total)) == 0.5)
        refuse(
            checker, node->at,
            "a shift must be a whole number, but this is %.17g. For a value half way between two "
            "points, take their mean, as in (f + f[i+1]) / 2. A field on faces, such as 'field "
            "u[face i, j]', is read by index: a cell lies between u and u[i+1]",
            total);
    if (fabs(constant_whole_number(checker, node->at, expr_constant(checker->pool, total),
                                   "a shift")) > LIMIT_SHIFT)
        refuse(checker, node->at, "this shift is too large: the limit is %d", LIMIT_SHIFT);
    shift.number = (int)total;
    if (axis_neighbourhood(checker, shift.axis) && (distance || shift.number))
        refuse(checker, node->at, "the slots of '%s' cannot be shifted; choose one, as in f[%s=1]",
               axis_name(checker, shift.axis), axis_name(checker, shift.axis));
    if (distance)
        shift.distances = possible_distances(checker, node->at, shift.distance);
    return shift;
}

static int fixed_axis(checker_t *checker, const ast_t *node)
{
    int axis = lower_axis(checker, node->items.items[0]);
    if (axis < 0)
        refuse(checker, node->at, "a fixed level is written as in f[k=0]");
    if (axis < AXIS_K)
        refuse(checker, node->at,
               "only k can be fixed in a read, or an extra dimension. To take one index of %c, "
               "assign to a field or scalar without that axis under a region, as in "
               "'on %c[5] { line = f }'",
               axis_letter(axis), axis_letter(axis));
    return axis;
}

int constant_index(checker_t *checker, location_t at, const expr_t *index, int axis)
{
    return index_within(checker, at, constant_whole_number(checker, at, index, "an index"), axis);
}

/* A computed index goes to the lookup. */
static subscript_t lower_fixed(checker_t *checker, const ast_t *node, brackets_t *brackets)
{
    lookup_t *lookup = &brackets->lookup;
    subscript_t fixed = {node->at, fixed_axis(checker, node), .fixed = true};
    const expr_t *index = axis_neighbourhood(checker, fixed.axis)
                              ? lower_constant(checker, node->value, "an index")
                              : lower_expression(checker, node->value);
    if (is_constant(checker, node->at, index)) {
        location_t at = node->value->at;
        fixed.number =
            index_among(checker, at, constant_whole_number(checker, at, index, "an index"),
                        fixed.axis, faces_axis_size(checker, at, brackets->value, fixed.axis));
    } else {
        lookup->axes |= 1U << fixed.axis;
        lookup->index[fixed.axis] = index;
    }
    return fixed;
}

/* ---- Applying them ---- */

static const expr_t *mark_moved(const expr_t *leaf, void *data)
{
    checker_t *checker = data;
    if (leaf->op != OP_READ || !use_site_of(checker, leaf)->save_point)
        return leaf;
    annotation_t annotation = annotation_of(leaf);
    annotation.moved = true;
    return annotate(checker, *leaf, annotation);
}

static void check_total_shifts(checker_t *checker, location_t at, const expr_t *value)
{
    expr_list_t leaves = checker_leaves(checker, at, value);
    FOR_EACH (leaf, leaves)
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (axes_have((*leaf)->axes, axis) && abs((*leaf)->offset[axis]) > LIMIT_SHIFT)
                refuse(checker, at, "the shifts along %c add up to %d, and the limit is %d",
                       axis_letter(axis), (*leaf)->offset[axis], LIMIT_SHIFT);
}

/* The value once each computed shift has been given one of its distances. */
static const expr_t *apply_brackets(const brackets_t *brackets)
{
    const lookup_t *lookup = &brackets->lookup;
    checker_t *checker = lookup->checker;
    const expr_t *value = brackets->value;
    int offset[AXIS_COUNT] = {0}, level = -1;
    FOR_EACH (item, brackets->items) {
        if (axes_have(lookup->axes, item->axis))
            continue;
        if (axis_neighbourhood(checker, item->axis))
            value = neighbours_read(checker, lookup->at, value, item->axis);
        if (item->axis >= FIRST_EXTRA)
            value = item->fixed
                        ? extra_dims_fix(checker, lookup->at, value, item->axis, item->number)
                        : extra_dims_shift(checker, lookup->at, value, item->axis, item->number);
        else if (item->fixed)
            level = item->number;
        else
            offset[item->axis] = item->number;
    }
    if (checker->context.in_sweep && (offset[AXIS_K] || level >= 0 || lookup->axes & AXES_K))
        value = expr_rewrite(checker->pool, value, mark_moved, checker);
    value = expr_shift(checker->pool, value, offset);
    check_total_shifts(checker, lookup->at, value);
    value = level >= 0 ? expr_at_level(checker->pool, value, level) : value;
    return lookup_apply(lookup, value);
}

static const expr_t *choose_distances(const brackets_t *brackets);

static subscript_t *first_computed(const brackets_t *brackets)
{
    FOR_EACH (item, brackets->items)
        if (item->distance)
            return item;
    return NULL;
}

/* The value if the first of the computed shifts has this distance. */
static const expr_t *with_distance(const brackets_t *brackets, int distance)
{
    subscript_t *item = first_computed(brackets), computed = *item;
    item->distance = NULL;
    item->number += distance;
    const expr_t *value = choose_distances(brackets);
    *item = computed;
    return value;
}

static const expr_t *distance_case(const choice_t *choice, int distance)
{
    return with_distance(choice->data, distance);
}

static const expr_t *choose_distances(const brackets_t *brackets)
{
    const subscript_t *item = first_computed(brackets);
    if (!item)
        return apply_brackets(brackets);
    if (item->axis < AXIS_COUNT && !axes_have(brackets->value->axes, item->axis))
        return with_distance(brackets, 0);
    return choose(&(choice_t){brackets->lookup.checker, item->at, item->distance,
                              item->distances.count, item->distances.items,
                              .make_case = distance_case, .data = brackets});
}

/* (f * g)[i+d] is taken as f[i+d] * g[i+d]. So only reads are repeated for each distance, and the
 * planner can make one load of each choice; see stencils/gather.h. */
static const expr_t *choose_for_each_leaf(brackets_t brackets)
{
    checker_t *checker = brackets.lookup.checker;
    dag_t dag = dag_make(&checker->arena, checker->pool, &brackets.value, 1);
    checker_spend(checker, brackets.lookup.at, (int64_t)REWRITING_WORK * 2 * dag.terms.count);
    const expr_t **terms = ARENA_NEW(&checker->arena, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const term_t *term = &dag.terms.items[n];
        const expr_t *operands[3] = {NULL};
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            operands[operand] = terms[term->operands[operand]];
        brackets.value = term->expr;
        if (term->expr->looked_up)
            terms[n] = term->expr;
        else if (!operands[0] || term->expr->op == OP_LOOKUP)
            terms[n] = choose_distances(&brackets);
        else
            terms[n] = expr_written(checker->pool, term->expr->op, operands);
    }
    return terms[dag.terms.count - 1];
}

const expr_t *lower_subscript(checker_t *checker, const ast_t *node)
{
    if (named_table(node->value))
        return lower_table_entry(checker, node, named_table(node->value));
    brackets_t brackets = {lower_expression(checker, node->value),
                           .lookup = {checker, .at = node->at}};
    axes_t named = 0, computed = 0;
    FOR_EACH (each, node->items) {
        subscript_t item = (*each)->kind == AST_LEVEL ? lower_fixed(checker, *each, &brackets)
                                                      : lower_shift(checker, *each);
        if (axes_have(named, item.axis))
            refuse(checker, item.at, "the axis %s is named twice", axis_name(checker, item.axis));
        named |= 1U << item.axis;
        computed |= item.distance ? 1U << item.axis : 0;
        LIST_PUSH(&checker->arena, brackets.items, item);
    }
    bool by_leaves = computed & AXES_ALL && !(named & neighbourhood_axes(checker));
    return by_leaves ? choose_for_each_leaf(brackets) : choose_distances(&brackets);
}
