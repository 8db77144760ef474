/* Forcing that counts its records, and takes the next every N steps. It is held to the run's time
 * where both have one (forcing_dates.h). `steps` is a number of steps that have been done. */
#ifndef SUNDOG_RUNTIME_IO_FORCING_COUNTED_H
#define SUNDOG_RUNTIME_IO_FORCING_COUNTED_H

#include "runtime/io/forcing/forcing_dates.h"

typedef struct counted {
    const collection_t *collection;
    run_clock_t *clock;
    forcing_dates_t dates;
    int64_t dated_steps; /* the records for so many steps have had their dates checked */
    forcing_span_t span; /* of the latest record, if the time is a scalar; or all 0 */
    int before_hole;     /* the record after which a file is missing, or -1 */
} counted_t;

/* With `any_dates`, the records' times are ignored. */
bool counted_make(counted_t *counted, collection_t *collection, run_clock_t *clock, int64_t steps,
                  bool any_dates);

/* The record for the step that follows, or -1 if there is none. */
int counted_record(const counted_t *counted, int64_t steps);

/* How many steps can follow before the one that needs a new record; 0 if the next does. */
int64_t counted_steps_until_due(const pacing_t *pacing, int64_t steps);

/* Fails unless there are records up to this step, with dates that suit the run's. */
bool counted_cover(counted_t *counted, int64_t last_step);

/* If the time is a scalar of the program, these fail unless the record that is due has the date of
 * now; and if the one that is in use should have been replaced by now. */
bool counted_check_due(counted_t *counted, int64_t steps);
bool counted_check_overdue(counted_t *counted, int64_t steps);

#endif
