/* Interiors are computed before halos arrive. */
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/api/harness.h"
#include "tests/api/stages.h"

enum { PATIENCE = 20000 }; /* in milliseconds, for what should happen at once */

static const char drift[] = "param offset = 0.125\n"
                            "scalar gain = 0.5\n"
                            "grid 64, 3072\n"
                            "periodic i, j\n"
                            "field a, b\n"
                            "init { a = (7 * i + 11 * j * j) % 17 }\n"
                            "step { lopsided(a, b); swap a, b }\n";

static atomic_int points_done;
static atomic_bool released;

static int count_points(const sundog_block *block)
{
    while (rank == 1 && !released)
        pause_for(1);
    points_done += (block->end[0] - block->begin[0]) * (block->end[1] - block->begin[1]);
    return 0;
}

static void the_interior_does_not_wait(void)
{
    if (skipped_if(rank_count != 2, "it is for two ranks"))
        return;

    /* So small a step would otherwise go in order, with no interior. */
    setenv("SUNDOG_OVERLAP", "always", 1);
    sundog_stage stage = stage_with(&(behaviour_t){LOPSIDED, count_points});
    model_t model = model_create(drift, &stage, 1, (sundog_run_options){.blocks = {1, 1}});
    unsetenv("SUNDOG_OVERLAP");

    /* Rank 1 is held in the first step, so the halos of the second cannot reach rank 0. */
    SUCCEEDS(sundog_run_advance(model.run, 4));
    if (rank == 0) {
        for (int waited = 0; points_done <= 64 * 1536 && waited < PATIENCE; waited++)
            pause_for(1);
        int interior = points_done - 64 * 1536;
        CHECK(interior >= 64 * 1532 && interior <= 64 * 1533);
    }
    SUCCEEDS(sundog_context_agree(context, SUNDOG_OK));
    released = true;
    SUCCEEDS(sundog_run_wait(model.run));
    CHECK(points_done == 4 * 64 * 1536);

    stage = stage_plain(LOPSIDED);
    model_t expected = model_create(drift, &stage, 1, (sundog_run_options){.reference = true});
    SUCCEEDS(sundog_run_advance(expected.run, 4));
    models_check_same(expected, model);
    model_destroy(model);
    model_destroy(expected);
}

static void wrong_switches_are_refused(void)
{
    const char *const cases[][2] = {
        {"SUNDOG_OVERLAP", "SUNDOG_OVERLAP takes auto, always or never, not 'yes'"},
        {"SUNDOG_RECEIVE", "SUNDOG_RECEIVE takes auto, direct or pinned, not 'yes'"},
        {"SUNDOG_COPY", "SUNDOG_COPY takes auto, direct or packed, not 'yes'"},
        {"SUNDOG_SLICE", "SUNDOG_SLICE takes auto, always or never, not 'yes'"},
        {"SUNDOG_BALANCE", "SUNDOG_BALANCE takes on or off, not 'yes'"}};
    sundog_program *program = program_from("grid 4, 4\nfield a", NULL, 0);
    for (int n = 0; n < COUNT(cases); n++) {
        sundog_run *run;
        if (rank == rank_count - 1)
            setenv(cases[n][0], "yes", 1);
        IS_WRONG(sundog_run_create(context, program, NULL, &run), cases[n][1]);
        unsetenv(cases[n][0]);
    }
    sundog_program_destroy(program);
}

int main(void)
{
    const test_t tests[] = {TEST(the_interior_does_not_wait), TEST(wrong_switches_are_refused)};
    return harness_run(tests, COUNT(tests));
}
