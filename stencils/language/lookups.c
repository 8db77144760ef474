#include "stencils/language/lookups.h"

#include "stencils/dag.h"

enum {
    FEW_ENTRIES = 8,       /* among which selects are as cheap as a load */
    MOST_ENTRIES = 1 << 24 /* of a table; f32 counts them exactly */
};

typedef struct looker {
    checker_t *checker;
    location_t at;
    const lookup_t *lookup;
} looker_t;

static const expr_t *with_number(checker_t *checker, operation_t op, const expr_t *value,
                                 double number)
{
    return expr_written(checker->pool, op, value, expr_constant(checker->pool, number), NULL);
}

const expr_t *whole_up_to(checker_t *checker, const expr_t *value, int most)
{
    const expr_t *whole = expr_written(checker->pool, OP_FLOOR, value, NULL, NULL);
    return expr_written(checker->pool, OP_SELECT, with_number(checker, OP_GREATER_EQUAL, value, 1),
                        with_number(checker, OP_MIN, whole, most), expr_constant(checker->pool, 0));
}

static const expr_t *held_index(const looker_t *looker, int axis)
{
    return whole_up_to(looker->checker, looker->lookup->index[axis],
                       axis_size(looker->checker, axis) - 1);
}

/* ---- Levels and members ---- */

/* `level` is NULL if the read keeps its own. */
static const expr_t *at_level(const looker_t *looker, const expr_t *read, const expr_t *level)
{
    expr_pool_t *pool = looker->checker->pool;
    if (!level)
        return read;
    expr_t column = *read;
    column.axes &= ~(axes_t)AXES_K;
    column.fixed_level = true;
    column.looked_up = IN_COLUMN;
    return expr_written(pool, OP_LOOKUP, expr_leaf(pool, column), level, NULL);
}

static const expr_t *choose_component(const looker_t *looker, const expr_t *read,
                                      const expr_t *level);

static const expr_t *choose_between(const looker_t *looker, const expr_t *read, const expr_t *level,
                                    int axis, int begin, int end)
{
    checker_t *checker = looker->checker;
    if (end - begin == 1)
        return choose_component(looker, extra_dims_fix(checker, looker->at, read, axis, begin),
                                level);
    int middle = (begin + end) / 2;
    const expr_t *lower = choose_between(looker, read, level, axis, begin, middle);
    const expr_t *upper = choose_between(looker, read, level, axis, middle, end);
    return expr_written(checker->pool, OP_SELECT,
                        with_number(checker, OP_GREATER_EQUAL, looker->lookup->index[axis], middle),
                        upper, lower);
}

static const expr_t *choose_component(const looker_t *looker, const expr_t *read,
                                      const expr_t *level)
{
    int axis = __builtin_ffs((int)(read->axes & looker->lookup->axes & AXES_EXTRA)) - 1;
    return axis < 0
               ? at_level(looker, read, level)
               : choose_between(looker, read, level, axis, 0, axis_size(looker->checker, axis));
}

/* ---- Tables ---- */

/* Whether the members can be laid end to end. Their levels must then need no boundary rules, which
 * a temp may yet be given. */
static bool is_table(const checker_t *checker, const field_t *first)
{
    const field_array_t *field_array = first->field_array;
    bool plain = !(first->axes & AXES_HORIZONTAL) && !(first->axes && first->temporary);
    for (int component = 0; plain && component < field_array->count; component++)
        plain = field_same_rules(&first[component], &(field_t){0});
    return plain && field_array->count > FEW_ENTRIES &&
           (int64_t)field_array->count * domain_size(checker->domain, first->axes, AXIS_K) <=
               MOST_ENTRIES;
}

/* What stands for the index of one of a read's axes, at which it has this offset. */
static const expr_t *own_index(const looker_t *looker, const expr_t *read, int axis, int offset)
{
    checker_t *checker = looker->checker;
    if (!axes_have(read->axes, axis))
        return expr_constant(checker->pool, offset);
    if (axes_have(looker->lookup->axes, axis))
        return held_index(looker, axis);
    const expr_t *index = expr_index(checker->pool, axis);
    return axis == AXIS_K ? expr_shift(checker->pool, index, (const int[]){0, 0, offset})
                          : with_number(checker, OP_ADD, index, offset);
}

static const expr_t *entry_number(const looker_t *looker, const expr_t *read, const expr_t *level)
{
    checker_t *checker = looker->checker;
    const field_t *field = checker_field(checker, read->symbol);
    const expr_t *entry = NULL;
    for (int place = 0; place < field->field_array->axis_count; place++) {
        int axis = field_array_axis(checker, field->field_array, place);
        const expr_t *index = own_index(looker, read, axis, read->extra[place]);
        entry =
            !entry
                ? index
                : expr_written(checker->pool, OP_ADD,
                               with_number(checker, OP_MULTIPLY, entry, axis_size(checker, axis)),
                               index, NULL);
    }
    if (!field->axes)
        return entry;
    int levels = axis_size(checker, AXIS_K);
    level = level ? whole_up_to(checker, level, levels - 1)
                  : own_index(looker, read, AXIS_K, read->offset[AXIS_K]);
    return expr_written(checker->pool, OP_ADD, with_number(checker, OP_MULTIPLY, entry, levels),
                        level, NULL);
}

static const expr_t *look_in_table(const looker_t *looker, const expr_t *read, const expr_t *level)
{
    checker_t *checker = looker->checker;
    expr_t table = {.op = OP_READ,
                    .single = read->single,
                    .symbol = read->symbol,
                    .fixed_level = true,
                    .looked_up = IN_FIELD_ARRAY,
                    .note = read->note | NOTE_ACROSS};
    const expr_t *entry = expr_written(checker->pool, OP_LOOKUP, expr_leaf(checker->pool, table),
                                       entry_number(looker, read, level), NULL);

    /* The side that is never chosen has the table's other axes, so that their edges are checked. */
    FOR_EACH_AXIS (axis, looker->lookup->axes & AXES_EXTRA)
        read = extra_dims_fix(checker, looker->at, read, axis, 0);
    return expr_written(checker->pool, OP_SELECT, expr_constant(checker->pool, 1), entry,
                        at_level(looker, read, level));
}

/* ---- Expressions ---- */

static void require_unshifted(const looker_t *looker, const expr_t *leaf)
{
    checker_t *checker = looker->checker;
    FOR_EACH_AXIS (axis, leaf->axes & looker->lookup->axes) {
        bool shifted = axis == AXIS_K && leaf->offset[AXIS_K];
        const field_array_t *field_array =
            leaf->op == OP_READ ? checker_field(checker, leaf->symbol)->field_array : NULL;
        for (int place = 0; field_array && place < field_array->axis_count; place++)
            shifted |= field_array_axis(checker, field_array, place) == axis && leaf->extra[place];
        if (shifted)
            refuse(checker, looker->at,
                   "this is shifted along %s, so it cannot be read at a computed index. Add the "
                   "shift to the index, as in f[%s=n+1], or store the value in a temp first",
                   axis_name(checker, axis), axis_name(checker, axis));
    }
}

static const expr_t *look_up_leaf(const looker_t *looker, const expr_t *leaf, const expr_t *level)
{
    axes_t axes = leaf->axes & looker->lookup->axes;
    require_unshifted(looker, leaf);
    if (leaf->op == OP_INDEX)
        return held_index(looker, leaf->symbol);
    level = axes & AXES_K ? looker->lookup->index[AXIS_K] : level;
    if (axes & AXES_EXTRA &&
        is_table(looker->checker, checker_field(looker->checker, leaf->symbol)))
        return look_in_table(looker, leaf, level);
    return choose_component(looker, leaf, level);
}

const expr_t *lookup_apply(checker_t *checker, location_t at, const expr_t *value,
                           const lookup_t *lookup)
{
    if (!(value->axes & lookup->axes))
        return value;
    const looker_t looker = {checker, at, lookup};
    dag_t dag = dag_make(&checker->arena, checker->pool, &value, 1);
    checker_spend(checker, at, (int64_t)REWRITING_WORK * 2 * dag.terms.count);
    const expr_t **terms = ARENA_NEW(&checker->arena, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *old = dag.terms.items[n].expr, *operands[3] = {NULL};
        for (int operand = 0; operand < operations[old->op].arity; operand++)
            operands[operand] = terms[dag.terms.items[n].operands[operand]];
        if (!(old->axes & lookup->axes) || old->looked_up)
            terms[n] = old;
        else if (!operands[0])
            terms[n] = look_up_leaf(&looker, old, NULL);
        else if (old->op == OP_LOOKUP && operands[0]->axes & lookup->axes)
            terms[n] = look_up_leaf(&looker, operands[0], operands[1]);
        else
            terms[n] = expr_written(checker->pool, old->op, operands[0], operands[1], operands[2]);
    }
    return terms[dag.terms.count - 1];
}
