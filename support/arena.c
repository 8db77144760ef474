#include "support/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/memory.h"

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { FIRST_CHUNK, LARGEST_CHUNK = 0 }; /* so that ASan sees where each allocation ends */
#else
enum { FIRST_CHUNK = 2048, LARGEST_CHUNK = 1 << 20 };
#endif

typedef struct arena_chunk {
    struct arena_chunk *older;
    size_t used, size;
    alignas(max_align_t) char data[];
} arena_chunk_t;

void *arena_allocate(arena_t *arena, size_t size)
{
    size = (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    arena_chunk_t *chunk = arena->newest;
    if (!chunk || chunk->size - chunk->used < size) {
        size_t room = chunk ? 2 * chunk->size : FIRST_CHUNK;
        room = room > LARGEST_CHUNK ? LARGEST_CHUNK : room;
        room = room < size ? size : room;
        memory_take(room);
        chunk = malloc(sizeof(arena_chunk_t) + room);
        if (!chunk)
            memory_exhausted(room);
        *chunk = (arena_chunk_t){.older = arena->newest, .size = room};
        arena->newest = chunk;
    }
    void *memory = chunk->data + chunk->used;
    chunk->used += size;
    return memset(memory, 0, size);
}

void *arena_copy(arena_t *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_format(arena_t *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(arena_t *arena)
{
    while (arena->newest) {
        arena_chunk_t *older = arena->newest->older;
        memory_give_back(arena->newest->size);
        free(arena->newest);
        arena->newest = older;
    }
}

size_t arena_bytes(const arena_t *arena)
{
    size_t bytes = 0;
    for (const arena_chunk_t *chunk = arena->newest; chunk; chunk = chunk->older)
        bytes += chunk->used;
    return bytes;
}

void *arena_grow(arena_t *arena, void *items, int count, int *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *larger = arena_allocate(arena, (size_t)*capacity * item_size);
    return count ? memcpy(larger, items, (size_t)count * item_size) : larger;
}

int list_find(const int_list_t *list, int value)
{
    for (int n = 0; n < list->count; n++)
        if (list->items[n] == value)
            return n;
    return -1;
}

int list_include(arena_t *arena, int_list_t *list, int value)
{
    int position = list_find(list, value);
    if (position >= 0)
        return position;
    LIST_PUSH(arena, *list, value);
    return list->count - 1;
}
