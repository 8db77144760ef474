#include "runtime/tasks/tuning/policy.h"

#include <stdlib.h>

/* To displace the champion, a plan must take at most this share of its time. */
static const double LEAST_GAIN = 0.97;

static bool take(plan_search_t *search, plan_choice_t choice, plan_choice_t *next)
{
    if (abs(choice.fusion) > MOST_FUSION || *search_tried(search, choice))
        return false;
    *search_tried(search, choice) = true;
    *next = choice;
    return true;
}

bool search_next(plan_search_t *search, int depth, bool depth_is_given, plan_choice_t *next)
{
    plan_choice_t best = search->best;
    *search_tried(search, best) = true;
    for (int change = 1; change <= MOST_FUSION; change++)
        if (take(search, (plan_choice_t){best.fusion + change, best.steps_per_pass}, next) ||
            take(search, (plan_choice_t){best.fusion - change, best.steps_per_pass}, next))
            return true;

    /* A choice of 1 means no time block, which differs from a time block of a single step. */
    int steps = max_int(depth, 1);
    const int depths[] = {2 * steps, steps + 1, steps - 1, steps / 2, depth == 1};
    for (const int *other = depths; other < depths + COUNT_OF(depths); other++)
        if (*other >= 1 && *other <= MOST_STEPS_PER_PASS && !depth_is_given &&
            take(search, (plan_choice_t){best.fusion, *other}, next))
            return true;
    return false;
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static samples_t sorted(samples_t samples)
{
    qsort(samples.seconds, SAMPLES, sizeof(double), compare_seconds);
    return samples;
}

double samples_median(samples_t samples)
{
    return sorted(samples).seconds[SAMPLES / 2];
}

bool challenger_wins(samples_t champion, samples_t challenger)
{
    return samples_median(challenger) < LEAST_GAIN * sorted(champion).seconds[0];
}
