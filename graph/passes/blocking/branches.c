/* Branch prediction for the `if`s of a step. A branch that is rare, such as a first step of its own
 * or a diagnostic in every hundredth, need not be in the time block at all. */
#include "graph/passes/blocking/blocking.h"

#include <math.h>

/* What a time block would make of statements, from the best to the worst. */
typedef enum { AT_FEW_POINTS, UNDER_MASKS, IMPOSSIBLE } burden_t;

static burden_t burden_of(const graph_t *graph, const statement_list_t *statements)
{
    int most = AT_FEW_POINTS;
    FOR_EACH (statement, *statements) {
        if (statement->kind == STATEMENT_IF || statement->kind == STATEMENT_REPEAT)
            most = max_int(most, max_int((int)burden_of(graph, &statement->body),
                                         (int)burden_of(graph, &statement->otherwise)));
        else if (statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_SWAP)
            most =
                max_int(most, assignment_is_local(graph, statement) ? AT_FEW_POINTS : UNDER_MASKS);
        else if (statement->kind != STATEMENT_SCALAR && statement->kind != STATEMENT_POINTS)
            most = IMPOSSIBLE;
    }
    return (burden_t)most;
}

/* Tries a condition on the step's number alone at steps from a hundred to some millions. */
static int outcome_by_step(graph_t *graph, const statement_t *branch)
{
    enum { SAMPLES = 256, RARE = SAMPLES / 6, FIRST = 100 };
    static const double GROWTH = 1.04;
    arena_t scratch = {0};
    dag_t dag = statement_dag(&scratch, &graph->program->pool, branch);
    bool known = true;
    FOR_EACH (term, dag.terms)
        known &= term->expr->op != OP_SCALAR || term->expr->symbol == SCALAR_STEP_NUMBER;
    int held = 0;
    for (int n = 0; n < SAMPLES && known; n++) {
        double step = floor(FIRST * pow(GROWTH, n)), holds = 0;
        dag_evaluate(&dag, &step, &holds);
        held += holds != 0;
    }
    arena_free(&scratch);
    return !known ? UNSURE : held <= RARE ? false : SAMPLES - held <= RARE ? true : UNSURE;
}

int branch_predict(graph_t *graph, const statement_t *branch)
{
    burden_t yes = burden_of(graph, &branch->body), no = burden_of(graph, &branch->otherwise);
    if (yes == AT_FEW_POINTS && no == AT_FEW_POINTS)
        return UNSURE;
    int outcome = outcome_by_step(graph, branch);
    return outcome != UNSURE || (yes == IMPOSSIBLE) == (no == IMPOSSIBLE) ? outcome
                                                                          : no == IMPOSSIBLE;
}
