#include "graph/passes/outcomes.h"

#include <math.h>
#include <xxhash.h>

#include "graph/expr_map.h"
#include "graph/specialise.h"

enum {
    SAMPLES = 1024,
    EDGE_DIVISOR = 100, /* 1% of an axis at each end is not sampled: edges are special, and few */
    MOST_FORMULA_TERMS = 400,
    SAMPLED = 2
};

struct speculator {
    arena_t *arena;
    expr_pool_t *pool;
    int field_count;         /* of the program */
    const expr_t **formulas; /* for each field; NULL if it is not known */
    bool *changes;           /* for each field */
    expr_map_t outcomes;     /* of the conditions that have been sampled, plus SAMPLED */
};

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

speculator_t *speculator_create(graph_t *graph)
{
    program_t *program = graph->program;
    int count = program->fields.count;
    speculator_t *speculator = ARENA_NEW(graph->arena, speculator_t, 1);
    *speculator = (speculator_t){graph->arena, &program->pool, count,
                                 .formulas = ARENA_NEW(graph->arena, const expr_t *, count),
                                 .changes = ARENA_NEW(graph->arena, bool, count)};
    bool *unknown = ARENA_NEW(graph->arena, bool, count);
    FOR_EACH (statement, program->sections[SECTION_INIT]) {
        if (statement->kind == STATEMENT_ASSIGN)
            assign(speculator, &program->fields.items[statement->target], statement);
        else
            statements_mark_writes(speculator->pool, &(statement_list_t){statement, 1, 1}, unknown);
    }
    statements_mark_writes(speculator->pool, &program->sections[SECTION_STEP], speculator->changes);
    for (int field = 0; field < count; field++) {
        speculator->changes[field] |= program->fields.items[field].temporary;
        if (speculator->changes[field] || unknown[field])
            speculator->formulas[field] = NULL;
    }
    return speculator;
}

knowledge_t leaf_knowledge(const speculator_t *speculator, const expr_t *leaf)
{
    if (leaf->op != OP_READ)
        return leaf->op == OP_SCALAR ? OF_CHANGING : OF_INDICES;
    if (leaf->symbol >= speculator->field_count || leaf->fixed_level ||
        speculator->changes[leaf->symbol])
        return OF_CHANGING;
    return speculator->formulas[leaf->symbol] ? OF_FORMULAS : OF_UNKNOWN_FIELDS;
}

/* ---- Sampling ---- */

static uint64_t chance_of(int sample, int subject, const int offset[AXIS_COUNT])
{
    const int key[] = {sample, subject, offset[AXIS_I], offset[AXIS_J], offset[AXIS_K]};
    return XXH3_64bits(key, sizeof(key));
}

/* A condition is most likely to change its outcome near its own constants. */
static double arbitrary_value(const dag_t *condition, uint64_t chance)
{
    enum { KINDS = 8, DECADES = 16, LEAST_DECADE = -6, STEPS = 4096 };
    static const double NEAR[] = {0, 0, 0, 1, -1, 0.5, -0.5};
    int kind = (int)(chance % KINDS), count = condition->terms.count;
    chance /= KINDS;
    if (kind == 0)
        return chance % KINDS ? (double)(chance / KINDS % 3) - 1 : NAN;
    for (int n = 0; n < count && kind >= KINDS / 2; n++) {
        const expr_t *term = condition->terms.items[(chance + (uint64_t)n) % (uint64_t)count].expr;
        if (term->op == OP_CONSTANT)
            return term->value + NEAR[chance / (uint64_t)count % COUNT_OF(NEAR)];
    }
    return (kind == 1 ? -1 : 1) *
           pow(10, LEAST_DECADE + DECADES * (double)(chance % STEPS) / STEPS);
}

static double leaf_at(const domain_t *domain, const dag_t *condition, const expr_t *leaf,
                      int sample)
{
    static const int ANYWHERE[AXIS_COUNT] = {0};
    if (leaf->op == OP_CONSTANT)
        return leaf->value;
    if (leaf->op == OP_READ)
        return sample % 2 ? (double)(chance_of(sample, leaf->symbol, leaf->offset) % 2)
                          : arbitrary_value(condition, chance_of(sample, leaf->symbol, ANYWHERE));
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
    arena_t scratch = {0};
    dag_t dag = dag_make(&scratch, speculator->pool, &condition, 1);
    if (dag.terms.count > MOST_FORMULA_TERMS) {
        arena_free(&scratch);
        return UNSURE;
    }
    double(*values)[SAMPLES] = arena_allocate(&scratch, sizeof(*values) * (size_t)dag.terms.count);
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *expr = dag.terms.items[n].expr;
        const int *at = dag.terms.items[n].operands;
        if (expr->operands[0])
            operation_apply(expr->op, expr->single, SAMPLES,
                            (const double *[]){values[at[0]], values[at[1]], values[at[2]]},
                            values[n]);
        for (int point = 0; point < SAMPLES && !expr->operands[0]; point++)
            values[n][point] = leaf_at(speculator->pool->domain, &dag, expr, point);
    }
    int held = 0;
    for (int point = 0; point < SAMPLES; point++)
        held += values[dag.terms.count - 1][point] != 0;
    arena_free(&scratch);
    return held == 0 ? false : held == SAMPLES ? true : UNSURE;
}

int usual_outcome(speculator_t *speculator, const expr_t *condition)
{
    int *known = expr_map_at(speculator->arena, &speculator->outcomes, condition);
    *known = *known ? *known : sample(speculator, condition) + SAMPLED;
    return *known - SAMPLED;
}
