/* Regions with computed bounds along k, as in `on k[:depth]`.
 *
 * Such a region is checked as the largest that it can be, and its assignments are masked. A temp
 * that is assigned there starts at 0, so that all of that largest region counts as written. */
#include <math.h>

#include "stencils/language/declare.h"

static const expr_t *both(checker_t *checker, const expr_t *a, const expr_t *b)
{
    return a && b ? AS_WRITTEN(checker, OP_AND, a, b) : a ? a : b;
}

const expr_t *context_condition(checker_t *checker)
{
    return both(checker, checker->context.mask, checker->context.bound);
}

/* Takes the constants off a limit such as `depth - 1`, and gives their sum. */
static int split_limit(checker_t *checker, location_t at, const expr_t **limit)
{
    double shift = 0, size = domain_cells(checker->domain, AXIS_K);
    while (((*limit)->op == OP_ADD || (*limit)->op == OP_SUBTRACT) &&
           is_constant(checker, at, (*limit)->operands[1])) {
        double term = constant_whole_number(checker, at, (*limit)->operands[1],
                                            "what is added to a computed bound");
        shift += (*limit)->op == OP_ADD ? term : -term;
        *limit = (*limit)->operands[0];
    }
    return (int)fmin(fmax(shift, -size - 1), size);
}

range_t bound_levels(checker_t *checker, location_t at, const expr_t *limit, operation_t op)
{
    if (axes_have(limit->axes, AXIS_K))
        refuse(checker, at,
               "a computed bound is one level for each column, but this varies along k. Choose "
               "levels by their own values with an 'if'");
    if (checker->context.points)
        refuse(checker, at,
               "a computed bound cannot stand in an 'at' block; write 'condition ? a : b'");
    expr_pool_t *pool = checker->pool;
    int size = domain_cells(checker->domain, AXIS_K), shift = split_limit(checker, at, &limit);
    limit = floor_and_clamp(checker, limit, size);
    if (shift)
        limit = AS_WRITTEN(checker, OP_ADD, limit, expr_constant(pool, shift));
    checker->context.bound = both(checker, checker->context.bound,
                                  AS_WRITTEN(checker, op, expr_index(pool, AXIS_K), limit));
    int begin = op == OP_LESS ? 0 : max_int(shift, 0);
    int all = checker->domain->size[AXIS_K]; /* with any last face */
    int end = op == OP_GREATER_EQUAL ? all : min_int(size + shift + (op == OP_EQUAL), all);
    return range_make(begin, end, 1);
}

/* ---- Temps ---- */

/* A save point at each `temp` line, or before its sweep, is the first definition of those temps.
 * Other fields have NULL there, and so has a temp that is already cleared. */
void lower_temps(checker_t *checker, const ast_t *node)
{
    int first = checker->program->fields.count;
    declare_fields(checker, node);
    lowered_t *save_point =
        checker->context.in_sweep ? checker->context.before_sweep : save_point_begin(checker, node);
    lowered_list_t *definitions = &checker->first_definitions;
    while (definitions->count < checker->program->fields.count)
        LIST_PUSH(&checker->arena, *definitions, definitions->count < first ? NULL : save_point);
}

/* The clearing is a sweep, so that it can share a kernel with those that follow. */
void clear_bounded_temp(checker_t *checker, int field)
{
    lowered_list_t definitions = checker->first_definitions;
    lowered_t *save_point = field < definitions.count ? definitions.items[field] : NULL;
    if (!save_point)
        return;
    definitions.items[field] = NULL;
    context_t outer = checker->context;
    axes_t axes = checker_field(checker, field)->axes;
    checker->context = (context_t){.output = &save_point->body,
                                   .stage = save_point->stage,
                                   .region = domain_points(checker->domain, axes | AXES_ALL)};
    if (!save_point->body.count)
        lowered_add(checker, save_point->node, (lowered_t){.kind = LOWERED_SWEEP});
    checker->context.output = &save_point->body.items[0]->body;
    checker->context.in_sweep = true;
    if (!axes_have(axes, AXIS_K))
        checker->context.region.along[AXIS_K] = range_make(0, 1, 1);
    lowered_add(checker, save_point->node,
                (lowered_t){.kind = LOWERED_ASSIGN,
                            .target = field,
                            .value = expr_constant(checker->pool, 0)});
    checker->context = outer;
}
