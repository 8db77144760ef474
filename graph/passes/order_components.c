#include "graph/passes/order_components.h"

#include <stdlib.h>
#include <string.h>

/* ---- Which field arrays ---- */

typedef LIST(const char *) dimension_list_t;

/* The extra dimensions along which an assignment reads several indices, and those in sweeps. */
typedef struct dimensions {
    dimension_list_t coupled, swept;
} dimensions_t;

static bool has_name(const dimension_list_t *names, const char *name)
{
    FOR_EACH (known, *names)
        if (strcmp(*known, name) == 0)
            return true;
    return false;
}

static const field_array_t *large_array(const graph_t *graph, int field)
{
    const field_array_t *array = graph->fields.items[field].field_array;
    return array && array->count > FEW_COMPONENTS ? array : NULL;
}

static void note_dimensions(arena_t *arena, const field_array_t *array, dimension_list_t *names)
{
    for (int axis = 0; axis < array->axis_count; axis++)
        if (!has_name(names, array->axes[axis].name))
            LIST_PUSH(arena, *names, array->axes[axis].name);
}

static void find_dimensions(arena_t *arena, graph_t *graph, const statement_list_t *statements,
                            dimensions_t *found)
{
    FOR_EACH (statement, *statements) {
        arena_t scratch = {0};
        accesses_t used = statement_accesses(&scratch, &graph->program->pool, statement);
        bool sweeps = statement->kind == STATEMENT_SWEEP;
        int_list_t arrays = {0};
        FOR_EACH (field, used.reads) {
            const field_array_t *array = large_array(graph, *field);
            if (!array || !(sweeps || statement->kind == STATEMENT_ASSIGN))
                continue;
            int known = arrays.count;
            if (list_include(&scratch, &arrays, array->first) < known || sweeps)
                note_dimensions(arena, array, sweeps ? &found->swept : &found->coupled);
        }
        arena_free(&scratch);
        if (statement_is_control(statement)) {
            find_dimensions(arena, graph, &statement->prelude, found);
            find_dimensions(arena, graph, &statement->body, found);
            find_dimensions(arena, graph, &statement->otherwise, found);
        }
    }
}

/* Sweeps go component by component even if they are coupled, as they need room for columns. */
static bool is_ordered(const field_array_t *array, const dimensions_t *found)
{
    bool coupled = false, swept = false;
    for (int axis = 0; axis < array->axis_count; axis++) {
        coupled |= has_name(&found->coupled, array->axes[axis].name);
        swept |= has_name(&found->swept, array->axes[axis].name);
    }
    return swept || !coupled || array->count > MOST_COUPLED;
}

void find_components(graph_t *graph)
{
    arena_t scratch = {0};
    dimensions_t found = {0};
    find_dimensions(&scratch, graph, &graph->statements[SECTION_STEP], &found);
    for (int field = 0; field < graph->fields.count; field++) {
        const field_array_t *array = large_array(graph, field);
        LIST_PUSH(graph->arena, graph->components,
                  array && is_ordered(array, &found) ? field - array->first + 1 : 0);
    }
    arena_free(&scratch);
}

/* ---- Labels ---- */

/* The component of all those fields that have one; 0 if they differ. */
static int common_component(const graph_t *graph, const int_list_t *fields)
{
    int common = 0;
    FOR_EACH (field, *fields) {
        int component = component_number(graph, *field);
        if (common && component && component != common)
            return 0;
        common = max_int(common, component);
    }
    return common;
}

/* The statement with its component: the highest that it writes, or that a reduction reads. A
 * temporary that is made from one component, such as a copy of it, belongs to that. */
static statement_t labelled(graph_t *graph, statement_t statement)
{
    if (statement.component)
        return statement;
    arena_t scratch = {0};
    accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, &statement);
    while (graph->components.count < graph->fields.count)
        LIST_PUSH(graph->arena, graph->components, 0);
    if (statement.defines && !component_number(graph, statement.target))
        graph->components.items[statement.target] = common_component(graph, &accesses.reads);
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

static statement_list_t arrange_run(graph_t *graph, statement_list_t run, void *data)
{
    (void)data;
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
    arena_free(&scratch);
    return arranged;
}

void order_components(graph_t *graph)
{
    bool any = false;
    for (int field = 0; field < graph->fields.count; field++)
        any |= component_number(graph, field) > 0;
    for (int section = 0; any && section < SECTION_COUNT; section++)
        graph->statements[section] =
            rewrite_runs(graph, graph->statements[section], arrange_run, NULL);
}
