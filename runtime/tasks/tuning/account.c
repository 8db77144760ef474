#include "runtime/tasks/tuning/account.h"

#include <math.h>

/* Of a run's time, that tuning may cost. */
static const double TUNING_SHARE = 0.04;

/* The first steps may be slower than the rest, so the run's length is foreseen only so far. */
static const double MOST_FORESIGHT = 8;

enum { FEWEST_STEPS = 16 }; /* that show a pace */

static double lost_by(const account_t *account, moment_t now)
{
    double usual = account->pace * (double)(now.step - account->since.step);
    double beyond = now.seconds - account->since.seconds - usual;
    return account->lost + (account->is_open ? fmax(beyond, 0) : 0);
}

void account_note_pace(account_t *account, moment_t now)
{
    int64_t steps = now.step - account->since.step;
    if (!account->is_open && steps >= FEWEST_STEPS)
        account->pace = (now.seconds - account->since.seconds) / (double)steps;
}

void account_open(account_t *account, moment_t now)
{
    account->since = now;
    account->is_open = true;
}

void account_close(account_t *account, moment_t now)
{
    account->lost = lost_by(account, now);
    account->since = now;
    account->is_open = false;
}

/* The time does not count towards the pace. */
void account_charge(account_t *account, double seconds)
{
    account->lost += seconds;
    account->since.seconds += seconds;
}

double account_allowance(const account_t *account, moment_t now, int64_t end)
{
    if (account->pace <= 0)
        return -INFINITY;
    double lost = lost_by(account, now), useful = now.seconds - account->start.seconds - lost;
    double foresight =
        (double)(end - account->start.step) / fmax((double)(now.step - account->start.step), 1);
    return TUNING_SHARE * useful * fmin(foresight, MOST_FORESIGHT) - lost;
}
