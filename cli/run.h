/* `sundog run`, on one rank or many. Rank 0 alone prints, and no rank leaves before it has. */
#ifndef SUNDOG_CLI_RUN_H
#define SUNDOG_CLI_RUN_H

#include "cli/options.h"

/* The exit status of a run that a signal stopped, and that has been saved. */
enum { RUN_INTERRUPTED = 3 };

/* Gives a sundog_status or RUN_INTERRUPTED. `parsed` is the status of options_parse, whose failure
 * is printed here like any other. */
int run_command(const options_t *options, sundog_status parsed);

#endif
