/* Forcing is an input that changes as the run goes. This module gives its target the records that
 * the steps are to see, which it chooses by counting (counted.h) or by date (timetable.h).
 *
 * `steps` is the number of steps that have been submitted. Functions are collective unless they say
 * otherwise, and only those that say so need the engine to be idle. */
#ifndef SUNDOG_RUNTIME_IO_FORCING_FORCING_H
#define SUNDOG_RUNTIME_IO_FORCING_FORCING_H

#include "runtime/io/forcing/blend.h"
#include "runtime/io/forcing/counted.h"
#include "runtime/io/forcing/read_ahead.h"
#include "runtime/io/forcing/timetable.h"

/* It starts with its first three members, and does not move. */
typedef struct forcing {
    sundog_context *context;
    collection_t *collection;
    input_target_t *target;

    counted_t counted;
    timetable_t timetable;
    bracket_t bracket; /* that the latest step has seen */
    bool is_lost;      /* the target lacks the record that it is meant to hold */

    read_ahead_t ahead;
    const blend_t *blend;         /* NULL unless the steps interpolate */
    int held[2];                  /* the record in each of its slots */
    record_buffer_t *resident[2]; /* if the host interpolates: the two records, */
    record_buffer_t interpolated; /* and their blend */
} forcing_t;

/* Destroy it even if this fails, and only once the engine has finished its work. */
bool forcing_create(forcing_t *forcing, int64_t steps, bool any_dates);
void forcing_destroy(forcing_t *forcing);

/* Gives the target its first values, for `init` or the caller to read; or the nearest that there
 * are. The engine must be idle. */
bool forcing_start(forcing_t *forcing, int64_t steps);

/* Gives the target what the next step is to see, and sets `*renewed` if that has a new record. */
bool forcing_renew(forcing_t *forcing, int64_t steps, bool *renewed);

/* Not collective. After forcing_renew: how many steps, from 1 to `most`, can follow without it. */
int64_t forcing_steps_until_due(forcing_t *forcing, int64_t steps, int64_t most);

/* Not collective. Fails unless there are records for the steps up to the horizon. */
bool forcing_cover(forcing_t *forcing, int64_t steps, const horizon_t *horizon);

/* ---- Restarts. These are not collective. ---- */

/* The record that the latest step has seen, or NO_RECORD. For forcing by date, `times` gets its
 * time and when the next is due; or NaN. */
int forcing_latest(const forcing_t *forcing, int64_t steps, double times[2]);

/* Follows a restore, after which the target holds what the checkpoint had. */
void forcing_forget(forcing_t *forcing);

/* Takes up forcing by date whose latest record had these times. */
void forcing_resume(forcing_t *forcing, int64_t steps, const double times[2]);

#endif
