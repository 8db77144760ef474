/* Brings parallel work into the sweeps beside it; see sweeps.h. */
#include "graph/passes/sweeps.h"

#include <stdlib.h>

/* A sweep has few threads on a GPU, and few registers for its loads. Work that takes longer than
 * LIGHT_BYTES would gain little there anyway. A temporary costs a store and a load. */
enum { LIGHT_BYTES = 32, TEMPORARY_BYTES = 16, MOST_SIDEWAYS = 4 };

typedef struct weight {
    double bytes; /* that memory moves during the arithmetic */
    int sideways; /* reads */
} weight_t;

static weight_t weigh(sweep_run_t *run, const statement_t *assignment)
{
    const target_t *target = &run->graph->target;
    dag_t dag = statement_dag(&run->scratch, &run->graph->program->pool, assignment);
    weight_t weight = {0};
    FOR_EACH (term, dag.terms) {
        weight.bytes += operation_price(target, term->expr) / device_balance(target);
        weight.sideways += term->expr->op == OP_READ && expr_is_sideways(term->expr);
    }
    return weight;
}

static bool is_light(sweep_run_t *run, const statement_t *assignment)
{
    weight_t weight = weigh(run, assignment);
    return weight.bytes <= LIGHT_BYTES && weight.sideways <= MOST_SIDEWAYS;
}

/* The temporaries that an assignment reads and that stencils or heavy work before it make. Left in
 * their kernel, it would take their place in memory. */
static int count_heavy_inputs(sweep_run_t *run, int place)
{
    int_list_t heavy = {0};
    for (int n = max_int(place - SWEEP_REACH, 0); n < place; n++) {
        const statement_t *other = &run->statements.items[n];
        if (other->kind == STATEMENT_ASSIGN && run->graph->fields.items[other->target].temporary &&
            list_find(&run->accesses[place].reads, other->target) >= 0 &&
            (!is_light(run, other) || weigh(run, other).sideways))
            list_include(&run->scratch, &heavy, other->target);
    }
    return heavy.count;
}

/* ---- Substitution ---- */

/* A temporary, with the places of the assignments that make it and of the sweeps that read it. */
typedef struct input {
    int field;
    int_list_t writers, readers;
    accesses_t sources; /* what the writers read */
} input_t;

/* False unless those are all its users, and its sources stay as they are until the last. */
static bool find_users(sweep_run_t *run, int first, input_t *input)
{
    int end = min_int(first + SWEEP_REACH, run->statements.count);
    for (int n = first; n < end; n++) {
        const statement_t *statement = &run->statements.items[n];
        const accesses_t *accesses = &run->accesses[n];
        bool reads = list_find(&accesses->reads, input->field) >= 0,
             writes = list_find(&accesses->writes, input->field) >= 0;
        if (accesses_conflict(accesses, &input->sources))
            return false;
        if (writes && !reads && statement->kind == STATEMENT_ASSIGN && !input->readers.count &&
            is_light(run, statement) && count_heavy_inputs(run, n) <= 1) {
            LIST_PUSH(&run->scratch, input->writers, n);
            accesses_add(&run->scratch, &input->sources,
                         &(accesses_t){.reads = accesses->reads, .scalars = accesses->scalars});
        } else if (reads && !writes && is_live_sweep(statement) &&
                   sweep_axes(run->graph, statement) ==
                       axes_plain(run->graph->fields.items[input->field].axes)) {
            LIST_PUSH(&run->scratch, input->readers, n);
        } else if (reads || writes) {
            return false;
        }
        if (input->writers.count + input->readers.count == run->users[input->field].all)
            return input->readers.count;
    }
    return false;
}

/* Sweeps that read in other columns what any of them writes cannot share a kernel. */
static bool would_part_sweeps(sweep_run_t *run, const input_t *input)
{
    int first = input->writers.items[0];
    FOR_EACH (writer, input->writers) {
        dag_t dag = statement_dag(&run->scratch, &run->graph->program->pool,
                                  &run->statements.items[*writer]);
        FOR_EACH (term, dag.terms) {
            if (term->expr->op != OP_READ || !expr_is_sideways(term->expr))
                continue;
            for (int n = first; n < min_int(first + SWEEP_REACH, run->statements.count); n++)
                if (is_live_sweep(&run->statements.items[n]) &&
                    list_find(&run->accesses[n].writes, term->expr->symbol) >= 0)
                    return true;
        }
    }
    return false;
}

/* Each shift in each direction computes it again, and each direction loads its sources. */
static bool substitution_pays(sweep_run_t *run, const input_t *input)
{
    int_list_t copies = {0}, directions = {0};
    FOR_EACH (reader, input->readers) {
        const statement_t *sweep = &run->statements.items[*reader];
        list_include(&run->scratch, &directions, sweep->backward);
        extent_list_t reads = statement_extents(&run->scratch, &run->graph->program->pool, sweep);
        FOR_EACH (read, reads) {
            if (read->field != input->field)
                continue;
            if (read->offset[AXIS_I] || read->offset[AXIS_J] || read->path)
                return false;
            list_include(&run->scratch, &copies, 2 * read->offset[AXIS_K] + sweep->backward);
        }
    }
    double bytes = 0;
    FOR_EACH (writer, input->writers)
        bytes += weigh(run, &run->statements.items[*writer]).bytes / input->writers.count;
    return (copies.count - 1) * bytes <= TEMPORARY_BYTES &&
           (directions.count == 1 || input->sources.reads.count <= 2) &&
           !would_part_sweeps(run, input);
}

static bool substitute_in_sweep(graph_t *graph, const fusion_group_t *group, int field,
                                statement_t *sweep)
{
    statement_list_t body = {0};
    FOR_EACH (assignment, sweep->body) {
        arena_t scratch = {0};
        accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, assignment);
        bool reads = list_find(&accesses.reads, field) >= 0;
        arena_free(&scratch);
        LIST_PUSH(graph->arena, body, *assignment);
        if (reads && !group_substitute(graph, group, &body.items[body.count - 1],
                                       sweep->backward ? ORDER_BACKWARD : ORDER_FORWARD))
            return false;
    }
    sweep->body = body;
    return true;
}

static void substitute(sweep_run_t *run, const input_t *input)
{
    graph_t *graph = run->graph;
    fusion_group_t *group = NULL;
    FOR_EACH (writer, input->writers) {
        fusion_group_t *more = group_create(graph, &run->statements.items[*writer]);
        group = group ? group_join(graph, group, more) : more;
        if (!group)
            return;
    }
    statement_list_t sweeps = {0};
    FOR_EACH (reader, input->readers) {
        LIST_PUSH(&run->scratch, sweeps, run->statements.items[*reader]);
        if (!substitute_in_sweep(graph, group, input->field, &sweeps.items[sweeps.count - 1]))
            return;
    }
    for (int n = 0; n < sweeps.count; n++)
        sweep_run_replace(run, input->readers.items[n], sweeps.items[n]);
    FOR_EACH (writer, input->writers)
        sweep_run_remove(run, *writer);
}

/* From the end, as a temporary that has gone leaves its own inputs to the sweeps alone. */
void substitute_into_sweeps(sweep_run_t *run)
{
    for (int n = run->statements.count - 1; n >= 0; n--) {
        const statement_t *statement = &run->statements.items[n];
        input_t input = {.field = statement->target};
        if (statement->kind == STATEMENT_ASSIGN && statement->defines &&
            find_users(run, n, &input) && substitution_pays(run, &input))
            substitute(run, &input);
    }
}

/* ---- Moving ---- */

/* A GPU has a thread for each column, and with fewer than this it waits for latencies. Code that is
 * compiled ahead of time must not depend on the sizes. */
static bool lacks_threads(const graph_t *graph)
{
    enum { FEWEST_COLUMNS = 1 << 16 };
    const int *size = graph->program->domain.size;
    return graph->target.gpu && !graph->target.aot &&
           (double)size[AXIS_I] * size[AXIS_J] < FEWEST_COLUMNS;
}

/* An assignment that leaves its neighbours computes again whatever it shared with them. */
static double most_moved_bytes(const graph_t *graph)
{
    return lacks_threads(graph) ? TEMPORARY_BYTES / 2 : TEMPORARY_BYTES;
}

/* Whether a sweep is as good a place for any work as a parallel kernel. On a GPU, temporaries for
 * other sweeps leave room for few threads. */
static bool has_room(const sweep_run_t *run, int place)
{
    const graph_t *graph = run->graph;
    const accesses_t *accesses = &run->accesses[place];
    const int_list_t *lists[] = {&accesses->reads, &accesses->writes};
    for (int n = 0; n < COUNT_OF(lists) && graph->target.gpu; n++)
        FOR_EACH (field, *lists[n])
            if (graph->fields.items[*field].temporary && run->users[*field].all > 1 &&
                !run->users[*field].outside_sweeps)
                return false;
    return !lacks_threads(graph) && !graph->program->domain.indirect;
}

static bool may_move(sweep_run_t *run, const statement_t *statement, const statement_t *sweep)
{
    return statement->component == sweep->component &&
           region_covers(sweep_columns(run->graph, sweep), statement->region);
}

/* Moves in all the assignments on one side that use the same fields, or none. */
static bool absorb(sweep_run_t *run, int into, int step)
{
    statement_t sweep = run->statements.items[into];
    accesses_t taken = {0};
    accesses_add(&run->scratch, &taken, &run->accesses[into]);
    int end = into + step;
    for (; end >= 0 && end < run->statements.count; end += step) {
        const statement_t *statement = &run->statements.items[end];
        if (sweep_has_gone(statement))
            continue;
        if (statement->kind != STATEMENT_ASSIGN ||
            !accesses_share_field(&taken, &run->accesses[end]))
            break;
        if (abs(end - into) > SWEEP_REACH || !may_move(run, statement, &sweep) ||
            !sweep_take_in(run->graph, &sweep, statement, step < 0))
            return false;
        accesses_add(&run->scratch, &taken, &run->accesses[end]);
    }
    if (sweep.body.count == run->statements.items[into].body.count ||
        group_size(run->graph, group_create(run->graph, &sweep)).terms > MOST_TERMS)
        return false;
    sweep_run_replace(run, into, sweep);
    for (int n = into + step; n != end; n += step)
        sweep_run_remove(run, n);
    return true;
}

static bool try_moving(sweep_run_t *run, int from, int into)
{
    const statement_t *statement = &run->statements.items[from];
    statement_t sweep = run->statements.items[into];
    bool before = from < into;
    if (statement->kind != STATEMENT_ASSIGN || !may_move(run, statement, &sweep) ||
        !accesses_feed(&run->accesses[min_int(from, into)], &run->accesses[max_int(from, into)]) ||
        !is_light(run, statement) || weigh(run, statement).bytes > most_moved_bytes(run->graph) ||
        (before && count_heavy_inputs(run, from)) ||
        !sweep_take_in(run->graph, &sweep, statement, before))
        return false;
    sweep_run_replace(run, into, sweep);
    sweep_run_remove(run, from);
    return true;
}

static void move_from_side(sweep_run_t *run, int into, int step)
{
    const statement_list_t *list = &run->statements;
    if (has_room(run, into) && absorb(run, into, step))
        return;
    for (int n = into + step, left = SWEEP_REACH; n >= 0 && n < list->count && left--; n += step)
        if (!sweep_has_gone(&list->items[n]) && !try_moving(run, n, into))
            break;
}

void move_into_sweeps(sweep_run_t *run)
{
    for (int into = 0; into < run->statements.count; into++)
        for (int step = -1; step <= 1 && is_live_sweep(&run->statements.items[into]); step += 2)
            move_from_side(run, into, step);
}
