#include "graph/passes/order_components.h"

#include <stdlib.h>
#include <string.h>

bool components_may_fuse(const statement_t *a, const statement_t *b)
{
    int batch = a->kind == STATEMENT_SWEEP ? 1 : FEW_COMPONENTS;
    return (a->component + batch - 1) / batch == (b->component + batch - 1) / batch;
}

/* The statement with its component: the highest that it writes, or that a reduction reads. */
static statement_t labelled(graph_t *graph, statement_t statement)
{
    if (statement.component)
        return statement;
    arena_t scratch = {0};
    accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, &statement);
    int_list_t fields = statement.kind == STATEMENT_REDUCE ? accesses.reads : accesses.writes;
    FOR_EACH (field, fields)
        statement.component = max_int(statement.component, component_number(graph, *field));
    arena_free(&scratch);
    return statement;
}

/* ---- List scheduling ---- */

typedef struct job {
    statement_t statement;
    int position; /* in the text */
    int priority; /* from 0, by component and then by position */
    int waits_for;
    int_list_t followers;
} job_t;

static job_t *make_jobs(arena_t *arena, graph_t *graph, const statement_list_t *statements)
{
    job_t *jobs = ARENA_NEW(arena, job_t, statements->count);
    accesses_t *work = ARENA_NEW(arena, accesses_t, statements->count);
    for (int n = 0; n < statements->count; n++)
        work[n] = statement_accesses(arena, &graph->program->pool, &statements->items[n]);
    const int_list_t *after = dependencies_find(arena, graph, work, statements->count);
    for (int n = 0; n < statements->count; n++) {
        jobs[n] = (job_t){statements->items[n], .position = n, .waits_for = after[n].count};
        FOR_EACH (earlier, after[n])
            LIST_PUSH(arena, jobs[*earlier].followers, n);
    }
    return jobs;
}

static int compare_jobs(const void *a, const void *b)
{
    const job_t *x = *(const job_t *const *)a, *y = *(const job_t *const *)b;
    int difference = x->statement.component - y->statement.component;
    return difference ? difference : x->position - y->position;
}

/* Of the statements that wait for no other, that of the lowest component always goes next. */
static statement_list_t in_order(arena_t *arena, graph_t *graph, const statement_list_t *statements)
{
    int count = statements->count;
    job_t *jobs = make_jobs(arena, graph, statements), **sorted = ARENA_NEW(arena, job_t *, count);
    for (int n = 0; n < count; n++)
        sorted[n] = &jobs[n];
    qsort((void *)sorted, (size_t)count, sizeof(job_t *), compare_jobs);
    bool *ready = ARENA_NEW(arena, bool, count);
    for (int priority = 0; priority < count; priority++) {
        sorted[priority]->priority = priority;
        ready[priority] = !sorted[priority]->waits_for;
    }
    statement_list_t ordered = {0};
    while (ordered.count < count) {
        bool *first = memchr(ready, true, (size_t)count);
        const job_t *job = sorted[first - ready];
        *first = false;
        LIST_PUSH(arena, ordered, job->statement);
        FOR_EACH (follower, job->followers)
            ready[jobs[*follower].priority] = !--jobs[*follower].waits_for;
    }
    return ordered;
}

/* Arranges statements among which there is no loop or `if`, and appends them to the list. */
static void arrange_run(graph_t *graph, statement_list_t run, statement_list_t *list)
{
    arena_t scratch = {0};
    statement_list_t parts = {0}, summed = partial_sums(graph, run, false);
    FOR_EACH (statement, summed) {
        if (statement->kind != STATEMENT_SWEEP) {
            LIST_PUSH(graph->arena, parts, labelled(graph, *statement));
            continue;
        }
        statement_t sweep = *statement;
        sweep.body = partial_sums(graph, sweep.body, true);
        FOR_EACH (assignment, sweep.body)
            *assignment = labelled(graph, *assignment);
        if (!split_by_component(graph, &sweep, &parts))
            LIST_PUSH(graph->arena, parts, *statement);
    }
    statement_list_t arranged = widen_sweeps(graph, in_order(&scratch, graph, &parts));
    FOR_EACH (statement, arranged)
        LIST_PUSH(graph->arena, *list, *statement);
    arena_free(&scratch);
}

static statement_list_t arrange(graph_t *graph, statement_list_t statements)
{
    statement_list_t list = {0}, run = {0};
    FOR_EACH (original, statements) {
        statement_t statement = *original;
        if (statement.kind != STATEMENT_REPEAT && statement.kind != STATEMENT_WHILE &&
            statement.kind != STATEMENT_IF) {
            LIST_PUSH(graph->arena, run, statement);
            continue;
        }
        arrange_run(graph, run, &list);
        run.count = 0;
        statement.prelude = arrange(graph, statement.prelude);
        statement.body = arrange(graph, statement.body);
        statement.otherwise = arrange(graph, statement.otherwise);
        LIST_PUSH(graph->arena, list, statement);
    }
    arrange_run(graph, run, &list);
    return list;
}

void order_components(graph_t *graph)
{
    bool any = false;
    for (int field = 0; field < graph->fields.count; field++)
        any |= component_number(graph, field) > 0;
    for (int section = 0; any && section < SECTION_COUNT; section++)
        graph->statements[section] = arrange(graph, graph->statements[section]);
}
