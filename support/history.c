#include "support/history.h"

void history_use(arena_t *arena, history_t *history, int user, bool writes, int_list_t *after)
{
    int_list_t *users = &history->users;
    for (int n = 0; n < (writes ? users->count : history->written); n++)
        if (users->items[n] != user)
            list_include(arena, after, users->items[n]);
    users->count = writes ? 0 : users->count;
    history->written |= writes;
    LIST_PUSH(arena, *users, user);
}
