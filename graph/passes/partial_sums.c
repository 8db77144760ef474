/* A sum, minimum or maximum over many components is one expression that reads them all. It becomes
 * an accumulator, a temporary to which each component adds in turn, with the same arithmetic. */
#include "graph/passes/order_components.h"

/* A sum of no more stored fields than this stays as it is, as they all fit in one kernel. */
enum { SHORT_SUM = 32 };

/* What a term is as the end of a chain ((a + b) + c) + ..., whose components rise. */
typedef struct link {
    int component; /* the highest that it reads */
    int length;
    bool temporary; /* it reads a component of a temporary */
    bool continued; /* a longer chain goes on from it */
} link_t;

typedef struct total {
    const expr_t *chain, *read;
    region_t region;
    accesses_t inputs;
} total_t;

typedef struct summer {
    graph_t *graph;
    expr_pool_t *pool;
    bool in_sweep;
    arena_t scratch;
    LIST(total_t) totals; /* whose inputs have not changed since */
    statement_list_t list;
} summer_t;

static link_t *find_links(arena_t *arena, const graph_t *graph, const dag_t *dag)
{
    link_t *links = ARENA_NEW(arena, link_t, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const expr_t *expr = dag->terms.items[n].expr;
        const int *at = dag->terms.items[n].operands;
        link_t *link = &links[n];
        link->length = 1;
        link->component = expr->op == OP_READ ? component_number(graph, expr->symbol) : 0;
        link->temporary = link->component && graph->fields.items[expr->symbol].temporary;
        for (int operand = 0; operand < operations[expr->op].arity; operand++) {
            link->component = max_int(link->component, links[at[operand]].component);
            link->temporary |= links[at[operand]].temporary;
        }
        if ((expr->op != OP_ADD && expr->op != OP_MIN && expr->op != OP_MAX) ||
            links[at[1]].component <= links[at[0]].component)
            continue;
        const expr_t *before = expr->operands[0];
        bool goes_on = before->op == expr->op && before->single == expr->single;
        links[at[0]].continued |= goes_on;
        link->length += goes_on ? links[at[0]].length : 1;
    }
    return links;
}

/* Adds the statements that compute the chain which ends at `end`, and gives a read of it. */
static const expr_t *add_up(summer_t *summer, const statement_t *user, const dag_t *dag,
                            const link_t *links, int end)
{
    graph_t *graph = summer->graph;
    const expr_t *chain = dag->terms.items[end].expr;
    field_t field = {"total", chain->single ? SUNDOG_F32 : SUNDOG_F64,
                     summer->in_sweep ? graph->fields.items[user->target].axes | AXES_K
                                      : chain->axes,
                     .temporary = true};
    statement_t step = {STATEMENT_ASSIGN, user->at, user->stage, .target = graph->fields.count,
                        .region = region_project(user->region, field.axes)};
    FOR_EACH (total, summer->totals)
        if (total->chain == chain && region_covers(total->region, step.region) &&
            total->read->axes == field.axes)
            return total->read;
    const expr_t *read = expr_read(summer->pool, graph_add_field(graph, field), &field);

    int length = links[end].length, *terms = ARENA_NEW(&summer->scratch, int, length);
    for (int n = length - 1; n > 0; end = dag->terms.items[end].operands[0])
        terms[n--] = dag->terms.items[end].operands[1];
    terms[0] = end;
    for (int n = 0; n < length; n++) {
        const expr_t *term = dag->terms.items[terms[n]].expr;
        step.value = n ? expr_apply(summer->pool, chain->op, chain->single, read, term, NULL)
                       : expr_stored(summer->pool, term, field.type);
        step.component = links[terms[n]].component;
        LIST_PUSH(graph->arena, summer->list, step);
    }
    step.value = chain;
    LIST_PUSH(
        &summer->scratch, summer->totals,
        {chain, read, step.region, statement_accesses(&summer->scratch, summer->pool, &step)});
    return read;
}

/* Takes the innermost long chain out of the statement, if it has one. */
static bool take_one(summer_t *summer, statement_t *statement)
{
    arena_t scratch = {0};
    dag_t dag = statement_dag(&scratch, summer->pool, statement);
    const link_t *links = find_links(&scratch, summer->graph, &dag);
    int end = 0, count = dag.terms.count;
    while (end < count &&
           (links[end].continued ||
            links[end].length <= (links[end].temporary ? FEW_COMPONENTS : SHORT_SUM)))
        end++;
    if (end < count) {
        const expr_t **rebuilt = ARENA_NEW(&scratch, const expr_t *, count);
        rebuilt[end] = add_up(summer, statement, &dag, links, end);
        dag_rebuild(summer->pool, &dag, rebuilt);
        statement->value = rebuilt[dag.roots.items[0]];
        statement->mask = statement->mask ? rebuilt[dag.roots.items[1]] : NULL;
    }
    arena_free(&scratch);
    return end < count;
}

static void forget_stale_totals(summer_t *summer, const statement_t *statement)
{
    if (!summer->totals.count)
        return;
    accesses_t accesses = statement_accesses(&summer->scratch, summer->pool, statement);
    accesses.reads.count = 0;
    int kept = 0;
    FOR_EACH (total, summer->totals)
        if (!accesses_conflict(&accesses, &total->inputs))
            summer->totals.items[kept++] = *total;
    summer->totals.count = kept;
}

statement_list_t partial_sums(graph_t *graph, statement_list_t statements, bool in_sweep)
{
    summer_t summer = {.graph = graph, .pool = &graph->program->pool, .in_sweep = in_sweep};
    FOR_EACH (original, statements) {
        statement_t statement = *original;
        while ((statement.kind == STATEMENT_ASSIGN || statement.kind == STATEMENT_REDUCE) &&
               take_one(&summer, &statement))
            continue;
        LIST_PUSH(graph->arena, summer.list, statement);
        forget_stale_totals(&summer, &statement);
    }
    arena_free(&summer.scratch);
    return summer.list;
}
