/* The inputs of a run: the fields that have been read from files. An input with `every=N` is
 * forcing, and moves on to the file's next record every N steps. The others are remembered only so
 * that output streams can copy their coordinates.
 *
 * The functions that read need the engine to be idle, and return whether this rank succeeded. */
#ifndef SUNDOG_RUNTIME_IO_INPUTS_H
#define SUNDOG_RUNTIME_IO_INPUTS_H

#include "runtime/io/selection.h"

typedef struct input {
    arena_t arena;
    ncvar_t stored;
    const char *request;
    selection_t selection;
    input_file_t file; /* stays open for forcing, as netCDF leaks some memory at each opening */
} input_t;

/* It starts with its first four members. A field has at most one input, and the oldest come first.
 */
typedef struct inputs {
    sundog_context *context;
    engine_t *engine;
    program_t *program;
    int allow; /* a sum of sundog_allowance */

    arena_t arena;
    LIST(input_t) list;
} inputs_t;

/* Fills a field, with the record that the last of `steps` steps would have had. After a success on
 * every rank the caller passes `input` to inputs_keep; otherwise to input_free. */
bool input_read(input_t *input, engine_t *engine, const ncvar_t *stored, const char *path,
                const char *request, int64_t steps);
void inputs_keep(inputs_t *inputs, input_t input);
void input_free(input_t *input);

/* Reads the record of forcing for the step that follows `steps` steps. The caller tells the engine
 * that the fields have changed. */
bool input_fill(input_t *input, engine_t *engine, int64_t steps);

/* Adds a warning if `init` plainly replaces all that was read before it uses any. */
void input_warn_if_lost(const input_t *input, program_t *program, text_t *warnings);

/* Fails unless all forcing has records up to this step. */
bool inputs_cover(const inputs_t *inputs, int64_t last_step);

/* How many steps can follow `steps` before the one that needs a new record; 0 if the next does. */
int64_t inputs_steps_until_due(const inputs_t *inputs, int64_t steps);

/* Reads the records that are due after `steps` steps. */
bool inputs_force(const inputs_t *inputs, engine_t *engine, int64_t steps);

void inputs_free(inputs_t *inputs);

#endif
