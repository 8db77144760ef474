/* Calibration runs: the time of a step, measured on an engine that is then thrown away. The
 * cache keeps such times from run to run. */
#ifndef SUNDOG_RUNTIME_TASKS_ENGINE_CALIBRATE_H
#define SUNDOG_RUNTIME_TASKS_ENGINE_CALIBRATE_H

#include "runtime/tasks/state.h"

/* Whether a step can be run with no effect but on the engine's own fields. */
bool calibration_is_possible(const tasks_t *tasks);

/* Collective. The seconds of the slowest rank; NAN on all ranks if the work fails. */
double calibration_time(tasks_t *tasks);

/* Collective. The key is a hash of all that the time depends on. NAN if none is kept for it. */
double calibration_recall(sundog_context *context, uint64_t key);
void calibration_note(sundog_context *context, uint64_t key, double seconds);

#endif
