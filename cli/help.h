/* What --help and --version print. The man page is made from the help. */
#ifndef SUNDOG_CLI_HELP_H
#define SUNDOG_CLI_HELP_H

#include "cli/options.h"

/* Prints whichever of the two was asked for. */
sundog_status help_print(const options_t *options);

#endif
