/* Work stealing within a task. A long call is cut into slices, such as groups of rows, and idle CPU
 * workers take some of them.
 *
 * The owner works from the front and thieves from the back. So a call that nobody steals from keeps
 * its order, and the same few slices leave their core's caches from step to step. */
#ifndef SUNDOG_RUNTIME_STARPU_STEALING_H
#define SUNDOG_RUNTIME_STARPU_STEALING_H

#include <stdbool.h>

typedef enum { STEAL_AUTO, STEAL_ALWAYS, STEAL_NEVER, STEAL_AS_TEAM /* see team.h */ } stealing_t;

/* With fewer slices, stealing loses more in cache misses than it gains. */
enum { FEWEST_SLICES = 4 };

/* Does the slices from `first` to before `end`. Several threads may call it at once. */
typedef void slices_function_t(void *job, int first, int end);

/* Runs on the worker `owner`. Returns when each slice has been done once, there or by a thief. */
void stealing_offer(int owner, int count, slices_function_t *function, void *job);

/* Runs on any other thread, and steals one slice of that worker's call. False if none is left. */
bool stealing_help(int owner);

#endif
