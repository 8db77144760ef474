/* Hand-written stages in a hybrid run, where half of the blocks are on a device. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/harness.h"
#include "tests/api/stages.h"

enum { STEPS = 3, BLOCKS = 4, CALLS = STEPS * BLOCKS };

static const char text[] = "param offset = 0.125, gain = 0.5\n"
                           "periodic i, j\n"
                           "field a, b, c\n"
                           "init { a = (7 * i + 11 * j * j) % 17 }\n"
                           "step { lopsided(a, b); c = b[j-1] + a / 3; swap a, c }\n";

static const sundog_run_options four_blocks = {.blocks = {2, 2}};
static atomic_int on_cores, on_device;

static int count_call(const sundog_block *block)
{
    ++*(block->stream ? &on_device : &on_cores);
    return 0;
}

static behaviour_t counted = {.formula = LOPSIDED, .before = count_call};

static void check_run(const char *grid, sundog_stage stage, const char *warning)
{
    char calling[1000], declared[2000];
    snprintf(calling, sizeof(calling), "grid %s\n%s", grid, text);
    snprintf(declared, sizeof(declared), "%s\n%s", stage_text(LOPSIDED), calling);
    model_t expected = model_create(declared, NULL, 0, (sundog_run_options){.reference = true});
    on_cores = on_device = 0;
    model_t found = model_create(calling, &stage, 1, four_blocks);
    SUCCEEDS(sundog_run_advance(expected.run, STEPS));
    SUCCEEDS(sundog_run_advance(found.run, STEPS));
    models_check_same(expected, found);
    CHECK(strstr(sundog_run_warnings(found.run), warning));
    model_destroy(expected);
    model_destroy(found);
}

static void check_calls(sundog_stage stage, int expected_on_cores, const char *warning)
{
    check_run("13, 16", stage, warning);
    CHECK(on_cores == expected_on_cores && on_device == CALLS - expected_on_cores);
}

static void each_block_has_its_own_function(void)
{
    check_calls(stage_with(&counted), CALLS / 2, "");
}

static void a_block_visits_the_only_function(void)
{
    sundog_stage stage = stage_with(&counted);
    stage.cpu = NULL;
    check_calls(stage, 0, "");
    stage = stage_with(&counted);
    stage.cuda = stage.opencl = NULL;
    check_calls(stage, CALLS, "");
}

static void no_function_is_called_to_time_it(void)
{
    unsetenv("SUNDOG_CPU_SHARE");
    check_calls(stage_with(&counted), 0, "hand-written stages are not timed");
}

/* The device has room for one block, so the others displace it in turn. */
static void blocks_visit_a_full_device(void)
{
    sundog_stage stage = stage_with(&counted);
    stage.cpu = NULL;
    check_run("320, 320", stage, "its cores take 3 of its 4 blocks");
    CHECK(on_device == CALLS);
}

int main(void)
{
    const test_t tests[] = {
        TEST(each_block_has_its_own_function), TEST(a_block_visits_the_only_function),
        TEST(no_function_is_called_to_time_it), TEST(blocks_visit_a_full_device)};
    setenv("SUNDOG_TEST_DEVICE", "hybrid", 1);
    setenv("SUNDOG_CPU_SHARE", "0.5", 1);
    setenv("STARPU_LIMIT_OPENCL_MEM", "1", 1);
    setenv("STARPU_LIMIT_CUDA_MEM", "1", 1);
    return harness_run(tests, COUNT(tests));
}
