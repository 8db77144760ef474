#include "graph/graph.h"

#include "graph/access.h"
#include "graph/passes/buffer_reuse.h"
#include "graph/passes/column_temps.h"
#include "graph/passes/finish_kernel.h"
#include "graph/passes/fuse.h"
#include "graph/passes/hoist.h"
#include "graph/passes/lookup_tables.h"
#include "graph/passes/materialise.h"
#include "graph/passes/order_components.h"
#include "graph/passes/speculate.h"
#include "graph/passes/substitute.h"
#include "graph/passes/temporal_blocking.h"

/* ---- Which temporaries reach memory ---- */

static bool keep(bool *kept, int field)
{
    bool was = kept[field];
    kept[field] = true;
    return !was;
}

static bool keep_loads(graph_t *graph, const fusion_group_t *group, bool *kept)
{
    arena_t scratch = {0};
    bool changed = false;
    FOR_EACH (phase, group->phases) {
        loop_nest_t nest = phase_nest(&scratch, phase, kept);
        extent_list_t extents = {0};
        nest_extents(&scratch, &graph->program->pool, &nest, &extents);
        FOR_EACH (extent, extents)
            changed |= keep(kept, extent->field);
    }
    arena_free(&scratch);
    return changed;
}

/* Marks the fields that are loaded for the sake of those already marked. */
static bool keep_inputs(graph_t *graph, const node_list_t *nodes, bool *kept)
{
    bool changed = false;
    for (int n = nodes->count - 1; n >= 0; n--) {
        const node_t *node = nodes->items[n];
        if (node->kind == NODE_KERNEL) {
            changed |= keep_loads(graph, node->group, kept);
            continue;
        }
        FOR_EACH (field, node->accesses.reads)
            changed |= keep(kept, *field);
        changed |= keep_inputs(graph, &node->otherwise, kept);
        changed |= keep_inputs(graph, &node->body, kept);
        changed |= keep_inputs(graph, &node->prelude, kept);
    }
    return changed;
}

static bool *find_kept(graph_t *graph, const node_list_t *nodes)
{
    bool *kept = ARENA_NEW(graph->arena, bool, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        kept[field] = !graph->fields.items[field].temporary;
    while (keep_inputs(graph, nodes, kept))
        continue;
    return kept;
}

/* ---- Finishing ---- */

static void finish_statement(graph_t *graph, node_t *node)
{
    const statement_t *statement = node->statement;
    const call_t *call = &statement->call;
    node->name = statement_stage(statement);
    node->extents = statement_extents(graph->arena, &graph->program->pool, statement);
    if (node->kind == NODE_POINTS)
        finish_point_kernel(graph, node);
    else if (node->kind == NODE_CALL)
        finish_formula(graph, node, call->scalars, call->stage->scalar_count);
    else if (statement->value)
        finish_formula(graph, node, &statement->value, 1);
}

static node_list_t finish_list(graph_t *graph, const node_list_t *fused, const bool *kept)
{
    node_list_t nodes = {0};
    FOR_EACH (item, *fused) {
        node_t *node = *item;
        if (node->kind == NODE_KERNEL) {
            finish_kernel(graph, node, kept, &nodes);
            continue;
        }
        finish_statement(graph, node);
        node->prelude = finish_list(graph, &node->prelude, kept);
        node->body = finish_list(graph, &node->body, kept);
        node->otherwise = finish_list(graph, &node->otherwise, kept);
        LIST_PUSH(graph->arena, nodes, node);
    }
    return nodes;
}

static void number_nodes(graph_t *graph, const node_list_t *nodes)
{
    FOR_EACH (node, *nodes) {
        (*node)->number = graph->nodes.count;
        LIST_PUSH(graph->arena, graph->nodes, *node);
        number_nodes(graph, &(*node)->prelude);
        number_nodes(graph, &(*node)->body);
        number_nodes(graph, &(*node)->otherwise);
    }
}

static node_list_t finish_time_block(graph_t *graph, const time_block_t *time_block)
{
    if (!time_block->steps)
        return (node_list_t){0};
    bool *kept = find_kept(graph, &time_block->nodes);
    for (int field = 0; field < graph->fields.count; field++) {
        if (time_block->overwritten[field] && !graph->fields.items[field].temporary) {
            kept[field] = false;
            graph->time_block_skips = true;
        }
    }
    graph->time_block_steps = time_block->steps;
    return finish_list(graph, &time_block->nodes, kept);
}

static void build_sections(graph_t *graph)
{
    statement_list_t statements[SECTION_PREPARE + 1] = {0};
    for (int section = 0; section < SECTION_COUNT; section++)
        statements[section] = graph->program->sections[section];
    lookup_tables_pack(graph, statements);
    for (int section = 0; section < SECTION_COUNT; section++)
        statements[section] = order_components(graph, statements[section]);
    bool *changes = ARENA_NEW(graph->arena, bool, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        changes[field] = graph->fields.items[field].temporary;
    statements_mark_writes(&graph->program->pool, &statements[SECTION_STEP], changes);
    statements[SECTION_STEP] =
        hoist_step(graph, &statements[SECTION_STEP], changes, &statements[SECTION_PREPARE]);
    for (int section = 0; section <= SECTION_PREPARE; section++) {
        graph->speculator = NULL;
        if (section == SECTION_STEP &&
            !domain_lacks(&graph->program->domain, FEATURE_SPECULATION) && !graph->target.aot)
            speculate_start(graph, changes, &statements[SECTION_PREPARE]);
        statements[section] = materialise_terms(graph, statements[section]);
        node_list_t fused = fuse_section(graph, &statements[section], section == SECTION_STEP);
        const bool *kept = find_kept(graph, &fused);
        if (section == SECTION_STEP) {
            time_block_t time_block = time_block_find(graph, &statements[section], &fused, kept);
            graph->sections[SECTION_TIME_BLOCK] = finish_time_block(graph, &time_block);
        }
        graph->sections[section] = finish_list(graph, &fused, kept);
    }
}

graph_t *graph_build(arena_t *arena, program_t *program, target_t target,
                     const struct pass_observer *observer)
{
    (void)observer;
    graph_t *graph = ARENA_NEW(arena, graph_t, 1);
    *graph = (graph_t){.arena = arena, .program = program, .target = target};
    FOR_EACH (field, program->fields)
        LIST_PUSH(arena, graph->fields, *field);
    graph->tables = graph->fields.count;
    if (program->domain.indirect)
        LIST_PUSH(arena, graph->fields,
                  {.name = "tables", .type = SUNDOG_I32, .axes = AXES_TABLES});
    build_sections(graph);

    int section_ends[GRAPH_SECTION_COUNT];
    for (int section = 0; section < GRAPH_SECTION_COUNT; section++) {
        int first = graph->nodes.count;
        number_nodes(graph, &graph->sections[section]);
        section_ends[section] = graph->nodes.count;
        for (int n = first; n < graph->nodes.count; n++)
            graph->nodes.items[n]->section = section;
        column_temps_find(graph, first, graph->nodes.count);
        graph_link(graph, first, graph->nodes.count);
    }
    buffers_assign(graph, section_ends);
    return graph;
}
