#include "stencils/statistics.h"

#include <math.h>
#include <string.h>

#include "stencils/access.h"
#include "stencils/state.h"

typedef struct builder {
    program_t *program;
    gathering_t *gathering;
    arena_t scratch;
    location_t at;
    statement_list_t step; /* as it was before this gathering */
    state_t state;         /* of that step */
    int field_count;       /* at that time */
    int *renamed;          /* for each scalar of a report, its copy in the step; or 0 */
} builder_t;

const char *statistic_name(sundog_statistic statistic)
{
    return statistic == SUNDOG_MEAN ? "mean" : statistic == SUNDOG_MIN ? "min" : "max";
}

const gathering_t *statistics_find(const program_t *program, const char *name)
{
    FOR_EACH (gathering, program->gatherings)
        if (strcmp((*gathering)->name, name) == 0)
            return *gathering;
    return NULL;
}

/* ---- Where values may be missing ---- */

static bool handles_nan(arena_t *arena, program_t *program, const statement_t *statement)
{
    dag_t dag = statement_dag(arena, &program->pool, statement);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_ISNAN ||
            (term->expr->op == OP_CONSTANT && isnan(term->expr->value)))
            return true;
    return false;
}

/* The statements that some variables depend on. */
typedef struct slice {
    arena_t arena;
    const bool *upstream; /* by variable of the builder's state */
    bool handles_nan;     /* one of them names NaN, or tests for it */
} slice_t;

static bool is_upstream(const builder_t *builder, slice_t *slice, const statement_t *statement)
{
    accesses_t accesses = statement_accesses(&slice->arena, &builder->program->pool, statement);
    bool found = false;
    FOR_EACH (field, accesses.writes)
        found = found || slice->upstream[*field];
    FOR_EACH (scalar, accesses.assigned)
        found = found || slice->upstream[builder->field_count + *scalar];
    return found;
}

static statement_list_t take_slice(const builder_t *builder, slice_t *slice, statement_list_t all)
{
    statement_list_t kept = {0};
    FOR_EACH (old, all) {
        statement_t statement = *old;
        statement.prelude = take_slice(builder, slice, old->prelude);
        statement.body = take_slice(builder, slice, old->body);
        statement.otherwise = take_slice(builder, slice, old->otherwise);
        if (!statement.prelude.count && !statement.body.count && !statement.otherwise.count &&
            !is_upstream(builder, slice, old))
            continue;
        slice->handles_nan |= handles_nan(&slice->arena, builder->program, old);
        LIST_PUSH(&slice->arena, kept, statement);
    }
    return kept;
}

/* Sums of weights would double the memory traffic of a mean. A prognostic field can do without: a
 * NaN in it stays, unless the step sees to it. Those of inputs and diagnostics may come and go.
 * Only what the field depends on counts, so that a restart with other outputs, or with the NaN
 * check, decides alike. The first component of a field array stands for all. */
static bool has_moving_gaps(const builder_t *builder, int field)
{
    program_t *program = builder->program;
    if (program->fields.items[field].type == SUNDOG_I32)
        return false;
    slice_t slice = {0};
    bool feeds_back = false;
    slice.upstream = state_upstream(&slice.arena, &builder->state, field, &feeds_back);
    statement_list_t *section = &program->sections[SECTION_STEP], whole = *section;
    *section = take_slice(builder, &slice, builder->step);
    bool is_live = state_find(&slice.arena, program).items[field].live;
    *section = whole;
    arena_free(&slice.arena);
    return !feeds_back || !is_live || slice.handles_nan;
}

/* ---- Statements ---- */

static const expr_t *apply(builder_t *builder, operation_t op, const expr_t *a, const expr_t *b)
{
    return expr_apply(&builder->program->pool, op, false, a, b, NULL);
}

static const expr_t *scalar(builder_t *builder, int number)
{
    return expr_scalar(&builder->program->pool, number);
}

/* Of a scalar or of a field, whichever the tally is of. */
static const expr_t *value_of(builder_t *builder, const tally_t *tally, int number)
{
    program_t *program = builder->program;
    return tally->count ? expr_read(&program->pool, number, &program->fields.items[number])
                        : scalar(builder, number);
}

static void assign(builder_t *builder, const tally_t *tally, int target, const expr_t *value)
{
    program_t *program = builder->program;
    statement_t statement = statement_whole(program, STATEMENT_SCALAR, target, value, AXES_ALL);
    if (tally && tally->count) {
        statement.kind = STATEMENT_ASSIGN;
        statement.region = tally->box;
    }
    statement.at = builder->at;
    statement.stage = "statistics";
    LIST_PUSH(&program->arena, program->sections[SECTION_STEP], statement);
}

static const expr_t *is_first_step(builder_t *builder)
{
    return apply(builder, OP_EQUAL, scalar(builder, SCALAR_STEP_NUMBER),
                 scalar(builder, builder->gathering->first_step));
}

/* `missing` may be NULL. */
static void add_to(builder_t *builder, const tally_t *tally, int sum, const expr_t *term,
                   const expr_t *missing)
{
    expr_pool_t *pool = &builder->program->pool;
    const expr_t *zero = expr_constant(pool, 0);
    const expr_t *old =
        expr_select(pool, is_first_step(builder), zero, value_of(builder, tally, sum));
    assign(builder, tally, sum,
           apply(builder, OP_ADD, old, missing ? expr_select(pool, missing, zero, term) : term));
}

static void tally_component(builder_t *builder, const tally_t *tally, int n)
{
    const expr_t *value = value_of(builder, tally, tally->source + n);
    if (tally->statistic == SUNDOG_MEAN) {
        const expr_t *weight = scalar(builder, builder->gathering->weight);
        const expr_t *missing = tally->weights ? apply(builder, OP_ISNAN, value, NULL) : NULL;
        add_to(builder, tally, tally->values + n, apply(builder, OP_MULTIPLY, weight, value),
               missing);
        if (missing)
            add_to(builder, tally, tally->weights + n, weight, missing);
        return;
    }
    const expr_t *old = value_of(builder, tally, tally->values + n);
    const expr_t *has_none =
        apply(builder, OP_OR, is_first_step(builder), apply(builder, OP_ISNAN, old, NULL));
    const expr_t *beats =
        apply(builder, tally->statistic == SUNDOG_MIN ? OP_LESS : OP_GREATER, value, old);
    assign(
        builder, tally, tally->values + n,
        expr_select(&builder->program->pool, apply(builder, OP_OR, has_none, beats), value, old));
}

/* ---- Reports, which the step must compute if they are tallied ---- */

static void add_accesses(builder_t *builder, const statement_t *statement, accesses_t *accesses)
{
    accesses_t own = statement_accesses(&builder->scratch, &builder->program->pool, statement);
    accesses_add(&builder->scratch, accesses, &own);
    const statement_list_t *lists[] = {&statement->prelude, &statement->body,
                                       &statement->otherwise};
    for (int n = 0; n < COUNT_OF(lists); n++)
        FOR_EACH (inner, *lists[n])
            add_accesses(builder, inner, accesses);
}

static const expr_t *rename_leaf(const expr_t *leaf, void *data)
{
    builder_t *builder = data;
    int renamed = leaf->op == OP_SCALAR ? builder->renamed[leaf->symbol] : 0;
    return renamed ? scalar(builder, renamed) : leaf;
}

/* The copy assigns scalars of its own, as a reduction in several parts must be the only one to its
 * scalar. */
static statement_t copy_statement(builder_t *builder, statement_t copy)
{
    program_t *program = builder->program;
    statement_list_t *lists[] = {&copy.prelude, &copy.body, &copy.otherwise};
    for (int n = 0; n < COUNT_OF(lists); n++) {
        statement_list_t old = *lists[n];
        *lists[n] = (statement_list_t){0};
        FOR_EACH (inner, old)
            LIST_PUSH(&program->arena, *lists[n], copy_statement(builder, *inner));
    }
    if (copy.value)
        copy.value = expr_rewrite(&program->pool, copy.value, rename_leaf, builder);
    if (copy.mask)
        copy.mask = expr_rewrite(&program->pool, copy.mask, rename_leaf, builder);
    if (copy.kind != STATEMENT_SCALAR && copy.kind != STATEMENT_REDUCE)
        return copy;
    int *renamed = &builder->renamed[copy.target];
    if (!*renamed)
        *renamed = program_add_scalar(program, program->scalars.items[copy.target].name, 0);
    copy.target = *renamed;
    return copy;
}

/* Copies the backward slice of the report section for the tallied scalars. */
static void compute_reports(builder_t *builder)
{
    program_t *program = builder->program;
    const statement_list_t *reports = &program->sections[SECTION_REPORT];
    accesses_t needed = {0};
    FOR_EACH (tally, builder->gathering->tallies)
        if (!tally->count)
            list_include(&builder->scratch, &needed.scalars, tally->source);
    builder->renamed = ARENA_NEW(&builder->scratch, int, program->scalars.count);
    bool *kept = ARENA_NEW(&builder->scratch, bool, reports->count);
    for (int n = reports->count - 1; n >= 0; n--) {
        accesses_t own = {0};
        add_accesses(builder, &reports->items[n], &own);
        kept[n] =
            accesses_conflict(&(accesses_t){.writes = own.writes, .assigned = own.assigned},
                              &(accesses_t){.reads = needed.reads, .scalars = needed.scalars});
        if (kept[n])
            accesses_add(&builder->scratch, &needed, &own);
    }
    for (int n = 0; n < reports->count; n++)
        if (kept[n])
            LIST_PUSH(&program->arena, program->sections[SECTION_STEP],
                      copy_statement(builder, reports->items[n]));
    FOR_EACH (tally, builder->gathering->tallies)
        if (!tally->count && builder->renamed[tally->source])
            tally->source = builder->renamed[tally->source];
}

/* ---- Tallies ---- */

/* Those of a field array are one too, so that its components can share their kernels. */
static int add_hidden(builder_t *builder, const tally_t *tally, const char *kind, bool is_sum)
{
    program_t *program = builder->program;
    arena_t *arena = &program->arena;
    if (!tally->count)
        return program_add_scalar(program, arena_format(arena, "%s_%s", kind, tally->name), 0);
    int first = program->fields.count;
    const field_array_t *model = program->fields.items[tally->source].field_array;
    field_array_t *array = tally->count > 1 ? arena_copy(arena, model, sizeof(*model)) : NULL;
    if (array) {
        array->name = arena_format(arena, "%s_%s", kind, model->name);
        array->first = first;
    }
    for (int n = 0; n < tally->count; n++) {
        field_t source = program->fields.items[tally->source + n];
        program_add_field(program,
                          (field_t){.name = arena_format(arena, "%s_%s", kind, source.name),
                                    .type = is_sum ? SUNDOG_F64 : source.type,
                                    .axes = source.axes,
                                    .field_array = array,
                                    .declared = source.declared,
                                    .hidden = true});
    }
    return first;
}

static void add_tally(builder_t *builder, tally_t *tally)
{
    bool is_mean = tally->statistic == SUNDOG_MEAN;
    tally->values = add_hidden(builder, tally, statistic_name(tally->statistic), is_mean);
    if (is_mean && (!tally->count || has_moving_gaps(builder, tally->source)))
        tally->weights = add_hidden(builder, tally, "weight", true);
    for (int n = 0; n < max_int(tally->count, 1); n++)
        tally_component(builder, tally, n);
}

static void weigh_by_time(builder_t *builder, int time)
{
    gathering_t *gathering = builder->gathering;
    gathering->advances_time = builder->state.items[builder->field_count + time].written;
    gathering->last_time = program_add_scalar(builder->program, "last_time", 0);
    assign(
        builder, NULL, gathering->weight,
        apply(builder, OP_SUBTRACT, scalar(builder, time), scalar(builder, gathering->last_time)));
    assign(builder, NULL, gathering->last_time, scalar(builder, time));
}

void statistics_add(program_t *program, gathering_t *gathering, int time)
{
    /* Plans and generated code show the output's choices in place of a line of the program. */
    source_t *source = ARENA_NEW(&program->arena, source_t, 1);
    *source = (source_t){.path = "output", .text = gathering->name};
    builder_t builder = {program, gathering, .at = {source, 1, 0},
                         .field_count = program->fields.count};
    builder.state = state_find(&builder.scratch, program);
    builder.step = program->sections[SECTION_STEP];

    gathering->first_step = program_add_scalar(program, "first_step", 1);
    gathering->weight = program_add_scalar(program, "weight", 1);
    if (time >= 0)
        weigh_by_time(&builder, time);
    compute_reports(&builder);
    FOR_EACH (tally, gathering->tallies)
        add_tally(&builder, tally);
    LIST_PUSH(&program->arena, program->gatherings, gathering);
    arena_free(&builder.scratch);
}
