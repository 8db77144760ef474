/* Arena (region) allocation, and growing lists that live in an arena.
 *
 * A program, a plan and a run each own an arena and free it in one go, so error paths do not leak.
 * Arenas hold descriptions, whose size the language's limits bound, and never field data. */
#ifndef SUNDOG_SUPPORT_ARENA_H
#define SUNDOG_SUPPORT_ARENA_H

#include <stddef.h>

/* An arena starts as {0}. */
typedef struct arena {
    struct arena_chunk *newest;
} arena_t;

/* Zeroed memory, aligned for any type. Never NULL: see memory.h for when there is no more. */
void *arena_allocate(arena_t *arena, size_t size);
void *arena_copy(arena_t *arena, const void *data, size_t size);
char *arena_format(arena_t *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
void arena_free(arena_t *arena);

/* How much has been allocated from it. */
size_t arena_bytes(const arena_t *arena);

#define ARENA_NEW(arena, type, count)                                                              \
    ((type *)arena_allocate(arena, sizeof(type) * (size_t)(count)))

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* A list starts as {0}. Pushing may move its items. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        int count, capacity;                                                                       \
    }

typedef LIST(int) int_list_t;

void *arena_grow(arena_t *arena, void *items, int count, int *capacity, size_t item_size);

#define LIST_PUSH(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list).items) pushed_ = __VA_ARGS__;                                           \
        (list).items =                                                                             \
            arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof(pushed_));      \
        (list).items[(list).count++] = pushed_;                                                    \
    } while (0)

/* Loops over a list through the pointer `item`. The list must not grow meanwhile. */
#define FOR_EACH(item, list)                                                                       \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)

/* The position of `value`, or -1. */
int list_find(const int_list_t *list, int value);

/* The position of `value`, which is appended if it is new. */
int list_include(arena_t *arena, int_list_t *list, int value);

#endif
