/* The NaN check finds the first store of a NaN or an infinity, by instrumenting the IR.
 *
 * Every store to a real field is tested before it is made. A point that fails leaves a finding in a
 * temporary: a number that is lower for an earlier store. A reduction keeps the lowest. These are
 * ordinary statements, so they fuse, and any decomposition or device finds the same point.
 *
 * A value that is not finite passes if the same point of the target, or of a field that it is
 * computed from, is not finite either. That one has passed in its turn, or came from the host
 * model. So a mask of missing values may stay and be copied, but may not spread. */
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

/* Fills in `program->nan_check`, which is zeroed. Fails if a finding would not fit in a double. */
bool nan_check_add(program_t *program);

/* Given the values of those two scalars, fails with the place of the finding, if there is one. */
bool nan_check_report(const program_t *program, double finding, double step);

#endif
