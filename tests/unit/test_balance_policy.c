/* Uneven loads are levelled, and level ones are left alone. */
#include <math.h>

#include "runtime/tasks/balance_policy.h"
#include "tests/unit/planning.h"

enum { BLOCKS = 64, WORKERS = 16 };

static void start_in_order(int *homes, int blocks, int workers)
{
    for (int block = 0; block < blocks; block++)
        homes[block] = block * workers / blocks;
}

static double longest(const double *loads, const int *homes, int blocks)
{
    double totals[WORKERS] = {0}, most = 0;
    for (int block = 0; block < blocks; block++) {
        assert_in_range(homes[block], 0, WORKERS - 1);
        most = fmax(most, totals[homes[block]] += loads[block]);
    }
    return most;
}

static void measure(const double *loads, double *measured, uint64_t *seed)
{
    for (int block = 0; block < BLOCKS; block++)
        measured[block] = loads[block] * random_between(seed, 92, 108) / 100;
}

static void costly_blocks_spread_and_then_stay(void **state)
{
    (void)state;
    for (uint64_t first = 0; first + 16 <= BLOCKS; first++) {
        uint64_t seed = first;
        double loads[BLOCKS], measured[BLOCKS];
        int homes[BLOCKS];
        start_in_order(homes, BLOCKS, WORKERS);
        for (unsigned block = 0; block < BLOCKS; block++)
            loads[block] = block >= first && block < first + 16 ? 3 : 1;
        assert_int_equal(longest(loads, homes, BLOCKS), 12);
        measure(loads, measured, &seed);
        assert_in_range(balance_policy_assign(measured, homes, BLOCKS, WORKERS), 8, 20);
        assert_int_equal(longest(loads, homes, BLOCKS), 6);
        for (int look = 0; look < 20; look++) {
            measure(loads, measured, &seed);
            assert_int_equal(balance_policy_assign(measured, homes, BLOCKS, WORKERS), 0);
        }
    }
}

static void a_move_is_always_a_gain(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int n = 0; n < 2000; n++) {
        int blocks = random_between(&seed, 1, BLOCKS), workers = random_between(&seed, 1, WORKERS);
        double loads[BLOCKS], largest = 0, sum = 0;
        int homes[BLOCKS], before[BLOCKS];
        for (int block = 0; block < blocks; block++) {
            loads[block] = random_between(&seed, 0, random_between(&seed, 0, 50));
            largest = fmax(largest, loads[block]);
            sum += loads[block];
        }
        start_in_order(homes, blocks, workers);
        start_in_order(before, blocks, workers);
        if (balance_policy_assign(loads, homes, blocks, workers))
            assert_true(longest(loads, homes, blocks) < longest(loads, before, blocks));
        else
            assert_memory_equal(homes, before, sizeof(int) * (size_t)blocks);
        assert_true(longest(loads, homes, blocks) <= 1.1 * (sum / workers + largest));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(costly_blocks_spread_and_then_stay),
                                       cmocka_unit_test(a_move_is_always_a_gain)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
