/* Watching for the first NaN or infinity, by adding statements to a checked program.
 *
 * Every store to a real field is tested before it is made. A point that fails leaves a number in a
 * temporary, lower for an earlier store, and a reduction keeps the lowest. These are statements
 * like any other, so they fuse, and every layout and device finds the same store and point.
 *
 * A value that is not finite passes if the same point of the target, or of a field that it is
 * computed from, is not finite either. That one has passed in its turn, or came from the host. So a
 * mask of missing values may stay and be copied, but may not spread. */
#ifndef SUNDOG_STENCILS_DEBUG_NAN_CHECK_H
#define SUNDOG_STENCILS_DEBUG_NAN_CHECK_H

#include "stencils/program.h"

/* A store that is tested. Those of a sweep take turns at every level. */
typedef struct checked_store {
    const statement_t *statement;
    int field;
    axes_t axes;           /* of its points */
    int first_peer, peers; /* the stores of its sweep, or itself alone */
    bool backward;
} checked_store_t;

typedef struct nan_check {
    LIST(checked_store_t) stores;
    int finding, step; /* the scalars that keep the first finding, or infinity, and its step */
} nan_check_t;

/* Fills in `program->watch`, which is zeroed. Fails if a finding would not fit in a double. */
bool nan_check_add(program_t *program);

/* Given the values of those two scalars, fails with the place of the finding, if there is one. */
bool nan_check_report(const program_t *program, double finding, double step);

#endif
