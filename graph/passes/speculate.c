/* Speculation on conditions that no step changes, such as the coasts of a basin or a point source.
 *
 * If such a condition has a usual outcome (outcomes.h), a kernel's fast region assumes that, under
 * a guard that sends any other point down the fallback path. A wrong assumption costs time and
 * nothing else. A real coast has too many points for that path, so its tests stay in the fast
 * region. */
#include "graph/passes/outcomes.h"
#include "graph/passes/passes.h"

enum { WORTH_A_FLAG = 20 }; /* additions, which take as long as a load of four bytes from memory */

void speculation_enter(graph_t *graph, int section)
{
    graph->speculating = (section == SECTION_STEP || section == SECTION_TIME_BLOCK) &&
                         !graph->target.aot &&
                         !domain_lacks(&graph->program->domain, FEATURE_SPECULATION);
    if (graph->speculating && !graph->speculator)
        graph->speculator = speculator_create(graph);
}

/* ---- Loop nests ---- */

static knowledge_t *find_knowledge(arena_t *arena, const speculator_t *speculator, const dag_t *dag)
{
    knowledge_t *known = ARENA_NEW(arena, knowledge_t, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];
        known[n] = leaf_knowledge(speculator, term->expr);
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            if (known[term->operands[operand]] > known[n])
                known[n] = known[term->operands[operand]];
    }
    return known;
}

/* Assumes the outcomes of conditions of which at least so much is known. */
static loop_nest_t assume(arena_t *arena, graph_t *graph, const loop_nest_t *nest,
                          knowledge_t least)
{
    expr_pool_t *pool = &graph->program->pool;
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    const knowledge_t *known = find_knowledge(&scratch, graph->speculator, &dag);
    const expr_t **assumed = ARENA_NEW(&scratch, const expr_t *, dag.terms.count), *guard = NULL;

    /* Conditions on the sides that are not taken need no guard. */
    bool *wanted = ARENA_NEW(&scratch, bool, dag.terms.count);
    FOR_EACH (root, dag.roots)
        wanted[*root] = true;
    for (int n = dag.terms.count - 1; n >= 0; n--) {
        const term_t *term = &dag.terms.items[n];
        const expr_t *test = term->expr->operands[0];
        int at = term->operands[0], outcome = UNSURE;
        if (wanted[n] && term->expr->op == OP_SELECT && known[at] != OF_INDICES &&
            known[at] <= least && operations[test->op].logical)
            outcome = usual_outcome(graph->speculator, test);
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            wanted[term->operands[operand]] |=
                wanted[n] && (outcome == UNSURE || operand == (outcome ? 1 : 2));
        if (outcome == UNSURE || assumed[at])
            continue;
        assumed[at] = expr_constant(pool, outcome);
        const expr_t *holds = outcome ? test : expr_apply(pool, OP_NOT, false, test, NULL, NULL);
        guard = guard ? expr_apply(pool, OP_AND, false, guard, holds, NULL) : holds;
    }
    dag_rebuild(pool, &dag, assumed);
    loop_nest_t result = {.order = nest->order, .box = nest->box, .guard = guard};
    for (int n = 0; n < nest->stores.count; n++)
        nest_add_store(arena, &result, nest->stores.items[n].field, assumed[dag.roots.items[n]]);
    arena_free(&scratch);
    return result;
}

static double point_cost(graph_t *graph, const loop_nest_t *nest)
{
    expr_pool_t *pool = &graph->program->pool;
    arena_t scratch = {0};
    int_list_t loaded = {0};
    memory_traffic_t traffic = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_READ)
            list_include(&scratch, &loaded, term->expr->symbol);
    FOR_EACH (field, loaded)
        memory_traffic_add(&traffic, &graph->fields.items[*field], pool->domain->axes);
    FOR_EACH (store, nest->stores)
        if (store->field >= 0)
            memory_traffic_add(&traffic, &graph->fields.items[store->field], pool->domain->axes);
    arena_free(&scratch);
    return estimate_point(pool, &graph->target, nest, traffic, true).cost;
}

/* A guess about unknown fields may be wrong at many points, so it has to gain more. Any guard keeps
 * a GPU from marching, which may be worth more than what the guard saves. */
loop_nest_t speculate_nest(arena_t *arena, graph_t *graph, const loop_nest_t *nest)
{
    static const double LEAST_GAIN = 0.9;
    if (!graph->speculating)
        return *nest;
    loop_nest_t guessed = assume(arena, graph, nest, OF_UNKNOWN_FIELDS);
    if (!guessed.guard)
        return *nest;
    loop_nest_t best = assume(arena, graph, nest, OF_FORMULAS);
    if (best.guard != guessed.guard &&
        point_cost(graph, &guessed) < LEAST_GAIN * point_cost(graph, &best))
        best = guessed;
    bool marches = best.guard && graph->target.gpu &&
                   point_cost(graph, nest) < LEAST_GAIN * point_cost(graph, &best);
    return marches ? *nest : best;
}

/* ---- Guards ---- */

/* A guard that reads past an edge stays where it is: that read may rely on a boundary rule that has
 * already been applied, or on the test of a region. */
static bool pays_to_derive(expr_pool_t *pool, const loop_nest_t *fast)
{
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, pool, &fast->guard, 1);
    box_t whole = domain_points(pool->domain, fast->guard->axes | AXES_ALL);
    int cost = 0;
    bool inside = true;
    FOR_EACH (term, dag.terms) {
        const expr_t *expr = term->expr;
        cost += operations[expr->op].cost;
        for (int axis = 0; axis < AXIS_COUNT && expr->op == OP_READ; axis++)
            inside &= pool->domain->periodic[axis] ||
                      range_covers(whole.along[axis],
                                   range_shift(fast->box.along[axis], expr->offset[axis]));
    }
    arena_free(&scratch);
    return inside && cost >= WORTH_A_FLAG;
}

bool speculate_derive_guard(graph_t *graph, loop_nest_t *fast, const statement_t *user)
{
    expr_pool_t *pool = &graph->program->pool;
    if (!fast->guard || !pays_to_derive(pool, fast))
        return false;
    statement_list_t *prepare = &graph->statements[SECTION_PREPARE];
    field_t flag = {.name = arena_format(graph->arena, "usual%d", prepare->count + 1),
                    .type = SUNDOG_I32,
                    .axes = fast->guard->axes};
    int field = graph_add_field(graph, flag);
    LIST_PUSH(graph->arena, *prepare,
              {STATEMENT_ASSIGN, user->at, user->stage, .target = field,
               .region = region_project(fast->box, flag.axes), .value = fast->guard});
    fast->guard = expr_apply(pool, OP_NOT_EQUAL, false, expr_read(pool, field, &flag),
                             expr_constant(pool, 0), NULL);
    return true;
}
