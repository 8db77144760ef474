#include "halo/exchange.h"

#include <stdlib.h>

#include "halo/mesh_halos.h"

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
        landing_t landing = field_land(plan->layout.grid, field, axis, index);
        if (landing.kind == LANDS_NOWHERE)
            continue; /* a need's box may hold points that nothing reads */
        int cut = landing.kind == LANDS_ON_POINT ? layout_cut_at(&plan->layout, axis, landing.index)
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
                       layout_cut_at(&plan->layout, axis, own.begin)};
}

size_t parcel_bytes(const plan_t *plan, const parcel_t *parcel)
{
    return (size_t)region_count(parcel->points) *
           (size_t)type_size(plan->graph->fields.items[parcel->field].type);
}

typedef struct receiver {
    arena_t *arena;
    const plan_t *plan;
    int block;
    box_t box;
    message_list_t messages;
} receiver_t;

void messages_add(arena_t *arena, const plan_t *plan, message_list_t *messages, int from, int to,
                  parcel_t parcel)
{
    int place = 0;
    while (place < messages->count && messages->items[place].from != from)
        place++;
    if (place == messages->count)
        LIST_PUSH(arena, *messages, {.from = from, .to = to});
    message_t *message = &messages->items[place];
    if (from != NO_SOURCE) {
        parcel.position = (message->bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
        message->bytes = parcel.position + parcel_bytes(plan, &parcel);
    }
    LIST_PUSH(arena, message->parcels, parcel);
}

/* The rule of i comes first: its constant stands, and its change of sign applies to j's. */
static void add_parcel(receiver_t *receiver, parcel_t parcel, const stretch_t *i,
                       const stretch_t *j)
{
    parcel.points.along[AXIS_I] = i->indices;
    parcel.points.along[AXIS_J] = j->indices;
    if (region_is_empty(parcel.points))
        return;
    if (i->cut == NO_SOURCE || j->cut == NO_SOURCE) {
        parcel.value = i->cut == NO_SOURCE ? i->first.value
                       : i->first.negated  ? -j->first.value
                                           : j->first.value;
        messages_add(receiver->arena, receiver->plan, &receiver->messages, NO_SOURCE,
                     receiver->block, parcel);
        return;
    }
    parcel.source[AXIS_I] = i->first.index;
    parcel.source[AXIS_J] = j->first.index;
    parcel.step[AXIS_I] = i->step;
    parcel.step[AXIS_J] = j->step;
    parcel.negations = i->first.negated + j->first.negated;
    messages_add(receiver->arena, receiver->plan, &receiver->messages,
                 layout_block(&receiver->plan->layout, i->cut, j->cut), receiver->block, parcel);
}

static void receive_need(receiver_t *receiver, const need_t *need, int number)
{
    const field_t *field = &receiver->plan->graph->fields.items[need->field];
    arena_t scratch = {0};
    stretch_list_t along[2] = {0};
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        range_t own = receiver->box.along[axis], wanted = need->points.along[axis];
        int begin = need->side[axis] > 0 ? own.end : own.begin - need->depth[axis];
        range_t halo = range_intersect(range_make(begin, begin + need->depth[axis], 1), wanted);
        if (need->side[axis])
            along[axis] = halo_stretches(&scratch, receiver->plan, field, axis, halo);
        else
            LIST_PUSH(&scratch, along[axis],
                      own_stretch(receiver->plan, field->axes, axis, own, wanted));
    }
    parcel_t parcel = {
        .need = number, .field = need->field, .source_field = need->field, .points = need->points};
    FOR_EACH (j, along[AXIS_J])
        FOR_EACH (i, along[AXIS_I])
            add_parcel(receiver, parcel, i, j);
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
            along[axis].cut = layout_cut_at(&plan->layout, axis, wanted.begin);
        }
    }
    parcel_t parcel = {
        .field = spread->target, .source_field = spread->source, .points = spread->region};
    add_parcel(receiver, parcel, &along[AXIS_I], &along[AXIS_J]);
}

message_list_t exchange_incoming(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                 int block)
{
    if (plan->patches)
        return mesh_halos_incoming(arena, plan, exchange, block);
    receiver_t receiver = {arena, plan, block, layout_block_box(&plan->layout, block), {0}};
    if (region_is_empty(receiver.box))
        return receiver.messages;
    if (exchange->spread)
        receive_spread(&receiver, exchange->spread);
    for (int n = 0; n < exchange->needs.count; n++)
        if (!region_is_empty(region_intersect(receiver.box, exchange->needs.items[n].readers)))
            receive_need(&receiver, &exchange->needs.items[n], n);
    return receiver.messages;
}

/* The cuts whose blocks may receive from `own`, itself included. A rule's source is as near. */
static int_list_t cuts_around(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                              int axis, range_t own)
{
    const layout_t *layout = &plan->layout;
    int size = layout->grid->size[axis], reach = 0;
    FOR_EACH (need, exchange->needs)
        reach = max_int(reach, need->depth[axis]);
    range_t around = range_make(own.begin - reach, own.end + reach, 1);
    if (range_count(around) >= size || plan->patches ||
        (exchange->spread && is_spread_along(plan, exchange->spread, axis)))
        around = range_make(0, size, 1);
    else if (!layout->grid->periodic[axis])
        around = range_intersect(around, range_make(0, size, 1));

    int_list_t cuts = {0};
    for (int index = around.begin; index < around.end;) {
        int cut = layout_cut_at(layout, axis, wrap_index(index, size));
        if (!cuts.count || cut != cuts.items[0])
            LIST_PUSH(arena, cuts, cut);
        index += layout_cut(layout, axis, cut).end - wrap_index(index, size);
    }
    return cuts;
}

message_list_t exchange_of_rank(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                int rank)
{
    const layout_t *layout = &plan->layout;
    message_list_t messages = {0};
    box_t share = layout_rank_box(layout, rank);
    if (region_is_empty(share))
        return messages;
    int_list_t columns = cuts_around(arena, plan, exchange, AXIS_I, share.along[AXIS_I]);
    int_list_t rows = cuts_around(arena, plan, exchange, AXIS_J, share.along[AXIS_J]);
    FOR_EACH (row, rows) {
        FOR_EACH (column, columns) {
            int block = layout_block(layout, *column, *row);
            message_list_t incoming = exchange_incoming(arena, plan, exchange, block);
            FOR_EACH (message, incoming)
                if (layout_rank_of(layout, block) == rank ||
                    (message->from != NO_SOURCE && layout_rank_of(layout, message->from) == rank))
                    LIST_PUSH(arena, messages, *message);
        }
    }
    return messages;
}
