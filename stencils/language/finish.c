/* Turning checked drafts into the program's statements: expressions get their precision, constant
 * conditions are decided, and assignments take the shape of their targets. */
#include <string.h>

#include "stencils/language/checker.h"
#include "stencils/language/points.h"

typedef struct finisher {
    checker_t *checker;
    const char *stage; /* the program's copy of the latest stage's name */
} finisher_t;

static void finish_into(finisher_t *finisher, lowered_list_t block, statement_list_t *list);

static statement_t start_statement(finisher_t *finisher, const lowered_t *lowered,
                                   statement_kind_t kind)
{
    checker_t *checker = finisher->checker;
    if (!finisher->stage || strcmp(finisher->stage, lowered->stage) != 0)
        finisher->stage = arena_format(&checker->program->arena, "%s", lowered->stage);
    return (statement_t){.kind = kind,
                         .at = lowered->node->at,
                         .stage = finisher->stage,
                         .target = lowered->target,
                         .source = lowered->source,
                         .region = domain_points(checker->domain, AXES_ALL)};
}

static void append(const finisher_t *finisher, statement_list_t *list, statement_t statement)
{
    LIST_PUSH(&finisher->checker->program->arena, *list, statement);
}

static region_t region_along(const checker_t *checker, region_t region, axes_t axes)
{
    return region_intersect(region_project(region, axes), domain_points(checker->domain, axes));
}

static const expr_t *same_leaf(const expr_t *leaf, void *data)
{
    (void)data;
    return leaf;
}

/* ---- Scalars ---- */

static bool reads_fields(checker_t *checker, location_t at, const expr_t *value)
{
    expr_list_t leaves = checker_leaves(checker, at, value);
    FOR_EACH (leaf, leaves)
        if ((*leaf)->op == OP_READ)
            return true;
    return false;
}

/* The draft's value, which is one number, in constants and scalars only. A read such as z[k=0] of a
 * field z[k] is one number too; a reduction over one point, added to the list, fetches it. */
static const expr_t *finish_number(finisher_t *finisher, const lowered_t *lowered,
                                   statement_list_t *list)
{
    checker_t *checker = finisher->checker;
    const expr_t *value = expr_compute(checker->pool, lowered->value, false);
    if (!reads_fields(checker, lowered->node->at, value))
        return value;
    statement_t fetch = start_statement(finisher, lowered, STATEMENT_REDUCE);
    fetch.target = checker_add_scalar(checker, "value");
    fetch.value = value;
    fetch.reduction = REDUCE_MAXVAL;
    fetch.region = domain_points(checker->domain, 0);
    append(finisher, list, fetch);
    return expr_scalar(checker->pool, fetch.target);
}

/* ---- Assignments ---- */

/* The value or the mask of an assignment, at the one level if the target has no k. */
static const expr_t *compute_for_target(checker_t *checker, const lowered_t *lowered,
                                        const expr_t *written, bool single)
{
    const expr_t *value = expr_compute(checker->pool, written, single);
    if (lowered->in_sweep || axes_have(checker_field(checker, lowered->target)->axes, AXIS_K) ||
        !axes_have(value->axes, AXIS_K))
        return value;
    value = expr_at_level(checker->pool, value, lowered->region.along[AXIS_K].begin);
    return expr_substitute(checker->pool, value, same_leaf, NULL);
}

/* The values come from one index of i or j, and so from some blocks only. They are computed there,
 * into a temporary, and then spread to all the blocks that hold the target. */
static void finish_spread(finisher_t *finisher, const lowered_t *lowered, statement_t assignment,
                          axes_t axes, statement_list_t *list)
{
    checker_t *checker = finisher->checker;
    field_t target = *checker_field(checker, lowered->target);
    field_t line = {.name = arena_format(&checker->arena, "%s_source", target.name),
                    .type = target.type,
                    .axes = axes,
                    .temporary = true};
    assignment.target = checker_add_field(checker, assignment.at, line);
    assignment.region = region_along(checker, lowered->region, axes);
    box_t box = region_hull(assignment.region, assignment.region);

    if (assignment.mask || !region_covers(assignment.region, box)) {
        statement_t keep = assignment;
        keep.region = box;
        keep.mask = NULL;
        keep.value = expr_read(checker->pool, lowered->target, &target);
        append(finisher, list, keep);
    }
    append(finisher, list, assignment);
    statement_t spread = start_statement(finisher, lowered, STATEMENT_SPREAD);
    spread.source = assignment.target;
    spread.region = box;
    append(finisher, list, spread);
}

static void finish_assignment(finisher_t *finisher, const lowered_t *lowered,
                              statement_list_t *list)
{
    checker_t *checker = finisher->checker;
    const field_t *target = checker_field(checker, lowered->target);
    statement_t statement = start_statement(finisher, lowered, STATEMENT_ASSIGN);
    const expr_t *value = compute_for_target(checker, lowered, lowered->value, lowered->single);
    statement.value = expr_stored(checker->pool, value, target->type);
    statement.mask =
        lowered->mask ? compute_for_target(checker, lowered, lowered->mask, false) : NULL;
    checker_spend(checker, statement.at, 1);
    if (statement.mask && statement.mask->op == OP_CONSTANT) {
        if (statement.mask->value == 0)
            return;
        statement.mask = NULL;
    }

    axes_t own = target->axes | (lowered->in_sweep ? AXES_K : 0);
    axes_t axes = own | statement.value->axes | (statement.mask ? statement.mask->axes : 0);
    statement.region = region_along(checker, lowered->region, own);
    if (axes == own)
        append(finisher, list, statement);
    else
        finish_spread(finisher, lowered, statement, axes, list);
}

/* ---- Statements that hold others ---- */

static void finish_sweep(finisher_t *finisher, const lowered_t *lowered, statement_list_t *list)
{
    lowered_list_t parts[4];
    int count = split_sweep(finisher->checker, lowered, parts);
    for (int n = 0; n < count; n++) {
        statement_t sweep = start_statement(finisher, lowered, STATEMENT_SWEEP);
        sweep.backward = lowered->node->backward;
        finish_into(finisher, parts[n], &sweep.body);
        if (sweep.body.count)
            append(finisher, list, sweep);
    }
}

static void finish_branches(finisher_t *finisher, const lowered_t *lowered, statement_list_t *list)
{
    statement_t statement = start_statement(finisher, lowered, STATEMENT_IF);
    statement.value = finish_number(finisher, lowered, list);
    if (statement.value->op == OP_CONSTANT) {
        finish_into(finisher, statement.value->value != 0 ? lowered->body : lowered->otherwise,
                    list);
    } else {
        finish_into(finisher, lowered->body, &statement.body);
        finish_into(finisher, lowered->otherwise, &statement.otherwise);
        if (statement.body.count || statement.otherwise.count)
            append(finisher, list, statement);
    }
}

static void finish_loop(finisher_t *finisher, const lowered_t *lowered, statement_list_t *list)
{
    bool counts = lowered->kind == LOWERED_REPEAT;
    statement_t loop =
        start_statement(finisher, lowered, counts ? STATEMENT_REPEAT : STATEMENT_WHILE);
    loop.count = lowered->count;
    finish_into(finisher, lowered->prelude, &loop.prelude);
    loop.value = counts ? NULL : finish_number(finisher, lowered, &loop.prelude);
    finish_into(finisher, lowered->body, &loop.body);
    if (!counts || loop.body.count)
        append(finisher, list, loop);
}

static void finish_simple(finisher_t *finisher, const lowered_t *lowered, statement_kind_t kind,
                          statement_list_t *list)
{
    statement_t statement = start_statement(finisher, lowered, kind);
    if (kind == STATEMENT_SCALAR)
        statement.value = finish_number(finisher, lowered, list);
    if (kind == STATEMENT_REDUCE) {
        statement.value = expr_compute(finisher->checker->pool, lowered->value, false);
        statement.reduction = lowered->reduction;
        statement.continues = lowered->continues;
        statement.axes = lowered->axes;
        statement.region = region_along(finisher->checker, lowered->region, statement.axes);
    }
    if (kind == STATEMENT_CALL) {
        statement.call = lowered->call;
        statement.axes = lowered->axes;
        statement.region = region_along(finisher->checker, lowered->region, lowered->axes);
    }
    checker_spend(finisher->checker, statement.at, 1);
    append(finisher, list, statement);
}

static void finish_into(finisher_t *finisher, lowered_list_t block, statement_list_t *list)
{
    FOR_EACH (each, block) {
        const lowered_t *lowered = *each;
        finisher->checker->site = lowered->site;
        if (lowered->points) {
            append(finisher, list,
                   finish_points(finisher->checker, lowered,
                                 start_statement(finisher, lowered, STATEMENT_POINTS)));
            continue;
        }
        switch (lowered->kind) {
        case LOWERED_ASSIGN: finish_assignment(finisher, lowered, list); break;
        case LOWERED_SCALAR: finish_simple(finisher, lowered, STATEMENT_SCALAR, list); break;
        case LOWERED_REDUCE: finish_simple(finisher, lowered, STATEMENT_REDUCE, list); break;
        case LOWERED_SWAP: finish_simple(finisher, lowered, STATEMENT_SWAP, list); break;
        case LOWERED_CALL: finish_simple(finisher, lowered, STATEMENT_CALL, list); break;
        case LOWERED_SWEEP: finish_sweep(finisher, lowered, list); break;
        case LOWERED_REPEAT:
        case LOWERED_WHILE: finish_loop(finisher, lowered, list); break;
        case LOWERED_IF: finish_branches(finisher, lowered, list); break;
        case LOWERED_MASKED:
        case LOWERED_MOMENT:
            finish_into(finisher, lowered->body, list);
            finish_into(finisher, lowered->otherwise, list);
            break;
        }
    }
}

statement_list_t finish_lowered(checker_t *checker, lowered_list_t block)
{
    statement_list_t list = {0};
    finish_into(&(finisher_t){.checker = checker}, block, &list);
    return list;
}
