/* A dry run, to find the exchanges that a run will make. Staleness is only known as the nodes are
 * submitted, so this goes through `init`, enough steps for them to settle, and the reports, without
 * computing anything.
 *
 * Conditions are unknown. Both branches of an `if` count, and one turn of a `while`; after either,
 * a halo that might be stale counts as stale. */
#ifndef SUNDOG_EXPLAIN_DRY_RUN_H
#define SUNDOG_EXPLAIN_DRY_RUN_H

#include "explain/traffic.h"

typedef enum {
    WHEN_ONCE,
    WHEN_FIRST_STEPS, /* as swaps bring round buffers that nothing writes */
    WHEN_EVERY_STEP,
    WHEN_EVERY_TURN /* of a loop around it */
} when_t;

/* One side or corner of one field in the exchange before a node. */
typedef struct part {
    requirement_t requirement;
    when_t when;
} part_t;

typedef struct node_dry_run {
    LIST(part_t) parts;
    transfer_list_t first; /* in the first run of its section */
    transfer_list_t later; /* in a step, once the steps have settled */
    transfer_list_t all;   /* that a run ever makes; their times mean nothing */
} node_dry_run_t;

typedef struct dry_run {
    node_dry_run_t *of_node;
    bool conditional[GRAPH_SECTION_COUNT]; /* it has an `if` or a `while`, so its counts are
                                              estimates */
} dry_run_t;

dry_run_t dry_run_make(arena_t *arena, const plan_t *plan);

#endif
