/* Takes steps so that a signal can stop the run at a checkpoint, for --checkpoint.
 *
 * Steps are submitted in chunks. Between two chunks the ranks are idle at the same step, and agree
 * by all-reduce on whether a signal has come and on the length of the next chunk. */
#ifndef SUNDOG_CLI_CHECKPOINT_H
#define SUNDOG_CLI_CHECKPOINT_H

#include "cli/options.h"

/* Collective. Advances a started run to the step `until`, and saves the checkpoints that are due,
 * except at the run's last step. A signal to any rank, or a `stop`, ends this early, with the run
 * not yet saved. `*growth` starts at 0, and carries the chunks' length from call to call. */
sundog_status checkpoint_advance(const options_t *options, sundog_context *context,
                                 const sundog_program *program, sundog_run *run, int64_t until,
                                 int *growth);

#endif
