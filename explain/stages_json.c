#include "explain/stages_json.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "graph/access.h"
#include "stencils/connectivity.h"

/* ---- Names ---- */

json_t *outline_place(location_t at)
{
    arena_t scratch = {0};
    char *place = arena_format(&scratch, "%s:%d", at.source->path, at.line);
    json_t *string = json_string(place);
    if (!string) { /* A path need not be UTF-8, but JSON must. */
        for (char *byte = place; *byte; byte++)
            *byte = (unsigned char)*byte > 127 ? '?' : *byte;
        string = json_string(place);
    }
    arena_free(&scratch);
    return string;
}

json_t *outline_fields(const graph_t *graph, const int_list_t *fields)
{
    json_t *names = json_array();
    FOR_EACH (field, *fields)
        json_array_append_new(names, json_string(graph->fields.items[*field].name));
    return names;
}

json_t *outline_scalars(const program_t *program, const int_list_t *scalars)
{
    json_t *names = json_array();
    FOR_EACH (scalar, *scalars)
        json_array_append_new(names, json_string(program->scalars.items[*scalar].name));
    return names;
}

/* ---- Reads ---- */

typedef struct extent {
    int field;
    bool fixed_level;
    int low[AXIS_COUNT], high[AXIS_COUNT];
    int path;
} extent_t;

typedef LIST(extent_t) extent_list_t;

static extent_t reach_extent(const reach_t *reach)
{
    extent_t extent = {
        .field = reach->field, .fixed_level = reach->fixed_level, .path = reach->path};
    memcpy(extent.low, reach->offset, sizeof(extent.low));
    memcpy(extent.high, reach->offset, sizeof(extent.high));
    return extent;
}

static void add_extent(arena_t *arena, const grid_t *grid, extent_list_t *extents,
                       const reach_t *reach)
{
    FOR_EACH (extent, *extents) {
        if (extent->field != reach->field ||
            !paths_are_alike(grid->topology, extent->path, reach->path) ||
            extent->fixed_level != reach->fixed_level ||
            (reach->fixed_level && extent->low[AXIS_K] != reach->offset[AXIS_K]))
            continue;
        for (int axis = 0; axis < AXIS_COUNT; axis++) {
            extent->low[axis] = min_int(extent->low[axis], reach->offset[axis]);
            extent->high[axis] = max_int(extent->high[axis], reach->offset[axis]);
        }
        return;
    }
    LIST_PUSH(arena, *extents, reach_extent(reach));
}

static void add_index(text_t *text, int axis, int offset)
{
    text_add(text, offset ? "%c%+d" : "%c", axis_letter(axis), offset);
}

/* A single read comes out as the language writes it, and several as in u[i-1..i+1]. */
static json_t *extent_text(const graph_t *graph, const extent_t *extent)
{
    arena_t scratch = {0};
    text_t shifts = {.arena = &scratch};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        bool fixed = axis == AXIS_K && extent->fixed_level;
        if (!fixed && !extent->low[axis] && !extent->high[axis])
            continue;
        text_add(&shifts, "%s", shifts.length ? ", " : "[");
        if (fixed)
            text_add(&shifts, "k=%d", extent->low[axis]);
        else
            add_index(&shifts, axis, extent->low[axis]);
        if (extent->high[axis] != extent->low[axis]) {
            text_add(&shifts, "..");
            add_index(&shifts, axis, extent->high[axis]);
        }
    }
    json_t *text =
        json_sprintf("%s%s%s%s", graph->fields.items[extent->field].name, text_string(&shifts),
                     shifts.length ? "]" : "",
                     path_spelling(&scratch, graph->program->grid.topology, extent->path));
    arena_free(&scratch);
    return text;
}

static int compare_extents(const void *first, const void *second)
{
    const extent_t *a = first, *b = second;
    if (a->field != b->field)
        return a->field - b->field;
    if (a->path != b->path)
        return a->path - b->path;
    return a->fixed_level != b->fixed_level ? a->fixed_level - b->fixed_level
                                            : a->low[AXIS_K] - b->low[AXIS_K];
}

/* Sorts them into the order in which the fields are declared. */
static json_t *outline_extents(const graph_t *graph, extent_list_t *extents)
{
    if (extents->count)
        qsort(extents->items, (size_t)extents->count, sizeof(extent_t), compare_extents);
    json_t *reads = json_array();
    FOR_EACH (extent, *extents) {
        const int *low = extent->low, *high = extent->high;
        json_array_append_new(reads, json_pack("{ss so s[iii] s[iii] sb}", "field",
                                               graph->fields.items[extent->field].name, "text",
                                               extent_text(graph, extent), "from", low[0], low[1],
                                               low[2], "to", high[0], high[1], high[2],
                                               "fixed_level", extent->fixed_level));
    }
    return reads;
}

json_t *outline_reads(const graph_t *graph, const reach_list_t *reaches)
{
    arena_t scratch = {0};
    extent_list_t extents = {0};
    FOR_EACH (reach, *reaches)
        add_extent(&scratch, &graph->program->grid, &extents, reach);
    json_t *reads = outline_extents(graph, &extents);
    arena_free(&scratch);
    return reads;
}

/* ---- Stages ---- */

typedef struct stage_use {
    const statement_t *first;
    extent_list_t reads;
    int_list_t writes, scalars, assigned;
} stage_use_t;

typedef LIST(stage_use_t) stage_use_list_t;

static const char *stage_name(const statement_t *statement)
{
    return statement->kind == STATEMENT_CALL ? statement->call.stage->name : statement->stage;
}

static stage_use_t *find_stage(arena_t *arena, stage_use_list_t *stages,
                               const statement_t *statement)
{
    FOR_EACH (stage, *stages)
        if (strcmp(stage_name(stage->first), stage_name(statement)) == 0)
            return stage;
    LIST_PUSH(arena, *stages, {.first = statement});
    return &stages->items[stages->count - 1];
}

/* The scalars that the compiler makes mean nothing to the user, and are left out. */
static void add_statement(arena_t *arena, program_t *program, stage_use_list_t *stages,
                          const statement_t *statement)
{
    arena_t scratch = {0};
    stage_use_t *stage = find_stage(arena, stages, statement);
    accesses_t accesses = statement_accesses(&scratch, &program->pool, statement);
    reach_list_t reaches = statement_reaches(&scratch, &program->pool, statement);
    FOR_EACH (reach, reaches)
        add_extent(arena, &program->grid, &stage->reads, reach);
    FOR_EACH (field, accesses.writes) {
        list_include(arena, &stage->writes, *field);
        if (statement->kind == STATEMENT_SWAP)
            add_extent(arena, &program->grid, &stage->reads, &(reach_t){.field = *field});
    }
    FOR_EACH (scalar, accesses.scalars)
        if (program->scalars.items[*scalar].declared || *scalar == SCALAR_STEP_NUMBER)
            list_include(arena, &stage->scalars, *scalar);
    if (accesses.assigned_scalar >= 0 && program->scalars.items[accesses.assigned_scalar].declared)
        list_include(arena, &stage->assigned, accesses.assigned_scalar);
    arena_free(&scratch);
}

static void add_statements(arena_t *arena, program_t *program, stage_use_list_t *stages,
                           const statement_list_t *statements)
{
    FOR_EACH (statement, *statements) {
        add_statements(arena, program, stages, &statement->prelude);
        if (statement->kind != STATEMENT_SWEEP && statement->kind != STATEMENT_REPEAT)
            add_statement(arena, program, stages, statement);
        add_statements(arena, program, stages, &statement->body);
        add_statements(arena, program, stages, &statement->otherwise);
    }
}

json_t *outline_stages(const graph_t *graph, section_t section)
{
    program_t *program = graph->program;
    arena_t scratch = {0};
    stage_use_list_t stages = {0};
    add_statements(&scratch, program, &stages, &program->sections[section]);
    json_t *outline = json_array();
    FOR_EACH (stage, stages)
        json_array_append_new(
            outline, json_pack("{ss so sb so so so so}", "name", stage_name(stage->first), "at",
                               outline_place(stage->first->at), "hand_written",
                               stage->first->kind == STATEMENT_CALL && !stage->first->call.visit,
                               "reads", outline_extents(graph, &stage->reads), "writes",
                               outline_fields(graph, &stage->writes), "uses",
                               outline_scalars(program, &stage->scalars), "sets",
                               outline_scalars(program, &stage->assigned)));
    arena_free(&scratch);
    return outline;
}

/* ---- Causes ---- */

/* The read, among those written in a node's statements, that is nearest to a need's. */
typedef struct suspect {
    const statement_t *statement;
    reach_t reach;
    int distance; /* along i and j */
} suspect_t;

static void find_suspect(const graph_t *graph, const need_t *need, const statement_t *statement,
                         suspect_t *best)
{
    if (statement->kind == STATEMENT_SWEEP) {
        FOR_EACH (inner, statement->body)
            find_suspect(graph, need, inner, best);
        return;
    }
    arena_t scratch = {0};
    reach_list_t reaches = statement_reaches(&scratch, &graph->program->pool, statement);
    FOR_EACH (reach, reaches) {
        int distance = abs(reach->offset[AXIS_I] - need->offset[AXIS_I]) +
                       abs(reach->offset[AXIS_J] - need->offset[AXIS_J]) +
                       !paths_are_alike(graph->program->grid.topology, reach->path, need->path);
        if (reach->field == need->field && distance < best->distance)
            *best = (suspect_t){statement, *reach, distance};
    }
    arena_free(&scratch);
}

/* Fusion adds the shifts of several statements, so the read may stand in none of them. */
json_t *outline_cause(const graph_t *graph, const need_t *need)
{
    const node_t *node = graph->nodes.items[need->node];
    suspect_t best = {node->statement, {.field = need->field}, INT_MAX};
    find_suspect(graph, need, node->statement, &best);
    FOR_EACH (statement, node->kernel.statements)
        find_suspect(graph, need, *statement, &best);
    best.reach.offset[AXIS_I] = need->offset[AXIS_I];
    best.reach.offset[AXIS_J] = need->offset[AXIS_J];
    best.reach.path = need->path;
    extent_t read = reach_extent(&best.reach);
    return json_pack("{so ss so si sb}", "read", extent_text(graph, &read), "stage",
                     stage_name(best.statement), "at", outline_place(best.statement->at), "node",
                     need->node, "fused", best.distance != 0);
}
