/* Joins the journals of all ranks into one schedule. Sends are paired with receives, each worker's
 * tasks are sorted by time, and every event is linked to the one that it waited for last.
 *
 * A journal gives each call the dependencies of its own buffers. But a batch starts only when all
 * its calls can, and releases others only when all have ended, so waiting is traced by batches. */
#ifndef SUNDOG_PROFILE_SCHEDULE_H
#define SUNDOG_PROFILE_SCHEDULE_H

#include "profile/journal.h"

typedef enum { ROLE_STAGE, ROLE_EXCHANGE, ROLE_REDUCTION, ROLE_COUNT } role_t;

/* What tasks and messages are counted under. `pack u`, `unpack u` and the messages between them
 * are all the exchange `u`. */
typedef struct activity {
    role_t role;
    const char *name;
} activity_t;

/* An event, with what the other journals and events reveal about it. */
typedef struct item {
    const event_t *event;
    int rank, activity;
    int lane;           /* of a task */
    int64_t start, end; /* a message starts when it could be both sent and received */
    int64_t ready;      /* it had been submitted, and all that it follows had ended */

    /* The dependency that ended last. If the item was `late`, that is, submitted only after all its
     * dependencies had ended, the task of its rank that ended last before then. May be NULL. */
    const struct item *cause;
    bool late;
    const struct item *needed;       /* the call of the cause's batch whose buffer it waited for */
    const struct item *first, *last; /* call of its batch; for a message, itself */
    const struct item *previous;     /* on its worker */
    const struct item *sender;       /* of a receive */
} item_t;

typedef LIST(item_t *) item_list_t;

/* One worker, and its tasks in order. */
typedef struct lane {
    int rank;
    const journal_worker_t *worker;
    item_list_t tasks;
} lane_t;

typedef struct schedule {
    journal_list_t journals;
    LIST(item_t) all; /* rank by rank */
    item_t **items;   /* for each rank, where its events start in `all` */
    LIST(lane_t) lanes;
    LIST(activity_t) activities;
} schedule_t;

bool schedule_make(arena_t *arena, journal_list_t journals, schedule_t *schedule);

const char *task_name(const schedule_t *schedule, const item_t *task);

/* The task that filled a message; NULL if that was before the trace. */
const item_t *message_author(const schedule_t *schedule, const item_t *message);

static inline bool is_slice(const item_t *item)
{
    return item->event->part == PART_SLICE;
}

static inline int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

#endif
