/* Makes one sweep of two in the same direction, and finds their temporaries that are equal, by
 * value numbering; see sweeps.h. */
#include "graph/passes/sweeps.h"

enum { MOST_ASSIGNMENTS = 64 }; /* bounds the work */

/* That a merged sweep reads. A GPU loads several levels of each into registers. */
static int most_fields(const graph_t *graph)
{
    enum { ON_GPU = 12, ON_CPU = 24 };
    return graph->target.gpu ? ON_GPU : ON_CPU;
}

/* ---- Equal temporaries ---- */

/* Each of `fields` holds the same values as the one at that place in `leaders`. */
typedef struct numbering {
    expr_pool_t *pool;
    int_list_t fields, leaders;
    bool only_finished_levels; /* are replaced; the present one may not be written yet */
} numbering_t;

static const expr_t *read_leader(const expr_t *leaf, void *data)
{
    const numbering_t *numbering = data;
    int place = leaf->op == OP_READ ? list_find(&numbering->fields, leaf->symbol) : -1;
    if (place < 0 ||
        (numbering->only_finished_levels && (leaf->fixed_level || !leaf->offset[AXIS_K])))
        return leaf;
    expr_t read = *leaf;
    read.symbol = numbering->leaders.items[place];
    return expr_leaf(numbering->pool, read);
}

/* Gives each field the first leader of its class that has the same value. False if none changes. */
static bool refine(arena_t *arena, numbering_t *numbering, const store_list_t *values)
{
    int count = values->count, *old = numbering->leaders.items;
    const expr_t **numbered = ARENA_NEW(arena, const expr_t *, count);
    int *leaders = ARENA_NEW(arena, int, count);
    bool changed = false;
    for (int n = 0; n < count; n++) {
        numbered[n] = expr_rewrite(numbering->pool, values->items[n].value, read_leader, numbering);
        int first = 0;
        while (old[first] != old[n] || numbered[first] != numbered[n])
            first++;
        leaders[n] = values->items[first].field;
        changed |= leaders[n] != old[n];
    }
    numbering->leaders.items = leaders;
    return changed;
}

/* Recurrences can be equal only by induction. So all start as equal, until their values differ. */
static numbering_t number_values(sweep_run_t *run, const phase_t *phase)
{
    const field_t *fields = run->graph->fields.items;
    numbering_t numbering = {.pool = &run->graph->program->pool};
    store_list_t values = {0};
    FOR_EACH (output, phase->outputs) {
        const field_t *field = &fields[output->field];
        if (!field->temporary || !axes_have(field->axes, AXIS_K) ||
            run->users[output->field].writers != 1 || !field_same_rules(field, &(field_t){0}) ||
            numbering.pool->domain->periodic[AXIS_K])
            continue;
        LIST_PUSH(&run->scratch, values, {output->field, output->value});
        LIST_PUSH(&run->scratch, numbering.fields, output->field);
        const int *first = numbering.fields.items;
        while (fields[*first].type != field->type || fields[*first].axes != field->axes)
            first++;
        LIST_PUSH(&run->scratch, numbering.leaders, *first);
    }
    while (refine(&run->scratch, &numbering, &values))
        continue;
    return numbering;
}

/* The others keep their assignments, which are dead unless a reader is out of reach. */
static void read_leaders(sweep_run_t *run, int place, numbering_t numbering)
{
    for (int n = place; n < min_int(place + SWEEP_REACH, run->statements.count); n++) {
        numbering.only_finished_levels = n == place;
        if (accesses_share_field(&run->accesses[n], &(accesses_t){.reads = numbering.fields}))
            sweep_run_replace(
                run, n,
                statement_rewrite(run->graph, &run->statements.items[n], read_leader, &numbering));
    }
}

/* ---- Merging ---- */

typedef struct survey {
    numbering_t numbering;
    int columns; /* the distinct temporaries that it leaves for later sweeps only */
    int shared;  /* those that are equal to another */
    int terms;
} survey_t;

static survey_t survey_sweep(sweep_run_t *run, const statement_t *sweep)
{
    fusion_group_t *group = group_create(run->graph, sweep);
    survey_t survey = {number_values(run, group->phases.items), 0, 0,
                       group_size(run->graph, group).terms};
    int_list_t columns = {0};
    for (int n = 0; n < survey.numbering.fields.count; n++) {
        const field_users_t *users = &run->users[survey.numbering.fields.items[n]];
        survey.shared += survey.numbering.leaders.items[n] != survey.numbering.fields.items[n];
        if (users->all > 1 && !users->outside_sweeps)
            list_include(&run->scratch, &columns, survey.numbering.leaders.items[n]);
    }
    survey.columns = columns.count;
    return survey;
}

static bool may_merge(sweep_run_t *run, int first, int second)
{
    const statement_t *a = &run->statements.items[first], *b = &run->statements.items[second];
    if (!is_live_sweep(a) || a->backward != b->backward ||
        a->body.count + b->body.count > MOST_ASSIGNMENTS ||
        sweep_axes(run->graph, a) != sweep_axes(run->graph, b) ||
        !accesses_share_field(&run->accesses[first], &run->accesses[second]))
        return false;
    accesses_t both = {0};
    accesses_add(&run->scratch, &both, &run->accesses[first]);
    accesses_add(&run->scratch, &both, &run->accesses[second]);
    box_t x = sweep_columns(run->graph, a), y = sweep_columns(run->graph, b);
    return both.reads.count <= most_fields(run->graph) && region_covers(x, y) &&
           region_covers(y, x);
}

static bool try_merging(sweep_run_t *run, int first, int second)
{
    graph_t *graph = run->graph;
    const statement_t *a = &run->statements.items[first], *b = &run->statements.items[second];
    statement_t merged = *a;
    merged.body = (statement_list_t){0};
    int *parts = ARENA_NEW(&run->scratch, int, a->body.count + b->body.count);
    FOR_EACH (assignment, a->body)
        LIST_PUSH(graph->arena, merged.body, *assignment);
    FOR_EACH (assignment, b->body) {
        parts[merged.body.count] = 1;
        LIST_PUSH(graph->arena, merged.body, *assignment);
    }
    if (!sweep_same_in_parts(graph, &merged, parts))
        return false;

    /* A recurrence that is shared saves about what a temporary in memory costs, but only once. */
    survey_t survey = survey_sweep(run, &merged);
    int room = column_room(graph) + (a->component == b->component ? survey.shared : 0);
    if (survey.terms > MOST_TERMS ||
        (survey.columns > room && survey.columns > survey_sweep(run, a).columns &&
         survey.columns > survey_sweep(run, b).columns))
        return false;
    sweep_run_replace(run, first, merged);
    sweep_run_remove(run, second);
    read_leaders(run, first, survey.numbering);
    return true;
}

/* Merges a sweep into an earlier one of that component. */
static bool merge_earlier(sweep_run_t *run, int second, int component)
{
    for (int first = second - 1; first >= max_int(second - SWEEP_REACH, 0); first--) {
        if (run->statements.items[first].component == component && may_merge(run, first, second) &&
            try_merging(run, first, second))
            return true;
        if (accesses_conflict(&run->accesses[first], &run->accesses[second]))
            break;
    }
    return false;
}

/* ---- Batches of components ---- */

/* What is left of a component, from `place` on, now belongs to the batch that it has joined. */
static void relabel(sweep_run_t *run, int place, int component, int batch)
{
    for (int n = place; n < run->statements.count; n++) {
        statement_t *statement = &run->statements.items[n];
        if (sweep_has_gone(statement))
            continue;
        if (statement->component != component ||
            (statement->kind == STATEMENT_ASSIGN &&
             run->graph->fields.items[statement->target].packs))
            break;
        statement->component = batch;
    }
}

/* Unroll and jam: while there is room, the first sweep of a component joins that of the one before.
 * They then load what they share once, and compute what follows from it once. */
static void batch_components(sweep_run_t *run)
{
    int batch = 0;
    for (int n = 0; n < run->statements.count; n++) {
        int component = run->statements.items[n].component;
        if (!component || !is_live_sweep(&run->statements.items[n]))
            continue;
        if (batch && merge_earlier(run, n, batch))
            relabel(run, n, component, batch);
        else
            batch = component;
    }
}

void merge_sweeps(sweep_run_t *run)
{
    for (int n = 0; n < run->statements.count; n++)
        if (is_live_sweep(&run->statements.items[n]))
            merge_earlier(run, n, run->statements.items[n].component);
    if (run->graph->target.fusion >= 0)
        batch_components(run);
}
