/* The inputs of a run: the fields that have been read from files. Each is aligned with those before
 * it, through the atlas of their coordinates (cf/atlas.h). An input with `every=N` is forcing, and
 * moves on to the file's next record every N steps.
 *
 * The functions that read need the engine to be idle. Those that are not called collective return
 * whether this rank succeeded. */
#ifndef SUNDOG_RUNTIME_IO_INPUT_INPUTS_H
#define SUNDOG_RUNTIME_IO_INPUT_INPUTS_H

#include "runtime/io/cf/atlas.h"
#include "runtime/io/clock.h"
#include "runtime/io/input/forcing_dates.h"

typedef struct input {
    arena_t arena;
    ncvar_t stored;
    const char *request;
    selection_t selection;
    input_file_t file; /* stays open for forcing, as netCDF leaks some memory at each opening */

    forcing_dates_t dates;
    int64_t dated_steps; /* the records for so many steps have had their dates checked */
    forcing_span_t span; /* of the latest record, if the time is a scalar; or all 0 */

    arena_t site_arena; /* on rank 0, until the site has gone into the atlas */
    const site_t *site;
} input_t;

/* It starts with its first five members. A field has at most one input, and the oldest come first.
 */
typedef struct inputs {
    sundog_context *context;
    engine_t *engine;
    program_t *program;
    run_clock_t *clock;
    int allow; /* a sum of sundog_allowance */

    arena_t arena;
    LIST(input_t) list;
    atlas_t atlas; /* on rank 0 */
    bool foreseen; /* it has the program's own coordinates */
    bool restored; /* it has those of a checkpoint */
} inputs_t;

/* Collective. Fills a field through `engine`, with the record that the last of `steps` steps would
 * have had. The caller then passes `input` to inputs_keep, or after a failure to input_free. */
bool inputs_read(inputs_t *inputs, input_t *input, engine_t *engine, const ncvar_t *stored,
                 const char *path, const char *request, int64_t steps);
void inputs_keep(inputs_t *inputs, input_t input);
void input_free(input_t *input);

/* Reads the record of forcing for the step that follows `steps` steps. The caller tells the engine
 * that the fields have changed. */
bool input_fill(input_t *input, engine_t *engine, int64_t steps);

/* Whether forcing changes any of these fields. */
bool inputs_are_forcing(const inputs_t *inputs, const ncvar_t *stored);

/* Fails if `init` plainly replaces all that was read into a field before it uses any. */
bool inputs_check_init(const inputs_t *inputs);

/* Collective. Fails if they contradict a coordinate that `init` has now computed, and that could
 * not be foreseen. */
bool inputs_check_computed(const inputs_t *inputs);

/* Fails if any forcing has been aligned, which the run of a first release's checkpoint did not do.
 */
bool inputs_check_as_stored(const inputs_t *inputs, const char *checkpoint);

/* Fails if, by the program's scalar `time`, a forcing should have moved on within `steps` steps. */
bool inputs_check_overdue(const inputs_t *inputs, int64_t steps);

/* Fails unless all forcing has records up to this step, with dates that suit the run's. */
bool inputs_cover(const inputs_t *inputs, int64_t last_step);

/* How many steps can follow `steps` before the one that needs a new record; 0 if the next does. */
int64_t inputs_steps_until_due(const inputs_t *inputs, int64_t steps);

/* Reads the records that are due after `steps` steps. */
bool inputs_force(const inputs_t *inputs, engine_t *engine, int64_t steps);

/* On rank 0. Adds the atlas to a checkpoint. */
void inputs_save_coordinates(const inputs_t *inputs, ncfile_t *file);

/* Collective, and needs the writer threads to be idle. Takes over the atlas of a checkpoint, if it
 * has one, and aligns the forcing with that. A failure changes nothing. */
bool inputs_restore_coordinates(inputs_t *inputs, const input_file_t *checkpoint);

/* On rank 0. Fails if a field lies elsewhere in an output that is to be continued than in the run.
 */
bool inputs_check_continued(const inputs_t *inputs, const input_file_t *output,
                            const ncvar_t *stored);

void inputs_free(inputs_t *inputs);

#endif
