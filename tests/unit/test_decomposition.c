/* Ranks and blocks cover the grid exactly, whatever the counts and the sizes. */
#include <string.h>

#include "halo/grid/cartesian.h"
#include "tests/unit/random_subdomains.h"

static domain_t plane(int along_i, int along_j)
{
    return (domain_t){.axes = AXES_HORIZONTAL, .size = {along_i, along_j, 1}};
}

static cartesian_t make(const domain_t *domain, int ranks, int along_i, int along_j)
{
    cartesian_t cart;
    assert_true(cartesian_make(&cart, domain, ranks, (const int[]){along_i, along_j}, 1));
    assert_int_equal(cart.base.rank_count, ranks);
    return cart;
}

static int block_count(const cartesian_t *cart)
{
    return cart->base.rank_count * cart->base.blocks_per_rank;
}

static void check_cuts(const cartesian_t *cart, int axis)
{
    int next = 0, largest = 0, smallest = INT32_MAX;
    for (int number = 0; number < cartesian_cut_count(cart, axis); number++) {
        range_t cut = cartesian_cut(cart, axis, number);
        largest = max_int(largest, range_count(cut));
        smallest = min_int(smallest, range_count(cut));
        if (!range_count(cut))
            continue;
        assert_int_equal(cut.begin, next);
        assert_int_equal(cartesian_cut_at(cart, axis, cut.begin), number);
        assert_int_equal(cartesian_cut_at(cart, axis, cut.end - 1), number);
        next = cut.end;
    }
    assert_int_equal(next, cart->base.domain->size[axis]);
    assert_int_equal(largest, cartesian_block_size(cart, axis));
    assert_true(cart->subdomains || largest - smallest <= 1);
}

/* The cuts tile each axis, and each block is the one that its corner leads to. */
static void check_cover(const cartesian_t *cart)
{
    check_cuts(cart, AXIS_I);
    check_cuts(cart, AXIS_J);
    int64_t points = 0;
    for (int block = 0; block < block_count(cart); block++) {
        box_t box = cartesian_block_box(cart, block);
        if (region_is_empty(box))
            continue;
        points += region_count(box);
        assert_true(
            region_covers(cartesian_rank_box(cart, decomp_rank_of(&cart->base, block)), box));
        assert_int_equal(cartesian_block(cart,
                                         cartesian_cut_at(cart, AXIS_I, box.along[AXIS_I].begin),
                                         cartesian_cut_at(cart, AXIS_J, box.along[AXIS_J].begin)),
                         block);
    }
    const int *size = cart->base.domain->size;
    assert_int_equal(points, (int64_t)size[AXIS_I] * size[AXIS_J] * size[AXIS_K]);
}

static void awkward_counts_cover_the_grid(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int n = 0; n < 2000; n++) {
        int along_i = random_between(&seed, 1, 70), along_j = random_between(&seed, 1, 40);
        int ranks = random_between(&seed, 1, 30), blocks = random_between(&seed, 1, 5);
        domain_t domain = plane(along_i, along_j);
        cartesian_t cart = make(&domain, ranks, blocks, random_between(&seed, 1, 5));
        check_cover(&cart);
    }
}

static void ranks_may_outnumber_the_points(void **state)
{
    (void)state;
    domain_t domain = plane(2, 3);
    cartesian_t cart = make(&domain, 11, 4, 4);
    check_cover(&cart);
    int busy = 0;
    for (int rank = 0; rank < 11; rank++)
        busy += !region_is_empty(cartesian_rank_box(&cart, rank));
    assert_in_range(busy, 2, 3);
}

static void the_long_axis_is_cut(void **state)
{
    (void)state;
    domain_t wide = plane(1000, 4), tall = plane(4, 1000), square = plane(4096, 4096);
    assert_int_equal(make(&wide, 6, 1, 1).ranks[AXIS_I], 6);
    assert_int_equal(make(&tall, 6, 1, 1).ranks[AXIS_J], 6);
    assert_in_range(make(&square, 1024, 1, 1).ranks[AXIS_I], 8, 32);
}

static void each_worker_gets_a_block_unless_it_would_be_tiny(void **state)
{
    (void)state;
    domain_t large = plane(2048, 2048), small = plane(16, 16);
    cartesian_t cart;
    assert_true(cartesian_make(&cart, &large, 2, (const int[]){0, 0}, 7));
    assert_int_equal(cart.base.blocks_per_rank, 7);
    check_cover(&cart);
    assert_true(cartesian_make(&cart, &small, 2, (const int[]){0, 0}, 7));
    assert_int_equal(cart.base.blocks_per_rank, 1);
}

static int blocks_along_j(int along_i, int along_j, int workers, int halo_rows)
{
    domain_t domain = plane(along_i, along_j);
    cartesian_t cart;
    assert_true(cartesian_make(&cart, &domain, 1, (const int[]){0, 0}, workers));
    cartesian_prefer_strips(&cart, halo_rows);
    check_cover(&cart);
    assert_int_equal(cart.base.blocks_per_rank, workers);
    return cart.blocks[AXIS_J];
}

static void workers_get_strips_if_those_are_tall(void **state)
{
    (void)state;
    assert_int_equal(blocks_along_j(2048, 2048, 16, 4), 16);
    assert_int_equal(blocks_along_j(2048, 2048, 16, 5), 8);
    assert_int_equal(blocks_along_j(8192, 1024, 16, 1), 16);
    assert_int_equal(blocks_along_j(2048, 2048, 1, 1), 1);
}

static void sizes_past_32_bits_are_covered(void **state)
{
    (void)state;
    const domain_t grids[] = {plane(1 << 30, 1 << 20),
                              plane(3, 1 << 30),
                              {.axes = AXES_ALL, .size = {100003, 70001, 137}}};
    for (int n = 0; n < COUNT_OF(grids); n++) {
        cartesian_t alone = make(&grids[n], 1, 1, 1), many = make(&grids[n], 10000, 3, 2);
        check_cover(&alone);
        check_cover(&many);
    }
}

static void arrays_past_32_bits_have_their_size(void **state)
{
    (void)state;
    planned_t planned = {0};
    planned_make(&planned, "grid 50000, 50000, 10\nfield a\nstep { a = a + 1 }", 1, 1, 1);
    const size_t bytes = 8 * 25000000000U;
    assert_in_range(plan_array_bytes(&planned.plan, 0), bytes, bytes + bytes / 100);
    assert_in_range((size_t)plan_rank_bytes(&planned.plan), bytes, bytes + bytes / 100);
    planned_free(&planned);
}

static void a_field_without_an_axis_counts_once(void **state)
{
    (void)state;
    domain_t domain = plane(13, 7);
    cartesian_t cart = make(&domain, 6, 2, 2);
    for (axes_t axes = 0; axes <= AXES_HORIZONTAL; axes++) {
        int64_t points = 0;
        for (int block = 0; block < block_count(&cart); block++)
            points += region_count(grid_decomposition.block_part(&cart.base, block, axes, true));
        assert_int_equal(points, region_count(domain_points(&domain, axes)));
    }
}

static void impossible_counts_are_refused(void **state)
{
    (void)state;
    domain_t domain = plane(1 << 20, 1 << 20);
    const int counts[][3] = {{0, 1, 1},   {-1, 1, 1},    {INT32_MAX, 1, 1}, {1, 0, 2},
                             {1, -1, -1}, {1, 100, 100}, {1 << 20, 8, 8},   {1, 1 << 16, 1 << 16}};
    for (int n = 0; n < COUNT_OF(counts); n++) {
        cartesian_t cart;
        assert_false(cartesian_make(&cart, &domain, counts[n][0], &counts[n][1], 1));
        assert_true(failure_last()->wrong_call);
    }
}

static box_t box_of(int i_begin, int i_end, int j_begin, int j_end)
{
    return (box_t){{{i_begin, i_end, 1}, {j_begin, j_end, 1}, {0, 1, 1}}};
}

static void given_shares_are_kept_in_any_order(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int n = 0; n < 500; n++) {
        arena_t arena = {0};
        domain_t domain = plane(random_between(&seed, 1, 40), random_between(&seed, 1, 30));
        int count;
        const box_t *boxes = random_boxes(&arena, &domain, &seed, &count);
        const subdomains_t *subdomains = subdomains_from_boxes(&arena, &domain, boxes, count);
        assert_non_null(subdomains);
        cartesian_t cart;
        const int blocks[] = {random_between(&seed, 1, 4), random_between(&seed, 1, 4)};
        assert_true(cartesian_make_given(&cart, &domain, subdomains, blocks, 1));
        assert_int_equal(cart.base.rank_count, count);
        check_cover(&cart);
        for (int rank = 0; rank < count; rank++) {
            box_t box = cartesian_rank_box(&cart, rank);
            assert_memory_equal(&box, &boxes[rank], sizeof(box));
        }
        arena_free(&arena);
    }
}

static void shares_that_form_no_grid_are_refused(void **state)
{
    (void)state;
    domain_t domain = plane(10, 8);
    const struct {
        box_t boxes[3];
        const char *message;
    } cases[] = {
        {{box_of(0, 5, 0, 8), box_of(5, 11, 0, 8)}, "rank 1 runs from 5 to 11 along i, where"},
        {{box_of(0, 10, -1, 8)}, "rank 0 runs from -1 to 8 along j, where"},
        {{box_of(0, 6, 0, 8), box_of(5, 10, 0, 8)}, "rank 0 runs from 0 to 6 along i, and another"},
        {{box_of(0, 5, 0, 8), box_of(5, 10, 0, 3), box_of(5, 10, 3, 8)}, "rows and columns"},
        {{box_of(0, 4, 0, 8), box_of(5, 10, 0, 8)}, "holds the point i = 4, j = 0"},
        {{box_of(0, 1, 0, 1), box_of(3, 4, 3, 4), box_of(1, 3, 0, 1)}, "point i = 3, j = 0"},
        {{box_of(0, 10, 0, 8), box_of(0, 0, 0, 0), box_of(0, 10, 0, 8)}, "ranks 0 and 2 both"},
        {{box_of(0, 0, 0, 0)}, "holds the point i = 0, j = 0"}};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        arena_t arena = {0};
        assert_null(subdomains_from_boxes(&arena, &domain, cases[n].boxes, 3));
        assert_true(failure_last()->wrong_call);
        if (!strstr(failure_last()->message, cases[n].message))
            fail_msg("case %d: %s", n, failure_last()->message);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_counts_cover_the_grid),
        cmocka_unit_test(ranks_may_outnumber_the_points),
        cmocka_unit_test(the_long_axis_is_cut),
        cmocka_unit_test(each_worker_gets_a_block_unless_it_would_be_tiny),
        cmocka_unit_test(workers_get_strips_if_those_are_tall),
        cmocka_unit_test(sizes_past_32_bits_are_covered),
        cmocka_unit_test(arrays_past_32_bits_have_their_size),
        cmocka_unit_test(a_field_without_an_axis_counts_once),
        cmocka_unit_test(impossible_counts_are_refused),
        cmocka_unit_test(given_shares_are_kept_in_any_order),
        cmocka_unit_test(shares_that_form_no_grid_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
