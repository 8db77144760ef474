/* The declarations of boundary rules. */
#include <string.h>

#include "stencils/language/declare.h"

typedef struct sides {
    bool chosen[AXIS_COUNT][2];
    axes_t axes; /* with a chosen side, unless they are periodic */
} sides_t;

/* ---- Sides ---- */

static void choose_sides(checker_t *checker, ast_t *slice, sides_t *sides)
{
    int axis = slice->axis;
    require_plain_axis(checker, slice, "have a boundary rule");
    char letter = axis_letter(axis);
    bool *chosen = sides->chosen[axis];
    if (checker->domain->periodic[axis])
        checker_warn(
            checker, slice,
            checker_format(checker,
                           "the axis %c is periodic, so this boundary rule has no effect there",
                           letter));
    if (!slice->items.count) {
        chosen[SIDE_LOW] = chosen[SIDE_HIGH] = true;
        return;
    }
    double index = slice->items.count == 1
                       ? lower_whole_number(checker, slice->items.items[0], "a side")
                       : 0.5;
    if (index != 0 && index != -1 && index != domain_cells(checker->domain, axis) - 1 &&
        index != checker->domain->size[axis] - 1)
        refuse(checker, slice->at,
               "a boundary rule is for a whole axis, 'on %c', or for one side: %c[0] or %c[-1]",
               letter, letter, letter);
    chosen[index == 0 ? SIDE_LOW : SIDE_HIGH] = true;
}

static sides_t lower_sides(checker_t *checker, const ast_t *node)
{
    sides_t sides = {0};
    FOR_EACH_AXIS (axis,
                   node->slices.count ? 0 : checker->domain->axes & ~checker->domain->indirect)
        sides.chosen[axis][SIDE_LOW] = sides.chosen[axis][SIDE_HIGH] = true;
    FOR_EACH (slice, node->slices)
        choose_sides(checker, *slice, &sides);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (!checker->domain->periodic[axis] &&
            (sides.chosen[axis][SIDE_LOW] || sides.chosen[axis][SIDE_HIGH]))
            sides.axes |= 1U << axis;
    return sides;
}

/* ---- Seams ---- */

static rule_t lower_seam(checker_t *checker, const ast_t *node)
{
    const domain_t *domain = checker->domain;
    rule_t rule = {.kind = !strcmp(node->name, "pole")   ? RULE_POLE
                           : !strcmp(node->name, "fold") ? RULE_FOLD
                                                         : RULE_CELL_FOLD,
                   .negated = node->negated};
    require_axis(checker, node->at, AXIS_J);
    bool along_j = node->slices.count;
    FOR_EACH (slice, node->slices)
        along_j &= (*slice)->axis == AXIS_J;
    if (!along_j)
        refuse(checker, node->at, "'%s' is a rule for the edges of j only. Write '%s on %s'",
               node->name, node->name, rule.kind == RULE_POLE ? "j" : "j[-1]");
    if (rule.kind != RULE_FOLD && !domain->periodic[AXIS_I])
        refuse(checker, node->at,
               "'%s' is for a grid that goes round along i; declare 'periodic i'", node->name);
    if (rule.kind == RULE_POLE && domain_cells(domain, AXIS_I) % 2)
        refuse(checker, node->at,
               "'pole' leads half way round along i, so it needs an even number of points there, "
               "but the grid has %d",
               domain_cells(domain, AXIS_I));
    if (rule.kind == RULE_CELL_FOLD && domain_cells(domain, AXIS_J) < 2)
        refuse(checker, node->at,
               "'cell_fold' pivots on a row of cells, so it needs at least two rows along j");
    return rule;
}

/* ---- Values ---- */

static const expr_t *lower_value(checker_t *checker, const ast_t *node)
{
    lowered_list_t *outer = checker->context.output, statements = {0};
    region_t region = checker->context.region;
    checker->context.output = &statements;
    checker->context.region = domain_points(checker->domain, AXES_ALL);
    const expr_t *value = lower_expression(checker, node->value);
    checker->context.output = outer;
    checker->context.region = region;
    FOR_EACH (statement, statements)
        refuse(checker, (*statement)->node->at,
               "a boundary rule cannot reduce along i, j or k. Assign the result to a scalar or a "
               "field in the step, and use that in the rule");
    return value;
}

/* The value of a rule along an axis must serve every point of that edge, and nothing else. */
static void check_value(checker_t *checker, const ast_t *name, const expr_t *fields,
                        const expr_t *value, axes_t sides)
{
    const char *subject = fields_name(checker, fields);
    require_one_location(checker, name->at, value, checker_format(checker, "'%s'", subject),
                         fields->axes);
    if (value->axes & ~fields->axes)
        refuse(checker, name->at, "this boundary rule varies along %s, which '%s' lacks",
               axes_in_words(checker, value->axes & ~fields->axes), subject);
    expr_list_t leaves = checker_leaves(checker, name->at, value);
    FOR_EACH (leaf, leaves) {
        if ((*leaf)->op != OP_READ || !((*leaf)->axes & sides))
            continue;
        char letter = axis_letter(__builtin_ctz((*leaf)->axes & sides));
        const ast_t *use = use_site_of(checker, *leaf)->name;
        refuse(checker, use->at,
               "'%s' has the axis %c, so it cannot say what lies past an edge of %c. Use a field "
               "without %c, or say with 'on' which edges the rule is for",
               use->name, letter, letter, letter);
    }
}

static rule_t value_rule(checker_t *checker, const ast_t *node, const expr_t *value,
                         sundog_type type)
{
    if (!is_constant(checker, node->at, value))
        return (rule_t){.kind = RULE_FORMULA, .formula = value, .digest = node->digest};
    const expr_t *constant = expr_compute(checker->pool, value, false);
    return (rule_t){.kind = RULE_CONSTANT,
                    .value = type_round(type, constant->value),
                    .parameters = constant->parameters};
}

/* The rule for a change of a field that has this one. */
static rule_t homogeneous(rule_t rule)
{
    bool has_value = rule.kind == RULE_CONSTANT || rule.kind == RULE_FORMULA;
    return has_value ? (rule_t){.kind = RULE_CONSTANT} : rule;
}

/* ---- The declaration ---- */

/* One of `value` and `model` takes the place of `rule`, unless both are NULL. */
typedef struct giver {
    const ast_t *node;
    sides_t sides;
    rule_t rule;
    const expr_t *value, *model;
} giver_t;

static void give_rules(checker_t *checker, const giver_t *giver, const expr_t *fields,
                       const binding_t *binding)
{
    int component = extra_dims_component(checker, fields, binding)->symbol;
    field_t *field = checker_field(checker, component);
    const field_t *model =
        giver->model
            ? checker_field(checker, extra_dims_component(checker, giver->model, binding)->symbol)
            : NULL;
    rule_t rule = giver->rule;
    if (giver->value)
        rule = value_rule(checker, giver->node,
                          extra_dims_bind(checker, giver->node->at, giver->value, binding),
                          field->type);
    FOR_EACH_AXIS (axis, field->axes & giver->sides.axes)
        for (int side = SIDE_LOW; side <= SIDE_HIGH; side++)
            if (giver->sides.chosen[axis][side])
                field->rules[axis][side] = model ? homogeneous(model->rules[axis][side]) : rule;
}

void declare_boundary(checker_t *checker, const ast_t *node)
{
    giver_t giver = {node, lower_sides(checker, node),
                     .rule = {node->rule, .negated = node->negated}};
    if (node->homogeneous)
        giver.model = lower_fields(checker, node->value, "'homogeneous'");
    else if (node->value)
        giver.value = lower_value(checker, node);
    else if (node->name)
        giver.rule = lower_seam(checker, node);
    FOR_EACH (name, node->items) {
        const expr_t *fields = lower_fields(checker, *name, "a boundary rule");
        if (giver.value)
            check_value(checker, *name, fields, giver.value, giver.sides.axes);
        if (giver.model && giver.model->axes & AXES_EXTRA & ~fields->axes)
            refuse(checker, (*name)->at, "'%s' cannot have the rules of every component of '%s'",
                   fields_name(checker, fields), fields_name(checker, giver.model));
        for (binding_t binding = binding_first(checker, fields->axes, true); !binding.done;
             binding_next(checker, &binding)) {
            checker_spend(checker, (*name)->at, 1);
            give_rules(checker, &giver, fields, &binding);
        }
    }
}
