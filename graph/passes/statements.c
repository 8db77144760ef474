/* What several passes do to statements, and to lists of them. */
#include "graph/passes/passes.h"

int graph_add_temporary_like(graph_t *graph, int field, const char *suffix)
{
    field_t like = graph->fields.items[field];
    like.name = arena_format(graph->arena, "%s_%s", like.name, suffix);
    like.temporary = true;
    like.field_array = NULL;
    return graph_add_field(graph, like);
}

statement_t statement_rewrite(graph_t *graph, const statement_t *statement, leaf_function_t replace,
                              void *data)
{
    expr_pool_t *pool = &graph->program->pool;
    statement_t copy = *statement;
    if (copy.kind == STATEMENT_ASSIGN || copy.kind == STATEMENT_REDUCE) {
        copy.value = expr_rewrite(pool, copy.value, replace, data);
        copy.mask = copy.mask ? expr_rewrite(pool, copy.mask, replace, data) : NULL;
    } else if (copy.kind == STATEMENT_SWEEP) {
        copy.body = statements_with_room(graph, statement->body.count);
        FOR_EACH (assignment, statement->body)
            LIST_PUSH(graph->arena, copy.body, statement_rewrite(graph, assignment, replace, data));
    }
    return copy;
}

static void append_run(graph_t *graph, statement_list_t *run, run_function_t *rewrite, void *data,
                       statement_list_t *list)
{
    statement_list_t rewritten = run->count ? rewrite(graph, *run, data) : *run;
    FOR_EACH (statement, rewritten)
        LIST_PUSH(graph->arena, *list, *statement);
    run->count = 0;
}

statement_list_t rewrite_runs(graph_t *graph, statement_list_t statements, run_function_t *rewrite,
                              void *data)
{
    arena_t scratch = {0};
    statement_list_t list = statements_with_room(graph, statements.count), run = {0};
    FOR_EACH (original, statements) {
        statement_t statement = *original;
        if (!statement_is_control(&statement)) {
            LIST_PUSH(&scratch, run, statement);
            continue;
        }
        append_run(graph, &run, rewrite, data, &list);
        statement.prelude = rewrite_runs(graph, statement.prelude, rewrite, data);
        statement.body = rewrite_runs(graph, statement.body, rewrite, data);
        statement.otherwise = rewrite_runs(graph, statement.otherwise, rewrite, data);
        LIST_PUSH(graph->arena, list, statement);
    }
    append_run(graph, &run, rewrite, data, &list);
    arena_free(&scratch);
    return list;
}
