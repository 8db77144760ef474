/* Writing files so that a kill or a full disk leaves none half written.
 *
 * A new file is written under a temporary name in the folder of the final one, and is renamed once
 * it is complete and on the disk (atomic replacement). So any earlier file stays as it was until
 * then. The temporary name follows from the final one, so the next attempt removes what a killed
 * process has left. */
#ifndef SUNDOG_SUPPORT_DISK_H
#define SUNDOG_SUPPORT_DISK_H

#include <stdbool.h>
#include <sys/types.h>

#include "support/arena.h"

/* Fails with "cannot write 'path': reason". */
bool fail_to_write(const char *path, const char *reason);

/* Fails in that way, with errno as the reason, unless a system call succeeded. */
bool check_written(const char *path, bool succeeded);

/* Whether a file may have this length under `ulimit -f`. Sets errno if not. The functions below ask
 * this first, as the kernel would end a host model with a signal. */
bool fits_size_limit(off_t length);

/* These do all that they are asked, or set errno. */
bool disk_read(int descriptor, void *bytes, size_t size, off_t offset);
bool disk_write(int descriptor, const void *bytes, size_t size, off_t offset);
bool disk_copy(int from, off_t begin, off_t end, int to, off_t offset);
bool disk_resize(int descriptor, off_t length);

/* As disk_write at the end of a file, but a kill of this process or its group does not cut the
 * write short. The kernel looks for a kill between the pages of a write, so a child makes it. */
bool disk_append_whole(int descriptor, const void *bytes, size_t size, off_t end);

/* The absolute path, without links, of a file that need not exist yet. It follows a link to such a
 * file too. If the folder cannot be found, it sets errno and gives NULL. */
const char *path_resolve(arena_t *arena, const char *path);

/* The same for a file that is to be written. Fails if something else is there, or it is read-only.
 */
const char *path_to_write(arena_t *arena, const char *path);

/* The path of a helper file beside a resolved one. A hash stands for the name, which may be too
 * long to take a suffix. */
const char *path_of_helper(arena_t *arena, const char *path, const char *prefix,
                           const char *suffix);

/* Whether the descriptor is open on the file that now has this path. */
bool path_names(const char *path, int descriptor);

/* ---- Atomic replacement ---- */

typedef struct replacement {
    arena_t arena;
    const char *path; /* as the user gave it */
    const char *final_path, *temporary_path;
    int descriptor; /* of the new file, which has the permissions of the old one */
} replacement_t;

/* Finish it even if this fails. */
bool replacement_start(replacement_t *replacement, const char *path);

/* Puts the new file in its place if it is `complete`, and else removes it. */
bool replacement_finish(replacement_t *replacement, bool complete);

/* Both, for contents that are at hand. */
bool replace_file(const char *path, const void *bytes, size_t size);

#endif
