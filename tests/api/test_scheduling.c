/* Only reads and writes order the tasks, and the host runs ahead of them by a bounded amount. */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>

#include "tests/api/harness.h"
#include "tests/api/stages.h"

enum { PATIENCE = 20000 }; /* in milliseconds, for what should happen at once */

static const sundog_run_options one_block = {.blocks = {1, 1}};

/* The stage's scalar tells it the step. */
static const char drift[] = "param offset = 0.125\n"
                            "scalar gain\n"
                            "grid 24, 18\n"
                            "periodic i, j\n"
                            "field a, b\n"
                            "init { a = (7 * i + 11 * j * j) % 17 }\n"
                            "step { gain = step_number; lopsided(a, b); a = b[i+1, j-1] % 10 }\n";

static atomic_int counter;

static bool counter_reaches(int wanted)
{
    for (int waited = 0; counter < wanted && waited < PATIENCE; waited++)
        pause_for(1);
    return counter >= wanted;
}

static int count_call(const sundog_block *block)
{
    (void)block;
    counter++;
    return 0;
}

static int meet_another(const sundog_block *block)
{
    count_call(block);
    return !counter_reaches(2);
}

static int wait_for_host(const sundog_block *block)
{
    (void)block;
    return !counter_reaches(1);
}

static void run_scale(const char *text, sundog_stage_function before, sundog_run_options options)
{
    options.allow = SUNDOG_ALLOW_UNCHECKED_STAGES; /* the check's own calls would be counted */
    sundog_stage stage = stage_with(&(behaviour_t){SCALE, before});
    model_t model = model_create(text, &stage, 1, options);
    counter = 0;
    SUCCEEDS(sundog_run_advance(model.run, 1));
    SUCCEEDS(sundog_run_wait(model.run));
    model_destroy(model);
}

static void independent_stages_run_together(void)
{
    /* By default there is a block for each worker. */
    run_scale("grid 512, 512\nscalar gain\nfield a, b\nstep { scale }", count_call,
              (sundog_run_options){0});
    sundog_status alone = counter < 2 ? SUNDOG_ERROR : SUNDOG_OK;
    if (skipped_if(sundog_context_agree(context, alone), "a rank has only one worker"))
        return;
    run_scale("grid 8, 8\nscalar gain\nfield a, b, c\nstep { scale(a, b); scale(a, c) }",
              meet_another, one_block);
    CHECK(counter == 2);
}

static model_t drift_in_interpreter(int steps)
{
    sundog_stage stage = stage_plain(LOPSIDED);
    model_t model = model_create(drift, &stage, 1, (sundog_run_options){.reference = true});
    SUCCEEDS(sundog_run_advance(model.run, steps));
    return model;
}

static void advance_returns_before_the_work(void)
{
    sundog_stage stage = stage_with(&(behaviour_t){LOPSIDED, wait_for_host});
    model_t model = model_create(drift, &stage, 1, one_block), expected = drift_in_interpreter(4);
    counter = 0;
    SUCCEEDS(sundog_run_advance(model.run, 3));
    SUCCEEDS(sundog_run_advance(model.run, 1));
    CHECK(sundog_run_progress(model.run) < 4);
    counter = 1;
    models_check_same(expected, model);
    model_destroy(model);
    model_destroy(expected);
}

/* The ranks take turns at being late, so each finds its neighbours both ahead and behind. */
static int lag(const sundog_block *block)
{
    if ((int)block->scalars[0] / 3 % rank_count == rank)
        pause_for(5);
    return 0;
}

static void neighbours_a_step_ahead(void)
{
    sundog_stage stage = stage_with(&(behaviour_t){LOPSIDED, lag});
    model_t model = model_create(drift, &stage, 1, one_block), expected = drift_in_interpreter(30);
    SUCCEEDS(sundog_run_advance(model.run, 30));
    models_check_same(expected, model);
    model_destroy(model);
    model_destroy(expected);
}

static int stall_once(const sundog_block *block)
{
    (void)block;
    if (counter++ == 0)
        pause_for(500);
    return 0;
}

/* In kB. The stall lets the host get as far ahead as it is allowed to. */
static long peak_memory_after(model_t model, int steps)
{
    counter = 0;
    SUCCEEDS(sundog_run_advance(model.run, steps));
    SUCCEEDS(sundog_run_wait(model.run));
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void memory_is_bounded(void)
{
    if (skipped_if(rank_count > 2, "it is for one or two ranks"))
        return;
    sundog_stage stage = stage_with(&(behaviour_t){LOPSIDED, stall_once});
    model_t model = model_create(drift, &stage, 1, one_block);
    long early = peak_memory_after(model, 1000);
    long late = peak_memory_after(model, rank_count == 1 ? 20000 : 5000);
    fprintf(stderr, "    peak memory: %ld kB, and then %ld kB\n", early, late);
    CHECK(late - early < 8000);
    model_destroy(model);
}

int main(void)
{
    /* The test of memory comes first, since a peak that another had left would hide its own. */
    const test_t tests[] = {TEST(memory_is_bounded), TEST(independent_stages_run_together),
                            TEST(advance_returns_before_the_work), TEST(neighbours_a_step_ahead)};
    return harness_run(tests, COUNT(tests));
}
