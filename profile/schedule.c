#include "profile/schedule.h"

#include <stdlib.h>
#include <string.h>

#include "support/error.h"

enum { MOST_RELAYS = 64 }; /* a reduction's result is relayed down a far shallower tree */

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static void sort(item_list_t *list, int (*order)(const void *, const void *))
{
    if (list->count)
        qsort(list->items, (size_t)list->count, sizeof(item_t *), order);
}

const char *task_name(const schedule_t *schedule, const item_t *task)
{
    return schedule->journals.items[task->rank].names.items[task->event->name];
}

/* ---- Tasks ---- */

/* The activity of a task, by its name or the first word of that. A new one is added to the
 * schedule. */
static int activity_of(arena_t *arena, schedule_t *schedule, const char *task)
{
    static const activity_t verbs[] = {{ROLE_EXCHANGE, "pack "},
                                       {ROLE_EXCHANGE, "unpack "},
                                       {ROLE_REDUCTION, "merge "},
                                       {ROLE_REDUCTION, "round "},
                                       {ROLE_REDUCTION, "scalar "}};
    activity_t wanted = {ROLE_STAGE, task};
    for (int n = 0; n < COUNT_OF(verbs); n++)
        if (strncmp(task, verbs[n].name, strlen(verbs[n].name)) == 0)
            wanted = (activity_t){verbs[n].role, task + strlen(verbs[n].name)};
    if (strcmp(task, "clear total") == 0 || strcmp(task, "scalar store") == 0)
        wanted = (activity_t){ROLE_REDUCTION, "(starting values)"};
    if (strcmp(task, "note NaNs") == 0)
        wanted = (activity_t){ROLE_REDUCTION, "find NaNs"};
    FOR_EACH (known, schedule->activities)
        if (known->role == wanted.role && strcmp(known->name, wanted.name) == 0)
            return (int)(known - schedule->activities.items);
    LIST_PUSH(arena, schedule->activities, wanted);
    return schedule->activities.count - 1;
}

static int by_start(const void *first, const void *second)
{
    const item_t *a = *(item_t *const *)first, *b = *(item_t *const *)second;
    return a->start != b->start ? compare(a->start, b->start) : compare(a - b, 0);
}

static int by_end(const void *first, const void *second)
{
    const item_t *a = *(item_t *const *)first, *b = *(item_t *const *)second;
    return a->end != b->end ? compare(a->end, b->end) : compare(a - b, 0);
}

static void join_batches(item_t *items, int count)
{
    for (item_t *item = items; item < items + count; item++)
        item->first = item->event->part == PART_NEXT ? item[-1].first : item;
    for (int n = count - 1; n >= 0; n--)
        items[n].last =
            n + 1 < count && items[n + 1].first == items[n].first ? items[n + 1].last : &items[n];

    /* A message's end is recorded only after it has released its tasks, so it may be late. */
    for (const item_t *item = items; item < items + count; item++)
        FOR_EACH (before, item->event->after)
            if (item->event->kind == EVENT_TASK && items[*before].event->kind != EVENT_TASK)
                items[*before].end = earlier(items[*before].end, item->first->start);
}

static void add_items(arena_t *arena, schedule_t *schedule, const journal_t *journal)
{
    int *activities = ARENA_NEW(arena, int, journal->names.count);
    for (int n = 0; n < journal->names.count; n++)
        activities[n] = activity_of(arena, schedule, journal->names.items[n]);
    int first_lane = schedule->lanes.count;
    FOR_EACH (worker, journal->workers)
        LIST_PUSH(arena, schedule->lanes, {.rank = journal->rank, .worker = worker});

    item_t *items = schedule->items[journal->rank] = schedule->all.items + schedule->all.count;
    schedule->all.count += journal->events.count;
    for (int n = 0; n < journal->events.count; n++) {
        const event_t *event = journal->events.items[n];
        items[n] = (item_t){
            .event = event, .rank = journal->rank, .start = event->start, .end = event->end};
        if (event->kind != EVENT_TASK)
            continue;
        items[n].activity = activities[event->name];
        items[n].lane = first_lane + event->worker;
        LIST_PUSH(arena, schedule->lanes.items[items[n].lane].tasks, &items[n]);
    }
    join_batches(items, journal->events.count);
}

static const item_t *last_ended(const item_list_t *tasks_by_end, int64_t time)
{
    int low = 0, high = tasks_by_end->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (tasks_by_end->items[middle]->end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? tasks_by_end->items[low - 1] : NULL;
}

/* Of a message, or of the first call of a batch. */
static void find_cause(const item_t *items, const item_list_t *tasks_by_end, item_t *item)
{
    for (const item_t *call = item; call <= item->last; call++) {
        FOR_EACH (before, call->event->after) {
            const item_t *needed = &items[*before];
            if (!item->cause || needed->last->end > item->cause->end) {
                item->needed = needed;
                item->cause = needed->last;
            }
        }
    }
    int64_t submitted = item->event->submitted;
    item->late = !item->cause || item->cause->end < submitted;
    item->ready = item->late ? submitted : item->cause->end;
    if (item->late)
        item->needed = item->cause = last_ended(tasks_by_end, submitted);
}

static void find_causes(item_t *items, int count)
{
    arena_t scratch = {0};
    item_list_t tasks = {0};
    for (item_t *item = items; item < items + count; item++)
        if (item->event->kind == EVENT_TASK && !is_slice(item))
            LIST_PUSH(&scratch, tasks, item);
    sort(&tasks, by_end);
    for (item_t *item = items; item < items + count; item++) {
        if (item->event->part == PART_FIRST) {
            find_cause(items, &tasks, item);
        } else {
            item->needed = item->cause =
                is_slice(item) ? &items[item->event->after.items[0]] : item - 1;
            item->ready = item->start;
        }
    }
    arena_free(&scratch);
}

/* ---- Messages ---- */

static int compare_channels(const item_t *a, const item_t *b)
{
    bool a_sends = a->event->kind == EVENT_SEND, b_sends = b->event->kind == EVENT_SEND;
    int from = compare(a_sends ? a->rank : a->event->peer, b_sends ? b->rank : b->event->peer);
    int to = compare(a_sends ? a->event->peer : a->rank, b_sends ? b->event->peer : b->rank);
    return from ? from : to ? to : compare(a->event->tag, b->event->tag);
}

/* Messages with the same two ranks and tag arrive in the order in which they were submitted. */
static int by_channel(const void *first, const void *second)
{
    const item_t *a = *(item_t *const *)first, *b = *(item_t *const *)second;
    int order = compare_channels(a, b);
    return order ? order : compare(a - b, 0);
}

const item_t *message_author(const schedule_t *schedule, const item_t *message)
{
    for (int relay = 0; relay < MOST_RELAYS && message->event->kind != EVENT_TASK; relay++) {
        const item_t *send = message->sender ? message->sender : message;
        if (!send->event->after.count)
            return NULL;
        message = &schedule->items[send->rank][send->event->after.items[0]];
    }
    return message->event->kind == EVENT_TASK ? message : NULL;
}

static bool pair_messages(arena_t *arena, schedule_t *schedule)
{
    item_list_t sends = {0}, receives = {0};
    FOR_EACH (item, schedule->all) {
        if (item->event->kind == EVENT_SEND)
            LIST_PUSH(arena, sends, item);
        if (item->event->kind == EVENT_RECEIVE)
            LIST_PUSH(arena, receives, item);
    }
    sort(&sends, by_channel);
    sort(&receives, by_channel);
    for (int n = 0; n < sends.count || n < receives.count; n++) {
        int order = n == sends.count      ? 1
                    : n == receives.count ? -1
                                          : compare_channels(sends.items[n], receives.items[n]);
        if (order) {
            const item_t *lone = order < 0 ? sends.items[n] : receives.items[n];
            return fail("the journals of ranks %d and %d do not agree on their messages",
                        lone->rank, lone->event->peer);
        }
        item_t *send = sends.items[n], *receive = receives.items[n];
        receive->sender = send;
        send->start = earlier(send->ready, send->end);
        receive->start = earlier(later(send->ready, receive->ready), receive->end);
    }
    FOR_EACH (item, schedule->all) {
        const item_t *author = message_author(schedule, item);
        item->activity = author ? author->activity : activity_of(arena, schedule, "pack ?");
    }
    return true;
}

bool schedule_make(arena_t *arena, journal_list_t journals, schedule_t *schedule)
{
    size_t count = 0;
    FOR_EACH (journal, journals)
        count += (size_t)journal->events.count;
    *schedule = (schedule_t){.journals = journals,
                             .all.items = ARENA_NEW(arena, item_t, count),
                             .items = ARENA_NEW(arena, item_t *, journals.count)};
    FOR_EACH (journal, journals) {
        add_items(arena, schedule, journal);
        find_causes(schedule->items[journal->rank], journal->events.count);
    }
    FOR_EACH (lane, schedule->lanes) {
        sort(&lane->tasks, by_start);
        for (int n = 1; n < lane->tasks.count; n++)
            lane->tasks.items[n]->previous = lane->tasks.items[n - 1];
    }
    return pair_messages(arena, schedule);
}
