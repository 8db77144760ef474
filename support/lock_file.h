/* Lock files, which keep two runs from writing one path.
 *
 * The lock is on a hidden file beside the path, since the file itself may not exist yet, is
 * replaced by renaming, and must stay open to readers, which HDF5 makes take a lock too. The kernel
 * releases the lock when its process ends, so a lock file that a killed run has left means nothing.
 * Nobody waits for a lock. Not every file system has locks that all nodes see, so the holder also
 * takes a lease on the file (lease.h). */
#ifndef SUNDOG_SUPPORT_LOCK_FILE_H
#define SUNDOG_SUPPORT_LOCK_FILE_H

#include <stdbool.h>

#include "support/arena.h"
#include "support/lease.h"

/* It starts as {0}, and does not move while it is held. */
typedef struct lock_file {
    const char *path; /* NULL unless it is held */
    lease_t lease;    /* which has its descriptor */
} lock_file_t;

/* Locks a resolved path, which messages call `name`. This also shows that files can be made in its
 * folder, which permissions alone do not tell on a network file system. */
bool lock_file_take(lock_file_t *lock, arena_t *arena, const char *path, const char *name);

void lock_file_release(lock_file_t *lock);

/* Marks a file that is to be written in place, until its descriptor is closed. This fails if
 * another run has marked it, which may know it by a hard link, or by the name that it had before.
 */
bool lock_file_mark(int descriptor, const char *name);

#endif
