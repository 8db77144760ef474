/* Moves between a host's rows and a CPU kernel's tape; see generator/cpu_staging.h. `to` and `from`
 * are the addresses of one point, and indices count from there. */
#ifndef SUNDOG_STENCILS_DEVICE_STAGING_H
#define SUNDOG_STENCILS_DEVICE_STAGING_H

#ifndef SUNDOG_STENCILS_DEVICE_WITHIN_H
#include "stencils/device/within.h"
#endif

/* The elements that come before this one in its line. */
#define SD_INTO_LINE(address) (int)((sd_u64)(address) % SD_LINE_BYTES / sizeof(*(address)))

/* sd_stage_ moves whole vectors. sd_copy_ touches nothing outside its range. */
#define SD_STAGE(element)                                                                          \
    SD_FUNCTION void sd_stage_##element(element to[], const element *from, int count)              \
    {                                                                                              \
        for (int i = 0; i < count; i += SD_LANES)                                                  \
            sd_store_##element(&to[i], sd_load_##element(&from[i]));                               \
    }                                                                                              \
    SD_ROUTINE void sd_copy_##element(element to[], const element *from, int first, int end)       \
    {                                                                                              \
        int i = first;                                                                             \
        for (; i + SD_LANES <= end; i += SD_LANES)                                                 \
            sd_store_##element(&to[i], sd_load_##element(&from[i]));                               \
        if (i >= end)                                                                              \
            return;                                                                                \
        const sd_within within = sd_lanes_within(i, i, end);                                       \
        sd_store_within_##element(&to[i], sd_load_within_##element(&from[i], within), within);     \
    }

SD_STAGE(double)
SD_STAGE(float)

/* These stream `count` elements, from the start of the line that `to` is in. sd_flush_ keeps to a
 * row that goes from `first` to `end`, whose ends get plain stores. */
#define SD_SEND(element, stream)                                                                   \
    SD_FUNCTION void sd_send_##element(element to[], const element *from, int count)               \
    {                                                                                              \
        const sd_i64 line = -SD_INTO_LINE(to);                                                     \
        for (int i = 0; i < count; i += SD_LANES)                                                  \
            stream(&to[line + i], sd_load_##element(&from[line + i]));                             \
    }                                                                                              \
    SD_FUNCTION void sd_flush_##element(element to[], const element *from, int count, int first,   \
                                        int end)                                                   \
    {                                                                                              \
        enum { LINE = SD_LINE_BYTES / sizeof(element) };                                           \
        const int stop = sd_lesser(count - SD_INTO_LINE(to), end);                                 \
        _Pragma("GCC unroll 1") for (int line = -SD_INTO_LINE(to); line < stop; line += LINE)      \
        {                                                                                          \
            if (line >= first && line + LINE <= end)                                               \
                sd_send_##element(&to[line], &from[line], LINE);                                   \
            else                                                                                   \
                for (int i = line; i < sd_lesser(line + LINE, end); i += SD_LANES)                 \
                    if (i + SD_LANES > first)                                                      \
                        sd_store_within_##element(&to[i], sd_load_##element(&from[i]),             \
                                                  sd_lanes_within(i, first, end));                 \
        }                                                                                          \
    }

SD_SEND(double, SD_STREAM_DOUBLES)
SD_SEND(float, SD_STREAM_FLOATS)

/* Whether a row may do without the tape, from this point on. Processors whose vectors are shorter
 * than a line stall when several such rows start alike in their pages. */
SD_FUNCTION sd_truth sd_starts_line(const double *address)
{
    return sizeof(sd_doubles) == SD_LINE_BYTES && SD_INTO_LINE(address) == 0;
}

#endif
