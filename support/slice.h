/* An index or a range of indices as text, such as "3", "10:20", ":-1" or "::2". As in the language,
 * a range leaves out its end, and negative numbers count from the end of the axis. */
#ifndef SUNDOG_SUPPORT_SLICE_H
#define SUNDOG_SUPPORT_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct slice {
    const char *text; /* NULL if none has been given */
    bool is_range, has_end;
    int64_t begin, end, stride;
} slice_t;

/* False if the text is none. It sets no failure. */
bool slice_parse(const char *text, slice_t *slice);

/* Gives the first index, and how many there are from it. False if it goes past `length`, or is
 * empty. */
bool slice_resolve(slice_t slice, size_t length, size_t *first, size_t *count);

#endif
