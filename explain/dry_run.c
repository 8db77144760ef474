#include "explain/dry_run.h"

#include <string.h>

#include "halo/stale.h"

enum {
    SETTLING_STEPS = 10, /* between the first step and the one that stands for all later ones */
    TURNS = 3,           /* of a `repeat`; the last stands for the rest */
    DEEPEST_LOOP = 4     /* those within it get one turn, or the work would grow exponentially */
};

/* In the second step both branches of an `if` run, one after the other, and no loop is skipped. A
 * halo that nothing spoils is thus fresh from then on, whichever branch reads it. */
typedef enum { ROUND_FIRST, ROUND_SECOND, ROUND_SETTLING, ROUND_LATER } round_t;

/* Passed by value, so that a loop or a branch changes it only for the nodes within. */
typedef struct visit {
    arena_t *arena;
    dry_run_t *dry_run;
    int section;
    round_t round;
    double times;
    int loops;        /* around the node */
    bool last_turn;   /* of one of them, and not its first */
    bool conditional; /* the node is under an `if` or a `while` */
} visit_t;

/* ---- Recording ---- */

static when_t visit_when(const visit_t *visit)
{
    if (visit->round == ROUND_FIRST)
        return visit->last_turn && visit->section != SECTION_STEP ? WHEN_EVERY_TURN : WHEN_ONCE;
    if (visit->round == ROUND_LATER)
        return visit->last_turn ? WHEN_EVERY_TURN : WHEN_EVERY_STEP;
    return visit->round == ROUND_SECOND && visit->conditional ? WHEN_ONCE : WHEN_FIRST_STEPS;
}

static void add_part(arena_t *arena, node_dry_run_t *record, part_t new)
{
    FOR_EACH (part, record->parts) {
        if (part->required.field == new.required.field &&
            memcmp(part->required.side, new.required.side, sizeof(new.required.side)) == 0) {
            *part = new.when >= part->when ? new : *part;
            return;
        }
    }
    LIST_PUSH(arena, record->parts, new);
}

static void add_transfer(arena_t *arena, transfer_list_t *transfers, transfer_t new)
{
    requirement_list_t *requirements = &new.exchange.requirements;
    size_t size = sizeof(requirement_t) * (size_t)requirements->count;
    FOR_EACH (transfer, *transfers) {
        if (transfer->exchange.requirements.count == requirements->count &&
            (!size ||
             memcmp(transfer->exchange.requirements.items, requirements->items, size) == 0)) {
            transfer->times += new.times;
            return;
        }
    }
    *requirements = (requirement_list_t){arena_copy(arena, requirements->items, size),
                                         requirements->count, requirements->count};
    LIST_PUSH(arena, *transfers, new);
}

static void visit_task(visit_t visit, freshness_t *freshness, const node_t *node)
{
    node_dry_run_t *record = &visit.dry_run->of_node[node->number];
    arena_t scratch = {0};
    exchange_t exchange = {.spread = node->kind == NODE_SPREAD ? node->statement : NULL};
    freshness_before(freshness, node, &scratch, &exchange.requirements);
    freshness_after(freshness, node);
    FOR_EACH (required, exchange.requirements)
        add_part(visit.arena, record, (part_t){*required, visit_when(&visit)});
    if ((exchange.spread || exchange.requirements.count) &&
        (visit.round == ROUND_FIRST || visit.round == ROUND_LATER))
        add_transfer(visit.arena, visit.round == ROUND_FIRST ? &record->first : &record->later,
                     (transfer_t){exchange, visit.times});
    arena_free(&scratch);
}

/* ---- Control ---- */

static void visit_nodes(visit_t visit, freshness_t *freshness, const node_list_t *nodes);

static void visit_repeat(visit_t visit, freshness_t *freshness, const node_t *node)
{
    int64_t count = node->statement->count;
    int turns = ++visit.loops > DEEPEST_LOOP ? 1 : count < TURNS ? (int)count : TURNS;
    for (int turn = 1; turn < turns; turn++)
        visit_nodes(visit, freshness, &node->body);
    visit.times *= (double)(count - turns + 1);
    visit.last_turn |= count > 1;
    visit_nodes(visit, freshness, &node->body);
}

static void visit_while(visit_t visit, freshness_t *freshness, const node_t *node)
{
    visit_nodes(visit, freshness, &node->prelude);
    arena_t scratch = {0};
    freshness_t copy = freshness_copy(&scratch, freshness);
    freshness_t *inside = visit.round == ROUND_SECOND ? freshness : &copy;
    visit.conditional = true;
    for (int turns = ++visit.loops > DEEPEST_LOOP ? 1 : 2; turns > 0; turns--) {
        visit.last_turn |= turns == 1;
        visit_nodes(visit, inside, &node->body);
        visit_nodes(visit, inside, &node->prelude);
        freshness_meet(freshness, inside);
        visit.times = 0;
    }
    arena_free(&scratch);
}

static void visit_if(visit_t visit, freshness_t *freshness, const node_t *node)
{
    arena_t scratch = {0};
    freshness_t copy = freshness_copy(&scratch, freshness);
    freshness_t *otherwise = visit.round == ROUND_SECOND ? freshness : &copy;
    visit.conditional = true;
    visit_nodes(visit, freshness, &node->body);
    visit_nodes(visit, otherwise, &node->otherwise);
    freshness_meet(freshness, otherwise);
    arena_free(&scratch);
}

static void visit_nodes(visit_t visit, freshness_t *freshness, const node_list_t *nodes)
{
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        if (node->kind == NODE_WHILE || node->kind == NODE_IF)
            visit.dry_run->conditional[visit.section] = true;
        switch (node->kind) {
        case NODE_REPEAT: visit_repeat(visit, freshness, node); break;
        case NODE_WHILE: visit_while(visit, freshness, node); break;
        case NODE_IF: visit_if(visit, freshness, node); break;
        default: visit_task(visit, freshness, node); break;
        }
    }
}

static void visit_section(arena_t *arena, dry_run_t *dry_run, freshness_t *freshness, int section,
                          round_t round)
{
    visit_t visit = {
        .arena = arena, .dry_run = dry_run, .section = section, .round = round, .times = 1};
    visit_nodes(visit, freshness, &freshness->plan->graph->sections[section]);
}

static void visit_repeatedly(arena_t *arena, dry_run_t *dry_run, freshness_t *freshness,
                             int section)
{
    visit_section(arena, dry_run, freshness, section, ROUND_FIRST);
    visit_section(arena, dry_run, freshness, section, ROUND_SECOND);
    for (int step = 1; step < SETTLING_STEPS; step++)
        visit_section(arena, dry_run, freshness, section, ROUND_SETTLING);
    visit_section(arena, dry_run, freshness, section, ROUND_LATER);
}

dry_run_t dry_run_make(arena_t *arena, const plan_t *plan)
{
    dry_run_t dry_run = {.of_node = ARENA_NEW(arena, node_dry_run_t, plan->graph->nodes.count)};
    freshness_t freshness = freshness_create(arena, plan);
    visit_section(arena, &dry_run, &freshness, SECTION_INIT, ROUND_FIRST);
    visit_section(arena, &dry_run, &freshness, SECTION_PREPARE, ROUND_FIRST);
    freshness_t leaping = freshness_copy(arena, &freshness);
    visit_repeatedly(arena, &dry_run, &leaping, SECTION_TIME_BLOCK);
    visit_repeatedly(arena, &dry_run, &freshness, SECTION_STEP);
    visit_section(arena, &dry_run, &freshness, SECTION_REPORT, ROUND_FIRST);
    return dry_run;
}
