/* Division without a branch. NVIDIA's own branches to a slow routine for every small dividend, zero
 * included, and the compiler moves no load past such a branch. These give the correctly rounded
 * quotient for ordinary operands; for others they set `unusual`, and the caller divides again. */
#ifndef SUNDOG_STENCILS_DEVICE_DIVISION_H
#define SUNDOG_STENCILS_DEVICE_DIVISION_H

/* Between 2^-500 and 2^500 in size, where no step below overflows or loses bits. */
SD_FUNCTION bool sd_is_ordinary(double x)
{
    return (unsigned)(sd_high_word(x) & 0x7fffffff) - (523U << 20) < (1000U << 20);
}

/* Markstein's correction of the product with the rounded reciprocal. */
SD_FUNCTION double sd_quotient_by(double a, double b, double reciprocal, bool *unusual)
{
    const bool zero = ((sd_high_word(a) & 0x7fffffff) | sd_low_word(a)) == 0;
    *unusual |= !(zero | sd_is_ordinary(a));
    const double rough = a * reciprocal;
    return copysign(sd_fma(reciprocal, sd_fma(-b, rough, a), rough), rough);
}

/* Two Newton steps round the reciprocal correctly. The seed's lowest bit is set for divisors whose
 * digits are all ones, where they would otherwise end one place short. */
SD_FUNCTION double sd_quotient(double a, double b, bool *unusual)
{
#if SD_WARP == 1
    return a / b;
#else
    double reciprocal;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(reciprocal) : "d"(b));
    reciprocal = sd_from_words(sd_high_word(reciprocal), 1);
    const double error = sd_fma(-b, reciprocal, 1);
    reciprocal = sd_fma(reciprocal, sd_fma(error, error, error), reciprocal);
    reciprocal = sd_fma(reciprocal, sd_fma(-b, reciprocal, 1), reciprocal);
    *unusual |= !sd_is_ordinary(b);
    return sd_quotient_by(a, b, reciprocal, unusual);
#endif
}

/* ---- The same for floats, whose smaller range needs a test of the quotient too ---- */

#define SD_LEAST_FLOAT 0x1p-100F
#define SD_MOST_FLOAT 0x1p100F

SD_FUNCTION float sd_quotient_byf(float a, float b, float reciprocal, bool *unusual)
{
    const float rough = a * reciprocal;
    const bool tiny = (sd_absf(a) < SD_LEAST_FLOAT) | (sd_absf(rough) < SD_LEAST_FLOAT);
    *unusual |= (tiny & (a != 0)) | !(sd_absf(rough) <= SD_MOST_FLOAT);
    return SD_EXACT_FLOAT(copysign)(sd_fmaf(reciprocal, sd_fmaf(-b, rough, a), rough), rough);
}

SD_FUNCTION float sd_quotientf(float a, float b, bool *unusual)
{
#if SD_WARP == 1
    return a / b;
#else
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(b));
    reciprocal = sd_fmaf(reciprocal, sd_fmaf(-b, reciprocal, 1), reciprocal);
    *unusual |= !((sd_absf(b) >= SD_LEAST_FLOAT) & (sd_absf(b) <= SD_MOST_FLOAT));
    return sd_quotient_byf(a, b, reciprocal, unusual);
#endif
}

/* ---- For a sweep that cannot be run again: a branch for each, which zeros do not take ---- */

#define SD_DIVIDE_AT_ONCE(type, suffix)                                                            \
    SD_ROUTINE type sd_slow_quotient##suffix(type a, type b)                                       \
    {                                                                                              \
        return a / b;                                                                              \
    }                                                                                              \
    SD_FUNCTION type sd_divide##suffix(type a, type b)                                             \
    {                                                                                              \
        bool unusual = false;                                                                      \
        const type quotient = sd_quotient##suffix(a, b, &unusual);                                 \
        return unusual ? sd_slow_quotient##suffix(a, b) : quotient;                                \
    }                                                                                              \
    SD_FUNCTION type sd_divide_by##suffix(type a, type b, type reciprocal)                         \
    {                                                                                              \
        bool unusual = false;                                                                      \
        const type quotient = sd_quotient_by##suffix(a, b, reciprocal, &unusual);                  \
        return unusual ? sd_slow_quotient##suffix(a, b) : quotient;                                \
    }

SD_DIVIDE_AT_ONCE(double, )
SD_DIVIDE_AT_ONCE(float, f)

/* ---- Remainders ---- */

/* As sd_mod, given x / divisor. */
SD_FUNCTION double sd_remainder(double x, double divisor, double quotient, bool *unusual)
{
    *unusual |= !((sd_abs(quotient) < 0x1p52) & sd_is_ordinary(divisor));
    return sd_mod_from_rest(sd_fma(-sd_floor(quotient), divisor, x), divisor);
}

#endif
