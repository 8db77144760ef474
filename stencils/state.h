/* The state of a program is what one step leaves for later ones to read. This module finds it by
 * liveness analysis of `step`, and also tells which values flow into which.
 *
 * A variable is a field or a scalar. It is dead if, wherever the step reads it, the step has
 * already assigned all the points that it ever assigns. In doubt, a variable is live. */
#ifndef SUNDOG_STENCILS_STATE_H
#define SUNDOG_STENCILS_STATE_H

#include "stencils/program.h"

typedef struct state_variable {
    bool live, written;
    int_list_t sources; /* the variables that its assignments read */
} state_variable_t;

/* A field is the variable of its own number, and the scalars follow the fields. */
typedef LIST(state_variable_t) state_t;

state_t state_find(arena_t *arena, program_t *program);

/* Whether each variable flows into this one, in any number of steps, or is this one. `*feeds_back`
 * tells whether one of those flows into itself. */
bool *state_upstream(arena_t *arena, const state_t *state, int variable, bool *feeds_back);

#endif
