#include "graph/passes/order_components.h"

#include <stdlib.h>
#include <string.h>

#include "graph/access.h"
#include "graph/passes/partial_sums.h"
#include "graph/passes/split_sweeps.h"

bool components_may_fuse(const statement_t *a, const statement_t *b)
{
    int batch = a->kind == STATEMENT_SWEEP ? 1 : FEW_COMPONENTS;
    return (a->component + batch - 1) / batch == (b->component + batch - 1) / batch;
}

/* ---- Whose statement it is ---- */

static int component_among(const graph_t *graph, const int_list_t *fields)
{
    int component = 0;
    FOR_EACH (field, *fields)
        component = max_int(component, component_number(graph, *field));
    return component;
}

static statement_t labelled(graph_t *graph, statement_t statement)
{
    if (statement.component)
        return statement;
    arena_t scratch = {0};
    accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, &statement);
    statement.component = component_among(
        graph, statement.kind == STATEMENT_REDUCE ? &accesses.reads : &accesses.writes);
    arena_free(&scratch);
    return statement;
}

/* ---- The order ---- */

typedef struct job {
    statement_t statement;
    int position; /* in the text */
    int rank;     /* by member, and then by position */
    int waits_for;
    int_list_t followers;
} job_t;

/* The last job that wrote a field or scalar, and those that have read it since. */
typedef struct users {
    job_t *writer;
    LIST(job_t *) readers;
} users_t;

static void must_follow(arena_t *arena, job_t *job, job_t *earlier)
{
    if (!earlier || earlier == job)
        return;
    LIST_PUSH(arena, earlier->followers, job->position);
    job->waits_for++;
}

static void add_user(arena_t *arena, users_t *users, job_t *job, bool writes)
{
    must_follow(arena, job, users->writer);
    if (!writes) {
        LIST_PUSH(arena, users->readers, job);
        return;
    }
    FOR_EACH (reader, users->readers)
        must_follow(arena, job, *reader);
    *users = (users_t){.writer = job};
}

static job_t *make_jobs(arena_t *arena, graph_t *graph, const statement_list_t *statements)
{
    job_t *jobs = ARENA_NEW(arena, job_t, statements->count);
    users_t *fields = ARENA_NEW(arena, users_t, graph->fields.count);
    users_t *scalars = ARENA_NEW(arena, users_t, graph->program->scalars.count);
    for (int n = 0; n < statements->count; n++) {
        job_t *job = &jobs[n];
        *job = (job_t){.statement = statements->items[n], .position = n};
        accesses_t accesses = statement_accesses(arena, &graph->program->pool, &job->statement);
        FOR_EACH (field, accesses.reads)
            add_user(arena, &fields[*field], job, false);
        FOR_EACH (scalar, accesses.scalars)
            add_user(arena, &scalars[*scalar], job, false);
        FOR_EACH (field, accesses.writes)
            add_user(arena, &fields[*field], job, true);
        if (accesses.assigned_scalar >= 0)
            add_user(arena, &scalars[accesses.assigned_scalar], job, true);
    }
    return jobs;
}

static int compare_jobs(const void *a, const void *b)
{
    const job_t *x = *(const job_t *const *)a, *y = *(const job_t *const *)b;
    int difference = x->statement.component - y->statement.component;
    return difference ? difference : x->position - y->position;
}

/* Of the statements that wait for no other, that of the lowest member always goes next. */
static statement_list_t in_order(arena_t *arena, graph_t *graph, const statement_list_t *statements)
{
    int count = statements->count;
    job_t *jobs = make_jobs(arena, graph, statements), **ranked = ARENA_NEW(arena, job_t *, count);
    for (int n = 0; n < count; n++)
        ranked[n] = &jobs[n];
    qsort((void *)ranked, (size_t)count, sizeof(job_t *), compare_jobs);
    bool *ready = ARENA_NEW(arena, bool, count);
    for (int rank = 0; rank < count; rank++) {
        ranked[rank]->rank = rank;
        ready[rank] = !ranked[rank]->waits_for;
    }
    statement_list_t ordered = {0};
    while (ordered.count < count) {
        bool *first = memchr(ready, true, (size_t)count);
        const job_t *job = ranked[first - ready];
        *first = false;
        LIST_PUSH(arena, ordered, job->statement);
        FOR_EACH (follower, job->followers)
            ready[jobs[*follower].rank] = !--jobs[*follower].waits_for;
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

statement_list_t order_components(graph_t *graph, statement_list_t statements)
{
    for (int field = 0; field < graph->fields.count; field++)
        if (component_number(graph, field))
            return arrange(graph, statements);
    return statements;
}
