/* The functions of the language whose results are exact or correctly rounded. */
#ifndef SUNDOG_STENCILS_DEVICE_BASIC_H
#define SUNDOG_STENCILS_DEVICE_BASIC_H

#ifndef SUNDOG_STENCILS_DEVICE_DIALECT_H
#include "stencils/device/dialect.h"
#endif

SD_FUNCTION double sd_abs(double x)
{
    return SD_EXACT(fabs)(x);
}

SD_FUNCTION double sd_sqrt(double x)
{
    return SD_EXACT(sqrt)(x);
}

SD_FUNCTION double sd_floor(double x)
{
    return SD_EXACT(floor)(x);
}

SD_FUNCTION double sd_ceil(double x)
{
    return SD_EXACT(ceil)(x);
}

/* NaN if either side is. Of two equal values, such as -0 and +0, the second is chosen. */
SD_FUNCTION double sd_min(double a, double b)
{
    return ((a < b) | (a != a)) ? a : b;
}

SD_FUNCTION double sd_max(double a, double b)
{
    return ((a > b) | (a != a)) ? a : b;
}

SD_FUNCTION float sd_absf(float x)
{
    return SD_EXACT_FLOAT(fabs)(x);
}

SD_FUNCTION float sd_sqrtf(float x)
{
    return SD_EXACT_FLOAT(sqrt)(x);
}

SD_FUNCTION float sd_floorf(float x)
{
    return SD_EXACT_FLOAT(floor)(x);
}

SD_FUNCTION float sd_ceilf(float x)
{
    return SD_EXACT_FLOAT(ceil)(x);
}

SD_FUNCTION float sd_minf(float a, float b)
{
    return ((a < b) | (a != a)) ? a : b;
}

SD_FUNCTION float sd_maxf(float a, float b)
{
    return ((a > b) | (a != a)) ? a : b;
}

SD_FUNCTION double sd_copysign(double magnitude, double sign)
{
    return SD_EXACT(copysign)(magnitude, sign);
}

/* The nearest whole number, ties to even. */
SD_FUNCTION double sd_nearest(double x)
{
    return SD_EXACT(rint)(x);
}

/* The nearest whole number, ties away from zero, as Fortran's anint. */
SD_FUNCTION double sd_round(double x)
{
    return SD_EXACT(trunc)(x + sd_copysign(0x1.fffffffffffffp-2, x));
}

/* Fortran's sign. That of a NaN differs between devices, so it is not passed on. */
SD_FUNCTION double sd_sign(double magnitude, double sign)
{
    double signed_magnitude = sd_copysign(magnitude, sign);
    return sign != sign ? sign : signed_magnitude;
}

SD_FUNCTION float sd_fmaf(float a, float b, float c)
{
    return SD_EXACT_FLOAT(fma)(a, b, c);
}

/* The output function of SplitMix64 (Steele, Lea and Flood, 2014). */
SD_FUNCTION sd_u64 sd_scramble(sd_u64 bits)
{
    bits += 0x9e3779b97f4a7c15UL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
    return bits ^ (bits >> 31);
}

/* A hash of two numbers, as a multiple of 2^-52 in [0, 1). It takes -0 for 0. */
SD_FUNCTION double sd_random(double state, double counter)
{
    sd_u64 hash = sd_scramble(sd_bits(state + 0.0) + sd_scramble(sd_bits(counter + 0.0)));
    return sd_from_bits(sd_bits(1.0) | hash >> 12) - 1.0;
}

/* A GPU would inline its hundreds of instructions at each use. */
SD_ROUTINE double sd_slow_rest(double x, double divisor)
{
    return SD_EXACT(fmod)(x, divisor);
}

/* Of a rest that may have either sign. */
SD_FUNCTION double sd_mod_from_rest(double rest, double divisor)
{
    double moved = rest + divisor;
    return sd_copysign(((rest != 0) & ((rest < 0) != (divisor < 0))) ? moved : rest, divisor);
}

/* The remainder with the divisor's sign, as Python's %. NaN for a zero divisor. */
SD_FUNCTION double sd_mod(double x, double divisor)
{
    double quotient = sd_floor(x / divisor);
    if (sd_abs(quotient) < 0x1p52 && sd_abs(divisor) < SD_INFINITY) {
        /* Much quicker than fmod. A quotient that was rounded up to a whole number leaves an exact
         * rest of the wrong sign, as fmod does. */
        return sd_mod_from_rest(sd_fma(-quotient, divisor, x), divisor);
    }
    return sd_mod_from_rest(sd_slow_rest(x, divisor), divisor);
}

/* The value that a store to i32 keeps: toward zero, saturating, 0 for NaN, and never -0. */
SD_FUNCTION double sd_truncate(double x)
{
    double number = x == x ? x : 0.0;
    double capped = number < 2147483647.0 ? number : 2147483647.0;
    double clamped = capped > -2147483648.0 ? capped : -2147483648.0;
    return SD_EXACT(trunc)(clamped) + 0.0;
}

#endif
