/* Calls the functions of hand-written stages, and puts the first call of each on a rank to the
 * stage check of stencils/debug/stage_check.h.
 *
 * A sound stage must not notice, even if it keeps state. So its CPU function is tried on a few
 * patches in a child process, and is then called as usual. A GPU cannot be used from a child. Its
 * function computes one patch among decoys instead, and then the rest of the box, so that every
 * point is still computed exactly once.
 *
 * With the option check_stages, the full check takes the place of every call. */
#ifndef SUNDOG_RUNTIME_STAGE_CALLS_H
#define SUNDOG_RUNTIME_STAGE_CALLS_H

#include "stencils/debug/stage_patch.h"

typedef struct stage_calls stage_calls_t;

stage_calls_t *stage_calls_create(arena_t *arena, const program_t *program,
                                  const sundog_run_options *options);

/* Gives the stage's status, or fails because the check does. Any thread may call it. */
bool stage_calls_make(stage_calls_t *calls, const stage_call_t *call, int *status);

#endif
