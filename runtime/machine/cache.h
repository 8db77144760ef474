/* The cache folder, which keeps JIT-compiled kernels and measured times between runs.
 *
 * Many ranks and jobs may use it at once, so files are replaced atomically. It needs no locks, and
 * no job ever waits for another. Whoever reads a file checks it, and makes it again if it is
 * damaged. When the cache outgrows its limit, the least recently used files are removed. */
#ifndef SUNDOG_RUNTIME_MACHINE_CACHE_H
#define SUNDOG_RUNTIME_MACHINE_CACHE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "runtime/machine/folders.h"

/* Reads the limit, SUNDOG_CACHE_SIZE. `job` is a number that the ranks of this job share with no
 * other process, or 0 for a single rank. */
bool cache_open(uint64_t job);

/* Removes the temporary folder, if there is one. */
void cache_close(void);

/* Returns a writable subfolder of that name, or NULL after a failure. If the cache cannot be
 * written, the subfolder is in a private temporary folder. */
const char *cache_folder(arena_t *arena, const char *name);

/* The same, but always in the temporary folder. */
const char *cache_temporary_folder(arena_t *arena, const char *name);

/* The path of that subfolder in the real cache, which may be missing or read-only; NULL if the
 * environment names no cache. */
const char *cache_lasting_folder(arena_t *arena, const char *name);

typedef struct bytes {
    char *data;
    size_t size;
} bytes_t;

/* The whole file, which counts as used from now; empty if it cannot be read. */
bytes_t cache_read(arena_t *arena, const char *path);

bool cache_write(arena_t *arena, const char *path, const void *data, size_t size);

/* Claims the making of a file, so that the ranks of a job divide the work. False if another of them
 * has claimed it. Claims only save work, so this is true where they cannot be made. */
bool cache_claim(arena_t *arena, const char *path);
void cache_release(arena_t *arena, const char *path);

/* Brings the cache within its limit, but spares what has been used since about `start`. */
void cache_trim(time_t start);

#endif
