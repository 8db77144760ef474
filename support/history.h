/* Sequential consistency, which is also how StarPU orders tasks: a read follows the last write, and
 * a write follows that and all the reads since. Users are numbered, and come in their order. */
#ifndef SUNDOG_SUPPORT_HISTORY_H
#define SUNDOG_SUPPORT_HISTORY_H

#include <stdbool.h>

#include "support/arena.h"

/* Of one piece of data. It starts as {0}. */
typedef struct history {
    int_list_t users; /* the last writer, if there is one, and then the readers since */
    bool written;
} history_t;

/* Records a use, and adds the other users that it must follow to `after`. */
void history_use(arena_t *arena, history_t *history, int user, bool writes, int_list_t *after);

#endif
