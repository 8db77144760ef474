/* The stage check names each way in which a stage can depart from its description, and lets sound
 * stages compute what they always do. */
#include <stdio.h>

#include "tests/api/harness.h"
#include "tests/api/stages.h"

typedef enum fault {
    READS_TOO_FAR,
    READS_FAR_AWAY,
    READS_TOO_FAR_AT_ONE_POINT,
    ONLY_COMPARES_WHAT_IS_TOO_FAR,
    READS_A_CORNER,
    READS_ANOTHER_LEVEL,
    READS_ITS_OUTPUT,
    WRITES_ITS_INPUT,
    WRITES_PAST_ITS_BLOCK,
    SKIPS_A_POINT,
    DEPENDS_ON_ITS_BLOCK,
    FAULT_COUNT
} fault_t;

static const char *const WORDS[FAULT_COUNT] = {
    [READS_TOO_FAR] = "the CPU function of the stage 'mine' reads a[i+2, j, k], further than",
    [READS_FAR_AWAY] = "reads a[i, j-9, k], further",
    [READS_TOO_FAR_AT_ONE_POINT] = "a[i-2, j, k], further than it declares, at i = 5, j = 3, k = 1",
    [ONLY_COMPARES_WHAT_IS_TOO_FAR] = "reads a[i, j+2, k], further",
    [READS_A_CORNER] = "reads a[i+1, j-1, k], though it declares no_corners",
    [READS_ANOTHER_LEVEL] = "reads a[i, j, k+1], further",
    [READS_ITS_OUTPUT] = "reads b[i, j, k], which it declares SUNDOG_WRITE",
    [WRITES_ITS_INPUT] = "writes a[i, j, k], which it declares SUNDOG_READ",
    [WRITES_PAST_ITS_BLOCK] = "writes b[i+1, j, k], outside its block",
    [SKIPS_A_POINT] =
        "leaves b[i, j, k] unwritten, though it declares SUNDOG_WRITE, at i = 5, j = 3",
    [DEPENDS_ON_ITS_BLOCK] = "and in a wider block"};

#define A(di, dj, dk) SUNDOG_AT(double, block->arrays[0], i + (di), j + (dj), k + (dk))
#define B(di) SUNDOG_AT(double, block->arrays[1], i + (di), j, k)

static void compute_point(const sundog_block *block, int i, int j, int k)
{
    bool chosen = i == 5 && j == 3 && k == 1;
    double sound = A(-1, 0, 0) + A(0, 1, 0);
    switch (*(const fault_t *)block->user_data) {
    case READS_TOO_FAR: B(0) = sound + A(2, 0, 0); break;
    case READS_FAR_AWAY: B(0) = sound + A(0, -9, 0); break;
    case READS_TOO_FAR_AT_ONE_POINT: B(0) = chosen ? A(-2, 0, 0) : sound; break;
    case ONLY_COMPARES_WHAT_IS_TOO_FAR: B(0) = A(0, 2, 0) > 1e6 ? 0 : sound; break;
    case READS_A_CORNER: B(0) = sound + A(1, -1, 0); break;
    case READS_ANOTHER_LEVEL: B(0) = sound + A(0, 0, 1); break;
    case READS_ITS_OUTPUT: B(0) = 2 * B(0) + sound; break;
    case WRITES_ITS_INPUT: A(0, 0, 0) = B(0) = 0.5; break;
    case WRITES_PAST_ITS_BLOCK: B(1) = B(0) = sound; break;
    case SKIPS_A_POINT: B(0) = chosen ? B(0) : sound; break;
    default: B(0) = sound + block->begin[0];
    }
}

static int faulty(const sundog_block *block)
{
    for (int k = block->begin[2]; k < block->end[2]; k++)
        for (int j = block->begin[1]; j < block->end[1]; j++)
            for (int i = block->begin[0]; i < block->end[0]; i++)
                compute_point(block, i, j, k);
    return 0;
}

static void fails_its_check(sundog_stage stage, const char *words)
{
    static const char text[] = "grid 18, 8, 2\nperiodic i, j\nscalar gain = 2\nfield a, b\n"
                               "init { a = i + j / 8 }\nstep { mine }\n";
    stage.name = "mine";
    model_t model = model_create(text, &stage, 1, (sundog_run_options){.check_stages = true});
    sundog_status status = sundog_run_advance(model.run, 1);
    FAILS(status ? status : sundog_run_wait(model.run), words);
    model_destroy(model);
}

static void each_fault_is_named(void)
{
    const sundog_access accesses[] = {
        {.field = "a", .mode = SUNDOG_READ, .before = {1, 1}, .after = {1, 1}, .no_corners = true},
        {.field = "b", .mode = SUNDOG_WRITE}};
    for (fault_t fault = 0; fault < FAULT_COUNT; fault++)
        fails_its_check(
            (sundog_stage){
                .accesses = accesses, .access_count = 2, .cpu = faulty, .user_data = &fault},
            WORDS[fault]);
}

static int triple(const sundog_block *block)
{
    for (int k = block->begin[2]; k < block->end[2]; k++)
        for (int j = block->begin[1]; j < block->end[1]; j++)
            for (int i = block->begin[0]; i < block->end[0]; i++)
                B(0) = 3 * A(0, 0, 0);
    return 0;
}

static void functions_that_disagree(void)
{
    if (skipped_if(device == SUNDOG_DEVICE_CPU, "it needs a GPU"))
        return;
    sundog_stage stage = stage_plain(SCALE);
    stage.cpu = triple;
    fails_its_check(stage, "'mine' gives b[i, j, k] = 2, and its CPU function 3, at i = 1, j = 0");
}

static void sound_stages_pass(void)
{
    static const char text[] =
        "grid 9, 7, 3\nperiodic i, j\nscalar gain = 0.5, offset = 0.25\n"
        "field a, b, plane[i, j], column[k]\nfield x, y : f32\nfield mask : i32\n"
        "init { a = i * j + k; x = a; mask = i; plane = j; column = k }\n"
        "step { lopsided(a, b); diagonal(b, a); on k[1:-1] { vertical }; single(x, y, mask) }\n";
    const sundog_stage stages[] = {stage_plain(LOPSIDED), stage_plain(DIAGONAL),
                                   stage_plain(VERTICAL), stage_plain(SINGLE)};
    model_t usual =
        model_create(text, stages, COUNT(stages), (sundog_run_options){.reference = true});
    model_t checked =
        model_create(text, stages, COUNT(stages), (sundog_run_options){.check_stages = true});
    SUCCEEDS(sundog_run_advance(usual.run, 2));
    SUCCEEDS(sundog_run_advance(checked.run, 2));
    models_check_same(usual, checked);
    model_destroy(usual);
    model_destroy(checked);
}

int main(void)
{
    const test_t tests[] = {TEST(each_fault_is_named), TEST(functions_that_disagree),
                            TEST(sound_stages_pass)};
    return harness_run(tests, COUNT(tests));
}
