/* Runs a kernel on a CPU worker, and times it. A team shares the call. Otherwise a long call is cut
 * into slices, which idle workers may steal. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_CPU_CALL_H
#define SUNDOG_RUNTIME_TASKS_STAGES_CPU_CALL_H

#include "runtime/starpu/stealing.h"
#include "runtime/tasks/batch.h"
#include "runtime/tasks/launch.h"

/* Of all the workers that took part. */
typedef struct effort {
    double seconds;
    bool underflowed;
} effort_t;

/* `bytes` are those that the call moves. With `flushes`, subnormal numbers become zero. */
effort_t cpu_call(const work_t *work, const kernel_call_t *call, double bytes, stealing_t stealing,
                  bool flushes);

#endif
