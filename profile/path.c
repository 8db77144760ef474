#include "profile/path.h"

typedef struct search {
    arena_t *arena;
    path_t path;
    int64_t now, begin;
} search_t;

/* Clocks of different nodes disagree a little, so `time` may lie ahead. */
static void go_back(search_t *search, stretch_kind_t kind, const item_t *item, int64_t time)
{
    time = later(time, search->begin);
    if (time >= search->now)
        return;
    LIST_PUSH(search->arena, search->path, {kind, item, time, search->now});
    search->now = time;
}

/* Goes back to the end of what held the item up, and gives that; NULL if it was nothing. */
static const item_t *go_back_through(search_t *search, const item_t *item)
{
    if (item->event->kind == EVENT_TASK) {
        go_back(search, STRETCH_TASK, item, item->start);
        bool queued = item->previous && item->previous->end > item->ready;
        go_back(search, STRETCH_SCHEDULING, item, queued ? item->previous->end : item->ready);
        if (queued)
            return item->previous;
    } else {
        go_back(search, STRETCH_MESSAGE, item, item->start);
        if (item->sender && item->sender->ready >= item->ready)
            item = item->sender;
    }
    go_back(search, STRETCH_SUBMITTING, item, item->cause ? item->cause->end : search->begin);
    return item->cause;
}

path_t path_find(arena_t *arena, const analysis_t *analysis)
{
    search_t search = {.arena = arena, .now = analysis->span.end, .begin = analysis->span.begin};

    /* The count ends the search if damaged journals have a cycle. */
    int left = analysis->schedule->all.count;
    for (const item_t *item = analysis->span.last_task;
         item && search.now > search.begin && left--;)
        item = go_back_through(&search, item);
    go_back(&search, STRETCH_SUBMITTING, analysis->span.last_task, search.begin);

    stretch_t *stretches = search.path.items;
    for (int low = 0, high = search.path.count - 1; low < high; low++, high--) {
        stretch_t kept = stretches[low];
        stretches[low] = stretches[high];
        stretches[high] = kept;
    }
    return search.path;
}
