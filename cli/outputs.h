/* Checks the files and fields that options name before a run starts, so that a mistake does not
 * show only after hours of computing. */
#ifndef SUNDOG_CLI_OUTPUTS_H
#define SUNDOG_CLI_OUTPUTS_H

#include "cli/options.h"

/* Checks that the fields exist, and that each output can be written without destroying the program
 * or another result. For the rank that writes. */
sundog_status outputs_check(const options_t *options, const sundog_program *program);

#endif
