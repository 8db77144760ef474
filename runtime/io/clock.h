/* The clock of a run: its model time, in the units that the program describes. Files, forcing and
 * the end of a run all take their time from here, so it means the same to all of them.
 *
 * The time is the declared scalar `time` as a step leaves it, or else the step's number times
 * `per_step`. To reach some time, a run asks how many steps it can submit at once. The clock knows
 * that from `per_step`, or from a forecast of the scalar (stencils/forecast.h). Only a time that
 * depends on the fields makes the run wait for each step.
 *
 * A `step` is a number of steps that have been done. Where a function reads the scalar, it must be
 * the last that was submitted. All ranks get the same results. */
#ifndef SUNDOG_RUNTIME_IO_CLOCK_H
#define SUNDOG_RUNTIME_IO_CLOCK_H

#include "runtime/engine.h"
#include "stencils/forecast.h"
#include "support/calendar.h"

enum { CLOCK_RING = 1024 };

/* From this step on, until the next pace, the time rises evenly. */
typedef struct pace {
    int64_t step;
    double time, per_step;
} pace_t;

typedef struct run_clock {
    arena_t arena;
    program_t *program;
    engine_t *engine;
    time_units_t units;
    int scalar;         /* `time`, or -1 */
    LIST(pace_t) paces; /* a restart that changes `per_step` adds one */

    bool predictable;
    bool is_forced, is_set_by_init; /* a scalar that the time depends on */
    forecast_t forecast;
    struct {
        int64_t first, last; /* steps; `last` is -1 if nothing has been foreseen */
        double *scalars;     /* as the last leaves them */
        double times[CLOCK_RING];
    } foreseen;
} run_clock_t;

double clock_per_step(const program_t *program);

/* It is freed through its arena. */
void clock_create(run_clock_t *clock, program_t *program, engine_t *engine);

/* The time after a step. It may wait for the scalar. */
double clock_now(run_clock_t *clock, int64_t step);

/* The time after any step, in a program that has no scalar for it. */
double clock_time_of_step(const run_clock_t *clock, int64_t step);

/* Whether `time`, which is the time after `step`, is at or past a target. It may fall short by what
 * so many steps can lose to rounding, so ten steps of 0.1 reach 1. */
bool clock_has_reached(const run_clock_t *clock, int64_t step, double time, double target);

/* These fail if the time after a step is not finite; and, naming what needs that, if `per_step`
 * does not make it rise. */
bool clock_check_time(int64_t step, double time);
bool clock_check_rises(const run_clock_t *clock, const char *user);

/* ---- Looking ahead ---- */

bool clock_is_predictable(const run_clock_t *clock);

/* How many steps, from 1 to `most`, can follow so that none before the last reaches the target. */
int64_t clock_steps_until(run_clock_t *clock, int64_t step, double target, int64_t most);

/* The first must follow `init` and a restore, and the second any other change of a scalar that no
 * step has made. The third says that forcing will make such changes. */
void clock_forget(run_clock_t *clock);
void clock_note_change(run_clock_t *clock, int scalar);
void clock_note_forced(run_clock_t *clock, int scalar);

/* Where a run is to end: after this step, or after the first that reaches this time. */
typedef struct goal {
    int64_t step; /* or MOST_STEPS */
    double time;  /* or INFINITY */
} goal_t;

/* As much as is known of the steps to a goal. */
typedef struct horizon {
    int64_t last_step;
    bool is_end;                    /* no step follows that one */
    double first_start, last_start; /* times at which steps start; NaN if none is known */
} horizon_t;

/* `started` says whether `init` has been submitted. It may wait for the scalar. */
horizon_t clock_horizon(run_clock_t *clock, int64_t step, goal_t goal, bool started);

/* ---- Durations ---- */

/* Fails unless the time has the units, or the dates, to measure it. `text` is how it was written.
 */
bool clock_check_duration(const run_clock_t *clock, duration_t duration, const char *text);

/* A duration cuts time into intervals, from midnight of the origin's day, or for months from the
 * start of its year. This gives the first boundary that the time after a step has not reached. */
double clock_next_boundary(const run_clock_t *clock, duration_t duration, int64_t step,
                           double time);

/* ---- In words ---- */

/* Reads a time: a number in the program's units, a duration from their origin, or a date. */
bool clock_parse(const run_clock_t *clock, const char *text, double *time);

/* A date if the time has them, such as "2001-03-01 06:00"; or else such as "90 minutes" or "2.5".
 */
const char *clock_in_words(arena_t *arena, const run_clock_t *clock, double time);

#endif
