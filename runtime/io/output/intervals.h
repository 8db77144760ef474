/* The intervals between the records of outputs, and what is gathered in them.
 *
 * An interval ends after a step whose number is a multiple of `every`, or after the first step that
 * reaches a boundary of the period. No step is divided, so an interval runs from the end of the one
 * before to the time that its last step leaves. Those of a gathering (stencils/statistics.h) follow
 * each other from the start of the run, whether or not a file takes them yet. A checkpoint holds
 * the one that is under way, so a restart gives the bits of an unbroken run.
 *
 * A `step` is the number of steps that have been submitted. All ranks make the same calls. */
#ifndef SUNDOG_RUNTIME_IO_OUTPUT_INTERVALS_H
#define SUNDOG_RUNTIME_IO_OUTPUT_INTERVALS_H

#include "runtime/io/clock.h"
#include "runtime/io/files.h"
#include "stencils/statistics.h"

typedef struct interval {
    int64_t every;
    duration_t period;
    const gathering_t *gathering; /* or NULL */

    int64_t first_step; /* 0 until the run has taken a step, or has been restored in the interval */
    double start;       /* the time before that step */
    double boundary;    /* of the period, that ends it */
    double unit;        /* the time that has the weight 1 */
    bool uneven;        /* not all its steps have that weight */
    double saved_time;  /* of the checkpoint that it comes from */
} interval_t;

/* It is freed through its arena. */
typedef struct intervals {
    arena_t arena;
    run_clock_t *clock;
    LIST(interval_t *) list;
} intervals_t;

void intervals_create(intervals_t *intervals, run_clock_t *clock);

/* Those of a gathering, or with NULL those of snapshots, which are added if they are new. */
const interval_t *intervals_find(intervals_t *intervals, const gathering_t *gathering,
                                 int64_t every, duration_t period);

/* Comes before steps are submitted. Returns how many may follow until an interval ends. */
int64_t intervals_before_steps(intervals_t *intervals, int64_t step);

/* Whether some interval needs the time after this step, for which the run may have to wait. */
bool intervals_need_time(const intervals_t *intervals, int64_t step);

/* `time` is that after the step, if it is needed. Once the records have been started, the second
 * function starts the next interval for each that has ended. */
bool interval_has_ended(const intervals_t *intervals, const interval_t *interval, int64_t step,
                        double time);
void intervals_renew(intervals_t *intervals, int64_t step, double time);

/* Whether it has tallies, and a step in them. */
bool interval_has_gathered(const interval_t *interval, int64_t step);

/* The sum of the weights of its steps so far. */
double interval_weight(const interval_t *interval, int64_t step, double time);

/* ---- Checkpoints ---- */

/* Adds the variables that hold the tallies of fields. */
void intervals_list_tallies(const intervals_t *intervals, int64_t step, arena_t *arena,
                            ncvar_list_t *variables);

/* On rank 0. Writes the rest as attributes. `scalars` has the values of all the program's. */
void intervals_save(const intervals_t *intervals, int64_t step, const double *scalars,
                    ncfile_t *file);

/* Reads those attributes, and adds the variables that the caller is to read. An interval that the
 * checkpoint lacks starts anew. The second function follows once the clock has been restored. */
bool intervals_restore(intervals_t *intervals, input_file_t *file, ncvar_list_t *variables);
void intervals_resume(intervals_t *intervals, int64_t step);

#endif
