/* Whatever the order of a random grid in its file, the order that is found brings it back. */
#include <math.h>

#include "runtime/io/cf/surface.h"
#include "tests/unit/planning.h"

enum { MOST_POINTS = 40, TRIALS = 400 };

/* A field with longitudes and latitudes of one dimension each, or of two. */
typedef struct grid {
    cf_dimension_t dimensions[2];
    cf_variable_t coordinates[2], field;
    double values[2][MOST_POINTS * MOST_POINTS];
} grid_t;

typedef struct layout {
    int sizes[2], orders[2][MOST_POINTS]; /* index n of the file is point orders[axis][n] */
    double offsets[2];                    /* in cells */
    double west;                          /* the least longitude that the file may have */
    bool curvilinear;
} layout_t;

static double coordinate_at(const layout_t *layout, int axis, int i, int j)
{
    double x = (layout->orders[0][i] + layout->offsets[0]) / layout->sizes[0];
    double y = (layout->orders[1][j] + layout->offsets[1]) / layout->sizes[1];
    double twist = layout->curvilinear ? 1 : 0;
    double lon = fmod(720 + 360 * x + 7 + 5 * twist * y - layout->west, 360) + layout->west;
    return (float)(axis == AXIS_I ? lon : 80 * y + 10 * y * y - 45 + twist * sin(2 * M_PI * x));
}

static void grid_make(arena_t *arena, grid_t *grid, const layout_t *layout)
{
    *grid = (grid_t){0};
    for (int axis = AXIS_J; axis >= AXIS_I; axis--) {
        grid->dimensions[axis] = (cf_dimension_t){.size = layout->sizes[axis], .axis = axis};
        LIST_PUSH(arena, grid->field.dimensions, &grid->dimensions[axis]);
    }
    for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
        cf_variable_t *coordinate = &grid->coordinates[axis];
        *coordinate = (cf_variable_t){.name = axis ? "lat" : "lon", .values = grid->values[axis]};
        FOR_EACH (dimension, grid->field.dimensions)
            if (layout->curvilinear || (*dimension)->axis == axis)
                LIST_PUSH(arena, coordinate->dimensions, *dimension);
        for (int n = 0; n < (int)cf_count(coordinate); n++)
            coordinate->values[n] =
                layout->curvilinear
                    ? coordinate_at(layout, axis, n % layout->sizes[0], n / layout->sizes[0])
                    : coordinate_at(layout, axis, axis ? 0 : n, axis ? n : 0);
        LIST_PUSH(arena, grid->field.references, {"coordinates", "", "", coordinate});
    }
}

/* The worse of the relations along i and j. */
static relation_t compare(const layout_t *old, const layout_t *new, int *const orders[2])
{
    static grid_t grids[2];
    arena_t arena = {0};
    surface_t surfaces[2];
    grid_make(&arena, &grids[0], old);
    grid_make(&arena, &grids[1], new);
    assert_true(surface_find(&grids[0].field, &surfaces[0]));
    assert_true(surface_find(&grids[1].field, &surfaces[1]));
    const int_list_t none = {0};
    relation_t relation = surface_compare(&surfaces[0], &surfaces[1], &none, orders);
    if (relation == RELATION_UNKNOWN)
        relation = (relation_t)min_int(
            line_compare(&grids[0].coordinates[0], &grids[1].coordinates[0], &none, orders[0]),
            line_compare(&grids[0].coordinates[1], &grids[1].coordinates[1], &none, orders[1]));
    arena_free(&arena);
    return relation;
}

/* Shifts a random grid by so many cells, reorders it, and compares it with what it was. */
static void try_offset(double offset, relation_t expected)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        layout_t old = {.curvilinear = trial % 2};
        for (int axis = 0; axis < 2; axis++) {
            old.sizes[axis] = 2 * random_between(&seed, 10, MOST_POINTS / 2);
            order_make(old.orders[axis], old.sizes[axis], 0, false, false);
        }
        layout_t new = old;
        new.west = random_between(&seed, -360, 180);
        new.offsets[trial / 2 % 2] = offset;
        int flips = random_between(&seed, 0, 3), nx = new.sizes[0], ny = new.sizes[1];
        int turn =
            offset == 0 ? random_between(&seed, 0, nx - 1) : nx / 2 * random_between(&seed, 0, 1);
        order_make(new.orders[0], nx, flips & 1 ? turn - 1 : turn, flips & 1, false);
        order_make(new.orders[1], ny, flips & 2 ? ny - 1 : 0, flips & 2, false);

        int found[2][MOST_POINTS];
        assert_int_equal(compare(&old, &new, (int *[]){found[0], found[1]}), expected);
        for (int axis = 0; axis < 2 && expected != RELATION_OTHER; axis++)
            for (int n = 0; n < new.sizes[axis]; n++)
                assert_int_equal(new.orders[axis][found[axis][n]], n);
    }
}

static void the_same_points_are_found(void **state)
{
    (void)state;
    try_offset(0, RELATION_SAME);
}

static void staggered_points_keep_their_side(void **state)
{
    (void)state;
    try_offset(0.5, RELATION_STAGGERED);
    try_offset(-0.5, RELATION_STAGGERED);
}

static void other_points_are_told_apart(void **state)
{
    (void)state;
    try_offset(0.05, RELATION_OTHER);
    try_offset(0.25, RELATION_OTHER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_same_points_are_found),
                                       cmocka_unit_test(staggered_points_keep_their_side),
                                       cmocka_unit_test(other_points_are_told_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
