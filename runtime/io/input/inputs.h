/* The inputs of a run: the fields, scalars and columns that have been read from files. Each field
 * is aligned with those before it, through the atlas of their coordinates (cf/atlas.h). An input
 * that moves on through its records is forcing (forcing/forcing.h).
 *
 * inputs.c keeps the list, placement.c aligns the inputs, and init_checks.c holds them against the
 * program's `init`. `steps` is the number of steps that have been submitted. Functions that are not
 * called collective return whether this rank succeeded. */
#ifndef SUNDOG_RUNTIME_IO_INPUT_INPUTS_H
#define SUNDOG_RUNTIME_IO_INPUT_INPUTS_H

#include "runtime/io/cf/atlas.h"
#include "runtime/io/forcing/forcing.h"

typedef struct input {
    input_target_t target;
    collection_t collection; /* whose arena holds all the rest */
    forcing_t *forcing;      /* or NULL */
    uint64_t files;          /* a digest of those of forcing, for the run's lineage */
    bool renewed;            /* the last inputs_renew gave it a record */

    /* On rank 0. */
    const char *turned; /* a dimension that alignment has put in another order, or NULL */
    arena_t site_arena; /* until the site has gone into the atlas */
    const site_t *site;
} input_t;

/* It starts with its first five members. A target has at most one input, and the oldest come first.
 */
typedef struct inputs {
    sundog_context *context;
    engine_t *engine;
    program_t *program;
    run_clock_t *clock;
    int allow; /* a sum of sundog_allowance */

    arena_t arena;
    LIST(input_t *) list;
    atlas_t atlas; /* on rank 0 */
    bool foreseen; /* it has the program's own coordinates */
    bool restored; /* it has those of a checkpoint */
} inputs_t;

/* Collective. Opens and aligns an input, and fills nothing. NULL after a failure; otherwise the
 * caller passes it to inputs_keep or to input_free. */
input_t *inputs_open(inputs_t *inputs, const char *name, const char *path, const char *request,
                     int64_t steps);
void inputs_keep(inputs_t *inputs, input_t *input);
void input_free(input_t *input);

/* Collective, and needs the engine to be idle. Fills the target of an input that is no forcing,
 * through its engine or a stand-in for that. */
bool inputs_fill(const inputs_t *inputs, input_t *input, engine_t *engine);

/* The engine must have finished its work. */
void inputs_free(inputs_t *inputs);

/* ---- Forcing ---- */

/* Whether forcing changes any of these fields; and whether any goes by date. */
bool inputs_are_forcing(const inputs_t *inputs, const ncvar_t *stored);
bool inputs_follow_dates(const inputs_t *inputs);

/* Fails unless all forcing has records up to the horizon, with dates that suit the run's. */
bool inputs_cover(const inputs_t *inputs, int64_t steps, const horizon_t *horizon);

/* Collective. Gives the targets what the next step is to see. */
bool inputs_renew(const inputs_t *inputs, int64_t steps);

/* How many steps, from 1 to `most`, can follow that before it is needed again. */
int64_t inputs_steps_until_due(const inputs_t *inputs, int64_t steps, int64_t most);

/* Waits for the records that are being read ahead. It must come before any use of the inputs but
 * the two functions above, and before the caller may use netCDF. */
void inputs_rest(const inputs_t *inputs);

/* Fails if, by the program's scalar `time`, counted forcing should have moved on by now. */
bool inputs_check_overdue(const inputs_t *inputs, int64_t steps);

/* ---- Where they lie ---- */

/* Collective. Aligns a new input with the atlas. The second then adds its site there, or drops it.
 */
bool inputs_align(inputs_t *inputs, input_t *input);
void input_keep_site(atlas_t *atlas, input_t *input, bool wanted);

/* Collective. Fails if they contradict a coordinate that `init` has now computed, and that could
 * not be foreseen. */
bool inputs_check_computed(const inputs_t *inputs);

/* Fails if any forcing has been aligned, which the run of a first release's checkpoint did not do.
 */
bool inputs_check_as_stored(const inputs_t *inputs, const char *checkpoint);

/* On rank 0. Adds the atlas to a checkpoint. */
void inputs_save_coordinates(const inputs_t *inputs, ncfile_t *file);

/* Collective, and needs the writer threads to be idle. Takes over the atlas of a checkpoint, if it
 * has one, and aligns the forcing with that. A failure changes nothing. */
bool inputs_restore_coordinates(inputs_t *inputs, const input_file_t *checkpoint);

/* On rank 0. Fails if a field lies elsewhere in an output that is to be continued than in the run.
 */
bool inputs_check_continued(const inputs_t *inputs, const input_file_t *output,
                            const ncvar_t *stored);

/* ---- What `init` does to them ---- */

/* Fails if `init` plainly replaces all that was read into a target before it uses any. */
bool inputs_check_init(const inputs_t *inputs);

/* Fails if forcing would replace what `init` assigns. */
bool inputs_check_forced_init(const inputs_t *inputs, bool restored);

#endif
