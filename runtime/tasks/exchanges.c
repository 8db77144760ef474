#include "runtime/tasks/exchanges.h"
#include "explain/fold.h"

#include <string.h>

#include "halo/mesh_halos.h"
#include "runtime/gpu/cuda_aware_mpi.h"
#include "runtime/machine/environment.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/packing.h"
#include "runtime/tasks/recorder.h"

/* A message has two buffers, used in turn, so that a block may be one exchange ahead of the next.
 */
typedef struct channel {
    starpu_data_handle_t buffers[2];
    int64_t tag; /* of the first buffer */
    int to_rank, from_rank;
} channel_t;

enum { TAGS_PER_PAIR = 4 }; /* of blocks: two buffers in each direction */

/* In bytes for each block. Copying fewer saves less time than the task that it takes. */
static const double LEAST_COPIED = 65536;

typedef struct route {
    exchange_t exchange;
    codelet_t *pack, *unpack;
    LIST(shipment_t) copies;
    shipment_t *packs, *unpacks; /* for each block */
    split_t *splits;             /* for each block; NULL if none has an interior */
    shipment_t *early_unpacks;   /* of a block with an interior: what comes from this rank */
    LIST(const channel_t *) channels;
    int turn;
} route_t;

typedef LIST(route_t *) route_list_t;

typedef enum { COPY_AUTO, COPY_DIRECT, COPY_PACKED } copying_t;

typedef struct exchanges {
    route_list_t *routes; /* for each node; what is stale there depends on what came before */
    need_list_t stale;
    overlap_t overlap;
    copying_t copying;
    bool direct; /* messages between ranks have no home in main memory */
    const route_t *unfinished;
} exchanges_t;

typedef enum { RECEIVE_AUTO, RECEIVE_DIRECT, RECEIVE_PINNED } receive_t;

/* Collective. With a CUDA-aware MPI, StarPU sends a buffer from the GPU that packed it. It receives
 * into the buffer's home, or if there is none, on the GPU that unpacked it last. But a message that
 * comes before its receive is posted would be put there with memcpy, so buffers without a home are
 * sent synchronously, and all ranks must choose alike. */
static bool receives_directly(const tasks_t *tasks, int choice)
{
    bool suits = tasks->on_gpu && tasks->gpu.kind == GPU_CUDA && tasks->context->rank_count > 1;
    int direct = choice == RECEIVE_AUTO ? suits && gpu_direct_is_on() : choice == RECEIVE_DIRECT;
    MPI_Allreduce(MPI_IN_PLACE, &direct, 1, MPI_INT, MPI_MIN, tasks->context->ranks);
    return direct;
}

bool exchanges_create(tasks_t *tasks)
{
    static const char *const words[] = {
        [OVERLAP_AUTO] = "auto", [OVERLAP_ALWAYS] = "always", [OVERLAP_NEVER] = "never", NULL};
    static const char *const places[] = {
        [RECEIVE_AUTO] = "auto", [RECEIVE_DIRECT] = "direct", [RECEIVE_PINNED] = "pinned", NULL};
    static const char *const ways[] = {
        [COPY_AUTO] = "auto", [COPY_DIRECT] = "direct", [COPY_PACKED] = "packed", NULL};
    int copying = switch_read("SUNDOG_COPY", ways);
    int overlap = switch_read("SUNDOG_OVERLAP", words);
    int receive = switch_read("SUNDOG_RECEIVE", places);
    tasks->exchanges = ARENA_NEW(&tasks->arena, exchanges_t, 1);
    tasks->exchanges->overlap = (overlap_t)overlap;
    tasks->exchanges->direct = receives_directly(tasks, receive);
    tasks->exchanges->routes =
        ARENA_NEW(&tasks->arena, route_list_t, tasks->plan.graph->nodes.count);
    bool may_copy = !tasks->on_gpu && !tasks->plan.patches && tasks->blocks.count > 1;
    tasks->exchanges->copying = may_copy ? (copying_t)copying : COPY_PACKED;
    FOR_EACH (block, tasks->blocks)
        if (tasks->exchanges->copying != COPY_PACKED)
            block->halos = guard_create(tasks);
    return overlap >= 0 && receive >= 0 && copying >= 0;
}

/* ---- Routes ---- */

static int port_of(tasks_t *tasks, shipment_t *shipment, port_t wanted)
{
    FOR_EACH (port, shipment->ports) {
        if (port->block == wanted.block && port->field == wanted.field &&
            port->channel == wanted.channel) {
            port->mode |= wanted.mode;
            return (int)(port - shipment->ports.items);
        }
    }
    LIST_PUSH(&tasks->arena, shipment->ports, wanted);
    return shipment->ports.count - 1;
}

static void add_leg(tasks_t *tasks, shipment_t *shipment, const parcel_t *parcel,
                    const port_t *from, port_t to)
{
    leg_t leg = {parcel, from ? port_of(tasks, shipment, *from) : NOWHERE, NOWHERE, 0};
    leg.to = port_of(tasks, shipment, to);
    LIST_PUSH(&tasks->arena, shipment->legs, leg);
    shipment->bytes += 2 * (double)parcel_bytes(&tasks->plan, parcel);
    shipment->lines += parcel_bytes(&tasks->plan, parcel) / LINE_BYTES +
                       (int64_t)range_count(parcel->points.along[AXIS_J]) *
                           range_count(parcel->points.along[AXIS_K]);
}

/* The place of a block among this rank's, or NOWHERE. */
static int find_block(const tasks_t *tasks, int number)
{
    FOR_EACH (block, tasks->blocks)
        if (block->number == number)
            return (int)(block - tasks->blocks.items);
    return NOWHERE;
}

static port_t array_port(const tasks_t *tasks, int place, int field,
                         enum starpu_data_access_mode mode)
{
    return (port_t){place == NOWHERE ? NULL : &tasks->blocks.items[place], field, NULL, mode};
}

static const channel_t *open_channel(tasks_t *tasks, route_t *route, const message_t *message,
                                     int64_t first_tag)
{
    const layout_t *layout = &tasks->plan.layout;
    int64_t per_rank = layout_blocks_per_rank(layout);
    channel_t *channel = ARENA_NEW(&tasks->arena, channel_t, 1);
    channel->from_rank = layout_rank_of(layout, message->from);
    channel->to_rank = layout_rank_of(layout, message->to);

    /* StarPU confuses a synchronous send with a receive that has the same peer and tag. */
    int64_t pair = message->from % per_rank * per_rank + message->to % per_rank;
    channel->tag = first_tag + TAGS_PER_PAIR * pair + (message->from < message->to ? 2 : 0);
    bool pinned = channel->from_rank != channel->to_rank && !tasks->exchanges->direct;
    for (int turn = 0; turn < 2; turn++)
        channel->buffers[turn] = buffer_create(tasks, message->bytes, pinned);
    LIST_PUSH(&tasks->arena, route->channels, channel);
    return channel;
}

static void add_message(tasks_t *tasks, route_t *route, const message_t *message, int64_t first_tag)
{
    bool travels = message->from != NO_SOURCE && message->from != message->to;
    const channel_t *channel = travels ? open_channel(tasks, route, message, first_tag) : NULL;
    int sender = find_block(tasks, message->from), receiver = find_block(tasks, message->to);
    bool early = receiver != NOWHERE && route->splits &&
                 !region_is_empty(route->splits[receiver].interior) &&
                 !message_crosses(&tasks->plan.layout, message);
    shipment_t *unpacks = early ? route->early_unpacks : route->unpacks;
    FOR_EACH (parcel, message->parcels) {
        port_t source = array_port(tasks, sender, parcel->source_field, STARPU_R),
               arrival = {.channel = channel, .mode = STARPU_R};
        if (travels && sender != NOWHERE)
            add_leg(tasks, &route->packs[sender], parcel, &source,
                    (port_t){.channel = channel, .mode = STARPU_W});
        if (receiver != NOWHERE)
            add_leg(tasks, &unpacks[receiver], parcel,
                    travels                      ? &arrival
                    : message->from == NO_SOURCE ? NULL
                                                 : &source,
                    array_port(tasks, receiver, parcel->field, STARPU_RW));
    }
}

/* Fills halos straight from the arrays of a block of this rank. If these calls wrote their arrays
 * as far as StarPU knows, each would wait for its neighbours'. They write no point that those read,
 * so they declare only reads, and the guard of the block's halos keeps its own tasks in order. */
static void add_copy(tasks_t *tasks, route_t *route, const message_t *message)
{
    int sender = find_block(tasks, message->from), receiver = find_block(tasks, message->to);
    shipment_t copy = {.block = &tasks->blocks.items[receiver]};
    FOR_EACH (parcel, message->parcels) {
        port_t source = array_port(tasks, sender, parcel->source_field, STARPU_R);
        add_leg(tasks, &copy, parcel, message->from == NO_SOURCE ? NULL : &source,
                array_port(tasks, receiver, parcel->field, STARPU_R));
    }
    LIST_PUSH(&tasks->arena, route->copies, copy);
}

static bool pays_to_copy(const tasks_t *tasks, const message_list_t *messages)
{
    double bytes = 0;
    FOR_EACH (message, *messages)
        if (message->from != message->to && !message_crosses(&tasks->plan.layout, message))
            bytes += (double)message->bytes;
    copying_t copying = tasks->exchanges->copying;
    return copying == COPY_DIRECT ||
           (copying == COPY_AUTO && bytes >= LEAST_COPIED * tasks->blocks.count);
}

static void list_elements(tasks_t *tasks, shipment_t *shipment, const block_t *block)
{
    FOR_EACH (leg, shipment->legs) {
        leg->first_listed = shipment->listed.count;
        mesh_halos_list(&tasks->arena, &tasks->plan, leg->parcel, block->number, &shipment->listed);
    }
    if (shipment->listed.count)
        shipment->list = buffer_of_numbers(tasks, &shipment->listed);
}

static split_t *find_splits(tasks_t *tasks, const node_t *node, const exchange_t *exchange)
{
    if (tasks->context->rank_count == 1)
        return NULL;
    split_t *splits = ARENA_NEW(&tasks->arena, split_t, tasks->blocks.count);
    bool any = false;
    for (int n = 0; n < tasks->blocks.count; n++) {
        splits[n] = overlap_split(&tasks->plan, node, exchange, tasks->blocks.items[n].number,
                                  tasks->exchanges->overlap);
        any |= !region_is_empty(splits[n].interior);
    }
    return any ? splits : NULL;
}

static shipment_t *shipments_for_blocks(tasks_t *tasks)
{
    shipment_t *shipments = ARENA_NEW(&tasks->arena, shipment_t, tasks->blocks.count);
    for (int n = 0; n < tasks->blocks.count; n++)
        shipments[n].block = &tasks->blocks.items[n];
    return shipments;
}

static route_t *make_route(tasks_t *tasks, const node_t *node, exchange_t exchange)
{
    arena_t *arena = &tasks->arena;
    route_t *route = ARENA_NEW(arena, route_t, 1);
    route->exchange.spread = exchange.spread;
    FOR_EACH (need, exchange.needs)
        LIST_PUSH(arena, route->exchange.needs, *need);
    const char *name = exchange_name(arena, &tasks->plan, &exchange);
    work_function_t *cpu = tasks->plan.patches ? ship_listed : ship_on_cpu;
    work_function_t *gpu = tasks->plan.patches ? ship_listed : ship_on_gpu;
    route->pack = codelet_create(tasks, arena_format(arena, "pack %s", name), cpu, gpu);
    route->unpack = codelet_create(tasks, arena_format(arena, "unpack %s", name), cpu, gpu);
    route->pack->urgent = true;
    route->packs = shipments_for_blocks(tasks);
    route->unpacks = shipments_for_blocks(tasks);
    route->early_unpacks = shipments_for_blocks(tasks);
    route->splits = find_splits(tasks, node, &exchange);

    int64_t per_rank = layout_blocks_per_rank(&tasks->plan.layout);
    int64_t first_tag = workers_reserve_tags(tasks->workers, TAGS_PER_PAIR * per_rank * per_rank);
    message_list_t messages =
        exchange_of_rank(arena, &tasks->plan, &exchange, tasks->context->rank);
    bool copies = !exchange.spread && pays_to_copy(tasks, &messages);
    FOR_EACH (message, messages) {
        if (copies && !message_crosses(&tasks->plan.layout, message))
            add_copy(tasks, route, message);
        else
            add_message(tasks, route, message, first_tag);
    }
    for (int n = 0; tasks->plan.patches && n < tasks->blocks.count; n++) {
        list_elements(tasks, &route->packs[n], &tasks->blocks.items[n]);
        list_elements(tasks, &route->unpacks[n], &tasks->blocks.items[n]);
    }
    return route;
}

static route_t *find_route(tasks_t *tasks, const node_t *node, exchange_t exchange)
{
    route_list_t *routes = &tasks->exchanges->routes[node->number];
    FOR_EACH (route, *routes) {
        const exchange_t *known = &(*route)->exchange;
        if (known->spread == exchange.spread && known->needs.count == exchange.needs.count &&
            (!exchange.needs.items || memcmp(known->needs.items, exchange.needs.items,
                                             sizeof(need_t) * (size_t)exchange.needs.count) == 0))
            return *route;
    }
    LIST_PUSH(&tasks->arena, *routes, make_route(tasks, node, exchange));
    return routes->items[routes->count - 1];
}

/* ---- Submitting ---- */

static void submit_shipment(tasks_t *tasks, codelet_t *codelet, const shipment_t *shipment,
                            int turn)
{
    block_t *block = shipment->block;
    task_call(tasks, block, codelet, shipment, shipment->bytes);
    FOR_EACH (port, shipment->ports)
        task_use(tasks, block,
                 port->channel ? port->channel->buffers[turn]
                               : *array_of(tasks, port->block, port->field),
                 port->mode);
    if (shipment->list)
        task_use(tasks, block, shipment->list, STARPU_R);
}

static void submit_shipments(tasks_t *tasks, codelet_t *codelet, const shipment_t *shipments,
                             int turn)
{
    for (int n = 0; n < tasks->blocks.count; n++)
        if (shipments[n].legs.count)
            submit_shipment(tasks, codelet, &shipments[n], turn);
}

static void submit_copies(tasks_t *tasks, const route_t *route)
{
    if (!route->copies.count)
        return;
    task_flush(tasks);
    FOR_EACH (copy, route->copies) {
        submit_shipment(tasks, route->unpack, copy, 0);
        task_guard(tasks, copy->block, copy->block->halos, STARPU_RW);
    }
    task_flush(tasks);
}

static const split_t *submit_route(tasks_t *tasks, route_t *route)
{
    const sundog_context *context = tasks->context;
    int turn = route->turn ^= 1;
    submit_shipments(tasks, route->pack, route->packs, turn);
    if (route->channels.count)
        task_flush(tasks);
    FOR_EACH (item, route->channels) {
        const channel_t *channel = *item;
        if (channel->from_rank != context->rank)
            recorded_receive(tasks, channel->buffers[turn], channel->from_rank,
                             channel->tag + turn);
        if (channel->to_rank != context->rank)
            recorded_send(tasks, channel->buffers[turn], channel->to_rank, channel->tag + turn);
    }
    submit_copies(tasks, route);
    submit_shipments(tasks, route->unpack, route->splits ? route->early_unpacks : route->unpacks,
                     turn);
    tasks->exchanges->unfinished = route;
    return route->splits;
}

void exchanges_finish(tasks_t *tasks)
{
    const route_t *route = tasks->exchanges->unfinished;
    task_flush(tasks); /* or the interiors would wait with what follows */
    submit_shipments(tasks, route->unpack, route->unpacks, route->turn);
}

const split_t *exchanges_submit_halos(tasks_t *tasks, const node_t *node)
{
    need_list_t *stale = &tasks->exchanges->stale;
    freshness_before(&tasks->freshness, node, &tasks->arena, stale);
    return stale->count
               ? submit_route(tasks, find_route(tasks, node, (exchange_t){.needs = *stale}))
               : NULL;
}

void exchanges_submit_spread(tasks_t *tasks, const node_t *node)
{
    submit_route(tasks, find_route(tasks, node, (exchange_t){.spread = node->statement}));
}
