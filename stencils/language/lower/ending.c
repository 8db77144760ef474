/* Lowering the statements that end a run: `stop`, and a `require` that fails. Both become
 * assignments to hidden scalars, which the run looks at; see stencils/requirement.h. */

#include "stencils/language/lower.h"

/* A read of the hidden scalar, which is made if `*number` is still 0. */
static const expr_t *hidden_scalar(checker_t *checker, const ast_t *node, int *number,
                                   const char *name)
{
    *number = *number ? *number : checker_add_scalar(checker, name);
    return use_site_add(checker, expr_scalar(checker->pool, *number), node);
}

static void set_scalar(checker_t *checker, const ast_t *node, const expr_t *scalar,
                       const expr_t *value)
{
    lowered_add(checker, node,
                (lowered_t){.kind = LOWERED_SCALAR, .target = scalar->symbol, .value = value});
}

void lower_stop(checker_t *checker, const ast_t *node)
{
    require_all_points(checker, node, "'stop'");
    if (!region_is_empty(checker->context.region))
        set_scalar(checker, node,
                   hidden_scalar(checker, node, &checker->program->stop_scalar, "stopped"),
                   expr_constant(checker->pool, 1));
}

/* ---- Requirements ---- */

static const expr_t *failed_scalar(checker_t *checker, const ast_t *node)
{
    return hidden_scalar(checker, node, &checker->program->requirements.failed, "unmet");
}

const expr_t *unless_failed(checker_t *checker, const ast_t *node, const expr_t *condition)
{
    if (!checker->has_requirements)
        return condition;
    return AS_WRITTEN(checker, OP_AND, condition,
                      AS_WRITTEN(checker, OP_NOT, failed_scalar(checker, node)));
}

/* Only the first failure is kept. */
static void keep(checker_t *checker, const ast_t *node, int *number, const char *name,
                 const expr_t *value)
{
    const expr_t *kept = hidden_scalar(checker, node, number, name);
    set_scalar(checker, node, kept,
               AS_WRITTEN(checker, OP_SELECT, failed_scalar(checker, node), kept, value));
}

/* Keeps the values of the first few scalars and reductions in the condition, for the message. */
static void keep_values(checker_t *checker, const ast_t *node, const expr_t *condition,
                        assertion_t *assertion)
{
    program_t *program = checker->program;
    const expr_t *shown[MOST_VALUES_SHOWN];
    int count = 0;
    expr_list_t leaves = checker_leaves(checker, node->at, condition);
    FOR_EACH (leaf, leaves) {
        bool wanted = (*leaf)->op == OP_SCALAR && (*leaf)->symbol != SCALAR_STEP_NUMBER;
        for (int n = 0; n < count; n++)
            wanted &= shown[n]->symbol != (*leaf)->symbol;
        if (wanted && count < MOST_VALUES_SHOWN)
            shown[count++] = *leaf;
    }
    for (int n = 0; n < count; n++) {
        assertion->shown[n] = program->scalars.items[shown[n]->symbol].name;
        keep(checker, node, &program->requirements.values[n], "unmet_value", shown[n]);
    }
}

static void record_failure(checker_t *checker, const ast_t *node, const expr_t *condition,
                           const expr_t *fails)
{
    program_t *program = checker->program;
    requirements_t *requirements = &program->requirements;
    text_t callers = {.arena = &program->arena};
    checker_describe_callers(checker, &callers);
    assertion_t assertion = {node->at, node->name, .callers = text_string(&callers)};
    keep_values(checker, node, condition, &assertion);
    LIST_PUSH(&program->arena, requirements->list, assertion);
    keep(checker, node, &requirements->step, "unmet_step",
         use_site_add(checker, expr_scalar(checker->pool, SCALAR_STEP_NUMBER), node));
    keep(checker, node, &requirements->failed, "unmet",
         AS_WRITTEN(checker, OP_MULTIPLY, fails,
                    expr_constant(checker->pool, requirements->list.count)));
}

/* Unlike other conditions, this one does not take NaN for true. */
static const expr_t *failure_of(checker_t *checker, const expr_t *condition)
{
    const expr_t *fails = AS_WRITTEN(checker, OP_NOT, condition);
    return operations[condition->op].logical
               ? fails
               : AS_WRITTEN(checker, OP_OR, fails, AS_WRITTEN(checker, OP_ISNAN, condition));
}

void lower_require(checker_t *checker, const ast_t *node)
{
    require_all_points(checker, node, "'require'");
    const expr_t *condition =
        extra_dims_bind_single(checker, node->at, lower_expression(checker, node->value));
    if (condition->axes)
        refuse(checker, node->value->at,
               "'require' needs a scalar condition, but this one varies along %s. Reduce it, as in "
               "'require minval(h) > 0'",
               axes_in_words(checker, condition->axes));
    const expr_t *fails = failure_of(checker, condition);
    if (region_is_empty(checker->context.region))
        return;

    /* A branch waits for its condition, which costs nothing if that is a constant, or in a loop
     * that waits anyway. Elsewhere the scalars are assigned each time, and nothing waits. */
    lowered_list_t *output = checker->context.output;
    if (checker->context.in_while || is_constant(checker, node->at, fails))
        checker->context.output =
            &lowered_add(checker, node, (lowered_t){.kind = LOWERED_IF, .value = fails})->body;
    record_failure(checker, node, condition, fails);
    checker->context.output = output;
}

void check_requirement(checker_t *checker, const ast_t *node)
{
    const expr_t *condition = lower_constant(checker, node->value, "a requirement outside a block");
    if (expr_compute(checker->pool, failure_of(checker, condition), false)->value != 0)
        refuse(checker, node->at, "%s", node->name);
}
