#include "support/slice.h"

#include <stdlib.h>

/* Sums of such numbers cannot overflow. */
#define LARGEST (INT64_C(1) << 53)

/* Moves `*next` past a whole number, if one comes there. */
static bool take_integer(const char **next, int64_t *value)
{
    char *end = NULL;
    int64_t number = strtoll(*next, &end, 10);
    if (end == *next || number < -LARGEST || number > LARGEST)
        return false;
    *next = end;
    *value = number;
    return true;
}

bool slice_parse(const char *text, slice_t *slice)
{
    const char *next = text;
    *slice = (slice_t){text, .stride = 1};
    bool has_begin = take_integer(&next, &slice->begin);
    slice->is_range = *next == ':';
    if (!slice->is_range)
        return has_begin && !*next;
    next++;
    slice->has_end = take_integer(&next, &slice->end);
    if (*next++ != ':')
        return !next[-1];
    return take_integer(&next, &slice->stride) && !*next && slice->stride > 0;
}

bool slice_resolve(slice_t slice, size_t length, size_t *first, size_t *count)
{
    int64_t all = (int64_t)length, begin = slice.begin + (slice.begin < 0 ? all : 0);
    int64_t end = slice.has_end ? slice.end + (slice.end < 0 ? all : 0) : all;
    if (begin < 0 || end <= begin || end > all)
        return false;
    *first = (size_t)begin;
    *count = (size_t)((end - begin + slice.stride - 1) / slice.stride);
    return true;
}
