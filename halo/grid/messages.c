/* The messages of an exchange on a grid.
 *
 * Along each axis, a side of a halo is cut into stretches whose values come from one block or are
 * one constant, by periodicity or the field's boundary rule. A segment is a stretch along i times
 * one along j. */
#include <stdlib.h>

#include "halo/grid/cartesian.h"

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
        (length == 1 ? abs(distance) > 1 : distance != stretch->step * length))
        return false;
    stretch->step = distance / length;
    stretch->indices.end++;
    return true;
}

static stretch_list_t halo_stretches(arena_t *arena, const plan_t *plan, const field_t *field,
                                     int axis, range_t indices)
{
    stretch_list_t stretches = {0};
    for (int index = indices.begin; index < indices.end; index++) {
        landing_t landing = field_land(plan->decomp->domain, field, axis, index);
        if (landing.kind == LANDS_NOWHERE)
            continue; /* a need's box may hold points that nothing reads */
        int cut = landing.kind == LANDS_ON_POINT
                      ? cartesian_cut_at(plan_cartesian(plan), axis, landing.index)
                      : NO_SOURCE;
        if (!stretches.count || !extend(&stretches.items[stretches.count - 1], index, landing, cut))
            LIST_PUSH(arena, stretches, {range_make(index, index + 1, 1), landing, 1, cut});
    }
    return stretches;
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
    segment.source[AXIS_I] = i->first.index;
    segment.source[AXIS_J] = j->first.index;
    segment.step[AXIS_I] = i->step;
    segment.step[AXIS_J] = j->step;
    segment.negations = i->first.negated + j->first.negated;
    messages_add(receiver->arena, receiver->plan, &receiver->messages,
                 cartesian_block(plan_cartesian(receiver->plan), i->cut, j->cut), receiver->block,
                 segment);
}

static void receive_requirement(receiver_t *receiver, const requirement_t *requirement, int number)
{
    const field_t *field = &receiver->plan->graph->fields.items[requirement->field];
    arena_t scratch = {0};
    stretch_list_t along[2] = {0};
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        range_t own = receiver->box.along[axis], wanted = requirement->points.along[axis];
        int begin = requirement->side[axis] > 0 ? own.end : own.begin - requirement->depth[axis];
        range_t halo =
            range_intersect(range_make(begin, begin + requirement->depth[axis], 1), wanted);
        if (requirement->side[axis])
            along[axis] = halo_stretches(&scratch, receiver->plan, field, axis, halo);
        else
            LIST_PUSH(&scratch, along[axis],
                      own_stretch(receiver->plan, field->axes, axis, own, wanted));
    }
    segment_t segment = {.requirement = number,
                         .field = requirement->field,
                         .source_field = requirement->field,
                         .points = requirement->points};
    FOR_EACH (j, along[AXIS_J])
        FOR_EACH (i, along[AXIS_I])
            add_segment(receiver, segment, i, j);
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
    if (exchange->spread)
        receive_spread(&receiver, exchange->spread);
    for (int n = 0; n < exchange->requirements.count; n++)
        if (!region_is_empty(
                region_intersect(receiver.box, exchange->requirements.items[n].readers)))
            receive_requirement(&receiver, &exchange->requirements.items[n], n);
    return receiver.messages;
}

/* The cuts whose blocks may receive from `own`, itself included. A rule's source is as near. */
static int_list_t cuts_around(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                              int axis, range_t own)
{
    const cartesian_t *cart = plan_cartesian(plan);
    int size = cart->base.domain->size[axis], reach = 0;
    FOR_EACH (requirement, exchange->requirements)
        reach = max_int(reach, requirement->depth[axis]);
    range_t around = range_make(own.begin - reach, own.end + reach, 1);
    if (range_count(around) >= size ||
        (exchange->spread && is_spread_along(plan, exchange->spread, axis)))
        around = range_make(0, size, 1);
    else if (!cart->base.domain->periodic[axis])
        around = range_intersect(around, range_make(0, size, 1));

    int_list_t cuts = {0};
    for (int index = around.begin; index < around.end;) {
        int cut = cartesian_cut_at(cart, axis, wrap_index(index, size));
        if (!cuts.count || cut != cuts.items[0])
            LIST_PUSH(arena, cuts, cut);
        index += cartesian_cut(cart, axis, cut).end - wrap_index(index, size);
    }
    return cuts;
}

int_list_t cartesian_neighbours(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                int rank)
{
    int_list_t blocks = {0};
    box_t own = cartesian_rank_box(plan_cartesian(plan), rank);
    if (region_is_empty(own))
        return blocks;
    int_list_t columns = cuts_around(arena, plan, exchange, AXIS_I, own.along[AXIS_I]);
    int_list_t rows = cuts_around(arena, plan, exchange, AXIS_J, own.along[AXIS_J]);
    FOR_EACH (row, rows)
        FOR_EACH (column, columns)
            LIST_PUSH(arena, blocks, cartesian_block(plan_cartesian(plan), *column, *row));
    return blocks;
}
