/* What passes between the benchmark and a program's plain loops. The loops own the control flow, as
 * in a program of their own, and call back for memory and at both ends of each batch of steps. */
#ifndef SUNDOG_BENCH_PLAIN_RUN_H
#define SUNDOG_BENCH_PLAIN_RUN_H

#include <stdbool.h>
#include <stddef.h>

typedef struct plain_run plain_run_t;

struct plain_run {
    int size[3];
    double total;   /* the program's report of that name */
    int steps_left; /* in the batch */

    /* The memory is on the device, and lasts until the loops return. */
    void *(*allocate)(plain_run_t *run, size_t bytes);

    /* Sets `steps_left`, or is false if the run is over. */
    bool (*begin_batch)(plain_run_t *run);

    /* Waits for the device, and is true if `total` is wanted now. */
    bool (*end_batch)(plain_run_t *run);
};

typedef struct plain_program {
    const char *name; /* of the file in bench/programs */
    void (*loops)(plain_run_t *run);
    double tolerance; /* of `total`, relative to Sundog's */
} plain_program_t;

#ifdef __cplusplus
extern "C" {
#endif

/* Each list is ended by an entry without a name. */
const plain_program_t *plain_programs_for_cpu(void);
const plain_program_t *plain_programs_for_gpu(void);

#ifdef __cplusplus
}
#endif

#endif
