/* The SIMD vectors that CPU kernels compute with: SD_LANES neighbouring points. They are the
 * compiler's generic vectors, so each operation is the scalar one in every lane. A register holds a
 * vector of doubles, or if SD_SINGLE_LANES is defined, one of floats. */
#ifndef SUNDOG_STENCILS_DEVICE_LANES_H
#define SUNDOG_STENCILS_DEVICE_LANES_H

#ifndef SUNDOG_STENCILS_DEVICE_LAUNCH_H
#include "stencils/device/basic.h"
#include "stencils/device/launch.h"
#endif

/* SD_SIGNS_8 and SD_SIGNS_4 gather the top bits of a register's words of that size into an int. */
#if defined(__AVX512DQ__)
#define SD_REGISTER_BYTES 64
#define SD_SIGNS_8(mask) __builtin_ia32_cvtq2mask512(mask)
#define SD_SIGNS_4(mask) __builtin_ia32_cvtd2mask512(mask)
#define SD_STREAM_8 __builtin_ia32_movntpd512
#define SD_STREAM_4 __builtin_ia32_movntps512
#define SD_STREAM_HALF __builtin_ia32_movntps256
#elif defined(__AVX__)
#define SD_REGISTER_BYTES 32
#define SD_SIGNS_8(mask) __builtin_ia32_movmskpd256((sd_doubles)(mask))
#define SD_SIGNS_4(mask) __builtin_ia32_movmskps256((sd_floats)(mask))
#define SD_STREAM_8 __builtin_ia32_movntpd256
#define SD_STREAM_4 __builtin_ia32_movntps256
#define SD_STREAM_HALF __builtin_ia32_movntps
#else
#define SD_REGISTER_BYTES 16
#define SD_SIGNS_8(mask) ((mask)[0] | (mask)[1])
#define SD_SIGNS_4(mask) ((mask)[0] | (mask)[1] | (mask)[2] | (mask)[3])
#endif

#ifdef SD_SINGLE_LANES
#define SD_LANES (SD_REGISTER_BYTES / 4)
#define SD_SIGNS SD_SIGNS_4
typedef int sd_lane_truth;
#else
#define SD_LANES (SD_REGISTER_BYTES / 8)
#define SD_SIGNS SD_SIGNS_8
typedef sd_i64 sd_lane_truth;
#endif

/* SD_EACH(f, x) lists f(x, lane) for each lane. */
#define SD_EACH_2(f, x, first) f(x, first), f(x, (first) + 1)
#define SD_EACH_4(f, x, first) SD_EACH_2(f, x, first), SD_EACH_2(f, x, (first) + 2)
#define SD_EACH_8(f, x, first) SD_EACH_4(f, x, first), SD_EACH_4(f, x, (first) + 4)
#if SD_LANES == 16
#define SD_EACH(f, x) SD_EACH_8(f, x, 0), SD_EACH_8(f, x, 8)
#elif SD_LANES == 8
#define SD_EACH(f, x) SD_EACH_8(f, x, 0)
#elif SD_LANES == 4
#define SD_EACH(f, x) SD_EACH_4(f, x, 0)
#else
#define SD_EACH(f, x) SD_EACH_2(f, x, 0)
#endif
#define SD_SAME(x, lane) (x)
#define SD_LANE(x, lane) (x)[lane]
#define SD_NUMBER(x, lane) (lane)

typedef double sd_doubles __attribute__((vector_size(8 * SD_LANES)));
typedef float sd_floats __attribute__((vector_size(4 * SD_LANES)));
typedef sd_i64 sd_longs __attribute__((vector_size(8 * SD_LANES)));
typedef int sd_ints __attribute__((vector_size(4 * SD_LANES)));

/* A lane is all ones or 0. */
typedef sd_lane_truth sd_mask __attribute__((vector_size(SD_REGISTER_BYTES)));

/* The mask of a comparison. Before SSE4.1, GCC 12 can crash on one that it knows to be that. */
#if defined(__SSE2__) && !defined(__SSE4_1__)
#define SD_MASK(comparison) sd_conceal(__builtin_convertvector(comparison, sd_mask))
SD_FUNCTION sd_mask sd_conceal(sd_mask truth)
{
    __asm__("" : "+x"(truth));
    return truth;
}
#else
#define SD_MASK(comparison) __builtin_convertvector(comparison, sd_mask)
#endif

/* ---- Values ---- */

SD_FUNCTION sd_doubles sd_all(double x)
{
    return (sd_doubles){SD_EACH(SD_SAME, x)};
}

SD_FUNCTION sd_floats sd_allf(float x)
{
    return (sd_floats){SD_EACH(SD_SAME, x)};
}

SD_FUNCTION sd_mask sd_all_truth(sd_truth x)
{
    return (sd_mask){SD_EACH(SD_SAME, -(sd_lane_truth)x)};
}

/* GCC widens a vector in two halves, but a list of its lanes in one instruction. */
SD_FUNCTION sd_doubles sd_widen(sd_floats x)
{
    return (sd_doubles){SD_EACH(SD_LANE, x)};
}

SD_FUNCTION sd_floats sd_narrow(sd_doubles x)
{
    return __builtin_convertvector(x, sd_floats);
}

SD_FUNCTION sd_doubles sd_real(sd_ints x)
{
    return (sd_doubles){SD_EACH(SD_LANE, x)};
}

SD_FUNCTION sd_doubles sd_number(sd_mask truth)
{
    return (sd_doubles)(__builtin_convertvector(truth, sd_longs) & (sd_longs)sd_all(1));
}

SD_FUNCTION sd_floats sd_numberf(sd_mask truth)
{
    return (sd_floats)(__builtin_convertvector(truth, sd_ints) & (sd_ints)sd_allf(1));
}

SD_FUNCTION sd_truth sd_any(sd_mask truth)
{
    return SD_SIGNS(truth) != 0;
}

SD_FUNCTION sd_doubles sd_choose(sd_mask truth, sd_doubles yes, sd_doubles no)
{
    const sd_longs wide = __builtin_convertvector(truth, sd_longs);
    return (sd_doubles)((wide & (sd_longs)yes) | (~wide & (sd_longs)no));
}

SD_FUNCTION sd_ints sd_choose_ints(sd_mask truth, sd_ints yes, sd_ints no)
{
    sd_ints narrow = __builtin_convertvector(truth, sd_ints);
    return (narrow & yes) | (~narrow & no);
}

SD_FUNCTION sd_floats sd_choosef(sd_mask truth, sd_floats yes, sd_floats no)
{
    return (sd_floats)sd_choose_ints(truth, (sd_ints)yes, (sd_ints)no);
}

/* ---- Indices ---- */

SD_FUNCTION sd_ints sd_indices(int first)
{
    return first + (sd_ints){SD_EACH(SD_NUMBER, 0)};
}

SD_FUNCTION sd_ints sd_wrap_lanes(sd_ints index, int size)
{
    return index - ((index >= size) & size);
}

SD_FUNCTION sd_mask sd_mask_of(sd_ints truth)
{
#ifdef SD_SINGLE_LANES
    return SD_MASK(truth);
#else
    return SD_MASK(((sd_mask){SD_EACH(SD_LANE, truth)}));
#endif
}

SD_FUNCTION sd_mask sd_between(int i, int begin, int end)
{
    return sd_mask_of((sd_indices(i) >= begin) & (sd_indices(i) < end));
}

/* As sd_place, in each lane. */
SD_FUNCTION sd_longs sd_places(sd_doubles index, int wide, int deep, int levels, sd_i64 row_stride,
                               sd_i64 level_stride)
{
    typedef unsigned sd_counts __attribute__((vector_size(4 * SD_LANES)));
    const sd_doubles last = sd_all(wide * deep * levels - 1),
                     low = sd_choose(SD_MASK(index > 0), index, sd_all(0));
    const sd_counts entry =
        (sd_counts) __builtin_convertvector(sd_choose(SD_MASK(low < last), low, last), sd_ints);
    const sd_counts row = entry / (unsigned)wide;
    return __builtin_convertvector(entry % (unsigned)wide, sd_longs) +
           __builtin_convertvector(row % (unsigned)deep, sd_longs) * row_stride +
           __builtin_convertvector(row / (unsigned)deep, sd_longs) * level_stride;
}

/* The last index up to `index` at which a row is aligned to `size`, a power of two. */
SD_FUNCTION int sd_align(const sd_bounds *bounds, int index, int size)
{
    return index - ((index - bounds->i_aligned) & (size - 1));
}

/* Some points of a row, as those before its whole lines, in them, and after them. */
typedef struct sd_parts {
    int edges[4];
} sd_parts;

SD_FUNCTION sd_parts sd_parts_of(const sd_bounds *bounds, int first, int end, int line)
{
    const int whole = sd_lesser(sd_align(bounds, first + line - 1, line), end);
    return (sd_parts){{first, whole, sd_greater(sd_align(bounds, end, line), whole), end}};
}

/* ---- Memory ---- */

#define SD_ACCESS(element, vector, choose)                                                         \
    typedef vector vector##_anywhere __attribute__((aligned(4), may_alias));                       \
    SD_FUNCTION vector sd_load_##element(const element *from)                                      \
    {                                                                                              \
        return *(const vector##_anywhere *)from;                                                   \
    }                                                                                              \
    SD_FUNCTION void sd_store_##element(element to[], vector value)                                \
    {                                                                                              \
        *(vector##_anywhere *)to = value;                                                          \
    }                                                                                              \
    SD_FUNCTION void sd_store_some_##element(element to[], vector value, sd_mask some)             \
    {                                                                                              \
        sd_store_##element(to, choose(some, value, sd_load_##element(to)));                        \
    }                                                                                              \
    /* The lanes have columns of their own if `beside` is 1. */                                    \
    SD_FUNCTION sd_doubles sd_gather_##element(const element *first, sd_longs places, int beside)  \
    {                                                                                              \
        sd_doubles found;                                                                          \
        for (int lane = 0; lane < SD_LANES; lane++)                                                \
            found[lane] = first[places[lane] + (sd_i64)lane * beside];                             \
        return found;                                                                              \
    }

SD_ACCESS(double, sd_doubles, sd_choose)
SD_ACCESS(float, sd_floats, sd_choosef)
SD_ACCESS(int, sd_ints, sd_choose_ints)

#ifndef SD_STREAM_8
#define SD_STREAM_DOUBLES sd_store_double
#define SD_STREAM_FLOATS sd_store_float
#define sd_stream_end()
#else
#define sd_stream_end __builtin_ia32_sfence
#ifdef __clang__
#define SD_STREAM_DOUBLES(to, value) __builtin_nontemporal_store(value, (sd_doubles *)(to))
#define SD_STREAM_FLOATS(to, value) __builtin_nontemporal_store(value, (sd_floats *)(to))
#elif defined(SD_SINGLE_LANES)
#define SD_STREAM_FLOATS SD_STREAM_4
#else
#define SD_STREAM_DOUBLES SD_STREAM_8
#define SD_STREAM_FLOATS SD_STREAM_HALF
#endif
#endif

enum { SD_LINE_BYTES = 64 };

/* Streaming (non-temporal) stores bypass the caches, so memory need not first send the old lines.
 * Other cores see them only after sd_stream_end. A line that leaves in pieces is slow, so its
 * vectors are held until the last has come. `place` counts elements from the start of some line. */
#define SD_STREAM(element, vector, stream)                                                         \
    typedef vector sd_held_##element[SD_LINE_BYTES / sizeof(vector)];                              \
    SD_FUNCTION void sd_stream_##element(element to[], vector value, vector held[], int place)     \
    {                                                                                              \
        enum { PARTS = SD_LINE_BYTES / sizeof(vector) };                                           \
        const int part = (int)((unsigned)place / SD_LANES % PARTS);                                \
        held[part] = value;                                                                        \
        for (int n = 0; n < PARTS && part == PARTS - 1; n++)                                       \
            stream(&to[(sd_i64)(n - part) * SD_LANES], held[n]);                                   \
    }

#ifndef SD_SINGLE_LANES
SD_STREAM(double, sd_doubles, SD_STREAM_DOUBLES)
#endif
SD_STREAM(float, sd_floats, SD_STREAM_FLOATS)

/* ---- Functions ---- */

/* These make `function`_lanes of a scalar function. The compiler vectorises the loop. */
#define SD_LANEWISE(kind, vector, function, parameters, call)                                      \
    kind vector function##_lanes parameters                                                        \
    {                                                                                              \
        vector result;                                                                             \
        _Pragma("omp simd") for (int lane = 0; lane < SD_LANES; lane++) result[lane] = call;       \
        return result;                                                                             \
    }
#define SD_LANEWISE1(kind, vector, function)                                                       \
    SD_LANEWISE(kind, vector, function, (vector a), function(a[lane]))
#define SD_LANEWISE2(kind, vector, function)                                                       \
    SD_LANEWISE(kind, vector, function, (vector a, vector b), function(a[lane], b[lane]))

/* The functions that have a version for floats, whose names end in `suffix`. */
#define SD_BOTH_WIDTHS(vector, suffix, mask_of)                                                    \
    SD_FUNCTION vector sd_min##suffix##_lanes(vector a, vector b)                                  \
    {                                                                                              \
        return sd_choose##suffix(mask_of(a < b) | mask_of(a != a), a, b);                          \
    }                                                                                              \
    SD_FUNCTION vector sd_max##suffix##_lanes(vector a, vector b)                                  \
    {                                                                                              \
        return sd_choose##suffix(mask_of(a > b) | mask_of(a != a), a, b);                          \
    }                                                                                              \
    SD_LANEWISE1(SD_FUNCTION, vector, sd_abs##suffix)                                              \
    SD_LANEWISE1(SD_FUNCTION, vector, sd_sqrt##suffix)                                             \
    SD_LANEWISE1(SD_FUNCTION, vector, sd_floor##suffix)                                            \
    SD_LANEWISE1(SD_FUNCTION, vector, sd_ceil##suffix)                                             \
    SD_LANEWISE(SD_FUNCTION, vector, sd_fma##suffix, (vector a, vector b, vector c),               \
                sd_fma##suffix(a[lane], b[lane], c[lane]))

SD_BOTH_WIDTHS(sd_doubles, , SD_MASK)
SD_BOTH_WIDTHS(sd_floats, f, sd_mask_of)
SD_LANEWISE1(SD_FUNCTION, sd_doubles, sd_truncate)
SD_LANEWISE1(SD_FUNCTION, sd_doubles, sd_round)
SD_LANEWISE2(SD_FUNCTION, sd_doubles, sd_sign)
SD_LANEWISE2(SD_FUNCTION, sd_doubles, sd_random)
SD_LANEWISE2(SD_FUNCTION, sd_doubles, sd_mod_from_rest)

SD_ROUTINE sd_doubles sd_mod_by_lane(sd_doubles x, sd_doubles divisor)
{
    for (int lane = 0; lane < SD_LANES; lane++)
        x[lane] = sd_mod(x[lane], divisor[lane]);
    return x;
}

/* As sd_mod, whose call of fmod keeps the compiler from vectorising it. */
SD_FUNCTION sd_doubles sd_mod_lanes(sd_doubles x, sd_doubles divisor)
{
    const sd_doubles quotient = sd_floor_lanes(x / divisor);
    const sd_mask quick =
        SD_MASK(sd_abs_lanes(quotient) < 0x1p52) & SD_MASK(sd_abs_lanes(divisor) < SD_INFINITY);
    if (__builtin_expect(sd_any(~quick), 0))
        return sd_mod_by_lane(x, divisor);
    return sd_mod_from_rest_lanes(sd_fma_lanes(-quotient, divisor, x), divisor);
}

#endif
