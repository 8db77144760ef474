/* The stage check tests whether a hand-written stage keeps to its declared accesses.
 *
 * It runs a trial with each of several decoy values. If another decoy changes a result, a bisection
 * finds the element that was read. If an element other than an output has changed, the stage wrote
 * it. runtime/stage_calls.h decides which calls are checked, and by which of these functions. */
#ifndef SUNDOG_STENCILS_DEBUG_STAGE_CHECK_H
#define SUNDOG_STENCILS_DEBUG_STAGE_CHECK_H

#include "stencils/debug/stage_trial.h"

/* Proof that a stage departs from its accesses. A check may also fail without one, as for a stage
 * that gives other results each time. The message is improved as the search goes on, so it is of
 * use even if that is cut short. */
typedef struct stage_fault {
    bool found;
    bool proof_only; /* set by the caller, to spare the many calls that find which element it is */
    failure_t failure;
} stage_fault_t;

/* Checks one box of a patch. With no `fault` to fill in, it stops at the first sign of one. */
bool stage_check_box(const stage_patch_t *patch, const stage_version_t *version, box_t box,
                     stage_fault_t *fault);

/* Column n of a box, in an order that spreads the first ones over all of it. */
box_t stage_check_column(box_t box, int64_t n);

/* The next two take the place of a call on the patch, and leave its results there. */

/* Calls the stage just once, unless a decoy shows in the results or the status is not 0. So it
 * misses the read of an integer, and of a value that only decides a condition. */
bool stage_check_once(const stage_patch_t *patch, const stage_version_t *version, int *status);

/* Also requires the same results from each call, in single columns, and from every version. */
bool stage_check_fully(const stage_patch_t *patch, const stage_version_t *versions, int count);

#endif
