/* A finding is a whole number: twice the place of the point in the order of work, plus 1 for a NaN.
 * From slowest to fastest, that order is the sweep or lone store, the level, the store within its
 * sweep, j and i. */
#include "stencils/debug/nan_check.h"

#include <math.h>

#include "stencils/access.h"
#include "stencils/connectivity.h"

static const char NAME[] = "watch"; /* of the added fields and scalars, in plans and traces */

/* The work on one section. */
typedef struct pass {
    program_t *program;
    arena_t scratch;
    int marks[AXES_SETS]; /* for each set of axes, the temporary for its findings, or 0 */

    /* Of the statements being written. */
    statement_list_t *list;
    bool marking[AXES_SETS]; /* that temporary is in use, and has yet to be reduced */
    const statement_t *latest;
} nan_pass_t;

/* ---- Expressions ---- */

static const expr_t *apply(nan_pass_t *pass, operation_t op, const expr_t *a, const expr_t *b)
{
    return expr_apply(&pass->program->pool, op, false, a, b, NULL);
}

static const expr_t *number(nan_pass_t *pass, double value)
{
    return expr_constant(&pass->program->pool, value);
}

static const expr_t *read_of(nan_pass_t *pass, int field)
{
    return expr_read(&pass->program->pool, field, &pass->program->fields.items[field]);
}

static const expr_t *is_finite(nan_pass_t *pass, const expr_t *value)
{
    return apply(pass, OP_LESS, apply(pass, OP_ABS, value, NULL), number(pass, INFINITY));
}

static bool is_real(const nan_pass_t *pass, int field)
{
    return pass->program->fields.items[field].type != SUNDOG_I32;
}

/* A saved input is only a copy, perhaps from another level, and its user may well test for NaN. */
static bool is_tested(const nan_pass_t *pass, int field)
{
    return is_real(pass, field) && !pass->program->fields.items[field].saved_input;
}

static const expr_t *and_finite(nan_pass_t *pass, const expr_t *condition, const expr_t *read)
{
    return is_real(pass, read->symbol) ? apply(pass, OP_AND, condition, is_finite(pass, read))
                                       : condition;
}

/* Whether an assignment takes effect at the point, and finds only finite values there. */
static const expr_t *starts_finite(nan_pass_t *pass, const statement_t *assignment)
{
    const expr_t *condition = assignment->mask ? assignment->mask : number(pass, 1);
    if (!pass->program->fields.items[assignment->target].temporary)
        condition = and_finite(pass, condition, read_of(pass, assignment->target));
    dag_t dag = dag_make(&pass->scratch, &pass->program->pool, &assignment->value, 1);
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op == OP_READ && !expr_is_sideways(read) && !read->looked_up &&
            (read->fixed_level || !read->offset[AXIS_K]))
            condition = and_finite(pass, condition, read);
    }
    arena_free(&pass->scratch);
    return condition;
}

static const expr_t *index_along(nan_pass_t *pass, axes_t axes, int axis)
{
    expr_pool_t *pool = &pass->program->pool;
    return axes_have(pool->domain->indirect, axis) ? expr_element(pool, axes_location(axes))
                                                   : expr_index(pool, axis);
}

/* A term of the latest store's places. It follows from the grid's sizes, so for kernels that are
 * compiled ahead of time it counts as a parameter, with a number above any of the program's. */
static const expr_t *size_term(nan_pass_t *pass, int term, double value)
{
    enum { FIRST_NUMBER = 1 << 27 };
    program_t *program = pass->program;
    int parameter =
        FIRST_NUMBER + (term < AXIS_K ? term : term + 2 * program->nan_check->stores.count);
    return expr_leaf(&program->pool,
                     (expr_t){.op = OP_CONSTANT,
                              .value = value,
                              .parameters = program->domain.resizable ? parameter : 0});
}

/* Twice the place of each point of the latest store. */
static const expr_t *place_of(nan_pass_t *pass)
{
    const nan_check_t *nan_check = pass->program->nan_check;
    const checked_store_t *store = &nan_check->stores.items[nan_check->stores.count - 1];
    const int *size = pass->program->domain.size;
    double plane = (double)size[AXIS_I] * size[AXIS_J];
    double strides[] = {1, size[AXIS_I], plane * store->peers};
    double start = plane * ((double)store->first_peer * size[AXIS_K] + nan_check->stores.count - 1 -
                            store->first_peer);
    if (store->backward) {
        start += strides[AXIS_K] * (size[AXIS_K] - 1);
        strides[AXIS_K] *= -1;
    }
    const expr_t *place = size_term(pass, AXIS_COUNT, 2 * start);
    for (int axis = AXIS_K; axis >= AXIS_I; axis--)
        if (axes_have(store->axes & ~(pass->program->domain.indirect & AXES_J), axis))
            place = apply(pass, OP_ADD, place,
                          apply(pass, OP_MULTIPLY, size_term(pass, axis, 2 * strides[axis]),
                                index_along(pass, store->axes, axis)));
    return place;
}

/* ---- Statements ---- */

static int add_temporary(nan_pass_t *pass, axes_t axes)
{
    program_t *program = pass->program;
    LIST_PUSH(&program->arena, program->fields, {.name = NAME, .axes = axes, .temporary = true});
    return program->fields.count - 1;
}

/* A statement that covers the whole of some axes, and is shown as part of the latest one. */
static statement_t make_statement(const nan_pass_t *pass, statement_kind_t kind, int target,
                                  const expr_t *value, axes_t axes)
{
    return (statement_t){.kind = kind,
                         .at = pass->latest->at,
                         .stage = pass->latest->stage,
                         .target = target,
                         .value = value,
                         .region = domain_points(&pass->program->domain, axes)};
}

static void append(nan_pass_t *pass, statement_t statement)
{
    LIST_PUSH(&pass->program->arena, *pass->list, statement);
}

/* The temporary for the findings of stores to a field, which this clears before its first use. */
static int marks_for(nan_pass_t *pass, int field)
{
    axes_t axes = pass->program->fields.items[field].axes;
    if (!pass->marks[axes])
        pass->marks[axes] = add_temporary(pass, axes);
    if (!pass->marking[axes])
        append(pass, make_statement(pass, STATEMENT_ASSIGN, pass->marks[axes],
                                    number(pass, INFINITY), axes));
    pass->marking[axes] = true;
    return pass->marks[axes];
}

/* The statement that marks the points of `region` where `condition` holds and `value` is not
 * finite. */
static statement_t mark(nan_pass_t *pass, checked_store_t store, int marks, region_t region,
                        const expr_t *condition, const expr_t *value)
{
    program_t *program = pass->program;
    LIST_PUSH(&program->arena, program->nan_check->stores, store);
    const expr_t *fails =
        apply(pass, OP_AND, condition, apply(pass, OP_NOT, is_finite(pass, value), NULL));
    const expr_t *finding = apply(pass, OP_ADD, place_of(pass), apply(pass, OP_ISNAN, value, NULL));
    const expr_t *old = read_of(pass, marks);
    statement_t statement = make_statement(
        pass, STATEMENT_ASSIGN, marks,
        expr_select(&program->pool, fails, apply(pass, OP_MIN, old, finding), old), 0);
    statement.region = region;
    return statement;
}

static checked_store_t lone_store(const nan_pass_t *pass, int field)
{
    return (checked_store_t){.statement = pass->latest,
                             .field = field,
                             .axes = pass->program->fields.items[field].axes,
                             .first_peer = pass->program->nan_check->stores.count,
                             .peers = 1};
}

/* `next` is the statement after it, or NULL. */
static void instrument_assignment(nan_pass_t *pass, const statement_t *assignment,
                                  const statement_t *next)
{
    if (is_tested(pass, assignment->target)) {
        checked_store_t store = lone_store(pass, assignment->target);
        if (next && next->kind == STATEMENT_SPREAD && next->source == store.field)
            store.field = next->target; /* the one that the user knows */
        int marks = marks_for(pass, assignment->target);
        append(pass, mark(pass, store, marks, assignment->region, starts_finite(pass, assignment),
                          assignment->value));
    }
    append(pass, *assignment);
}

static void instrument_sweep(nan_pass_t *pass, const statement_t *sweep)
{
    program_t *program = pass->program;
    int first_peer = program->nan_check->stores.count, peers = 0;
    FOR_EACH (assignment, sweep->body)
        peers += is_tested(pass, assignment->target);
    statement_t instrumented = *sweep;
    instrumented.body = (statement_list_t){0};
    FOR_EACH (assignment, sweep->body) {
        int target = assignment->target;
        pass->latest = assignment;
        if (is_tested(pass, target)) {
            axes_t axes = axes_plain(program->fields.items[target].axes) | AXES_K;
            checked_store_t store = {assignment, target, axes, first_peer, peers, sweep->backward};
            int marks = marks_for(pass, target);
            LIST_PUSH(&program->arena, instrumented.body,
                      mark(pass, store, marks, assignment->region, starts_finite(pass, assignment),
                           assignment->value));
        }
        LIST_PUSH(&program->arena, instrumented.body, *assignment);
    }
    append(pass, instrumented);
}

/* Keeps where `started_finite` holds in the statement's region, and adds the test that will read
 * that once the statement has stored the field. */
static void test_afterwards(nan_pass_t *pass, const statement_t *statement, int target,
                            const expr_t *started_finite, statement_list_t *tests)
{
    axes_t axes = pass->program->fields.items[target].axes;
    statement_t keep =
        make_statement(pass, STATEMENT_ASSIGN, add_temporary(pass, axes), started_finite, axes);
    FOR_EACH_AXIS (axis, axes & AXES_ALL)
        keep.region.along[axis] = region_hull(statement->region, statement->region).along[axis];
    append(pass, keep);
    int marks = marks_for(pass, target);
    LIST_PUSH(&pass->program->arena, *tests,
              mark(pass, lone_store(pass, target), marks, keep.region, read_of(pass, keep.target),
                   read_of(pass, target)));
}

/* A field on cells has none at the last face. */
static bool has_value_at_each_point(const program_t *program, int field, int target)
{
    axes_t axes = program->fields.items[field].axes, wanted = program->fields.items[target].axes;
    return !(axes_plain(axes) & ~wanted) &&
           region_covers(domain_points(&program->domain, axes),
                         region_project(domain_points(&program->domain, wanted), axes));
}

/* What a hand-written stage or a point statement stores is known only afterwards. */
static void instrument_afterwards(nan_pass_t *pass, const statement_t *statement)
{
    program_t *program = pass->program;
    accesses_t accesses = statement_accesses(&program->arena, &program->pool, statement);
    int_list_t had_values = accesses.reads;
    FOR_EACH (field, accesses.writes)
        if (!program->fields.items[*field].temporary)
            list_include(&program->arena, &had_values, *field);
    statement_list_t tests = {0};
    FOR_EACH (target, accesses.writes) {
        if (!is_real(pass, *target))
            continue;
        const expr_t *condition = number(pass, 1);
        FOR_EACH (field, had_values)
            if (has_value_at_each_point(program, *field, *target))
                condition = and_finite(pass, condition, read_of(pass, *field));
        test_afterwards(pass, statement, *target, condition, &tests);
    }
    append(pass, *statement);
    FOR_EACH (test, tests)
        append(pass, *test);
}

static const expr_t *found_nothing(nan_pass_t *pass)
{
    program_t *program = pass->program;
    return apply(pass, OP_EQUAL, expr_scalar(&program->pool, program->nan_check->finding),
                 number(pass, INFINITY));
}

static void keep_if_first(nan_pass_t *pass, int scalar, const expr_t *value)
{
    expr_pool_t *pool = &pass->program->pool;
    append(pass, make_statement(
                     pass, STATEMENT_SCALAR, scalar,
                     expr_select(pool, found_nothing(pass), value, expr_scalar(pool, scalar)), 0));
}

/* Reduces the findings so far, and keeps the first. This is due before each branch or loop, since
 * places follow the order of the text, which is that of time only in straight-line code. */
static void reduce_findings(nan_pass_t *pass)
{
    program_t *program = pass->program;
    const expr_t *lowest = NULL;
    for (axes_t axes = 0; axes < AXES_SETS; axes++) {
        if (!pass->marking[axes])
            continue;
        pass->marking[axes] = false;
        statement_t reduce =
            make_statement(pass, STATEMENT_REDUCE, program_add_scalar(program, NAME, 0),
                           read_of(pass, pass->marks[axes]), axes);
        reduce.reduction = REDUCE_MINVAL;
        reduce.axes = axes;
        append(pass, reduce);
        const expr_t *result = expr_scalar(&program->pool, reduce.target);
        lowest = lowest ? apply(pass, OP_MIN, lowest, result) : result;
    }
    if (!lowest)
        return;
    keep_if_first(pass, program->nan_check->step, expr_scalar(&program->pool, SCALAR_STEP_NUMBER));
    keep_if_first(pass, program->nan_check->finding, lowest);
}

static statement_list_t instrument_list(nan_pass_t *pass, statement_list_t statements);

static void instrument_control(nan_pass_t *pass, const statement_t *statement)
{
    reduce_findings(pass);
    statement_t instrumented = *statement;
    instrumented.prelude = instrument_list(pass, statement->prelude);
    instrumented.body = instrument_list(pass, statement->body);
    instrumented.otherwise = instrument_list(pass, statement->otherwise);
    /* After a NaN, a loop may never meet its condition. */
    if (statement->kind == STATEMENT_WHILE)
        instrumented.value = apply(pass, OP_AND, found_nothing(pass), statement->value);
    append(pass, instrumented);
}

static statement_list_t instrument_list(nan_pass_t *pass, statement_list_t statements)
{
    statement_list_t instrumented = {0}, *outer = pass->list;
    pass->list = &instrumented;
    for (int n = 0; n < statements.count; n++) {
        const statement_t *statement = pass->latest = &statements.items[n];
        switch (statement->kind) {
        case STATEMENT_ASSIGN:
            instrument_assignment(pass, statement, n + 1 < statements.count ? statement + 1 : NULL);
            break;
        case STATEMENT_SWEEP: instrument_sweep(pass, statement); break;
        case STATEMENT_CALL:
        case STATEMENT_POINTS: instrument_afterwards(pass, statement); break;
        case STATEMENT_REPEAT:
        case STATEMENT_WHILE:
        case STATEMENT_IF: instrument_control(pass, statement); break;
        default: append(pass, *statement); break;
        }
    }
    reduce_findings(pass);
    pass->list = outer;
    return instrumented;
}

bool nan_check_add(program_t *program)
{
    nan_check_t *nan_check = program->nan_check;
    nan_check->finding = program_add_scalar(program, NAME, INFINITY);
    nan_check->step = program_add_scalar(program, NAME, 0);
    for (int section = SECTION_INIT; section <= SECTION_STEP; section++) {
        nan_pass_t pass = {.program = program};
        program->sections[section] = instrument_list(&pass, program->sections[section]);
    }
    double points = (double)region_count(domain_points(&program->domain, AXES_ALL));
    return points * nan_check->stores.count <= 0x1p52 ||
           fail("the program is too large for the NaN check: its assignments times the points of "
                "its grid come to more than 2^52");
}

bool nan_check_report(const program_t *program, double finding, double step)
{
    if (isinf(finding))
        return true;
    const int *size = program->domain.size;
    int64_t place = (int64_t)finding / 2, plane = place / size[AXIS_I] / size[AXIS_J];
    const checked_store_t *stores = program->nan_check->stores.items;
    const checked_store_t *store = &stores[stores[plane / size[AXIS_K]].first_peer];
    plane -= (int64_t)store->first_peer * size[AXIS_K];
    int64_t level = plane / store->peers;
    int point[] = {(int)(place % size[AXIS_I]), (int)(place / size[AXIS_I] % size[AXIS_J]),
                   (int)(store->backward ? size[AXIS_K] - 1 - level : level)};
    store += plane % store->peers;

    arena_t arena = {0};
    text_t indices = {.arena = &arena};
    domain_name_point(&indices, &program->domain, store->axes, point, true);
    const statement_t *statement = store->statement;
    fail_at(statement->at, "in step %.0f, '%s' stores %s in '%s' at %s", step,
            statement_stage(statement), (int64_t)finding % 2 ? "NaN" : "an infinity",
            program->fields.items[store->field].name, text_string(&indices));
    arena_free(&arena);
    return false;
}
