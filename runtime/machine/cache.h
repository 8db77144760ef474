/* The cache folder, which keeps JIT-compiled kernels, autotuning results and StarPU's calibration
 * between runs. Many ranks and jobs may use it at once, so files are replaced atomically. */
#ifndef SUNDOG_RUNTIME_MACHINE_CACHE_H
#define SUNDOG_RUNTIME_MACHINE_CACHE_H

#include <stdbool.h>

#include "support/arena.h"

/* Returns a writable subfolder of that name, or NULL after a failure. If the cache cannot be
 * written, the subfolder is in a private temporary folder. */
const char *cache_folder(arena_t *arena, const char *name);

/* The path of that subfolder in the real cache, which may be missing or read-only; NULL if the
 * environment names no cache. */
const char *cache_lasting_folder(arena_t *arena, const char *name);

/* Removes the temporary folder, if there is one. */
void cache_close(void);

typedef struct bytes {
    char *data;
    size_t size;
} bytes_t;

/* The whole file; empty if it cannot be read. */
bytes_t cache_read(arena_t *arena, const char *path);

/* Writes a temporary file and renames it, so that a reader never sees a partial one. */
bool cache_write(arena_t *arena, const char *path, const void *data, size_t size);

/* Makes a folder and its parents. Returns 0 if files can be made in it, or else an errno value. */
int folder_make(arena_t *arena, const char *path);

#endif
