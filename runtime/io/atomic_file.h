/* A new file that takes the place of an old one only when it is whole and on the disk. */
#ifndef SUNDOG_RUNTIME_IO_ATOMIC_FILE_H
#define SUNDOG_RUNTIME_IO_ATOMIC_FILE_H

#include <stdbool.h>
#include <sys/types.h>

#include "support/arena.h"

typedef struct replacement {
    const char *path;                                 /* as the user gave it */
    const char *folder, *final_path, *temporary_path; /* the first ends with a slash */
    const char *alias; /* for netCDF, which might rewrite a user's path, or take it for a URL */
    int descriptor;    /* of the temporary file, or -1 */
} replacement_t;

/* Makes an empty file beside the final one, which is the target if `path` is a link. With `tidy` it
 * removes what earlier writers of this path left when they were killed. */
bool replacement_begin(replacement_t *file, arena_t *arena, const char *path, bool tidy);

/* Puts the file in its place if it is whole. Otherwise removes it, and keeps the last failure. */
bool replacement_end(replacement_t *file, bool whole);

/* Claims a file's bytes from `begin` to `end`, without changing its length. HDF5 does not say why a
 * write failed, and a file that it could not close crashes the process at exit, so a full disk is
 * best found before it starts. Sets errno if it fails. */
bool files_reserve(int descriptor, off_t begin, off_t end);

/* Leaves "cannot write 'path': reason", and returns false. */
bool fail_to_write(const char *path, const char *reason);

#endif
