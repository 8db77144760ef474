/* `sundog run`, on one rank or many: it sets the run up, takes the steps and writes the results.
 * After each phase the ranks agree on its status. Only rank 0 prints, and no rank exits before it
 * has, because mpirun would then end the job. */
#ifndef SUNDOG_CLI_RUN_H
#define SUNDOG_CLI_RUN_H

#include "cli/options.h"

/* The exit status of a run that a signal stopped, and that has been saved. */
enum { RUN_INTERRUPTED = 3 };

/* Gives a sundog_status or RUN_INTERRUPTED. `parsed` is the status of options_parse, whose failure
 * is printed here like any other. */
int run_command(options_t *options, sundog_status parsed);

#endif
