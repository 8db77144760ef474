/* Finds dependencies from the order of reads and writes, as StarPU does for tasks: a read follows
 * the last write, and a write follows that and all reads since. Users are numbered in order. */
#ifndef SUNDOG_SUPPORT_HISTORY_H
#define SUNDOG_SUPPORT_HISTORY_H

#include <stdbool.h>

#include "support/arena.h"

/* The history of one piece of data. It starts as {0}. */
typedef struct history {
    int_list_t users; /* the last writer, if there is one, and then the readers since */
    bool written;
} history_t;

/* Records a use, and adds the other users that it must follow to `after`. */
void history_use(arena_t *arena, history_t *history, int user, bool writes, int_list_t *after);

#endif
