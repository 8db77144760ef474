/* Reductions whose result does not depend on the order of the values or on how they are split.
 *
 * A sum is kept exactly, as a long fixed-point integer (Kulisch's accumulator). Adding to it is
 * slow, so each device first gathers many values without error in ordinary arithmetic.
 * stencils/accumulator.h turns an accumulator into a number. */
#ifndef SUNDOG_STENCILS_DEVICE_REDUCE_H
#define SUNDOG_STENCILS_DEVICE_REDUCE_H

#ifndef SUNDOG_STENCILS_DEVICE_DIALECT_H
#include "stencils/device/dialect.h"
#endif

enum {
    SD_LIMBS = 34, /* doubles span 2098 bits, which leaves room for 2^78 of the largest */
    SD_ROW_LIMIT = 1024,
    SD_PARTIAL_TERMS = 3
};

/* All zero is the empty reduction, of any kind. Index 0 is for positive values and 1 for negative
 * ones: kept apart, both totals only grow, so a carry seldom travels far. */
typedef struct sd_accumulator {
    sd_u64 limbs[2][SD_LIMBS]; /* in units of 2^-1074, least significant limb first */
    sd_u64 infinite[2];        /* 1 once that infinity was added; a NaN sets both */
    sd_u64 extreme;            /* the largest sd_key; minval keeps that of the negated values */
} sd_accumulator;

/* Keys are ordered as the values are, with -0 below +0 and NaN above all. No key is 0. */
SD_FUNCTION sd_u64 sd_key(double x)
{
    sd_u64 bits = sd_bits(x);
    sd_u64 key = bits ^ ((0 - (bits >> 63)) | SD_SIGN_BIT);
    return key | (x == x ? 0 : ~0UL);
}

SD_FUNCTION double sd_from_key(sd_u64 key)
{
    return sd_from_bits(key & SD_SIGN_BIT ? key ^ SD_SIGN_BIT : ~key);
}

/* The thread whose addition wraps a limb takes the carry on, so additions may interleave freely.
 * OpenCL needs one function for each kind of memory. */
#define SD_LIMBS_ADD(name, memory)                                                                 \
    SD_FUNCTION void name(memory sd_u64 *limbs, int index, sd_u64 value)                           \
    {                                                                                              \
        for (; value != 0 && index < SD_LIMBS; index++) {                                          \
            sd_u64 old = sd_word_add(&limbs[index], value);                                        \
            value = old + value < old;                                                             \
        }                                                                                          \
    }
SD_LIMBS_ADD(sd_limbs_add, SD_LOCAL)
SD_LIMBS_ADD(sd_global_limbs_add, SD_GLOBAL)

/* Adds magnitude * 2^position. */
SD_FUNCTION void sd_limbs_add_shifted(SD_LOCAL sd_u64 *limbs, sd_u64 magnitude, int position)
{
    int shift = position % 64;
    sd_limbs_add(limbs, position / 64, magnitude << shift);
    sd_limbs_add(limbs, position / 64 + 1, (magnitude >> 1) >> (63 - shift));
}

SD_FUNCTION int sd_biased_exponent(double x)
{
    return (int)((sd_bits(x) << 1) >> 53);
}

/* The slow way to add, which takes any value. */
SD_ROUTINE void sd_sum_deposit(SD_LOCAL sd_accumulator *total, double x)
{
    int negative = (int)(sd_bits(x) >> 63);
    int exponent = sd_biased_exponent(x);
    sd_u64 fraction = sd_bits(x) & SD_FRACTION_BITS;
    if (exponent == 0) {
        sd_limbs_add(total->limbs[negative], 0, fraction);
    } else if (exponent < 2047) {
        sd_limbs_add_shifted(total->limbs[negative], fraction | (1UL << 52), exponent - 1);
    } else {
        sd_word_raise(&total->infinite[negative], 1);
        sd_word_raise(&total->infinite[!negative], fraction != 0);
    }
}

/* Merges the limbs first, first + stride, ..., so that threads can share the work. */
SD_FUNCTION void sd_accumulator_merge(SD_GLOBAL sd_accumulator *into,
                                      SD_LOCAL const sd_accumulator *from, int first, int stride)
{
    for (int index = first; index < 2 * SD_LIMBS; index += stride) {
        int sign = index / SD_LIMBS;
        int limb = index % SD_LIMBS;
        sd_global_limbs_add(into->limbs[sign], limb, from->limbs[sign][limb]);
    }
    if (first == 0) {
        sd_word_raise(&into->infinite[0], from->infinite[0]);
        sd_word_raise(&into->infinite[1], from->infinite[1]);
        sd_word_raise(&into->extreme, from->extreme);
    }
}

/* One GPU thread's part of a reduction, held in registers. All zero is empty. */
typedef struct sd_partial {
    double terms[SD_PARTIAL_TERMS]; /* each gathers the rounding errors of the one before */
    sd_u64 extreme;
} sd_partial;

/* The exact total of the terms and of `shared` grows by exactly x. */
SD_FUNCTION void sd_sum_add(sd_partial *partial, SD_LOCAL sd_accumulator *shared, double x)
{
    /* Below 2^960 the terms cannot overflow; Knuth's two-sum then gives each error exactly. */
    if (sd_biased_exponent(x) < 1023 + 960) {
        SD_UNROLL
        for (int index = 0; index < SD_PARTIAL_TERMS; index++) {
            double term = partial->terms[index];
            double sum = term + x;
            double taken = sum - term;
            x = (term - (sum - taken)) + (x - taken);
            partial->terms[index] = sum;
        }
    }
    if (x != 0) {
        sd_sum_deposit(shared, x);
    }
}

SD_FUNCTION void sd_maxval_add(sd_partial *partial, SD_LOCAL sd_accumulator *shared, double x)
{
    (void)shared;
    sd_u64 key = sd_key(x);
    partial->extreme = key > partial->extreme ? key : partial->extreme;
}

SD_FUNCTION void sd_minval_add(sd_partial *partial, SD_LOCAL sd_accumulator *shared, double x)
{
    sd_maxval_add(partial, shared, -x);
}

SD_FUNCTION void sd_partial_deposit(const sd_partial *partial, SD_LOCAL sd_accumulator *shared)
{
    SD_UNROLL
    for (int index = 0; index < SD_PARTIAL_TERMS; index++) {
        sd_sum_deposit(shared, partial->terms[index]);
    }
    sd_word_raise(&shared->extreme, partial->extreme);
}

#if SD_GPU

/* Every thread of the thread block must call sd_reduce_begin and the matching end. The thread block
 * has one or two dimensions, and is made of whole warps. */

SD_FUNCTION int sd_thread_index(void)
{
    return (int)(SD_THREAD(y) * SD_THREADS(x) + SD_THREAD(x));
}

SD_FUNCTION int sd_thread_count(void)
{
    return (int)(SD_THREADS(y) * SD_THREADS(x));
}

SD_FUNCTION void sd_reduce_begin(sd_partial *partial, SD_LOCAL sd_accumulator *shared)
{
    const int words = sizeof(sd_accumulator) / sizeof(sd_u64);
    const sd_partial empty = {{0}, 0};
    *partial = empty;
    for (int index = sd_thread_index(); index < words; index += sd_thread_count()) {
        ((SD_LOCAL sd_u64 *)shared)[index] = 0;
    }
    SD_BARRIER();
}

/* Takes the partial of each warp's first thread. Afterwards `shared` may be used again. */
SD_FUNCTION void sd_reduce_end(sd_partial *partial, SD_LOCAL sd_accumulator *shared,
                               SD_GLOBAL sd_accumulator *total)
{
    if (sd_thread_index() % SD_WARP == 0) {
        sd_partial_deposit(partial, shared);
    }
    SD_BARRIER();
    sd_accumulator_merge(total, shared, sd_thread_index(), sd_thread_count());
    SD_BARRIER();
}

/* Each warp folds its partials in halves first, since contended atomics are slow. */
SD_FUNCTION void sd_sum_end(sd_partial *partial, SD_LOCAL sd_accumulator *shared,
                            SD_GLOBAL sd_accumulator *total)
{
    for (int apart = SD_WARP / 2; apart > 0; apart /= 2) {
        const sd_partial before = *partial;
        SD_UNROLL
        for (int index = 0; index < SD_PARTIAL_TERMS; index++) {
            double term = sd_shuffle_down(before.terms[index], apart);
            if (sd_thread_index() % SD_WARP < apart) {
                sd_sum_add(partial, shared, term);
            }
        }
    }
    sd_reduce_end(partial, shared, total);
}

SD_FUNCTION void sd_maxval_end(sd_partial *partial, SD_LOCAL sd_accumulator *shared,
                               SD_GLOBAL sd_accumulator *total)
{
    for (int apart = SD_WARP / 2; apart > 0; apart /= 2) {
        sd_u64 key = sd_shuffle_bits_down(partial->extreme, apart);
        partial->extreme = key > partial->extreme ? key : partial->extreme;
    }
    sd_reduce_end(partial, shared, total);
}

SD_FUNCTION void sd_minval_end(sd_partial *partial, SD_LOCAL sd_accumulator *shared,
                               SD_GLOBAL sd_accumulator *total)
{
    sd_maxval_end(partial, shared, total);
}

#else

/* A row is at most SD_ROW_LIMIT values. */

SD_FUNCTION int sd_row_exponent(const double *values, int count)
{
    int largest = 0;
    for (int index = 0; index < count; index++) {
        int exponent = sd_biased_exponent(values[index]);
        largest = exponent > largest ? exponent : largest;
    }
    return largest;
}

/* Adding this number, 1.5 times a power of two, rounds a value of at most a third of its size to a
 * whole count of its last place. The count, at most 2^51, is the change in its bit pattern. */
SD_FUNCTION double sd_splitter(int biased_exponent)
{
    sd_u64 exponent = (sd_u64)(biased_exponent > 1 ? biased_exponent : 1);
    return sd_from_bits((exponent << 52) | (1UL << 51));
}

/* `patterns` is the wrapped sum of the bit patterns of `count` values, each plus the splitter. */
SD_FUNCTION void sd_sum_counts(sd_accumulator *total, sd_u64 patterns, int count, double splitter)
{
    sd_u64 units = patterns - (sd_u64)count * sd_bits(splitter);
    int negative = (int)(units >> 63);
    sd_limbs_add_shifted(total->limbs[negative], negative ? 0 - units : units,
                         sd_biased_exponent(splitter) - 1);
}

/* Adds the parts of the values that lie within about 100 bits of the largest exponent, and leaves
 * the other parts in `rests`, which may be `values`. Returns whether any is left. The loop sums
 * only integers, so it vectorises with no reassociation of reals. */
SD_FUNCTION int sd_sum_leading(sd_accumulator *total, const double *values, double *rests,
                               int count, int exponent)
{
    const double coarse = sd_splitter(exponent + 2);
    const double fine = sd_splitter(exponent + 2 - 52);
    sd_u64 coarse_patterns = 0;
    sd_u64 fine_patterns = 0;
    sd_u64 left = 0;
    for (int index = 0; index < count; index++) {
        double upper = values[index] + coarse;
        double rest = values[index] - (upper - coarse);
        double lower = rest + fine;
        rest -= lower - fine;
        coarse_patterns += sd_bits(upper);
        fine_patterns += sd_bits(lower);
        left |= sd_bits(rest);
        rests[index] = rest;
    }
    sd_sum_counts(total, coarse_patterns, count, coarse);
    sd_sum_counts(total, fine_patterns, count, fine);
    return (left & ~SD_SIGN_BIT) != 0;
}

SD_ROUTINE void sd_sum_row(sd_accumulator *total, const double *values, int count)
{
    double rests[SD_ROW_LIMIT];
    int exponent = sd_row_exponent(values, count);
    if (exponent + 2 > 2045) { /* a value plus the splitter might not be finite */
        for (int index = 0; index < count; index++) {
            sd_sum_deposit(total, values[index]);
        }
        return;
    }
    while (sd_sum_leading(total, values, rests, count, exponent)) {
        values = rests;
        exponent = sd_row_exponent(rests, count);
    }
}

/* `sign` is 1 or -1. Keys are compared as signed numbers, the only kind that AVX2 compares. */
SD_FUNCTION void sd_extreme_row(sd_accumulator *total, const double *values, int count, double sign)
{
    sd_i64 largest = (sd_i64)SD_SIGN_BIT;
    for (int index = 0; index < count; index++) {
        sd_i64 key = (sd_i64)(sd_key(sign * values[index]) ^ SD_SIGN_BIT);
        largest = key > largest ? key : largest;
    }
    sd_word_raise(&total->extreme, (sd_u64)largest ^ SD_SIGN_BIT);
}

SD_ROUTINE void sd_maxval_row(sd_accumulator *total, const double *values, int count)
{
    sd_extreme_row(total, values, count, 1.0);
}

SD_ROUTINE void sd_minval_row(sd_accumulator *total, const double *values, int count)
{
    sd_extreme_row(total, values, count, -1.0);
}

#endif

#endif
