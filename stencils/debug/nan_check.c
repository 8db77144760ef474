/* A finding is a whole number: twice the place of the point in the order of work, plus 1 for a NaN.
 * From slowest to fastest, that order is the sweep or lone store, the level, the store within its
 * sweep, j and i. */
#include "stencils/debug/nan_check.h"

#include <math.h>

#include "stencils/access.h"
#include "stencils/connectivity.h"
#include "stencils/dag.h"

/* The work on one section. */
typedef struct watcher {
    program_t *program;
    arena_t scratch;
    int marks[AXES_SETS]; /* the temporary for the stores with each set of axes, or -1 */

    /* Of the statements being written. */
    statement_list_t *list;
    bool marking[AXES_SETS]; /* that temporary is in use, and has yet to be reduced */
    const statement_t *latest;
} watcher_t;

/* ---- Expressions ---- */

static const expr_t *apply(watcher_t *watcher, operation_t op, const expr_t *a, const expr_t *b)
{
    return expr_apply(&watcher->program->pool, op, false, a, b, NULL);
}

static const expr_t *number(watcher_t *watcher, double value)
{
    return expr_constant(&watcher->program->pool, value);
}

static const expr_t *read_of(watcher_t *watcher, int field)
{
    return expr_read(&watcher->program->pool, field, &watcher->program->fields.items[field]);
}

static const expr_t *is_finite(watcher_t *watcher, const expr_t *value)
{
    return apply(watcher, OP_LESS, apply(watcher, OP_ABS, value, NULL), number(watcher, INFINITY));
}

static bool is_real(const watcher_t *watcher, int field)
{
    return watcher->program->fields.items[field].type != SUNDOG_I32;
}

/* A snapshot only copies, perhaps from another level, and its user may well guard against NaN. */
static bool is_tested(const watcher_t *watcher, int field)
{
    return is_real(watcher, field) && !watcher->program->fields.items[field].saved_input;
}

static const expr_t *and_finite(watcher_t *watcher, const expr_t *condition, const expr_t *read)
{
    return is_real(watcher, read->symbol)
               ? apply(watcher, OP_AND, condition, is_finite(watcher, read))
               : condition;
}

/* Whether an assignment takes effect at the point, and finds only finite values there. */
static const expr_t *starts_finite(watcher_t *watcher, const statement_t *assignment)
{
    const expr_t *condition = assignment->mask ? assignment->mask : number(watcher, 1);
    if (!watcher->program->fields.items[assignment->target].temporary)
        condition = and_finite(watcher, condition, read_of(watcher, assignment->target));
    dag_t dag = dag_make(&watcher->scratch, &watcher->program->pool, &assignment->value, 1);
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        if (read->op == OP_READ && !expr_is_sideways(read) && !read->looked_up &&
            (read->fixed_level || !read->offset[AXIS_K]))
            condition = and_finite(watcher, condition, read);
    }
    arena_free(&watcher->scratch);
    return condition;
}

static const expr_t *index_along(watcher_t *watcher, axes_t axes, int axis)
{
    expr_pool_t *pool = &watcher->program->pool;
    return axes_have(pool->domain->indirect, axis) ? expr_element(pool, axes_location(axes))
                                                   : expr_index(pool, axis);
}

/* A term of the latest store's places. It follows from the grid's sizes, so for kernels that are
 * compiled ahead of time it counts as a parameter, with a number above any of the program's. */
static const expr_t *size_term(watcher_t *watcher, int term, double value)
{
    enum { FIRST_NUMBER = 1 << 27 };
    program_t *program = watcher->program;
    int parameter =
        FIRST_NUMBER + (term < AXIS_K ? term : term + 2 * program->nan_check->stores.count);
    return expr_leaf(&program->pool,
                     (expr_t){.op = OP_CONSTANT,
                              .value = value,
                              .parameters = program->domain.resizable ? parameter : 0});
}

/* Twice the place of each point of the latest store. */
static const expr_t *place_of(watcher_t *watcher)
{
    const nan_check_t *nan_check = watcher->program->nan_check;
    const checked_store_t *store = &nan_check->stores.items[nan_check->stores.count - 1];
    const int *size = watcher->program->domain.size;
    double plane = (double)size[AXIS_I] * size[AXIS_J];
    double strides[] = {1, size[AXIS_I], plane * store->peers};
    double start = plane * ((double)store->first_peer * size[AXIS_K] + nan_check->stores.count - 1 -
                            store->first_peer);
    if (store->backward) {
        start += strides[AXIS_K] * (size[AXIS_K] - 1);
        strides[AXIS_K] *= -1;
    }
    const expr_t *place = size_term(watcher, AXIS_COUNT, 2 * start);
    for (int axis = AXIS_K; axis >= AXIS_I; axis--)
        if (axes_have(store->axes & ~(watcher->program->domain.indirect & AXES_J), axis))
            place = apply(watcher, OP_ADD, place,
                          apply(watcher, OP_MULTIPLY, size_term(watcher, axis, 2 * strides[axis]),
                                index_along(watcher, store->axes, axis)));
    return place;
}

/* ---- Statements ---- */

static int add_temporary(watcher_t *watcher, axes_t axes)
{
    program_t *program = watcher->program;
    LIST_PUSH(&program->arena, program->fields, {.name = "watch", .axes = axes, .temporary = true});
    return program->fields.count - 1;
}

static int add_scalar(program_t *program, double first_value)
{
    LIST_PUSH(&program->arena, program->scalars, {.name = "watch", .first_value = first_value});
    return program->scalars.count - 1;
}

/* One that covers the whole of some axes, and is shown as part of the latest statement. */
static statement_t make(const watcher_t *watcher, statement_kind_t kind, int target,
                        const expr_t *value, axes_t axes)
{
    return (statement_t){.kind = kind,
                         .at = watcher->latest->at,
                         .stage = watcher->latest->stage,
                         .target = target,
                         .value = value,
                         .region = domain_points(&watcher->program->domain, axes)};
}

static void append(watcher_t *watcher, statement_t statement)
{
    LIST_PUSH(&watcher->program->arena, *watcher->list, statement);
}

/* The temporary for the findings of stores to a field, which this clears before its first use. */
static int marks_for(watcher_t *watcher, int field)
{
    axes_t axes = watcher->program->fields.items[field].axes;
    if (watcher->marks[axes] < 0)
        watcher->marks[axes] = add_temporary(watcher, axes);
    if (!watcher->marking[axes])
        append(watcher, make(watcher, STATEMENT_ASSIGN, watcher->marks[axes],
                             number(watcher, INFINITY), axes));
    watcher->marking[axes] = true;
    return watcher->marks[axes];
}

/* The statement that marks the points of `region` where `condition` holds and `value` is not
 * finite. */
static statement_t mark(watcher_t *watcher, checked_store_t store, int marks, region_t region,
                        const expr_t *condition, const expr_t *value)
{
    program_t *program = watcher->program;
    LIST_PUSH(&program->arena, program->nan_check->stores, store);
    const expr_t *fails =
        apply(watcher, OP_AND, condition, apply(watcher, OP_NOT, is_finite(watcher, value), NULL));
    const expr_t *finding =
        apply(watcher, OP_ADD, place_of(watcher), apply(watcher, OP_ISNAN, value, NULL));
    const expr_t *old = read_of(watcher, marks);
    statement_t statement =
        make(watcher, STATEMENT_ASSIGN, marks,
             expr_select(&program->pool, fails, apply(watcher, OP_MIN, old, finding), old), 0);
    statement.region = region;
    return statement;
}

static checked_store_t lone_store(const watcher_t *watcher, int field)
{
    return (checked_store_t){.statement = watcher->latest,
                             .field = field,
                             .axes = watcher->program->fields.items[field].axes,
                             .first_peer = watcher->program->nan_check->stores.count,
                             .peers = 1};
}

/* `next` is the statement after it, or NULL. */
static void watch_assignment(watcher_t *watcher, const statement_t *assignment,
                             const statement_t *next)
{
    if (is_tested(watcher, assignment->target)) {
        checked_store_t store = lone_store(watcher, assignment->target);
        if (next && next->kind == STATEMENT_SPREAD && next->source == store.field)
            store.field = next->target; /* the one that the user knows */
        int marks = marks_for(watcher, assignment->target);
        append(watcher, mark(watcher, store, marks, assignment->region,
                             starts_finite(watcher, assignment), assignment->value));
    }
    append(watcher, *assignment);
}

static void watch_sweep(watcher_t *watcher, const statement_t *sweep)
{
    program_t *program = watcher->program;
    int first_peer = program->nan_check->stores.count, peers = 0;
    FOR_EACH (assignment, sweep->body)
        peers += is_tested(watcher, assignment->target);
    statement_t watched = *sweep;
    watched.body = (statement_list_t){0};
    FOR_EACH (assignment, sweep->body) {
        int target = assignment->target;
        watcher->latest = assignment;
        if (is_tested(watcher, target)) {
            axes_t axes = program->fields.items[target].axes | AXES_K;
            checked_store_t store = {assignment, target, axes, first_peer, peers, sweep->backward};
            int marks = marks_for(watcher, target);
            LIST_PUSH(&program->arena, watched.body,
                      mark(watcher, store, marks, assignment->region,
                           starts_finite(watcher, assignment), assignment->value));
        }
        LIST_PUSH(&program->arena, watched.body, *assignment);
    }
    append(watcher, watched);
}

/* Keeps where `started_finite` holds in the statement's region, and adds the test that will read
 * that once the statement has stored the field. */
static void test_afterwards(watcher_t *watcher, const statement_t *statement, int target,
                            const expr_t *started_finite, statement_list_t *tests)
{
    axes_t axes = watcher->program->fields.items[target].axes;
    statement_t keep =
        make(watcher, STATEMENT_ASSIGN, add_temporary(watcher, axes), started_finite, axes);
    FOR_EACH_AXIS (axis, axes & AXES_ALL)
        keep.region.along[axis] = region_hull(statement->region, statement->region).along[axis];
    append(watcher, keep);
    int marks = marks_for(watcher, target);
    LIST_PUSH(&watcher->program->arena, *tests,
              mark(watcher, lone_store(watcher, target), marks, keep.region,
                   read_of(watcher, keep.target), read_of(watcher, target)));
}

/* What a hand-written stage or a point statement stores is known only afterwards. */
static void watch_afterwards(watcher_t *watcher, const statement_t *statement)
{
    program_t *program = watcher->program;
    accesses_t accesses = statement_accesses(&program->arena, &program->pool, statement);
    int_list_t had_values = accesses.reads;
    FOR_EACH (field, accesses.writes)
        if (!program->fields.items[*field].temporary)
            list_include(&program->arena, &had_values, *field);
    statement_list_t tests = {0};
    FOR_EACH (target, accesses.writes) {
        if (!is_real(watcher, *target))
            continue;
        const expr_t *condition = number(watcher, 1);
        FOR_EACH (field, had_values)
            if (!(program->fields.items[*field].axes & ~program->fields.items[*target].axes))
                condition = and_finite(watcher, condition, read_of(watcher, *field));
        test_afterwards(watcher, statement, *target, condition, &tests);
    }
    append(watcher, *statement);
    FOR_EACH (test, tests)
        append(watcher, *test);
}

static const expr_t *found_nothing(watcher_t *watcher)
{
    program_t *program = watcher->program;
    return apply(watcher, OP_EQUAL, expr_scalar(&program->pool, program->nan_check->finding),
                 number(watcher, INFINITY));
}

static void keep_if_first(watcher_t *watcher, int scalar, const expr_t *value)
{
    expr_pool_t *pool = &watcher->program->pool;
    append(watcher,
           make(watcher, STATEMENT_SCALAR, scalar,
                expr_select(pool, found_nothing(watcher), value, expr_scalar(pool, scalar)), 0));
}

/* Places follow the order of the text, which is that of time only between two branches or loops. */
static void take_stock(watcher_t *watcher)
{
    program_t *program = watcher->program;
    const expr_t *lowest = NULL;
    for (axes_t axes = 0; axes < AXES_SETS; axes++) {
        if (!watcher->marking[axes])
            continue;
        watcher->marking[axes] = false;
        statement_t reduce = make(watcher, STATEMENT_REDUCE, add_scalar(program, 0),
                                  read_of(watcher, watcher->marks[axes]), axes);
        reduce.reduction = REDUCE_MINVAL;
        reduce.axes = axes;
        append(watcher, reduce);
        const expr_t *result = expr_scalar(&program->pool, reduce.target);
        lowest = lowest ? apply(watcher, OP_MIN, lowest, result) : result;
    }
    if (!lowest)
        return;
    keep_if_first(watcher, program->nan_check->step,
                  expr_scalar(&program->pool, SCALAR_STEP_NUMBER));
    keep_if_first(watcher, program->nan_check->finding, lowest);
}

static statement_list_t watch_list(watcher_t *watcher, statement_list_t statements);

static void watch_control(watcher_t *watcher, const statement_t *statement)
{
    take_stock(watcher);
    statement_t watched = *statement;
    watched.prelude = watch_list(watcher, statement->prelude);
    watched.body = watch_list(watcher, statement->body);
    watched.otherwise = watch_list(watcher, statement->otherwise);
    /* After a NaN, a loop may never meet its condition. */
    if (statement->kind == STATEMENT_WHILE)
        watched.value = apply(watcher, OP_AND, found_nothing(watcher), statement->value);
    append(watcher, watched);
}

static statement_list_t watch_list(watcher_t *watcher, statement_list_t statements)
{
    statement_list_t watched = {0}, *outer = watcher->list;
    watcher->list = &watched;
    for (int n = 0; n < statements.count; n++) {
        const statement_t *statement = watcher->latest = &statements.items[n];
        switch (statement->kind) {
        case STATEMENT_ASSIGN:
            watch_assignment(watcher, statement, n + 1 < statements.count ? statement + 1 : NULL);
            break;
        case STATEMENT_SWEEP: watch_sweep(watcher, statement); break;
        case STATEMENT_CALL:
        case STATEMENT_POINTS: watch_afterwards(watcher, statement); break;
        case STATEMENT_REPEAT:
        case STATEMENT_WHILE:
        case STATEMENT_IF: watch_control(watcher, statement); break;
        default: append(watcher, *statement); break;
        }
    }
    take_stock(watcher);
    watcher->list = outer;
    return watched;
}

bool nan_check_add(program_t *program)
{
    nan_check_t *nan_check = program->nan_check;
    nan_check->finding = add_scalar(program, INFINITY);
    nan_check->step = add_scalar(program, 0);
    for (int section = SECTION_INIT; section <= SECTION_STEP; section++) {
        watcher_t watcher = {.program = program};
        for (axes_t axes = 0; axes < AXES_SETS; axes++)
            watcher.marks[axes] = -1;
        program->sections[section] = watch_list(&watcher, program->sections[section]);
    }
    double points = (double)region_count(domain_points(&program->domain, AXES_ALL));
    return points * nan_check->stores.count <= 0x1p52 ||
           fail("the program is too large to watch for NaN: its assignments times the points of "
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
