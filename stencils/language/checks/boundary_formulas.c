/* This phase writes the boundary rules that are expressions into the reads that need them.
 *
 * Where `c[i-1]` passes an edge whose rule is `gain * profile`, it becomes a select between that
 * expression and the read. The rule's inputs are thus the statement's own, and the later checks and
 * passes treat them like any others: they are read when the statement runs, or as of a let's line.
 * To everything else the rule is the constant 0, which no result depends on. */
#include "stencils/language/declare.h"

typedef struct expander {
    checker_t *checker;
    const lowered_t *lowered;
    const field_t *field;
    const expr_t *read;
    const expr_t *plain; /* the read, or the lookup that it is for */
    const expr_t *level; /* of that lookup; or NULL */
    int depth;           /* of rules within rules */
} expander_t;

/* Where the rules of the earlier axes have led the read, for some of the statement's points. */
typedef struct place {
    region_t region;
    int offset[AXIS_COUNT];
    bool negated, across;
} place_t;

static const expr_t *expand_value(checker_t *checker, const lowered_t *lowered, const expr_t *value,
                                  int depth);

/* ---- The value of a formula ---- */

typedef struct adopter {
    const expander_t *expander;
    const region_t *region;
} adopter_t;

/* An input of the rule is read as of the same line as the field, and only where the rule applies.
 */
static const expr_t *adopt(const expr_t *leaf, void *data)
{
    const adopter_t *adopter = data;
    checker_t *checker = adopter->expander->checker;
    if (leaf->op != OP_READ && leaf->op != OP_SCALAR)
        return leaf;
    use_site_t own = *use_site_of(checker, leaf);
    lowered_t *save_point =
        own.save_point ? own.save_point : use_site_of(checker, adopter->expander->read)->save_point;
    annotation_t annotation = annotation_of(use_site_add(checker, leaf, own.name));
    annotation.moved |= annotation_of(adopter->expander->read).moved;
    leaf = annotate(checker, *leaf, annotation);
    use_site_of(checker, leaf)->within = adopter->region;
    use_site_of(checker, leaf)->save_point = save_point;
    if (save_point)
        LIST_PUSH(&checker->arena, save_point->uses, annotation.use);
    return leaf;
}

static const expr_t *as_stored(checker_t *checker, const expr_t *value, sundog_type type)
{
    return type == SUNDOG_F64
               ? value
               : AS_WRITTEN(checker, type == SUNDOG_F32 ? OP_ROUND : OP_TRUNCATE, value);
}

static const expr_t *formula_at(const expander_t *expander, const expr_t *formula, place_t place)
{
    checker_t *checker = expander->checker;
    const expr_t *read = expander->read;
    location_t at = expander->lowered->node->at;
    if (place.across && formula->axes & AXES_HORIZONTAL)
        refuse_read(checker, expander->lowered, read,
                    "'%s' crosses a seam and then passes an edge whose rule varies from column to "
                    "column. Store the read along k in a temp with the seam's rule, and read that",
                    read_spelling(checker, read));
    int level = place.offset[AXIS_K];
    place.offset[AXIS_K] = read->fixed_level ? 0 : level;
    const expr_t *value = expr_shift(checker->pool, formula, place.offset);
    if (expander->level)
        value =
            lookup_apply(&(lookup_t){checker, at, AXES_K, .index[AXIS_K] = expander->level}, value);
    else if (read->fixed_level)
        value = expr_at_level(checker->pool, value, level);
    value = expr_follow(checker->pool, value, read->path);
    adopter_t adopter = {expander, arena_copy(&checker->arena, &place.region, sizeof(region_t))};
    value = checker_rewrite(checker, at, value, adopt, &adopter);
    value = expand_value(checker, expander->lowered, value, expander->depth + 1);
    value = as_stored(checker, value, expander->field->type);
    return place.negated
               ? as_stored(checker, AS_WRITTEN(checker, OP_NEGATE, value), expander->field->type)
               : value;
}

/* ---- Reads ---- */

static const expr_t *expand_from(const expander_t *expander, place_t place, int axis);

/* What the read gives at indices that all land alike; NULL if it meets no formula. */
static const expr_t *expand_landed(const expander_t *expander, place_t place, int axis,
                                   landing_t landing, int from)
{
    place.offset[axis] = landing.index - from;
    place.negated ^= landing.negated;
    place.across |= seam_map_moves(landing.across);
    if (landing.kind == LANDS_ON_POINT)
        return expand_from(expander, place, axis + 1);
    rule_t rule = expander->field->rules[axis][landing.index < 0 ? SIDE_LOW : SIDE_HIGH];
    return rule.kind == RULE_FORMULA ? formula_at(expander, rule.formula, place) : NULL;
}

static bool lands_alike(landing_t first, landing_t later, int distance)
{
    return later.kind == first.kind && later.negated == first.negated &&
           later.index == first.index + distance;
}

/* Applies the rules from `axis` on. NULL if the read meets no formula there. */
static const expr_t *expand_from(const expander_t *expander, place_t place, int axis)
{
    checker_t *checker = expander->checker;
    const domain_t *domain = checker->domain;
    const field_t *field = expander->field;
    if (axis == AXIS_COUNT || region_is_empty(place.region))
        return NULL;
    int offset = place.offset[axis];
    if (axis == AXIS_K && expander->read->fixed_level)
        return expand_landed(expander, place, axis, field_land(domain, field, axis, offset), 0);
    if (!axes_have(field_passes_edge(domain, field, place.offset, place.region), axis))
        return expand_from(expander, place, axis + 1);

    range_t all = place.region.along[axis], *range = &place.region.along[axis];
    range_t past = range_past_edge(all, offset, domain_size(domain, field->axes, axis));
    *range = range_intersect(all, offset < 0 ? range_make(past.end, all.end, 1)
                                             : range_make(all.begin, past.begin, 1));
    const expr_t *inside = expand_from(expander, place, axis + 1), *result = inside;
    for (int begin = past.begin, end = begin; begin < past.end; begin = end) {
        landing_t landing = field_land(domain, field, axis, begin + offset);
        while (end < past.end &&
               lands_alike(landing, field_land(domain, field, axis, end + offset), end - begin))
            end++;
        checker_spend(checker, expander->lowered->node->at, end - begin);
        *range = range_intersect(all, range_make(begin, end, 1));
        const expr_t *there =
            range_count(*range) ? expand_landed(expander, place, axis, landing, begin) : NULL;
        if (there || inside)
            result = AS_WRITTEN(checker, OP_SELECT,
                                expr_inside(checker->pool, axis, 0, range_make(begin, end, 1)),
                                there ? there : expander->plain, result ? result : expander->plain);
    }
    return result;
}

static bool has_formula(const field_t *field)
{
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        for (int side = SIDE_LOW; side <= SIDE_HIGH; side++)
            if (field->rules[axis][side].kind == RULE_FORMULA)
                return true;
    return false;
}

/* `term` is a read or a lookup. */
static const expr_t *expand_term(checker_t *checker, const lowered_t *lowered, const expr_t *term,
                                 int depth)
{
    enum { DEEPEST = 8 };
    bool looks_up = term->op == OP_LOOKUP;
    const expr_t *read = looks_up ? term->operands[0] : term;
    expander_t expander = {checker, lowered, checker_field(checker, read->symbol),
                           read,    term,    looks_up ? term->operands[1] : NULL,
                           depth};
    if (!has_formula(expander.field))
        return term;
    if (depth > DEEPEST)
        refuse_read(checker, lowered, read,
                    "the boundary rule of '%s' needs itself: it reads past the same edge",
                    expander.field->name);
    const region_t *within = use_site_of(checker, read)->within;
    place_t place = {.region = within ? *within : lowered->region,
                     .offset = {read->offset[AXIS_I], read->offset[AXIS_J], read->offset[AXIS_K]}};
    const expr_t *expanded = expand_from(&expander, place, AXIS_I);
    return expanded ? expanded : term;
}

static const expr_t *expand_value(checker_t *checker, const lowered_t *lowered, const expr_t *value,
                                  int depth)
{
    dag_t dag = dag_make(&checker->arena, checker->pool, &value, 1);
    checker_spend(checker, lowered->node->at, (int64_t)REWRITING_WORK * dag.terms.count);
    const expr_t **terms = ARENA_NEW(&checker->arena, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *term = dag.terms.items[n].expr, *operands[3] = {NULL};
        for (int operand = 0; operand < operations[term->op].arity; operand++)
            operands[operand] = terms[dag.terms.items[n].operands[operand]];
        term = operands[0] ? expr_written(checker->pool, term->op, operands) : term;
        bool reads = term->op == OP_LOOKUP || (term->op == OP_READ && !term->looked_up);
        terms[n] = reads ? expand_term(checker, lowered, term, depth) : term;
    }
    return terms[dag.terms.count - 1];
}

static bool reads_formula(const checker_t *checker, const lowered_t *lowered)
{
    FOR_EACH (input, lowered->inputs)
        if ((*input)->op == OP_READ && has_formula(checker_field(checker, (*input)->symbol)))
            return true;
    return false;
}

void expand_boundary_formulas(checker_t *checker, lowered_list_t statements)
{
    lowered_list_t all = lowered_flatten(checker, statements);
    FOR_EACH (each, all) {
        lowered_t *lowered = *each;
        /* The assignments under a pointwise `if` carry its condition. */
        if (lowered->kind == LOWERED_MASKED || !reads_formula(checker, lowered))
            continue;
        checker->caller = lowered->caller;
        lowered->value = expand_value(checker, lowered, lowered->value, 0);
        if (lowered->mask)
            lowered->mask = expand_value(checker, lowered, lowered->mask, 0);
        lowered_find_inputs(checker, lowered);
    }
}
