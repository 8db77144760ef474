#include "explain/traffic.h"
#include "explain/domains.h"

#include <math.h>

static void add_block(traffic_t *traffic, const plan_t *plan, const transfer_t *transfer, int block)
{
    arena_t scratch = {0};
    message_list_t incoming =
        plan->decomp->functions->incoming(&scratch, plan, &transfer->exchange, block);
    FOR_EACH (message, incoming) {
        if (message->from == NO_SOURCE) {
            FOR_EACH (segment, message->segments)
                traffic->filled_bytes += transfer->times * (double)segment_bytes(plan, segment);
        } else if (!message_crosses_ranks(plan, message)) {
            traffic->copied_bytes += transfer->times * (double)message->bytes;
        } else {
            traffic->messages += transfer->times;
            traffic->bytes += transfer->times * (double)message->bytes;
        }
    }
    arena_free(&scratch);
}

traffic_t traffic_of_rank(const plan_t *plan, const transfer_t *transfers, int count, int rank)
{
    int blocks = plan->decomp->blocks_per_rank;
    traffic_t own = {0};
    for (int n = 0; n < count; n++)
        for (int block = 0; block < blocks; block++)
            add_block(&own, plan, &transfers[n], rank * blocks + block);
    return own;
}

traffic_t traffic_count(const rank_classes_t *classes, const transfer_t *transfers, int count)
{
    traffic_t total = {0};
    FOR_EACH (sample, classes->samples) {
        traffic_t own = traffic_of_rank(classes->plan, transfers, count, sample->rank);
        total.messages += sample->count * own.messages;
        total.bytes += sample->count * own.bytes;
        total.copied_bytes += sample->count * own.copied_bytes;
        total.filled_bytes += sample->count * own.filled_bytes;
        total.most_messages = fmax(total.most_messages, own.messages);
        total.most_bytes = fmax(total.most_bytes, own.bytes);
    }
    return total;
}

rank_classes_t rank_classes_find(arena_t *arena, const plan_t *plan)
{
    rank_classes_t classes = {.plan = plan};
    if (explainer_of(plan)->find_classes)
        explainer_of(plan)->find_classes(arena, &classes);
    else
        for (int rank = 0; rank < plan->decomp->rank_count; rank++)
            LIST_PUSH(arena, classes.samples, {rank, 1});
    return classes;
}
