/* Names of files that are surely slips: they hold choices with the wrong punctuation, or promise a
 * format that the option does not write. A run would otherwise end with the wrong files. */
#ifndef SUNDOG_CLI_FILE_NAMES_H
#define SUNDOG_CLI_FILE_NAMES_H

#include "cli/options.h"

/* The last part of a path. */
const char *file_name_of(const char *path);

sundog_status file_names_check(const options_t *options, const sundog_program *program);

#endif
