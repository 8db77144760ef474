/* What tuning has cost a run, and how much more it may. It is given the times, and reads no clock.
 *
 * Planning is charged as it is timed. Compiling, changing plans and slow trials are mixed with
 * useful steps, so while the account is *open*, it is charged with whatever the steps take beyond
 * their earlier pace. */
#ifndef SUNDOG_RUNTIME_TASKS_TUNING_ACCOUNT_H
#define SUNDOG_RUNTIME_TASKS_TUNING_ACCOUNT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct moment {
    double seconds;
    int64_t step; /* that the workers have reached */
} moment_t;

/* It starts as {.start = now, .since = now}. */
typedef struct account {
    moment_t start, since; /* the second is when it was last opened or closed */
    bool is_open;
    double pace; /* seconds for a step, while it is closed; 0 until that is known */
    double lost; /* seconds, without those since it was opened */
} account_t;

void account_note_pace(account_t *account, moment_t now);
void account_open(account_t *account, moment_t now);
void account_close(account_t *account, moment_t now);

/* Takes time that has just gone to tuning alone, while the account is closed. */
void account_charge(account_t *account, double seconds);

/* The seconds that tuning may still cost a run that is known to go on until the step `end`. */
double account_allowance(const account_t *account, moment_t now, int64_t end);

#endif
