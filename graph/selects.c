#include "graph/selects.h"

enum { DEEPEST = 64 }; /* bounds the recursion */

/* ---- Pruning ---- */

enum { MOST_ATOMS = 6, MOST_VISITS = 256 };

/* A bit for each of the ways in which the atoms, the conditions other than && || !, can come out.
 */
typedef uint64_t cases_t;

typedef struct pruner {
    expr_pool_t *pool;
    const expr_t *atoms[MOST_ATOMS];
    int atom_count, visits;
} pruner_t;

/* The cases in which a condition holds. False if it is too large to tell. */
static bool find_cases(pruner_t *pruner, const expr_t *condition, cases_t *cases)
{
    static const cases_t of_atom[MOST_ATOMS] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC,
                                                0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00,
                                                0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};
    operation_t op = condition->op;
    if (++pruner->visits > MOST_VISITS)
        return false;
    if (op == OP_AND || op == OP_OR || op == OP_NOT) {
        cases_t a = 0, b = 0;
        if (!find_cases(pruner, condition->operands[0], &a) ||
            (op != OP_NOT && !find_cases(pruner, condition->operands[1], &b)))
            return false;
        *cases = op == OP_AND ? a & b : op == OP_OR ? a | b : ~a;
        return true;
    }
    int n = 0;
    while (n < pruner->atom_count && pruner->atoms[n] != condition)
        n++;
    if (n == MOST_ATOMS)
        return false;
    pruner->atoms[n] = condition;
    pruner->atom_count = max_int(pruner->atom_count, n + 1);
    *cases = of_atom[n];
    return true;
}

static const expr_t *prune(pruner_t *pruner, const expr_t *value, cases_t possible)
{
    cases_t holds = 0;
    if (value->op != OP_SELECT || !find_cases(pruner, value->operands[0], &holds))
        return value;
    if (!(possible & holds) || !(possible & ~holds))
        return prune(pruner, value->operands[possible & holds ? 1 : 2], possible);
    const expr_t *yes = prune(pruner, value->operands[1], possible & holds);
    const expr_t *no = prune(pruner, value->operands[2], possible & ~holds);
    return expr_apply(pruner->pool, OP_SELECT, value->single, value->operands[0], yes, no);
}

const expr_t *selects_prune(expr_pool_t *pool, const expr_t *value)
{
    return prune(&(pruner_t){.pool = pool}, value, ~(cases_t)0);
}

/* ---- Sinking ---- */

enum {
    MOST_PAIRS = 512,
    SELECT_COST = 2, /* in additions: a GPU selects the halves of a double one by one */
    LEAST_SAVING = 16
};

static const double LEAST_GAIN = 0.9; /* of all the values' cost */

/* A term of each side, at the same place. */
typedef struct pair {
    const expr_t *yes, *no, *merged;
} pair_t;

typedef struct merger {
    expr_pool_t *pool;
    const expr_t *condition;
    pair_t pairs[MOST_PAIRS];
    int count, saving;
} merger_t;

/* Truth values are never selected: tests of regions must stay where specialisation finds them, and
 * a select has a precision where they have none. */
static bool are_alike(const expr_t *yes, const expr_t *no, int depth)
{
    if (yes->op != no->op || yes->single != no->single || !yes->operands[0] || !yes->axes ||
        yes->operands[0]->looked_up || depth >= DEEPEST)
        return false;
    for (int n = 0; n < operations[yes->op].arity; n++) {
        const expr_t *a = yes->operands[n], *b = no->operands[n];
        bool logical = operations[a->op].logical || operations[b->op].logical;
        if (a != b && (a->single != b->single ||
                       (yes->single && !a->single && !logical && yes->op != OP_ROUND) ||
                       (logical && !are_alike(a, b, depth + DEEPEST / 8))))
            return false;
    }
    return true;
}

static const expr_t *merge(merger_t *merger, const expr_t *yes, const expr_t *no, int depth)
{
    if (yes == no)
        return yes;
    for (int n = 0; n < merger->count; n++)
        if (merger->pairs[n].yes == yes && merger->pairs[n].no == no)
            return merger->pairs[n].merged;
    const expr_t *merged = NULL, *operands[3] = {0};
    if (operations[yes->op].logical ? are_alike(yes, no, 0)
                                    : merger->count < MOST_PAIRS && are_alike(yes, no, depth)) {
        for (int n = 0; n < operations[yes->op].arity; n++)
            operands[n] = merge(merger, yes->operands[n], no->operands[n], depth + 1);
        merged =
            expr_apply(merger->pool, yes->op, yes->single, operands[0], operands[1], operands[2]);
        merger->saving += operations[yes->op].cost;
    } else {
        merged = expr_apply(merger->pool, OP_SELECT, yes->single, merger->condition, yes, no);
        merger->saving -= SELECT_COST;
    }
    if (merger->count < MOST_PAIRS)
        merger->pairs[merger->count++] = (pair_t){yes, no, merged};
    return merged;
}

static int dag_cost(const dag_t *dag)
{
    int cost = 0;
    FOR_EACH (term, dag->terms)
        cost += term->expr->op == OP_SELECT ? SELECT_COST : operations[term->expr->op].cost;
    return cost;
}

/* Each select is decided by itself alone, so that its shifted copies stay copies. */
void selects_sink(expr_pool_t *pool, store_list_t *stores)
{
    arena_t scratch = {0};
    dag_t dag = stores_dag(&scratch, pool, stores);
    const expr_t **sunk = ARENA_NEW(&scratch, const expr_t *, dag.terms.count);
    merger_t *merger = NULL;
    bool any = false;
    for (int n = 0; n < dag.terms.count; n++) {
        const expr_t *old = dag.terms.items[n].expr, *operands[3] = {0};
        for (int operand = 0; operand < operations[old->op].arity; operand++)
            operands[operand] = sunk[dag.terms.items[n].operands[operand]];
        sunk[n] = any && operands[0] ? expr_apply(pool, old->op, old->single, operands[0],
                                                  operands[1], operands[2])
                                     : old;
        if (old->op != OP_SELECT || !operands[0] || !operands[1] || !operands[2] ||
            operands[0]->op == OP_INSIDE || old->single != operands[1]->single ||
            !are_alike(operands[1], operands[2], 0))
            continue;
        merger = merger ? merger : ARENA_NEW(&scratch, merger_t, 1);
        merger->pool = pool;
        merger->condition = operands[0];
        merger->count = merger->saving = 0;
        const expr_t *merged = merge(merger, operands[1], operands[2], 0);
        if (merger->saving >= LEAST_SAVING) {
            sunk[n] = merged;
            any = true;
        }
    }
    int count = stores->count;
    const expr_t **roots = ARENA_NEW(&scratch, const expr_t *, count);
    for (int n = 0; n < count; n++)
        roots[n] = sunk[dag.roots.items[n]];
    dag_t after = any ? dag_make(&scratch, pool, roots, count) : dag;
    bool cheaper = dag_cost(&after) < LEAST_GAIN * dag_cost(&dag);
    for (int n = 0; n < count && cheaper; n++)
        stores->items[n].value = roots[n];
    arena_free(&scratch);
}
