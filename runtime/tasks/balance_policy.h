/* The policy of load balancing: which worker should have which block, given the time that each
 * block takes. It is a pure function. */
#ifndef SUNDOG_RUNTIME_TASKS_BALANCE_POLICY_H
#define SUNDOG_RUNTIME_TASKS_BALANCE_POLICY_H

/* Moves blocks away from the busiest workers, and returns how many moves it made. `homes` has each
 * block's worker, from 0. A block that moves loses its caches, so small gains are left alone. */
int balance_policy_assign(const double *loads, int *homes, int block_count, int worker_count);

#endif
