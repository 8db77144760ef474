/* A failure on one rank reaches all of them, with its message, and leaves the context usable. */
#include <math.h>
#include <stdio.h>

#include "tests/api/harness.h"
#include "tests/api/stages.h"

#define PRELUDE "scalar gain\ngrid 12, 10\nperiodic i, j\nfield a, b\nreport total = sum(a)\n"

static const char counting[] =
    PRELUDE "step { gain = step_number; scale(a, b); a = b[i-1] + b[j+1] + 1 }";

static const sundog_run_options tasks = {0}, reference = {.reference = true};

static int fail_on_last_rank(const sundog_block *block)
{
    return rank == rank_count - 1 && block->scalars[0] >= 3 ? 42 : 0;
}

static void check_stage_failure(const char *text, sundog_run_options options, int64_t steps)
{
    sundog_stage stage = stage_with(&(behaviour_t){SCALE, fail_on_last_rank});
    model_t model = model_create(text, &stage, 1, options);
    sundog_status status = sundog_run_advance(model.run, steps);
    FAILS(status ? status : sundog_run_wait(model.run), "'scale' failed with status 42");

    double value;
    FAILS(sundog_run_advance(model.run, 1), "status 42");
    FAILS(sundog_run_reports(model.run, &value), "status 42");
    FAILS(sundog_run_get_scalar(model.run, "gain", &value), "status 42");
    model_destroy(model);
}

static void stage_fails_on_one_rank(void)
{
    check_stage_failure(counting, tasks, 5);
    check_stage_failure(counting, reference, 5);
}

static void failure_cuts_a_long_run_short(void)
{
    check_stage_failure(counting, tasks, INT64_C(1) << 50);
    check_stage_failure(counting, reference, INT64_C(1) << 50);
}

static void failure_ends_an_endless_loop(void)
{
    const char *text =
        PRELUDE "step { while sum(a) == 0 { gain = gain + 1; scale(a, b); a = b[i-1] } }";
    check_stage_failure(text, tasks, 1);
}

/* The host's NaN passes through the stage, but the overflow does not. */
static void infinity_from_a_hand_written_stage(void)
{
    const char *text = PRELUDE "step { gain = 1e100^step_number; on j[2:] { scale(a, b) } }";
    sundog_stage stage = stage_plain(SCALE);
    model_t model;
    SUCCEEDS(sundog_program_create(&model.program));
    SUCCEEDS(sundog_program_add_stage(model.program, &stage));
    SUCCEEDS(sundog_program_stop_at_nan(model.program));
    SUCCEEDS(sundog_program_load_text(model.program, "text", text));
    IS_WRONG(sundog_program_stop_at_nan(model.program), "loaded");
    SUCCEEDS(sundog_run_create(context, model.program, NULL, &model.run));
    SUCCEEDS(sundog_run_set_field(model.run, "a", (int[]){8, 7, 0}, (int[]){10, 8, 1},
                                  (double[]){NAN, 1e200}));
    FAILS(sundog_run_advance(model.run, INT64_C(1) << 50),
          "in step 2, 'scale' stores an infinity in 'b' at i = 9, j = 7");
    model_destroy(model);
}

static void check_refused(sundog_program *program, sundog_run_options options,
                          sundog_status expected, const char *words)
{
    sundog_run *run;
    harness_expect(__FILE__, __LINE__, sundog_run_create(context, program, &options, &run),
                   expected, words);
    CHECK(!run);
    sundog_program_destroy(program);
}

static void cuda_function_on_a_cpu(void)
{
    if (skipped_if(device != SUNDOG_DEVICE_CPU, "the device is not a CPU"))
        return;
    sundog_stage stage = stage_plain(SCALE);
    stage.cuda = stage.cpu;
    stage.cpu = NULL;
    check_refused(program_from(counting, &stage, 1), tasks, SUNDOG_ERROR,
                  "'scale' has no CPU function");
}

static void ranks_that_differ(void)
{
    if (skipped_if(rank_count == 1, "there is one rank"))
        return;
    bool odd_one = rank == rank_count - 1;
    const char *text = odd_one ? PRELUDE "step { a = 1 }" : PRELUDE "step { a = 2 }";
    check_refused(program_from(text, NULL, 0), tasks, SUNDOG_WRONG_CALL, "different programs");

    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    SUCCEEDS(sundog_program_set(program, "gain", odd_one));
    SUCCEEDS(sundog_program_load_text(program, "model", PRELUDE));
    check_refused(program, tasks, SUNDOG_WRONG_CALL, "different programs");

    sundog_stage stage = stage_plain(SCALE);
    stage.accesses = (sundog_access[]){{.field = "a", .mode = SUNDOG_READ, .after = {odd_one}},
                                       {.field = "b", .mode = SUNDOG_WRITE}};
    check_refused(program_from(counting, &stage, 1), tasks, SUNDOG_WRONG_CALL,
                  "different programs");

    check_refused(program_from(PRELUDE, NULL, 0), (sundog_run_options){.blocks = {1 + odd_one, 1}},
                  SUNDOG_WRONG_CALL, "different options");
}

static void agreement_spreads_a_message(void)
{
    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    const char *text = rank == rank_count - 1 ? PRELUDE "step { a = nonesuch }" : PRELUDE;
    FAILS(sundog_context_agree(context, sundog_program_load_text(program, "model", text)),
          "model:6:12: error:");
    sundog_program_destroy(program);
}

static void run_too_large_for_memory(void)
{
    const char *text = "grid 1000000, 1000000, 100\nfield a\nstep { a = a + 1 }";
    check_refused(program_from(text, NULL, 0), tasks, SUNDOG_ERROR, "memory");
    check_refused(program_from(text, NULL, 0), reference, SUNDOG_ERROR, "memory");
}

static void context_still_works(void)
{
    sundog_stage stage = stage_plain(SCALE);
    model_t model = model_create(counting, &stage, 1, tasks);
    SUCCEEDS(sundog_run_advance(model.run, 2));
    CHECK(model_report(model) == 12 * 10 * 5);
    model_destroy(model);
}

/* The host model can still look at a state that has gained NaNs, and mend it. */
static void state_gains_a_nan(void)
{
    model_t model = model_create(
        PRELUDE "field c\ninit { c = i == 3 ? 0 / 0 : 0 }\nstep { a = a + 1; b = b + a + c }", NULL,
        0, tasks);
    SUCCEEDS(sundog_run_advance(model.run, 3));
    SUCCEEDS(sundog_run_check_state(model.run));

    const int begin[] = {11, 9, 0}, end[] = {12, 10, 1};
    double value = NAN;
    SUCCEEDS(sundog_run_set_field(model.run, "a", begin, end, &value));
    FAILS(sundog_run_save(model.run, "unused.nc"), "field 'a', at 1 of its 120 points");
    FAILS(sundog_run_reports(model.run, &value), "field 'a'");
    SUCCEEDS(sundog_run_get_field(model.run, "a", begin, end, &value));
    CHECK(isnan(value));
    SUCCEEDS(sundog_run_set_field(model.run, "a", begin, end, &(double){3}));
    SUCCEEDS(sundog_run_check_state(model.run));

    SUCCEEDS(sundog_run_set_field(model.run, "c", begin, end, &value));
    FAILS(sundog_run_check_state(model.run), "field 'c', at 1 of");
    SUCCEEDS(sundog_run_advance(model.run, 100));
    FAILS(sundog_run_wait(model.run), "field 'b', at 1 of");
    model_destroy(model);
}

static void restored_run_gains_a_nan(void)
{
    char path[64];
    snprintf(path, sizeof(path), "restored-on-%d.nc", rank_count);
    model_t model = model_create(PRELUDE "step { a = a + 1 }", NULL, 0, tasks);
    SUCCEEDS(sundog_run_advance(model.run, 2));
    SUCCEEDS(sundog_run_save(model.run, path));
    SUCCEEDS(sundog_run_restore(model.run, path));
    SUCCEEDS(
        sundog_run_set_field(model.run, "a", (int[]){0, 0, 0}, (int[]){1, 1, 1}, &(double){NAN}));
    FAILS(sundog_run_save(model.run, path), "field 'a', at 1 of its 120 points");
    model_destroy(model);
    CHECK(rank > 0 || remove(path) == 0);
}

/* A host model that ends with an acquire has no later check. */
static void small_run_is_checked_at_each_acquire(void)
{
    if (skipped_if(rank_count > 1, "it wraps a whole field"))
        return;
    double a[10][12] = {0};
    const sundog_host_array array = {.field = "a", .data = a};
    model_t model = model_create(PRELUDE "step { a = a + 1 / (step_number - 30) }", NULL, 0,
                                 (sundog_run_options){.arrays = &array, .array_count = 1});
    for (int step = 1; step <= 30; step++) {
        SUCCEEDS(sundog_run_release(model.run, NULL));
        SUCCEEDS(sundog_run_advance(model.run, 1));
        sundog_status status = sundog_run_acquire(model.run, NULL, SUNDOG_READ_WRITE);
        if (step < 30)
            SUCCEEDS(status);
        else
            FAILS(status, "by step 30");
    }
    model_destroy(model);
}

static void program_ends_its_run(void)
{
    model_t model =
        model_create(PRELUDE "step { a = a + 1; if sum(a) >= 600 { stop } }", NULL, 0, tasks);
    CHECK(sundog_program_can_stop(model.program));
    SUCCEEDS(sundog_run_advance(model.run, 4));
    CHECK(!sundog_run_has_stopped(model.run));
    SUCCEEDS(sundog_run_advance(model.run, SUNDOG_UNTIL_STOP));
    SUCCEEDS(sundog_run_advance(model.run, 1));
    CHECK(sundog_run_has_stopped(model.run) && model_report(model) == 600);
    CHECK(sundog_run_progress(model.run) == 5);
    model_destroy(model);

    model = model_create(PRELUDE "step { a = a + 1; require sum(a) < 600, \"too much\" }", NULL, 0,
                         tasks);
    IS_WRONG(sundog_run_advance(model.run, SUNDOG_UNTIL_STOP), "cannot advance");
    SUCCEEDS(sundog_run_advance(model.run, 9));
    FAILS(sundog_run_save(model.run, "unused.nc"), "too much (in step 5");
    model_destroy(model);
}

int main(void)
{
    const test_t tests[] = {TEST(stage_fails_on_one_rank),
                            TEST(failure_cuts_a_long_run_short),
                            TEST(failure_ends_an_endless_loop),
                            TEST(infinity_from_a_hand_written_stage),
                            TEST(cuda_function_on_a_cpu),
                            TEST(ranks_that_differ),
                            TEST(agreement_spreads_a_message),
                            TEST(run_too_large_for_memory),
                            TEST(state_gains_a_nan),
                            TEST(restored_run_gains_a_nan),
                            TEST(small_run_is_checked_at_each_acquire),
                            TEST(program_ends_its_run),
                            TEST(context_still_works)};
    return harness_run(tests, COUNT(tests));
}
