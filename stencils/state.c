#include "stencils/state.h"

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

static void find_assignments(analysis_t *analysis, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        find_assignments(analysis, &statement->prelude);
        find_assignments(analysis, &statement->body);
        find_assignments(analysis, &statement->otherwise);
        if (statement->kind == STATEMENT_SWEEP)
            continue;
        accesses_t variables = variables_of(analysis, statement);
        FOR_EACH (target, variables.writes) {
            note_assignment(analysis, *target,
                            region_assigned(analysis->program, statement, *target));
            FOR_EACH (source, variables.reads)
                LIST_PUSH(analysis->arena, analysis->state.items[*target].sources, *source);
        }
    }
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
    find_assignments(&analysis, &program->sections[SECTION_STEP]);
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
