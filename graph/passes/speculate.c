/* Speculation on conditions that no step changes, such as the coasts of a basin or a point source.
 *
 * Where `init` gives a field by a formula, such a condition can be tried at sample points. If all
 * agree, a kernel's fast region assumes that outcome, under a guard that sends any other point down
 * the fallback path. A wrong assumption costs time and nothing else. Masks from files are left
 * alone: with a real coast, too many points would take the fallback path. */
#include "graph/passes/passes.h"

#include <xxhash.h>

#include "graph/expr_map.h"
#include "graph/specialise.h"

enum {
    SAMPLES = 1024,
    EDGE_DIVISOR = 100, /* 1% of an axis at each end is not sampled: edges are special, and few */
    MOST_FORMULA_TERMS = 400,
    WORTH_A_FLAG = 20, /* additions, which take as long as a load of four bytes from memory */
    UNSURE = -1,
    SAMPLED = 2
};

typedef struct speculator {
    expr_pool_t *pool;
    int field_count;
    const expr_t **formulas; /* for each of the program's fields; NULL if it is not known */
    expr_map_t outcomes;     /* of the conditions that have been sampled, plus SAMPLED */
} speculator_t;

/* ---- Formulas ---- */

static const expr_t *formula_of(const speculator_t *speculator, const expr_t *leaf)
{
    bool has_one =
        leaf->op == OP_READ && leaf->symbol < speculator->field_count && !leaf->fixed_level;
    return has_one ? speculator->formulas[leaf->symbol] : NULL;
}

static const expr_t *put_formula(const expr_t *leaf, void *data)
{
    const speculator_t *speculator = data;
    const expr_t *formula = formula_of(speculator, leaf);
    return formula ? expr_shift(speculator->pool, formula, leaf->offset) : leaf;
}

static bool is_formula(expr_pool_t *pool, const expr_t *value)
{
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, pool, &value, 1);
    bool known = dag.terms.count <= MOST_FORMULA_TERMS;
    FOR_EACH (term, dag.terms)
        known &= term->expr->op != OP_READ && term->expr->op != OP_SCALAR;
    arena_free(&scratch);
    return known;
}

static void assign(speculator_t *speculator, const field_t *field, const statement_t *statement)
{
    expr_pool_t *pool = speculator->pool;
    const expr_t *old = expr_read(pool, statement->target, field);
    const expr_t *value = statement->mask
                              ? expr_select(pool, statement->mask, statement->value, old)
                              : statement->value;
    value = expr_substitute(pool, region_select(pool, statement, field->axes, value, old),
                            put_formula, speculator);
    speculator->formulas[statement->target] = is_formula(pool, value) ? value : NULL;
}

void speculation_enter(graph_t *graph, int section)
{
    program_t *program = graph->program;
    graph->speculating = (section == SECTION_STEP || section == SECTION_TIME_BLOCK) &&
                         !graph->target.aot && !domain_lacks(&program->domain, FEATURE_SPECULATION);
    if (!graph->speculating || graph->speculator)
        return;
    speculator_t *speculator = graph->speculator = ARENA_NEW(graph->arena, speculator_t, 1);
    *speculator = (speculator_t){.pool = &program->pool, .field_count = program->fields.count};
    speculator->formulas = ARENA_NEW(graph->arena, const expr_t *, program->fields.count);
    bool *written = ARENA_NEW(graph->arena, bool, program->fields.count);
    FOR_EACH (statement, program->sections[SECTION_INIT]) {
        if (statement->kind == STATEMENT_ASSIGN)
            assign(speculator, &program->fields.items[statement->target], statement);
        else
            statements_mark_writes(speculator->pool, &(statement_list_t){statement, 1, 1}, written);
    }
    statements_mark_writes(speculator->pool, &program->sections[SECTION_STEP], written);
    for (int field = 0; field < program->fields.count; field++)
        if (program->fields.items[field].temporary || written[field])
            speculator->formulas[field] = NULL;
}

/* ---- Sampling ---- */

static double leaf_at(const domain_t *domain, const expr_t *leaf, int sample)
{
    if (leaf->op == OP_CONSTANT)
        return leaf->value;
    int axis = leaf->symbol, size = domain_size(domain, leaf->axes, axis),
        edge = size / EDGE_DIVISOR;
    uint64_t chance = XXH3_64bits_withSeed(&sample, sizeof(sample), (uint64_t)axis);
    int index = edge + (int)(chance % (uint64_t)(size - 2 * edge)) + leaf->offset[axis];
    if (domain->periodic[axis])
        index = wrap_index(index, size);
    return leaf->op == OP_INDEX ? index : range_has(leaf->range, index);
}

static int sample(speculator_t *speculator, const expr_t *condition)
{
    condition = expr_substitute(speculator->pool, condition, put_formula, speculator);
    if (!is_formula(speculator->pool, condition))
        return UNSURE;
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, speculator->pool, &condition, 1);
    double(*values)[SAMPLES] = arena_allocate(&scratch, sizeof(*values) * (size_t)dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *expr = dag.terms.items[n].expr;
        const int *at = dag.terms.items[n].operands;
        if (expr->operands[0])
            operation_apply(expr->op, expr->single, SAMPLES,
                            (const double *[]){values[at[0]], values[at[1]], values[at[2]]},
                            values[n]);
        for (int point = 0; point < SAMPLES && !expr->operands[0]; point++)
            values[n][point] = leaf_at(speculator->pool->domain, expr, point);
    }
    int held = 0;
    for (int point = 0; point < SAMPLES; point++)
        held += values[dag.terms.count - 1][point] != 0;
    arena_free(&scratch);
    return held == 0 ? false : held == SAMPLES ? true : UNSURE;
}

static int outcome_of(graph_t *graph, const expr_t *condition)
{
    speculator_t *speculator = graph->speculator;
    int *known = expr_map_at(graph->arena, &speculator->outcomes, condition);
    *known = *known ? *known : sample(speculator, condition) + SAMPLED;
    return *known - SAMPLED;
}

/* ---- Loop nests ---- */

enum { HAS_FORMULA = 1, HAS_OTHER = 2 };

/* What kinds of leaves each term has, apart from constants and indices. */
static int *find_leaves(arena_t *arena, const speculator_t *speculator, const dag_t *dag)
{
    int *leaves = ARENA_NEW(arena, int, dag->terms.count);
    for (int n = 0; n < dag->terms.count; n++) {
        const term_t *term = &dag->terms.items[n];
        if (term->expr->op == OP_READ || term->expr->op == OP_SCALAR)
            leaves[n] = formula_of(speculator, term->expr) ? HAS_FORMULA : HAS_OTHER;
        for (int operand = 0; operand < operations[term->expr->op].arity; operand++)
            leaves[n] |= leaves[term->operands[operand]];
    }
    return leaves;
}

loop_nest_t speculate_nest(arena_t *arena, graph_t *graph, const loop_nest_t *nest)
{
    if (!graph->speculating)
        return *nest;
    expr_pool_t *pool = &graph->program->pool;
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, &nest->stores);
    const int *leaves = find_leaves(&scratch, graph->speculator, &dag);
    const expr_t **assumed = ARENA_NEW(&scratch, const expr_t *, dag.terms.count), *guard = NULL;

    /* Conditions on the sides that are not taken need no guard. */
    bool *wanted = ARENA_NEW(&scratch, bool, dag.terms.count);
    FOR_EACH (root, dag.roots)
        wanted[*root] = true;
    for (int n = dag.terms.count - 1; n >= 0; n--) {
        const term_t *term = &dag.terms.items[n];
        const expr_t *test = term->expr->operands[0];
        int at = term->operands[0], outcome = UNSURE;
        if (wanted[n] && term->expr->op == OP_SELECT && leaves[at] == HAS_FORMULA &&
            operations[test->op].logical)
            outcome = outcome_of(graph, test);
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
