/* Holding the dates of forcing to those of the run. `every=N` counts records, and is right only if
 * they come N steps apart and start when the run does.
 *
 * A record may be dated anywhere in the time for which it is used: at the start, or in the middle
 * as means are. But all must be dated alike, and the next must not be due before its turn. A record
 * that has bounds, or is one of consecutive months, is also right for any steps that start within
 * it. Where the run or the file has no dates, only the spacing is compared. */
#ifndef SUNDOG_RUNTIME_IO_FORCING_FORCING_DATES_H
#define SUNDOG_RUNTIME_IO_FORCING_FORCING_DATES_H

#include "runtime/io/clock.h"
#include "runtime/io/collection/collection.h"

typedef struct forcing_dates {
    const collection_t *collection;
    time_units_t run, file;
    int count; /* of the records; 0 if nothing can be compared */
    bool monthly;

    bool has_lead; /* the first record has been checked, and `lead` is known */
    double lead;   /* the seconds from the start of a record's first step to its date */
} forcing_dates_t;

/* Fails if the records are in another calendar than the run's, or if the run has dates and theirs
 * cannot be read. */
bool forcing_dates_make(forcing_dates_t *dates, const collection_t *collection,
                        const time_units_t *run);

/* The steps that one record is used for. Times are in the units of the program's `time`. */
typedef struct forcing_span {
    int64_t steps;      /* that come before it */
    int64_t number;     /* of the record, counted on through any cycles */
    double start, last; /* the times at which its first and its last step start */
    double end;         /* the time at which the next record is due; NaN if that is not known */
} forcing_span_t;

/* The first span that is checked says how records are dated. */
bool forcing_dates_check(forcing_dates_t *dates, forcing_span_t span);

#endif
