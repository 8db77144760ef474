/* Calibration runs: the time of a step, measured on an engine that is then thrown away. A
 * history-based performance model of StarPU keeps such times from run to run. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_CALIBRATE_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_CALIBRATE_H

#include "runtime/tasks/state.h"

/* Whether a step can be run with no effect but on the engine's own fields. */
bool calibration_is_possible(const tasks_t *tasks);

/* Collective. The seconds of the slowest rank; NAN on all ranks if the work fails. */
double calibration_time(tasks_t *tasks);

/* What was timed: a hash of the work, and the workers that each rank had for it. */
typedef struct calibration_key {
    uint64_t work;
    int gpus, cores;
} calibration_key_t;

/* Collective. NAN if the model has no such time. */
double calibration_recall(sundog_context *context, calibration_key_t calibration_key);
void calibration_note(sundog_context *context, calibration_key_t calibration_key, double seconds);

#endif
