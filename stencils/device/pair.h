/* What the transcendental functions are built from: numbers carried as the sum of two doubles
 * (double-double arithmetic; Dekker, 1971), polynomials, and moves between whole numbers and
 * exponents that vectorise on processors with no conversion between double and 64-bit integers. */
#ifndef SUNDOG_STENCILS_DEVICE_PAIR_H
#define SUNDOG_STENCILS_DEVICE_PAIR_H

#ifndef SUNDOG_STENCILS_DEVICE_BASIC_H
#include "stencils/device/basic.h"
#endif

/* The value is high + low, where low is much the smaller. */
typedef struct sd_pair {
    double high;
    double low;
} sd_pair;

SD_FUNCTION sd_pair sd_pair_of(double high, double low)
{
    sd_pair pair = {high, low};
    return pair;
}

SD_FUNCTION double sd_pair_round(sd_pair a)
{
    return a.high + a.low;
}

/* Exact if |a| >= |b|, or if a is a multiple of b's last place, as 0 is. */
SD_FUNCTION sd_pair sd_exact_sum(double a, double b)
{
    double sum = a + b;
    return sd_pair_of(sum, b - (sum - a));
}

SD_FUNCTION sd_pair sd_exact_product(double a, double b)
{
    double product = a * b;
    return sd_pair_of(product, sd_fma(a, b, -product));
}

/* The high parts must be fit for sd_exact_sum. */
SD_FUNCTION sd_pair sd_pair_add(sd_pair a, sd_pair b)
{
    sd_pair sum = sd_exact_sum(a.high, b.high);
    return sd_pair_of(sum.high, sum.low + (a.low + b.low));
}

/* Adds to a double; sd_pair_add with a low part of 0 would cost an addition more. */
SD_FUNCTION sd_pair sd_pair_offset(double a, sd_pair b)
{
    sd_pair sum = sd_exact_sum(a, b.high);
    return sd_pair_of(sum.high, sum.low + b.low);
}

/* Brings the low part within the last place of the high part. */
SD_FUNCTION sd_pair sd_pair_tidy(sd_pair a)
{
    return sd_exact_sum(a.high, a.low);
}

/* Exact for a power of two, of either sign. */
SD_FUNCTION sd_pair sd_pair_scale(sd_pair a, double factor)
{
    return sd_pair_of(a.high * factor, a.low * factor);
}

SD_FUNCTION sd_pair sd_pair_multiply(sd_pair a, sd_pair b)
{
    sd_pair product = sd_exact_product(a.high, b.high);
    return sd_pair_of(product.high, sd_fma(a.high, b.low, sd_fma(a.low, b.high, product.low)));
}

/* The divisor must be tidy. */
SD_FUNCTION sd_pair sd_pair_divide(sd_pair a, sd_pair b)
{
    double inverse = 1.0 / b.high;
    double quotient = a.high * inverse;
    double rest = sd_fma(-quotient, b.high, a.high) + sd_fma(-quotient, b.low, a.low);
    return sd_pair_of(quotient, rest * inverse);
}

/* A choice made with masks. Given `?:`, compilers move the work of each side behind a branch, and
 * may then fail to vectorise the loop. */
SD_FUNCTION double sd_select(int condition, double a, double b)
{
    sd_u64 mask = condition ? ~0UL : 0;
    return sd_from_bits((sd_bits(a) & mask) | (sd_bits(b) & ~mask));
}

SD_FUNCTION sd_pair sd_pair_select(int condition, sd_pair a, sd_pair b)
{
    return sd_pair_of(sd_select(condition, a.high, b.high), sd_select(condition, a.low, b.low));
}

/* x, negated if the top bit of `sign` is set. */
SD_FUNCTION double sd_flip(double x, sd_u64 sign)
{
    return sd_from_bits(sd_bits(x) ^ (sign & SD_SIGN_BIT));
}

/* Adding this rounds a value below 2^51 to a whole number, and leaves that number in the low bits
 * of the sum's pattern, in two's complement. */
#define SD_ROUNDER 0x1.8p52

/* For a whole n from -1022 to 1023. */
SD_FUNCTION double sd_power_of_two(double n)
{
    return sd_from_bits(sd_bits(n + (SD_ROUNDER + 1023.0)) << 52);
}

/* terms[0] + terms[1] x + ..., in two chains that run side by side.
 *
 * Every table of terms interpolates the function in its comment at the Chebyshev nodes of the
 * interval given there, one node a term; it was solved in 300-bit arithmetic and then rounded. */
SD_FUNCTION double sd_polynomial(double x, SD_CONSTANT const double *terms, int count)
{
    double square = x * x;
    double ahead = terms[count - 1];
    double behind = terms[count - 2];
    SD_UNROLL
    for (int index = count - 3; index > 0; index--) {
        double next = sd_fma(ahead, square, terms[index]);
        ahead = behind;
        behind = next;
    }
    return sd_fma(sd_fma(ahead, x, behind), x, terms[0]);
}

#define SD_POLYNOMIAL(x, terms) sd_polynomial(x, terms, sizeof(terms) / sizeof(double))

#endif
