#include "cli/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool parse_whole(const char *text, char stop, int64_t least, int64_t most, int64_t *value)
{
    size_t digits = strspn(text, "0123456789");
    errno = 0;
    *value = strtoll(text, NULL, 10);
    return digits > 0 && text[digits] == stop && errno == 0 && *value >= least && *value <= most;
}

bool parse_real(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789+-.eE")] && isfinite(*value);
}
