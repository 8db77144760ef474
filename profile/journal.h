/* A journal is the event log of one traced rank: its calls, slices and messages, with their times
 * and dependencies. docs/profile.md gives the format of its file.
 *
 * StarPU's FxT trace cannot serve instead. It lacks the bytes that a task moves, and its merge
 * stops at 64 ranks, pairs messages by tag alone and keeps their times in single precision. */
#ifndef SUNDOG_PROFILE_JOURNAL_H
#define SUNDOG_PROFILE_JOURNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "support/arena.h"

typedef enum { EVENT_TASK, EVENT_SEND, EVENT_RECEIVE } event_kind_t;

/* Each call of a batch is an EVENT_TASK, and so is each slice that another worker takes of one. */
typedef enum {
    PART_FIRST, /* the first call of a StarPU task */
    PART_NEXT,  /* a further call of the task of the event before it */
    PART_SLICE  /* of the one call in its `after` */
} task_part_t;

/* Times are nanoseconds on a clock that all ranks share. */
typedef struct event {
    event_kind_t kind;
    task_part_t part;
    int steps; /* that it covers: more than 1 in a time block, 0 outside the step */
    int64_t step;
    int64_t submitted, start, end; /* a message has no start */
    int64_t bytes;                 /* of a message, or of a task's traffic with memory */
    int64_t additions;             /* a task's arithmetic, as so many additions of doubles */
    int name, worker, block;       /* of a task */
    int peer;                      /* of a message: the other rank */
    int64_t tag;
    int_list_t after; /* the earlier events of this rank that it had to follow */
} event_t;

typedef struct journal_worker {
    const char *name;
    int64_t bandwidth; /* of its memory, in bytes a second; 0 if unknown */
    int64_t additions; /* that it can do in a second; 0 if unknown */
} journal_worker_t;

/* What a message costs on an idle machine, in nanoseconds and bytes a second; 0 if unknown. */
typedef struct link {
    int64_t latency, bandwidth;
} link_t;

enum { WITHIN_NODE, BETWEEN_NODES, LINK_COUNT };

typedef struct journal {
    int64_t run; /* the same on all ranks of a job */
    int rank, rank_count;
    int64_t steps; /* that were traced; 0 in version 1 */
    const char *host, *title;
    link_t links[LINK_COUNT]; /* only rank 0 has them */
    LIST(journal_worker_t) workers;
    LIST(const char *) names;
    LIST(event_t *) events; /* in the order of their submission, and then the slices */
} journal_t;

typedef LIST(journal_t) journal_list_t;

/* The files that a profile adds to a folder. */
#define TIMELINE_FILE "timeline.json"
#define PAGE_FILE "profile.html"

char *journal_path(arena_t *arena, const char *folder, int rank);

bool journal_write(const journal_t *journal, const char *path);

/* Reads the journals of all ranks, and checks that every index in an event is in range. */
bool journals_read(arena_t *arena, const char *folder, journal_list_t *journals);

#endif
