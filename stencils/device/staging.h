/* Moves between a host's rows and a CPU kernel's buffers; see generator/cpu_staging.h. Addresses
 * are those of a chunk's first point, and indices count from there. Its `size` is whole lines. */
#ifndef SUNDOG_STENCILS_DEVICE_STAGING_H
#define SUNDOG_STENCILS_DEVICE_STAGING_H

#ifndef SUNDOG_STENCILS_DEVICE_WITHIN_H
#include "stencils/device/within.h"
#endif

#define SD_OVER_CHUNK(i, size) _Pragma("GCC unroll 32") for (int i = 0; i < size; i += SD_LANES)

/* sd_copy_ touches nothing outside its range. sd_stage_ may spoil a vector after it in `to`. */
#define SD_STAGE(element)                                                                          \
    SD_FUNCTION void sd_move_##element(element to[], const element *from, int i)                   \
    {                                                                                              \
        sd_store_##element(&to[i], sd_load_##element(&from[i]));                                   \
    }                                                                                              \
    SD_ROUTINE void sd_copy_##element(element to[], const element *from, int first, int end)       \
    {                                                                                              \
        for (int i = first; i < end; i += SD_LANES) {                                              \
            const sd_within within = sd_lanes_within(i, first, end);                               \
            sd_store_within_##element(&to[i], sd_load_within_##element(&from[i], within), within); \
        }                                                                                          \
    }                                                                                              \
    SD_ROUTINE void sd_stage_##element(element to[], const element *from, int size, int first,     \
                                       int end)                                                    \
    {                                                                                              \
        if (first > 0 || end < size) {                                                             \
            for (int i = first; i < end; i += SD_LANES)                                            \
                sd_store_##element(                                                                \
                    &to[i], sd_load_within_##element(&from[i], sd_lanes_within(i, first, end)));   \
            return;                                                                                \
        }                                                                                          \
        for (int i = first; i < 0; i += SD_LANES)                                                  \
            sd_move_##element(to, from, i);                                                        \
        SD_OVER_CHUNK(i, size) sd_move_##element(to, from, i);                                     \
        for (int i = end; i > size; i -= SD_LANES)                                                 \
            sd_move_##element(to, from, i - SD_LANES);                                             \
    }

SD_STAGE(double)
SD_STAGE(float)

/* Streams the lines that a chunk finishes, of a row that goes from `first` to `end`. The start of
 * the next line is kept, just before the buffer's chunk. The row's ends get plain stores, so they
 * are prefetched for the row that is so many elements `ahead`. */
#define SD_FLUSH(element, stream)                                                                  \
    SD_ROUTINE void sd_flush_##element(element to[], element from[], int size, int first, int end, \
                                       sd_i64 ahead)                                               \
    {                                                                                              \
        enum { LINE = SD_LINE_BYTES / sizeof(element) };                                           \
        int line = -(int)((sd_u64)to % SD_LINE_BYTES / sizeof(element));                           \
        const int stop = end > size ? line + size : end;                                           \
        if (first <= line && end > size) {                                                         \
            SD_OVER_CHUNK(i, size) stream(&to[line + i], sd_load_##element(&from[line + i]));      \
            line = stop;                                                                           \
        }                                                                                          \
        for (; line < stop; line += LINE) {                                                        \
            if (line >= first && line + LINE <= end) {                                             \
                for (int i = line; i < line + LINE; i += SD_LANES)                                 \
                    stream(&to[i], sd_load_##element(&from[i]));                                   \
            } else {                                                                               \
                sd_copy_##element(to, from, sd_greater(line, first), sd_lesser(line + LINE, end)); \
                __builtin_prefetch(to + line + ahead, 0, 2);                                       \
            }                                                                                      \
        }                                                                                          \
        for (int i = -LINE; i < 0; i += SD_LANES)                                                  \
            sd_move_##element(from, &from[size], i);                                               \
    }

SD_FLUSH(double, SD_STREAM_DOUBLES)
SD_FLUSH(float, SD_STREAM_FLOATS)

#endif
