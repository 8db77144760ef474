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
typedef struct position {
    arena_t *arena;
    dry_run_t *dry_run;
    int section;
    round_t round;
    double times;
    int loops;        /* around the node */
    bool last_turn;   /* of one of them, and not its first */
    bool conditional; /* the node is under an `if` or a `while` */
} position_t;

/* ---- Recording ---- */

static when_t when_at(const position_t *here)
{
    if (here->round == ROUND_FIRST)
        return here->last_turn && here->section != SECTION_STEP ? WHEN_EVERY_TURN : WHEN_ONCE;
    if (here->round == ROUND_LATER)
        return here->last_turn ? WHEN_EVERY_TURN : WHEN_EVERY_STEP;
    return here->round == ROUND_SECOND && here->conditional ? WHEN_ONCE : WHEN_FIRST_STEPS;
}

static void add_part(arena_t *arena, node_dry_run_t *record, part_t new)
{
    FOR_EACH (part, record->parts) {
        if (part->requirement.field == new.requirement.field &&
            memcmp(part->requirement.side, new.requirement.side, sizeof(new.requirement.side)) ==
                0) {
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

/* A run fills a halo with a constant only once, if nothing else is ever copied into the arrays that
 * the field has by turns (runtime/tasks/constant_halos.h). */
static bool halo_stays(const plan_t *plan, int field)
{
    const graph_t *graph = plan->graph;
    const domain_t *domain = &graph->program->domain;
    bool stays = !plan->target.host_arrays && !domain->indirect &&
                 plan->decomp->rank_count * plan->decomp->blocks_per_rank == 1;
    const rule_t *constant = NULL;
    for (int other = 0; other < graph->fields.count && stays; other++) {
        const field_t *partner = &graph->fields.items[other];
        if (plan_swap_set(plan, other) != plan_swap_set(plan, field))
            continue;
        FOR_EACH_AXIS (axis, partner->axes & AXES_HORIZONTAL) {
            for (int side = SIDE_LOW; side <= SIDE_HIGH; side++) {
                const rule_t *rule = &partner->rules[axis][side];
                constant = constant || rule->kind != RULE_CONSTANT ? constant : rule;
                stays &= !domain->periodic[axis] &&
                         (rule->kind == RULE_NONE || (constant && rule_equals(*rule, *constant)));
            }
        }
    }
    return stays;
}

static void leave_out_lasting(const plan_t *plan, requirement_list_t *requirements)
{
    int count = 0;
    FOR_EACH (requirement, *requirements)
        if (!halo_stays(plan, requirement->field))
            requirements->items[count++] = *requirement;
    requirements->count = count;
}

static void follow_task(position_t here, freshness_t *freshness, const node_t *node)
{
    node_dry_run_t *record = &here.dry_run->of_node[node->number];
    arena_t scratch = {0};
    exchange_t exchange = {.spread = node->kind == NODE_SPREAD ? node->statement : NULL};
    freshness_before(freshness, node, &scratch, &exchange.requirements);
    freshness_after(freshness, node);
    if (here.round != ROUND_FIRST || here.last_turn)
        leave_out_lasting(freshness->plan, &exchange.requirements);
    FOR_EACH (requirement, exchange.requirements)
        add_part(here.arena, record, (part_t){*requirement, when_at(&here)});
    bool exchanges = exchange.spread || exchange.requirements.count;
    if (exchanges)
        add_transfer(here.arena, &record->all, (transfer_t){exchange, here.times});
    if (exchanges && (here.round == ROUND_FIRST || here.round == ROUND_LATER))
        add_transfer(here.arena, here.round == ROUND_FIRST ? &record->first : &record->later,
                     (transfer_t){exchange, here.times});
    arena_free(&scratch);
}

/* ---- Control ---- */

static void follow_nodes(position_t here, freshness_t *freshness, const node_list_t *nodes);

static void follow_repeat(position_t here, freshness_t *freshness, const node_t *node)
{
    int64_t count = node->statement->count;
    int turns = ++here.loops > DEEPEST_LOOP ? 1 : count < TURNS ? (int)count : TURNS;
    for (int turn = 1; turn < turns; turn++)
        follow_nodes(here, freshness, &node->body);
    here.times *= (double)(count - turns + 1);
    here.last_turn |= count > 1;
    follow_nodes(here, freshness, &node->body);
}

static void follow_while(position_t here, freshness_t *freshness, const node_t *node)
{
    follow_nodes(here, freshness, &node->prelude);
    arena_t scratch = {0};
    saved_halos_t at_exit = freshness_save(&scratch, freshness, node);
    here.conditional = true;
    for (int turns = ++here.loops > DEEPEST_LOOP ? 1 : 2; turns > 0; turns--) {
        here.last_turn |= turns == 1;
        follow_nodes(here, freshness, &node->body);
        follow_nodes(here, freshness, &node->prelude);
        freshness_narrow(freshness, &at_exit);
        here.times = 0;
    }
    if (here.round != ROUND_SECOND)
        freshness_trade(freshness, &at_exit);
    arena_free(&scratch);
}

static void follow_if(position_t here, freshness_t *freshness, const node_t *node)
{
    arena_t scratch = {0};
    saved_halos_t other = freshness_save(&scratch, freshness, node);
    here.conditional = true;
    follow_nodes(here, freshness, &node->body);
    if (here.round != ROUND_SECOND)
        freshness_trade(freshness, &other);
    follow_nodes(here, freshness, &node->otherwise);
    if (here.round != ROUND_SECOND) {
        freshness_narrow(freshness, &other);
        freshness_trade(freshness, &other);
    }
    arena_free(&scratch);
}

static void follow_nodes(position_t here, freshness_t *freshness, const node_list_t *nodes)
{
    FOR_EACH (item, *nodes) {
        const node_t *node = *item;
        if (node->kind == NODE_WHILE || node->kind == NODE_IF)
            here.dry_run->conditional[here.section] = true;
        switch (node->kind) {
        case NODE_REPEAT: follow_repeat(here, freshness, node); break;
        case NODE_WHILE: follow_while(here, freshness, node); break;
        case NODE_IF: follow_if(here, freshness, node); break;
        default: follow_task(here, freshness, node); break;
        }
    }
}

static void follow_section(arena_t *arena, dry_run_t *dry_run, freshness_t *freshness, int section,
                           round_t round)
{
    position_t here = {
        .arena = arena, .dry_run = dry_run, .section = section, .round = round, .times = 1};
    follow_nodes(here, freshness, &freshness->plan->graph->sections[section]);
}

static void follow_repeatedly(arena_t *arena, dry_run_t *dry_run, freshness_t *freshness,
                              int section)
{
    follow_section(arena, dry_run, freshness, section, ROUND_FIRST);
    follow_section(arena, dry_run, freshness, section, ROUND_SECOND);
    for (int step = 1; step < SETTLING_STEPS; step++)
        follow_section(arena, dry_run, freshness, section, ROUND_SETTLING);
    follow_section(arena, dry_run, freshness, section, ROUND_LATER);
}

dry_run_t dry_run_make(arena_t *arena, const plan_t *plan)
{
    dry_run_t dry_run = {.of_node = ARENA_NEW(arena, node_dry_run_t, plan->graph->nodes.count)};
    freshness_t freshness = freshness_create(arena, plan);
    follow_section(arena, &dry_run, &freshness, SECTION_INIT, ROUND_FIRST);
    follow_section(arena, &dry_run, &freshness, SECTION_PREPARE, ROUND_FIRST);
    freshness_t time_blocked = freshness_copy(arena, &freshness);
    follow_repeatedly(arena, &dry_run, &time_blocked, SECTION_TIME_BLOCK);
    follow_repeatedly(arena, &dry_run, &freshness, SECTION_STEP);
    follow_section(arena, &dry_run, &freshness, SECTION_REPORT, ROUND_FIRST);
    return dry_run;
}
