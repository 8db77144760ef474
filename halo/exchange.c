#include "halo/exchange.h"

#include <string.h>

#include "halo/plan.h"

void requirement_widen(requirement_t *requirement, const requirement_t *more)
{
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        requirement->depth[axis] = max_int(requirement->depth[axis], more->depth[axis]);
    requirement->points = region_hull(requirement->points, more->points);
    requirement->readers = region_hull(requirement->readers, more->readers);
    requirement->rings |= more->rings;
    requirement->last_node = max_int(requirement->last_node, more->last_node);
}

void requirements_add(arena_t *arena, requirement_list_t *requirements, const requirement_t *more)
{
    FOR_EACH (requirement, *requirements) {
        if (requirement->field == more->field && requirement->side[AXIS_I] == more->side[AXIS_I] &&
            requirement->side[AXIS_J] == more->side[AXIS_J]) {
            if (more->depth[AXIS_I] + more->depth[AXIS_J] >
                    requirement->depth[AXIS_I] + requirement->depth[AXIS_J] ||
                more->rings > requirement->rings) {
                memcpy(requirement->offset, more->offset, sizeof(requirement->offset));
                requirement->path = more->path;
                requirement->node = more->node;
            }
            requirement_widen(requirement, more);
            return;
        }
    }
    LIST_PUSH(arena, *requirements, *more);
}

size_t segment_bytes(const plan_t *plan, const segment_t *segment)
{
    return (size_t)region_count(segment->points) *
           (size_t)type_size(plan->graph->fields.items[segment->field].type);
}

void messages_add(arena_t *arena, const plan_t *plan, message_list_t *messages, int from, int to,
                  segment_t segment)
{
    int place = 0;
    while (place < messages->count && messages->items[place].from != from)
        place++;
    if (place == messages->count)
        LIST_PUSH(arena, *messages, {.from = from, .to = to});
    message_t *message = &messages->items[place];
    if (from != NO_SOURCE) {
        segment.position = (message->bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
        message->bytes = segment.position + segment_bytes(plan, &segment);
    }
    LIST_PUSH(arena, message->segments, segment);
}

bool message_crosses_ranks(const plan_t *plan, const message_t *message)
{
    return message->from != NO_SOURCE &&
           decomp_rank_of(plan->decomp, message->from) != decomp_rank_of(plan->decomp, message->to);
}

message_list_t exchange_of_rank(arena_t *arena, const plan_t *plan, const exchange_t *exchange,
                                int rank)
{
    const decomposition_t *decomp = plan->decomp;
    message_list_t messages = {0};
    int_list_t blocks = decomp->functions->neighbours(arena, plan, exchange, rank);
    FOR_EACH (block, blocks) {
        message_list_t incoming = decomp->functions->incoming(arena, plan, exchange, *block);
        FOR_EACH (message, incoming)
            if (decomp_rank_of(decomp, *block) == rank ||
                (message->from != NO_SOURCE && decomp_rank_of(decomp, message->from) == rank))
                LIST_PUSH(arena, messages, *message);
    }
    return messages;
}
