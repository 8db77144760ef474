/* The batches of steps in which the wide benchmark times a case, for Sundog and for plain loops
 * alike. The first batch is the one that the caller asks for. It is a warm-up and sets the length
 * of the others, unless it is so slow that it must serve as the only sample. */
#ifndef SUNDOG_BENCH_WIDE_SAMPLER_H
#define SUNDOG_BENCH_WIDE_SAMPLER_H

#include "bench/bench.h"

/* Steps before the first batch, which are never timed. */
enum { OPENING_STEPS = 2 };

typedef struct sampler {
    int steps; /* of the next batch; 0 when there are enough samples */
    int count;
    double samples[1 + SAMPLES], spent;
} sampler_t;

/* The length of a first batch, for steps that take about this many seconds. */
int sampler_first_batch(double step_seconds);

/* Takes the seconds of a whole batch. */
void sampler_add(sampler_t *sampler, double seconds);

/* The seconds of a step. */
double sampler_result(sampler_t *sampler);

#endif
