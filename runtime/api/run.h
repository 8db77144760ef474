/* A run, over either engine, and what the public functions on it share. */
#ifndef SUNDOG_RUNTIME_API_RUN_H
#define SUNDOG_RUNTIME_API_RUN_H

#include "runtime/api/api.h"
#include "runtime/io/output/output.h"
#include "runtime/io/series.h"
#include "runtime/machine/context.h"

struct sundog_run {
    sundog_context *context;
    sundog_program *owner; /* of `program` */
    program_t *program;
    engine_t *engine;
    int allow; /* as in its options */
    series_t series;
    bool started; /* `init` has been submitted */
    int64_t steps;
    bool failed; /* some work failed, so the fields mean nothing */
    failure_t failure;

    arena_t arena;
    inputs_t inputs;
    outputs_t outputs;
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

/* Collective. The same before access to a field, whose number is -1 if it was not found. */
bool run_may_access(sundog_run *run, int field);

/* Collective. Checks the arguments, and that the host model holds none of its arrays. */
bool run_may_use_file(sundog_run *run, const char *path);

/* Collective. Waits for the writer thread too. This must come before the calling thread holds the
 * netCDF lock in a collective call; see ncfile.h. */
bool run_finish_writing(sundog_run *run);

#endif
