/* Runs a case in every setup, that is, with each set of options for a run: blocks, steps per pass
 * and tuning. Each run must meet the case's expectations, and give the same bits as the first.
 * Every rank makes the same calls, and rank 0 prints. */
#ifndef SUNDOG_TESTS_DRIVER_CHECKER_H
#define SUNDOG_TESTS_DRIVER_CHECKER_H

#include "sundog.h"
#include "tests/driver/case.h"

enum { MOST_SETUPS = 16 };

/* If a setup is tuned, all go on after the case's steps for this many rounds, in which each variant
 * of a kernel has its turn. They are compared after every round, before an error can fade. */
enum { TUNED_ROUNDS = 15 };

typedef struct checker {
    sundog_context *context;
    sundog_run_options setups[MOST_SETUPS]; /* the reference, if any, comes first */
    int setup_count;
    const char *data_folder;
    bool digest; /* print a hash of each case's reports and fields */
    int passed, failed, skipped;
} checker_t;

/* Counts the case as passed, failed or skipped. Returns false if it failed. */
bool checker_check(checker_t *checker, const test_case_t *test);

/* Like printf, on rank 0 only. */
void checker_print(const checker_t *checker, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
