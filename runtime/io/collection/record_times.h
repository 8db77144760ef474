/* The times of a variable's records, as a file gives them: in a CF coordinate along the records, in
 * a scalar coordinate if the file is one record, or as text, which MPAS and WRF write. */
#ifndef SUNDOG_RUNTIME_IO_COLLECTION_RECORD_TIMES_H
#define SUNDOG_RUNTIME_IO_COLLECTION_RECORD_TIMES_H

#include "runtime/io/collection/selection.h"

typedef struct record_times {
    int count;          /* 0 if the records have no times */
    const char *fault;  /* why their units or their calendar cannot be read; or NULL */
    time_units_t units; /* whose origin is 0 unless they are dated */

    /* From that origin, as instants are too large to resolve short times. Without a unit of time,
     * these are the file's own numbers. */
    double *seconds;
    double *bounds;   /* two for each record, or NULL */
    double precision; /* of both */
    double cycle;     /* ROMS's attribute `cycle_length`, or 0 */
    bool sums;        /* the records are accumulations, which are dated at their ends */
} record_times_t;

/* Dates that are text name no calendar, and are taken to be in this one. The caller holds the
 * netCDF lock. */
record_times_t record_times_read(arena_t *arena, const input_file_t *file,
                                 const selection_t *selection, calendar_t calendar);

static inline double record_instant(const record_times_t *times, int record)
{
    return times->units.origin + times->seconds[record];
}

/* A record's date; or else its duration from the start, or its number. */
const char *record_time_in_words(arena_t *arena, const record_times_t *times, int record);

/* A difference of two times. */
const char *record_interval_in_words(arena_t *arena, const record_times_t *times, double seconds);

#endif
