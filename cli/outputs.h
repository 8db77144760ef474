/* Checks the files and fields that options name before a run starts, so that a mistake does not
 * show only after hours of computing. */
#ifndef SUNDOG_CLI_OUTPUTS_H
#define SUNDOG_CLI_OUTPUTS_H

#include <limits.h>

#include "cli/options.h"

/* Checks the names of the files, and that the fields exist. For the rank that writes. */
sundog_status outputs_check(const options_t *options, const sundog_program *program);

/* Collective. Announces every file to the run, which refuses any that cannot be written, or would
 * replace another. It comes after a restore, and before any file is written. */
sundog_status outputs_claim(const options_t *options, sundog_run *run);

/* A frame has its step in its name: "sea.png" becomes "sea-00000100.png". */
void outputs_name_frame(char frame[PATH_MAX], const char *path, int64_t step);

#endif
