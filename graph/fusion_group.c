#include "graph/fusion_group.h"

#include "graph/access.h"
#include "graph/resizable.h"
#include "graph/selects.h"
#include "graph/specialise.h"
#include "graph/vertical_boundaries.h"
#include "stencils/connectivity.h"

output_t *phase_find_output(const phase_t *phase, int field)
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

/* The value that a shifted read would find, had the output been stored. Past an edge the boundary
 * rule of its own field counts, first along i and then along j, and not those of its inputs. */
static const expr_t *output_at(inliner_t *inliner, const expr_t *value, expr_t read, int axis)
{
    expr_pool_t *pool = inliner->pool;
    if (axis == AXIS_K) {
        int level = read.offset[AXIS_K];
        read.offset[AXIS_K] = read.fixed_level ? 0 : level;
        value = expr_shift(pool, value, read.offset);
        return expr_follow(pool, read.fixed_level ? expr_at_level(pool, value, level) : value,
                           read.path);
    }
    const field_t *field = &inliner->graph->fields.items[read.symbol];
    const expr_t *result = output_at(inliner, value, read, axis + 1);
    int offset = read.offset[axis];
    if (!axes_have(field->axes & ~pool->domain->indirect, axis) || pool->domain->periodic[axis])
        return result;
    range_t past = range_past_edge(inliner->region.along[axis], offset,
                                   domain_size(pool->domain, field->axes, axis));
    inliner->failed |= range_count(past) > MOST_POINTS_PAST_EDGE;
    for (int index = past.begin; index < past.end && !inliner->failed; index++) {
        landing_t landing = field_land(pool->domain, field, axis, index + offset);
        if (landing.kind == LANDS_NOWHERE)
            continue;
        inliner->failed |= seam_map_moves(landing.across);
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

/* Whether the output copies a field whose halo has the same constants as its own. */
static bool copies_with_halo(const graph_t *graph, const output_t *output)
{
    const expr_t *value = output->value;
    if (value->op != OP_READ || expr_is_shifted(value))
        return false;
    const field_t *copy = &graph->fields.items[output->field],
                  *source = &graph->fields.items[value->symbol];
    bool same =
        copy->type == source->type && copy->axes == source->axes && field_same_rules(copy, source);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        for (int side = SIDE_LOW; side <= SIDE_HIGH; side++)
            same &= copy->rules[axis][side].kind == RULE_CONSTANT ||
                    copy->rules[axis][side].kind == RULE_NONE;
    return same;
}

static const expr_t *inline_read(const expr_t *read, void *data)
{
    inliner_t *inliner = data;
    expr_pool_t *pool = inliner->pool;
    const output_t *output =
        read->op == OP_READ ? phase_find_output(inliner->phase, read->symbol) : NULL;
    if (!output)
        return read;
    if (read->looked_up) {
        inliner->failed = true;
        return read;
    }
    const field_t *field = &inliner->graph->fields.items[read->symbol];
    if (!expr_is_shifted(read) &&
        !(field_passes_edge(pool->domain, field, read->offset, inliner->region) & AXES_HORIZONTAL &&
          inliner->phase->order == ORDER_PARALLEL))
        return output->value;

    int level = read->offset[AXIS_K];
    if (inliner->phase->order != ORDER_PARALLEL) {
        /* In a sweep only the present level differs from what is in memory. */
        const expr_t *present = expr_inside(pool, AXIS_K, 0, range_make(level, level + 1, 1));
        return read->fixed_level ? expr_select(pool, present, output->value, read) : read;
    }

    return output_at(inliner, output->value, *read,
                     copies_with_halo(inliner->graph, output) ? AXIS_K : AXIS_I);
}

static const expr_t *inline_outputs(inliner_t *inliner, const expr_t *value)
{
    value =
        vertical_boundaries_resolve(inliner->graph, value, inliner->region, inliner->phase->order);
    return expr_substitute(inliner->pool, value, inline_read, inliner);
}

static bool take_assignment(graph_t *graph, phase_t *phase, axes_t axes,
                            const statement_t *statement)
{
    expr_pool_t *pool = &graph->program->pool;
    inliner_t inliner = {graph, pool, phase, region_loosened(pool->domain, statement->region),
                         false};
    const expr_t *value = inline_outputs(&inliner, statement->value);
    const expr_t *mask = statement->mask ? inline_outputs(&inliner, statement->mask) : NULL;
    if (!phase_find_output(phase, statement->target)) {
        const field_t *field = &graph->fields.items[statement->target];
        LIST_PUSH(graph->arena, phase->outputs,
                  {statement->target, expr_read(pool, statement->target, field), region_nothing()});
    }
    output_t *output = phase_find_output(phase, statement->target);
    const expr_t *old = statement->defines
                            ? expr_undefined(pool, graph->fields.items[output->field].type)
                            : output->value;
    value = region_select(pool, statement, axes, mask ? expr_select(pool, mask, value, old) : value,
                          old);
    output->value = mask && old->op == OP_SELECT ? selects_prune(pool, value) : value;
    output->changed = region_hull(output->changed, inliner.region);
    return !inliner.failed;
}

bool group_substitute(graph_t *graph, const fusion_group_t *group, statement_t *statement,
                      order_t order)
{
    expr_pool_t *pool = &graph->program->pool;
    inliner_t inliner = {graph, pool, group->phases.items,
                         region_loosened(pool->domain, statement->region), false};
    const expr_t **parts[] = {&statement->value, &statement->mask};
    for (int n = 0; n < COUNT_OF(parts) && *parts[n]; n++)
        *parts[n] = expr_substitute(
            pool, vertical_boundaries_resolve(graph, *parts[n], inliner.region, order), inline_read,
            &inliner);
    return !inliner.failed;
}

/* ---- Groups ---- */

static bool take_reduction(graph_t *graph, phase_t *phase, const statement_t *statement)
{
    expr_pool_t *pool = &graph->program->pool;
    inliner_t inliner = {graph, pool, phase, region_loosened(pool->domain, statement->region),
                         false};
    int number = 0;
    while (phase_find_output(phase, reduction_field(number)))
        number++;
    const expr_t *value = region_select(
        pool, statement, axes_plain(statement->axes), inline_outputs(&inliner, statement->value),
        expr_constant(pool, reduction_of_nothing(statement->reduction)));
    LIST_PUSH(graph->arena, phase->outputs,
              {reduction_field(number), value, region_hull(inliner.region, inliner.region)});
    return !inliner.failed && number < MOST_REDUCTIONS;
}

fusion_group_t *group_create(graph_t *graph, const statement_t *statement)
{
    fusion_group_t *group = ARENA_NEW(graph->arena, fusion_group_t, 1);
    phase_t phase = {.order = ORDER_PARALLEL};
    if (statement->kind == STATEMENT_REDUCE) {
        group->axes = axes_plain(statement->axes);
        take_reduction(graph, &phase, statement);
    } else if (statement->kind == STATEMENT_ASSIGN) {
        group->axes = axes_plain(graph->fields.items[statement->target].axes);
        take_assignment(graph, &phase, group->axes, statement);
    } else {
        phase.order = statement->backward ? ORDER_BACKWARD : ORDER_FORWARD;
        FOR_EACH (inner, statement->body) {
            group->axes = axes_plain(graph->fields.items[inner->target].axes) | AXES_K;
            take_assignment(graph, &phase, group->axes, inner);
        }
    }
    LIST_PUSH(graph->arena, group->statements, statement);
    LIST_PUSH(graph->arena, group->phases, phase);
    return group;
}

fusion_group_t *group_copy(arena_t *arena, const fusion_group_t *group)
{
    fusion_group_t *copy = ARENA_NEW(arena, fusion_group_t, 1);
    copy->axes = group->axes;
    FOR_EACH (statement, group->statements)
        LIST_PUSH(arena, copy->statements, *statement);
    FOR_EACH (phase, group->phases) {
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
    loop_nest_t nest = phase_nest(&scratch, reader, NULL);
    dag_t dag = stores_dag(&scratch, &graph->program->pool, &nest.stores);
    extent_list_t extents = {0};
    nest_needed_extents(&scratch, graph, &nest, &extents);
    bool found = false;
    FOR_EACH (term, dag.terms) {
        const expr_t *read = term->expr;
        found |= read->op == OP_READ && (expr_is_sideways(read) || read->looked_up) &&
                 phase_find_output(writer, read->symbol);
    }
    FOR_EACH (extent, extents)
        found |= phase_find_output(writer, extent->field) && extent_needs_rule(graph, extent);
    arena_free(&scratch);
    return found;
}

static bool fills_lookup_table(const graph_t *graph, const fusion_group_t *group)
{
    const statement_t *statement = group->statements.items[0];
    return statement->kind == STATEMENT_ASSIGN && graph->fields.items[statement->target].packs;
}

/* Reductions and stores share a kernel where each point belongs to one block. A CPU does not store
 * in host arrays, or flush subnormal numbers, in a kernel that reduces. */
static bool reductions_allow(const graph_t *graph, const fusion_group_t *first,
                             const fusion_group_t *second)
{
    bool reduces = false, stores = false;
    FOR_EACH (output, first->phases.items->outputs)
        *(output->field < 0 ? &reduces : &stores) = true;
    FOR_EACH (output, second->phases.items->outputs)
        *(output->field < 0 ? &reduces : &stores) = true;
    const target_t *target = &graph->target;
    bool may_mix = (first->axes & AXES_HORIZONTAL) == AXES_HORIZONTAL && !target->host_arrays &&
                   (target->gpu || !target->fast_math);
    return !reduces ||
           (!domain_is_indirect(&graph->program->domain, first->axes) && (may_mix || !stores));
}

/* A parallel kernel stores each output at all its points. A host's array on cells has no room for
 * that at the level of the last face. */
static bool passes_last_level(const graph_t *graph, const phase_t *phase)
{
    bool has_last_face = false, has_cells = false;
    FOR_EACH (output, phase->outputs) {
        const field_t *field = output->field < 0 ? NULL : &graph->fields.items[output->field];
        has_last_face |=
            output->changed.along[AXIS_K].end > domain_cells(&graph->program->domain, AXIS_K);
        has_cells |=
            field && field_is_declared(field) && !axes_have(axes_on_faces(field->axes), AXIS_K);
    }
    return graph->target.host_arrays && phase->order == ORDER_PARALLEL && has_last_face &&
           has_cells;
}

fusion_group_t *group_join(graph_t *graph, const fusion_group_t *first,
                           const fusion_group_t *second)
{
    const statement_t *statement = second->statements.items[0];
    if (first->axes != second->axes ||
        (first->phases.items->order == ORDER_PARALLEL) != (statement->kind != STATEMENT_SWEEP) ||
        !reductions_allow(graph, first, second) || fills_lookup_table(graph, first) ||
        fills_lookup_table(graph, second))
        return NULL;
    fusion_group_t *joined = group_copy(graph->arena, first);
    FOR_EACH (more, second->statements) {
        LIST_PUSH(graph->arena, joined->statements, *more);
        phase_t *phase = joined->phases.items;
        if ((*more)->kind == STATEMENT_REDUCE
                ? !take_reduction(graph, phase, *more)
                : (*more)->kind == STATEMENT_ASSIGN &&
                      !take_assignment(graph, phase, joined->axes, *more))
            return NULL;
    }
    FOR_EACH (sweep, second->phases) {
        if (sweep->order == ORDER_PARALLEL)
            break;
        FOR_EACH (earlier, first->phases)
            if (reads_across_columns(graph, sweep, earlier) ||
                reads_across_columns(graph, earlier, sweep))
                return NULL;
        LIST_PUSH(graph->arena, joined->phases, *sweep);
    }
    return passes_last_level(graph, joined->phases.items) ? NULL : joined;
}

loop_nest_t phase_nest(arena_t *arena, const phase_t *phase, const bool *kept)
{
    loop_nest_t nest = {.order = phase->order, .box = region_nothing()};
    FOR_EACH (output, phase->outputs) {
        if (kept && output->field >= 0 && !kept[output->field])
            continue;
        LIST_PUSH(arena, nest.stores, {output->field, output->value});
        nest.box = region_hull(nest.box, output->changed);
    }
    return nest;
}
