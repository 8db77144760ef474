/* The folder that keeps compiled kernels and StarPU's measurements between runs. */
#ifndef SUNDOG_RUNTIME_MACHINE_CACHE_H
#define SUNDOG_RUNTIME_MACHINE_CACHE_H

#include <stdbool.h>

#include "support/arena.h"

/* A writable folder of that name in the cache; NULL after a failure. If the cache cannot be
 * written, it is in a private temporary folder. */
const char *cache_folder(arena_t *arena, const char *name);

/* Where that folder is kept between runs, whether or not it exists or can be written; NULL if the
 * environment names no such place. */
const char *cache_lasting_folder(arena_t *arena, const char *name);

/* Removes the temporary folder, if there is one. */
void cache_close(void);

typedef struct bytes {
    char *data;
    size_t size;
} bytes_t;

/* The whole file; empty if it cannot be read. */
bytes_t cache_read(arena_t *arena, const char *path);

/* Replaces the file at once, so that a reader sees the old one or the new one. */
bool cache_write(arena_t *arena, const char *path, const void *data, size_t size);

/* Makes a folder and its parents. Returns 0 if files can be made in it, or else an errno value. */
int folder_make(arena_t *arena, const char *path);

#endif
