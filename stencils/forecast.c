#include "stencils/forecast.h"

typedef struct forecast_statement {
    const statement_t *statement;
    dag_t value;
    forecast_list_t body, otherwise;
} forecast_statement_t;

typedef struct slicer {
    arena_t *arena;
    program_t *program;
    bool *needs;
    bool grown, impossible;
} slicer_t;

static dag_t need_value(slicer_t *slicer, const statement_t *statement)
{
    dag_t dag = dag_make(slicer->arena, &slicer->program->pool, &statement->value, 1);
    FOR_EACH (term, dag.terms)
        if (term->expr->op == OP_SCALAR && !slicer->needs[term->expr->symbol])
            slicer->needs[term->expr->symbol] = slicer->grown = true;
    return dag;
}

static bool assigns(const statement_t *statement, const bool *scalars)
{
    return (statement->kind == STATEMENT_SCALAR || statement->kind == STATEMENT_REDUCE) &&
           scalars[statement->target];
}

/* Goes backwards, so that one pass follows a chain of assignments within a step. */
static forecast_list_t slice(slicer_t *slicer, const statement_list_t *statements)
{
    forecast_list_t kept = {0};
    for (int n = statements->count - 1; n >= 0; n--) {
        const statement_t *statement = &statements->items[n];
        statement_kind_t kind = statement->kind;
        forecast_statement_t part = {statement, .body = slice(slicer, &statement->body),
                                     .otherwise = slice(slicer, &statement->otherwise)};
        if (!assigns(statement, slicer->needs) && !part.body.count && !part.otherwise.count &&
            !slice(slicer, &statement->prelude).count)
            continue;
        if (kind == STATEMENT_REDUCE || kind == STATEMENT_WHILE)
            slicer->impossible = true;
        else if (kind != STATEMENT_REPEAT)
            part.value = need_value(slicer, statement);
        LIST_PUSH(slicer->arena, kept, part);
    }
    return kept;
}

bool forecast_make(forecast_t *forecast, arena_t *arena, program_t *program, int scalar)
{
    slicer_t slicer = {arena, program, ARENA_NEW(arena, bool, program->scalars.count), true, false};
    slicer.needs[scalar] = true;
    while (slicer.grown && !slicer.impossible) {
        slicer.grown = false;
        *forecast = (forecast_t){slicer.needs, slice(&slicer, &program->sections[SECTION_STEP])};
    }
    return !slicer.impossible;
}

bool forecast_is_changed_by(const forecast_t *forecast, const statement_list_t *statements)
{
    FOR_EACH (statement, *statements)
        if (assigns(statement, forecast->needs) ||
            forecast_is_changed_by(forecast, &statement->prelude) ||
            forecast_is_changed_by(forecast, &statement->body) ||
            forecast_is_changed_by(forecast, &statement->otherwise))
            return true;
    return false;
}

/* The slice has its statements last first. */
static void execute(const forecast_list_t *statements, double *scalars)
{
    for (int n = statements->count - 1; n >= 0; n--) {
        const forecast_statement_t *part = &statements->items[n];
        double value = 0;
        dag_evaluate(&part->value, scalars, &value);
        if (part->statement->kind == STATEMENT_SCALAR)
            scalars[part->statement->target] = value;
        else if (part->statement->kind == STATEMENT_IF)
            execute(value != 0 ? &part->body : &part->otherwise, scalars);
        else
            for (int64_t turn = 0; turn < part->statement->count; turn++)
                execute(&part->body, scalars);
    }
}

void forecast_step(const forecast_t *forecast, int64_t step, double *scalars)
{
    scalars[SCALAR_STEP_NUMBER] = (double)step;
    execute(&forecast->statements, scalars);
}
