/* A lease on a lock file, for where the kernel's lock does not reach: on a file system that has no
 * locks, such as Cray's DVS, or that keeps them within each node, such as Lustre with `localflock`.
 *
 * The holder writes the name of its process into the file, and a thread renews the file's time
 * stamp every second. Whether a holder on the same system still lives is known at once. One on
 * another system counts as dead if the stamp is seen to stand still for five seconds. So no clocks
 * need agree, and nothing that a killed run has left must be removed by hand. */
#ifndef SUNDOG_SUPPORT_LEASE_H
#define SUNDOG_SUPPORT_LEASE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* It does not move while it is held. */
typedef struct lease {
    int descriptor;
    pthread_t renewer;
    sem_t ended;
} lease_t;

/* Whether a living process holds the file. With `locked`, the caller has the kernel's lock on it,
 * so none on this system does. */
bool lease_is_held(const char *path, bool locked);

/* Takes the lease on an open file that nobody holds. Sets errno if it fails. */
bool lease_start(lease_t *lease, int descriptor);

/* Whether the file still names this process. Of two that start at once, only the later one is. */
bool lease_is_own(const char *path);

void lease_end(lease_t *lease);

#endif
