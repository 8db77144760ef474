#include "runtime/tasks/exchanges.h"

#include <string.h>

#include "explain/fold.h"
#include "runtime/gpu/cuda_aware_mpi.h"
#include "runtime/machine/environment.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/constant_halos.h"
#include "runtime/tasks/lines.h"
#include "runtime/tasks/messages.h"
#include "runtime/tasks/packing.h"

/* A message has two buffers, used in turn, so a block may be one exchange ahead of the next. */
typedef struct channel {
    starpu_data_handle_t buffers[2];
    int64_t tag; /* of the first buffer */
    int to_rank, from_rank;
} channel_t;

enum { TAGS_PER_PAIR = 4 }; /* of blocks: two buffers in each direction */

/* In bytes for each block. Copying fewer saves less time than the task that it takes. */
static const double LEAST_COPIED = 65536;

/* All that this rank does in one exchange. It is made once, and submitted many times. */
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
    exchange_plan_list_t *of_node; /* several, as what is stale depends on what came before */
    line_reduction_t **reductions; /* for each node, or NULL */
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
    tasks->in_order =
        messages_go_in_order(tasks, overlap == OVERLAP_AUTO && receive == RECEIVE_AUTO);
    tasks->exchanges->direct = receives_directly(tasks, receive);
    tasks->exchanges->of_node =
        ARENA_NEW(&tasks->arena, exchange_plan_list_t, tasks->plan.graph->nodes.count);
    tasks->exchanges->reductions =
        ARENA_NEW(&tasks->arena, line_reduction_t *, tasks->plan.graph->nodes.count);
    bool may_copy =
        !tasks->on_gpu && !tasks->plan.decomp->domain->indirect && tasks->blocks.count > 1;
    tasks->exchanges->copying = may_copy ? (copying_t)copying : COPY_PACKED;
    FOR_EACH (block, tasks->blocks)
        if (tasks->exchanges->copying != COPY_PACKED)
            block->halos = guard_create(tasks);
    return overlap >= 0 && receive >= 0 && copying >= 0;
}

/* ---- Exchange plans ---- */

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
    pack_copy_t copy = {segment, from ? buffer_number(tasks, pack_call, *from) : NOWHERE,
                        .first_listed = pack_call->listed.count};
    copy.to = buffer_number(tasks, pack_call, to);
    LIST_PUSH(&tasks->arena, pack_call->copies, copy);
    if (segment->listed)
        tasks->plan.decomp->functions->list_indices(&tasks->arena, &tasks->plan, segment,
                                                    pack_call->block->number, &pack_call->listed);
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

static pack_buffer_t array_buffer(const tasks_t *tasks, int place, int field,
                                  enum starpu_data_access_mode mode)
{
    return (pack_buffer_t){place == NOWHERE ? NULL : &tasks->blocks.items[place], field, NULL,
                           mode};
}

static const channel_t *open_channel(tasks_t *tasks, exchange_plan_t *plan,
                                     const message_t *message, int64_t first_tag)
{
    const decomposition_t *decomp = tasks->plan.decomp;
    int64_t per_rank = decomp->blocks_per_rank;
    channel_t *channel = ARENA_NEW(&tasks->arena, channel_t, 1);
    channel->from_rank = decomp_rank_of(decomp, message->from);
    channel->to_rank = decomp_rank_of(decomp, message->to);

    /* StarPU confuses a synchronous send with a receive that has the same peer and tag. */
    int64_t pair = message->from % per_rank * per_rank + message->to % per_rank;
    channel->tag = first_tag + TAGS_PER_PAIR * pair + (message->from < message->to ? 2 : 0);
    bool pinned = channel->from_rank != channel->to_rank && !tasks->exchanges->direct;
    for (int turn = 0; turn < 2; turn++)
        channel->buffers[turn] = buffer_of_plan(tasks, message->bytes, pinned);
    LIST_PUSH(&tasks->arena, plan->channels, channel);
    return channel;
}

static void add_message(tasks_t *tasks, exchange_plan_t *plan, const message_t *message,
                        int64_t first_tag)
{
    bool travels = message->from != NO_SOURCE && message->from != message->to;
    const channel_t *channel = travels ? open_channel(tasks, plan, message, first_tag) : NULL;
    int sender = find_block(tasks, message->from), receiver = find_block(tasks, message->to);
    bool early = receiver != NOWHERE && plan->splits &&
                 !region_is_empty(plan->splits[receiver].interior) &&
                 !message_crosses_ranks(&tasks->plan, message);
    pack_call_t *unpacks = early ? plan->early_unpacks : plan->unpacks;
    FOR_EACH (segment, message->segments) {
        pack_buffer_t source = array_buffer(tasks, sender, segment->source_field, STARPU_R),
                      arrival = {.channel = channel, .mode = STARPU_R};
        if (travels && sender != NOWHERE)
            add_pack_copy(tasks, &plan->packs[sender], segment, &source,
                          (pack_buffer_t){.channel = channel, .mode = STARPU_W});
        if (receiver != NOWHERE)
            add_pack_copy(tasks, &unpacks[receiver], segment,
                          travels                      ? &arrival
                          : message->from == NO_SOURCE ? NULL
                                                       : &source,
                          array_buffer(tasks, receiver, segment->field, STARPU_RW));
    }
}

/* Fills halos straight from the arrays of a block of this rank. If these calls wrote their arrays
 * as far as StarPU knows, each would wait for its neighbours'. They write no point that those read,
 * so they declare only reads, and the guard of the block's halos keeps its own tasks in order. */
static void add_copy(tasks_t *tasks, exchange_plan_t *plan, const message_t *message)
{
    int sender = find_block(tasks, message->from), receiver = find_block(tasks, message->to);
    pack_call_t copy = {.block = &tasks->blocks.items[receiver]};
    FOR_EACH (segment, message->segments) {
        pack_buffer_t source = array_buffer(tasks, sender, segment->source_field, STARPU_R);
        add_pack_copy(tasks, &copy, segment, message->from == NO_SOURCE ? NULL : &source,
                      array_buffer(tasks, receiver, segment->field, STARPU_R));
    }
    LIST_PUSH(&tasks->arena, plan->copies, copy);
}

static bool pays_to_copy(const tasks_t *tasks, const message_list_t *messages)
{
    double bytes = 0;
    FOR_EACH (message, *messages)
        if (message->from != message->to && !message_crosses_ranks(&tasks->plan, message))
            bytes += (double)message->bytes;
    copying_t copying = tasks->exchanges->copying;
    return copying == COPY_DIRECT ||
           (copying == COPY_AUTO && bytes >= LEAST_COPIED * tasks->blocks.count);
}

static split_t *find_splits(tasks_t *tasks, const node_t *node, const exchange_t *exchange)
{
    if (tasks->context->rank_count == 1 || tasks->in_order)
        return NULL;
    split_t *splits = ARENA_NEW(&tasks->arena, split_t, tasks->blocks.count);
    bool any = false;
    for (int n = 0; n < tasks->blocks.count; n++) {
        splits[n] = plan_split(&tasks->plan, node, exchange, tasks->blocks.items[n].number,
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
    exchange_plan_t *plan = ARENA_NEW(arena, exchange_plan_t, 1);
    plan->exchange.spread = exchange.spread;
    FOR_EACH (requirement, exchange.requirements)
        LIST_PUSH(arena, plan->exchange.requirements, *requirement);
    const char *name = exchange_name(arena, &tasks->plan, &exchange);
    plan->pack =
        codelet_create(tasks, arena_format(arena, "pack %s", name), pack_call_run, pack_call_run);
    plan->unpack =
        codelet_create(tasks, arena_format(arena, "unpack %s", name), pack_call_run, pack_call_run);
    plan->pack->urgent = true;
    plan->packs = pack_calls_for_blocks(tasks);
    plan->unpacks = pack_calls_for_blocks(tasks);
    plan->early_unpacks = pack_calls_for_blocks(tasks);
    plan->splits = find_splits(tasks, node, &exchange);

    int64_t per_rank = tasks->plan.decomp->blocks_per_rank;
    int64_t first_tag = workers_reserve_tags(tasks->workers, TAGS_PER_PAIR * per_rank * per_rank);
    message_list_t messages =
        exchange_of_rank(arena, &tasks->plan, &exchange, tasks->context->rank);
    bool copies = !exchange.spread && pays_to_copy(tasks, &messages);
    FOR_EACH (message, messages) {
        if (copies && !message_crosses_ranks(&tasks->plan, message))
            add_copy(tasks, plan, message);
        else
            add_message(tasks, plan, message, first_tag);
    }
    return plan;
}

static exchange_plan_t *find_exchange_plan(tasks_t *tasks, const node_t *node, exchange_t exchange)
{
    exchange_plan_list_t *known = &tasks->exchanges->of_node[node->number];
    FOR_EACH (plan, *known) {
        const exchange_t *old = &(*plan)->exchange;
        if (old->spread == exchange.spread &&
            old->requirements.count == exchange.requirements.count &&
            (!exchange.requirements.items ||
             memcmp(old->requirements.items, exchange.requirements.items,
                    sizeof(requirement_t) * (size_t)exchange.requirements.count) == 0))
            return *plan;
    }
    LIST_PUSH(&tasks->arena, *known, make_exchange_plan(tasks, node, exchange));
    return known->items[known->count - 1];
}

/* ---- Submitting ---- */

static void submit_pack_call(tasks_t *tasks, codelet_t *codelet, pack_call_t *pack_call, int turn)
{
    block_t *block = pack_call->block;
    batch_call(tasks, block, codelet, pack_call, pack_call->bytes);
    FOR_EACH (argument, pack_call->buffers)
        batch_use(tasks, block,
                  argument->channel ? argument->channel->buffers[turn]
                                    : *array_of(tasks, argument->block, argument->field),
                  argument->mode);
    if (pack_call->listed.count && !pack_call->list)
        pack_call->list = buffer_of_numbers(tasks, &pack_call->listed);
    if (pack_call->list)
        batch_use(tasks, block, pack_call->list, STARPU_R);
}

static void submit_pack_calls(tasks_t *tasks, codelet_t *codelet, pack_call_t *pack_calls, int turn)
{
    for (int n = 0; n < tasks->blocks.count; n++)
        if (pack_calls[n].copies.count && constant_halos_note(tasks, &pack_calls[n]))
            submit_pack_call(tasks, codelet, &pack_calls[n], turn);
}

static void submit_copies(tasks_t *tasks, const exchange_plan_t *plan)
{
    if (!plan->copies.count)
        return;
    batch_flush(tasks);
    FOR_EACH (copy, plan->copies) {
        if (!constant_halos_note(tasks, copy))
            continue;
        submit_pack_call(tasks, plan->unpack, copy, 0);
        batch_guard(tasks, copy->block, copy->block->halos, STARPU_RW);
    }
    batch_flush(tasks);
}

static const split_t *submit_exchange_plan(tasks_t *tasks, exchange_plan_t *plan)
{
    const sundog_context *context = tasks->context;
    int turn = plan->turn ^= 1;
    submit_pack_calls(tasks, plan->pack, plan->packs, turn);
    if (plan->channels.count && !tasks->in_order)
        batch_flush(tasks);
    transfer_t transfers[plan->channels.count + 1];
    int count = 0;
    FOR_EACH (each, plan->channels) {
        const channel_t *channel = *each;
        bool arrives = channel->from_rank != context->rank;
        if (channel->from_rank != channel->to_rank)
            transfers[count++] =
                (transfer_t){arrives ? RECEIVE : SEND, channel->buffers[turn],
                             arrives ? channel->from_rank : channel->to_rank, channel->tag + turn};
    }
    messages_submit(tasks, transfers, count);
    submit_copies(tasks, plan);
    submit_pack_calls(tasks, plan->unpack, plan->splits ? plan->early_unpacks : plan->unpacks,
                      turn);
    tasks->exchanges->unfinished = plan;
    return plan->splits;
}

void exchanges_finish(tasks_t *tasks)
{
    const exchange_plan_t *plan = tasks->exchanges->unfinished;
    batch_flush(tasks); /* or the interiors would wait with what follows */
    submit_pack_calls(tasks, plan->unpack, plan->unpacks, plan->turn);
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
    exchange_t exchange = {.spread = node->statement};
    line_reduction_t **reduction = &tasks->exchanges->reductions[node->number];
    if (exchange_reduces(&exchange) && !*reduction)
        *reduction = line_reduction_create(tasks, node);
    if (*reduction)
        line_reduction_submit(tasks, *reduction);
    else
        submit_exchange_plan(tasks, find_exchange_plan(tasks, node, exchange));
}
