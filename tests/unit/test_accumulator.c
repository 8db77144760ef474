/* Reductions are exact, whatever the order, the split and the device's way of adding. */
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "stencils/accumulator.h"
#include "tests/unit/doubles.h"

enum { COUNT = 3000, THREADS = 7 };

static double reduce_whole(reduction_t reduction, const double *values, int count)
{
    sd_accumulator total = {0};
    accumulator_add(&total, reduction, values, count);
    return accumulator_value(&total, reduction);
}

/* From the end backward, in pieces of random length with an accumulator each. */
static double reduce_in_pieces(reduction_t reduction, const double *values, int count)
{
    uint64_t seed = (uint64_t)count;
    sd_accumulator total = {0};
    while (count > 0) {
        int length = 1 + (int)(random_bits(&seed) % (uint64_t)count) / 2;
        count -= length;
        sd_accumulator piece = {0};
        accumulator_add(&piece, reduction, values + count, length);
        accumulator_merge(&total, &piece);
    }
    return accumulator_value(&total, reduction);
}

/* As the threads of a GPU do, one after another. */
static double reduce_by_threads(reduction_t reduction, const double *values, int count)
{
    sd_accumulator shared = {0};
    sd_accumulator global = {0};
    for (int thread = 0; thread < THREADS; thread++) {
        sd_partial partial = {0};
        for (int index = thread; index < count; index += THREADS) {
            switch (reduction) {
            case REDUCE_SUM: sd_sum_add(&partial, &shared, values[index]); break;
            case REDUCE_MINVAL: sd_minval_add(&partial, &shared, values[index]); break;
            case REDUCE_MAXVAL: sd_maxval_add(&partial, &shared, values[index]); break;
            }
        }
        sd_sum_fold(&partial, &shared, 0);
        sd_maxval_fold(&partial, &shared, 0);
    }
    for (int thread = 0; thread < THREADS; thread++) {
        sd_accumulator_merge(&global, &shared, thread, THREADS);
    }
    return accumulator_value(&global, reduction);
}

static void check(reduction_t reduction, double expected, const double *values, int count)
{
    assert_same_double(reduce_whole(reduction, values, count), expected);
    assert_same_double(reduce_in_pieces(reduction, values, count), expected);
    assert_same_double(reduce_by_threads(reduction, values, count), expected);
}

#define CHECK(reduction, expected, ...)                                                            \
    check(reduction, expected, (double[]){__VA_ARGS__},                                            \
          sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static void no_values_give_the_identity(void **state)
{
    (void)state;
    check(REDUCE_SUM, 0, NULL, 0);
    check(REDUCE_MINVAL, INFINITY, NULL, 0);
    check(REDUCE_MAXVAL, -INFINITY, NULL, 0);
}

static void sums_round_once_to_even(void **state)
{
    (void)state;
    CHECK(REDUCE_SUM, 1, 1, 0x1p-53);
    CHECK(REDUCE_SUM, 1 + 0x1p-51, 1 + 0x1p-52, 0x1p-53);
    CHECK(REDUCE_SUM, 1 + 0x1p-52, 1, 0x1p-53, DBL_TRUE_MIN);
    CHECK(REDUCE_SUM, -1 - 0x1p-52, -1 - 0x1p-52, -0x1p-53, DBL_TRUE_MIN);
    CHECK(REDUCE_SUM, DBL_MIN - DBL_TRUE_MIN, DBL_MIN, -DBL_TRUE_MIN);
    CHECK(REDUCE_SUM, DBL_TRUE_MIN, 1e300, DBL_TRUE_MIN, -1e300);
    CHECK(REDUCE_SUM, 0.0, -0.0, -0.0);
    CHECK(REDUCE_SUM, 0.0, -1, 1);
}

static void sums_overflow_only_if_the_exact_sum_does(void **state)
{
    (void)state;
    CHECK(REDUCE_SUM, DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX);
    CHECK(REDUCE_SUM, DBL_MAX, DBL_MAX, 0x1p970, -DBL_TRUE_MIN);
    CHECK(REDUCE_SUM, INFINITY, DBL_MAX, 0x1p970);
    CHECK(REDUCE_SUM, -INFINITY, -DBL_MAX, -DBL_MAX);
    CHECK(REDUCE_SUM, -INFINITY, DBL_MAX, DBL_MAX, -INFINITY);
    CHECK(REDUCE_SUM, INFINITY, INFINITY, 1, INFINITY);
    CHECK(REDUCE_SUM, NAN, INFINITY, -INFINITY);
    CHECK(REDUCE_SUM, NAN, 1, NAN);
    CHECK(REDUCE_SUM, NAN, -NAN, 1);
}

static void extremes_order_zeros_and_pass_nan_on(void **state)
{
    (void)state;
    CHECK(REDUCE_MINVAL, -3, 2, -3, -1);
    CHECK(REDUCE_MAXVAL, -1, -2, -1, -INFINITY);
    CHECK(REDUCE_MINVAL, -0.0, 0.0, -0.0, 0.0);
    CHECK(REDUCE_MAXVAL, 0.0, -0.0, 0.0, -0.0);
    CHECK(REDUCE_MINVAL, NAN, -INFINITY, NAN, 1);
    CHECK(REDUCE_MAXVAL, NAN, INFINITY, -NAN, 1);
}

/* Two values are hidden among others that cancel, so one IEEE addition gives the answer. */
static void cancellation_leaves_no_error(void **state)
{
    (void)state;
    uint64_t seed = 1;
    double values[COUNT];
    for (int trial = 0; trial < 300; trial++) {
        double scale = random_finite(&seed);
        uint64_t spread = 1ULL << (trial % 12); /* of the exponents */
        double largest = 0;
        for (int index = 0; index < COUNT / 2; index++) {
            double x = random_within(&seed, scale);
            values[index] = ldexp(x, -(int)(random_bits(&seed) % spread));
            values[COUNT - 1 - index] = -values[index];
            largest = index > 0 ? fmax(largest, fabs(values[index])) : 0;
        }
        check(REDUCE_MAXVAL, largest, values + 1, COUNT - 2);
        check(REDUCE_MINVAL, -largest, values + 1, COUNT - 2);
        values[COUNT - 1] = values[1];
        check(REDUCE_SUM, values[0] + values[1] + 0.0, values, COUNT); /* a zero sum is +0 */
    }
}

/* Full rows of the largest significand fill the integer counts to the brim. */
static void equal_values_sum_to_their_product(void **state)
{
    (void)state;
    double values[COUNT];
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double x = ldexp(exponent % 2 ? 2 - 0x1p-52 : 0x1p-52 - 2, exponent);
        for (int index = 0; index < COUNT; index++) {
            values[index] = x;
        }
        check(REDUCE_SUM, x * COUNT, values, COUNT);
    }
}

static void limbs_hold_more_values_than_any_run_has(void **state)
{
    (void)state;
    sd_accumulator total = {0};
    accumulator_add(&total, REDUCE_SUM, (double[]){DBL_MAX, 0.1, -DBL_MAX}, 3);
    for (int doubling = 0; doubling < 70; doubling++) {
        sd_accumulator copy = total;
        accumulator_merge(&total, &copy);
    }
    assert_same_double(accumulator_value(&total, REDUCE_SUM), 0.1 * 0x1p70);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_values_give_the_identity),
        cmocka_unit_test(sums_round_once_to_even),
        cmocka_unit_test(sums_overflow_only_if_the_exact_sum_does),
        cmocka_unit_test(extremes_order_zeros_and_pass_nan_on),
        cmocka_unit_test(cancellation_leaves_no_error),
        cmocka_unit_test(equal_values_sum_to_their_product),
        cmocka_unit_test(limbs_hold_more_values_than_any_run_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
