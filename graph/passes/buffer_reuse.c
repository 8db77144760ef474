#include "graph/passes/buffer_reuse.h"

#include "graph/access.h"
#include "graph/passes/order_components.h"

enum { NEARBY = 64 }; /* nodes further apart than this would hardly run side by side */

/* The numbers of the first and last node for which a field must keep its contents. */
typedef struct life {
    int first, last;
} life_t;

typedef struct assigner {
    graph_t *graph;
    life_t *lives;
    uint64_t *ancestors; /* bit d-1 is set if the node follows from the one d places before it */
    int_list_t tenants;  /* the latest field of each slot */
} assigner_t;

static void add_uses(life_t *lives, const int_list_t *fields, int number)
{
    FOR_EACH (field, *fields)
        lives[*field] = (life_t){lives[*field].last < 0 ? number : lives[*field].first, number};
}

static int last_number(const node_t *node)
{
    const node_list_t *lists[] = {&node->otherwise, &node->body, &node->prelude};
    for (int n = 0; n < COUNT_OF(lists); n++)
        if (lists[n]->count)
            return last_number(lists[n]->items[lists[n]->count - 1]);
    return node->number;
}

/* A life that crosses the start or the end of a loop must cover all its turns. */
static void cover_loop(const graph_t *graph, life_t *lives, life_t loop)
{
    for (life_t *life = lives; life < lives + graph->fields.count; life++) {
        bool overlaps = life->first <= loop.last && life->last >= loop.first;
        if (overlaps && (life->first < loop.first || life->last > loop.last))
            *life = (life_t){min_int(life->first, loop.first), max_int(life->last, loop.last)};
    }
}

static life_t *find_lives(arena_t *arena, const graph_t *graph)
{
    life_t *lives = ARENA_NEW(arena, life_t, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++)
        lives[field] = (life_t){-1, -1};
    FOR_EACH (node, graph->nodes) {
        add_uses(lives, &(*node)->accesses.reads, (*node)->number);
        add_uses(lives, &(*node)->accesses.writes, (*node)->number);
    }
    FOR_EACH (node, graph->nodes)
        if ((*node)->kind == NODE_REPEAT || (*node)->kind == NODE_WHILE)
            cover_loop(graph, lives, (life_t){(*node)->number, last_number(*node)});
    return lives;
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

/* Whether `field`, first used by node `number`, may move in after `tenant`. */
static bool may_follow(const assigner_t *assigner, int tenant, int field, int number,
                       int section_begin)
{
    const graph_t *graph = assigner->graph;
    const field_t *old = &graph->fields.items[tenant], *new = &graph->fields.items[field];
    if (!old->temporary || old->axes != new->axes || old->type != new->type ||
        assigner->lives[tenant].last >= assigner->lives[field].first)
        return false;
    if (component_number(graph, tenant))
        return true; /* a buffer for each of so many would cost more than running them in turn */
    for (int earlier = max_int(section_begin, number - NEARBY); earlier < number; earlier++)
        if (accesses_touch(&graph->nodes.items[earlier]->accesses, tenant) &&
            !(assigner->ancestors[number] >> (number - earlier - 1) & 1))
            return false;
    return true;
}

static void add_buffer(assigner_t *assigner, arena_t *scratch, int field)
{
    graph_t *graph = assigner->graph;
    graph->buffer_of[field] = graph->buffers.count;
    LIST_PUSH(graph->arena, graph->buffers, field);
    LIST_PUSH(scratch, assigner->tenants, field);
}

static void house(assigner_t *assigner, arena_t *scratch, const int_list_t *fields, int number,
                  int section_begin)
{
    int *buffer_of = assigner->graph->buffer_of;
    FOR_EACH (field, *fields) {
        for (int buffer = 0; buffer < assigner->tenants.count && buffer_of[*field] < 0; buffer++) {
            if (may_follow(assigner, assigner->tenants.items[buffer], *field, number,
                           section_begin)) {
                assigner->tenants.items[buffer] = *field;
                buffer_of[*field] = buffer;
            }
        }
        if (buffer_of[*field] < 0)
            add_buffer(assigner, scratch, *field);
    }
}

void buffers_assign(graph_t *graph, const int section_ends[GRAPH_SECTION_COUNT])
{
    arena_t scratch = {0};
    assigner_t assigner = {.graph = graph,
                           .lives = find_lives(&scratch, graph),
                           .ancestors = find_ancestors(&scratch, graph)};
    graph->buffer_of = ARENA_NEW(graph->arena, int, graph->fields.count);
    for (int field = 0; field < graph->fields.count; field++) {
        graph->buffer_of[field] = -1;
        if (!graph->fields.items[field].temporary)
            add_buffer(&assigner, &scratch, field);
    }
    for (int section = 0, number = 0; section < GRAPH_SECTION_COUNT; section++) {
        for (int begin = number; number < section_ends[section]; number++) {
            const accesses_t *accesses = &graph->nodes.items[number]->accesses;
            house(&assigner, &scratch, &accesses->writes, number, begin);
            house(&assigner, &scratch, &accesses->reads, number, begin);
        }
    }
    arena_free(&scratch);
}
