/* Lowering swaps, and assignments to scalars, fields and field arrays. */
#include "stencils/language/faces.h"
#include "stencils/language/lower.h"

void require_all_points(checker_t *checker, const ast_t *node, const char *what)
{
    if (checker->context.in_sweep)
        refuse(checker, node->at,
               "%s cannot stand in a sweep, where each column runs on its own. Move it out of the "
               "sweep",
               what);
    if (checker->context.mask)
        refuse(checker, node->at,
               "%s cannot stand under a pointwise 'if', whose condition differs from point to "
               "point. Use a scalar condition, such as maxval(...) > 0",
               what);
}

/* ---- Scalars ---- */

static bool has_empty_reduction(checker_t *checker, location_t at, const expr_t *value)
{
    expr_list_t leaves = checker_leaves(checker, at, value);
    FOR_EACH (leaf, leaves)
        if ((*leaf)->op == OP_SCALAR && use_site_of(checker, *leaf)->empty_reduction)
            return true;
    return false;
}

void assign_scalar(checker_t *checker, const ast_t *node, const char *name, int scalar)
{
    const expr_t *value = random_fit(checker, node->at, lower_expression(checker, node->value), 0);
    value = extra_dims_bind_single(checker, node->at, value);
    context_t outer = checker->context;
    faces_choose(checker, node->at, 0, 0, value, NULL);
    bool report = node->kind == AST_REPORT, dead = region_is_empty(checker->context.region);
    axes_t varying = report && dead ? value->axes : wide_axes(checker, value->axes);
    require_one_location(checker, node->at, value, checker_format(checker, "'%s'", name), 0);
    if (varying)
        refuse(checker, node->value->at,
               "the %s '%s' is one number, but this value varies along %s. Reduce it with sum, "
               "minval or maxval, or choose a single point with a region, as in 'on i[0], j[0]'",
               report ? "report" : "scalar", name, axes_in_words(checker, varying));
    if (value->axes && checker->context.bound)
        refuse(checker, node->value->at,
               "'%s' is one number, but a computed bound may leave no point to take it from. Read "
               "a computed level, as in f[k=depth-1]",
               name);
    /* The greatest of one value is that value. */
    if (!dead || report || (!value->axes && has_empty_reduction(checker, node->at, value)))
        lowered_add(checker, node,
                    (lowered_t){.kind = value->axes ? LOWERED_REDUCE : LOWERED_SCALAR,
                                .target = scalar,
                                .value = value,
                                .axes = value->axes,
                                .reduction = REDUCE_MAXVAL});
    checker->context = outer;
}

/* ---- Fields ---- */

static void check_lacking_axes(checker_t *checker, const ast_t *name, const expr_t *value)
{
    const context_t *context = &checker->context;
    const expr_t *condition = context_condition(checker);
    axes_t varying = value->axes | (condition ? condition->axes : 0);
    axes_t lacking = varying & ~name->symbol->read->axes;
    axes_t extra = wide_axes(checker, lacking & AXES_EXTRA);
    if (extra) {
        const char *axis = axis_name(checker, __builtin_ctz(extra));
        refuse(checker, name->at,
               "'%s' has no axis %s, but %s varies along it. Reduce along it, as in sum(..., %s), "
               "or choose a single index, as in 'on %s[0] { ... }'",
               name->name, axis, value->axes & extra ? "this value" : "the condition around it",
               axis, axis);
    }
    axes_t wrong = context->in_sweep ? lacking & AXES_HORIZONTAL : wide_axes(checker, lacking);
    if (!wrong)
        return;
    int axis = __builtin_ctz(wrong);
    char letter = axis_letter(axis);
    const char *cause = axes_have(value->axes, axis) ? "this value" : "the condition around it";
    if (axis == AXIS_K && context->bound)
        refuse(
            checker, name->at,
            "'%s' has no axis k, so it cannot be assigned under a computed bound. Read a computed "
            "level, as in f[k=depth-1], or accumulate over the levels in a 'forward' sweep",
            name->name);
    if (context->in_sweep)
        refuse(checker, name->at,
               "'%s' has no axis %c, but %s varies along it. A sweep cannot pass values between "
               "columns; assign it outside the sweep, under a single index of %c",
               name->name, letter, cause, letter);
    refuse(checker, name->at,
           "'%s' has no axis %c, but %s varies along it. Choose a single index, as in "
           "'on %c[0] { ... }'%s",
           name->name, letter, cause, letter,
           axis == AXIS_K ? ", or accumulate over the levels in a 'forward' sweep" : "");
}

static bool computes_in_single(checker_t *checker, location_t at, int target, const expr_t *value)
{
    if (checker_field(checker, target)->type != SUNDOG_F32)
        return false;
    arena_free(&checker->scratch);
    dag_t dag = dag_make(&checker->scratch, checker->pool, &value, 1);
    checker_spend(checker, at, dag.terms.count);
    FOR_EACH (term, dag.terms) {
        const expr_t *expr = term->expr;
        if (expr->op == OP_WIDEN || expr->op == OP_TRUNCATE ||
            (expr->op == OP_READ && checker_field(checker, expr->symbol)->type == SUNDOG_F64))
            return false;
    }
    return true;
}

void assign_components(checker_t *checker, const ast_t *node, const expr_t *target,
                       const expr_t *value)
{
    const expr_t *mask = context_condition(checker), *branch = checker->context.mask;
    if (region_is_empty(checker->context.region))
        return;
    lowered_t lowered = {.kind = LOWERED_ASSIGN,
                         .bounded = checker->context.bound,
                         .single = computes_in_single(checker, node->at, target->symbol, value)};
    FOR_EACH_BINDING (binding, checker, target->axes | value->axes | (mask ? mask->axes : 0)) {
        lowered.target = extra_dims_component(checker, target, &binding)->symbol;
        lowered.value = extra_dims_bind(checker, node->at, value, &binding);
        lowered.mask = mask ? extra_dims_bind(checker, node->at, mask, &binding) : NULL;
        lowered.uncertain = branch && branch->axes & AXES_EXTRA & ~target->axes;
        if (lowered.bounded)
            clear_bounded_temp(checker, lowered.target);
        lowered_add(checker, node, lowered);
    }
}

/* Whether one component's value may read another that the statement writes. If so, all the values
 * go through a temp. */
static bool reads_other_components(checker_t *checker, location_t at, const expr_t *target,
                                   const expr_t *value)
{
    if (!wide_axes(checker, target->axes & AXES_EXTRA))
        return false;
    const field_array_t *field_array = checker_field(checker, target->symbol)->field_array;
    expr_list_t leaves = checker_leaves(checker, at, value);
    FOR_EACH (each, leaves) {
        const expr_t *leaf = *each;
        if (leaf->op == OP_READ &&
            checker_field(checker, leaf->symbol)->field_array == field_array &&
            (annotation_of(leaf).across || (leaf->axes ^ target->axes) & AXES_EXTRA))
            return true;
    }
    return false;
}

const expr_t *lower_assigned_value(checker_t *checker, const ast_t *node)
{
    context_t outer = checker->context;
    faces_expect(checker, checker_field(checker, node->items.items[0]->symbol->read->symbol)->axes);
    const expr_t *value = lower_expression(checker, node->value);
    checker->context = outer;
    return value;
}

void assign_field(checker_t *checker, const ast_t *node, const expr_t *value)
{
    const ast_t *name = node->items.items[0];
    const expr_t *target = name->symbol->read;
    context_t outer = checker->context;
    value = random_fit(checker, node->at, value, target->axes);
    checker->context.mask = random_fit_mask(checker, node->at, target->axes);
    faces_choose(checker, node->at, checker_field(checker, target->symbol)->axes, 0, value,
                 context_condition(checker));
    const char *subject = checker_format(checker, "'%s'", name->name);
    value = neighbours_store(checker, node->at, target, value);
    require_one_location(checker, node->at, value, subject, target->axes);
    require_one_location(checker, node->at, context_condition(checker), subject, target->axes);
    check_lacking_axes(checker, name, value);
    if (reads_other_components(checker, node->at, target, value)) {
        const expr_t *results =
            field_array_add_temp(checker, node->at, checker_format(checker, "%s_next", name->name),
                                 checker_field(checker, target->symbol)->type, target->axes);
        assign_components(checker, node, results, value);
        value = use_site_add(checker, results, name);
    }
    assign_components(checker, node, target, value);
    checker->context = outer;
}

void lower_assignment(checker_t *checker, const ast_t *node)
{
    const ast_t *name = node->items.items[0];
    const symbol_t *symbol = name->symbol;
    if (!symbol->declaration)
        refuse(checker, name->at, "cannot assign to '%s', which is built in", name->name);
    if (symbol->kind == SYMBOL_INDEX)
        refuse(checker, name->at, "cannot assign to '%s', which is the index of an axis",
               name->name);
    if (symbol->kind == SYMBOL_PARAM)
        refuse(checker, name->at,
               "cannot assign to the parameter '%s', which is a constant of the run; declare it "
               "with 'scalar' instead",
               name->name);
    if (symbol->kind == SYMBOL_LET)
        refuse(checker, name->at,
               "cannot assign to the let '%s', which only names an expression; declare it with "
               "'temp' instead",
               name->name);
    const expr_t *scalar = named_scalar(checker, name);
    if (!scalar && !symbol->read)
        refuse(checker, name->at, "cannot assign to '%s', which is %s%s", name->name,
               meaning_description(symbol),
               symbol->kind == SYMBOL_STAGE_ARGUMENT
                   ? "; pass the name of a field, a temp or a scalar"
                   : "");
    if (node->items.count > 1) {
        assign_at_indices(checker, node);
    } else if (scalar) {
        require_all_points(checker, node, "an assignment to a scalar");
        assign_scalar(checker, node, name->name, scalar->symbol);
    } else {
        assign_field(checker, node, lower_assigned_value(checker, node));
    }
}

void lower_swap(checker_t *checker, const ast_t *node)
{
    require_all_points(checker, node, "'swap'");
    if (checker->context.in_region)
        refuse(checker, node->at,
               "'swap' cannot stand in a region, since it exchanges whole fields. Move it out of "
               "the 'on' block");
    const expr_t *first = lower_fields(checker, node->items.items[0], "'swap'");
    const expr_t *second = lower_fields(checker, node->items.items[1], "'swap'");
    const field_t *a = checker_field(checker, first->symbol),
                  *b = checker_field(checker, second->symbol);
    if (first->axes != second->axes || a->type != b->type)
        refuse(checker, node->at,
               "'swap' needs two fields of one shape and type, but '%s' is %s along %s, and '%s' "
               "is %s along %s",
               fields_name(checker, first), type_name(a->type), axes_in_words(checker, first->axes),
               fields_name(checker, second), type_name(b->type),
               axes_in_words(checker, second->axes));
    if (a->axes != b->axes)
        refuse(checker, node->at,
               "'swap' needs two fields at the same points, but along %s one is on cells and the "
               "other on faces",
               axes_in_words(checker, axes_on_faces(a->axes ^ b->axes)));
    FOR_EACH_BINDING (binding, checker, first->axes) {
        lowered_t swap = {.kind = LOWERED_SWAP,
                          .target = extra_dims_component(checker, first, &binding)->symbol,
                          .source = extra_dims_component(checker, second, &binding)->symbol};
        if (swap.target != swap.source)
            lowered_add(checker, node, swap);
    }
}
