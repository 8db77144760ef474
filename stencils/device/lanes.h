/* The SIMD vectors that CPU kernels compute with: SD_LANES neighbouring points. They are the
 * compiler's generic vectors, so each operation is the scalar one in every lane. */
#ifndef SUNDOG_STENCILS_DEVICE_LANES_H
#define SUNDOG_STENCILS_DEVICE_LANES_H

#ifndef SUNDOG_STENCILS_DEVICE_LAUNCH_H
#include "stencils/device/basic.h"
#include "stencils/device/launch.h"
#endif

/* SD_EACH(x) lists x for each lane, and SD_LANES_OF(x) the lanes of x. SD_SIGNS gathers the lanes'
 * top bits into an int. */
#if defined(__AVX512DQ__)
#define SD_LANES 8
#define SD_EACH(x) x, x, x, x, x, x, x, x
#define SD_LANES_OF(x) (x)[0], (x)[1], (x)[2], (x)[3], (x)[4], (x)[5], (x)[6], (x)[7]
#define SD_LANE_NUMBERS 0, 1, 2, 3, 4, 5, 6, 7
#define SD_SIGNS(mask) __builtin_ia32_cvtq2mask512(mask)
#define SD_STREAM_DOUBLES __builtin_ia32_movntpd512
#define SD_STREAM_FLOATS __builtin_ia32_movntps256
#elif defined(__AVX__)
#define SD_LANES 4
#define SD_EACH(x) x, x, x, x
#define SD_LANES_OF(x) (x)[0], (x)[1], (x)[2], (x)[3]
#define SD_LANE_NUMBERS 0, 1, 2, 3
#define SD_SIGNS(mask) __builtin_ia32_movmskpd256((sd_doubles)(mask))
#define SD_STREAM_DOUBLES __builtin_ia32_movntpd256
#define SD_STREAM_FLOATS __builtin_ia32_movntps
#else
#define SD_LANES 2
#define SD_EACH(x) x, x
#define SD_LANES_OF(x) (x)[0], (x)[1]
#define SD_LANE_NUMBERS 0, 1
#define SD_SIGNS(mask) ((mask)[0] | (mask)[1])
#endif

typedef double sd_doubles __attribute__((vector_size(8 * SD_LANES)));
typedef float sd_floats __attribute__((vector_size(4 * SD_LANES)));
typedef int sd_ints __attribute__((vector_size(4 * SD_LANES)));
typedef sd_i64 sd_mask __attribute__((vector_size(8 * SD_LANES))); /* a lane is all ones or 0 */

/* The mask of a comparison. Before SSE4.1, GCC 12 can crash on one that it knows to be that. */
#if defined(__SSE2__) && !defined(__SSE4_1__)
#define SD_MASK(comparison) sd_conceal((sd_mask)(comparison))
SD_FUNCTION sd_mask sd_conceal(sd_mask truth)
{
    __asm__("" : "+x"(truth));
    return truth;
}
#else
#define SD_MASK(comparison) ((sd_mask)(comparison))
#endif

/* ---- Values ---- */

SD_FUNCTION sd_doubles sd_all(double x)
{
    return (sd_doubles){SD_EACH(x)};
}

SD_FUNCTION sd_floats sd_allf(float x)
{
    return (sd_floats){SD_EACH(x)};
}

SD_FUNCTION sd_mask sd_all_truth(sd_truth x)
{
    return (sd_mask){SD_EACH(-(sd_i64)x)};
}

/* GCC widens a vector in two halves, but a list of its lanes in one instruction. */
SD_FUNCTION sd_doubles sd_widen(sd_floats x)
{
    return (sd_doubles){SD_LANES_OF(x)};
}

SD_FUNCTION sd_floats sd_narrow(sd_doubles x)
{
    return __builtin_convertvector(x, sd_floats);
}

SD_FUNCTION sd_doubles sd_real(sd_ints x)
{
    return (sd_doubles){SD_LANES_OF(x)};
}

SD_FUNCTION sd_doubles sd_number(sd_mask truth)
{
    return (sd_doubles)(truth & (sd_mask)sd_all(1));
}

SD_FUNCTION sd_truth sd_any(sd_mask truth)
{
    return SD_SIGNS(truth) != 0;
}

SD_FUNCTION sd_doubles sd_choose(sd_mask truth, sd_doubles yes, sd_doubles no)
{
    return (sd_doubles)((truth & (sd_mask)yes) | (~truth & (sd_mask)no));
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
    return first + (sd_ints){SD_LANE_NUMBERS};
}

SD_FUNCTION sd_ints sd_wrap_lanes(sd_ints index, int size)
{
    return index - ((index >= size) & size);
}

SD_FUNCTION sd_mask sd_mask_of(sd_ints truth)
{
    return SD_MASK(((sd_mask){SD_LANES_OF(truth)}));
}

SD_FUNCTION sd_mask sd_between(int i, int begin, int end)
{
    return sd_mask_of((sd_indices(i) >= begin) & (sd_indices(i) < end));
}

/* As sd_place, in each lane. */
SD_FUNCTION sd_mask sd_places(sd_doubles index, int wide, int deep, int levels, sd_i64 row_stride,
                              sd_i64 level_stride)
{
    typedef unsigned sd_counts __attribute__((vector_size(4 * SD_LANES)));
    const sd_doubles last = sd_all(wide * deep * levels - 1),
                     low = sd_choose(SD_MASK(index > 0), index, sd_all(0));
    const sd_counts entry =
        (sd_counts) __builtin_convertvector(sd_choose(SD_MASK(low < last), low, last), sd_ints);
    const sd_counts row = entry / (unsigned)wide;
    return __builtin_convertvector(entry % (unsigned)wide, sd_mask) +
           __builtin_convertvector(row % (unsigned)deep, sd_mask) * row_stride +
           __builtin_convertvector(row / (unsigned)deep, sd_mask) * level_stride;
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
    SD_FUNCTION sd_doubles sd_gather_##element(const element *first, sd_mask places, int beside)   \
    {                                                                                              \
        sd_doubles found;                                                                          \
        for (int lane = 0; lane < SD_LANES; lane++)                                                \
            found[lane] = first[places[lane] + (sd_i64)lane * beside];                             \
        return found;                                                                              \
    }

SD_ACCESS(double, sd_doubles, sd_choose)
SD_ACCESS(float, sd_floats, sd_choosef)
SD_ACCESS(int, sd_ints, sd_choose_ints)

#ifndef SD_STREAM_DOUBLES
#define SD_STREAM_DOUBLES sd_store_double
#define SD_STREAM_FLOATS sd_store_float
#define sd_stream_end()
#else
#define sd_stream_end __builtin_ia32_sfence
#ifdef __clang__
#undef SD_STREAM_DOUBLES
#undef SD_STREAM_FLOATS
#define SD_STREAM_DOUBLES(to, value) __builtin_nontemporal_store(value, (sd_doubles *)(to))
#define SD_STREAM_FLOATS(to, value) __builtin_nontemporal_store(value, (sd_floats *)(to))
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

SD_STREAM(double, sd_doubles, SD_STREAM_DOUBLES)
SD_STREAM(float, sd_floats, SD_STREAM_FLOATS)

/* ---- Functions ---- */

SD_FUNCTION sd_doubles sd_abs_lanes(sd_doubles x)
{
    return (sd_doubles)((sd_mask)x & (sd_i64)~SD_SIGN_BIT);
}

SD_FUNCTION sd_doubles sd_min_lanes(sd_doubles a, sd_doubles b)
{
    return sd_choose(SD_MASK(a < b) | SD_MASK(a != a), a, b);
}

SD_FUNCTION sd_doubles sd_max_lanes(sd_doubles a, sd_doubles b)
{
    return sd_choose(SD_MASK(a > b) | SD_MASK(a != a), a, b);
}

/* These make `function`_lanes of a scalar function. The compiler vectorises the loop. */
#define SD_LANEWISE(kind, function, parameters, call)                                              \
    kind sd_doubles function##_lanes parameters                                                    \
    {                                                                                              \
        sd_doubles result;                                                                         \
        _Pragma("omp simd") for (int lane = 0; lane < SD_LANES; lane++) result[lane] = call;       \
        return result;                                                                             \
    }
#define SD_LANEWISE1(kind, function) SD_LANEWISE(kind, function, (sd_doubles a), function(a[lane]))
#define SD_LANEWISE2(kind, function)                                                               \
    SD_LANEWISE(kind, function, (sd_doubles a, sd_doubles b), function(a[lane], b[lane]))

SD_LANEWISE1(SD_FUNCTION, sd_sqrt)
SD_LANEWISE1(SD_FUNCTION, sd_floor)
SD_LANEWISE1(SD_FUNCTION, sd_ceil)
SD_LANEWISE1(SD_FUNCTION, sd_truncate)
SD_LANEWISE1(SD_FUNCTION, sd_round)
SD_LANEWISE2(SD_FUNCTION, sd_sign)
SD_LANEWISE2(SD_FUNCTION, sd_random)
SD_LANEWISE(SD_FUNCTION, sd_fma, (sd_doubles a, sd_doubles b, sd_doubles c),
            sd_fma(a[lane], b[lane], c[lane]))

/* Through double, this one would round twice. */
SD_FUNCTION sd_floats sd_fmaf_lanes(sd_floats a, sd_floats b, sd_floats c)
{
    sd_floats result;
    _Pragma("omp simd") for (int lane = 0; lane < SD_LANES; lane++) result[lane] =
        sd_fmaf(a[lane], b[lane], c[lane]);
    return result;
}

#endif
