/* Subnormal numbers stay exact, and some CPUs take a hundred times longer over them. This notices
 * when kernels that underflow are much slower than the same kernels have been. */
#ifndef SUNDOG_RUNTIME_TASKS_STAGES_SUBNORMALS_H
#define SUNDOG_RUNTIME_TASKS_STAGES_SUBNORMALS_H

#include <stdbool.h>

#include "support/text.h"

/* Of one kernel on one block. It starts all zero. */
typedef struct pace {
    _Atomic double quickest; /* of its calls, in seconds */
    _Atomic double total, lost;
} pace_t;

void pace_note(pace_t *pace, double seconds, bool underflowed);

/* Adds a warning if these lost much of their time. */
void pace_warn(const pace_t *paces, int count, text_t *warnings);

/* Has this thread flush subnormals to zero, or stop doing so. */
void subnormals_flush(bool flush);

/* Whether a result on this thread has underflowed since it last forgot. */
void subnormals_forget(void);
bool subnormals_met(void);

#endif
