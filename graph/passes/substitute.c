#include "graph/passes/substitute.h"

#include "graph/access.h"
#include "graph/passes/vertical_boundaries.h"
#include "graph/resizable.h"
#include "graph/specialise.h"
#include "stencils/connectivity.h"

static output_t *find_output(const phase_t *phase, int field)
{
    FOR_EACH (output, phase->outputs)
        if (output->field == field)
            return output;
    return NULL;
}

/* ---- Substitution ---- */

enum { MOST_POINTS_PAST_EDGE = 3 }; /* each needs its own copy of a substituted expression */

typedef struct inliner {
    graph_t *graph;
    expr_pool_t *pool;
    const phase_t *phase;
    region_t region;
    bool failed;
} inliner_t;

static const expr_t *shifted_output(expr_pool_t *pool, const expr_t *value, const expr_t *read)
{
    int level = read->offset[AXIS_K];
    const int offset[AXIS_COUNT] = {read->offset[AXIS_I], read->offset[AXIS_J],
                                    read->fixed_level ? 0 : level};
    value = expr_shift(pool, value, offset);
    return read->fixed_level ? expr_at_level(pool, value, level) : value;
}

/* What a halo would hold of an output. Past an edge it is the rule of the output's field that
 * counts, first along i and then along j, not those of the fields that it came from. */
static const expr_t *output_at(inliner_t *inliner, const expr_t *value, expr_t read, int axis)
{
    expr_pool_t *pool = inliner->pool;
    if (axis == AXIS_K)
        return expr_follow(pool, shifted_output(pool, value, &read), read.path);
    const field_t *field = &inliner->graph->fields.items[read.symbol];
    const expr_t *result = output_at(inliner, value, read, axis + 1);
    int offset = read.offset[axis];
    range_t past = pool->grid->periodic[axis] ? range_make(0, 0, 1)
                                              : range_past_edge(inliner->region.along[axis], offset,
                                                                pool->grid->size[axis]);
    inliner->failed |= range_count(past) > MOST_POINTS_PAST_EDGE;
    for (int index = past.begin; index < past.end && !inliner->failed; index++) {
        landing_t landing = field_land(pool->grid, field, axis, index + offset);
        if (landing.kind == LANDS_NOWHERE)
            continue;
        read.offset[axis] = landing.index - index;
        const expr_t *there = landing.kind == LANDS_ON_CONSTANT
                                  ? expr_landed(pool, landing, field->type)
                                  : output_at(inliner, value, read, axis + 1);
        result =
            expr_select(pool, expr_inside(pool, axis, 0, range_make(index, index + 1, 1)),
                        landing.negated ? expr_negated(pool, there, field->type) : there, result);
    }
    return result;
}

static const expr_t *inline_read(const expr_t *read, void *data)
{
    inliner_t *inliner = data;
    expr_pool_t *pool = inliner->pool;
    const output_t *output = read->op == OP_READ ? find_output(inliner->phase, read->symbol) : NULL;
    if (!output)
        return read;
    if (read->looked_up) {
        inliner->failed = true;
        return read;
    }
    if (!expr_is_shifted(read))
        return output->value;

    int level = read->offset[AXIS_K];
    if (inliner->phase->order != ORDER_PARALLEL) {
        /* In a sweep only the present level differs from what is in memory. */
        const expr_t *present = expr_inside(pool, AXIS_K, 0, range_make(level, level + 1, 1));
        return read->fixed_level ? expr_select(pool, present, output->value, read) : read;
    }

    return output_at(inliner, output->value, *read, AXIS_I);
}

static const expr_t *inline_outputs(graph_t *graph, inliner_t *inliner, const expr_t *value)
{
    return expr_substitute(inliner->pool,
                           levels_resolve(graph, value, inliner->region, inliner->phase->order),
                           inline_read, inliner);
}

static bool take_assignment(arena_t *arena, graph_t *graph, phase_t *phase, axes_t axes,
                            const statement_t *statement)
{
    expr_pool_t *pool = &graph->program->pool;
    inliner_t inliner = {graph, pool, phase, region_loosened(pool->grid, statement->region), false};
    const expr_t *value = inline_outputs(graph, &inliner, statement->value);
    const expr_t *mask = statement->mask ? inline_outputs(graph, &inliner, statement->mask) : NULL;
    if (!find_output(phase, statement->target)) {
        const field_t *field = &graph->fields.items[statement->target];
        LIST_PUSH(arena, phase->outputs,
                  {statement->target, expr_read(pool, statement->target, field), region_nothing()});
    }
    output_t *output = find_output(phase, statement->target);
    if (mask)
        value = expr_select(pool, mask, value, output->value);
    output->value = region_select(pool, statement, axes, value, output->value);
    output->changed = region_hull(output->changed, inliner.region);
    return !inliner.failed;
}

/* ---- Drafts ---- */

static output_t reduction_output(graph_t *graph, const statement_t *statement)
{
    expr_pool_t *pool = &graph->program->pool;
    region_t region = region_loosened(pool->grid, statement->region);
    const expr_t *value = levels_resolve(graph, statement->value, region, ORDER_PARALLEL);
    value = region_select(pool, statement, statement->axes, value,
                          expr_constant(pool, reduction_of_nothing(statement->reduction)));
    return (output_t){STORE_REDUCTION, value, region_hull(region, region)};
}

draft_t *draft_create(arena_t *arena, graph_t *graph, const statement_t *statement)
{
    draft_t *draft = ARENA_NEW(arena, draft_t, 1);
    phase_t phase = {.order = ORDER_PARALLEL};
    if (statement->kind == STATEMENT_REDUCE) {
        draft->axes = statement->axes;
        LIST_PUSH(arena, phase.outputs, reduction_output(graph, statement));
    } else if (statement->kind == STATEMENT_ASSIGN) {
        draft->axes = graph->fields.items[statement->target].axes;
        take_assignment(arena, graph, &phase, draft->axes, statement);
    } else {
        phase.order = statement->backward ? ORDER_BACKWARD : ORDER_FORWARD;
        FOR_EACH (inner, statement->body) {
            draft->axes = graph->fields.items[inner->target].axes | AXES_K;
            take_assignment(arena, graph, &phase, draft->axes, inner);
        }
    }
    LIST_PUSH(arena, draft->statements, statement);
    LIST_PUSH(arena, draft->phases, phase);
    return draft;
}

static draft_t *draft_copy(arena_t *arena, const draft_t *draft)
{
    draft_t *copy = ARENA_NEW(arena, draft_t, 1);
    copy->axes = draft->axes;
    FOR_EACH (statement, draft->statements)
        LIST_PUSH(arena, copy->statements, *statement);
    FOR_EACH (phase, draft->phases) {
        phase_t own = {.order = phase->order};
        FOR_EACH (output, phase->outputs)
            LIST_PUSH(arena, own.outputs, *output);
        LIST_PUSH(arena, copy->phases, own);
    }
    return copy;
}

/* Whether a sweep reads, in another column or at a computed level, what another writes. */
static bool reads_across_columns(graph_t *graph, const phase_t *reader, const phase_t *writer)
{
    arena_t scratch = {0};
    pass_t pass = phase_pass(&scratch, reader, NULL);
    walk_t walk = stores_walk(&scratch, &graph->program->pool, &pass.stores);
    bool found = false;
    FOR_EACH (term, walk.terms) {
        const expr_t *read = term->expr;
        found |= read->op == OP_READ && (expr_is_sideways(read) || read->looked_up) &&
                 find_output(writer, read->symbol);
    }
    arena_free(&scratch);
    return found;
}

static bool packs(const graph_t *graph, const draft_t *draft)
{
    const statement_t *statement = draft->statements.items[0];
    return statement->kind == STATEMENT_ASSIGN && graph->fields.items[statement->target].packs;
}

draft_t *draft_join(arena_t *arena, graph_t *graph, const draft_t *first, const draft_t *second)
{
    const statement_t *statement = second->statements.items[0];
    if (first->axes != second->axes || first->statements.items[0]->kind != statement->kind ||
        statement->kind == STATEMENT_REDUCE || packs(graph, first) || packs(graph, second))
        return NULL;
    draft_t *joined = draft_copy(arena, first);
    LIST_PUSH(arena, joined->statements, statement);
    if (statement->kind == STATEMENT_ASSIGN)
        return take_assignment(arena, graph, joined->phases.items, joined->axes, statement) ? joined
                                                                                            : NULL;
    const phase_t *sweep = second->phases.items;
    FOR_EACH (earlier, first->phases)
        if (reads_across_columns(graph, sweep, earlier) ||
            reads_across_columns(graph, earlier, sweep))
            return NULL;
    LIST_PUSH(arena, joined->phases, *sweep);
    return joined;
}

pass_t phase_pass(arena_t *arena, const phase_t *phase, const bool *kept)
{
    pass_t pass = {.order = phase->order, .box = region_nothing()};
    FOR_EACH (output, phase->outputs) {
        if (kept && output->field != STORE_REDUCTION && !kept[output->field])
            continue;
        LIST_PUSH(arena, pass.stores, {output->field, output->value});
        pass.box = region_hull(pass.box, output->changed);
    }
    return pass;
}

int_list_t phase_hazards(arena_t *arena, graph_t *graph, const phase_t *phase, const pass_t *pass)
{
    int_list_t hazards = {0};
    reach_list_t reaches = {0};
    pass_reaches(arena, &graph->program->pool, pass, &reaches);
    FOR_EACH (store, pass->stores) {
        box_t changed = find_output(phase, store->field)->changed;
        FOR_EACH (reach, reaches) {
            bool shifted = reach->fixed_level || reach->any_level || reach->offset[AXIS_I] ||
                           reach->offset[AXIS_J] || reach->offset[AXIS_K] || reach->path;
            if (reach->field == store->field && shifted &&
                !region_is_empty(region_intersect(reach_points(graph, reach), changed)))
                list_include(arena, &hazards, store->field);
        }
    }
    return hazards;
}
