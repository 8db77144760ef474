/* Whatever the host does between steps, derived fields and time blocks do not show. */
#include <stdlib.h>
#include <string.h>

#include "tests/api/harness.h"

/* The reference, and the run that is held to it. */
typedef struct pair {
    model_t models[2];
} pair_t;

/* The plan must hold `word`, or the test would not reach what it is for. */
static pair_t pair_create(const char *text, int steps_per_pass, const char *word)
{
    pair_t pair = {
        {model_create(text, NULL, 0, (sundog_run_options){.reference = true}),
         model_create(text, NULL, 0, (sundog_run_options){.steps_per_pass = steps_per_pass})}};
    char *plan;
    SUCCEEDS(sundog_program_plan(pair.models[0].program,
                                 &(sundog_plan_options){.steps_per_pass = steps_per_pass}, &plan));
    CHECK(strstr(plan, word));
    free(plan);
    return pair;
}

static void pair_advance(const pair_t *pair, int steps)
{
    for (int n = 0; n < 2; n++)
        SUCCEEDS(sundog_run_advance(pair->models[n].run, steps));
    CHECK(model_report(pair->models[0]) == model_report(pair->models[1]));
    models_check_same(pair->models[0], pair->models[1]);
}

static void pair_set_point(const pair_t *pair, const char *field, int i, int j, double value)
{
    for (int n = 0; n < 2; n++)
        SUCCEEDS(sundog_run_set_field(pair->models[n].run, field, (int[]){i, j, 0},
                                      (int[]){i + 1, j + 1, 1}, &value));
}

static void pair_destroy(const pair_t *pair)
{
    model_destroy(pair->models[0]);
    model_destroy(pair->models[1]);
}

static void derived_fields_follow_their_inputs(void)
{
    static const char text[] =
        "grid 13, 9\n"
        "periodic i\n"
        "field h, depth, slope[i]\n"
        "boundary h, depth: mirror\n"
        "init { h = i - j; depth = depth + 1 + i * j; slope = i }\n"
        "step {\n"
        "    let speed = 1 / sqrt(1 + sqrt(depth + depth[j+1]) / (2 + depth[i-1]))\n"
        "    h = 0.3 * (speed[i+1] * h[i+1] + speed * h[j-1]) + h / (2 + sqrt(slope[i-1]))\n"
        "}\n"
        "report total = sum(h)\n";
    pair_t pair = pair_create(text, 2, "prepared2");
    pair_set_point(&pair, "depth", 3, 3, 0.5);
    pair_advance(&pair, 0);
    for (int round = 0; round < 12; round++) {
        const char *const fields[] = {"depth", "slope", "h"};
        pair_set_point(&pair, fields[round % 3], 6 * round % 13, round % 3 == 1 ? 0 : 4 * round % 9,
                       0.25 + round);
        if (round % 2)
            pair_advance(&pair, 0);
        pair_advance(&pair, 1 + round % 4);
    }
    pair_destroy(&pair);
}

/* The guard of the open sea is long enough to be kept in a field, which must follow the mask. */
static void guards_follow_their_masks(void)
{
    static const char text[] =
        "grid 70, 40\n"
        "field h, next\n"
        "field sea: i32\n"
        "boundary h, next, sea: clamp\n"
        "init { h = i * j % 7; sea = 5 + j }\n"
        "step {\n"
        "    let east = sea[i+1] > 0 && sea[i+1, j+1] > 0 ? h[i+1] : 0\n"
        "    let west = sea[i-1] > 0 && sea[i-1, j-1] > 0 ? h[i-1] : 1\n"
        "    let north = sea[j+1] > 0 && sea[i-1, j+1] > 0 ? h[j+1] : 2\n"
        "    let south = sea[j-1] > 0 && sea[i+1, j-1] > 0 ? h[j-1] : 3\n"
        "    on i[1:-1], j[1:-1] { next = (east + west + north + south) / 4 }\n"
        "    swap h, next\n"
        "}\n"
        "report total = sum(h)\n";
    pair_t pair = pair_create(text, 1, "usual1");
    pair_advance(&pair, 2);
    for (int round = 0; round < 8; round++) {
        pair_set_point(&pair, "sea", 9 + 15 * (round % 4), 5 + 11 * (round % 4), round >= 4);
        pair_advance(&pair, 1 + round % 2);
    }
    pair_destroy(&pair);
}

/* A time block leaves out the stores of `flux` and `next`, which the following step overwrites. */
static void time_blocks_end_where_the_host_looks(void)
{
    static const char text[] = "grid 13, 9\n"
                               "periodic j\n"
                               "scalar gain = 0.2\n"
                               "field h, next, flux\n"
                               "boundary h, next: clamp\n"
                               "init { h = i * j % 5 }\n"
                               "step {\n"
                               "    flux = gain * (h[i+1] - h)\n"
                               "    on i[1:] { next = h[j+1] + flux - flux[i-1] + step_number }\n"
                               "    swap h, next\n"
                               "}\n"
                               "report total = sum(flux + next) + step_number\n";
    pair_t pair = pair_create(text, 3, "3 steps");
    const int pieces[] = {3, 4, 1, 7, 2, 6, 0, 5, 13, 4};
    for (int n = 0; n < COUNT(pieces); n++) {
        pair_advance(&pair, pieces[n]);
        pair_set_point(&pair, n % 2 ? "h" : "next", n % 3 * 6, n % 9, -n);
        for (int model = 0; model < 2; model++)
            SUCCEEDS(sundog_run_set_scalar(pair.models[model].run, "gain", 0.1 + 0.01 * n));
    }
    pair_destroy(&pair);
}

static void steps_per_pass_are_checked(void)
{
    sundog_program *program = program_from("grid 4, 4\nfield h\nstep { h = h + 1 }", NULL, 0);
    for (int steps = -1; steps <= 9; steps += 10) {
        sundog_run *run;
        char *plan;
        IS_WRONG(sundog_run_create(context, program, &(sundog_run_options){.steps_per_pass = steps},
                                   &run),
                 "steps per pass");
        IS_WRONG(
            sundog_program_plan(program, &(sundog_plan_options){.steps_per_pass = steps}, &plan),
            "steps per pass");
    }
    sundog_program_destroy(program);
}

static void fast_math_stays_in_its_run(void)
{
    static const char text[] = "grid 8, 8\n"
                               "field h: f32\n"
                               "init { h = 2^-120 }\n"
                               "step { h = h * 2^-10 }\n"
                               "report least = minval(h)\n";
    model_t fast = model_create(text, NULL, 0, (sundog_run_options){.fast_math = true});
    model_t exact = model_create(text, NULL, 0, (sundog_run_options){0});
    SUCCEEDS(sundog_run_advance(fast.run, 1));
    SUCCEEDS(sundog_run_wait(fast.run));
    SUCCEEDS(sundog_run_advance(exact.run, 1));
    CHECK(model_report(exact) == 0x1p-130);
    model_destroy(fast);
    model_destroy(exact);
}

int main(void)
{
    const test_t tests[] = {TEST(derived_fields_follow_their_inputs),
                            TEST(guards_follow_their_masks),
                            TEST(time_blocks_end_where_the_host_looks),
                            TEST(steps_per_pass_are_checked), TEST(fast_math_stays_in_its_run)};
    return harness_run(tests, COUNT(tests));
}
