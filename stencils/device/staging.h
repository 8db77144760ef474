/* Copies between host arrays and a CPU kernel's staging buffer; see generator/cpu/staging.h. `to`
 * and `from` are the addresses of one point, and indices count from there. */
#ifndef SUNDOG_STENCILS_DEVICE_STAGING_H
#define SUNDOG_STENCILS_DEVICE_STAGING_H

#ifndef SUNDOG_STENCILS_DEVICE_WITHIN_H
#include "stencils/device/within.h"
#endif

/* sd_stage_ moves whole vectors. sd_copy_ touches nothing outside its range. */
#define SD_STAGE(element)                                                                          \
    SD_FUNCTION void sd_stage_##element(element to[], const element *from, int count)              \
    {                                                                                              \
        _Pragma("GCC unroll 8") for (int i = 0; i < count; i += SD_LANES)                          \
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

/* When two streamed stores soon after each other go to one set of the L1 cache, Zen 3 makes the
 * next load from that set wait for memory. So this finds how far behind `point` a row has a line
 * whose set is not `taken`, and takes those less than `apart` from it. The result is at least
 * `least`, and under a line more than `most`. */
SD_FUNCTION int sd_behind(const void *point, int element_bytes, int least, int most, int apart,
                          sd_u64 *taken)
{
    enum { SETS = 64 };
    int bytes = least * element_bytes + (int)((sd_u64)point % SD_LINE_BYTES);
    unsigned set = (unsigned)(((sd_u64)point - (sd_u64)bytes) / SD_LINE_BYTES);
    for (; bytes < most * element_bytes && *taken >> set % SETS & 1; set--)
        bytes += SD_LINE_BYTES;
    for (int near = 1 - apart; near < apart; near++)
        *taken |= (sd_u64)1 << (set + (unsigned)near) % SETS;
    return bytes / element_bytes;
}

/* These stream `count` elements, where `to` starts a line. sd_flush_ keeps to a row that goes from
 * `first` to `end`, whose ends get plain stores. */
#define SD_SEND(element, stream)                                                                   \
    SD_FUNCTION void sd_send_##element(element to[], const element *from, int count)               \
    {                                                                                              \
        _Pragma("GCC unroll 8") for (int i = 0; i < count; i += SD_LANES)                          \
            stream(&to[i], sd_load_##element(&from[i]));                                           \
    }                                                                                              \
    SD_FUNCTION void sd_flush_##element(element to[], const element *from, int count, int first,   \
                                        int end)                                                   \
    {                                                                                              \
        enum { LINE = SD_LINE_BYTES / sizeof(element) };                                           \
        const int stop = sd_lesser(count, end);                                                    \
        _Pragma("GCC unroll 1") for (int line = 0; line < stop; line += LINE)                      \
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

/* Whether a row may bypass the staging buffer, from this point on. The processors that need
 * sd_behind have vectors shorter than a line. */
SD_FUNCTION sd_truth sd_starts_line(const double *address)
{
    return sizeof(sd_doubles) == SD_LINE_BYTES && (sd_u64)address % SD_LINE_BYTES == 0;
}

#endif
