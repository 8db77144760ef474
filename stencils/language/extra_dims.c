#include "stencils/language/extra_dims.h"

#include "stencils/language/lower.h"

/* ---- Any axis ---- */

const char *axis_name(const checker_t *checker, int axis)
{
    static const char *const plain[AXIS_COUNT] = {"i", "j", "k"};
    if (axis_is_location(axis))
        return checker->domain->locations[axis - FIRST_LOCATION].singular;
    return axis < FIRST_EXTRA ? plain[axis] : checker->extra[axis - FIRST_EXTRA].name;
}

int axis_size(const checker_t *checker, int axis)
{
    return axis < FIRST_EXTRA ? domain_cells(checker->domain, axis)
                              : checker->extra[axis - FIRST_EXTRA].size;
}

range_t axis_range(const checker_t *checker, int axis)
{
    if (axis < FIRST_EXTRA)
        return checker->context.region.along[axis];
    range_t range = checker->context.extra[axis - FIRST_EXTRA];
    return range.stride ? range : range_make(0, axis_size(checker, axis), 1);
}

axes_t wide_axes(const checker_t *checker, axes_t axes)
{
    FOR_EACH_AXIS (axis, axes & (AXES_ALL | AXES_EXTRA))
        if (range_count(axis_range(checker, axis)) <= 1)
            axes &= ~(1U << axis);
    return axes;
}

axes_t single_extra_axes(const checker_t *checker)
{
    axes_t all = ((1U << checker->extra_count) - 1) << FIRST_EXTRA, single = 0;
    FOR_EACH_AXIS (axis, all)
        single |= (axes_t)(range_count(axis_range(checker, axis)) == 1) << axis;
    return single;
}

const char *axes_in_words(checker_t *checker, axes_t axes)
{
    text_t text = {.arena = &checker->arena};
    axes &= ~checker->domain->indirect; /* the location stands for those */
    FOR_EACH_AXIS (axis, axes) {
        const char *separator = axes >> (axis + 1) ? ", " : " and ";
        text_add(&text, "%s%s", text.length ? separator : "", axis_name(checker, axis));
    }
    return axes ? text_string(&text) : "no axis";
}

/* ---- Field arrays ---- */

/* "q[2]", or "q[2,0]". */
static const char *component_name(checker_t *checker, const field_array_t *field_array,
                                  int component)
{
    const char *rest = "]";
    for (int place = field_array->axis_count - 1; place >= 0; place--) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no axis is empty. */
        int index = component % field_array->axes[place].size;
        rest = checker_format(checker, "%c%d%s", place ? ',' : '[', index, rest);
        component /= field_array->axes[place].size;
    }
    return checker_format(checker, "%s%s", field_array->name, rest);
}

const expr_t *field_array_add(checker_t *checker, location_t at, field_t field, int_list_t extra)
{
    if (!extra.count)
        return expr_read(checker->pool, checker_add_field(checker, at, field), &field);
    if (extra.count > MOST_EXTRA_DIMS)
        refuse(checker, at, "'%s' would have %d extra dimensions, and the limit is %d", field.name,
               extra.count, MOST_EXTRA_DIMS);
    program_t *program = checker->program;
    field_array_t *field_array = ARENA_NEW(&program->arena, field_array_t, 1);
    *field_array = (field_array_t){.name = arena_format(&program->arena, "%s", field.name),
                                   .first = program->fields.count,
                                   .count = 1};
    expr_t read = *expr_read(checker->pool, field_array->first, &field);
    FOR_EACH (axis, extra) {
        field_array->axes[field_array->axis_count++] = checker->extra[*axis - FIRST_EXTRA];
        field_array->count =
            min_int(field_array->count * axis_size(checker, *axis), LIMIT_FIELDS + 1);
        read.axes |= 1U << *axis;
    }
    field.field_array = field_array;
    for (int component = 0; component < field_array->count; component++) {
        field.name = component_name(checker, field_array, component);
        checker_add_field(checker, at, field);
    }
    return expr_leaf(checker->pool, read);
}

const expr_t *field_array_add_temp(checker_t *checker, location_t at, const char *name,
                                   sundog_type type, axes_t axes)
{
    int_list_t extra = {0};
    FOR_EACH_AXIS (axis, axes & AXES_EXTRA)
        LIST_PUSH(&checker->arena, extra, axis);
    field_t field = {.name = name, .type = type, .axes = axes & ~AXES_EXTRA, .temporary = true};
    return field_array_add(checker, at, field, extra);
}

int extra_dims_place(const checker_t *checker, const expr_t *read, int axis)
{
    const field_array_t *field_array = checker_field(checker, read->symbol)->field_array;
    int place = 0;
    while (field_array->axes[place].name != axis_name(checker, axis))
        place++;
    return place;
}

int field_array_axis(const checker_t *checker, const field_array_t *field_array, int place)
{
    int axis = FIRST_EXTRA;
    while (field_array->axes[place].name != axis_name(checker, axis))
        axis++;
    return axis;
}

/* ---- Binding ---- */

static range_t binding_range(const checker_t *checker, const binding_t *binding, int axis)
{
    return binding->whole ? range_make(0, axis_size(checker, axis), 1) : axis_range(checker, axis);
}

binding_t binding_first(const checker_t *checker, axes_t axes, bool whole)
{
    binding_t binding = {.axes = axes & AXES_EXTRA, .whole = whole};
    FOR_EACH_AXIS (axis, binding.axes) {
        range_t range = binding_range(checker, &binding, axis);
        binding.index[axis - FIRST_EXTRA] = range.begin;
        binding.done |= !range_count(range);
    }
    return binding;
}

void binding_next(const checker_t *checker, binding_t *binding)
{
    for (int axis = FIRST_EXTRA + LIMIT_EXTRA_DIMS - 1; axis >= FIRST_EXTRA; axis--) {
        if (!axes_have(binding->axes, axis))
            continue;
        range_t range = binding_range(checker, binding, axis);
        int *index = &binding->index[axis - FIRST_EXTRA];
        *index += range.stride;
        if (*index < range.end)
            return;
        *index = range.begin;
    }
    binding->done = true;
}

const expr_t *extra_dims_component(checker_t *checker, const expr_t *read, const binding_t *binding)
{
    if (!(read->axes & binding->axes))
        return read;
    const field_array_t *field_array = checker_field(checker, read->symbol)->field_array;
    expr_t bound = *read;
    annotation_t annotation = annotation_of(read);
    FOR_EACH_AXIS (axis, read->axes & binding->axes)
        annotation.extra[extra_dims_place(checker, read, axis)] +=
            binding->index[axis - FIRST_EXTRA];
    bound.axes &= ~binding->axes;
    if (bound.axes & AXES_EXTRA)
        return annotate(checker, bound, annotation);
    int component = 0;
    for (int place = 0; place < field_array->axis_count; place++) {
        component = component * field_array->axes[place].size + annotation.extra[place];
        annotation.extra[place] = 0;
    }
    bound.symbol += component;
    return annotate(checker, bound, annotation);
}

typedef struct change {
    checker_t *checker;
    location_t at;
    binding_t binding; /* for a shift, it holds the distance */
    bool across;       /* reads are no longer at the statement's own indices */
} change_t;

static bool is_random_key(const expr_t *leaf)
{
    return leaf->op == OP_CONSTANT && annotation_of(leaf).of_random;
}

static void require_inside(const change_t *change, const expr_t *read, int axis)
{
    checker_t *checker = change->checker;
    const ast_t *name = use_site_of(checker, read)->name;
    const char *along = axis_name(checker, axis);
    int shift = annotation_of(read).extra[extra_dims_place(checker, read, axis)],
        size = axis_size(checker, axis);
    int index = change->binding.index[axis - FIRST_EXTRA] + shift;
    if (index >= 0 && index < size)
        return;
    const char *message = checker_format(
        checker,
        "the read '%s[%s%+d]' passes the %s edge of %s: it needs %s = %d, but %s runs from 0 to "
        "%d. An extra dimension has no boundary rules, so narrow the region, as in "
        "'on %s[%.0d:%.0d] { ... }'",
        name->name, along, shift, index < 0 ? "low" : "high", along, along, index, along, size - 1,
        along, max_int(-shift, 0), min_int(-shift, 0));
    refuse_leaf(checker, change->at, read, message);
}

static const expr_t *bind_leaf(const expr_t *leaf, void *data)
{
    const change_t *change = data;
    checker_t *checker = change->checker;
    if (is_random_key(leaf))
        return random_add_indices(checker, leaf, &change->binding, true);
    if (leaf->path)
        leaf = neighbours_bind(checker, leaf, &change->binding);
    if (!(leaf->axes & change->binding.axes))
        return leaf;
    if (leaf->op == OP_INDEX)
        return expr_leaf(checker->pool,
                         (expr_t){.op = OP_CONSTANT,
                                  .per_component = true,
                                  .value = change->binding.index[leaf->symbol - FIRST_EXTRA]});
    FOR_EACH_AXIS (axis, leaf->axes & change->binding.axes)
        require_inside(change, leaf, axis);
    const expr_t *bound = extra_dims_component(checker, leaf, &change->binding);
    annotation_t annotation = annotation_of(bound);
    annotation.across |= change->across;
    if (!(bound->axes & AXES_EXTRA))
        annotation.use = use_site_copy(checker, bound);
    return annotate(checker, *bound, annotation);
}

static const expr_t *shift_leaf(const expr_t *leaf, void *data)
{
    const change_t *change = data;
    checker_t *checker = change->checker;
    int axis = __builtin_ctz(change->binding.axes);
    int shift = change->binding.index[axis - FIRST_EXTRA];
    if (is_random_key(leaf))
        return random_add_indices(checker, leaf, &change->binding, false);
    if (!axes_have(leaf->axes, axis))
        return leaf;
    if (leaf->op == OP_INDEX)
        return AS_WRITTEN(checker, OP_ADD, leaf, expr_constant(checker->pool, shift));
    annotation_t shifted = annotation_of(leaf);
    shifted.extra[extra_dims_place(checker, leaf, axis)] += shift;
    shifted.across = true;
    return annotate(checker, *leaf, shifted);
}

static const expr_t *apply(change_t change, const expr_t *value, leaf_function_t function)
{
    checker_spend(change.checker, change.at, 1);
    if (!change.binding.axes || !(change.checker->has_random || value->axes & change.binding.axes))
        return value;
    axes_t axes = change.checker->has_random ? 0 : change.binding.axes; /* its key has no axes */
    return rewrite_and_decide(change.checker, change.at, value, axes, function, &change);
}

static binding_t one_index(int axis, int index)
{
    binding_t binding = {.axes = 1U << axis};
    binding.index[axis - FIRST_EXTRA] = index;
    return binding;
}

const expr_t *extra_dims_bind(checker_t *checker, location_t at, const expr_t *value,
                              const binding_t *binding)
{
    return apply((change_t){checker, at, *binding, false}, value, bind_leaf);
}

const expr_t *extra_dims_bind_single(checker_t *checker, location_t at, const expr_t *value)
{
    binding_t only = binding_first(checker, value->axes & ~wide_axes(checker, value->axes), false);
    return only.done ? value : extra_dims_bind(checker, at, value, &only);
}

const expr_t *extra_dims_fix(checker_t *checker, location_t at, const expr_t *value, int axis,
                             int index)
{
    return apply((change_t){checker, at, one_index(axis, index), true}, value, bind_leaf);
}

const expr_t *extra_dims_shift(checker_t *checker, location_t at, const expr_t *value, int axis,
                               int shift)
{
    return shift ? apply((change_t){checker, at, one_index(axis, shift), true}, value, shift_leaf)
                 : value;
}

const expr_t *extra_dims_reduce(checker_t *checker, location_t at, const expr_t *value, int axis,
                                reduction_t reduction)
{
    const expr_t *total = NULL;
    FOR_EACH_BINDING (binding, checker, 1U << axis) {
        const expr_t *term = apply((change_t){checker, at, binding, true}, value, bind_leaf);
        total = total ? AS_WRITTEN(checker, reduction_operation(reduction), total, term) : term;
    }
    return total ? total : expr_constant(checker->pool, reduction_of_nothing(reduction));
}
