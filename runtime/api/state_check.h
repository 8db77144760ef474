/* The state check finds a run that has blown up: one whose state, which is what later steps read,
 * has gained NaNs or infinities.
 *
 * The engine maps the points that are not finite when the steps start, after step 1, and at each
 * check. This module decides when, and for which fields; state_gains.h compares the maps. */
#ifndef SUNDOG_RUNTIME_API_STATE_CHECK_H
#define SUNDOG_RUNTIME_API_STATE_CHECK_H

#include "runtime/engine.h"
#include "runtime/machine/context.h"

/* All functions are collective. They take NULL for a run that has no check. */
typedef struct state_check state_check_t;

/* NULL after a failure. */
state_check_t *state_check_create(sundog_context *context, engine_t *engine, program_t *program);

/* The engine must be idle. */
void state_check_destroy(state_check_t *check);

/* Forgets the masks, for a run that has been restored. The engine must be idle. */
void state_check_forget(state_check_t *check);

/* For each field, the number of points in the mask that it had by step 1. A checkpoint keeps these,
 * and a restore fills them in. The engine must be idle. */
int64_t *state_check_mask_sizes(state_check_t *check);

/* These come before and after steps are submitted, with the number of steps submitted so far. Step
 * 1 must be submitted alone. They wait for no work on fields. */
void state_check_before_steps(state_check_t *check, int64_t steps);
void state_check_after_steps(state_check_t *check, int64_t steps);

/* Follows the filling of a field from a file, whose missing values are no gain. */
void state_check_note_input(state_check_t *check, int field);

/* Comes before the host model changes a scalar, or fields. */
void state_check_before_change(state_check_t *check, bool of_fields);

/* Whether so many steps have passed since the last check that another costs little beside them. */
bool state_check_is_due(const state_check_t *check, int64_t steps);

/* Fails, naming what has gained NaNs or infinities. The engine must be idle. */
bool state_check_run(state_check_t *check, int64_t steps);

#endif
