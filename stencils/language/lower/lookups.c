/* Reads at indices that are computed as the program runs: f[k=n] and table[g=n].
 *
 * Such an index is rounded down and clamped to its axis, so the read stays inside. A computed level
 * becomes an OP_LOOKUP, and so does an entry of a large field array without horizontal axes. Among
 * the components of other field arrays, selects choose (choice.c). */
#include "stencils/language/faces.h"
#include "stencils/language/lower.h"

enum {
    FEW_ENTRIES = 8,       /* among which selects are as cheap as a load */
    MOST_ENTRIES = 1 << 24 /* of a table; f32 counts them exactly */
};

static const expr_t *with_number(checker_t *checker, operation_t op, const expr_t *value,
                                 double number)
{
    return AS_WRITTEN(checker, op, value, expr_constant(checker->pool, number));
}

const expr_t *floor_and_clamp(checker_t *checker, const expr_t *value, int most)
{
    const expr_t *whole = AS_WRITTEN(checker, OP_FLOOR, value);
    return AS_WRITTEN(checker, OP_SELECT, with_number(checker, OP_GREATER_EQUAL, value, 1),
                      with_number(checker, OP_MIN, whole, most), expr_constant(checker->pool, 0));
}

static const expr_t *clamped_index(const lookup_t *lookup, int axis)
{
    return floor_and_clamp(lookup->checker, lookup->index[axis],
                           axis_size(lookup->checker, axis) -
                               !(axis == AXIS_K && lookup->on_faces));
}

/* ---- Levels and components ---- */

/* `level` is NULL if the read keeps its own. */
static const expr_t *at_level(const lookup_t *lookup, const expr_t *read, const expr_t *level)
{
    if (!level)
        return read;
    expr_t column = *read;
    column.axes &= ~(axes_t)AXES_K;
    column.fixed_level = true;
    column.looked_up = IN_COLUMN;
    return AS_WRITTEN(lookup->checker, OP_LOOKUP, expr_leaf(lookup->checker->pool, column), level);
}

/* The choice of a component along one axis. */
typedef struct component_choice {
    const lookup_t *lookup;
    const expr_t *read, *level;
    int axis;
} component_choice_t;

static const expr_t *choose_component(const lookup_t *lookup, const expr_t *read,
                                      const expr_t *level);

static const expr_t *component_case(const choice_t *choice, int index)
{
    const component_choice_t *of = choice->data;
    return choose_component(of->lookup,
                            extra_dims_fix(choice->checker, choice->at, of->read, of->axis, index),
                            of->level);
}

static const expr_t *choose_component(const lookup_t *lookup, const expr_t *read,
                                      const expr_t *level)
{
    int axis = __builtin_ffs((int)(read->axes & lookup->axes & AXES_EXTRA)) - 1;
    if (axis < 0)
        return at_level(lookup, read, level);
    return choose(&(choice_t){lookup->checker, lookup->at, lookup->index[axis],
                              axis_size(lookup->checker, axis), .make_case = component_case,
                              .data = &(component_choice_t){lookup, read, level, axis}});
}

/* ---- Tables ---- */

/* Whether the components can be laid end to end. Their levels must then need no boundary rules,
 * which a temp may yet be given. */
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
static const expr_t *own_index(const lookup_t *lookup, const expr_t *read, int axis, int offset)
{
    checker_t *checker = lookup->checker;
    if (!axes_have(read->axes, axis))
        return expr_constant(checker->pool, offset);
    if (axes_have(lookup->axes, axis))
        return clamped_index(lookup, axis);
    const expr_t *index = expr_index(checker->pool, axis);
    return axis == AXIS_K ? expr_shift(checker->pool, index, (const int[]){0, 0, offset})
                          : with_number(checker, OP_ADD, index, offset);
}

static const expr_t *entry_number(const lookup_t *lookup, const expr_t *read, const expr_t *level)
{
    checker_t *checker = lookup->checker;
    const field_t *field = checker_field(checker, read->symbol);
    const expr_t *entry = NULL;
    for (int place = 0; place < field->field_array->axis_count; place++) {
        int axis = field_array_axis(checker, field->field_array, place);
        const expr_t *index = own_index(lookup, read, axis, annotation_of(read).extra[place]);
        entry = entry ? with_number(checker, OP_MULTIPLY, entry, axis_size(checker, axis)) : NULL;
        entry = entry ? AS_WRITTEN(checker, OP_ADD, entry, index) : index;
    }
    if (!field->axes)
        return entry;
    int levels = domain_size(checker->domain, field->axes, AXIS_K);
    level = level ? floor_and_clamp(checker, level, levels - 1)
                  : own_index(lookup, read, AXIS_K, read->offset[AXIS_K]);
    return AS_WRITTEN(checker, OP_ADD, with_number(checker, OP_MULTIPLY, entry, levels), level);
}

static const expr_t *look_in_table(const lookup_t *lookup, const expr_t *read, const expr_t *level)
{
    checker_t *checker = lookup->checker;
    expr_t table = {.op = OP_READ,
                    .single = read->single,
                    .symbol = read->symbol,
                    .fixed_level = true,
                    .looked_up = IN_FIELD_ARRAY};
    annotation_t own = annotation_of(read);
    const expr_t *whole =
        annotate(checker, table, (annotation_t){own.use, own.moved, .across = true});
    const expr_t *entry = AS_WRITTEN(checker, OP_LOOKUP, whole, entry_number(lookup, read, level));

    /* The side that is never chosen has the table's other axes, so that their edges are checked. */
    FOR_EACH_AXIS (axis, lookup->axes & AXES_EXTRA)
        read = extra_dims_fix(checker, lookup->at, read, axis, 0);
    return AS_WRITTEN(checker, OP_SELECT, expr_constant(checker->pool, 1), entry,
                      at_level(lookup, read, level));
}

/* ---- Expressions ---- */

static void require_unshifted(const lookup_t *lookup, const expr_t *leaf)
{
    checker_t *checker = lookup->checker;
    FOR_EACH_AXIS (axis, leaf->axes & lookup->axes) {
        int shift = axis == AXIS_K ? leaf->offset[AXIS_K]
                    : leaf->op == OP_READ
                        ? annotation_of(leaf).extra[extra_dims_place(checker, leaf, axis)]
                        : 0;
        if (shift)
            refuse(checker, lookup->at,
                   "this is shifted along %s, so it cannot be read at a computed index. Add the "
                   "shift to the index, as in f[%s=n+1], or store the value in a temp first",
                   axis_name(checker, axis), axis_name(checker, axis));
    }
}

static const expr_t *look_up_leaf(const lookup_t *lookup, const expr_t *leaf, const expr_t *level)
{
    axes_t axes = leaf->axes & lookup->axes;
    require_unshifted(lookup, leaf);
    if (leaf->op == OP_INDEX)
        return clamped_index(lookup, leaf->symbol);
    level = axes & AXES_K ? lookup->index[AXIS_K] : level;
    if (axes & AXES_EXTRA &&
        is_table(lookup->checker, checker_field(lookup->checker, leaf->symbol)))
        return look_in_table(lookup, leaf, level);
    return choose_component(lookup, leaf, level);
}

const expr_t *lookup_apply(const lookup_t *given, const expr_t *value)
{
    if (!(value->axes & given->axes))
        return value;
    checker_t *checker = given->checker;
    lookup_t *lookup = arena_copy(&checker->arena, given, sizeof(*given));
    lookup->on_faces =
        faces_axis_size(checker, given->at, value, AXIS_K) > axis_size(checker, AXIS_K);
    dag_t dag = dag_make(&checker->arena, checker->pool, &value, 1);
    checker_spend(checker, lookup->at, (int64_t)REWRITING_WORK * 2 * dag.terms.count);
    const expr_t **terms = ARENA_NEW(&checker->arena, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *old = dag.terms.items[n].expr, *operands[3] = {NULL};
        for (int operand = 0; operand < operations[old->op].arity; operand++)
            operands[operand] = terms[dag.terms.items[n].operands[operand]];
        if (!(old->axes & lookup->axes) || old->looked_up)
            terms[n] = old;
        else if (!operands[0])
            terms[n] = look_up_leaf(lookup, old, NULL);
        else if (old->op == OP_LOOKUP && operands[0]->axes & lookup->axes)
            terms[n] = look_up_leaf(lookup, operands[0], operands[1]);
        else
            terms[n] = expr_written(checker->pool, old->op, operands);
    }
    return terms[dag.terms.count - 1];
}
