/* Means and extremes over time, gathered by statements that are added to the end of `step`.
 *
 * Each statistic of a field or a scalar has a tally: a hidden one that holds the weighted sum, or
 * the extreme, of the states since the first step of the interval. These are ordinary statements,
 * so they fuse with the step's kernels, and give the same bits on any decomposition and device. The
 * run starts an interval by setting a scalar to the number of its first step, in which the old
 * tallies are ignored. So no pass over memory clears them.
 *
 * A state weighs as much as the step that led to it lasts. NaN stands for a missing value and is
 * left out, so a mean may need a sum of the weights at each point too. */
#ifndef SUNDOG_STENCILS_STATISTICS_H
#define SUNDOG_STENCILS_STATISTICS_H

#include "stencils/program.h"
#include "support/calendar.h"

typedef struct tally {
    sundog_statistic statistic;
    const char *name;  /* of what is tallied */
    int source, count; /* its fields; or, if `count` is 0, its scalar */
    box_t box;         /* of the points that are tallied */

    int values;  /* the first of the hidden fields, or the hidden scalar */
    int weights; /* the same for the sums of weights; 0 if every state counts at every point */
} tally_t;

/* The tallies of one output, which share their intervals. */
typedef struct gathering {
    const char *name; /* says what is gathered and how often, and so finds it in a checkpoint */
    int64_t every;
    duration_t period;
    LIST(tally_t) tallies;

    /* Hidden scalars. If the program has a scalar for the time, the step finds its own weight from
     * the time at which the one before ended. Otherwise the run sets the weight. */
    int first_step, weight, last_time;
    bool advances_time; /* the step assigns that scalar */
} gathering_t;

/* Takes the first four members of a gathering and of its tallies, in the program's arena, and fills
 * in the others. `time` is the scalar for the time, or -1. The model signature does not change. */
void statistics_add(program_t *program, gathering_t *gathering, int time);

/* The gathering of that name, or NULL. */
const gathering_t *statistics_find(const program_t *program, const char *name);

/* As users spell it: "mean", "min" or "max". */
const char *statistic_name(sundog_statistic statistic);

#endif
