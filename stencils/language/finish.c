/* Turning checked drafts into the program's statements: expressions get their precision, constant
 * conditions are decided, and assignments take the shape of their targets. */
#include <string.h>

#include "stencils/language/checker.h"
#include "stencils/language/points.h"

typedef struct finisher {
    checker_t *checker;
    const char *stage; /* the program's copy of the latest stage's name */
} finisher_t;

static void finish_into(finisher_t *finisher, draft_list_t drafts, statement_list_t *list);

static statement_t start_statement(finisher_t *finisher, const draft_t *draft,
                                   statement_kind_t kind)
{
    checker_t *checker = finisher->checker;
    if (!finisher->stage || strcmp(finisher->stage, draft->stage) != 0)
        finisher->stage = arena_format(&checker->program->arena, "%s", draft->stage);
    return (statement_t){.kind = kind,
                         .at = draft->node->at,
                         .stage = finisher->stage,
                         .target = draft->target,
                         .source = draft->source,
                         .region = region_whole(checker->grid, AXES_ALL)};
}

static void append(const finisher_t *finisher, statement_list_t *list, statement_t statement)
{
    LIST_PUSH(&finisher->checker->program->arena, *list, statement);
}

static region_t region_along(const checker_t *checker, region_t region, axes_t axes)
{
    return region_intersect(region_project(region, axes), region_whole(checker->grid, axes));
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
static const expr_t *finish_number(finisher_t *finisher, const draft_t *draft,
                                   statement_list_t *list)
{
    checker_t *checker = finisher->checker;
    const expr_t *value = expr_compute(checker->pool, draft->value, false);
    if (!reads_fields(checker, draft->node->at, value))
        return value;
    statement_t fetch = start_statement(finisher, draft, STATEMENT_REDUCE);
    fetch.target = checker_add_scalar(checker, "value");
    fetch.value = value;
    fetch.reduction = REDUCE_MAXVAL;
    fetch.region = region_whole(checker->grid, 0);
    append(finisher, list, fetch);
    return expr_scalar(checker->pool, fetch.target);
}

/* ---- Assignments ---- */

/* The value or the mask of an assignment, at the one level if the target has no k. */
static const expr_t *compute_for_target(checker_t *checker, const draft_t *draft,
                                        const expr_t *written, bool single)
{
    const expr_t *value = expr_compute(checker->pool, written, single);
    if (draft->in_sweep || axes_have(checker_field(checker, draft->target)->axes, AXIS_K) ||
        !axes_have(value->axes, AXIS_K))
        return value;
    value = expr_at_level(checker->pool, value, draft->region.along[AXIS_K].begin);
    return expr_substitute(checker->pool, value, same_leaf, NULL);
}

/* The values come from one index of i or j, and so from some blocks only. They are computed there,
 * into a temporary, and then spread to all the blocks that hold the target. */
static void finish_spread(finisher_t *finisher, const draft_t *draft, statement_t assignment,
                          axes_t axes, statement_list_t *list)
{
    checker_t *checker = finisher->checker;
    field_t target = *checker_field(checker, draft->target);
    field_t line = {.name = arena_format(&checker->arena, "%s_source", target.name),
                    .type = target.type,
                    .axes = axes,
                    .temporary = true};
    assignment.target = checker_add_field(checker, assignment.at, line);
    assignment.region = region_along(checker, draft->region, axes);
    box_t box = region_hull(assignment.region, assignment.region);

    if (assignment.mask || !region_covers(assignment.region, box)) {
        statement_t keep = assignment;
        keep.region = box;
        keep.mask = NULL;
        keep.value = expr_read(checker->pool, draft->target, &target);
        append(finisher, list, keep);
    }
    append(finisher, list, assignment);
    statement_t spread = start_statement(finisher, draft, STATEMENT_SPREAD);
    spread.source = assignment.target;
    spread.region = box;
    append(finisher, list, spread);
}

static void finish_assignment(finisher_t *finisher, const draft_t *draft, statement_list_t *list)
{
    checker_t *checker = finisher->checker;
    const field_t *target = checker_field(checker, draft->target);
    statement_t statement = start_statement(finisher, draft, STATEMENT_ASSIGN);
    const expr_t *value = compute_for_target(checker, draft, draft->value, draft->single);
    statement.value = expr_stored(checker->pool, value, target->type);
    statement.mask = draft->mask ? compute_for_target(checker, draft, draft->mask, false) : NULL;
    checker_spend(checker, statement.at, 1);
    if (statement.mask && statement.mask->op == OP_CONSTANT) {
        if (statement.mask->value == 0)
            return;
        statement.mask = NULL;
    }

    axes_t own = target->axes | (draft->in_sweep ? AXES_K : 0);
    axes_t axes = own | statement.value->axes | (statement.mask ? statement.mask->axes : 0);
    statement.region = region_along(checker, draft->region, own);
    if (axes == own)
        append(finisher, list, statement);
    else
        finish_spread(finisher, draft, statement, axes, list);
}

/* ---- Statements that hold others ---- */

static void finish_sweep(finisher_t *finisher, const draft_t *draft, statement_list_t *list)
{
    draft_list_t parts[4];
    int count = split_sweep(finisher->checker, draft, parts);
    for (int n = 0; n < count; n++) {
        statement_t sweep = start_statement(finisher, draft, STATEMENT_SWEEP);
        sweep.backward = draft->node->backward;
        finish_into(finisher, parts[n], &sweep.body);
        if (sweep.body.count)
            append(finisher, list, sweep);
    }
}

static void finish_branches(finisher_t *finisher, const draft_t *draft, statement_list_t *list)
{
    statement_t statement = start_statement(finisher, draft, STATEMENT_IF);
    statement.value = finish_number(finisher, draft, list);
    if (statement.value->op == OP_CONSTANT) {
        finish_into(finisher, statement.value->value != 0 ? draft->body : draft->otherwise, list);
    } else {
        finish_into(finisher, draft->body, &statement.body);
        finish_into(finisher, draft->otherwise, &statement.otherwise);
        if (statement.body.count || statement.otherwise.count)
            append(finisher, list, statement);
    }
}

static void finish_loop(finisher_t *finisher, const draft_t *draft, statement_list_t *list)
{
    bool counts = draft->kind == DRAFT_REPEAT;
    statement_t loop =
        start_statement(finisher, draft, counts ? STATEMENT_REPEAT : STATEMENT_WHILE);
    loop.count = draft->count;
    finish_into(finisher, draft->prelude, &loop.prelude);
    loop.value = counts ? NULL : finish_number(finisher, draft, &loop.prelude);
    finish_into(finisher, draft->body, &loop.body);
    if (!counts || loop.body.count)
        append(finisher, list, loop);
}

static void finish_simple(finisher_t *finisher, const draft_t *draft, statement_kind_t kind,
                          statement_list_t *list)
{
    statement_t statement = start_statement(finisher, draft, kind);
    if (kind == STATEMENT_SCALAR)
        statement.value = finish_number(finisher, draft, list);
    if (kind == STATEMENT_REDUCE) {
        statement.value = expr_compute(finisher->checker->pool, draft->value, false);
        statement.reduction = draft->reduction;
        statement.continues = draft->continues;
        statement.axes = draft->axes;
        statement.region = region_along(finisher->checker, draft->region, statement.axes);
    }
    if (kind == STATEMENT_CALL) {
        statement.call = draft->call;
        statement.axes = draft->axes;
        statement.region = region_along(finisher->checker, draft->region, draft->axes);
    }
    checker_spend(finisher->checker, statement.at, 1);
    append(finisher, list, statement);
}

static void finish_into(finisher_t *finisher, draft_list_t drafts, statement_list_t *list)
{
    FOR_EACH (each, drafts) {
        const draft_t *draft = *each;
        finisher->checker->site = draft->site;
        if (draft->call.visit) {
            append(finisher, list,
                   finish_visit(finisher->checker, draft,
                                start_statement(finisher, draft, STATEMENT_CALL)));
            continue;
        }
        switch (draft->kind) {
        case DRAFT_ASSIGN: finish_assignment(finisher, draft, list); break;
        case DRAFT_SCALAR: finish_simple(finisher, draft, STATEMENT_SCALAR, list); break;
        case DRAFT_REDUCE: finish_simple(finisher, draft, STATEMENT_REDUCE, list); break;
        case DRAFT_SWAP: finish_simple(finisher, draft, STATEMENT_SWAP, list); break;
        case DRAFT_CALL: finish_simple(finisher, draft, STATEMENT_CALL, list); break;
        case DRAFT_SWEEP: finish_sweep(finisher, draft, list); break;
        case DRAFT_REPEAT:
        case DRAFT_WHILE: finish_loop(finisher, draft, list); break;
        case DRAFT_IF: finish_branches(finisher, draft, list); break;
        case DRAFT_MASKED:
        case DRAFT_MOMENT:
            finish_into(finisher, draft->body, list);
            finish_into(finisher, draft->otherwise, list);
            break;
        }
    }
}

statement_list_t finish_drafts(checker_t *checker, draft_list_t drafts)
{
    statement_list_t list = {0};
    finish_into(&(finisher_t){.checker = checker}, drafts, &list);
    return list;
}
