/* Loop-invariant code motion, out of the time loop.
 *
 * A costly part of an expression that has only indices, and fields that the step does not write,
 * becomes a derived field. SECTION_PREPARE fills those before the first step, and again after the
 * host model changes a field. An expression that is invariant as a whole stays, as its target would
 * only become a copy. */
#include "graph/passes/order_components.h"

#include "graph/expr_map.h"
#include "graph/resizable.h"

/* In additions: what one more load from memory costs, and one from a small, cached field. */
enum { WORTH_A_LOAD = 40, WORTH_A_CACHED_LOAD = 10, MOST_COST = 1 << 20 };

typedef struct hoister {
    graph_t *graph;
    expr_pool_t *pool;
    bool *written;      /* by the step; for each field but the derived ones */
    expr_map_t derived; /* for each value, the latest statement that fills it, counted from 1 */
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
        range_t whole = domain_points(domain, value->axes).along[axis];
        range_t shifted = range_shift(region->along[axis], leaf->offset[axis]);
        if (range_covers(whole, shifted) || domain->periodic[axis]) {
            shift[axis] = leaf->offset[axis];
            region->along[axis] = domain->periodic[axis] ? whole : shifted;
        }
    }
}

static int add_derived_field(hoister_t *hoister, const expr_t *value)
{
    const char *name = arena_format(hoister->graph->arena, "prepared%d", hoister->derived.count);
    return graph_add_field(hoister->graph, (field_t){name, value->single ? SUNDOG_F32 : SUNDOG_F64,
                                                     .axes = value->axes});
}

static const expr_t *derive(hoister_t *hoister, const statement_t *user, const expr_t *value)
{
    region_t region = region_loosened(hoister->pool->domain, user->region);
    int shift[AXIS_COUNT] = {0};
    find_shift(hoister, value, &region, shift);
    region = region_project(region, value->axes);
    value = expr_shift(hoister->pool, value, (const int[]){-shift[AXIS_I], -shift[AXIS_J], 0});

    statement_list_t *prepare = &hoister->graph->statements[SECTION_PREPARE];
    int *latest = expr_map_at(hoister->graph->arena, &hoister->derived, value);
    int field = *latest ? prepare->items[*latest - 1].target : add_derived_field(hoister, value);
    if (!*latest || !region_covers(prepare->items[*latest - 1].region, region)) {
        LIST_PUSH(hoister->graph->arena, *prepare,
                  {STATEMENT_ASSIGN, user->at, user->stage, .target = field, .region = region,
                   .value = value, .defines = !*latest});
        *latest = prepare->count;
    }
    const expr_t *read = expr_read(hoister->pool, field, &hoister->graph->fields.items[field]);
    return expr_shift(hoister->pool, read, shift);
}

enum { CHANGES = -1 };

/* What differs among components counts as changing, or each would have derived fields of its own.
 */
static bool is_of_component(const graph_t *graph, const expr_t *leaf)
{
    return leaf->per_component || (leaf->op == OP_READ && component_number(graph, leaf->symbol));
}

/* For each term, its cost if no step changes it, or else CHANGES. */
static int *find_costs(const hoister_t *hoister, arena_t *arena, const dag_t *dag,
                       bool of_component)
{
    int *costs = ARENA_NEW(arena, int, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];
        operation_t op = term->expr->op;
        bool changes = op == OP_SCALAR || (op == OP_READ && hoister->written[term->expr->symbol]) ||
                       (of_component && is_of_component(hoister->graph, term->expr));
        int cost = operations[op].cost;
        for (int operand = 0; operand < operations[op].arity; operand++) {
            changes |= costs[term->operands[operand]] == CHANGES;
            cost += costs[term->operands[operand]];
        }
        costs[n] = changes ? CHANGES : min_int(cost, MOST_COST);
    }
    return costs;
}

/* Work on an edge or a level is not worth the memory of a whole field. */
static bool worth_hoisting(const domain_t *domain, region_t region, const expr_t *value, int cost)
{
    enum { LEAST_PART = 8 };
    bool cached = (value->axes & AXES_ALL) != domain->axes;
    box_t whole = domain_points(domain, value->axes),
          used = region_project(region_loosened(domain, region), value->axes);
    return value->axes && cost >= (cached ? WORTH_A_CACHED_LOAD : WORTH_A_LOAD) &&
           (cached || LEAST_PART * region_weight(domain, value->axes, used, used) >=
                          region_weight(domain, value->axes, whole, whole));
}

/* Hoists the largest invariant parts, which are the invariant operands of terms that change. */
static const expr_t *hoist_value(hoister_t *hoister, const statement_t *statement,
                                 const expr_t *value)
{
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, hoister->pool, &value, 1);
    const int *costs = find_costs(hoister, &scratch, &dag, statement->component);
    const expr_t **rebuilt = ARENA_NEW(&scratch, const expr_t *, dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const term_t *term = &dag.terms.items[n];
        for (int operand = 0; operand < operations[term->expr->op].arity && costs[n] == CHANGES;
             operand++) {
            int at = term->operands[operand];
            if (worth_hoisting(hoister->pool->domain, statement->region, dag.terms.items[at].expr,
                               costs[at]))
                rebuilt[at] = derive(hoister, statement, dag.terms.items[at].expr);
        }
    }
    dag_rebuild(hoister->pool, &dag, rebuilt);
    value = rebuilt[dag.roots.items[0]];
    arena_free(&scratch);
    return value;
}

static statement_list_t hoist_list(hoister_t *hoister, const statement_list_t *statements)
{
    statement_list_t hoisted = statements_with_room(hoister->graph, statements->count);
    FOR_EACH (old, *statements) {
        statement_t statement = *old;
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

void hoist_invariants(graph_t *graph)
{
    if (graph->program->is_routine) /* each step has new fields */
        return;
    hoister_t hoister = {graph, &graph->program->pool,
                         .written = ARENA_NEW(graph->arena, bool, graph->fields.count)};
    for (int field = 0; field < graph->fields.count; field++)
        hoister.written[field] = graph->fields.items[field].temporary;
    statements_mark_writes(hoister.pool, &graph->statements[SECTION_STEP], hoister.written);
    graph->statements[SECTION_STEP] = hoist_list(&hoister, &graph->statements[SECTION_STEP]);
}
