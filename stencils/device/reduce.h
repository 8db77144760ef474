/* Reductions whose result does not depend on the order of the values or on how they are split.
 *
 * A sum is kept exactly, as a long fixed-point integer (Kulisch's accumulator). Adding to it is
 * slow, so each device first gathers many values without error in ordinary arithmetic. Only the
 * total is rounded, to nearest-even. */
#ifndef SUNDOG_STENCILS_DEVICE_REDUCE_H
#define SUNDOG_STENCILS_DEVICE_REDUCE_H

#ifndef SUNDOG_STENCILS_DEVICE_DIALECT_H
#include "stencils/device/dialect.h"
#endif

enum {
    SD_DIGITS = 68, /* doubles span 2098 bits, which leaves room for 2^100 of the largest */
    SD_DIGIT_BITS = 32,
    SD_SPANNED = 3, /* digits that one number adds to */
    SD_ROW_LIMIT = 1024,
    SD_PARTIAL_TERMS = 3
};

#define SD_DIGIT_MASK 0xffffffffUL

/* All zero is the empty reduction, of any kind. The digits are in carry-save form: each is a signed
 * word with room for 2^31 additions, so threads can add to it without waiting for a result. */
typedef struct sd_accumulator {
    sd_u64 digits[SD_DIGITS]; /* in units of 2^-1074, least significant first */
    sd_u64 infinite[2];       /* 1 once +infinity, or -infinity, was added; a NaN sets both */
    sd_u64 extreme;           /* the largest sd_key; minval keeps that of the negated values */
    sd_u64 count; /* on a CPU, rows since the carries were made; on a GPU, see sd_is_last */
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

SD_FUNCTION int sd_biased_exponent(double x)
{
    return (int)((sd_bits(x) << 1) >> 53);
}

/* Adding this number, 1.5 times a power of two, rounds a value of at most a third of its size to a
 * whole count of its last place. The count, at most 2^51, is the change in its bit pattern. */
SD_FUNCTION double sd_splitter(int biased_exponent)
{
    sd_u64 exponent = (sd_u64)(biased_exponent > 1 ? biased_exponent : 1);
    return sd_from_bits((exponent << 52) | (1UL << 51));
}

/* ---- The accumulator ---- */

/* Adds or subtracts one of the digits that magnitude * 2^position spans. */
SD_FUNCTION void sd_digit_add(SD_LOCAL sd_accumulator *total, int negative, sd_u64 magnitude,
                              int position, int part)
{
    const int shift = position % SD_DIGIT_BITS;
    const sd_u64 low = magnitude << shift;
    const sd_u64 digit = part == 0   ? low & SD_DIGIT_MASK
                         : part == 1 ? low >> SD_DIGIT_BITS
                                     : (magnitude >> 1) >> (63 - shift);
    sd_word_add(&total->digits[position / SD_DIGIT_BITS + part], negative ? 0 - digit : digit);
}

/* The same for a finite number. */
SD_FUNCTION void sd_deposit_part(SD_LOCAL sd_accumulator *total, double x, int part)
{
    const int exponent = sd_biased_exponent(x);
    sd_digit_add(total, (int)(sd_bits(x) >> 63),
                 (sd_bits(x) & SD_FRACTION_BITS) | (exponent ? 1UL << 52 : 0),
                 exponent ? exponent - 1 : 0, part);
}

/* The slow way to add, which takes any value. */
SD_ROUTINE void sd_sum_deposit(SD_LOCAL sd_accumulator *total, double x)
{
    if (sd_biased_exponent(x) == 2047) {
        sd_word_raise(&total->infinite[0], !(x < 0));
        sd_word_raise(&total->infinite[1], !(x > 0));
        return;
    }
    for (int part = 0; part < SD_SPANNED; part++) {
        sd_deposit_part(total, x, part);
    }
}

/* Merges the digits first, first + stride, ..., so that threads can share the work. Each is first
 * relieved of its carry, so a merge takes up no more room than two additions. */
SD_FUNCTION void sd_accumulator_merge(SD_GLOBAL sd_accumulator *into,
                                      SD_LOCAL const sd_accumulator *from, int first, int stride)
{
    for (int n = first; n < SD_DIGITS; n += stride) {
        sd_u64 digit = n + 1 < SD_DIGITS ? from->digits[n] & SD_DIGIT_MASK : from->digits[n];
        digit += n ? (sd_u64)((sd_i64)from->digits[n - 1] >> SD_DIGIT_BITS) : 0;
        if (digit || !SD_GPU) {
            sd_word_add(&into->digits[n], digit);
        }
    }
    if (first == 0 && (from->infinite[0] | from->infinite[1])) {
        sd_word_raise(&into->infinite[0], from->infinite[0]);
        sd_word_raise(&into->infinite[1], from->infinite[1]);
    }
    if (first == 0 && from->extreme) {
        sd_word_raise(&into->extreme, from->extreme);
    }
}

/* The highest three digits of a number that is not 0, and whether any lower one is not 0. */
typedef struct sd_leading {
    sd_u64 high, middle, low, rest;
    int place; /* of `high` */
} sd_leading;

/* The bits that a conversion drops are summed up in the last bit, so it rounds the exact number.
 * The scaling is exact, unless it overflows. */
SD_FUNCTION double sd_round_leading(sd_leading digits)
{
    const int length = sd_biased_exponent((double)digits.high) - 1022;
    const sd_u64 dropped = digits.rest | (digits.low & ((1UL << length) - 1));
    const sd_u64 bits = digits.high << (64 - length) | digits.middle << (SD_DIGIT_BITS - length) |
                        digits.low >> length | (dropped != 0);
    return SD_EXACT(ldexp)((double)bits, SD_DIGIT_BITS * digits.place + length - 64 - 1074);
}

/* The exact sum rounded once, and +0 if that is zero. */
SD_FUNCTION double sd_sum_value(SD_LOCAL const sd_accumulator *total)
{
    if (total->infinite[0] | total->infinite[1]) {
        return !total->infinite[1] ? SD_INFINITY : total->infinite[0] ? SD_NAN : -SD_INFINITY;
    }
    int first = SD_DIGITS;
    int end = 0;
    SD_UNROLL
    for (int n = 0; n < SD_DIGITS; n++) {
        first = total->digits[n] && !end ? n : first;
        end = total->digits[n] ? n + 1 : end;
    }
    sd_i64 carry = 0;
    for (int n = first; n < end; n++) {
        carry = (carry + (sd_i64)total->digits[n]) >> SD_DIGIT_BITS;
    }
    const sd_i64 sign = carry < 0 ? -1 : 1;
    sd_leading latest = {0, 0, 0, 0, 0};
    sd_leading leading = latest;
    carry = 0;
    for (int n = first; n < end || carry; n++) {
        carry += n < end ? sign * (sd_i64)total->digits[n] : 0;
        const sd_leading next = {(sd_u64)carry & SD_DIGIT_MASK, latest.high, latest.middle,
                                 latest.low | latest.rest, n};
        latest = next;
        if (latest.high) {
            leading = latest;
        }
        carry >>= SD_DIGIT_BITS;
    }
    return leading.high ? (double)sign * sd_round_leading(leading) : 0;
}

/* Among extremes, -0 is below +0, and NaN is passed on. */
SD_FUNCTION double sd_maxval_value(SD_LOCAL const sd_accumulator *total)
{
    const double largest = total->extreme ? sd_from_key(total->extreme) : -SD_INFINITY;
    return largest == largest ? largest : SD_NAN;
}

SD_FUNCTION double sd_minval_value(SD_LOCAL const sd_accumulator *total)
{
    const double largest = sd_maxval_value(total);
    return largest == largest ? -largest : largest;
}

/* ---- A GPU's threads ---- */

#if !SD_GPU /* so that tests can run these as a warp of one thread */
#define SD_WARP 1
#define sd_shuffle_across(value, apart) (value)
#endif

/* One thread's part of a reduction, held in registers. All zero is empty. */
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

/* Takes from each term of the warp what lies above the splitter's last place, and gives the sum of
 * that. The splitter must be 2^7 times the largest term, for that sum to be exact. */
SD_FUNCTION double sd_warp_take(sd_partial *partial, double splitter)
{
    double sum = 0;
    SD_UNROLL
    for (int index = 0; index < SD_PARTIAL_TERMS; index++) {
        const double taken = (partial->terms[index] + splitter) - splitter;
        partial->terms[index] -= taken;
        sum += taken;
    }
    SD_UNROLL
    for (int apart = SD_WARP / 2; apart > 0; apart /= 2) {
        sum += sd_shuffle_across(sum, apart);
    }
    return sum;
}

SD_FUNCTION double sd_warp_largest(const sd_partial *partial)
{
    double largest = 0;
    SD_UNROLL
    for (int index = 0; index < SD_PARTIAL_TERMS; index++) {
        largest = SD_EXACT(fmax)(largest, SD_EXACT(fabs)(partial->terms[index]));
    }
    SD_UNROLL
    for (int apart = SD_WARP / 2; apart > 0; apart /= 2) {
        largest = SD_EXACT(fmax)(largest, sd_shuffle_across(largest, apart));
    }
    return largest;
}

/* All threads of a warp together move their partials into `shared`. Contended atomics are slow, so
 * they first add them up, about 90 bits in each round. */
SD_FUNCTION void sd_sum_fold(sd_partial *partial, SD_LOCAL sd_accumulator *shared, int lane)
{
    for (double largest; (largest = sd_warp_largest(partial)) != 0;) {
        const int exponent = sd_biased_exponent(largest) + 7;
        const double coarse = sd_warp_take(partial, sd_splitter(exponent));
        const double fine = sd_warp_take(partial, sd_splitter(exponent - 47));
        for (int n = lane; n < 2 * SD_SPANNED; n += SD_WARP) {
            sd_deposit_part(shared, n < SD_SPANNED ? coarse : fine, n % SD_SPANNED);
        }
    }
}

SD_FUNCTION void sd_maxval_fold(sd_partial *partial, SD_LOCAL sd_accumulator *shared, int lane)
{
    SD_UNROLL
    for (int apart = SD_WARP / 2; apart > 0; apart /= 2) {
        sd_u64 key = sd_bits(sd_shuffle_across(sd_from_bits(partial->extreme), apart));
        partial->extreme = key > partial->extreme ? key : partial->extreme;
    }
    if (lane == 0) {
        sd_word_raise(&shared->extreme, partial->extreme);
    }
}

#define sd_minval_fold sd_maxval_fold

#if SD_GPU

/* Every thread of the thread block must make each call below. The thread block has one or two
 * dimensions, and is made of whole warps. */

enum { SD_ACCUMULATOR_WORDS = sizeof(sd_accumulator) / sizeof(sd_u64) };

SD_FUNCTION int sd_thread_index(void)
{
    return (int)(SD_THREAD(y) * SD_THREADS(x) + SD_THREAD(x));
}

SD_FUNCTION int sd_thread_count(void)
{
    return (int)(SD_THREADS(y) * SD_THREADS(x));
}

SD_FUNCTION void sd_reduce_begin(SD_LOCAL sd_accumulator *shared, int count)
{
    for (int n = sd_thread_index(); n < count * SD_ACCUMULATOR_WORDS; n += sd_thread_count()) {
        ((SD_LOCAL sd_u64 *)shared)[n] = 0;
    }
    SD_BARRIER();
}

/* Whether all other thread blocks have merged their parts into the kernel's totals, of which
 * `total` is the first. They count themselves there. */
SD_FUNCTION bool sd_is_last(SD_LOCAL sd_accumulator *shared, SD_GLOBAL sd_accumulator *total)
{
    const sd_u64 others = (sd_u64)SD_GROUPS(x) * SD_GROUPS(y) * SD_GROUPS(z) - 1;
    SD_FENCE();
    SD_BARRIER();
    if (sd_thread_index() == 0) {
        shared->count = sd_word_add(&total->count, 1);
        if (shared->count == others) {
            total->count = 0;
        }
    }
    SD_BARRIER();
    return shared->count == others;
}

/* Moves a total into shared memory, and leaves it empty for the next reduction. */
SD_FUNCTION void sd_total_take(SD_LOCAL sd_accumulator *shared, SD_GLOBAL sd_accumulator *total)
{
    for (int n = sd_thread_index(); n < SD_ACCUMULATOR_WORDS - 1; n += sd_thread_count()) {
        ((SD_LOCAL sd_u64 *)shared)[n] = sd_word_exchange((SD_GLOBAL sd_u64 *)total + n, 0);
    }
}

#else

/* ---- A CPU's rows ---- */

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

/* Makes the carries, before the digits could overflow. */
SD_FUNCTION void sd_make_room(sd_accumulator *total)
{
    if (++total->count >= (1U << 30) / SD_ROW_LIMIT) {
        const sd_accumulator old = *total;
        *total = (sd_accumulator){0};
        sd_accumulator_merge(total, &old, 0, 1);
    }
}

/* `patterns` is the wrapped sum of the bit patterns of `count` values, each plus the splitter. */
SD_FUNCTION void sd_sum_counts(sd_accumulator *total, sd_u64 patterns, int count, double splitter)
{
    sd_u64 units = patterns - (sd_u64)count * sd_bits(splitter);
    int negative = (int)(units >> 63);
    for (int part = 0; part < SD_SPANNED; part++) {
        sd_digit_add(total, negative, negative ? 0 - units : units,
                     sd_biased_exponent(splitter) - 1, part);
    }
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
    sd_make_room(total);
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
