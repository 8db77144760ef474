/* The last phase turns checked lowered statements into the IR. Expressions get their precision,
 * constant conditions are decided, and assignments take the shape of their targets. */
#include "stencils/language/lowered.h"

static void finish_into(checker_t *checker, lowered_list_t statements, statement_list_t *list);

static statement_t start_statement(checker_t *checker, const lowered_t *lowered,
                                   statement_kind_t kind)
{
    return (statement_t){.kind = kind,
                         .at = lowered->node->at,
                         .stage = lowered->stage,
                         .target = lowered->target,
                         .source = lowered->source,
                         .region = domain_points(checker->domain, AXES_ALL)};
}

static void append(checker_t *checker, statement_list_t *list, statement_t statement)
{
    LIST_PUSH(&checker->program->arena, *list, statement);
}

static region_t region_along(const checker_t *checker, region_t region, axes_t axes)
{
    return region_intersect(region_project(region, axes), domain_points(checker->domain, axes));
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

/* The statement's value, one number, in constants and scalars only. A read such as z[k=0] of a
 * field z[k] is one number too; a reduction over one point, added to the list, fetches it. */
static const expr_t *finish_number(checker_t *checker, const lowered_t *lowered,
                                   statement_list_t *list)
{
    const expr_t *value = expr_compute(checker->pool, lowered->value, false);
    if (!reads_fields(checker, lowered->node->at, value))
        return value;
    statement_t fetch = start_statement(checker, lowered, STATEMENT_REDUCE);
    fetch.target = checker_add_scalar(checker, "value");
    fetch.value = value;
    fetch.reduction = REDUCE_MAXVAL;
    fetch.region = domain_points(checker->domain, 0);
    append(checker, list, fetch);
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
    return expr_substitute(checker->pool, value, NULL, NULL);
}

/* The values come from one index of i or j, and so from some blocks only. They are computed there,
 * into a temporary, and then spread to all the blocks that hold the target. */
static void finish_spread(checker_t *checker, const lowered_t *lowered, statement_t assignment,
                          axes_t axes, statement_list_t *list)
{
    field_t target = *checker_field(checker, lowered->target);
    field_t line = {.name = checker_format(checker, "%s_source", target.name),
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
        append(checker, list, keep);
    }
    append(checker, list, assignment);
    statement_t spread = start_statement(checker, lowered, STATEMENT_SPREAD);
    spread.source = assignment.target;
    spread.region = box;
    append(checker, list, spread);
}

/* A reduction along horizontal axes takes a field, so any other value is stored in a temporary. */
static void finish_line_reduction(checker_t *checker, const lowered_t *lowered,
                                  statement_list_t *list)
{
    axes_t axes = axes_plain(checker_field(checker, lowered->target)->axes) | lowered->axes;
    const expr_t *value = expr_compute(checker->pool, lowered->value, false);
    statement_t spread = start_statement(checker, lowered, STATEMENT_SPREAD);
    spread.region = region_along(checker, lowered->region, axes);
    spread.axes = lowered->axes;
    spread.reduction = lowered->reduction;
    spread.source = value->symbol;
    if (value->op != OP_READ || value->axes != axes || expr_is_shifted(value) ||
        field_passes_edge(checker->domain, checker_field(checker, value->symbol), value->offset,
                          spread.region)) {
        statement_t store = start_statement(checker, lowered, STATEMENT_ASSIGN);
        field_t terms = {.name = "terms", .axes = axes, .temporary = true};
        store.target = spread.source = checker_add_field(checker, store.at, terms);
        store.region = spread.region;
        store.value = value;
        append(checker, list, store);
    }
    append(checker, list, spread);
}

static void finish_assignment(checker_t *checker, const lowered_t *lowered, statement_list_t *list)
{
    const field_t *target = checker_field(checker, lowered->target);
    statement_t statement = start_statement(checker, lowered, STATEMENT_ASSIGN);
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

    axes_t own = axes_plain(target->axes) | (lowered->in_sweep ? AXES_K : 0);
    axes_t axes = own | statement.value->axes | (statement.mask ? statement.mask->axes : 0);
    statement.region = region_along(checker, lowered->region, own);
    if (axes == own)
        append(checker, list, statement);
    else
        finish_spread(checker, lowered, statement, axes, list);
}

/* An earlier point of the list may have changed the target, at this point or in another block. */
static void check_point_reads(checker_t *checker, const lowered_t *lowered)
{
    FOR_EACH (input, lowered->inputs) {
        const expr_t *read = *input;
        if (read->op == OP_READ && read->symbol == lowered->target &&
            (expr_is_shifted(read) || use_site_of(checker, read)->save_point))
            refuse_read(checker, lowered, read,
                        "listed points are assigned one after another, so '%s' can be read only at "
                        "the point itself, and not through a let. Copy it to a temp first",
                        checker_field(checker, read->symbol)->name);
    }
}

static void finish_points(checker_t *checker, const lowered_t *lowered, statement_list_t *list)
{
    statement_t statement = start_statement(checker, lowered, STATEMENT_POINTS);
    statement.stage =
        arena_format(&checker->program->arena, "%s at %s", statement.stage, lowered->points->name);
    statement.points = lowered->points;
    statement.series = lowered->series;
    statement.region = region_intersect(lowered->point_region, lowered->region);
    statement.target = lowered->series < 0 ? lowered->target : -1;
    statement.value = expr_compute(checker->pool, lowered->value, lowered->single);
    if (statement.target >= 0) {
        check_point_reads(checker, lowered);
        statement.value = expr_stored(checker->pool, statement.value,
                                      checker_field(checker, statement.target)->type);
    }
    append(checker, list, statement);
}

/* ---- Statements that hold others ---- */

static void finish_sweep(checker_t *checker, const lowered_t *lowered, statement_list_t *list)
{
    lowered_list_t parts[SWEEP_PARTS];
    int count = split_sweep(checker, lowered, parts);
    for (int n = 0; n < count; n++) {
        statement_t sweep = start_statement(checker, lowered, STATEMENT_SWEEP);
        sweep.backward = lowered->node->backward;
        finish_into(checker, parts[n], &sweep.body);
        if (sweep.body.count)
            append(checker, list, sweep);
    }
}

static void finish_branches(checker_t *checker, const lowered_t *lowered, statement_list_t *list)
{
    statement_t statement = start_statement(checker, lowered, STATEMENT_IF);
    statement.value = finish_number(checker, lowered, list);
    if (statement.value->op == OP_CONSTANT) {
        finish_into(checker, statement.value->value != 0 ? lowered->body : lowered->otherwise,
                    list);
    } else {
        finish_into(checker, lowered->body, &statement.body);
        finish_into(checker, lowered->otherwise, &statement.otherwise);
        if (statement.body.count || statement.otherwise.count)
            append(checker, list, statement);
    }
}

static void finish_loop(checker_t *checker, const lowered_t *lowered, statement_list_t *list)
{
    bool counts = lowered->kind == LOWERED_REPEAT;
    statement_t loop =
        start_statement(checker, lowered, counts ? STATEMENT_REPEAT : STATEMENT_WHILE);
    loop.count = lowered->count;
    finish_into(checker, lowered->prelude, &loop.prelude);
    loop.value = counts ? NULL : finish_number(checker, lowered, &loop.prelude);
    finish_into(checker, lowered->body, &loop.body);
    if (!counts || loop.body.count)
        append(checker, list, loop);
}

static void finish_simple(checker_t *checker, const lowered_t *lowered, statement_kind_t kind,
                          statement_list_t *list)
{
    statement_t statement = start_statement(checker, lowered, kind);
    if (kind == STATEMENT_SCALAR)
        statement.value = finish_number(checker, lowered, list);
    if (kind == STATEMENT_REDUCE) {
        statement.value = expr_compute(checker->pool, lowered->value, false);
        statement.reduction = lowered->reduction;
        statement.continues = lowered->continues;
    }
    if (kind == STATEMENT_REDUCE || kind == STATEMENT_CALL) {
        statement.call = lowered->call;
        statement.axes = lowered->axes;
        statement.region = region_along(checker, lowered->region, lowered->axes);
    }
    checker_spend(checker, statement.at, 1);
    append(checker, list, statement);
}

static void finish_into(checker_t *checker, lowered_list_t statements, statement_list_t *list)
{
    FOR_EACH (each, statements) {
        const lowered_t *lowered = *each;
        checker->caller = lowered->caller;
        if (lowered->points) {
            finish_points(checker, lowered, list);
            continue;
        }
        switch (lowered->kind) {
        case LOWERED_ASSIGN:
            (lowered->axes ? finish_line_reduction : finish_assignment)(checker, lowered, list);
            break;
        case LOWERED_SCALAR: finish_simple(checker, lowered, STATEMENT_SCALAR, list); break;
        case LOWERED_REDUCE: finish_simple(checker, lowered, STATEMENT_REDUCE, list); break;
        case LOWERED_SWAP: finish_simple(checker, lowered, STATEMENT_SWAP, list); break;
        case LOWERED_CALL: finish_simple(checker, lowered, STATEMENT_CALL, list); break;
        case LOWERED_SWEEP: finish_sweep(checker, lowered, list); break;
        case LOWERED_REPEAT:
        case LOWERED_WHILE: finish_loop(checker, lowered, list); break;
        case LOWERED_IF: finish_branches(checker, lowered, list); break;
        case LOWERED_MASKED:
        case LOWERED_SAVE_POINT:
            finish_into(checker, lowered->body, list);
            finish_into(checker, lowered->otherwise, list);
            break;
        }
    }
}

statement_list_t finish_lowered(checker_t *checker, lowered_list_t statements)
{
    statement_list_t list = {0};
    finish_into(checker, statements, &list);
    return list;
}
