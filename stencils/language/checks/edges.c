/* This check refuses a read that passes a non-periodic edge where its field has no boundary
 * rule. */
#include "stencils/language/checks/footprint.h"

/* How many points to leave out at each edge, so that no read needs a rule that is missing. */
typedef struct margins {
    int points[AXIS_COUNT][2];
} margins_t;

/* The size from whose end a statement's slices count. */
static int own_size(const checker_t *checker, const lowered_t *lowered, int axis)
{
    axes_t target =
        lowered->kind == LOWERED_ASSIGN ? checker_field(checker, lowered->target)->axes : 0;
    return axes_have(target, axis)
               ? domain_size(checker->domain, target, axis)
               : max_int(lowered->region.along[axis].end, domain_cells(checker->domain, axis));
}

static void widen_margin(checker_t *checker, margins_t *margins, const lowered_t *lowered,
                         const field_t *field, int axis, int offset)
{
    const domain_t *domain = checker->domain;
    range_t range = lowered->region.along[axis];
    if (!axes_have(field->axes, axis) || domain->periodic[axis])
        return;
    int side = offset < 0 ? SIDE_LOW : SIDE_HIGH;
    int furthest = (side == SIDE_LOW ? range.begin : range.end - 1) + offset;
    int overhang = own_size(checker, lowered, axis) - domain_size(domain, field->axes, axis);
    if (field_land(domain, field, axis, furthest).kind == LANDS_NOWHERE)
        margins->points[axis][side] =
            max_int(margins->points[axis][side], offset < 0 ? -offset : offset + overhang);
}

static const char *region_advice(checker_t *checker, const margins_t *margins)
{
    text_t text = {.arena = &checker->arena};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int low = margins->points[axis][SIDE_LOW], high = margins->points[axis][SIDE_HIGH];
        if (low || high) /* "%.0d" prints nothing for 0 */
            text_add(&text, "%s%c[%.0d:%.0d]", text.length ? ", " : "on ", axis_letter(axis), low,
                     -high);
    }
    return checker_format(checker, "narrow the region, as in '%s { ... }'", text_string(&text));
}

static const char *rule_advice(checker_t *checker, const field_t *field,
                               const footprint_t *footprint)
{
    int axis = footprint->escape_axis, side = footprint->escape_side;
    bool other_side_has_rule = field->rules[axis][1 - side].kind != RULE_NONE;
    const char *which = !other_side_has_rule ? "" : side == SIDE_LOW ? "[0]" : "[-1]";
    return checker_format(
        checker,
        "give '%s' a boundary rule (a constant, clamp, mirror or -mirror), as in "
        "'boundary %s: clamp on %c%s'%s. If the axis should wrap round, declare 'periodic %c'",
        field->name, field->name, axis_letter(axis), which,
        field->temporary ? " after its 'temp' line" : "", axis_letter(axis));
}

static const char *describe_escape(checker_t *checker, const field_t *field,
                                   const footprint_t *footprint)
{
    int axis = footprint->escape_axis, index = footprint->escape_index;
    bool low = footprint->escape_side == SIDE_LOW;
    const char *points = !axes_have(checker->domain->staggered, axis)  ? ""
                         : axes_have(axes_on_faces(field->axes), axis) ? " on its faces"
                                                                       : " on its cells";
    return checker_format(
        checker, "passes the %s edge of %c: it needs %c = %d%s, but %c runs from 0 to %d%s",
        low ? "low" : "high", axis_letter(axis), axis_letter(axis), index,
        low == (index < 0) ? "" : ", whose reflection is outside too", axis_letter(axis),
        domain_size(checker->domain, field->axes, axis) - 1, points);
}

static const char *condition_advice(const lowered_t *lowered, const expr_t *read)
{
    if (!lowered->mask || lowered->bounded || lowered->points)
        return "";
    return read->offset[AXIS_K] && read->symbol == lowered->target && !lowered->in_sweep
               ? "A condition does not protect a read, only a region does; and a recurrence along "
                 "k "
                 "needs a sweep, as in 'forward { on k[1:] { ... } }'. "
               : "A condition does not protect a read, only a region does. ";
}

static void check_read(checker_t *checker, const lowered_t *lowered, const expr_t *read)
{
    footprint_t footprint = footprint_of_read(checker, lowered, read);
    if (!footprint.escapes)
        return;
    margins_t margins = {0};
    FOR_EACH (input, lowered->inputs)
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (axes_have((*input)->axes, axis))
                widen_margin(checker, &margins, lowered, checker_field(checker, (*input)->symbol),
                             axis, (*input)->offset[axis]);
    const field_t *field = checker_field(checker, read->symbol);
    bool fixed = read->fixed_level && footprint.escape_axis == AXIS_K;
    refuse_read(checker, lowered, read, "the read '%s' %s. %sEither %s, or %s",
                read_spelling(checker, read), describe_escape(checker, field, &footprint),
                condition_advice(lowered, read),
                fixed ? "choose a level further inside" : region_advice(checker, &margins),
                use_site_of(checker, read)->name->kind == AST_REDUCTION
                    ? "assign the reduction to a temp, and give that a boundary rule"
                    : rule_advice(checker, field, &footprint));
}

/* A hand-written stage finds what lies past an edge in the halo, which holds no formula. */
static void refuse_formulas(checker_t *checker, const lowered_t *lowered, const field_t *field,
                            box_t box)
{
    FOR_EACH_AXIS (axis, field->axes & AXES_HORIZONTAL) {
        int size = domain_size(checker->domain, field->axes, axis);
        const int ends[] = {box.along[axis].begin, box.along[axis].end - 1};
        for (int end = 0; end < COUNT_OF(ends); end++) {
            landing_t landing = field_land(checker->domain, field, axis, ends[end]);
            if ((landing.index < 0 || landing.index >= size) &&
                field->rules[axis][landing.index < 0 ? SIDE_LOW : SIDE_HIGH].kind == RULE_FORMULA)
                refuse(
                    checker, lowered->node->at,
                    "the hand-written stage '%s' reads '%s' past an edge of %c, where its rule is "
                    "an expression. Such a stage can be given a constant, clamp or a mirror; or "
                    "narrow its region, and compute the points at that edge in the language",
                    lowered->call.stage->name, field->name, axis_letter(axis));
        }
    }
}

static void check_access(checker_t *checker, const lowered_t *lowered, int number)
{
    const sundog_stage *stage = lowered->call.stage;
    const sundog_access *access = &stage->accesses[number];
    const field_t *field = checker_field(checker, lowered->call.fields[number]);
    box_t box = stage_access_box(lowered->region, access, field->axes);
    margins_t margins = {0};
    if (box.along[AXIS_K].begin < 0 ||
        box.along[AXIS_K].end > domain_size(checker->domain, field->axes | AXES_K, AXIS_K)) {
        margins.points[AXIS_K][SIDE_LOW] = access->before[AXIS_K];
        margins.points[AXIS_K][SIDE_HIGH] = access->after[AXIS_K];
        refuse(checker, lowered->node->at,
               "the hand-written stage '%s' reads '%s' past the %s edge of k, where it is given no "
               "levels, whatever the boundary rules; %s",
               stage->name, field->name, box.along[AXIS_K].begin < 0 ? "low" : "high",
               region_advice(checker, &margins));
    }
    refuse_formulas(checker, lowered, field, box);
    footprint_t footprint = footprint_of_box(checker, lowered, lowered->call.fields[number], box);
    if (!footprint.escapes)
        return;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        widen_margin(checker, &margins, lowered, field, axis, -access->before[axis]);
        widen_margin(checker, &margins, lowered, field, axis, access->after[axis]);
    }
    refuse(checker, lowered->node->at,
           "the read of '%s' by the hand-written stage '%s' %s. Either %s, or %s", field->name,
           stage->name, describe_escape(checker, field, &footprint),
           region_advice(checker, &margins), rule_advice(checker, field, &footprint));
}

void check_edges(checker_t *checker, lowered_list_t statements)
{
    lowered_list_t all = lowered_flatten(checker, statements);
    FOR_EACH (each, all) {
        const lowered_t *lowered = *each;
        checker->caller = lowered->caller;
        FOR_EACH (input, lowered->inputs)
            if ((*input)->op == OP_READ &&
                (expr_is_shifted(*input) || read_passes_edge(checker, lowered, *input)))
                check_read(checker, lowered, *input);
        for (int n = 0; lowered->kind == LOWERED_CALL && n < lowered->call.stage->access_count; n++)
            check_access(checker, lowered, n);
    }
}
