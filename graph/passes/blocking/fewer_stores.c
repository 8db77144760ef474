/* Time blocks for steps that are too heavy to be fused with each other. They are fused as usual, by
 * themselves, but leave out some stores:
 *
 * - A single step leaves its work fields out of memory. Those are declared fields that each step
 *   overwrites before it reads them, so only the last step before anyone looks has to store them.
 * - Two steps store their accumulators, such as the sums for a mean, only once. The first hands its
 *   update on to the second, whose kernels load the fields that it needs anyway. */
#include "graph/passes/blocking/blocking.h"

static bool is_plain(const statement_t *statement)
{
    return statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_SWAP ||
           statement->kind == STATEMENT_SWEEP || statement->kind == STATEMENT_SCALAR ||
           statement->kind == STATEMENT_POINTS;
}

static node_list_t fuse_by_itself(graph_t *graph, statement_list_t statements)
{
    graph->statements[SECTION_TIME_BLOCK] = statements;
    fuse_section(graph, SECTION_TIME_BLOCK);
    split_section(graph, SECTION_TIME_BLOCK);
    eliminate_dead_stores_in(graph, SECTION_TIME_BLOCK);
    node_list_t nodes = graph->sections[SECTION_TIME_BLOCK];
    graph->sections[SECTION_TIME_BLOCK] = (node_list_t){0};
    graph->statements[SECTION_TIME_BLOCK] = (statement_list_t){0};
    return nodes;
}

/* ---- Work fields ---- */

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
        plain &= is_plain(statement);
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
    node_list_t nodes = fuse_by_itself(graph, graph->statements[SECTION_STEP]);
    graph->work_fields = (int_list_t){0};
    return nodes;
}

/* ---- Accumulators ---- */

/* The place of the assignments that end the step, and update fields which only they read. They may
 * read no temporary, as those do not outlast a step. */
static int find_accumulations(graph_t *graph, const statement_list_t *step)
{
    arena_t scratch = {0};
    int *readers = ARENA_NEW(&scratch, int, graph->fields.count), first = 0;
    accesses_t *accesses = ARENA_NEW(&scratch, accesses_t, step->count);
    for (int n = 0; n < step->count; n++) {
        accesses[n] = statement_accesses(&scratch, &graph->program->pool, &step->items[n]);
        FOR_EACH (field, accesses[n].reads)
            readers[*field]++;
    }
    for (int n = 0; n < step->count; n++) {
        const statement_t *statement = &step->items[n];
        bool accumulates = statement->kind == STATEMENT_ASSIGN && readers[statement->target] == 1 &&
                           list_find(&accesses[n].reads, statement->target) >= 0;
        FOR_EACH (field, accesses[n].reads)
            accumulates &= !graph->fields.items[*field].temporary;
        first = accumulates || statement->kind == STATEMENT_SCALAR ? first : n + 1;
    }
    arena_free(&scratch);
    return first;
}

static const expr_t *one_step_later(const expr_t *leaf, void *pool)
{
    return leaf->op == OP_SCALAR && leaf->symbol == SCALAR_STEP_NUMBER
               ? expr_apply(pool, OP_ADD, false, leaf, expr_constant(pool, 1), NULL)
               : leaf;
}

node_list_t fuse_with_late_accumulation(graph_t *graph)
{
    expr_pool_t *pool = &graph->program->pool;
    const statement_list_t step = graph->statements[SECTION_STEP];
    int cut = find_accumulations(graph, &step);
    while (cut < step.count && step.items[cut].kind == STATEMENT_SCALAR)
        cut++;
    bool suits = cut > 0 && cut < step.count;
    FOR_EACH (statement, step)
        suits &= is_plain(statement) && !statement->points && !statement->component;
    if (!suits)
        return (node_list_t){0};
    statement_list_t second = {0};
    for (int n = cut; n < step.count; n++)
        LIST_PUSH(graph->arena, second, step.items[n]);
    FOR_EACH (statement, step) {
        statement_t later = statement_rewrite(graph, statement, one_step_later, pool);
        if (later.kind == STATEMENT_SCALAR)
            later.value = expr_rewrite(pool, later.value, one_step_later, pool);
        LIST_PUSH(graph->arena, second, later);
    }
    node_list_t nodes = fuse_by_itself(graph, (statement_list_t){step.items, cut, cut}),
                more = fuse_by_itself(graph, second);
    FOR_EACH (node, more)
        LIST_PUSH(graph->arena, nodes, *node);
    return nodes;
}
