/* Which rows of a block each member of a team has. Kernels and halo copies are all cut alike, so
 * that a row stays in one core's caches, and only those at the border of a share pass to others. */
#ifndef SUNDOG_RUNTIME_TASKS_SHARES_H
#define SUNDOG_RUNTIME_TASKS_SHARES_H

#include "halo/plan.h"

typedef struct shares {
    box_t block;
    int parts[AXIS_COUNT]; /* their product is the size of the team */
} shares_t;

/* With `whole_columns`, no share ends along k. */
shares_t shares_make(const plan_t *plan, box_t block, int members, bool whole_columns);

/* The points that are in a member's share, or in the halo beyond it. */
box_t shares_confine(const shares_t *shares, int member, box_t points);

/* Whether the team is quicker than one worker with a call that touches so many cache lines. */
static inline bool shares_pay(double lines)
{
    enum { FEWEST_LINES = 128 };
    return lines >= FEWEST_LINES;
}

#endif
