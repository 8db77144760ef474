#include "runtime/tasks/balance_policy.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static const double TOLERATED = 1.1;   /* of the mean load, for the busiest worker */
static const double WORTHWHILE = 0.95; /* of its load, for the busiest afterwards */

typedef struct extremes {
    int busiest, idlest;
    double mean;
} extremes_t;

static extremes_t find_extremes(const double *totals, int count)
{
    extremes_t found = {0};
    for (int worker = 0; worker < count; worker++) {
        found.busiest = totals[worker] > totals[found.busiest] ? worker : found.busiest;
        found.idlest = totals[worker] < totals[found.idlest] ? worker : found.idlest;
        found.mean += totals[worker] / count;
    }
    return found;
}

/* Moves the block that brings the busiest and the idlest worker closest, if any does. */
static bool move_one(const double *loads, int *homes, int block_count, double *totals,
                     extremes_t between)
{
    double gap = totals[between.busiest] - totals[between.idlest], gain = 0;
    int best = -1;
    for (int block = 0; block < block_count; block++) {
        double own = fmin(loads[block], gap - loads[block]);
        if (homes[block] == between.busiest && own > gain) {
            gain = own;
            best = block;
        }
    }
    if (best < 0)
        return false;
    homes[best] = between.idlest;
    totals[between.busiest] -= loads[best];
    totals[between.idlest] += loads[best];
    return true;
}

int balance_policy_assign(const double *loads, int *homes, int block_count, int worker_count)
{
    double totals[worker_count];
    int trial[block_count], kept = 0;
    memset(totals, 0, sizeof(totals));
    memcpy(trial, homes, sizeof(trial));
    for (int block = 0; block < block_count; block++)
        totals[homes[block]] += loads[block];
    extremes_t now = find_extremes(totals, worker_count);
    double longest = totals[now.busiest];
    if (longest <= TOLERATED * now.mean)
        return 0;

    /* Several workers may be the busiest, so a gain can take several moves to show. */
    for (int moves = 1; moves <= block_count && move_one(loads, trial, block_count, totals, now);
         moves++) {
        now = find_extremes(totals, worker_count);
        if (totals[now.busiest] < WORTHWHILE * longest) {
            longest = totals[now.busiest];
            kept = moves;
            memcpy(homes, trial, sizeof(trial));
        }
    }
    return kept;
}
