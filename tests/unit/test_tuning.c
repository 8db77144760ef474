/* The decisions of autotuning, for made-up times. */
#include <math.h>
#include <stdlib.h>

#include "runtime/tasks/tuning/account.h"
#include "runtime/tasks/tuning/policy.h"
#include "tests/unit/planning.h"

static samples_t thrice(double seconds)
{
    return (samples_t){{seconds, seconds, seconds}};
}

/* A machine on which `fastest` is so, and each step away from it costs a tenth. */
static double made_up_time(plan_choice_t choice, int models_depth, plan_choice_t fastest)
{
    int depth = choice.steps_per_pass ? choice.steps_per_pass : max_int(models_depth, 1);
    return pow(1.1, abs(choice.fusion - fastest.fusion) + abs(depth - fastest.steps_per_pass));
}

static plan_choice_t climb(int models_depth, bool is_given, plan_choice_t fastest, int *rounds)
{
    plan_search_t search = {0};
    plan_choice_t next;
    int depth = models_depth;
    for (*rounds = 0; search_next(&search, depth, is_given, &next); ++*rounds) {
        assert_in_range(next.steps_per_pass, 0, MOST_STEPS_PER_PASS);
        if (!challenger_wins(thrice(made_up_time(search.best, models_depth, fastest)),
                             thrice(made_up_time(next, models_depth, fastest))))
            continue;
        search.best = next;
        depth =
            !next.steps_per_pass ? models_depth : next.steps_per_pass * (next.steps_per_pass > 1);
    }
    return search.best;
}

static void the_search_finds_the_fastest_from_any_start(void **state)
{
    (void)state;
    for (int start = 0; start <= MOST_STEPS_PER_PASS; start++) {
        for (int depth = 1; depth <= MOST_STEPS_PER_PASS; depth++) {
            for (int fusion = -MOST_FUSION; fusion <= MOST_FUSION; fusion++) {
                plan_choice_t fastest = {fusion, depth};
                int rounds;
                plan_choice_t found = climb(start, false, fastest, &rounds);
                assert_true(made_up_time(found, start, fastest) == 1);
            }
        }
    }
}

static void a_good_model_needs_few_rounds(void **state)
{
    (void)state;
    int rounds;
    plan_choice_t found = climb(4, false, (plan_choice_t){0, 4}, &rounds);
    assert_true(!found.fusion && !found.steps_per_pass);
    assert_int_equal(rounds, 2 * MOST_FUSION + 4);
    climb(0, false, (plan_choice_t){0, 1}, &rounds);
    assert_int_equal(rounds, 2 * MOST_FUSION + 1);
}

static void a_depth_that_is_given_stays(void **state)
{
    (void)state;
    int rounds;
    plan_choice_t found = climb(2, true, (plan_choice_t){-1, 8}, &rounds);
    assert_true(found.fusion == -1 && !found.steps_per_pass);
}

static void noise_does_not_displace_the_champion(void **state)
{
    (void)state;
    assert_false(challenger_wins(thrice(1), thrice(0.98)));
    assert_false(challenger_wins((samples_t){{3, 1, 2}}, thrice(1)));
    assert_false(challenger_wins(thrice(1), (samples_t){{1, 0.1, 1}}));
    assert_true(challenger_wins(thrice(1), (samples_t){{5, 0.9, 0.9}}));
}

static void tuning_gets_a_few_percent_of_the_run(void **state)
{
    (void)state;
    account_t account = {0};
    moment_t now = {100, 1000};
    assert_true(account_allowance(&account, now, 1000) < 0);
    account_note_pace(&account, now);
    assert_float_equal(account_allowance(&account, now, 1000), 4, 1e-6);

    /* A second of planning, and then 250 steps that take two seconds too long. */
    account_charge(&account, 1);
    account_open(&account, (moment_t){101, 1000});
    now = (moment_t){128, 1250};
    account_note_pace(&account, now);
    assert_float_equal(account_allowance(&account, now, 1250), 5 - 3, 1e-6);
    account_close(&account, now);

    /* A run that has slowed down by itself is not charged for that. */
    now = (moment_t){228, 1500};
    account_note_pace(&account, now);
    assert_float_equal(account.pace, 0.4, 1e-6);
    assert_float_equal(account_allowance(&account, now, 1500), 9 - 3, 1e-6);
}

static void steps_that_are_asked_for_count_within_reason(void **state)
{
    (void)state;
    account_t account = {0};
    moment_t now = {1, 100};
    account_note_pace(&account, now);
    assert_float_equal(account_allowance(&account, now, 300), 0.12, 1e-6);
    assert_float_equal(account_allowance(&account, now, 1000000), 0.32, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_finds_the_fastest_from_any_start),
        cmocka_unit_test(a_good_model_needs_few_rounds),
        cmocka_unit_test(a_depth_that_is_given_stays),
        cmocka_unit_test(noise_does_not_displace_the_champion),
        cmocka_unit_test(tuning_gets_a_few_percent_of_the_run),
        cmocka_unit_test(steps_that_are_asked_for_count_within_reason)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
