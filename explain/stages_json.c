#include "explain/stages_json.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "graph/access.h"
#include "stencils/connectivity.h"

/* ---- Names ---- */

json_t *place_to_json(location_t at)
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

json_t *fields_to_json(const graph_t *graph, const int_list_t *fields)
{
    json_t *names = json_array();
    FOR_EACH (field, *fields)
        json_array_append_new(names, json_string(graph->fields.items[*field].name));
    return names;
}

json_t *scalars_to_json(const scalar_t *all, const int_list_t *scalars)
{
    json_t *names = json_array();
    FOR_EACH (scalar, *scalars)
        json_array_append_new(names, json_string(all[*scalar].name));
    return names;
}

/* ---- Reads ---- */

typedef struct span {
    int field;
    bool fixed_level;
    int low[AXIS_COUNT], high[AXIS_COUNT];
    int path;
} span_t;

typedef LIST(span_t) span_list_t;

static span_t extent_span(const extent_t *extent)
{
    span_t span = {
        .field = extent->field, .fixed_level = extent->fixed_level, .path = extent->path};
    memcpy(span.low, extent->offset, sizeof(span.low));
    memcpy(span.high, extent->offset, sizeof(span.high));
    return span;
}

/* Widens a span to hold another, if one text can stand for both. */
static bool span_join(const domain_t *domain, span_t *span, const span_t *other)
{
    if (!paths_are_alike(domain->connectivity, span->path, other->path) ||
        span->fixed_level != other->fixed_level ||
        (other->fixed_level && span->low[AXIS_K] != other->low[AXIS_K]))
        return false;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        span->low[axis] = min_int(span->low[axis], other->low[axis]);
        span->high[axis] = max_int(span->high[axis], other->high[axis]);
    }
    return true;
}

static void add_index(text_t *text, int axis, int offset)
{
    text_add(text, offset ? "%c%+d" : "%c", axis_letter(axis), offset);
}

/* A single read comes out as the language writes it, and several as in u[i-1..i+1]. */
static json_t *span_text(const graph_t *graph, const span_t *span)
{
    arena_t scratch = {0};
    text_t shifts = {.arena = &scratch};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        bool fixed = axis == AXIS_K && span->fixed_level;
        if (!fixed && !span->low[axis] && !span->high[axis])
            continue;
        text_add(&shifts, "%s", shifts.length ? ", " : "[");
        if (fixed)
            text_add(&shifts, "k=%d", span->low[axis]);
        else
            add_index(&shifts, axis, span->low[axis]);
        if (span->high[axis] != span->low[axis]) {
            text_add(&shifts, "..");
            add_index(&shifts, axis, span->high[axis]);
        }
    }
    json_t *text =
        json_sprintf("%s%s%s%s", graph->fields.items[span->field].name, text_string(&shifts),
                     shifts.length ? "]" : "",
                     path_spelling(&scratch, graph->program->domain.connectivity, span->path));
    arena_free(&scratch);
    return text;
}

static int compare_spans(const void *first, const void *second)
{
    const span_t *a = first, *b = second;
    if (a->field != b->field)
        return a->field - b->field;
    if (a->path != b->path)
        return a->path - b->path;
    return a->fixed_level != b->fixed_level ? a->fixed_level - b->fixed_level
                                            : a->low[AXIS_K] - b->low[AXIS_K];
}

/* Sorts them into the order in which the fields are declared, and joins those of each field. */
static json_t *spans_to_json(const graph_t *graph, span_list_t *spans)
{
    if (spans->count)
        qsort(spans->items, (size_t)spans->count, sizeof(span_t), compare_spans);
    int count = 0, first = 0;
    FOR_EACH (span, *spans) {
        first = spans->items[first].field == span->field ? first : count;
        int n = first;
        while (n < count && !span_join(&graph->program->domain, &spans->items[n], span))
            n++;
        if (n == count)
            spans->items[count++] = *span;
    }
    spans->count = count;
    json_t *reads = json_array();
    FOR_EACH (span, *spans) {
        const int *low = span->low, *high = span->high;
        json_array_append_new(reads, json_pack("{ss so s[iii] s[iii] sb}", "field",
                                               graph->fields.items[span->field].name, "text",
                                               span_text(graph, span), "from", low[0], low[1],
                                               low[2], "to", high[0], high[1], high[2],
                                               "fixed_level", span->fixed_level));
    }
    return reads;
}

json_t *reads_to_json(const graph_t *graph, const extent_list_t *extents)
{
    arena_t scratch = {0};
    span_list_t spans = {0};
    FOR_EACH (extent, *extents)
        LIST_PUSH(&scratch, spans, extent_span(extent));
    json_t *reads = spans_to_json(graph, &spans);
    arena_free(&scratch);
    return reads;
}

/* ---- Stages ---- */

typedef struct stage_use {
    const statement_t *first;
    span_list_t reads;
    int_list_t writes, scalars, assigned;
} stage_use_t;

typedef struct stage_uses {
    LIST(stage_use_t) list;
    json_t *places; /* in the list, by the stage's name */
} stage_uses_t;

static stage_use_t *find_stage(arena_t *arena, stage_uses_t *stages, const statement_t *statement)
{
    const char *name = statement_stage(statement);
    if (!json_object_get(stages->places, name)) {
        json_object_set_new_nocheck(stages->places, name, json_integer(stages->list.count));
        LIST_PUSH(arena, stages->list, {.first = statement});
    }
    return &stages->list.items[json_integer_value(json_object_get(stages->places, name))];
}

/* The scalars that the compiler makes mean nothing to the user, and are left out. */
static void add_statement(arena_t *arena, program_t *program, stage_uses_t *stages,
                          const statement_t *statement)
{
    arena_t scratch = {0};
    stage_use_t *stage = find_stage(arena, stages, statement);
    accesses_t accesses = statement_accesses(&scratch, &program->pool, statement);
    extent_list_t extents = statement_extents(&scratch, &program->pool, statement);
    FOR_EACH (extent, extents)
        LIST_PUSH(arena, stage->reads, extent_span(extent));
    FOR_EACH (field, accesses.writes) {
        list_include(arena, &stage->writes, *field);
        if (statement->kind == STATEMENT_SWAP)
            LIST_PUSH(arena, stage->reads, {.field = *field});
    }
    FOR_EACH (scalar, accesses.scalars)
        if (program->scalars.items[*scalar].declared || *scalar == SCALAR_STEP_NUMBER)
            list_include(arena, &stage->scalars, *scalar);
    FOR_EACH (scalar, accesses.assigned)
        if (program->scalars.items[*scalar].declared)
            list_include(arena, &stage->assigned, *scalar);
    arena_free(&scratch);
}

static void add_statements(arena_t *arena, program_t *program, stage_uses_t *stages,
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

json_t *stages_to_json(const graph_t *graph, section_t section)
{
    program_t *program = graph->program;
    arena_t scratch = {0};
    stage_uses_t stages = {.places = json_object()};
    add_statements(&scratch, program, &stages, &program->sections[section]);
    json_t *list = json_array();
    json_decref(stages.places);
    FOR_EACH (stage, stages.list)
        json_array_append_new(
            list, json_pack("{ss so sb so so so so}", "name", statement_stage(stage->first), "at",
                            place_to_json(stage->first->at), "hand_written",
                            stage->first->kind == STATEMENT_CALL, "reads",
                            spans_to_json(graph, &stage->reads), "writes",
                            fields_to_json(graph, &stage->writes), "uses",
                            scalars_to_json(program->scalars.items, &stage->scalars), "sets",
                            scalars_to_json(program->scalars.items, &stage->assigned)));
    arena_free(&scratch);
    return list;
}

/* ---- Causes ---- */

/* The read, among those written in a node's statements, that is nearest to a requirement's. */
typedef struct suspect {
    const statement_t *statement;
    extent_t extent;
    int distance; /* along i and j */
} suspect_t;

static void find_suspect(const graph_t *graph, const requirement_t *requirement,
                         const statement_t *statement, suspect_t *best)
{
    if (statement->kind == STATEMENT_SWEEP) {
        FOR_EACH (inner, statement->body)
            find_suspect(graph, requirement, inner, best);
        return;
    }
    arena_t scratch = {0};
    extent_list_t extents = statement_extents(&scratch, &graph->program->pool, statement);
    FOR_EACH (extent, extents) {
        int distance =
            abs(extent->offset[AXIS_I] - requirement->offset[AXIS_I]) +
            abs(extent->offset[AXIS_J] - requirement->offset[AXIS_J]) +
            !paths_are_alike(graph->program->domain.connectivity, extent->path, requirement->path);
        if (extent->field == requirement->field && distance < best->distance)
            *best = (suspect_t){statement, *extent, distance};
    }
    arena_free(&scratch);
}

/* Fusion adds the shifts of several statements, so the read may stand in none of them. */
json_t *cause_to_json(const graph_t *graph, const requirement_t *requirement)
{
    const node_t *node = graph->nodes.items[requirement->node];
    suspect_t best = {node->statement, {.field = requirement->field}, INT_MAX};
    find_suspect(graph, requirement, node->statement, &best);
    FOR_EACH (statement, node->kernel.statements)
        find_suspect(graph, requirement, *statement, &best);
    best.extent.offset[AXIS_I] = requirement->offset[AXIS_I];
    best.extent.offset[AXIS_J] = requirement->offset[AXIS_J];
    best.extent.path = requirement->path;
    span_t read = extent_span(&best.extent);
    return json_pack("{so ss so si sb}", "read", span_text(graph, &read), "stage",
                     statement_stage(best.statement), "at", place_to_json(best.statement->at),
                     "node", requirement->node, "fused", best.distance != 0);
}
