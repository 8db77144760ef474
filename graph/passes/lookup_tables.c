/* Packing of lookup tables. A table that is read at computed indices is a field array, whose
 * components lie apart in memory. Kernels read a contiguous copy instead, which is filled again
 * when the table has changed; or in SECTION_PREPARE, if no step changes it. */
#include "graph/passes/passes.h"

typedef struct packer {
    graph_t *graph;
    expr_pool_t *pool;
    const field_array_t *table;
    int packed;
    const statement_t *reader; /* the latest that looked into the table */
} packer_t;

/* Adds the first component of each table that the statements look into. */
static void find_tables(arena_t *arena, expr_pool_t *pool, const statement_list_t *statements,
                        int_list_t *tables)
{
    FOR_EACH (statement, *statements) {
        arena_t scratch = {0};
        dag_t dag = statement_dag(&scratch, pool, statement);
        FOR_EACH (term, dag.terms)
            if (term->expr->looked_up == IN_FIELD_ARRAY)
                list_include(arena, tables, term->expr->symbol);
        arena_free(&scratch);
        find_tables(arena, pool, &statement->prelude, tables);
        find_tables(arena, pool, &statement->body, tables);
        find_tables(arena, pool, &statement->otherwise, tables);
    }
}

static bool looks_into(const packer_t *packer, const statement_list_t *statements)
{
    arena_t scratch = {0};
    int_list_t tables = {0};
    find_tables(&scratch, packer->pool, statements, &tables);
    bool found = list_find(&tables, packer->table->first) >= 0;
    arena_free(&scratch);
    return found;
}

static bool changes(const packer_t *packer, const statement_list_t *statements)
{
    const field_t *fields = packer->graph->fields.items;
    FOR_EACH (statement, *statements) {
        bool swaps = statement->kind == STATEMENT_SWAP;
        bool writes =
            swaps || statement->kind == STATEMENT_ASSIGN || statement->kind == STATEMENT_SPREAD;
        if ((writes && fields[statement->target].field_array == packer->table) ||
            (swaps && fields[statement->source].field_array == packer->table) ||
            changes(packer, &statement->prelude) || changes(packer, &statement->body) ||
            changes(packer, &statement->otherwise))
            return true;
    }
    return false;
}

static void add_packing(const packer_t *packer, const statement_t *reader, statement_list_t *list)
{
    for (int component = 0; component < packer->table->count; component++) {
        int field = packer->table->first + component;
        const field_t *source = &packer->graph->fields.items[field];
        LIST_PUSH(packer->graph->arena, *list,
                  {STATEMENT_ASSIGN, reader->at, reader->stage, .target = packer->packed,
                   .region = domain_points(packer->pool->domain, source->axes),
                   .value = expr_read(packer->pool, field, source), .component = component + 1});
    }
}

static const expr_t *read_packed(const expr_t *leaf, void *data)
{
    const packer_t *packer = data;
    if (leaf->looked_up != IN_FIELD_ARRAY || leaf->symbol != packer->table->first)
        return leaf;
    expr_t packed = *leaf;
    packed.symbol = packer->packed;
    packed.looked_up = IN_COLUMN;
    return expr_leaf(packer->pool, packed);
}

/* `stale` is whether the copy may differ from the table at the start. */
static statement_list_t pack_in(packer_t *packer, statement_list_t statements, bool stale)
{
    statement_list_t list = {0};
    FOR_EACH (original, statements) {
        statement_t statement = *original;
        const statement_list_t alone = {original, 1, 1};
        bool writes = changes(packer, &alone);
        if (looks_into(packer, &alone)) {
            /* A loop or an `if` that changes the table packs it within. No sweep does both. */
            if (stale && (!writes || statement.kind == STATEMENT_ASSIGN)) {
                add_packing(packer, original, &list);
                stale = false;
            }
            packer->reader = original;
            if (statement.value)
                statement.value = expr_rewrite(packer->pool, statement.value, read_packed, packer);
            if (statement.mask)
                statement.mask = expr_rewrite(packer->pool, statement.mask, read_packed, packer);

            statement.prelude = pack_in(packer, statement.prelude, writes);
            statement.body = pack_in(packer, statement.body, writes);
            statement.otherwise = pack_in(packer, statement.otherwise, writes);
        }
        stale |= writes;
        LIST_PUSH(packer->graph->arena, list, statement);
    }
    return list;
}

void pack_lookup_tables(graph_t *graph)
{
    statement_list_t *sections = graph->statements;
    int_list_t tables = {0};
    for (int section = 0; section < SECTION_COUNT; section++)
        find_tables(graph->arena, &graph->program->pool, &sections[section], &tables);
    FOR_EACH (first, tables) {
        const field_t *component = &graph->program->fields.items[*first];
        const char *name = arena_format(graph->arena, "%s_packed", component->field_array->name);
        int packed =
            graph_add_field(graph, (field_t){name, component->type, AXES_K, .packs = component});
        packer_t packer = {graph, &graph->program->pool, component->field_array, packed, NULL};
        for (int section = 0; section < SECTION_COUNT; section++) {
            bool invariant = section == SECTION_STEP && !changes(&packer, &sections[section]);
            packer.reader = NULL;
            sections[section] = pack_in(&packer, sections[section], !invariant);
            if (invariant && packer.reader)
                add_packing(&packer, packer.reader, &sections[SECTION_PREPARE]);
        }
    }
}
