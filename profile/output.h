/* Opens and closes the files that a profile writes, one at a time. Each replaces any old one
 * atomically. */
#ifndef SUNDOG_PROFILE_OUTPUT_H
#define SUNDOG_PROFILE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* NULL after a failure. */
FILE *output_open(const char *path);

/* Fails, and leaves the old file, if any write to it went wrong. */
bool output_close(FILE *file, const char *path);

#endif
