#include "stencils/state.h"

#include <math.h>

#include "stencils/access.h"

/* A region of a variable that the step may assign. */
typedef struct assigned {
    region_t region;
    bool done; /* the step is sure to have assigned it by now */
} assigned_t;

typedef struct analysis {
    arena_t *arena, scratch;
    program_t *program;
    state_t state;
    LIST(assigned_t) *assigned; /* by variable */
    LIST(bool *) undo;          /* the `done` flags in the order in which they were set */
} analysis_t;

/* The variables that a statement reads and writes, without those of a loop's or a branch's body. */
static accesses_t variables_of(analysis_t *analysis, const statement_t *statement)
{
    program_t *program = analysis->program;
    accesses_t accesses = statement_accesses(&analysis->scratch, &program->pool, statement);
    int_list_t reads = {0}, writes = {0}; /* those of a swap share their items */
    FOR_EACH (field, accesses.reads)
        LIST_PUSH(&analysis->scratch, reads, *field);
    FOR_EACH (scalar, accesses.scalars)
        LIST_PUSH(&analysis->scratch, reads, program->fields.count + *scalar);
    FOR_EACH (field, accesses.writes)
        LIST_PUSH(&analysis->scratch, writes, *field);
    FOR_EACH (scalar, accesses.assigned)
        LIST_PUSH(&analysis->scratch, writes, program->fields.count + *scalar);
    return (accesses_t){.reads = reads, .writes = writes};
}

static bool fills_region(const statement_t *statement)
{
    return statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_SPREAD ||
           statement->kind == STATEMENT_CALL;
}

/* At least the points of a variable that a statement assigns. A scalar has one point. */
static region_t region_assigned(const program_t *program, const statement_t *statement,
                                int variable)
{
    axes_t axes = variable < program->fields.count ? program->fields.items[variable].axes : 0;
    return fills_region(statement) ? region_project(statement->region, axes)
                                   : domain_points(&program->domain, axes);
}

static void note_assignment(analysis_t *analysis, int variable, region_t region)
{
    analysis->state.items[variable].written = true;
    FOR_EACH (known, analysis->assigned[variable])
        if (region_covers(known->region, region) && region_covers(region, known->region))
            return;
    LIST_PUSH(&analysis->scratch, analysis->assigned[variable], {region, false});
}

static bool uses(const dag_t *dag, operation_t op)
{
    FOR_EACH (term, dag->terms)
        if (term->expr->op == op)
            return true;
    return false;
}

/* A hand-written stage may do anything, and a list of points is a choice of its own. */
static void note_choices(analysis_t *analysis, const statement_t *statement, bool in_branch,
                         state_variable_t *target)
{
    dag_t dag = statement_dag(&analysis->scratch, &analysis->program->pool, statement);
    target->chooses |= in_branch || statement->mask || uses(&dag, OP_SELECT) ||
                       statement->kind == STATEMENT_CALL || statement->kind == STATEMENT_POINTS;
    target->tests_for_nan |= uses(&dag, OP_ISNAN);
}

static void find_assignments(analysis_t *analysis, const statement_list_t *statements,
                             bool in_branch)
{
    FOR_EACH (statement, *statements) {
        find_assignments(analysis, &statement->prelude, in_branch);
        find_assignments(analysis, &statement->body, in_branch || statement->kind == STATEMENT_IF);
        find_assignments(analysis, &statement->otherwise, true);
        if (statement->kind == STATEMENT_SWEEP)
            continue;
        accesses_t variables = variables_of(analysis, statement);
        FOR_EACH (target, variables.writes) {
            note_assignment(analysis, *target,
                            region_assigned(analysis->program, statement, *target));
            note_choices(analysis, statement, in_branch, &analysis->state.items[*target]);
            FOR_EACH (source, variables.reads)
                LIST_PUSH(analysis->arena, analysis->state.items[*target].sources, *source);
        }
    }
}

/* ---- The bulk of a field ---- */

static bulk_t find_bulk(analysis_t *analysis, int field)
{
    const program_t *program = analysis->program;
    box_t all = domain_points(&program->domain, program->fields.items[field].axes);
    bulk_t bulk = {.region = all};
    FOR_EACH (assigned, analysis->assigned[field]) {
        if (2 * region_count(assigned->region) > region_count(all))
            bulk.region = region_intersect(bulk.region, assigned->region);
        else
            LIST_PUSH(analysis->arena, bulk.edges, assigned->region);
    }
    return bulk.edges.count < analysis->assigned[field].count ? bulk : (bulk_t){.region = all};
}

bool bulk_has(const bulk_t *bulk, const int point[AXIS_COUNT])
{
    FOR_EACH (edge, bulk->edges)
        if (region_has_point(edge, point))
            return false;
    return region_has_point(&bulk->region, point);
}

int64_t bulk_least_size(const bulk_t *bulk)
{
    int64_t size = region_count(bulk->region);
    FOR_EACH (edge, bulk->edges)
        size -= region_count(region_intersect(*edge, bulk->region));
    return size;
}

/* ---- How variables start ---- */

static bool is_unset(const analysis_t *analysis, const expr_t *value)
{
    const state_variable_t *fields = analysis->state.items;
    const state_variable_t *scalars = fields + analysis->program->fields.count;
    switch (value->op) {
    case OP_CONSTANT: return isnan(value->value);
    case OP_SCALAR: return scalars[value->symbol].start == START_UNSET;
    case OP_READ: return fields[value->symbol].start == START_UNSET;
    case OP_ROUND: return is_unset(analysis, value->operands[0]);
    default: return false;
    }
}

/* How a variable is left by an assignment of this value, to all its points or to some. */
static state_start_t start_after(const analysis_t *analysis, state_start_t before,
                                 const expr_t *value, bool whole)
{
    const expr_t *const *choices = value->operands + 1;
    if (whole && value->op == OP_CONSTANT && isinf(value->value))
        return START_INFINITE;
    bool unset = is_unset(analysis, value) || (!whole && !value->axes && before == START_UNSET);
    for (int n = 0; n < 2 && value->op == OP_SELECT; n++)
        unset |= is_unset(analysis, choices[n]) && !choices[1 - n]->axes;
    return unset ? START_UNSET : START_COMPUTED;
}

static void follow_init(analysis_t *analysis, const statement_list_t *statements, bool in_branch)
{
    const program_t *program = analysis->program;
    state_variable_t *fields = analysis->state.items, *scalars = fields + program->fields.count;
    FOR_EACH (statement, *statements) {
        follow_init(analysis, &statement->body, in_branch || statement->kind == STATEMENT_IF);
        follow_init(analysis, &statement->otherwise, true);
        int target = statement->target;
        if (statement->kind == STATEMENT_ASSIGN)
            fields[target].start =
                start_after(analysis, fields[target].start, statement->value,
                            !in_branch && statement_assigns_all(program, statement));
        else if (statement->kind == STATEMENT_SCALAR || statement->kind == STATEMENT_REDUCE)
            scalars[target].start =
                start_after(analysis, scalars[target].start, statement->value, !in_branch);
    }
}

static void find_starts(analysis_t *analysis)
{
    const program_t *program = analysis->program;
    for (int n = 0; n < program->scalars.count; n++)
        if (isnan(program->scalars.items[n].first_value))
            analysis->state.items[program->fields.count + n].start = START_UNSET;
    follow_init(analysis, &program->sections[SECTION_INIT], false);
}

/* ---- Liveness ---- */

static void note_read(analysis_t *analysis, int variable)
{
    bool *live = &analysis->state.items[variable].live;
    *live |= !analysis->assigned[variable].count;
    FOR_EACH (assigned, analysis->assigned[variable])
        *live |= !assigned->done;
}

static void note_done(analysis_t *analysis, int variable, region_t region)
{
    FOR_EACH (assigned, analysis->assigned[variable]) {
        if (!assigned->done && region_covers(region, assigned->region)) {
            assigned->done = true;
            LIST_PUSH(&analysis->scratch, analysis->undo, &assigned->done);
        }
    }
}

static void follow(analysis_t *analysis, const statement_list_t *statements);

/* What a branch assigns counts only within it. */
static void follow_branch(analysis_t *analysis, const statement_list_t *statements)
{
    int before = analysis->undo.count;
    follow(analysis, statements);
    while (analysis->undo.count > before)
        *analysis->undo.items[--analysis->undo.count] = false;
}

/* A sweep may read levels that it has yet to assign, so all its reads count before its body. */
static void follow(analysis_t *analysis, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        follow(analysis, &statement->prelude);
        accesses_t variables = variables_of(analysis, statement);
        FOR_EACH (variable, variables.reads)
            note_read(analysis, *variable);
        FOR_EACH (variable, variables.writes)
            if (*variable >= analysis->program->fields.count ||
                (fills_region(statement) && !statement->mask))
                note_done(analysis, *variable,
                          region_assigned(analysis->program, statement, *variable));
        if (statement->kind == STATEMENT_SWEEP || statement->kind == STATEMENT_REPEAT)
            follow(analysis, &statement->body);
        else
            follow_branch(analysis, &statement->body);
        follow_branch(analysis, &statement->otherwise);
    }
}

state_t state_find(arena_t *arena, program_t *program)
{
    int count = program->fields.count + program->scalars.count;
    analysis_t analysis = {.arena = arena,
                           .program = program,
                           .state = {ARENA_NEW(arena, state_variable_t, count), count, count}};
    analysis.assigned =
        arena_allocate(&analysis.scratch, sizeof(*analysis.assigned) * (size_t)count);
    find_assignments(&analysis, &program->sections[SECTION_STEP], false);
    for (int field = 0; field < program->fields.count; field++)
        analysis.state.items[field].bulk = find_bulk(&analysis, field);
    find_starts(&analysis);
    follow(&analysis, &program->sections[SECTION_STEP]);
    arena_free(&analysis.scratch);
    return analysis.state;
}

/* ---- Flow ---- */

/* A depth-first search. False if it meets a variable that is on its own path. */
static bool search(const state_t *state, int variable, bool *seen, bool *on_path)
{
    if (seen[variable])
        return !on_path[variable];
    bool acyclic = true;
    seen[variable] = on_path[variable] = true;
    FOR_EACH (source, state->items[variable].sources)
        acyclic &= search(state, *source, seen, on_path);
    on_path[variable] = false;
    return acyclic;
}

bool *state_upstream(arena_t *arena, const state_t *state, int variable, bool *feeds_back)
{
    bool *seen = ARENA_NEW(arena, bool, state->count);
    *feeds_back = !search(state, variable, seen, ARENA_NEW(arena, bool, state->count));
    return seen;
}

/* Whether `field` flows into this variable through assignments that have no choice. A NaN that
 * comes back to its own field in that way stays there for ever. */
static bool surely_follows(const state_t *state, int variable, int field, bool *seen)
{
    if (seen[variable] || state->items[variable].chooses)
        return false;
    seen[variable] = true;
    FOR_EACH (source, state->items[variable].sources)
        if (*source == field || surely_follows(state, *source, field, seen))
            return true;
    return false;
}

bool state_may_be_unset(const state_t *state, int field)
{
    const state_variable_t *variable = &state->items[field];
    if (variable->start != START_UNSET &&
        !(variable->start == START_GIVEN && variable->tests_for_nan))
        return false;
    arena_t scratch = {0};
    bool stays = surely_follows(state, field, field, ARENA_NEW(&scratch, bool, state->count));
    arena_free(&scratch);
    return !stays;
}
