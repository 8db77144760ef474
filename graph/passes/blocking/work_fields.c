/* A time block of a single step, which leaves its work fields out of memory. Those are declared
 * fields that each step overwrites before it reads them, so only the last step before anyone looks
 * has to store them. */
#include "graph/passes/blocking/blocking.h"

/* What a step does with a field. */
typedef struct field_history {
    const statement_t *first; /* that uses it, if that overwrites all that the step changes of it */
    bool used, read;
} field_history_t;

static void note_write(field_history_t *history, const statement_t *statement)
{
    bool assigns = statement->kind == STATEMENT_ASSIGN;
    if (!history->used && assigns && !statement->mask)
        history->first = statement;
    else if (history->first &&
             !(assigns && region_covers(history->first->region, statement->region)))
        history->first = NULL;
    history->used = true;
}

/* A field that the step does not read is a result, and is always stored. */
static int_list_t find_work_fields(graph_t *graph, const statement_list_t *step)
{
    arena_t scratch = {0};
    field_history_t *histories = ARENA_NEW(&scratch, field_history_t, graph->fields.count);
    bool plain = true;
    FOR_EACH (statement, *step) {
        plain &= statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_SWAP ||
                 statement->kind == STATEMENT_SWEEP || statement->kind == STATEMENT_SCALAR ||
                 statement->kind == STATEMENT_POINTS;
        accesses_t accesses = statement_accesses(&scratch, &graph->program->pool, statement);
        FOR_EACH (field, accesses.reads)
            histories[*field].used = histories[*field].read = true;
        FOR_EACH (field, accesses.writes)
            note_write(&histories[*field], statement);
    }
    int_list_t fields = {0};
    for (int field = 0; plain && field < graph->fields.count; field++)
        if (histories[field].first && histories[field].read &&
            !graph->fields.items[field].temporary && !graph->fields.items[field].packs)
            LIST_PUSH(graph->arena, fields, field);
    arena_free(&scratch);
    return fields;
}

node_list_t fuse_without_work_fields(graph_t *graph)
{
    graph->work_fields = find_work_fields(graph, &graph->statements[SECTION_STEP]);
    if (!graph->work_fields.count)
        return (node_list_t){0};
    graph->statements[SECTION_TIME_BLOCK] = graph->statements[SECTION_STEP];
    fuse_section(graph, SECTION_TIME_BLOCK);
    split_section(graph, SECTION_TIME_BLOCK);
    eliminate_dead_stores_in(graph, SECTION_TIME_BLOCK);
    node_list_t nodes = graph->sections[SECTION_TIME_BLOCK];
    graph->sections[SECTION_TIME_BLOCK] = (node_list_t){0};
    graph->statements[SECTION_TIME_BLOCK] = (statement_list_t){0};
    graph->work_fields = (int_list_t){0};
    return nodes;
}
