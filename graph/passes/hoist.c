#include "graph/passes/hoist.h"

#include "graph/passes/cost.h"
#include "graph/resizable.h"

/* In additions: what one more load from memory costs, and one from a small, cached field. */
enum { WORTH_A_LOAD = 10 * OPERATIONS_PER_BYTE, WORTH_A_CACHED_LOAD = 10, MOST_COST = 1 << 20 };

typedef struct derived {
    const expr_t *value;
    int field;
} derived_t;

typedef struct hoister {
    graph_t *graph;
    expr_pool_t *pool;
    const bool *changes; /* for each field but the derived ones */
    LIST(derived_t) derived;
    statement_list_t *prepare;
} hoister_t;

/* The horizontal shift of an expression's first leaf, as far as `region` can follow it within the
 * grid. Taking it out lets shifted copies of one expression share a field. */
static void find_shift(const hoister_t *hoister, const expr_t *value, region_t *region,
                       int shift[AXIS_COUNT])
{
    const domain_t *domain = hoister->pool->domain;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        const expr_t *leaf = value;
        while (axes_have(leaf->axes, axis) && leaf->operands[0]) {
            int n = 0;
            while (!axes_have(leaf->operands[n]->axes, axis))
                n++;
            leaf = leaf->operands[n];
        }
        range_t whole = range_make(0, domain->size[axis], 1);
        range_t shifted = range_shift(region->along[axis], leaf->offset[axis]);
        if (range_covers(whole, shifted) || domain->periodic[axis]) {
            shift[axis] = leaf->offset[axis];
            region->along[axis] = domain->periodic[axis] ? whole : shifted;
        }
    }
}

static int derived_field(hoister_t *hoister, const expr_t *value)
{
    graph_t *graph = hoister->graph;
    FOR_EACH (derived, hoister->derived)
        if (derived->value == value)
            return derived->field;
    LIST_PUSH(graph->arena, graph->fields,
              {.name = arena_format(graph->arena, "prepared%d", hoister->derived.count + 1),
               .type = value->single ? SUNDOG_F32 : SUNDOG_F64,
               .axes = value->axes});
    LIST_PUSH(graph->arena, hoister->derived, {value, graph->fields.count - 1});
    return graph->fields.count - 1;
}

static const expr_t *derive(hoister_t *hoister, const statement_t *user, const expr_t *value)
{
    region_t region = region_loosened(hoister->pool->domain, user->region);
    int shift[AXIS_COUNT] = {0};
    find_shift(hoister, value, &region, shift);
    region = region_project(region, value->axes);
    value = expr_shift(hoister->pool, value, (const int[]){-shift[AXIS_I], -shift[AXIS_J], 0});

    int field = derived_field(hoister, value);
    bool filled = false;
    FOR_EACH (statement, *hoister->prepare)
        filled |= statement->target == field && region_covers(statement->region, region);
    if (!filled)
        LIST_PUSH(hoister->graph->arena, *hoister->prepare,
                  {.kind = STATEMENT_ASSIGN,
                   .at = user->at,
                   .stage = user->stage,
                   .target = field,
                   .region = region,
                   .value = value});
    const expr_t *read = expr_read(hoister->pool, field, &hoister->graph->fields.items[field]);
    return expr_shift(hoister->pool, read, shift);
}

enum { CHANGES = -1 };

/* For each term, its cost if no step changes it, or else CHANGES. */
static int *find_costs(const hoister_t *hoister, arena_t *arena, const dag_t *dag)
{
    int *costs = ARENA_NEW(arena, int, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];
        operation_t op = term->expr->op;
        bool changes = op == OP_SCALAR || (op == OP_READ && hoister->changes[term->expr->symbol]);
        int cost = operations[op].cost;
        for (int operand = 0; operand < operations[op].arity; operand++) {
            changes |= costs[term->operands[operand]] == CHANGES;
            cost += costs[term->operands[operand]];
        }
        costs[n] = changes ? CHANGES : min_int(cost, MOST_COST);
    }
    return costs;
}

/* For a term that a changing one uses: a read of a derived field, or NULL. */
static const expr_t *settle(hoister_t *hoister, const statement_t *user, const expr_t *value,
                            int cost)
{
    bool cached = (value->axes & AXES_ALL) != hoister->pool->domain->axes;
    return value->axes && cost >= (cached ? WORTH_A_CACHED_LOAD : WORTH_A_LOAD)
               ? derive(hoister, user, value)
               : NULL;
}

static const expr_t *hoist_value(hoister_t *hoister, const statement_t *statement,
                                 const expr_t *value)
{
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, hoister->pool, &value, 1);
    const int *costs = find_costs(hoister, &scratch, &dag);
    const expr_t **rebuilt = ARENA_NEW(&scratch, const expr_t *, dag.terms.count);
    int last = dag.terms.count - 1;
    for (int n = 0; n <= last; n++) {
        const term_t *term = &dag.terms.items[n];
        for (int operand = 0; operand < operations[term->expr->op].arity && costs[n] == CHANGES;
             operand++) {
            int at = term->operands[operand];
            rebuilt[at] = settle(hoister, statement, dag.terms.items[at].expr, costs[at]);
        }
    }
    dag_rebuild(hoister->pool, &dag, rebuilt);
    value = rebuilt[last];
    arena_free(&scratch);
    return value;
}

static statement_list_t hoist_list(hoister_t *hoister, const statement_list_t *statements)
{
    statement_list_t hoisted = {0};
    FOR_EACH (old, *statements) {
        statement_t statement = *old;
        if (old->component) { /* each would have derived fields of its own */
            LIST_PUSH(hoister->graph->arena, hoisted, statement);
            continue;
        }
        if (old->kind == STATEMENT_ASSIGN || old->kind == STATEMENT_REDUCE) {
            statement.value = hoist_value(hoister, old, old->value);
            statement.mask = old->mask ? hoist_value(hoister, old, old->mask) : NULL;
        }
        statement.prelude = hoist_list(hoister, &old->prelude);
        statement.body = hoist_list(hoister, &old->body);
        statement.otherwise = hoist_list(hoister, &old->otherwise);
        LIST_PUSH(hoister->graph->arena, hoisted, statement);
    }
    return hoisted;
}

statement_list_t hoist_step(graph_t *graph, const statement_list_t *step, const bool *changes,
                            statement_list_t *prepare)
{
    hoister_t hoister = {
        .graph = graph, .pool = &graph->program->pool, .changes = changes, .prepare = prepare};
    return hoist_list(&hoister, step);
}
