/* The rounds of tuner.h, as a state machine that is advanced between passes. Private to tuner.c. */
#ifndef SUNDOG_RUNTIME_TASKS_TUNING_ROUNDS_H
#define SUNDOG_RUNTIME_TASKS_TUNING_ROUNDS_H

#include "runtime/tasks/tuning/account.h"
#include "runtime/tasks/tuning/plan_record.h"
#include "runtime/tasks/tuning/replan.h"
#include "runtime/tasks/tuning/stopwatch.h"

/* TUNE_BLIND is for tests. It runs each challenger for a few passes, and every second one wins. */
typedef enum { TUNE_AUTO, TUNE_EARLY, TUNE_NEVER, TUNE_BLIND } tuning_t;

typedef enum {
    BEGINNING,
    RESTING,
    PLANNED,
    COMPILING,
    TIMING_CHAMPION,
    TRYING_VARIANTS,
    TIMING_CHALLENGER,
    FINISHED
} phase_t;

typedef struct tuner {
    tuning_t tuning;
    bool depth_is_given, unsaved;
    plan_search_t search;
    plan_record_t record;
    LIST(uint64_t) seen; /* digests of the plans that this run has made */
    arena_t first_plan;  /* if that has lost; the others use its subdomains */

    phase_t phase;
    int64_t passes, next_look, deadline; /* the last is for the phase at hand */
    int64_t step, end;                   /* as in tuner_before_pass */

    account_t account;
    double planning; /* seconds that the latest plan took to make */

    /* The round. `other` is the plan that is not running, and has no graph in the first round. */
    int round;
    plan_choice_t choice;
    compiled_plan_t other;
    double compiling; /* seconds, as a guess */
    stopwatch_t watch;
    samples_t champion;
} tuner_t;

/* Collective. Comes before each pass until the phase is FINISHED. */
void rounds_advance(tasks_t *tasks, tuner_t *tuner);

#endif
