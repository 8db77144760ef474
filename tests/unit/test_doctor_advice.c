/* The doctor's advice, for machines that are made up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <starpu_config.h>

#include "runtime/starpu/workers.h"

/* After the project's headers, as cmocka has a macro called fail. */
#include <cmocka.h>

#include "runtime/api/doctor_advice.h"

enum { RANKS = 4 };

static arena_t arena;
static findings_t ranks[RANKS];

/* A node with four GPUs, on which all is well. */
static int set_up(void **state)
{
    (void)state;
    for (int n = 0; n < RANKS; n++)
        ranks[n] = (findings_t){.host = "node7",
                                .binding = "0-15",
                                .cores = "0-15",
                                .gpus = "CUDA 0",
                                .workers = 16,
                                .bandwidth = 2e12,
                                .launched = RANKS,
                                .cuda_gpus = 1,
                                .has_nvidia_card = true,
                                .on_cuda = true,
                                .gpu_sharers = 1,
                                .mpi_reads_gpus = true,
                                .sends_from_gpus = true,
                                .has_fxt = true,
                                .cache_lasts = true};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static void expect(int count, bool can_run, const char *part, int lines_of_advice)
{
    text_t text = {.arena = &arena};
    assert_int_equal(doctor_advise(ranks, count, &text), can_run);
    if (!strstr(text.data, part))
        fail_msg("'%s' is not in:\n%s", part, text.data);
    for (const char *c = text.data; (c = strstr(c, "\n  - ")); c++)
        lines_of_advice--;
    assert_int_equal(lines_of_advice, 0);
}

static void test_all_is_well(void **state)
{
    (void)state;
    expect(RANKS, true, "3  node7     0-15       16      0-15  2.00 TB/s  CUDA 0\n\nNothing", 0);
}

static void test_shared_gpus_name_their_ranks(void **state)
{
    (void)state;
    ranks[1].gpu_sharers = ranks[2].gpu_sharers = 2;
    expect(RANKS, true, "- Rank 1 and 1 more: Ranks share a GPU", 1);
}

static void test_an_mpi_that_cannot_read_gpus_matters_to_several_ranks(void **state)
{
    (void)state;
    for (int n = 0; n < RANKS; n++)
        ranks[n].sends_from_gpus = false;
    expect(RANKS, true, "- Halos pass through main memory, though MPI is CUDA-aware", 1);
    for (int n = 0; n < RANKS; n++)
        ranks[n].mpi_reads_gpus = false;
    expect(RANKS, true, "- Halos pass through main memory. To send", 1);
    ranks[0].launched = 1;
    expect(1, true, "Nothing needs to change", 0);
}

static void test_each_warning_of_the_placement_is_advice(void **state)
{
    (void)state;
    strcpy(ranks[1].warnings, "sundog: warning: few cores\nsundog: warning: a small StarPU\n");
    expect(RANKS, true, "- Rank 1: Part of the node is idle: few cores.\n", 2);
    expect(RANKS, true, "- Rank 1: Part of the node is idle: a small StarPU.\n", 2);
}

static void test_the_limits_of_starpu_are_named(void **state)
{
    (void)state;
    sundog_context context = {.placement.units.count = STARPU_MAXCPUS};
    assert_string_equal(workers_describe_limit(&arena, &context), "");
    context.placement.units.count += 5;
    assert_non_null(strstr(workers_describe_limit(&arena, &context), "5 of a rank's are not used"));

    /* A run on GPUs needs few cores. */
    context.inventory = (inventory_t){.kind = GPU_CUDA, .gpus.count = STARPU_MAXCUDADEVS};
    assert_string_equal(workers_describe_limit(&arena, &context), "");
    context.inventory.gpus.count += 4;
    assert_non_null(strstr(workers_describe_limit(&arena, &context), "the last 4 that a rank"));
}

static void test_one_rank_without_a_gpu(void **state)
{
    (void)state;
    for (int n = 0; n < RANKS; n++)
        ranks[n] = (findings_t){
            .cuda_gpus = 1, .has_nvidia_card = true, .has_fxt = true, .cache_lasts = true};
    ranks[3].cuda_gpus = 0;
    strcpy(ranks[3].no_cuda, "too old a driver");
    expect(RANKS, true, "- Rank 0 and 2 more: A GPU stays unused", 2);
    expect(RANKS, true, "- Rank 3: The node has an NVIDIA GPU that CUDA cannot use: too old", 2);
}

static void test_a_launcher_of_another_mpi(void **state)
{
    (void)state;
    expect(1, true, "The launcher started 4 processes, but each runs alone", 1);
}

static void test_only_the_cpu_needs_a_compiler(void **state)
{
    (void)state;
    strcpy(ranks[2].no_kernels, "no gcc");
    expect(RANKS, true, "- Rank 2: Kernels for the CPU cannot be made: no gcc", 1);
    ranks[2] = (findings_t){.no_kernels = "no gcc", .has_fxt = true, .cache_lasts = true};
    expect(RANKS, false, "- Rank 2: Kernels for the CPU cannot be made: no gcc", 1);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(test_all_is_well),
        TEST(test_shared_gpus_name_their_ranks),
        TEST(test_an_mpi_that_cannot_read_gpus_matters_to_several_ranks),
        TEST(test_each_warning_of_the_placement_is_advice),
        TEST(test_the_limits_of_starpu_are_named),
        TEST(test_one_rank_without_a_gpu),
        TEST(test_a_launcher_of_another_mpi),
        TEST(test_only_the_cpu_needs_a_compiler)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
