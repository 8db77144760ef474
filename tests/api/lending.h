/* A host for the tests, with seeded random shares and arrays: halos, gaps, index orders, blocks,
 * and a page that faults before or after each array. On a CUDA device some are in its memory. */
#ifndef SUNDOG_TESTS_API_LENDING_H
#define SUNDOG_TESTS_API_LENDING_H

#include "tests/api/harness.h"

enum { MOST_LOANS = 1024 };

typedef struct loan {
    int begin[3], end[3], shape[3]; /* of the rank's points, and of the field */
    char *mapping, *memory;         /* in main memory, with and without the pages around it */
    size_t mapped_bytes, bytes;
    ptrdiff_t first; /* the place of the array's `data`, in elements */
    void *on_gpu;
} loan_t;

typedef struct lender {
    sundog_run_options options;
    sundog_host_array arrays[MOST_LOANS];
    loan_t loans[MOST_LOANS];
} lender_t;

/* The same on every rank, for the same calls after the same seed. */
void random_seed(int seed);
int random_below(int count);

/* Such as "sm_90" on a CUDA device; else NULL. */
const char *gpu_architecture(void);

typedef enum lending {
    LENDS_ANYHOW,
    LENDS_PLAINLY,   /* every field has an array, i is fastest, and halos are 3 wide */
    LENDS_IN_PIECES, /* the same, but without halos, and in blocks of nproma */
    LENDS_TO_CALLS   /* every field has one in main memory, mostly without a halo, and not in blocks
                      */
} lending_t;

void lender_create(lender_t *lender, const sundog_program *program, lending_t manner);
void lender_destroy(lender_t *lender);

/* Gives an array the rank's part of a whole field, and spoils its halo. */
void lender_put(const lender_t *lender, int number, const double *values);

/* The array holds the rank's part of a whole field, and its gaps are untouched. */
void lender_check(const lender_t *lender, int number, const double *values);

#endif
