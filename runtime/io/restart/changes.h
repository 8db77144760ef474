/* A restart that changes parameters or scalars on purpose.
 *
 * Any number of constants may follow from a parameter, so the differences from a checkpoint's model
 * signature do not tell whether they are due to the changes alone. The program is therefore loaded
 * again with the checkpoint's values. That one must be the checkpoint's model, and comparing it
 * with the new one shows what the changes do. */
#ifndef SUNDOG_RUNTIME_IO_RESTART_CHANGES_H
#define SUNDOG_RUNTIME_IO_RESTART_CHANGES_H

#include "runtime/io/clock.h"
#include "runtime/io/files.h"

/* It starts as {0}. Its texts are in the arena of the checkpoint's file. */
typedef struct changes {
    text_t words;  /* such as "dt from 6 to 3" */
    bool may_pace; /* they account for another `per_step` */
    bool of_scalars;

    /* The program with the old values and with the new, if they differ. Neither has what outputs
     * and forcing add to the run's. */
    program_t *before, *after;
} changes_t;

/* Fails unless the checkpoint is of this program but for its changes, and those can take effect.
 * `allow` is a sum of sundog_allowance. */
bool changes_accept(changes_t *changes, input_file_t *checkpoint, const program_t *program,
                    int allow);

/* Follows the restoring of the scalars. Sets those that change, and gives the clock its paces. */
void changes_apply(changes_t *changes, input_file_t *checkpoint, run_clock_t *clock, int64_t step);

void changes_free(changes_t *changes);

/* Adds the clock's earlier paces to a checkpoint. */
void changes_save_paces(ncfile_t *file, const run_clock_t *clock);

#endif
