/* The pass that fuses into sweeps, and what it knows of a run of statements; see sweeps.h. */
#include "graph/passes/sweeps.h"

static void count_users(field_users_t *users, const statement_t *statement,
                        const accesses_t *accesses, int change)
{
    int outside = statement->kind == STATEMENT_SWEEP ? 0 : change;
    FOR_EACH (field, accesses->reads) {
        users[*field].all += change;
        users[*field].outside_sweeps += outside;
    }
    FOR_EACH (field, accesses->writes) {
        bool counted = list_find(&accesses->reads, *field) >= 0;
        users[*field].all += counted ? 0 : change;
        users[*field].outside_sweeps += counted ? 0 : outside;
        users[*field].writers += change;
    }
}

void sweep_run_replace(sweep_run_t *run, int place, statement_t statement)
{
    count_users(run->users, &run->statements.items[place], &run->accesses[place], -1);
    run->statements.items[place] = statement;
    run->accesses[place] =
        statement_accesses(&run->scratch, &run->graph->program->pool, &statement);
    count_users(run->users, &statement, &run->accesses[place], 1);
}

void sweep_run_remove(sweep_run_t *run, int place)
{
    sweep_run_replace(run, place, (statement_t){.kind = STATEMENT_SWEEP});
}

axes_t sweep_axes(const graph_t *graph, const statement_t *sweep)
{
    return axes_plain(graph->fields.items[sweep->body.items->target].axes) | AXES_K;
}

box_t sweep_columns(const graph_t *graph, const statement_t *sweep)
{
    box_t box = region_nothing();
    FOR_EACH (assignment, sweep->body)
        box = region_hull(box, assignment->region);
    box.along[AXIS_K] = domain_points(&graph->program->domain, AXES_K).along[AXIS_K];
    return box;
}

static statement_list_t fuse_in_run(graph_t *graph, statement_list_t statements, void *users)
{
    bool any = false;
    FOR_EACH (statement, statements)
        any |= is_live_sweep(statement);
    if (!any)
        return statements;
    sweep_run_t run = {graph, .statements = statements, .users = users};
    run.accesses = ARENA_NEW(&run.scratch, accesses_t, statements.count);
    for (int n = 0; n < statements.count; n++)
        run.accesses[n] =
            statement_accesses(&run.scratch, &graph->program->pool, &statements.items[n]);
    substitute_into_sweeps(&run);
    merge_sweeps(&run);
    move_into_sweeps(&run);
    statements.count = 0;
    FOR_EACH (statement, run.statements)
        if (!sweep_has_gone(statement))
            statements.items[statements.count++] = *statement;
    arena_free(&run.scratch);
    return statements;
}

static void count_all_users(graph_t *graph, const statement_list_t *statements,
                            field_users_t *users)
{
    FOR_EACH (statement, *statements) {
        arena_t scratch = {0};
        accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, statement);
        count_users(users, statement, &accesses, 1);
        arena_free(&scratch);
        if (statement_is_control(statement)) {
            count_all_users(graph, &statement->prelude, users);
            count_all_users(graph, &statement->body, users);
            count_all_users(graph, &statement->otherwise, users);
        }
    }
}

void fuse_into_sweeps(graph_t *graph)
{
    for (int section = 0; section < SECTION_COUNT; section++) {
        arena_t scratch = {0};
        field_users_t *users = ARENA_NEW(&scratch, field_users_t, graph->fields.count);
        count_all_users(graph, &graph->statements[section], users);
        graph->statements[section] =
            rewrite_runs(graph, graph->statements[section], fuse_in_run, users);
        arena_free(&scratch);
    }
}
