/* Predicted times against sums that can be followed, and a rank's work in jobs of any size. */
#include <math.h>

#include "explain/time_model.h"
#include "tests/unit/planning.h"

#define FIVE_POINTS "b = a[i-1] + a[i+1] + a[j-1] + a[j+1]; swap a, b"

static const speeds_t SPEEDS = {.memory_bandwidth = 1e10, .link_bandwidth = 1e9, .latency = 1e-5};

static prediction_t predict(const char *domain, const char *step, int ranks, int steps_per_pass,
                            speeds_t speeds)
{
    planned_t planned = {.plan.target.steps_per_pass = steps_per_pass};
    arena_t *arena = &planned.plan.arena;
    planned_make(&planned,
                 arena_format(arena,
                              "grid %s\nperiodic i, j\nfield a, b\nscalar s = 0\nstep { %s }",
                              domain, step),
                 ranks, 1, 1);
    rank_classes_t classes = rank_classes_find(arena, &planned.plan);
    dry_run_t dry_run = dry_run_make(arena, &planned.plan);
    prediction_t prediction = time_model_predict(&classes, &dry_run, speeds);
    planned_free(&planned);
    return prediction;
}

static void assert_near(double got, double expected)
{
    if (!(fabs(got - expected) <= 1e-12 * expected))
        fail_msg("%.17g is not %.17g", got, expected);
}

/* Two ranks of 64 x 64 points. Each receives two rows, and copies two columns for itself. */
static void a_small_block_waits_for_its_messages(void **state)
{
    (void)state;
    for (int turns = 1; turns <= 7; turns += 6) {
        prediction_t step = predict(
            "64, 128", turns > 1 ? "repeat 7 { " FIVE_POINTS " }" : FIVE_POINTS, 2, 1, SPEEDS);
        assert_near(step.kernels, turns * 64 * 64 * 16 / 1e10);
        assert_near(step.copies, turns * 4 * (4 * 64 * 8) / 1e10);
        assert_near(step.waiting, turns * (1e-5 + 2 * 64 * 8 / 1e9));
        assert_near(step.hidden + step.reductions, 0);
    }
}

static void a_large_block_hides_them_behind_its_interior(void **state)
{
    (void)state;
    prediction_t step = predict("512, 1024", FIVE_POINTS, 2, 1, SPEEDS);
    assert_near(step.waiting, 0);
    assert_near(step.hidden, 1e-5 + 2 * 512 * 8 / 1e9);
    step = predict("512, 1024", FIVE_POINTS, 2, 1, (speeds_t){1e10, 1e9, 1});
    assert_near(step.hidden, 512 * 504 * 16 / 1e10);
    assert_near(step.waiting + step.hidden, 1 + 2 * 512 * 8 / 1e9);
}

static void a_time_block_is_shared_among_its_steps(void **state)
{
    (void)state;
    prediction_t single = predict("64, 128", FIVE_POINTS, 2, 1, SPEEDS);
    prediction_t time_block = predict("64, 128", FIVE_POINTS, 2, 4, SPEEDS);
    assert_true(time_block.kernels < single.kernels / 2 && time_block.waiting < single.waiting / 2);
}

static void the_slowest_rank_decides(void **state)
{
    (void)state;
    assert_near(predict("10, 1000", "on j[510:530] { b = a }", 10, 1, SPEEDS).kernel_bytes,
                10 * 20 * 16);
    assert_near(predict("10, 1001", "b = 2 * a", 10, 1, SPEEDS).kernel_bytes, 10 * 101 * 16);
}

static void reductions_climb_a_tree(void **state)
{
    (void)state;
    const int depths[][2] = {{1, 0}, {2, 1}, {9, 1}, {10, 2}, {73, 2}, {74, 3}, {10000, 5}};
    for (int n = 0; n < COUNT_OF(depths); n++)
        assert_near(predict("1000, 1000", "s = sum(a)", depths[n][0], 1, SPEEDS).reductions,
                    2 * depths[n][1] * 1e-5);
}

static void a_rank_has_the_same_messages_in_any_job(void **state)
{
    (void)state;
    for (int side = 4; side <= 1024; side *= 4) {
        planned_t planned = {.plan.target.steps_per_pass = 1};
        plan_t *plan = &planned.plan;
        planned_make(&planned,
                     arena_format(&plan->arena,
                                  "grid %d, %d\nperiodic i, j\nfield a, b\nstep { " FIVE_POINTS
                                  " }",
                                  400 * side, 100 * side),
                     side * side, 2, 2);
        const exchange_t exchange = {.requirements = plan->due[0]};
        message_list_t messages = exchange_of_rank(&plan->arena, plan, &exchange, side + 1);

        /* Each of four blocks receives four, and sends two to other ranks. */
        assert_int_equal(messages.count, 4 * (4 + 2));
        assert_null(plan->subdomains);
        planned_free(&planned);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_block_waits_for_its_messages),
        cmocka_unit_test(a_large_block_hides_them_behind_its_interior),
        cmocka_unit_test(a_time_block_is_shared_among_its_steps),
        cmocka_unit_test(the_slowest_rank_decides),
        cmocka_unit_test(reductions_climb_a_tree),
        cmocka_unit_test(a_rank_has_the_same_messages_in_any_job)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
