/* Folders and small whole files that Sundog keeps for itself, such as those of the cache. */
#ifndef SUNDOG_RUNTIME_MACHINE_FOLDERS_H
#define SUNDOG_RUNTIME_MACHINE_FOLDERS_H

#include "support/arena.h"

/* A relative path would move with the working folder, and a compiler may take it for an option. */
const char *path_absolute(arena_t *arena, const char *path);

/* Makes a folder and its parents. Returns 0 if files can be made in it, or else an errno value. */
int folder_make(arena_t *arena, const char *path);

/* Makes a folder of a new name in `parent`, or in TMPDIR if that is NULL. NULL after a failure. */
const char *folder_make_private(arena_t *arena, const char *parent);

/* Removes a folder and all that it holds. */
void folder_remove(const char *path);

/* Writes a temporary file and renames it, so that a reader never sees a partial one. Returns 0 or
 * an errno value. */
int file_write(arena_t *arena, const char *path, const void *data, size_t size);

#endif
