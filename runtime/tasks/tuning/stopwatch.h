/* Times the steps of the plan that an engine is running, as the run asks for them. It waits for all
 * work at the ends of each sample and each stretch, so it counts nothing of what the run or the
 * host model does in between. The first sample warms up, and is repeated with more steps until it
 * is long enough. All is collective, and gives the times of the slowest rank. */
#ifndef SUNDOG_RUNTIME_TASKS_TUNING_STOPWATCH_H
#define SUNDOG_RUNTIME_TASKS_TUNING_STOPWATCH_H

#include "runtime/tasks/state.h"
#include "runtime/tasks/tuning/policy.h"

typedef struct stopwatch {
    int64_t length; /* of a sample, in steps */
    int taken;      /* samples so far, with the one that warms up */
    samples_t samples;

    /* Of the sample at hand. While it runs, these lack the present values. */
    bool runs;
    int64_t steps, turns;
    double seconds;
} stopwatch_t;

/* Comes before the pass that starts with this step. True once it has all its samples. A turn of a
 * `while` counts as a step, as their number may change from one sample to the next. */
bool stopwatch_lap(tasks_t *tasks, stopwatch_t *watch, int64_t step);

/* Comes at the end of a stretch, before this step. */
void stopwatch_stop(tasks_t *tasks, stopwatch_t *watch, int64_t step);

#endif
