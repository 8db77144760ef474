/* Attributes every worker's time to an activity that it ran or waited for, or to a reason for being
 * idle, and compares the ranks. Times are nanoseconds, summed over workers. */
#ifndef SUNDOG_PROFILE_ANALYSIS_H
#define SUNDOG_PROFILE_ANALYSIS_H

#include "profile/schedule.h"

/* What is analysed: from the first task of a step to the last, or all if no step was traced. */
typedef struct span {
    int64_t begin, end;
    int64_t first_step, last_step, steps;
    const item_t *last_task;
} span_t;

/* Bytes on their way through memory, or between ranks. */
typedef struct flow {
    double count, bytes, time;
    double least_time;      /* at the machine's limit; NaN if that is unknown */
    double arithmetic_time; /* the same for the tasks' arithmetic; 0 if that is unknown */
} flow_t;

/* The totals of one activity. */
typedef struct account {
    flow_t tasks, messages;
    double waiting;   /* the time that workers were idle because of it */
    double imbalance; /* how much longer than the mean it took the slowest rank: 0.5 for 50% */
    int slowest_rank;
    double outside; /* the time of its tasks before and after the span */
} account_t;

/* A worker is busy, waits for an activity, or is idle for one of these reasons. */
typedef enum {
    IDLE_SUBMITTING, /* its next task has not been submitted */
    IDLE_SCHEDULING, /* its next task is ready, and has not started */
    IDLE_FINISHED,   /* it has no more tasks */
    IDLE_COUNT
} idleness_t;

typedef struct budget {
    int workers; /* that ran a stage; others count only while they are busy */
    double busy[ROLE_COUNT], waiting[ROLE_COUNT], idle[IDLE_COUNT];
} budget_t;

typedef struct analysis {
    const schedule_t *schedule;
    span_t span;
    account_t *accounts; /* for each activity */
    budget_t *ranks, all;
    double imbalance; /* of all work */
    int slowest_rank;
} analysis_t;

/* Fails if there is no task. */
bool analysis_make(arena_t *arena, const schedule_t *schedule, analysis_t *analysis);

/* The sum of all a budget's times, and the sum of one of its arrays over the roles. */
double budget_total(const budget_t *budget);
double over_roles(const double times[ROLE_COUNT]);

static inline bool span_has(const span_t *span, const item_t *item)
{
    return item->start >= span->begin && item->start <= span->end;
}

#endif
