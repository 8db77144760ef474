/* Sundog's functions against the C library's long double ones, and their special cases. */
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stencils/device/maths.h"
#include "tests/unit/doubles.h"

#ifndef SAMPLES
#define SAMPLES 20000
#endif

/* Tighter than the promise of 2, since sampling does not find the worst case. */
static const double ULP_LIMIT = 1.25;

typedef struct function {
    const char *name;
    double (*ours)(double);
    long double (*reference)(long double);
    double range; /* where the function does most, on either side of 0 */
} function_t;

static const function_t FUNCTIONS[] = {
    {"exp", sd_exp, expl, 750},        {"log", sd_log, logl, 4},
    {"log10", sd_log10, log10l, 4},    {"sinh", sd_sinh, sinhl, 712},
    {"cosh", sd_cosh, coshl, 712},     {"tanh", sd_tanh, tanhl, 22},
    {"sin", sd_sin, sinl, 3e6},        {"cos", sd_cos, cosl, 3e6},
    {"tan", sd_tan, tanl, 3e6},        {"asin", sd_asin, asinl, 1},
    {"acos", sd_acos, acosl, 1},       {"atan", sd_atan, atanl, 4},
    {"cbrt", sd_cbrt, cbrtl, 1e3},     {"expm1", sd_expm1, expm1l, 712},
    {"log1p", sd_log1p, log1pl, 4},    {"asinh", sd_asinh, asinhl, 1e10},
    {"acosh", sd_acosh, acoshl, 1e10}, {"atanh", sd_atanh, atanhl, 1},
    {"erf", sd_erf, erfl, 7},          {"erfc", sd_erfc, erfcl, 29},
    {"gamma", sd_gamma, tgammal, 190}, {"lgamma", sd_lgamma, lgammal, 20},
};

/* Each is tried with both signs. */
static const double SPECIAL[] = {
    0,           DBL_TRUE_MIN, DBL_MIN,
    1e-300,      0x1p-27,      0.1,
    0.5,         1 - 0x1p-53,  1,
    1 + 0x1p-52, 1.5,          2,
    3,           16,           20,
    709.78,      709.79,       710.47,
    710.48,      745.13,       745.14,
    1023,        1024,         1074,
    0x1p20,      0x1p52 + 1,   0x1p53 - 1,
    0x1p53,      1e22,         0x1.6ac5b262ca1ffp849, /* the double nearest to a multiple of pi/2 */
    1e300,       DBL_MAX,      INFINITY,
    NAN};

enum { SPECIAL_COUNT = 2 * sizeof SPECIAL / sizeof *SPECIAL };

static double special(int index)
{
    return index % 2 ? -SPECIAL[index / 2] : SPECIAL[index / 2];
}

static double error_in_ulp(double actual, long double exact)
{
    double rounded = (double)exact;
    if (!isfinite(rounded) || exact == 0) {
        return same_double(actual, rounded) ? 0 : INFINITY;
    }
    if (isnan(actual) || !signbit(actual) != !signbit(rounded)) {
        return INFINITY;
    }
    int exponent = fabsl(exact) < DBL_MIN ? DBL_MIN_EXP - 1 : ilogbl(exact);
    return (double)ldexpl(fabsl(actual - exact), DBL_MANT_DIG - 1 - exponent);
}

static void check(const char *name, double x, double y, double actual, long double exact)
{
    if (LDBL_MANT_DIG < 64) {
        skip();
    }
    double error = error_in_ulp(actual, exact);
    if (error > ULP_LIMIT) {
        fail_msg("%s at %a, %a is %a, not %La: %g ulp", name, x, y, actual, exact, error);
    }
}

static void check_unary(const function_t *function, double x)
{
    /* Near its zeros below 0, the error of lgamma is absolute. */
    if (function->ours == sd_lgamma && x < 0 && fabsl(lgammal(x)) < 1)
        assert_true(fabsl(sd_lgamma(x) - lgammal(x)) < DBL_EPSILON);
    else
        check(function->name, x, 0, function->ours(x), function->reference(x));
}

static void check_binary(double x, double y)
{
    check("pow", x, y, sd_pow(x, y), powl(x, y));
    check("atan2", x, y, sd_atan2(x, y), atan2l(x, y));
    check("hypot", x, y, sd_hypot(x, y), hypotl(x, y));
    assert_same_double(sd_round(x), round(x));
    assert_same_double(sd_sign(x, y), isnan(y) ? y : copysign(x, y));
}

/* Of either sign, and of any size from 2^-55 to 2. */
static double random_small(uint64_t *seed)
{
    double x = random_within(seed, 2);
    return ldexp(x, -(int)(random_bits(seed) % 55));
}

static void unary_functions_are_accurate(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t index = 0; index < sizeof FUNCTIONS / sizeof *FUNCTIONS; index++) {
        const function_t *function = &FUNCTIONS[index];
        for (int sample = 0; sample < SPECIAL_COUNT; sample++) {
            check_unary(function, special(sample));
        }
        for (int sample = 0; sample < SAMPLES; sample++) {
            check_unary(function, random_finite(&seed));
            check_unary(function, random_within(&seed, function->range));
            check_unary(function, random_within(&seed, 2));
            check_unary(function, random_within(&seed, DBL_MIN));
            check_unary(function, random_small(&seed));
            check_unary(function, 1 + random_small(&seed));
        }
    }
}

static void angles_near_right_angles_are_accurate(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int sample = 0; sample < SAMPLES; sample++) {
        uint64_t quarters = random_bits(&seed) >> (10 + sample % 54);
        double x = (double)(quarters * acosl(0));
        check("sin", x, 0, sd_sin(x), sinl(x));
        check("cos", x, 0, sd_cos(x), cosl(x));
        check("tan", x, 0, sd_tan(x), tanl(x));
    }
}

static void binary_functions_are_accurate(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int sample = 0; sample < SPECIAL_COUNT * SPECIAL_COUNT; sample++) {
        check_binary(special(sample / SPECIAL_COUNT), special(sample % SPECIAL_COUNT));
    }
    for (int sample = 0; sample < SAMPLES; sample++) {
        double any = random_finite(&seed);
        double modest = random_within(&seed, 4);
        double near_one = 1 + random_small(&seed);
        double logarithm = random_within(&seed, 750); /* of the power */
        check_binary(any, random_finite(&seed));
        check_binary(any, any * modest);
        check_binary(modest, random_within(&seed, 4));
        check_binary(modest, trunc(logarithm));
        check_binary(fabs(any), logarithm / log(fabs(any)));
        check_binary(fabs(modest), logarithm / log(fabs(modest)));
        check_binary(near_one, logarithm / log(near_one));
    }
}

static void representable_results_are_exact(void **state)
{
    (void)state;
    assert_same_double(sd_exp(0), 1);
    assert_same_double(sd_cos(0), 1);
    assert_same_double(sd_cosh(0), 1);
    for (int exponent = -1074; exponent < 1024; exponent++) {
        assert_same_double(sd_pow(2, exponent), ldexp(1, exponent));
    }
    double power = 1;
    for (int exponent = 0; exponent <= 22; exponent++) {
        assert_same_double(sd_pow(10, exponent), power);
        assert_same_double(sd_log10(power), exponent);
        power *= 10;
    }
    double factorial = 1;
    for (int n = 1; n <= 23; n++) {
        assert_same_double(sd_gamma(n), factorial);
        factorial *= n;
    }
    assert_same_double(sd_round(0.5 - 0x1p-54), 0);
    for (int base = 2; base < SAMPLES; base++) {
        assert_same_double(sd_pow((double)base * base, 0.5), base);
        assert_same_double(sd_cbrt((double)base * base * -base), -base);
        assert_same_double(sd_hypot(3 * base, 4 * base), 5 * base);
        power = -base;
        for (int exponent = 1; fabs(power) < 0x1p53; exponent++) {
            assert_same_double(sd_pow(-base, exponent), power);
            power *= -base;
        }
    }
    uint64_t seed = 4;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double x = random_finite(&seed);
        assert_same_double(sd_pow(x, 1), x);
    }
}

static void check_mod(double x, double divisor)
{
    double rest = fmod(x, divisor);
    bool wrong_side = rest != 0 && (rest < 0) != (divisor < 0);
    assert_same_double(sd_mod(x, divisor), copysign(wrong_side ? rest + divisor : rest, divisor));
}

static void mod_takes_the_sign_of_the_divisor(void **state)
{
    (void)state;
    assert_same_double(sd_mod(-1, 3), 2);
    assert_same_double(sd_mod(1, -3), -2);
    assert_same_double(sd_mod(-6, 3), 0);
    assert_same_double(sd_mod(1, 0), NAN);
    for (int sample = 0; sample < SPECIAL_COUNT * SPECIAL_COUNT; sample++) {
        check_mod(special(sample / SPECIAL_COUNT), special(sample % SPECIAL_COUNT));
    }
    uint64_t seed = 5;
    for (int sample = 0; sample < SAMPLES; sample++) {
        double any = random_finite(&seed);
        check_mod(any, random_finite(&seed));
        check_mod(any, any * random_small(&seed));
        check_mod(any * trunc(1 / random_small(&seed)), any);
    }
}

static void min_and_max_pass_nan_on(void **state)
{
    (void)state;
    const double cases[][4] = {/* a, b, min, max */
                               {1, 2, 1, 2},
                               {2, 1, 1, 2},
                               {NAN, 1, NAN, NAN},
                               {1, NAN, NAN, NAN},
                               {0.0, -0.0, -0.0, -0.0},
                               {-0.0, 0.0, 0.0, 0.0}};
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        const double *row = cases[index];
        assert_same_double(sd_min(row[0], row[1]), row[2]);
        assert_same_double(sd_max(row[0], row[1]), row[3]);
        assert_same_double(sd_minf((float)row[0], (float)row[1]), row[2]);
        assert_same_double(sd_maxf((float)row[0], (float)row[1]), row[3]);
    }
}

static void truncation_saturates(void **state)
{
    (void)state;
    assert_same_double(sd_truncate(2.9), 2);
    assert_same_double(sd_truncate(-2.9), -2);
    assert_same_double(sd_truncate(-0.5), 0);
    assert_same_double(sd_truncate(NAN), 0);
    assert_same_double(sd_truncate(3e9), INT32_MAX);
    assert_same_double(sd_truncate(-INFINITY), INT32_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unary_functions_are_accurate),
        cmocka_unit_test(angles_near_right_angles_are_accurate),
        cmocka_unit_test(binary_functions_are_accurate),
        cmocka_unit_test(representable_results_are_exact),
        cmocka_unit_test(mod_takes_the_sign_of_the_divisor),
        cmocka_unit_test(min_and_max_pass_nan_on),
        cmocka_unit_test(truncation_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
