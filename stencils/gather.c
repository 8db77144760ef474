#include "stencils/gather.h"

#include <limits.h>
#include <math.h>

enum {
    NO_LEVEL = INT_MIN,
    FEW_READS = 8,         /* among which selects are as cheap as a gather */
    MOST_ENTRIES = 1 << 24 /* f32 counts them exactly */
};

/* A term that is one read out of a box of them. Along each axis it takes the read at the place
 * floor(distance) - base, clamped to the box. A plain read is a box of one. */
typedef struct read_box {
    const expr_t *first; /* the read with the lowest offsets; NULL if the term is no box */
    int span[AXIS_COUNT];
    int distance[AXIS_COUNT], base[AXIS_COUNT]; /* a position in the DAG; both 0 if the span is 1 */
} read_box_t;

typedef struct gatherer {
    expr_pool_t *pool;
    const field_t *fields;
    dag_t dag;
    read_box_t *boxes;
    const expr_t **terms; /* what each has become */
} gatherer_t;

/* ---- Finding boxes ---- */

/* The next level after `level` that a box can ask for past an edge of k, or NO_LEVEL. The first
 * comes after NO_LEVEL. */
static int next_outside(const gatherer_t *gatherer, const read_box_t *box, int level)
{
    const domain_t *domain = gatherer->pool->domain;
    int size = domain_size(domain, gatherer->fields[box->first->symbol].axes, AXIS_K);
    int lowest = box->first->offset[AXIS_K], next = max_int(level + 1, lowest);
    next = next < 0 ? next : max_int(next, size);
    bool asked = axes_have(box->first->axes, AXIS_K) &&
                 next < domain->size[AXIS_K] + lowest + box->span[AXIS_K] - 1;
    return asked ? next : NO_LEVEL;
}

/* At a corner, the rules along i and j come first, and may replace the constant or negate it. */
static bool holds_at_corners(const field_t *field, landing_t constant)
{
    bool holds = true;
    for (int edge = 0; edge < 4; edge++) {
        rule_t rule = field->rules[edge / 2][edge % 2];
        bool same = rule.value == constant.value &&
                    !signbit(rule.value) == !signbit(constant.value) &&
                    rule.parameters == constant.parameters;
        holds &= !rule.negated && (rule.kind != RULE_CONSTANT || same);
    }
    return holds;
}

/* Whether each rule along k either leads to another level or gives one constant everywhere. */
static bool has_simple_levels(const gatherer_t *gatherer, const read_box_t *box)
{
    const field_t *field = &gatherer->fields[box->first->symbol];
    for (int level = NO_LEVEL; (level = next_outside(gatherer, box, level)) != NO_LEVEL;) {
        landing_t landing = field_land(gatherer->pool->domain, field, AXIS_K, level);
        if (landing.kind == LANDS_ON_CONSTANT ? !holds_at_corners(field, landing) : landing.negated)
            return false;
    }
    return true;
}

static bool is_threshold(const expr_t *value)
{
    return value->op == OP_CONSTANT && !value->parameters && !value->per_component &&
           value->value == floor(value->value) && fabs(value->value) < MOST_ENTRIES;
}

static bool is_chosen_by(const read_box_t *box, int axis, int distance, int base)
{
    return box->span[axis] == 1 || (box->distance[axis] == distance && box->base[axis] == base);
}

/* Whether `upper` continues `lower` along the axis, and is otherwise the same. */
static bool adjoins(expr_pool_t *pool, const read_box_t *lower, const read_box_t *upper, int axis)
{
    expr_t next = *lower->first;
    next.offset[axis] += lower->span[axis];
    bool same = axes_have(next.axes, axis) && expr_leaf(pool, next) == upper->first;
    FOR_EACH_AXIS (other, AXES_ALL & ~(1U << axis))
        same &= lower->span[other] == upper->span[other] &&
                is_chosen_by(lower, other, upper->distance[other], upper->base[other]);
    return same;
}

static read_box_t find_box(const gatherer_t *gatherer, const term_t *term)
{
    const expr_t *expr = term->expr;
    if (expr->op == OP_READ && !expr->fixed_level)
        return (read_box_t){expr, .span = {1, 1, 1}};
    if (expr->op != OP_SELECT || expr->operands[0]->op != OP_GREATER_EQUAL ||
        !is_threshold(expr->operands[0]->operands[1]))
        return (read_box_t){0};
    read_box_t box = gatherer->boxes[term->operands[2]];
    const read_box_t *upper = &gatherer->boxes[term->operands[1]];
    int distance = gatherer->dag.terms.items[term->operands[0]].operands[0];
    int threshold = (int)expr->operands[0]->operands[1]->value;
    for (int axis = 0; box.first && upper->first && axis < AXIS_COUNT; axis++) {
        int base = threshold - box.span[axis];
        if (!adjoins(gatherer->pool, &box, upper, axis) ||
            !is_chosen_by(&box, axis, distance, base) ||
            !is_chosen_by(upper, axis, distance, threshold))
            continue;
        box.span[axis] += upper->span[axis];
        box.distance[axis] = distance;
        box.base[axis] = base;
        return box;
    }
    return (read_box_t){0};
}

static bool becomes_gather(const gatherer_t *gatherer, const read_box_t *box)
{
    if (!box->first)
        return false;
    const field_t *field = &gatherer->fields[box->first->symbol];
    int64_t columns = (int64_t)box->span[AXIS_I] * box->span[AXIS_J];
    return columns * box->span[AXIS_K] > FEW_READS &&
           columns * field_entries(gatherer->pool->domain, field) <= MOST_ENTRIES &&
           has_simple_levels(gatherer, box);
}

/* ---- Making gathers ---- */

static const expr_t *apply(expr_pool_t *pool, operation_t op, const expr_t *a, const expr_t *b)
{
    return expr_apply(pool, op, false, a, b, NULL);
}

static const expr_t *with_number(expr_pool_t *pool, operation_t op, const expr_t *value, int number)
{
    bool changes_nothing = number == (op == OP_MULTIPLY) && (op == OP_ADD || op == OP_MULTIPLY);
    return changes_nothing ? value : apply(pool, op, value, expr_constant(pool, number));
}

/* The place that the box chooses along an axis. NaN gives the first, as it does in the selects. */
static const expr_t *place_along(const gatherer_t *gatherer, const read_box_t *box, int axis)
{
    expr_pool_t *pool = gatherer->pool;
    if (box->span[axis] == 1)
        return expr_constant(pool, 0);
    const expr_t *place =
        with_number(pool, OP_ADD, apply(pool, OP_FLOOR, gatherer->terms[box->distance[axis]], NULL),
                    -box->base[axis]);
    return expr_select(pool, with_number(pool, OP_GREATER, place, 0),
                       with_number(pool, OP_MIN, place, box->span[axis] - 1),
                       expr_constant(pool, 0));
}

/* Applies the rules along k, at the levels that the box can ask for past the edges. If `value` is
 * NULL, gives the level to load from; otherwise that value, or the constant of a rule. */
static const expr_t *apply_rules(const gatherer_t *gatherer, const read_box_t *box,
                                 const expr_t *level, const expr_t *value)
{
    expr_pool_t *pool = gatherer->pool;
    const field_t *field = &gatherer->fields[box->first->symbol];
    const expr_t *result = value ? value : level;
    for (int index = NO_LEVEL; (index = next_outside(gatherer, box, index)) != NO_LEVEL;) {
        landing_t landing = field_land(pool->domain, field, AXIS_K, index);
        if (landing.kind == (value ? LANDS_ON_CONSTANT : LANDS_ON_POINT))
            result = expr_select(pool, with_number(pool, OP_EQUAL, level, index),
                                 value ? expr_landed(pool, landing, field->type)
                                       : expr_constant(pool, landing.index),
                                 result);
    }
    return result;
}

static const expr_t *column_read(expr_pool_t *pool, const read_box_t *box, bool last)
{
    expr_t column = *box->first;
    column.axes &= ~(axes_t)AXES_K;
    column.fixed_level = true;
    column.looked_up = IN_COLUMN;
    column.offset[AXIS_K] = 0;
    for (int axis = AXIS_I; last && axis <= AXIS_J; axis++)
        column.offset[axis] += box->span[axis] - 1;
    return expr_leaf(pool, column);
}

static const expr_t *make_gather(const gatherer_t *gatherer, const read_box_t *box)
{
    expr_pool_t *pool = gatherer->pool;
    const expr_t *level = NULL, *entry = expr_constant(pool, 0);
    if (axes_have(box->first->axes, AXIS_K)) {
        level = with_number(
            pool, OP_ADD,
            apply(pool, OP_ADD, expr_index(pool, AXIS_K), place_along(gatherer, box, AXIS_K)),
            box->first->offset[AXIS_K]);
        entry = apply_rules(gatherer, box, level, NULL);
    }
    for (int axis = AXIS_J; axis >= AXIS_I; axis--)
        if (box->span[axis] > 1)
            entry = apply(pool, OP_ADD, with_number(pool, OP_MULTIPLY, entry, box->span[axis]),
                          place_along(gatherer, box, axis));
    bool single = box->first->single;
    entry = expr_stored(pool, entry, single ? SUNDOG_F32 : SUNDOG_F64);
    const expr_t *first = column_read(pool, box, false), *last = column_read(pool, box, true);
    const expr_t *value = first == last ? expr_apply(pool, OP_LOOKUP, single, first, entry, NULL)
                                        : expr_apply(pool, OP_GATHER, single, first, last, entry);
    return level ? apply_rules(gatherer, box, level, value) : value;
}

/* ---- Expressions and statements ---- */

/* Marks the terms that are left once the largest boxes have become gathers. */
static bool *find_remaining(arena_t *arena, const gatherer_t *gatherer)
{
    bool *remains = ARENA_NEW(arena, bool, gatherer->dag.terms.count);
    remains[gatherer->dag.terms.count - 1] = true;
    for (int n = gatherer->dag.terms.count - 1; n >= 0; n--) {
        const term_t *term = &gatherer->dag.terms.items[n];
        bool gathers = becomes_gather(gatherer, &gatherer->boxes[n]);
        for (int place = 0; remains[n] && place < operations[term->expr->op].arity; place++)
            remains[gathers ? gatherer->boxes[n].distance[place] : term->operands[place]] = true;
    }
    return remains;
}

static const expr_t *with_gathers(program_t *program, const expr_t *root)
{
    arena_t scratch = {0};
    gatherer_t gatherer = {&program->pool, program->fields.items,
                           .dag = dag_make(&scratch, &program->pool, &root, 1)};
    int count = gatherer.dag.terms.count;
    gatherer.boxes = ARENA_NEW(&scratch, read_box_t, count);
    const expr_t **terms = gatherer.terms = ARENA_NEW(&scratch, const expr_t *, count);
    for (int n = 0; n < count; n++)
        gatherer.boxes[n] = find_box(&gatherer, &gatherer.dag.terms.items[n]);
    const bool *remains = find_remaining(&scratch, &gatherer);
    for (int n = 0; n < count; n++) {
        const expr_t *old = gatherer.dag.terms.items[n].expr, *operands[3] = {NULL};
        for (int place = 0; place < operations[old->op].arity; place++)
            operands[place] = terms[gatherer.dag.terms.items[n].operands[place]];
        if (!remains[n] || !old->operands[0])
            terms[n] = old;
        else if (becomes_gather(&gatherer, &gatherer.boxes[n]))
            terms[n] = make_gather(&gatherer, &gatherer.boxes[n]);
        else
            terms[n] = expr_apply(&program->pool, old->op, old->single, operands[0], operands[1],
                                  operands[2]);
    }
    root = terms[count - 1];
    arena_free(&scratch);
    return root;
}

statement_list_t gather_reads(arena_t *arena, program_t *program, statement_list_t statements)
{
    statement_list_t list = {0};
    FOR_EACH (original, statements) {
        statement_t statement = *original;
        if (statement.kind == STATEMENT_ASSIGN || statement.kind == STATEMENT_REDUCE) {
            statement.value = with_gathers(program, statement.value);
            statement.mask = statement.mask ? with_gathers(program, statement.mask) : NULL;
        } else if (statement.kind != STATEMENT_SWEEP) {
            statement.prelude = gather_reads(arena, program, statement.prelude);
            statement.body = gather_reads(arena, program, statement.body);
            statement.otherwise = gather_reads(arena, program, statement.otherwise);
        }
        LIST_PUSH(arena, list, statement);
    }
    return list;
}
