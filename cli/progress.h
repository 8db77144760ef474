/* Formats durations, and shows a line of progress on the terminal while a run takes its steps. */
#ifndef SUNDOG_CLI_PROGRESS_H
#define SUNDOG_CLI_PROGRESS_H

#include <pthread.h>
#include <semaphore.h>

#include "sundog.h"

/* Seconds since an arbitrary moment. */
double clock_seconds(void);

typedef struct duration {
    char text[32];
} duration_t;

/* In the unit that suits it: "41.2 us", "3.5 s", "2 h 05 min". */
duration_t duration_of(double seconds);

typedef struct progress {
    const sundog_run *run;
    int64_t first_step, steps; /* done at the start, and at the end */
    double start_time;
    int terminal; /* a descriptor to ask for the width */
    sem_t stopped;
    pthread_t thread;
} progress_t;

/* Starts a thread that, after a second, redraws one line on standard error until it is stopped.
 * `steps` is the total, or SUNDOG_UNTIL_STOP. False if none is left, or there is no terminal. */
bool progress_start(progress_t *progress, const sundog_run *run, int64_t steps);

/* Stops a thread that was started, and erases its line. */
void progress_stop(progress_t *progress);

#endif
