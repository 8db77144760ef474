/* Interpolating forcing in time. A program that is prepared for it holds two records in hidden
 * fields, and starts each step by assigning their blend to the forced field. The planner fuses that
 * with the kernels that read it, and nothing is uploaded between records. The two take turns at
 * being the earlier, so a new record replaces only one.
 *
 * Without that, as with kernels that are compiled ahead of time, the host computes the same bits
 * before each step. */
#ifndef SUNDOG_RUNTIME_IO_FORCING_BLEND_H
#define SUNDOG_RUNTIME_IO_FORCING_BLEND_H

#include "runtime/io/forcing/target.h"

typedef struct blend {
    input_target_t target;
    int slots[2]; /* the first hidden field of each record; or its scalar, if the target is one */

    /* Hidden scalars: the slot and the time of the earlier record, and the time to the later. */
    int earlier, start, span;
    int pace_step, pace_time; /* those of the clock's pace, if the time is no scalar */
} blend_t;

typedef struct blends {
    LIST(blend_t) list;
    int statement_count; /* at the start of the step */
} blends_t;

/* Prepares a program that has not been planned. It does nothing for a column, or a second time. */
void blend_prepare(program_t *program, const input_target_t *target);

/* NULL if the program has not been prepared for just this target. */
const blend_t *blend_find(const program_t *program, const input_target_t *target);

/* The statements of `step` that the user wrote, with any that follow them. */
statement_list_t blend_rest_of_step(const program_t *program);

/* Tells the steps which slot has the earlier record, and the times of both. */
void blend_aim(const blend_t *blend, run_clock_t *clock, int earlier, const double times[2]);

/* The same blend on the host, for a step that starts at `time`. `result` may be `earlier`. */
void blend_values(sundog_type type, size_t count, const double *earlier, const double *later,
                  const double times[2], double time, double *result);

#endif
