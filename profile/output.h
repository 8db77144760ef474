/* Opens and closes the files that a profile writes, so that a failure leaves no partial file. */
#ifndef SUNDOG_PROFILE_OUTPUT_H
#define SUNDOG_PROFILE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* NULL after a failure. */
FILE *output_open(const char *path);

/* Fails, and removes the file, if any write to it went wrong. */
bool output_close(FILE *file, const char *path);

#endif
