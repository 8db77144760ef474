/* The timetable of forcing by date: which records a step sees, by the time at which it starts.
 *
 * The records' times are brought to the run's clock. Those of a climatology repeat without end, so
 * its records are numbered on through the cycles, and back from 0. A cycle of whole years goes by
 * the calendar, and passes over dates that a year lacks.
 *
 * Records may be unevenly spaced. But a gap that is much longer than the intervals around it means
 * that data are missing, and like the end of the records it serves no step. */
#ifndef SUNDOG_RUNTIME_IO_FORCING_TIMETABLE_H
#define SUNDOG_RUNTIME_IO_FORCING_TIMETABLE_H

#include "runtime/io/clock.h"
#include "runtime/io/collection/collection.h"

typedef struct timetable {
    const collection_t *collection;
    const run_clock_t *clock;
    double unit;   /* of the run's time, in the records' seconds */
    double offset; /* from the run's origin to the records', in seconds */
    bool by_name;  /* a record has the same year, month and day in the run's calendar */
    int months;    /* in a cycle that goes by the calendar; or 0 */
    double cycle;  /* in seconds, on average; 0 if there is none */

    /* The time of a record before the first, which a checkpoint has left in the field; or NaN. */
    double inherited;
} timetable_t;

enum { NO_RECORD = -1 };

/* The latest record that is not after some time, and the next. */
typedef struct bracket {
    int records[2]; /* in the collection. There is NO_RECORD past either end, or across a long gap
                     */
    int then;       /* the one after those */
    double times[2];
    double due; /* from this time on, the bracket is another; NaN in one that has not been found */
    int64_t number;
} bracket_t;

/* Fails unless the records have rising times that can be compared with the run's. With
 * `any_dates`, another calendar or a lack of dates is no obstacle. */
bool timetable_make(timetable_t *timetable, const collection_t *collection,
                    const run_clock_t *clock, bool any_dates);

/* The bracket of the time after a step, whether or not it serves that. */
bracket_t timetable_find(const timetable_t *timetable, int64_t step, double time);

/* Fails, with the dates and the files, unless the records serve all steps that start at the times
 * from `first` to `last`. `step` is the number of steps before the last. */
bool timetable_cover(const timetable_t *timetable, int64_t step, double first, double last);

#endif
