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

typedef struct exchange_plan {
    exchange_t exchange;
    codelet_t *pack, *unpack;
    LIST(pack_call_t) copies;
    pack_call_t *packs, *unpacks; /* for each block */
    split_t *splits;              /* for each block; NULL if none has an interior */
    pack_call_t *early_unpacks;   /* of a block with an interior: what comes from this rank */
    LIST(const channel_t *) channels;
    int turn;
} exchange_plan_t;

typedef LIST(exchange_plan_t *) exchange_plan_list_t;

typedef enum { COPY_AUTO, COPY_DIRECT, COPY_PACKED } copying_t;

typedef struct exchanges {
    exchange_plan_list_t
        *exchange_plans; /* for each node; what is stale there depends on what came before */
    requirement_list_t stale;
    overlap_t overlap;
    copying_t copying;
    bool direct; /* messages between ranks have no home in main memory */
    const exchange_plan_t *unfinished;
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
    int copying = environment_choice("SUNDOG_COPY", ways);
    int overlap = environment_choice("SUNDOG_OVERLAP", words);
    int receive = environment_choice("SUNDOG_RECEIVE", places);
    tasks->exchanges = ARENA_NEW(&tasks->arena, exchanges_t, 1);
    tasks->exchanges->overlap = (overlap_t)overlap;
    tasks->exchanges->direct = receives_directly(tasks, receive);
    tasks->exchanges->exchange_plans =
        ARENA_NEW(&tasks->arena, exchange_plan_list_t, tasks->plan.graph->nodes.count);
    bool may_copy = !tasks->on_gpu && !tasks->plan.mesh_blocks && tasks->blocks.count > 1;
    tasks->exchanges->copying = may_copy ? (copying_t)copying : COPY_PACKED;
    FOR_EACH (block, tasks->blocks)
        if (tasks->exchanges->copying != COPY_PACKED)
            block->halos = guard_create(tasks);
    return overlap >= 0 && receive >= 0 && copying >= 0;
}

/* ---- Routes ---- */

static int buffer_number(tasks_t *tasks, pack_call_t *pack_call, pack_buffer_t wanted)
{
    FOR_EACH (argument, pack_call->buffers) {
        if (argument->block == wanted.block && argument->field == wanted.field &&
            argument->channel == wanted.channel) {
            argument->mode |= wanted.mode;
            return (int)(argument - pack_call->buffers.items);
        }
    }
    LIST_PUSH(&tasks->arena, pack_call->buffers, wanted);
    return pack_call->buffers.count - 1;
}

static void add_pack_copy(tasks_t *tasks, pack_call_t *pack_call, const segment_t *segment,
                          const pack_buffer_t *from, pack_buffer_t to)
{
    pack_copy_t item = {segment, from ? buffer_number(tasks, pack_call, *from) : NOWHERE, NOWHERE,
                        0};
    item.to = buffer_number(tasks, pack_call, to);
    LIST_PUSH(&tasks->arena, pack_call->copies, item);
    pack_call->bytes += 2 * (double)segment_bytes(&tasks->plan, segment);
    pack_call->lines += segment_bytes(&tasks->plan, segment) / LINE_BYTES +
                        (int64_t)range_count(segment->points.along[AXIS_J]) *
                            range_count(segment->points.along[AXIS_K]);
}

/* The place of a block among this rank's, or NOWHERE. */
static int find_block(const tasks_t *tasks, int number)
{
    FOR_EACH (block, tasks->blocks)
        if (block->number == number)
            return (int)(block - tasks->blocks.items);
    return NOWHERE;
}

static pack_buffer_t array_port(const tasks_t *tasks, int place, int field,
                                enum starpu_data_access_mode mode)
{
    return (pack_buffer_t){place == NOWHERE ? NULL : &tasks->blocks.items[place], field, NULL,
                           mode};
}

static const channel_t *open_channel(tasks_t *tasks, exchange_plan_t *exchange_plan,
                                     const message_t *message, int64_t first_tag)
{
    const decomposition_t *decomp = &tasks->plan.decomp;
    int64_t per_rank = decomp_blocks_per_rank(decomp);
    channel_t *channel = ARENA_NEW(&tasks->arena, channel_t, 1);
    channel->from_rank = decomp_rank_of(decomp, message->from);
    channel->to_rank = decomp_rank_of(decomp, message->to);

    /* StarPU confuses a synchronous send with a receive that has the same peer and tag. */
    int64_t pair = message->from % per_rank * per_rank + message->to % per_rank;
    channel->tag = first_tag + TAGS_PER_PAIR * pair + (message->from < message->to ? 2 : 0);
    bool pinned = channel->from_rank != channel->to_rank && !tasks->exchanges->direct;
    for (int turn = 0; turn < 2; turn++)
        channel->buffers[turn] = buffer_create(tasks, message->bytes, pinned);
    LIST_PUSH(&tasks->arena, exchange_plan->channels, channel);
    return channel;
}

static void add_message(tasks_t *tasks, exchange_plan_t *exchange_plan, const message_t *message,
                        int64_t first_tag)
{
    bool travels = message->from != NO_SOURCE && message->from != message->to;
    const channel_t *channel =
        travels ? open_channel(tasks, exchange_plan, message, first_tag) : NULL;
    int sender = find_block(tasks, message->from), receiver = find_block(tasks, message->to);
    bool early = receiver != NOWHERE && exchange_plan->splits &&
                 !region_is_empty(exchange_plan->splits[receiver].interior) &&
                 !message_crosses(&tasks->plan.decomp, message);
    pack_call_t *unpacks = early ? exchange_plan->early_unpacks : exchange_plan->unpacks;
    FOR_EACH (segment, message->segments) {
        pack_buffer_t source = array_port(tasks, sender, segment->source_field, STARPU_R),
                      arrival = {.channel = channel, .mode = STARPU_R};
        if (travels && sender != NOWHERE)
            add_pack_copy(tasks, &exchange_plan->packs[sender], segment, &source,
                          (pack_buffer_t){.channel = channel, .mode = STARPU_W});
        if (receiver != NOWHERE)
            add_pack_copy(tasks, &unpacks[receiver], segment,
                          travels                      ? &arrival
                          : message->from == NO_SOURCE ? NULL
                                                       : &source,
                          array_port(tasks, receiver, segment->field, STARPU_RW));
    }
}

/* Fills halos straight from the arrays of a block of this rank. If these calls wrote their arrays
 * as far as StarPU knows, each would wait for its neighbours'. They write no point that those read,
 * so they declare only reads, and the guard of the block's halos keeps its own tasks in order. */
static void add_copy(tasks_t *tasks, exchange_plan_t *exchange_plan, const message_t *message)
{
    int sender = find_block(tasks, message->from), receiver = find_block(tasks, message->to);
    pack_call_t copy = {.block = &tasks->blocks.items[receiver]};
    FOR_EACH (segment, message->segments) {
        pack_buffer_t source = array_port(tasks, sender, segment->source_field, STARPU_R);
        add_pack_copy(tasks, &copy, segment, message->from == NO_SOURCE ? NULL : &source,
                      array_port(tasks, receiver, segment->field, STARPU_R));
    }
    LIST_PUSH(&tasks->arena, exchange_plan->copies, copy);
}

static bool pays_to_copy(const tasks_t *tasks, const message_list_t *messages)
{
    double bytes = 0;
    FOR_EACH (message, *messages)
        if (message->from != message->to && !message_crosses(&tasks->plan.decomp, message))
            bytes += (double)message->bytes;
    copying_t copying = tasks->exchanges->copying;
    return copying == COPY_DIRECT ||
           (copying == COPY_AUTO && bytes >= LEAST_COPIED * tasks->blocks.count);
}

static void list_elements(tasks_t *tasks, pack_call_t *pack_call, const block_t *block)
{
    FOR_EACH (item, pack_call->copies) {
        item->first_listed = pack_call->listed.count;
        mesh_halos_list(&tasks->arena, &tasks->plan, item->segment, block->number,
                        &pack_call->listed);
    }
    if (pack_call->listed.count)
        pack_call->list = buffer_of_numbers(tasks, &pack_call->listed);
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

static pack_call_t *pack_calls_for_blocks(tasks_t *tasks)
{
    pack_call_t *pack_calls = ARENA_NEW(&tasks->arena, pack_call_t, tasks->blocks.count);
    for (int n = 0; n < tasks->blocks.count; n++)
        pack_calls[n].block = &tasks->blocks.items[n];
    return pack_calls;
}

static exchange_plan_t *make_exchange_plan(tasks_t *tasks, const node_t *node, exchange_t exchange)
{
    arena_t *arena = &tasks->arena;
    exchange_plan_t *exchange_plan = ARENA_NEW(arena, exchange_plan_t, 1);
    exchange_plan->exchange.spread = exchange.spread;
    FOR_EACH (required, exchange.requirements)
        LIST_PUSH(arena, exchange_plan->exchange.requirements, *required);
    const char *name = exchange_name(arena, &tasks->plan, &exchange);
    work_function_t *cpu = tasks->plan.mesh_blocks ? pack_call_listed : pack_call_on_cpu;
    work_function_t *gpu = tasks->plan.mesh_blocks ? pack_call_listed : pack_call_on_gpu;
    exchange_plan->pack = codelet_create(tasks, arena_format(arena, "pack %s", name), cpu, gpu);
    exchange_plan->unpack = codelet_create(tasks, arena_format(arena, "unpack %s", name), cpu, gpu);
    exchange_plan->pack->urgent = true;
    exchange_plan->packs = pack_calls_for_blocks(tasks);
    exchange_plan->unpacks = pack_calls_for_blocks(tasks);
    exchange_plan->early_unpacks = pack_calls_for_blocks(tasks);
    exchange_plan->splits = find_splits(tasks, node, &exchange);

    int64_t per_rank = decomp_blocks_per_rank(&tasks->plan.decomp);
    int64_t first_tag = workers_reserve_tags(tasks->workers, TAGS_PER_PAIR * per_rank * per_rank);
    message_list_t messages =
        exchange_of_rank(arena, &tasks->plan, &exchange, tasks->context->rank);
    bool copies = !exchange.spread && pays_to_copy(tasks, &messages);
    FOR_EACH (message, messages) {
        if (copies && !message_crosses(&tasks->plan.decomp, message))
            add_copy(tasks, exchange_plan, message);
        else
            add_message(tasks, exchange_plan, message, first_tag);
    }
    for (int n = 0; tasks->plan.mesh_blocks && n < tasks->blocks.count; n++) {
        list_elements(tasks, &exchange_plan->packs[n], &tasks->blocks.items[n]);
        list_elements(tasks, &exchange_plan->unpacks[n], &tasks->blocks.items[n]);
    }
    return exchange_plan;
}

static exchange_plan_t *find_exchange_plan(tasks_t *tasks, const node_t *node, exchange_t exchange)
{
    exchange_plan_list_t *exchange_plans = &tasks->exchanges->exchange_plans[node->number];
    FOR_EACH (exchange_plan, *exchange_plans) {
        const exchange_t *known = &(*exchange_plan)->exchange;
        if (known->spread == exchange.spread &&
            known->requirements.count == exchange.requirements.count &&
            (!exchange.requirements.items ||
             memcmp(known->requirements.items, exchange.requirements.items,
                    sizeof(requirement_t) * (size_t)exchange.requirements.count) == 0))
            return *exchange_plan;
    }
    LIST_PUSH(&tasks->arena, *exchange_plans, make_exchange_plan(tasks, node, exchange));
    return exchange_plans->items[exchange_plans->count - 1];
}

/* ---- Submitting ---- */

static void submit_pack_call(tasks_t *tasks, codelet_t *codelet, const pack_call_t *pack_call,
                             int turn)
{
    block_t *block = pack_call->block;
    batch_call(tasks, block, codelet, pack_call, pack_call->bytes);
    FOR_EACH (argument, pack_call->buffers)
        batch_use(tasks, block,
                  argument->channel ? argument->channel->buffers[turn]
                                    : *array_of(tasks, argument->block, argument->field),
                  argument->mode);
    if (pack_call->list)
        batch_use(tasks, block, pack_call->list, STARPU_R);
}

static void submit_pack_calls(tasks_t *tasks, codelet_t *codelet, const pack_call_t *pack_calls,
                              int turn)
{
    for (int n = 0; n < tasks->blocks.count; n++)
        if (pack_calls[n].copies.count)
            submit_pack_call(tasks, codelet, &pack_calls[n], turn);
}

static void submit_copies(tasks_t *tasks, const exchange_plan_t *exchange_plan)
{
    if (!exchange_plan->copies.count)
        return;
    batch_flush(tasks);
    FOR_EACH (copy, exchange_plan->copies) {
        submit_pack_call(tasks, exchange_plan->unpack, copy, 0);
        batch_guard(tasks, copy->block, copy->block->halos, STARPU_RW);
    }
    batch_flush(tasks);
}

static const split_t *submit_exchange_plan(tasks_t *tasks, exchange_plan_t *exchange_plan)
{
    const sundog_context *context = tasks->context;
    int turn = exchange_plan->turn ^= 1;
    submit_pack_calls(tasks, exchange_plan->pack, exchange_plan->packs, turn);
    if (exchange_plan->channels.count)
        batch_flush(tasks);
    FOR_EACH (item, exchange_plan->channels) {
        const channel_t *channel = *item;
        if (channel->from_rank != context->rank)
            recorded_receive(tasks, channel->buffers[turn], channel->from_rank,
                             channel->tag + turn);
        if (channel->to_rank != context->rank)
            recorded_send(tasks, channel->buffers[turn], channel->to_rank, channel->tag + turn);
    }
    submit_copies(tasks, exchange_plan);
    submit_pack_calls(tasks, exchange_plan->unpack,
                      exchange_plan->splits ? exchange_plan->early_unpacks : exchange_plan->unpacks,
                      turn);
    tasks->exchanges->unfinished = exchange_plan;
    return exchange_plan->splits;
}

void exchanges_finish(tasks_t *tasks)
{
    const exchange_plan_t *exchange_plan = tasks->exchanges->unfinished;
    batch_flush(tasks); /* or the interiors would wait with what follows */
    submit_pack_calls(tasks, exchange_plan->unpack, exchange_plan->unpacks, exchange_plan->turn);
}

const split_t *exchanges_submit_halos(tasks_t *tasks, const node_t *node)
{
    requirement_list_t *stale = &tasks->exchanges->stale;
    freshness_before(&tasks->freshness, node, &tasks->arena, stale);
    return stale->count
               ? submit_exchange_plan(
                     tasks, find_exchange_plan(tasks, node, (exchange_t){.requirements = *stale}))
               : NULL;
}

void exchanges_submit_spread(tasks_t *tasks, const node_t *node)
{
    submit_exchange_plan(tasks,
                         find_exchange_plan(tasks, node, (exchange_t){.spread = node->statement}));
}
