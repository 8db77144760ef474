/* The decisions of autotuning, as pure functions of measured times: which plan to try next, and
 * which of two has won.
 *
 * The search is hill climbing from the cost model's plan. It first halves and doubles the model's
 * price of arithmetic, once and twice. That gives another plan only where the model's estimates
 * were close. Then it tries the numbers of steps in a pass that are next to the best plan's. */
#ifndef SUNDOG_RUNTIME_TASKS_TUNING_POLICY_H
#define SUNDOG_RUNTIME_TASKS_TUNING_POLICY_H

#include "halo/plan.h"

enum { MOST_FUSION = 2, SAMPLES = 3 };

typedef struct plan_search {
    plan_choice_t best;
    bool tried[2 * MOST_FUSION + 1][MOST_STEPS_PER_PASS + 1];
} plan_search_t;

static inline bool *search_tried(plan_search_t *search, plan_choice_t choice)
{
    return &search->tried[choice.fusion + MOST_FUSION][choice.steps_per_pass];
}

/* Takes an untried neighbour of the best choice; false if there is none. The best plan's time block
 * has `depth` steps, or 0 if there is none. */
bool search_next(plan_search_t *search, int depth, bool depth_is_given, plan_choice_t *next);

/* The times of a step, in seconds. */
typedef struct samples {
    double seconds[SAMPLES];
} samples_t;

double samples_median(samples_t samples);

/* A disturbance can only slow a sample down, so one must not make the champion lose. */
bool challenger_wins(samples_t champion, samples_t challenger);

#endif
