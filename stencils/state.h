/* The state of a program is what one step leaves for later ones to read. This module finds it by
 * liveness analysis of `step`, and also tells which values flow into which.
 *
 * A variable is a field or a scalar. It is dead if, wherever the step reads it, the step has
 * already assigned all the points that it ever assigns. In doubt, a variable is live. */
#ifndef SUNDOG_STENCILS_STATE_H
#define SUNDOG_STENCILS_STATE_H

#include "stencils/program.h"

/* How `init` leaves a variable. */
typedef enum state_start {
    START_GIVEN,    /* it does not assign it, so it is as declared, or from a file or the host */
    START_COMPUTED, /* in any other way than the next two */
    START_INFINITE, /* set to an infinity, as for a running minimum */
    START_UNSET     /* set to NaN, but for points that it gives a number */
} state_start_t;

/* The points that the step's main assignments to a field compute: those in all of its regions that
 * have more than half of the field, and in none of the smaller ones, which are mostly edges. */
typedef struct bulk {
    region_t region;
    LIST(region_t) edges;
} bulk_t;

bool bulk_has(const bulk_t *bulk, const int point[AXIS_COUNT]);

/* A lower bound on the number of its points. */
int64_t bulk_least_size(const bulk_t *bulk);

typedef struct state_variable {
    bool live, written;
    bool chooses, tests_for_nan; /* one of its assignments has a condition; or has `isnan` */
    int_list_t sources;          /* the variables that its assignments read */
    state_start_t start;
    bulk_t bulk;
} state_variable_t;

/* A field is the variable of its own number, and the scalars follow the fields. */
typedef LIST(state_variable_t) state_t;

state_t state_find(arena_t *arena, program_t *program);

/* Whether each variable flows into this one, in any number of steps, or is this one. `*feeds_back`
 * tells whether one of those flows into itself. */
bool *state_upstream(arena_t *arena, const state_t *state, int variable, bool *feeds_back);

/* Whether NaN may stand in this field for a value that is yet to come, as in a time of arrival: the
 * program sets it to NaN or tests it for that, and a step could give it a number. */
bool state_may_be_unset(const state_t *state, int field);

#endif
