/* How much memory this process may still take, and what happens when there is no more.
 *
 * Linux seldom refuses memory. It kills a process that touches more than its node or its control
 * group has, and StarPU aborts if malloc does fail. So Sundog asks before it takes. What a run
 * needs is known from its plan, and too much is an ordinary error. Arenas and StarPU's handles grow
 * piece by piece, in code that cannot fail; they are counted here, and if they are about to exhaust
 * the memory, the process ends with a message. */
#ifndef SUNDOG_SUPPORT_MEMORY_H
#define SUNDOG_SUPPORT_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* The bytes that are free on this node, within the control group's limit. Ranks share them. */
double memory_free(void);

/* The bytes that this process may still map under ulimit -v and -d. Infinite without a limit. */
double memory_free_addresses(void);

/* Fails unless it may map that many, which `user`, such as "the run", needs. */
bool memory_check_addresses(double bytes, const char *user);

/* Ends the process unless it may take this much more. */
void memory_demand(size_t bytes);

/* Count memory just before it is allocated, and once it is freed. Taking demands it,
 * in steps of some megabytes. */
void memory_take(size_t bytes);
void memory_give_back(size_t bytes);

/* Ends the process, after an allocation of this size has failed. */
_Noreturn void memory_exhausted(size_t bytes);

#endif
