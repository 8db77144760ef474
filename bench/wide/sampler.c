#include "bench/wide/sampler.h"

#include <math.h>

/* Batches are multiples of this, so that no step is left over when several share a pass. */
enum { ROUND = 24 };

#define BATCH_SECONDS 0.025
#define CASE_SECONDS 0.3      /* no batch starts after these */
#define SLOW_STEP_SECONDS 0.1 /* such steps are timed one by one */

int sampler_first_batch(double step_seconds)
{
    return step_seconds < SLOW_STEP_SECONDS ? ROUND : 1;
}

void sampler_add(sampler_t *sampler, double seconds)
{
    sampler->samples[sampler->count++] = seconds / sampler->steps;
    sampler->spent += seconds;
    if (sampler->count > SAMPLES || sampler->spent > CASE_SECONDS)
        sampler->steps = 0;
    else if (seconds < BATCH_SECONDS)
        sampler->steps = ROUND * (int)ceil(sampler->steps * BATCH_SECONDS / seconds / ROUND);
}

double sampler_result(sampler_t *sampler)
{
    int warm_ups = sampler->count > 1;
    return median(sampler->samples + warm_ups, sampler->count - warm_ups);
}
