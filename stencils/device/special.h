/* The less common functions: hypot, cbrt, expm1, log1p, the inverse hyperbolic functions, and the
 * error and gamma functions. See maths.h for the promises.
 *
 * Each is its textbook formula, evaluated in pairs of doubles and rounded once at the end. Unlike
 * the common functions they branch, so a CPU computes them point by point. */
#ifndef SUNDOG_STENCILS_DEVICE_SPECIAL_H
#define SUNDOG_STENCILS_DEVICE_SPECIAL_H

#ifndef SUNDOG_STENCILS_DEVICE_EXPONENTIAL_H
#include "stencils/device/exponential.h"
#endif

/* ---- Pairs of any sizes ---- */

/* Knuth's two-sum. The result is tidy. */
SD_FUNCTION sd_pair sd_any_add(sd_pair a, sd_pair b)
{
    double sum = a.high + b.high;
    double from_b = sum - a.high;
    double lost = (a.high - (sum - from_b)) + (b.high - from_b);
    return sd_exact_sum(sum, lost + (a.low + b.low));
}

SD_FUNCTION sd_pair sd_any_offset(double a, sd_pair b)
{
    return sd_any_add(sd_pair_of(a, 0.0), b);
}

SD_FUNCTION sd_pair sd_any_sum(double a, double b)
{
    return sd_any_offset(a, sd_pair_of(b, 0.0));
}

SD_FUNCTION sd_pair sd_any_subtract(sd_pair a, sd_pair b)
{
    return sd_any_add(a, sd_pair_scale(b, -1.0));
}

/* These two take a tidy a > 0. */
SD_FUNCTION sd_pair sd_pair_sqrt(sd_pair a)
{
    double root = sd_sqrt(a.high);
    return sd_pair_of(root, (sd_fma(-root, root, a.high) + a.low) / (2.0 * root));
}

SD_FUNCTION sd_pair sd_pair_log(sd_pair a)
{
    double ratio = a.low / a.high;
    double rest = sd_fma(-ratio, a.high, a.low) / a.high - 0.5 * ratio * ratio;
    return sd_any_add(sd_fine_log_pair(a.high), sd_pair_of(ratio, rest));
}

/* As sd_polynomial, but each of the first four terms is listed as a pair. */
SD_FUNCTION sd_pair sd_fine_polynomial(sd_pair x, SD_CONSTANT const double *terms, int count)
{
    sd_pair sum = {sd_polynomial(x.high, terms + 8, count - 8), 0.0};
    for (int index = 6; index >= 0; index -= 2)
        sum = sd_any_add(sd_pair_of(terms[index], terms[index + 1]), sd_pair_multiply(sum, x));
    return sum;
}

#define SD_FINE_POLYNOMIAL(x, terms) sd_fine_polynomial(x, terms, sizeof(terms) / sizeof(double))

/* ---- Roots ---- */

SD_FUNCTION double sd_hypot(double x, double y)
{
    double larger = sd_max(sd_abs(x), sd_abs(y));
    if (sd_abs(x) == SD_INFINITY || sd_abs(y) == SD_INFINITY)
        return SD_INFINITY;
    if (!(larger > 0))
        return larger;
    double scale = larger > 0x1p400 ? 0x1p-600 : larger < 0x1p-400 ? 0x1p700 : 1.0;
    sd_pair squares =
        sd_any_add(sd_exact_product(x * scale, x * scale), sd_exact_product(y * scale, y * scale));
    return sd_pair_round(sd_pair_sqrt(squares)) / scale;
}

SD_FUNCTION double sd_cbrt(double x)
{
    const sd_pair third = {0x1.5555555555555p-2, 0x1.5555555555555p-56};
    if (!(sd_abs(x) > 0 && sd_abs(x) < SD_INFINITY))
        return x;
    return sd_copysign(sd_exp_pair(sd_pair_multiply(sd_fine_log_pair(sd_abs(x)), third)), x);
}

/* ---- Exponentials and logarithms ---- */

SD_FUNCTION double sd_expm1(double x)
{
    if (!(sd_abs(x) > 0x1p-60))
        return x;
    sd_scaled power = sd_exp_scaled(sd_max(sd_min(x, 1000.0), -60.0), 0.0);
    double one = sd_power_of_two(-sd_min(power.exponent, 200.0)); /* on the scale of the power */
    return sd_scale(sd_pair_round(sd_any_add(sd_any_sum(1.0, -one), power.excess)), power.exponent);
}

SD_FUNCTION double sd_log1p(double x)
{
    if (sd_abs(x) < 0x1p-60)
        return x;
    return sd_log_special(1.0 + x, sd_pair_round(sd_pair_log(sd_any_sum(1.0, x))));
}

/* log(a + sqrt(a^2 + offset)), for a finite a > 0. */
SD_FUNCTION double sd_area(double a, double offset)
{
    if (a > 0x1p32)
        return sd_pair_round(sd_any_add(sd_log_pair(a), sd_pair_of(SD_LOG_2_HIGH, SD_LOG_2_LOW)));
    sd_pair root = sd_pair_sqrt(sd_any_offset(offset, sd_exact_product(a, a)));
    return sd_pair_round(sd_pair_log(sd_any_offset(a, root)));
}

SD_FUNCTION double sd_asinh(double x)
{
    double a = sd_abs(x);
    return a > 0x1p-28 && a < SD_INFINITY ? sd_copysign(sd_area(a, 1.0), x) : x;
}

SD_FUNCTION double sd_acosh(double x)
{
    if (x > 1)
        return x < SD_INFINITY ? sd_area(x, -1.0) : x;
    return x == 1 ? 0.0 : SD_NAN;
}

SD_FUNCTION double sd_atanh(double x)
{
    double a = sd_abs(x);
    if (a < 0x1p-28)
        return x;
    if (!(a < 1))
        return a == 1 ? x * SD_INFINITY : SD_NAN;
    sd_pair ratio = sd_pair_tidy(sd_pair_divide(sd_exact_sum(1.0, a), sd_exact_sum(1.0, -a)));
    return sd_copysign(0.5 * sd_pair_round(sd_pair_log(ratio)), x);
}

/* ---- The error function ---- */

/* erf(x) / x for x^2 in [0, 0.25]. */
SD_TABLE double sd_erf_terms[] = {
    0x1.20dd750429b6dp0,   0x1.1a70f6f39063dp-56,  -0x1.812746b0379e6p-2, -0x1.a2804cb75735fp-56,
    0x1.ce2f21a042b29p-4,  -0x1.c104f65d6964fp-59, -0x1.b82ce3127f739p-6, -0x1.72c85ac802cafp-60,
    0x1.565bcd0aa6349p-8,  -0x1.c02db23d41138p-11, 0x1.f9a2a6635fe79p-14, -0x1.f4bb9f7301dedp-17,
    0x1.b776442df3041p-20, -0x1.39fb524e9c1f7p-23,
};

/* (1 + 2 x) exp(x^2) erfc(x), which stays near 1, for (x - 4) / (x + 4) in [-0.78, 0.75]. */
SD_TABLE double sd_erfc_terms[] = {
    0x1.3ba5916e9fd7fp0,    -0x1.aa14333f77ea5p-55, -0x1.1df1ad154a28ep-3,  -0x1.44863ef5effb4p-57,
    0x1.f7f5df66fd7afp-7,   -0x1.8c58e0641c27fp-61, 0x1.16ecefcfa539fp-4,   -0x1.587352ef56b5ep-60,
    -0x1.9ddb23c3e906ep-4,  0x1.7fee004e123b3p-4,   -0x1.0fb06dfe49e33p-4,  0x1.3079edf686785p-5,
    -0x1.09623884f7357p-6,  0x1.49c67284e4b5fp-8,   -0x1.8d4a99f892e7dp-11, -0x1.a1df245a43c11p-13,
    0x1.3be03d625f7b1p-13,  -0x1.99596bd4bfd26p-16, -0x1.78845a2f4290cp-17, 0x1.7f2ab92022041p-18,
    0x1.395db92e243f3p-22,  -0x1.bb378aa5fdabbp-21, 0x1.4b59f21b427d2p-24,  0x1.daf83ee22419ep-24,
    -0x1.531c7f6ae2814p-26, -0x1.f9ef94dacc1c2p-27, 0x1.4b40bd1f07aacp-29,  0x1.a408745d3b834p-30,
};

/* whole + sign erf(x), for |x| <= 0.5. The scaling keeps the low parts from underflowing. */
SD_FUNCTION double sd_with_erf(double whole, double sign, double x)
{
    sd_pair slope = SD_FINE_POLYNOMIAL(sd_exact_product(x, x), sd_erf_terms);
    sd_pair scaled = sd_pair_multiply(slope, sd_pair_of(sign * 0x1p200 * x, 0.0));
    return sd_pair_round(sd_any_offset(whole * 0x1p200, scaled)) * 0x1p-200;
}

/* whole + sign erfc(a), for a >= 0.5. From 28 on, erfc underflows. */
SD_FUNCTION double sd_with_erfc(double whole, double sign, double a)
{
    a = sd_min(a, whole != 0 ? 7.0 : 28.0);
    sd_pair t = sd_pair_divide(sd_any_sum(a, -4.0), sd_any_sum(a, 4.0));
    sd_pair factor = sd_pair_divide(SD_FINE_POLYNOMIAL(sd_pair_tidy(t), sd_erfc_terms),
                                    sd_any_sum(1.0, 2.0 * a));
    sd_pair square = sd_exact_product(a, a);
    sd_scaled power = sd_exp_scaled(-square.high, -square.low);
    sd_pair scaled = sd_pair_multiply(factor, sd_any_offset(1.0, power.excess));
    if (whole == 0)
        return sd_scale(sign * sd_pair_round(scaled), power.exponent);
    return sd_pair_round(
        sd_any_offset(whole, sd_pair_scale(scaled, sign * sd_power_of_two(power.exponent))));
}

SD_FUNCTION double sd_erf(double x)
{
    double a = sd_abs(x);
    return x != x ? x
                  : sd_copysign(a < 0.5 ? sd_with_erf(0.0, 1.0, a) : sd_with_erfc(1.0, -1.0, a), x);
}

SD_FUNCTION double sd_erfc(double x)
{
    if (sd_abs(x) >= 0.5)
        return sd_with_erfc(x < 0 ? 2.0 : 0.0, x < 0 ? -1.0 : 1.0, sd_abs(x));
    return sd_with_erf(1.0, -1.0, x);
}

/* ---- The gamma function ---- */

/* log gamma(2 + z) / z for |z| <= 0.25. */
SD_TABLE double sd_lgamma_terms[] = {
    0x1.b0ee6072093cep-2,   0x1.6cf8cf7526a6ep-58, 0x1.4a34cc4a60fa6p-2,   0x1.186c50e789c77p-56,
    -0x1.13e001a557607p-4,  -0x1.664b39333a79p-65, 0x1.51322ac7d8484p-6,   0x1.73823fa4ca97fp-60,
    -0x1.e404fc218eb7cp-8,  0x1.7add6eadb624fp-9,  -0x1.38ac5c2d47272p-10, 0x1.0b36af8775222p-11,
    -0x1.d3fd49e7660f4p-13, 0x1.a127ae867d9c7p-14, -0x1.78dfb85bcd00ep-15, 0x1.580f180a63871p-16,
    -0x1.3c5628566d6f4p-17, 0x1.2536e846d22d2p-18, -0x1.214963e43c4afp-19, 0x1.0f1d1040aef59p-20,
};

/* sin(pi r) / (pi r) for r^2 in [0, 0.25]. */
SD_TABLE double sd_sinc_terms[] = {
    0x1p0,
    -0x1.e8dfbd9fab477p-63,
    -0x1.a51a6625307d3p0,
    0x1.de8704d0ca72ep-54,
    0x1.9f9cb402bc3ebp-1,
    0x1.8f4abb3e3653dp-55,
    -0x1.86a8e472088a4p-3,
    -0x1.407e4ad52b754p-57,
    0x1.ac6805cbe14fp-6,
    -0x1.3381697088111p-9,
    0x1.37469730d3391p-13,
    -0x1.d3e3c296a65cfp-18,
    0x1.07192db714f81p-22,
};

/* Stirling's series in 1 / x^2, which is not fitted: the terms are B(2n) / (2n (2n - 1)). */
SD_TABLE double sd_stirling_terms[] = {
    1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
    1.0 / 1188, -691.0 / 360360, 1.0 / 156,  -3617.0 / 122400,
};

/* log gamma(x) for x >= 12. The low part means nothing if the high one overflows. */
SD_FUNCTION sd_pair sd_stirling(sd_pair x)
{
    const sd_pair offset = {0x1.acfe390c97d69p-2, 0x1.3494bc9001442p-56}; /* (log(2 pi) - 1) / 2 */
    sd_pair leading = sd_pair_multiply(sd_any_offset(-0.5, x), sd_any_offset(-1.0, sd_pair_log(x)));
    double inverse = 1.0 / x.high;
    double series = inverse * SD_POLYNOMIAL(inverse * inverse, sd_stirling_terms);
    return leading.high < SD_INFINITY ? sd_any_add(leading, sd_any_offset(series, offset))
                                      : sd_pair_of(SD_INFINITY, 0.0);
}

/* For a finite x > 0. Near its zeros, at 1 and 2, the recurrence would cancel. */
SD_FUNCTION sd_pair sd_positive_log_gamma(double x)
{
    if (x >= 12)
        return sd_stirling(sd_pair_of(x, 0.0));
    sd_pair z = {x - (x < 1.5 ? 1.0 : 2.0), 0.0}, later;
    if (sd_abs(z.high) <= 0.25) {
        later = sd_pair_multiply(z, SD_FINE_POLYNOMIAL(z, sd_lgamma_terms));
        if (x > 1.5)
            return later;
    } else {
        sd_pair product = {1.0, 0.0};
        for (int n = 1; n < 12; n++)
            product = sd_pair_multiply(product, sd_any_sum(x, n));
        later =
            sd_any_subtract(sd_stirling(sd_any_sum(x, 12.0)), sd_pair_log(sd_pair_tidy(product)));
    }
    return sd_any_subtract(later, sd_fine_log_pair(x)); /* `later` is log gamma(x + 1) */
}

/* log |gamma(x)| for a finite x that is no pole. Euler's reflection formula gives it for x < 0. */
SD_FUNCTION sd_pair sd_log_gamma(double x)
{
    sd_pair positive = sd_positive_log_gamma(sd_abs(x));
    if (x > 0)
        return positive;
    double r = sd_abs(x - sd_nearest(x));
    sd_pair sine = sd_pair_multiply(sd_pair_of(r, 0.0),
                                    SD_FINE_POLYNOMIAL(sd_exact_product(r, r), sd_sinc_terms));
    sd_pair logarithms = sd_any_add(sd_fine_log_pair(-x), sd_pair_log(sd_pair_tidy(sine)));
    return sd_pair_scale(sd_any_add(positive, logarithms), -1.0);
}

SD_FUNCTION double sd_lgamma(double x)
{
    if (x == SD_INFINITY || (x <= 0 && x == sd_floor(x)))
        return SD_INFINITY;
    return x == x ? sd_pair_round(sd_log_gamma(x)) + 0.0 : x;
}

SD_FUNCTION double sd_gamma(double x)
{
    if (!(x < 172))
        return x * SD_INFINITY;
    if (x <= 0 && x == sd_floor(x))
        return x == 0 ? sd_copysign(SD_INFINITY, x) : SD_NAN;
    double size = sd_exp_pair(sd_log_gamma(x));
    return x < 0 && sd_floor(x) != 2.0 * sd_floor(0.5 * sd_floor(x)) ? -size : size;
}

#endif
