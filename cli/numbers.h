/* Parses numbers on the command line, more strictly than the C library does. */
#ifndef SUNDOG_CLI_NUMBERS_H
#define SUNDOG_CLI_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

/* Digits only, up to the character `stop`. */
bool parse_whole(const char *text, char stop, int64_t least, int64_t most, int64_t *value);

/* Unlike strtod alone, this takes no spaces, hexadecimal, infinity or NaN. */
bool parse_real(const char *text, double *value);

#endif
