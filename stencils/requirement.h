/* Requirements, which make a run fail when a condition of the program does not hold.
 *
 * A `require` is no statement of the IR. It becomes assignments to hidden scalars, which keep the
 * first failure: which requirement it was, the step, and the values of the scalars in its
 * condition. So no back end waits for the condition, and a run may look whenever it likes. After a
 * failure every `while` ends, as the program can no longer count on its loops ending. */
#ifndef SUNDOG_STENCILS_REQUIREMENT_H
#define SUNDOG_STENCILS_REQUIREMENT_H

#include "support/error.h"

enum { MOST_VALUES_SHOWN = 4 };

typedef struct assertion {
    location_t at;
    const char *text;
    const char *callers; /* notes on the calls of stages that lead there, each ending a line */
    const char *shown[MOST_VALUES_SHOWN]; /* the names of scalars in its condition, or NULL */
} assertion_t;

/* The numbers are those of the hidden scalars. They are 0 in a program that has no need of them. */
typedef struct requirements {
    LIST(assertion_t) list;
    int failed; /* holds 0, or the position in the list, from 1, of the first that failed */
    int step;
    int values[MOST_VALUES_SHOWN];
} requirements_t;

/* False, with a located message, if a requirement has failed. `scalar` gives a scalar's present
 * value. All ranks find the same. */
bool requirements_hold(const requirements_t *requirements,
                       double (*scalar)(void *context, int number), void *context);

#endif
