/* One of the examples at one size, run, checked and timed through the public API. */
#ifndef SUNDOG_BENCH_TRIAL_H
#define SUNDOG_BENCH_TRIAL_H

#include "bench/table.h"

typedef struct workload {
    const char *path;
    bool rough;            /* sets the parameter of that name */
    int steps_per_pass;    /* as in sundog_run_options */
    const char *filled[4]; /* two-dimensional fields that `init` leaves at or near zero */
    const char *kernels;   /* the folder of those compiled ahead of time, or NULL */

    /* NULL; or it sets the parameter `coast`, and gives the field `mask`. x and y are in [0, 1). */
    bool (*is_sea)(double x, double y);
} workload_t;

typedef struct trial {
    sundog_program *program;
    sundog_run *run;
} trial_t;

/* A size is nx, ny and nz, which is 0 on a plane. */
sundog_program *workload_load(const workload_t *workload, const int size[3]);

/* Whether a small grid gets the reference interpreter's bits in every field. */
bool workload_matches_reference(bench_t *bench, const workload_t *workload, const int size[3]);

/* A report after some steps from the example's own start. */
double workload_report(bench_t *bench, const workload_t *workload, const int size[3], int steps,
                       const char *report);

/* Starts the run that is to be timed. False unless its reports after a few steps are finite, and
 * the same as with other blocks and single steps. */
bool trial_start_checked(bench_t *bench, const workload_t *workload, const int size[3],
                         trial_t *trial);

/* The same, where the reports to match are those of a trial that has just been started. */
bool trial_start_like(bench_t *bench, const workload_t *workload, const int size[3],
                      const trial_t *other, trial_t *trial);
void trial_end(trial_t *trial);

/* To the bit. Reports must also be finite and not zero. */
bool trial_same_field(const trial_t *a, const trial_t *b, const char *field);
bool trial_same_reports(bench_t *bench, const trial_t *a, const trial_t *b);

/* Waits for the steps, without the check of the state that sundog_run_wait makes now and then. */
bool trial_wait(const trial_t *trial);

/* The seconds for each of these steps, from the first submission to the end of the last. */
double trial_time(const trial_t *trial, int steps);

/* Warms up, and returns the number of steps that make a sample. */
int trial_warm_up(const trial_t *trial);

/* Prints the line that holds a trial to another. They take turns, so that both meet the same state
 * of the machine. */
void trial_compare(bench_t *bench, const trial_t *trial, const trial_t *other, const char *against,
                   double target, result_t *result);

bool trial_is_finite(bench_t *bench, const trial_t *trial);

/* A whole field, to be freed with free(). */
double *trial_field(const trial_t *trial, const char *field, size_t *count);

#endif
