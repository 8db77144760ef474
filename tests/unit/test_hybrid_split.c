/* Divides ranks between GPUs and cores, for made-up speeds and sizes. */
#include <math.h>

#include "runtime/tasks/engine/hybrid_split.h"
#include "tests/unit/planning.h"

static const double GB = 1e9;

static int cpu_blocks(hybrid_split_t split)
{
    return hybrid_split_cpu_blocks(split, split.blocks);
}

static void a_share_gives_each_core_a_block(void **state)
{
    (void)state;
    const capacity_t node = {.gpus = 2, .cores = 14};
    assert_int_equal(hybrid_split_by_share(node, 0).blocks, 2);
    assert_int_equal(hybrid_split_by_share(node, 0.25).blocks, 56);
    assert_int_equal(cpu_blocks(hybrid_split_by_share(node, 0.25)), 14);
    assert_int_equal(hybrid_split_by_share(node, 1).blocks, 14);
    assert_int_equal(hybrid_split_by_share(node, 0.95).blocks, 40);
    assert_int_equal(hybrid_split_by_share(node, 1e-300).blocks, 256);
}

static void a_much_faster_gpu_keeps_everything(void **state)
{
    (void)state;
    const capacity_t node = {.gpus = 1, .cores = 15};
    hybrid_split_t split = hybrid_split_by_speed(node, 1e-3, 40e-3, 0);
    assert_int_equal(split.blocks, 1);
    assert_int_equal(cpu_blocks(split), 0);

    /* Nor are steps shared that are too short for more blocks, or for one on a single core. */
    assert_int_equal(cpu_blocks(hybrid_split_by_speed(node, 100e-6, 200e-6, 0)), 0);
    assert_int_equal(cpu_blocks(hybrid_split_by_speed(node, 1, 1, 8)), 0);
}

static void cores_take_what_they_finish_in_time(void **state)
{
    (void)state;
    hybrid_split_t split = hybrid_split_by_speed((capacity_t){.gpus = 1, .cores = 8}, 0.1, 0.3, 0);
    assert_in_range(split.blocks, 31, 32);
    assert_int_equal(cpu_blocks(split), 8);
    split = hybrid_split_by_speed((capacity_t){.gpus = 2, .cores = 4}, 1, 4, 20);
    assert_int_equal(split.blocks, 20);
    assert_int_equal(cpu_blocks(split), 4);
}

static void no_share_makes_the_cores_the_slower(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int shared = 0;
    for (int trial = 0; trial < 200; trial++) {
        capacity_t node = {.gpus = random_between(&seed, 1, 8),
                           .cores = random_between(&seed, 1, 64)};
        double on_gpus = pow(10, -0.1 * random_between(&seed, 0, 40));
        double on_cores = on_gpus * pow(10, 0.1 * random_between(&seed, -10, 20));
        hybrid_split_t split = hybrid_split_by_speed(node, on_gpus, on_cores, 0);
        int rounds = (cpu_blocks(split) + node.cores - 1) / node.cores;
        assert_true(split.blocks - cpu_blocks(split) >= node.gpus);
        assert_true(rounds * on_cores * node.cores / split.blocks < on_gpus);
        shared += rounds > 0;
    }
    assert_in_range(shared, 50, 150);
}

static void gpus_hold_whole_blocks(void **state)
{
    (void)state;
    const capacity_t node = {2, 8, .gpu_bytes = 10 * GB, .largest_buffer = 4 * GB};
    assert_int_equal(hybrid_split_blocks_held(node, (memory_use_t){2, 20 * GB, GB}), 2);
    assert_int_equal(hybrid_split_blocks_held(node, (memory_use_t){3, 18 * GB, GB}), 2);
    assert_int_equal(hybrid_split_blocks_held(node, (memory_use_t){1, 11 * GB, GB}), 0);
    assert_int_equal(hybrid_split_blocks_held(node, (memory_use_t){2, 10 * GB, 5 * GB}), 0);
    assert_int_equal(hybrid_split_blocks_held(node, (memory_use_t){60, 30 * GB, GB}), 36);
}

static void more_blocks_make_any_model_fit(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int trial = 0; trial < 1000; trial++) {
        capacity_t node = {random_between(&seed, 1, 8), random_between(&seed, 1, 64), 16 * GB,
                           trial % 2 ? 4 * GB : INFINITY};
        double bytes = GB * random_between(&seed, 1, 1000), arrays = random_between(&seed, 1, 9);
        int blocks = hybrid_split_blocks_to_fit(
            node, (memory_use_t){node.gpus, bytes, bytes / node.gpus / arrays});
        int held =
            hybrid_split_blocks_held(node, (memory_use_t){blocks, bytes, bytes / blocks / arrays});
        double room = node.gpus * node.gpu_bytes, used = held * bytes / blocks;
        assert_true(used <= room * (1 + 1e-12));
        assert_true(bytes < room ? held == blocks : used > 0.75 * room);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_share_gives_each_core_a_block),
                                       cmocka_unit_test(a_much_faster_gpu_keeps_everything),
                                       cmocka_unit_test(cores_take_what_they_finish_in_time),
                                       cmocka_unit_test(no_share_makes_the_cores_the_slower),
                                       cmocka_unit_test(gpus_hold_whole_blocks),
                                       cmocka_unit_test(more_blocks_make_any_model_fit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
