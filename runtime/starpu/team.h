/* Fork and join within a task, as in an OpenMP parallel loop. A step on fields that fit the caches
 * is over in microseconds, which is less than the tasks for a block on each core would cost. So
 * such a rank has one block, and its CPU workers share each call as a team.
 *
 * A call has a slice for each CPU worker. Each always gets the same one, whose points thus stay in
 * its caches. The worker that has the task does any slice whose own worker is late. */
#ifndef SUNDOG_RUNTIME_STARPU_TEAM_H
#define SUNDOG_RUNTIME_STARPU_TEAM_H

#include "runtime/starpu/stealing.h"

/* Comes before the workers start. */
void team_start(void);

int team_members(void);

/* Runs on a CPU worker, and returns when each slice has been done once. False if some worker was
 * not there for its own. */
bool team_run(slices_function_t *function, void *job);

/* Runs on an idle CPU worker. If a slice awaits it, it does that one and those that soon follow. */
bool team_serve(int worker);

#endif
