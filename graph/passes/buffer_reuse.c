/* Buffer allocation by liveness, as a compiler allocates registers. Temporaries share a buffer when
 * their lifetimes do not overlap, and when sharing puts no false dependency between nearby nodes
 * that could otherwise run side by side. */
#include "graph/passes/order_components.h"

enum { NEARBY = 64 }; /* nodes further apart than this would hardly run side by side */

/* The numbers of the first and last node for which a field must keep its contents. */
typedef struct lifetime {
    int first, last;
} lifetime_t;

typedef struct assigner {
    graph_t *graph;
    lifetime_t *lifetimes;
    uint64_t *ancestors; /* bit d-1 is set if the node follows from the one d places before it */
    int lasting;         /* the first so many buffers are never shared */
    int *holders;        /* the latest field of each buffer */
} assigner_t;

static void add_uses(lifetime_t *lifetimes, const int_list_t *fields, int number)
{
    FOR_EACH (field, *fields)
        lifetimes[*field] =
            (lifetime_t){lifetimes[*field].last < 0 ? number : lifetimes[*field].first, number};
}

static int last_number(const node_t *node)
{
    const node_list_t *lists[] = {&node->otherwise, &node->body, &node->prelude};
    for (int n = 0; n < COUNT_OF(lists); n++)
        if (lists[n]->count)
            return last_number(lists[n]->items[lists[n]->count - 1]);
    return node->number;
}

/* A lifetime that crosses the start or the end of a loop must cover all its turns. */
static void cover_loop(const graph_t *graph, lifetime_t *lifetimes, lifetime_t loop)
{
    for (lifetime_t *life = lifetimes; life < lifetimes + graph->fields.count; life++) {
        bool overlaps = life->first <= loop.last && life->last >= loop.first;
        if (overlaps && (life->first < loop.first || life->last > loop.last))
            *life = (lifetime_t){min_int(life->first, loop.first), max_int(life->last, loop.last)};
    }
}

static lifetime_t *find_lifetimes(arena_t *arena, const graph_t *graph)
{
    lifetime_t *lifetimes = ARENA_NEW(arena, lifetime_t, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        lifetimes[field] = (lifetime_t){-1, -1};
    FOR_EACH (node, graph->nodes) {
        add_uses(lifetimes, &(*node)->accesses.reads, (*node)->number);
        add_uses(lifetimes, &(*node)->accesses.writes, (*node)->number);
    }
    FOR_EACH (node, graph->nodes)
        if ((*node)->kind == NODE_REPEAT || (*node)->kind == NODE_WHILE)
            cover_loop(graph, lifetimes, (lifetime_t){(*node)->number, last_number(*node)});
    return lifetimes;
}

static uint64_t *find_ancestors(arena_t *arena, const graph_t *graph)
{
    uint64_t *ancestors = ARENA_NEW(arena, uint64_t, graph->nodes.count);
    for (int number = 0; number < graph->nodes.count; number++) {
        FOR_EACH (earlier, graph->nodes.items[number]->after) {
            int distance = number - *earlier;
            if (distance <= NEARBY)
                ancestors[number] |= (ancestors[*earlier] << 1 | 1) << (distance - 1);
        }
    }
    return ancestors;
}

/* Whether `field`, first used by node `number`, may take over the buffer of `holder`. */
static bool may_follow(const assigner_t *assigner, int holder, int field, int number)
{
    const graph_t *graph = assigner->graph;
    const field_t *old = &graph->fields.items[holder], *new = &graph->fields.items[field];
    if (old->axes != new->axes || old->type != new->type ||
        assigner->lifetimes[holder].last >= assigner->lifetimes[field].first)
        return false;
    if (component_number(graph, holder))
        return true; /* a buffer for each component would cost more than running them in turn */
    node_t *const *nodes = graph->nodes.items;
    for (int earlier = max_int(0, number - NEARBY); earlier < number; earlier++)
        if (nodes[earlier]->section == nodes[number]->section &&
            accesses_touch(&nodes[earlier]->accesses, holder) &&
            !(assigner->ancestors[number] >> (number - earlier - 1) & 1))
            return false;
    return true;
}

static void assign_buffer(assigner_t *assigner, int field, int number)
{
    graph_t *graph = assigner->graph;
    if (graph->buffer_of[field] >= 0)
        return;
    int buffer = graph->fields.items[field].temporary ? assigner->lasting : graph->buffers.count;
    while (buffer < graph->buffers.count &&
           !may_follow(assigner, assigner->holders[buffer], field, number))
        buffer++;
    if (buffer == graph->buffers.count)
        LIST_PUSH(graph->arena, graph->buffers, field);
    graph->buffer_of[field] = buffer;
    assigner->holders[buffer] = field;
}

void reuse_buffers(graph_t *graph)
{
    arena_t scratch = {0};
    assigner_t assigner = {graph, find_lifetimes(&scratch, graph), find_ancestors(&scratch, graph),
                           .holders = ARENA_NEW(&scratch, int, graph->fields.count)};
    graph->buffer_of = ARENA_NEW(graph->arena, int, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++) {
        graph->buffer_of[field] = -1;
        if (!graph->fields.items[field].temporary)
            assign_buffer(&assigner, field, 0);
    }
    assigner.lasting = graph->buffers.count;
    FOR_EACH (node, graph->nodes) {
        FOR_EACH (field, (*node)->accesses.writes)
            assign_buffer(&assigner, *field, (*node)->number);
        FOR_EACH (field, (*node)->accesses.reads)
            assign_buffer(&assigner, *field, (*node)->number);
    }
    arena_free(&scratch);
}
