/* Weighted shares form a grid, and are as level as cuts can make them. */
#include <math.h>

#include "halo/grid/cartesian.h"
#include "halo/grid/weights.h"
#include "tests/unit/planning.h"

/* The only part has them all. */
static void keep(double *numbers, int count,
                 void *data) /* NOLINT(readability-non-const-parameter) */
{
    (void)numbers, (void)count, (void)data;
}

static cartesian_t share_out(arena_t *arena, const domain_t *domain, int ranks,
                             const double *values)
{
    weights_t weights = {domain_points(domain, AXES_ALL), values, keep, NULL};
    const subdomains_t *subdomains = weights_decompose(arena, domain, ranks, &weights);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        assert_int_equal(subdomains->edges[axis][0], 0);
        for (int part = 0; part < subdomains->ranks[axis]; part++)
            assert_in_range(subdomains->edges[axis][part + 1] - subdomains->edges[axis][part], 1,
                            subdomains->largest[axis]);
        assert_int_equal(subdomains->edges[axis][subdomains->ranks[axis]], domain->size[axis]);
    }
    cartesian_t cart;
    assert_true(cartesian_make_given(&cart, domain, subdomains, (const int[]){1, 1}, 1));
    return cart;
}

static double heaviest(const cartesian_t *cart, const double *values)
{
    double most = 0;
    for (int rank = 0; rank < cart->base.rank_count; rank++) {
        box_t box = cartesian_rank_box(cart, rank);
        double load = 0;
        FOR_EACH_ROW (j, k, box)
            for (int i = box.along[AXIS_I].begin; i < box.along[AXIS_I].end; i++)
                load += values[j * cart->base.domain->size[AXIS_I] + i];
        most = fmax(most, load);
    }
    return most;
}

static void a_sea_in_one_corner_is_shared_equally(void **state)
{
    (void)state;
    arena_t arena = {0};
    const domain_t domain = {.size = {480, 120, 1}, .axes = AXES_HORIZONTAL};
    double *sea = ARENA_NEW(&arena, double, 480 * 120);
    for (int n = 0; n < 480 * 120; n++)
        sea[n] = n % 480 >= 360 && n / 480 < 60;
    for (int ranks = 1; ranks <= 36; ranks += ranks < 6 ? 1 : 30) {
        cartesian_t cart = share_out(&arena, &domain, ranks, sea);
        assert_int_equal(heaviest(&cart, sea), 120 * 60 / ranks);
    }
    arena_free(&arena);
}

/* The least load of the heaviest of `parts` ranges, by trying all. */
static double best_cuts(const double *values, int count, int parts)
{
    double best = INFINITY, load = 0;
    for (int n = 0; n < count; n++) {
        load += values[n];
        if (parts > 1 ? count - n >= parts : n == count - 1)
            best = fmin(
                best,
                fmax(load, parts > 1 ? best_cuts(values + n + 1, count - n - 1, parts - 1) : 0));
    }
    return best;
}

static void random_weights_never_lose_to_even_shares(void **state)
{
    (void)state;
    for (uint64_t first = 1; first <= 600; first++) {
        uint64_t seed = first;
        arena_t arena = {0};
        bool in_a_row = first % 2;
        const domain_t domain = {
            .size = {in_a_row ? 1 : random_between(&seed, 1, 40), random_between(&seed, 1, 16), 1},
            .axes = AXES_HORIZONTAL};
        int count = domain.size[AXIS_I] * domain.size[AXIS_J], ranks = random_between(&seed, 1, 12);
        double *values = ARENA_NEW(&arena, double, count);
        for (int n = 0; n < count; n++)
            values[n] = random_between(&seed, 0, random_between(&seed, 0, 2) ? 0 : 1 + n % 50);
        cartesian_t even, weighed = share_out(&arena, &domain, ranks, values);
        assert_true(cartesian_make(&even, &domain, ranks, (const int[]){1, 1}, 1));
        assert_true(heaviest(&weighed, values) <= heaviest(&even, values));
        if (in_a_row)
            assert_int_equal(heaviest(&weighed, values),
                             best_cuts(values, count, weighed.ranks[AXIS_J]));
        arena_free(&arena);
    }
}

static void a_long_axis_is_cut_between_slices(void **state)
{
    (void)state;
    enum { ROWS = 100003 };
    arena_t arena = {0};
    const domain_t domain = {.size = {1, ROWS, 1}, .axes = AXES_HORIZONTAL};
    double *ramp = ARENA_NEW(&arena, double, ROWS);
    for (int j = 0; j < ROWS; j++)
        ramp[j] = j + 0.5;
    cartesian_t cart = share_out(&arena, &domain, 7, ramp);
    assert_true(heaviest(&cart, ramp) < 1.01 * ROWS * ROWS / 2 / 7);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_sea_in_one_corner_is_shared_equally),
                                       cmocka_unit_test(random_weights_never_lose_to_even_shares),
                                       cmocka_unit_test(a_long_axis_is_cut_between_slices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
