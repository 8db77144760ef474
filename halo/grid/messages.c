/* The messages of an exchange on a grid.
 *
 * Along each axis, a side of a halo is cut into stretches whose values come from one block or are
 * one constant, by periodicity or the field's boundary rule. A segment is a stretch along i times
 * one along j. Past a seam, the stretches along i are those of the columns that it leads to. A
 * segment in land that the decomposition omits is a constant too. */
#include <stdlib.h>

#include "halo/grid/cartesian.h"
#include "halo/reduction.h"

/* Neighbouring indices along one axis whose values come from one cut, or are one constant. */
typedef struct stretch {
    range_t indices;
    landing_t first;
    int step, cut;
} stretch_t;

typedef LIST(stretch_t) stretch_list_t;

static bool extend(stretch_t *stretch, int index, landing_t landing, int cut)
{
    int length = range_count(stretch->indices), distance = landing.index - stretch->first.index;
    if (index != stretch->indices.end || cut != stretch->cut ||
        landing.kind != stretch->first.kind || landing.negated != stretch->first.negated ||
        sd_bits(landing.value) != sd_bits(stretch->first.value) ||
        landing.across.reversed != stretch->first.across.reversed ||
        landing.across.shift != stretch->first.across.shift ||
        (length == 1 ? abs(distance) > 1 : distance != stretch->step * length))
        return false;
    stretch->step = distance / length;
    stretch->indices.end++;
    return true;
}

/* Adds the stretches of indices that are not the block's own. */
static void add_stretches(arena_t *arena, const plan_t *plan, const field_t *field, int axis,
                          range_t indices, seam_map_t across, stretch_list_t *stretches)
{
    int first = stretches->count;
    for (int index = indices.begin; index < indices.end; index++) {
        landing_t landing = field_land(plan->decomp->domain, field, axis, index);
        if (landing.kind == LANDS_NOWHERE)
            continue; /* a requirement's box may hold points that nothing reads */
        int cut = NO_SOURCE;
        if (landing.kind == LANDS_ON_POINT) {
            if (seam_map_moves(across))
                landing.index = seam_map_index(plan->decomp->domain, across, landing.index);
            cut = cartesian_cut_at(plan_cartesian(plan), axis, landing.index);
        }
        if (stretches->count == first ||
            !extend(&stretches->items[stretches->count - 1], index, landing, cut))
            LIST_PUSH(arena, *stretches, {range_make(index, index + 1, 1), landing, 1, cut});
    }
}

/* The same for a block's own columns across a seam, which are too many to take one by one. */
static void add_opposite(arena_t *arena, const plan_t *plan, range_t columns, seam_map_t across,
                         stretch_list_t *stretches)
{
    const cartesian_t *cart = plan_cartesian(plan);
    for (int index = columns.begin, end; index < columns.end; index = end) {
        int source = seam_map_index(plan->decomp->domain, across, index);
        int cut = cartesian_cut_at(cart, AXIS_I, source);
        range_t held = cartesian_cut(cart, AXIS_I, cut);
        end = index + min_int(across.reversed ? source + 1 - held.begin : held.end - source,
                              columns.end - index);
        LIST_PUSH(arena, *stretches,
                  {range_make(index, end, 1),
                   {.kind = LANDS_ON_POINT, .index = source},
                   across.reversed ? -1 : 1,
                   cut});
    }
}

/* The block's own indices among `wanted`; or its copy, along an axis that the field lacks. */
static stretch_t own_stretch(const plan_t *plan, axes_t axes, int axis, range_t own, range_t wanted)
{
    range_t indices = axes_have(axes, axis) ? range_intersect(own, wanted) : range_make(0, 1, 1);
    return (stretch_t){indices,
                       {.kind = LANDS_ON_POINT, .index = indices.begin},
                       1,
                       cartesian_cut_at(plan_cartesian(plan), axis, own.begin)};
}

typedef struct receiver {
    arena_t *arena;
    const plan_t *plan;
    int block;
    box_t box;
    message_list_t messages;
} receiver_t;

/* The constant that all of a field's horizontal edges have; or else 0. */
static double value_on_land(const domain_t *domain, const field_t *field)
{
    const rule_t *common = NULL;
    FOR_EACH_AXIS (axis, field->axes & AXES_HORIZONTAL) {
        for (int side = SIDE_LOW; side <= SIDE_HIGH && !domain->periodic[axis]; side++) {
            const rule_t *rule = &field->rules[axis][side];
            if (rule->kind != RULE_CONSTANT || (common && !rule_equals(*common, *rule)))
                return 0;
            common = rule;
        }
    }
    return common ? common->value : 0;
}

/* The rule of i comes first: its constant stands, and its change of sign applies to j's. */
static void add_segment(receiver_t *receiver, segment_t segment, const stretch_t *i,
                        const stretch_t *j)
{
    segment.points.along[AXIS_I] = i->indices;
    segment.points.along[AXIS_J] = j->indices;
    if (region_is_empty(segment.points))
        return;
    if (i->cut == NO_SOURCE || j->cut == NO_SOURCE) {
        segment.value = i->cut == NO_SOURCE ? i->first.value
                        : i->first.negated  ? -j->first.value
                                            : j->first.value;
        messages_add(receiver->arena, receiver->plan, &receiver->messages, NO_SOURCE,
                     receiver->block, segment);
        return;
    }
    const plan_t *plan = receiver->plan;
    const field_t *source = &plan->graph->fields.items[segment.source_field];
    int holder = cartesian_holder(plan_cartesian(plan), i->cut, j->cut, source->axes);
    if (holder == NO_SOURCE) {
        segment.value = value_on_land(plan->decomp->domain, source);
        messages_add(receiver->arena, plan, &receiver->messages, NO_SOURCE, receiver->block,
                     segment);
        return;
    }
    segment.source[AXIS_I] = i->first.index;
    segment.source[AXIS_J] = j->first.index;
    segment.step[AXIS_I] = i->step;
    segment.step[AXIS_J] = j->step;
    segment.negations = i->first.negated + j->first.negated;
    messages_add(receiver->arena, plan, &receiver->messages, holder, receiver->block, segment);
}

/* The stretches of a requirement along one axis. With no side there, the first is the block's own
 * unless that lies across a seam, and a second may hold the index of the last face. */
static stretch_list_t stretches_along(arena_t *arena, const receiver_t *receiver,
                                      const requirement_t *requirement, int axis, seam_map_t across)
{
    const plan_t *plan = receiver->plan;
    const field_t *field = &plan->graph->fields.items[requirement->field];
    range_t own = receiver->box.along[axis], wanted = requirement->points.along[axis], rest;
    int side = requirement->side[axis], depth = requirement->depth[axis];
    stretch_list_t stretches = {0};
    if (side) {
        rest = side > 0 ? range_make(own.end, own.end + depth, 1)
                        : range_make(own.begin - depth, own.begin, 1);
    } else {
        int size = domain_size(plan->decomp->domain, field->axes | 1U << axis, axis);
        stretch_t inside = own_stretch(plan, field->axes, axis, own,
                                       range_intersect(wanted, range_make(0, size, 1)));
        if (seam_map_moves(across))
            add_opposite(arena, plan, inside.indices, across, &stretches);
        else
            LIST_PUSH(arena, stretches, inside);
        rest = range_make(size, axes_have(field->axes, axis) ? own.end : 0, 1);
    }
    add_stretches(arena, plan, field, axis, range_intersect(rest, wanted), across, &stretches);
    return stretches;
}

static void receive_requirement(receiver_t *receiver, const requirement_t *requirement, int number)
{
    arena_t scratch = {0};
    segment_t segment = {.requirement = number,
                         .field = requirement->field,
                         .source_field = requirement->field,
                         .points = requirement->points};
    bool within = !requirement->side[AXIS_I] && !requirement->side[AXIS_J];
    stretch_list_t rows = stretches_along(&scratch, receiver, requirement, AXIS_J, (seam_map_t){0});
    FOR_EACH (j, rows) {
        stretch_list_t columns =
            stretches_along(&scratch, receiver, requirement, AXIS_I, j->first.across);
        FOR_EACH (i, columns)
            if (!within || i > columns.items || j > rows.items)
                add_segment(receiver, segment, i, j);
    }
    arena_free(&scratch);
}

static bool is_spread_along(const plan_t *plan, const statement_t *spread, int axis)
{
    const field_t *fields = plan->graph->fields.items;
    return axes_have(fields[spread->source].axes & ~fields[spread->target].axes, axis);
}

static void receive_spread(receiver_t *receiver, const statement_t *spread)
{
    const plan_t *plan = receiver->plan;
    stretch_t along[2];
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        range_t wanted = spread->region.along[axis];
        along[axis] = own_stretch(plan, plan->graph->fields.items[spread->target].axes, axis,
                                  receiver->box.along[axis], wanted);
        if (is_spread_along(plan, spread, axis)) {
            along[axis].first.index = wanted.begin;
            along[axis].cut = cartesian_cut_at(plan_cartesian(plan), axis, wanted.begin);
        }
    }
    segment_t segment = {
        .field = spread->target, .source_field = spread->source, .points = spread->region};
    add_segment(receiver, segment, &along[AXIS_I], &along[AXIS_J]);
}

message_list_t cartesian_incoming(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                  int block)
{
    receiver_t receiver = {
        arena, plan, block, cartesian_block_box(plan_cartesian(plan), block), {0}};
    if (region_is_empty(receiver.box))
        return receiver.messages;
    if (exchange_reduces(exchange))
        return reduction_messages(arena, plan, exchange->spread, block);
    if (exchange->spread)
        receive_spread(&receiver, exchange->spread);
    for (int n = 0; n < exchange->requirements.count; n++)
        if (!region_is_empty(
                region_intersect(receiver.box, exchange->requirements.items[n].readers)))
            receive_requirement(&receiver, &exchange->requirements.items[n], n);
    return receiver.messages;
}

/* ---- Neighbours ---- */

/* How far from its own points a block may find a source. A rule's source is as near as the point
 * that it stands for, but for the last face and the pivot of a fold, which each add one. */
static int reach_of(const plan_t *plan, const exchange_t *exchange, int axis)
{
    int reach = 0;
    FOR_EACH (requirement, exchange->requirements) {
        const rule_t *rules = plan->graph->fields.items[requirement->field].rules[axis];
        bool pivots =
            rules[SIDE_LOW].kind == RULE_CELL_FOLD || rules[SIDE_HIGH].kind == RULE_CELL_FOLD;
        reach = max_int(reach, requirement->depth[axis] + pivots +
                                   axes_have(plan->decomp->domain->staggered, axis));
    }
    return reach;
}

/* Adds the cuts that have points within `reach` of a range. */
static void include_cuts(arena_t *arena, const cartesian_t *cart, int axis, range_t range,
                         int reach, int_list_t *cuts)
{
    int size = cart->base.domain->size[axis];
    range_t around = range_make(range.begin - reach, range.end + reach, 1);
    if (!cart->base.domain->periodic[axis])
        around = range_intersect(around, range_make(0, size, 1));
    else if (range_count(around) >= size)
        around = range_make(0, size, 1);
    for (int index = around.begin; index < around.end;) {
        int cut = cartesian_cut_at(cart, axis, wrap_index(index, size));
        list_include(arena, cuts, cut);
        index += cartesian_cut(cart, axis, cut).end - wrap_index(index, size);
    }
}

/* Adds the columns of blocks that find some of `own` across a seam. */
static void include_opposite(arena_t *arena, const plan_t *plan, const requirement_t *requirement,
                             box_t own, int reach, int_list_t *columns)
{
    const domain_t *domain = plan->decomp->domain;
    const field_t *field = &plan->graph->fields.items[requirement->field];
    int depth = requirement->depth[AXIS_J];
    range_t past = requirement->side[AXIS_J] < 0
                       ? range_make(-depth, 0, 1)
                       : range_make(domain_cells(domain, AXIS_J), domain->size[AXIS_J] + depth, 1);
    for (int index = past.begin; index < past.end; index++) {
        landing_t landing = field_land(domain, field, AXIS_J, index);
        seam_map_t back = landing.across;
        back.shift = back.reversed ? back.shift : -back.shift;
        if (seam_map_moves(back) && range_has(own.along[AXIS_J], landing.index))
            include_cuts(arena, plan_cartesian(plan), AXIS_I,
                         seam_map_range(back, own.along[AXIS_I]), reach, columns);
    }
}

/* Whether a source may be anywhere along the axis. Where land is omitted, a field without that axis
 * may come from any block that has a copy. */
static bool reaches_all_along(const plan_t *plan, const exchange_t *exchange, int axis)
{
    const field_t *fields = plan->graph->fields.items;
    bool omits_land = cartesian_omits_land(plan_cartesian(plan));
    FOR_EACH (requirement, exchange->requirements)
        if (omits_land && !axes_have(fields[requirement->field].axes, axis))
            return true;
    return exchange->spread &&
           (is_spread_along(plan, exchange->spread, axis) ||
            (omits_land && !axes_have(fields[exchange->spread->source].axes, axis)));
}

int_list_t cartesian_neighbours(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                int rank)
{
    const cartesian_t *cart = plan_cartesian(plan);
    int_list_t blocks = {0}, cuts[2] = {0};
    box_t own = cartesian_rank_box(cart, rank);
    if (region_is_empty(own))
        return blocks;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        bool all = reaches_all_along(plan, exchange, axis);
        include_cuts(arena, cart, axis,
                     all ? range_make(0, cart->base.domain->size[axis], 1) : own.along[axis],
                     reach_of(plan, exchange, axis), &cuts[axis]);
    }
    FOR_EACH (requirement, exchange->requirements)
        include_opposite(arena, plan, requirement, own, reach_of(plan, exchange, AXIS_I),
                         &cuts[AXIS_I]);
    FOR_EACH (row, cuts[AXIS_J])
        FOR_EACH (column, cuts[AXIS_I])
            if (cartesian_block(cart, *column, *row) != NO_SOURCE)
                LIST_PUSH(arena, blocks, cartesian_block(cart, *column, *row));
    return blocks;
}
