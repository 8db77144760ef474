/* Loop fission of a sweep into one for each component, and fusion of its other assignments into
 * those sweeps. Both are legal if the uses of each element keep their order. */
#include "graph/passes/order_components.h"

#include <limits.h>
#include <stdlib.h>

#include "graph/passes/sweeps.h"

/* ---- When one sweep is the same as several ---- */

/* A read or a write in the body of a sweep. */
typedef struct use {
    int field;
    int position, part; /* of its statement */
    bool writes;
    bool regular; /* it comes to each element once, `lead` levels before the sweep does */
    int lead;
} use_t;

typedef LIST(use_t) use_list_t;

static use_list_t list_uses(arena_t *arena, graph_t *graph, const statement_t *sweep,
                            const int *parts)
{
    const domain_t *domain = &graph->program->domain;
    use_list_t uses = {0};
    for (int n = 0; n < sweep->body.count; n++) {
        const statement_t *statement = &sweep->body.items[n];
        LIST_PUSH(arena, uses,
                  {statement->target, n, parts[n], true,
                   axes_have(graph->fields.items[statement->target].axes, AXIS_K), 0});
        dag_t dag = statement_dag(arena, &graph->program->pool, statement);
        FOR_EACH (term, dag.terms) {
            const expr_t *read = term->expr;
            if (read->op != OP_READ)
                continue;
            int shift = read->offset[AXIS_K];
            const field_t *field = &graph->fields.items[read->symbol];
            range_t levels = domain_points(domain, field->axes).along[AXIS_K];
            bool regular =
                axes_have(read->axes, AXIS_K) && !expr_is_sideways(read) &&
                !field_passes_edge(domain, field, read->offset, statement->region) &&
                range_covers(levels, range_shift(statement->region.along[AXIS_K], shift));
            LIST_PUSH(
                arena, uses,
                {read->symbol, n, parts[n], false, regular, sweep->backward ? -shift : shift});
        }
    }
    return uses;
}

static int compare_uses(const void *a, const void *b)
{
    return ((const use_t *)a)->field - ((const use_t *)b)->field;
}

/* Whether the sweep brings two uses to each element in the order of their parts. */
static bool keeps_order(const use_t *a, const use_t *b)
{
    if (a->part == b->part)
        return true;
    bool a_first = a->lead != b->lead ? a->lead > b->lead : a->position < b->position;
    return a->regular && b->regular && a_first == (a->part < b->part);
}

bool sweep_same_in_parts(graph_t *graph, const statement_t *sweep, const int *parts)
{
    arena_t scratch = {0};
    use_list_t uses = list_uses(&scratch, graph, sweep, parts);
    if (uses.count)
        qsort(uses.items, (size_t)uses.count, sizeof(use_t), compare_uses);
    bool same = true;
    const use_t *first = uses.items, *end = uses.items + uses.count;
    FOR_EACH (use, uses) {
        first = first->field == use->field ? first : use;
        for (const use_t *other = first; use->writes && other < end && other->field == use->field;
             other++)
            same &= keeps_order(use, other);
    }
    arena_free(&scratch);
    return same;
}

/* ---- Splitting ---- */

enum { BEFORE = 0, AFTER = INT_MAX };

/* Each statement's component. One without goes BEFORE all, or AFTER if it needs their results. */
static int *find_parts(arena_t *arena, graph_t *graph, const statement_list_t *body)
{
    int *parts = ARENA_NEW(arena, int, body->count);
    bool *late = ARENA_NEW(arena, bool, graph->fields.count);
    FOR_EACH (statement, *body)
        late[statement->target] |= statement->component != 0;
    for (int n = 0; n < body->count; n++) {
        const statement_t *statement = &body->items[n];
        accesses_t accesses = statement_accesses(arena, &graph->program->pool, statement);
        parts[n] = statement->component;
        FOR_EACH (field, accesses.reads)
            parts[n] = parts[n] == BEFORE && late[*field] ? AFTER : parts[n];
        late[statement->target] |= parts[n] != BEFORE;
    }
    return parts;
}

bool split_by_component(graph_t *graph, const statement_t *sweep, statement_list_t *list)
{
    arena_t scratch = {0};
    const int *parts = find_parts(&scratch, graph, &sweep->body);
    bool splits = sweep_same_in_parts(graph, sweep, parts);
    int last = 0;
    FOR_EACH (statement, sweep->body)
        last = max_int(last, statement->component);
    statement_list_t *bodies = ARENA_NEW(&scratch, statement_list_t, last + 2);
    for (int n = 0; splits && n < sweep->body.count; n++)
        LIST_PUSH(graph->arena, bodies[min_int(parts[n], last + 1)], sweep->body.items[n]);
    for (int n = 0; n <= last + 1; n++) {
        statement_t part = *sweep;
        part.body = bodies[n];
        part.component = n <= last ? n : 0;
        if (part.body.count)
            LIST_PUSH(graph->arena, *list, part);
    }
    arena_free(&scratch);
    return splits;
}

/* ---- Widening ---- */

static bool suits_sweep(graph_t *graph, const statement_t *statement, const statement_t *sweep)
{
    const field_t *fields = graph->fields.items;
    if (fields[statement->target].packs ||
        axes_plain(fields[statement->target].axes) != sweep_axes(graph, sweep))
        return false;
    arena_t scratch = {0};
    dag_t dag = statement_dag(&scratch, &graph->program->pool, statement);
    bool suits = true;
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        suits &= read->op != OP_READ ||
                 !((read->symbol == statement->target ? expr_is_shifted : expr_is_sideways)(read) ||
                   field_passes_edge(&graph->program->domain, &fields[read->symbol], read->offset,
                                     statement->region) &
                       AXES_HORIZONTAL);
    }
    arena_free(&scratch);
    return suits;
}

bool sweep_take_in(graph_t *graph, statement_t *sweep, const statement_t *statement, bool at_start)
{
    if (!suits_sweep(graph, statement, sweep))
        return false;
    arena_t scratch = {0};
    int count = sweep->body.count + 1, *parts = ARENA_NEW(&scratch, int, count);
    statement_t wider = *sweep;
    wider.body = (statement_list_t){ARENA_NEW(graph->arena, statement_t, count), count, count};
    for (int n = 0; n < count - 1; n++)
        wider.body.items[n + at_start] = sweep->body.items[n];
    wider.body.items[at_start ? 0 : count - 1] = *statement;
    parts[at_start ? 0 : count - 1] = at_start ? -1 : 1;
    bool same = sweep_same_in_parts(graph, &wider, parts);
    if (same)
        *sweep = wider;
    arena_free(&scratch);
    return same;
}

static bool take_in(graph_t *graph, statement_t *sweep, const statement_t *statement, bool at_start)
{
    return is_live_sweep(sweep) && statement->kind == STATEMENT_ASSIGN && sweep->component &&
           statement->component == sweep->component &&
           sweep_take_in(graph, sweep, statement, at_start);
}

statement_list_t widen_sweeps(graph_t *graph, statement_list_t statements)
{
    statement_list_t list = statements_with_room(graph, statements.count);
    FOR_EACH (next, statements) {
        if (list.count && take_in(graph, &list.items[list.count - 1], next, false))
            continue;
        statement_t statement = *next;
        while (list.count && take_in(graph, &statement, &list.items[list.count - 1], true))
            list.count--;
        LIST_PUSH(graph->arena, list, statement);
    }
    return list;
}
