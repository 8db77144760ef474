/* Masked loads and stores, whose lanes past the ends of a row touch no memory. Host arrays need
 * both: they have no margins and no aligned rows, and what lies between their rows is not Sundog's.
 * Rows without padding need the stores. */
#ifndef SUNDOG_STENCILS_DEVICE_WITHIN_H
#define SUNDOG_STENCILS_DEVICE_WITHIN_H

#ifndef SUNDOG_STENCILS_DEVICE_LANES_H
#include "stencils/device/lanes.h"
#endif

#if SD_LANES == 8 && defined(__AVX512VL__)

typedef unsigned char sd_within;
#define SD_IS_WITHIN(within, lane) ((within) >> (lane)&1)

SD_FUNCTION sd_within sd_lanes_within(int i, int begin, int end)
{
    return (sd_within)((1 << sd_lesser(end - i, SD_LANES)) - (1 << sd_greater(begin - i, 0)));
}

#define SD_LOAD_8(from, within) __builtin_ia32_loadupd512_mask(from, (sd_doubles){0}, within)
#define SD_LOAD_4(from, within) __builtin_ia32_loadups256_mask(from, (sd_floats){0}, within)
#define SD_STORE_8(to, value, within) __builtin_ia32_storeupd512_mask(to, value, within)
#define SD_STORE_4(to, value, within)                                                              \
    __builtin_ia32_storeups256_mask(to, (sd_floats)(value), within)

#else

typedef sd_mask sd_within;
#define sd_lanes_within sd_between
#define SD_IS_WITHIN(within, lane) (within)[lane]

#if SD_LANES == 4
typedef long long sd_selector __attribute__((vector_size(32)));
#define SD_NARROW(within) __builtin_convertvector(within, sd_ints)
#define SD_LOAD_8(from, within) __builtin_ia32_maskloadpd256(from, (sd_selector)(within))
#define SD_LOAD_4(from, within) __builtin_ia32_maskloadps(from, SD_NARROW(within))
#define SD_STORE_8(to, value, within)                                                              \
    __builtin_ia32_maskstorepd256(to, (sd_selector)(within), value)
#define SD_STORE_4(to, value, within)                                                              \
    __builtin_ia32_maskstoreps(to, SD_NARROW(within), (sd_floats)(value))
#endif
#endif

#ifdef SD_LOAD_8
#define SD_WITHIN(element, vector, bytes)                                                          \
    SD_FUNCTION vector sd_load_within_##element(const element *from, sd_within within)             \
    {                                                                                              \
        return (vector)SD_LOAD_##bytes((const void *)from, within);                                \
    }                                                                                              \
    SD_FUNCTION void sd_store_within_##element(element to[], vector value, sd_within within)       \
    {                                                                                              \
        SD_STORE_##bytes((void *)to, value, within);                                               \
    }
#else
#define SD_WITHIN(element, vector, bytes)                                                          \
    SD_FUNCTION vector sd_load_within_##element(const element *from, sd_within within)             \
    {                                                                                              \
        if (!sd_any(~within))                                                                      \
            return sd_load_##element(from);                                                        \
        vector value = {0};                                                                        \
        for (int lane = 0; lane < SD_LANES; lane++)                                                \
            if (within[lane])                                                                      \
                value[lane] = from[lane];                                                          \
        return value;                                                                              \
    }                                                                                              \
    SD_FUNCTION void sd_store_within_##element(element to[], vector value, sd_within within)       \
    {                                                                                              \
        for (int lane = 0; lane < SD_LANES; lane++)                                                \
            if (within[lane])                                                                      \
                to[lane] = value[lane];                                                            \
    }
#endif

SD_WITHIN(double, sd_doubles, 8)
SD_WITHIN(float, sd_floats, 4)
SD_WITHIN(int, sd_ints, 4)

/* For the ends of a streamed row. A masked store would reach into a line that is being streamed,
 * and even lanes that store nothing there make it wait for memory. */
#define SD_STORE_LANES(element, vector)                                                            \
    SD_FUNCTION void sd_store_lanes_##element(volatile element to[], vector value,                 \
                                              sd_within within)                                    \
    {                                                                                              \
        for (int lane = 0; lane < SD_LANES; lane++)                                                \
            if (SD_IS_WITHIN(within, lane))                                                        \
                to[lane] = value[lane];                                                            \
    }

SD_STORE_LANES(double, sd_doubles)
SD_STORE_LANES(float, sd_floats)

/* A load waits for a streamed store just before it to the same offset in another page (4K
 * aliasing), and host arrays tend to start alike. So each line waits in `queue` until the next has
 * been computed. For sd_stream_last, `to` is the end of that line. */
#define SD_STREAM_LATE(element, vector, stream)                                                    \
    SD_FUNCTION void sd_stream_last_##element(element to[], sd_held_##element queue[2])            \
    {                                                                                              \
        enum { PARTS = SD_LINE_BYTES / sizeof(vector) };                                           \
        for (int part = 0; part < PARTS; part++)                                                   \
            stream(&to[(sd_i64)(part - PARTS) * SD_LANES], queue[0][part]);                        \
    }                                                                                              \
    SD_FUNCTION void sd_stream_late_##element(                                                     \
        element to[], vector value, sd_held_##element queue[2], int place, sd_truth is_first_line) \
    {                                                                                              \
        enum { PARTS = SD_LINE_BYTES / sizeof(vector) };                                           \
        queue[1][place / SD_LANES] = value;                                                        \
        if (place / SD_LANES < PARTS - 1)                                                          \
            return;                                                                                \
        if (!is_first_line)                                                                        \
            sd_stream_last_##element(to - place, queue);                                           \
        for (int part = 0; part < PARTS; part++)                                                   \
            queue[0][part] = queue[1][part];                                                       \
    }

SD_STREAM_LATE(double, sd_doubles, SD_STREAM_DOUBLES)
SD_STREAM_LATE(float, sd_floats, SD_STREAM_FLOATS)

/* As sd_gather_double and the like, for the lanes that are within the row. */
#define SD_GATHER_WITHIN(element)                                                                  \
    SD_FUNCTION sd_doubles sd_gather_within_##element(const element *first, sd_longs places,       \
                                                      int beside, sd_within within)                \
    {                                                                                              \
        sd_doubles found = {0};                                                                    \
        for (int lane = 0; lane < SD_LANES; lane++)                                                \
            if (SD_IS_WITHIN(within, lane))                                                        \
                found[lane] = first[places[lane] + (sd_i64)lane * beside];                         \
        return found;                                                                              \
    }

SD_GATHER_WITHIN(double)
SD_GATHER_WITHIN(float)
SD_GATHER_WITHIN(int)

/* The bounds, with the alignment of the row whose index 0 is at this address. */
SD_FUNCTION sd_bounds sd_aligned_to(sd_bounds bounds, const void *row, unsigned element_bytes)
{
    bounds.i_aligned = -(int)((sd_u64)row % SD_LINE_BYTES / element_bytes);
    return bounds;
}

/* The bounds, with lines that count from the first point, so that only the last may be partial. */
SD_FUNCTION sd_bounds sd_aligned_at_begin(sd_bounds bounds)
{
    bounds.i_aligned = bounds.i_begin;
    return bounds;
}

/* A border between strips, moved back to where this row starts a cache line. */
SD_FUNCTION int sd_move_edge(const sd_bounds *bounds, int edge, int begin, int end, int line)
{
    return edge == end ? end : sd_greater(sd_align(bounds, edge, line), begin);
}

#endif
