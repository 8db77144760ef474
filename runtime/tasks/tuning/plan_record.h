/* What the cache keeps of the search for a program's fastest plan. A later run starts with the best
 * plan, and goes on with the search where that has stopped.
 *
 * A record is the text file tuning/JOB.MACHINE.plan. Its first line names the best choice, and its
 * second the machine. Each further line tells of a choice that has been tried. Lines are only
 * compared with those that could have been written, so a damaged one counts for nothing. */
#ifndef SUNDOG_RUNTIME_TASKS_TUNING_PLAN_RECORD_H
#define SUNDOG_RUNTIME_TASKS_TUNING_PLAN_RECORD_H

#include "runtime/tasks/tuning/policy.h"

typedef struct plan_record {
    const char *name;    /* of its file */
    const char *machine; /* in words */
    text_t trials;       /* a line for each */
} plan_record_t;

/* An empty record. `target` is as the user asks for it, and `details` is all else that the times
 * depend on. */
plan_record_t plan_record_create(arena_t *arena, const program_t *program, int ranks,
                                 target_t target, const char *machine, const char *details);

/* Takes over what the cache has. If that is nothing, the search stays as it is. */
void plan_record_read(plan_record_t *record, plan_search_t *search);

/* Adds a line on a choice, and writes the record. False if the cache cannot keep it. */
bool plan_record_add(plan_record_t *record, plan_choice_t best, plan_choice_t tried,
                     const char *outcome);

/* As plan_make, for a plan that is only shown. It takes the choice in the job's newest record, from
 * whichever machine. */
bool plan_as_recorded(plan_t *plan, program_t *program, int ranks, const int blocks[2]);

#endif
