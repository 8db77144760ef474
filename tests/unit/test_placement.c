/* Process placement on synthetic hwloc topologies: the cores and GPUs that each rank takes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/machine/placement.h"
#include "support/text.h"

enum { MAX_RANKS = 40, MAX_GPUS = 8 };

/* Processors 0 to 15 are on the first socket, and core c has processors 2c and 2c + 1. */
static const char two_sockets[] = "package:2 core:8 pu:2";
static const char whole[] = "0-31", left[] = "0-15", right[] = "16-31";

/* Sets of processors are written as lists. A list of sets shorter than the ranks repeats. */
typedef struct scene {
    const char *machine; /* default: two_sockets */
    const char *allowed; /* by a control group; default: all */
    int ranks;
    const char *bindings[MAX_RANKS + 1]; /* default: unbound */
    const char *gpus[MAX_GPUS + 1];
    const int_list_t *gpus_seen; /* default: all */
    const uint64_t *models;      /* default: all alike */
    double quota;
} scene_t;

static arena_t arena;

static int clean_up(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static int parse_sets(const char *const *lists, hwloc_bitmap_t *sets)
{
    int count = 0;
    for (; lists[count]; count++) {
        sets[count] = hwloc_bitmap_alloc();
        assert_int_equal(hwloc_bitmap_list_sscanf(sets[count], lists[count]), 0);
    }
    return count;
}

static hwloc_topology_t load(const scene_t *scene)
{
    hwloc_topology_t topology;
    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(
        hwloc_topology_set_synthetic(topology, scene->machine ? scene->machine : two_sockets), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    hwloc_bitmap_t allowed;
    if (parse_sets((const char *const[]){scene->allowed, NULL}, &allowed)) {
        assert_int_equal(hwloc_topology_restrict(topology, allowed, 0), 0);
        hwloc_bitmap_free(allowed);
    }
    return topology;
}

/* Each rank's own choice. */
static placement_t *place(scene_t scene)
{
    hwloc_bitmap_t sets[MAX_RANKS], near[MAX_GPUS];
    hwloc_const_cpuset_t bindings[MAX_RANKS];
    scene.bindings[0] = scene.bindings[0] ? scene.bindings[0] : whole;
    int set_count = parse_sets(scene.bindings, sets);
    for (int r = 0; r < scene.ranks; r++)
        bindings[r] = sets[r % set_count];
    int gpu_count = parse_sets(scene.gpus, near);
    int_list_t all_seen[MAX_RANKS] = {0};
    for (int r = 0; r < scene.ranks; r++)
        for (int g = 0; g < gpu_count; g++)
            LIST_PUSH(&arena, all_seen[r], g);
    const uint64_t one_model[MAX_GPUS] = {0};
    node_description_t node = {.topology = load(&scene),
                               .rank_count = scene.ranks,
                               .bindings = bindings,
                               .gpu_count = gpu_count,
                               .gpu_near = (const hwloc_const_cpuset_t *)near,
                               .gpus_seen = scene.gpus_seen ? scene.gpus_seen : all_seen,
                               .gpu_models = scene.models ? scene.models : one_model,
                               .core_quota = scene.quota};
    placement_t *placements = ARENA_NEW(&arena, placement_t, scene.ranks);
    for (int r = 0; r < scene.ranks; r++)
        placements[r] = placement_choose(&arena, &node, r);
    for (int s = 0; s < set_count; s++)
        hwloc_bitmap_free(sets[s]);
    for (int g = 0; g < node.gpu_count; g++)
        hwloc_bitmap_free(near[g]);
    hwloc_topology_destroy(node.topology);
    return placements;
}

/* The units of each rank, as in "0 2|4 6". */
static const char *units(scene_t scene)
{
    const placement_t *placements = place(scene);
    text_t text = {.arena = &arena};
    for (int r = 0; r < scene.ranks; r++)
        for (int u = 0; u < placements[r].units.count; u++)
            text_add(&text, "%s%d", u ? " " : r ? "|" : "", placements[r].units.items[u]);
    return text_string(&text);
}

/* The device of each rank and the number of ranks on it, as in "0/2 0/2 1/1". */
static const char *gpus(scene_t scene)
{
    const placement_t *placements = place(scene);
    text_t text = {.arena = &arena};
    for (int r = 0; r < scene.ranks; r++)
        text_add(&text, "%s%d/%d", r ? " " : "", placements[r].gpu, placements[r].gpu_sharers);
    return text_string(&text);
}

/* All the devices of each rank, as in "0 1|2 3". */
static const char *all_gpus(scene_t scene)
{
    const placement_t *placements = place(scene);
    text_t text = {.arena = &arena};
    for (int r = 0; r < scene.ranks; r++)
        for (int g = 0; g < placements[r].gpus.count; g++)
            text_add(&text, "%s%d", g ? " " : r ? "|" : "", placements[r].gpus.items[g]);
    return text_string(&text);
}

#define ASSERT_ALL_GPUS(expected, ...)                                                             \
    assert_string_equal(all_gpus((scene_t){__VA_ARGS__}), expected)
#define ASSERT_UNITS(expected, ...) assert_string_equal(units((scene_t){__VA_ARGS__}), expected)
#define ASSERT_GPUS(expected, ...) assert_string_equal(gpus((scene_t){__VA_ARGS__}), expected)
#define WARNING(...) place((scene_t){__VA_ARGS__})->warning

static void a_worker_has_a_whole_core(void **state)
{
    (void)state;
    ASSERT_UNITS("0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30", .ranks = 1);
    ASSERT_UNITS("0|2", .ranks = 2, .bindings = {"0-1", "2-3"});
    ASSERT_UNITS("3 4 9", .ranks = 1, .bindings = {"3-5,9"});
    ASSERT_UNITS("0 1|2 3", .machine = "package:1 pu:4", .ranks = 2);
    const placement_t *alone = place((scene_t){.ranks = 1});
    assert_false(alone->floating);
    assert_int_equal(alone->gpu, -1);
}

static void units_are_logical_numbers(void **state)
{
    (void)state;
    /* As Linux numbers them: the second threads of all cores come after the first. */
    const char *interleaved = "package:1 core:4 pu:2(indexes=0,4,1,5,2,6,3,7)";
    ASSERT_UNITS("2|7", .machine = interleaved, .ranks = 2, .bindings = {"1,5", "7"});
    ASSERT_UNITS("0 2|4 6", .allowed = "20-27", .ranks = 2);
}

static void overlapping_bindings_are_split(void **state)
{
    (void)state;
    ASSERT_UNITS("0 2 4 6 8 10|12 14 16 18 20|22 24 26 28 30", .ranks = 3);
    ASSERT_UNITS("0 2 4 6|16 18 20 22|8 10 12 14|24 26 28 30", .ranks = 4,
                 .bindings = {left, right});
    ASSERT_UNITS("8 10 12 14|0 2 4 6", .ranks = 2, .bindings = {"4-15", "0-11"});
    ASSERT_UNITS("8 10 12 14|0 2 4 6", .ranks = 2, .bindings = {left, "0-7"});
}

static void any_number_of_ranks_loads_the_cores_evenly(void **state)
{
    (void)state;
    enum { CORES = 16 };
    for (int ranks = 1; ranks <= MAX_RANKS; ranks++) {
        const placement_t *placements = place((scene_t){.ranks = ranks});
        int on_unit[2 * CORES] = {0};
        for (int r = 0; r < ranks; r++) {
            assert_in_range(placements[r].units.count, ranks > CORES ? 1 : CORES / ranks,
                            (CORES + ranks - 1) / ranks);
            FOR_EACH (unit, placements[r].units)
                on_unit[*unit]++;
        }
        for (int unit = 0; unit < 2 * CORES; unit += 2) {
            assert_in_range(on_unit[unit] + on_unit[unit + 1], ranks < CORES ? 1 : ranks / CORES,
                            (ranks + CORES - 1) / CORES);
            assert_in_range(on_unit[unit] - on_unit[unit + 1], 0, 1);
        }
    }
    ASSERT_UNITS("0|1", .ranks = 2, .bindings = {"0", "1"});
}

static void a_quota_limits_the_workers(void **state)
{
    (void)state;
    ASSERT_UNITS("0 2|4 6", .ranks = 2, .quota = 4.5);
    ASSERT_UNITS("0|2|4", .ranks = 3, .quota = 0.5);
    assert_true(place((scene_t){.ranks = 1, .quota = 4})->floating);
    assert_false(place((scene_t){.ranks = 1, .quota = 16})->floating);
}

static void a_rank_outside_the_topology_takes_nothing_from_it(void **state)
{
    (void)state;
    const placement_t *placements =
        place((scene_t){.allowed = "0-7", .ranks = 2, .bindings = {"0-7", "8-15"}});
    assert_int_equal(placements[0].units.count, 4);
    assert_int_equal(placements[1].units.count, 1);
    assert_true(placements[1].floating);
}

static void idle_cores_get_a_warning(void **state)
{
    (void)state;
    assert_string_equal(WARNING(.ranks = 2, .bindings = {"0-1", "2-3"}),
                        "sundog: warning: the ranks are bound to 2 of this node's 16 cores; to use "
                        "them all, give mpirun --bind-to none or --map-by slot:PE=8\n");
    assert_string_equal(WARNING(.ranks = 2), "");
    assert_string_equal(WARNING(.ranks = 1, .bindings = {left}), "");
    assert_string_equal(WARNING(.ranks = 1, .quota = 2), "");
    assert_string_equal(WARNING(.ranks = 2, .bindings = {"0-1", "2-3"}, .quota = 3), "");
    assert_string_equal(WARNING(.ranks = 2, .bindings = {"0-1", "2-3"}, .allowed = "0-5"), "");
    assert_string_equal(WARNING(.ranks = 1, .bindings = {"0-1"}, .gpus = {left}), "");
}

static void a_rank_takes_its_nearest_gpu(void **state)
{
    (void)state;
    ASSERT_GPUS("0/1 2/1 1/1 3/1", .ranks = 4, .bindings = {left, right},
                .gpus = {left, left, right, right});
    ASSERT_GPUS("2/1 0/1", .ranks = 2, .bindings = {"30-31", "0-1"},
                .gpus = {left, left, right, right});
    ASSERT_GPUS("4/1 0/1 5/1 1/1 6/1 2/1 7/1 3/1", .ranks = 8, .bindings = {left, right},
                .gpus = {right, right, right, right, left, left, left, left});
    /* Neither is at hand, but one is on the same socket. */
    ASSERT_GPUS("1/1", .ranks = 1, .bindings = {"16-17"}, .gpus = {"8-15", "24-31"});
}

static void gpus_are_used_evenly(void **state)
{
    (void)state;
    ASSERT_GPUS("0/1 2/1 1/1 3/1", .ranks = 4, .bindings = {left, right},
                .gpus = {left, left, left, left});
    ASSERT_GPUS("0/1 1/1", .ranks = 2, .bindings = {"0-1", "2-3"}, .gpus = {left, right});
    ASSERT_GPUS("0/3 0/3 0/3", .ranks = 3, .gpus = {"0-"});
    ASSERT_GPUS("0/2 2/2 1/1 3/1 0/2 2/2", .ranks = 6, .bindings = {left, right},
                .gpus = {left, left, right, right});
    for (int ranks = 1; ranks <= MAX_RANKS; ranks++) {
        const placement_t *placements = place(
            (scene_t){.ranks = ranks, .gpus = {left, left, left, left, left, left, right, right}});
        int sharers[MAX_GPUS] = {0};
        for (int r = 0; r < ranks; r++)
            sharers[placements[r].gpu]++;
        for (int r = 0; r < ranks; r++)
            assert_int_equal(placements[r].gpu_sharers, sharers[placements[r].gpu]);
        for (int g = 0; g < MAX_GPUS; g++)
            assert_in_range(sharers[g], ranks / MAX_GPUS, (ranks + MAX_GPUS - 1) / MAX_GPUS);
    }
}

static void unbound_ranks_move_near_their_gpus(void **state)
{
    (void)state;
    ASSERT_UNITS("16 18 20 22|24 26 28 30|0 2 4 6|8 10 12 14", .ranks = 4,
                 .gpus = {right, right, left, left});
    ASSERT_UNITS("16 18 20 22|24 26 28 30", .ranks = 2, .gpus = {right, right});
    /* But not so as to share a core while others are idle, nor out of a binding. */
    ASSERT_UNITS("0 2 4 6 8 10 12 14|16 18 20 22 24 26 28 30", .ranks = 2, .gpus = {"0-1", "0-1"});
    ASSERT_UNITS("0 2", .ranks = 1, .bindings = {"0-3"}, .gpus = {right});
}

static void ranks_may_see_different_gpus(void **state)
{
    (void)state;
    const int_list_t first = {.items = (int[]){0}, .count = 1};
    const int_list_t second = {.items = (int[]){1}, .count = 1};
    const int_list_t both = {.items = (int[]){1, 0}, .count = 2};
    ASSERT_GPUS("0/2 0/1 0/2", .ranks = 3, .gpus = {left, right},
                .gpus_seen = (const int_list_t[]){first, second, first});
    ASSERT_GPUS("1/1 0/1", .ranks = 2, .gpus = {left, right},
                .gpus_seen = (const int_list_t[]){both, second});
    ASSERT_UNITS("16 18 20 22 24 26 28 30|0 2 4 6 8 10 12 14", .ranks = 2, .gpus = {left, right},
                 .gpus_seen = (const int_list_t[]){second, first});
}

/* Four memory domains on one socket, each with a GPU; the GPUs are numbered the other way round. */
#define FOUR_GPUS                                                                                  \
    .machine = "package:1 numa:4 core:4 pu:2", .gpus = {"24-31", "16-23", "8-15", "0-7"}

/* Two sockets of two domains, each with two GPUs, in no order. */
#define EIGHT_GPUS                                                                                 \
    .machine = "package:2 numa:2 core:4 pu:2",                                                     \
    .gpus = {"24-31", "24-31", "8-15", "8-15", "0-7", "0-7", "16-23", "16-23"}

static void few_ranks_take_several_gpus_each(void **state)
{
    (void)state;
    ASSERT_ALL_GPUS("0 1 2 3", FOUR_GPUS, .ranks = 1);
    ASSERT_ALL_GPUS("2 3|0 1", FOUR_GPUS, .ranks = 2, .bindings = {left, right});
    ASSERT_ALL_GPUS("3|2|1|0", FOUR_GPUS, .ranks = 4,
                    .bindings = {"0-7", "8-15", "16-23", "24-31"});
    ASSERT_ALL_GPUS("2 3 4 5|0 1 6 7", EIGHT_GPUS, .ranks = 2, .bindings = {left, right});
    ASSERT_ALL_GPUS("0 1 6 7|2 3 4 5", EIGHT_GPUS, .ranks = 2);
    ASSERT_ALL_GPUS("2 3|0 1|4 5|6 7", EIGHT_GPUS, .ranks = 4, .bindings = {left, right});
    ASSERT_UNITS("16 18 20 22 24 26 28 30|0 2 4 6 8 10 12 14", EIGHT_GPUS, .ranks = 2);
    ASSERT_UNITS("24 26 28 30|8 10 12 14|0 2 4 6|16 18 20 22", EIGHT_GPUS, .ranks = 4);
}

static void any_number_of_ranks_gets_equal_and_separate_gpus(void **state)
{
    (void)state;
    scene_t scenes[] = {{FOUR_GPUS}, {EIGHT_GPUS}, {EIGHT_GPUS, .bindings = {left, right}}};
    for (scene_t *scene = scenes; scene < scenes + COUNT_OF(scenes); scene++) {
        int count = scene->gpus[4] ? 8 : 4;
        for (scene->ranks = 1; scene->ranks <= count; scene->ranks++) {
            const placement_t *placements = place(*scene);
            int users[MAX_GPUS] = {0};
            for (int r = 0; r < scene->ranks; r++) {
                assert_int_equal(placements[r].gpus.count, count / scene->ranks);
                assert_int_equal(placements[r].gpu_sharers, 1);
                FOR_EACH (gpu, placements[r].gpus)
                    assert_int_equal(users[*gpu]++, 0);
            }
        }
    }
}

static void a_rank_keeps_to_one_model_and_to_what_it_sees(void **state)
{
    (void)state;
    const int_list_t low = {.items = (int[]){0, 1}, .count = 2};
    const int_list_t high = {.items = (int[]){3, 2}, .count = 2};
    ASSERT_ALL_GPUS("0 1 3", FOUR_GPUS, .ranks = 1, .models = (const uint64_t[]){7, 7, 9, 7});
    ASSERT_ALL_GPUS("0 1|0 1", FOUR_GPUS, .ranks = 2, .gpus_seen = (const int_list_t[]){low, high});
    ASSERT_ALL_GPUS("0|0|1", FOUR_GPUS, .ranks = 3,
                    .gpus_seen = (const int_list_t[]){low, high, low});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_has_a_whole_core),
        cmocka_unit_test(units_are_logical_numbers),
        cmocka_unit_test(overlapping_bindings_are_split),
        cmocka_unit_test(any_number_of_ranks_loads_the_cores_evenly),
        cmocka_unit_test(a_quota_limits_the_workers),
        cmocka_unit_test(a_rank_outside_the_topology_takes_nothing_from_it),
        cmocka_unit_test(idle_cores_get_a_warning),
        cmocka_unit_test(a_rank_takes_its_nearest_gpu),
        cmocka_unit_test(gpus_are_used_evenly),
        cmocka_unit_test(unbound_ranks_move_near_their_gpus),
        cmocka_unit_test(ranks_may_see_different_gpus),
        cmocka_unit_test(few_ranks_take_several_gpus_each),
        cmocka_unit_test(any_number_of_ranks_gets_equal_and_separate_gpus),
        cmocka_unit_test(a_rank_keeps_to_one_model_and_to_what_it_sees),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
