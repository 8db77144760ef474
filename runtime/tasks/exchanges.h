/* Halo exchanges as tasks. Each block has a task that packs and one that unpacks, and between two
 * blocks there is one message. Messages between ranks go through StarPU-MPI. A block copies its own
 * points directly, and on a CPU also large halos from its rank's other blocks. */
#ifndef SUNDOG_RUNTIME_TASKS_EXCHANGES_H
#define SUNDOG_RUNTIME_TASKS_EXCHANGES_H

#include "runtime/tasks/state.h"

/* Collective. Fails on a rank where SUNDOG_OVERLAP, SUNDOG_RECEIVE or SUNDOG_COPY is wrong. */
bool exchanges_create(tasks_t *tasks);

/* Submits the exchange of the stale halos that the node reads, if there are any, and returns NULL.
 * But where the node can hide the messages, it stops short of awaiting them and returns each
 * block's split. The caller then submits the interiors, exchanges_finish, and the boundary strips.
 */
const split_t *exchanges_submit_halos(tasks_t *tasks, const node_t *node);
void exchanges_finish(tasks_t *tasks);

void exchanges_submit_spread(tasks_t *tasks, const node_t *node);

#endif
