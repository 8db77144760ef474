/* A run, over either engine, and what the public functions on it share. */
#ifndef SUNDOG_RUNTIME_API_RUN_H
#define SUNDOG_RUNTIME_API_RUN_H

#include "runtime/api/api.h"
#include "runtime/api/state_check.h"
#include "runtime/io/claims.h"
#include "runtime/io/clock.h"
#include "runtime/io/output/output.h"
#include "runtime/io/restart/provenance.h"
#include "runtime/io/series/series.h"
#include "runtime/machine/context.h"

struct sundog_run {
    sundog_context *context;
    sundog_program *owner; /* of `program` */
    program_t *program;
    engine_t *engine;
    int allow; /* as in its options */
    series_t series;
    bool started; /* `init` has been submitted */
    bool stopped; /* by the program's `stop` */
    int64_t steps;
    state_check_t *state_check; /* or NULL */
    bool blown_up;              /* its last check failed, as the host model has been told */
    bool failed;                /* some work failed, so the fields mean nothing */
    failure_t failure;

    arena_t arena;
    run_clock_t clock;
    goal_t latest;      /* the latest time that the steps have come to on the way to a goal */
    arena_t time_words; /* of the last sundog_run_get_time */
    claims_t claims;
    inputs_t inputs;
    provenance_t provenance;
    outputs_t outputs;
    struct {
        const char *path; /* or NULL */
        int64_t step;
    } checkpoint;        /* the last that was saved or restored */
    arena_t coordinates; /* of the last sundog_run_get_coordinates */
    text_t file_warnings;
    text_t *all_warnings; /* those and the engine's */
};

/* Collective. Fails unless all ranks are in this call, with the same name, or NULL, and data. */
bool run_same_call(const sundog_run *run, const char *call, const char *name, const void *data,
                   size_t size);

/* A failure of the work itself is remembered, and given again by every later call. */
bool run_remember(sundog_run *run, bool succeeded);
bool run_is_sound(const sundog_run *run);

/* Fails while the host model holds one of its arrays. */
bool run_has_its_fields(const sundog_run *run);

bool run_submit(sundog_run *run, section_t section, int64_t step, int64_t count);

/* Collective. Waits for all that was submitted. */
bool run_finish_work(sundog_run *run);

/* Collective. Waits, and fails if the state has gained NaNs or infinities. */
bool run_check_state(sundog_run *run);

/* Collective. Waits, and checks the state only if that costs little beside the steps. */
bool run_check_state_if_due(sundog_run *run);

/* Reads whether the program has come to its `stop`, and waits if its condition needs that. */
void run_note_stop(sundog_run *run);

/* The goal of a public call, whose step may be SUNDOG_UNTIL_STOP. */
static inline goal_t run_goal(double time, int64_t last_step)
{
    return (goal_t){last_step < MOST_STEPS ? last_step : MOST_STEPS, time};
}

/* Fails if the goal is no time, or one that the steps would never come to. */
bool run_can_reach(sundog_run *run, goal_t goal);

/* It has no times unless the goal or the forcing needs them, as they may have to be waited for. */
horizon_t run_horizon(sundog_run *run, goal_t goal);

/* Fails unless the forcing is right for the steps up to a goal. If the run `may_stop` before that,
 * a record is not missed until it is due. */
bool run_check_forcing(sundog_run *run, goal_t goal, bool may_stop);

/* The run's lineage. Once the run has started, this settles it: later reads do not count. */
const lineage_t *run_lineage(sundog_run *run);

/* Collective. Gives the next step its forcing, and does not wait for the steps before. */
bool run_force(sundog_run *run);

/* Collective. The same before access to a field, whose number is -1 if it was not found. */
bool run_may_access(sundog_run *run, int field);

/* Collective. Checks the arguments, and that the host model holds none of its arrays. */
bool run_may_use_file(sundog_run *run, const char *path);

/* Collective. Waits for the writer thread too. This must come before the calling thread holds the
 * netCDF lock in a collective call; see ncfile.h. */
bool run_finish_writing(sundog_run *run);

#endif
