/* Lets the CPU workers that have no task take slices of another's long call.
 *
 * The owner works from the front and helpers from the back. So a call that nobody helps with keeps
 * its order, and the same few slices leave their core from step to step. */
#ifndef SUNDOG_RUNTIME_STARPU_STEALING_H
#define SUNDOG_RUNTIME_STARPU_STEALING_H

#include <stdbool.h>

typedef enum { STEAL_AUTO, STEAL_ALWAYS, STEAL_NEVER } stealing_t;

/* A call of fewer would lose more by leaving its core's caches. */
enum { FEWEST_SLICES = 4 };

/* Does the slices from `first` to before `end`. Several threads may call it at once. */
typedef void slices_function_t(void *job, int first, int end);

/* On the worker `owner`. Returns when each slice has been done once, there or by a helper. */
void stealing_offer(int owner, int count, slices_function_t *function, void *job);

/* On any other thread: does a slice of what that worker offers. False if none is left. */
bool stealing_help(int owner);

#endif
