/* A performance model: it predicts the time of a step from a few figures of the machine.
 * docs/scaling.md explains it. */
#ifndef SUNDOG_EXPLAIN_TIME_MODEL_H
#define SUNDOG_EXPLAIN_TIME_MODEL_H

#include "explain/dry_run.h"

/* Of one rank, in bytes a second and in seconds. */
typedef struct speeds {
    double memory_bandwidth, link_bandwidth, latency;
} speeds_t;

/* One step of the slowest rank, in seconds. The first four add up to it. */
typedef struct prediction {
    double kernels, copies, waiting, reductions;
    double hidden; /* what messages take while interiors are computed */
    double kernel_bytes;
} prediction_t;

/* Gives the figures that are 0 typical values. Fails on any that no machine could have. */
bool speeds_complete(speeds_t *speeds, bool gpu);

prediction_t time_model_predict(const rank_classes_t *classes, const dry_run_t *dry_run,
                                speeds_t speeds);

static inline double prediction_seconds(prediction_t step)
{
    return step.kernels + step.copies + step.waiting + step.reductions;
}

#endif
