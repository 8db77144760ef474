/* Meshes: derived tables, faulty ones, geometry and partitions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "mesh/geometry.h"
#include "mesh/partition.h"
#include "mesh/sphere.h"
#include "support/error.h"

/* After the project's headers, as cmocka has a macro called fail. */
#include <cmocka.h>

static arena_t arena;
static text_t warnings;

static int forget(void **state)
{
    (void)state;
    arena_free(&arena);
    warnings = (text_t){.arena = &arena};
    return 0;
}

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%.17g is not within %g of %.17g", value, tolerance, expected);
}

static void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}

#define TABLE(slots, ...)                                                                          \
    ((table_t){.width = slots,                                                                     \
               .entries = arena_copy(&arena, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}))})

#define ASSERT_ENTRIES(table, ...)                                                                 \
    assert_memory_equal((table).entries, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}))

/* A square and a triangle that share an edge, a triangle apart from them, and a lone vertex. */
static mesh_t mesh_blocks(void)
{
    mesh_t mesh = {.name = "patches", .count = {3, 0, 9}};
    mesh.tables[CELLS][VERTICES] = TABLE(5, 0, 1, 2, 3, -1, 1, -1, 4, 2, -1, 5, 6, 7, -1, -1);
    return mesh;
}

/* ---- Tables ---- */

static void tables_are_derived_from_cells_alone(void **state)
{
    (void)state;
    mesh_t mesh = mesh_blocks();
    assert_true(mesh_complete(&arena, &mesh, &warnings));
    assert_int_equal(warnings.length, 0);
    assert_int_equal(mesh.count[EDGES], 9);
    ASSERT_ENTRIES(mesh.tables[EDGES][VERTICES], 0, 1, 1, 2, 2, 3, 3, 0, 1, 4, 4, 2, 5, 6, 6, 7);
    ASSERT_ENTRIES(mesh.tables[CELLS][EDGES], 0, 1, 2, 3, 4, -1, 5, 1, 6, 7, 8, -1);
    ASSERT_ENTRIES(mesh.tables[CELLS][CELLS], -1, 1, -1, -1, -1, -1, -1, 0, -1, -1, -1, -1);
    ASSERT_ENTRIES(mesh.tables[EDGES][CELLS], 0, -1, 0, 1, 0, -1, 0, -1, 1, -1);
    ASSERT_ENTRIES(mesh.tables[EDGES][EDGES], 1, 2, 3, -1, -1, 0, 2, 3, 4, 5);
    ASSERT_ENTRIES(mesh.tables[VERTICES][CELLS], 0, -1, 0, 1, 0, 1, 0, -1, 1, -1);
    ASSERT_ENTRIES(mesh.tables[VERTICES][EDGES], 0, 3, -1, 0, 1, 4, 1, 2, 5);
    ASSERT_ENTRIES(mesh.tables[VERTICES][VERTICES], 1, 3, -1, 0, 2, 4, 1, 3, 4);
    assert_int_equal(mesh.tables[CELLS][VERTICES].gaps, 0xa);
    assert_int_equal(mesh.tables[EDGES][CELLS].gaps, 0x2);
    assert_true(mesh.boundary[EDGES][0] && !mesh.boundary[EDGES][1]);
    assert_true(mesh.boundary[CELLS][1] && mesh.boundary[VERTICES][8]);
}

static void right_tables_keep_their_order_and_wrong_ones_are_replaced(void **state)
{
    (void)state;
    for (element_kind_t from = 0; from < LOCATION_COUNT; from++)
        for (element_kind_t to = 0; to < LOCATION_COUNT; to++) {
            if (to == VERTICES && from != VERTICES)
                continue;
            forget(NULL);
            mesh_t *mesh = mesh_icosahedron(&arena, 1);
            uint64_t fingerprint = mesh->fingerprint;
            int *row = table_row(&mesh->tables[from][to], 20), first = row[0];
            row[0] = row[1];
            row[1] = first;
            assert_true(mesh_complete(&arena, mesh, &warnings));
            assert_int_equal(warnings.length, 0);
            assert_int_equal(table_row(&mesh->tables[from][to], 20)[1], first);
            assert_true(mesh->fingerprint != fingerprint);

            row[0] = from == to ? 1 << 30 : first;
            assert_true(mesh_complete(&arena, mesh, &warnings));
            assert_contains(text_string(&warnings),
                            arena_format(&arena, "table %s -> %s contradicts", kind_singular(from),
                                         kind_singular(to)));
            assert_contains(text_string(&warnings), "first at number 20");
            assert_true(mesh->tables[from][to].replaced && mesh->fingerprint == fingerprint);
        }
}

static void assert_refused(table_t corners, table_t ends, int edges, const char *message)
{
    mesh_t mesh = {.name = "m", .count = {3, edges, 5}};
    mesh.tables[CELLS][VERTICES] = corners;
    mesh.tables[EDGES][VERTICES] = ends;
    assert_false(mesh_complete(&arena, &mesh, &warnings));
    assert_contains(failure_last()->message, message);
}

static void faults_in_primary_tables_are_refused(void **state)
{
    (void)state;
    table_t none = {0}, fan = TABLE(3, 0, 1, 2, 0, 2, 3, 0, 3, 4);
    assert_refused(none, none, 0, "no table that gives the vertices of its cells");
    assert_refused(TABLE(3, 0, 1, 2, 0, 2, 3, 0, 3, 5), none, 0, "vertex 5 (counting from 0), wh");
    assert_refused(TABLE(3, 0, 1, 2, 0, 2, 3, 0, 3, 3), none, 0, "twice");
    assert_refused(TABLE(3, 0, 1, 2, 0, 2, 3, 0, 3, -1), none, 0, "three or more");
    assert_refused(TABLE(3, 0, 1, 2, 0, 1, 3, 0, 1, 4), none, 0, "is not a surface");
    assert_refused(fan, TABLE(2, 0, 1), 1, "0 edges join them");
    assert_refused(fan, TABLE(2, 0, 1, 1, 0), 2, "2 edges join them");
    assert_null(mesh_icosahedron(&arena, MOST_REFINEMENTS + 1));
}

/* ---- Geometry ---- */

static void angles_agree_with_the_c_library(void **state)
{
    (void)state;
    for (int n = -700; n <= 700; n++) {
        double longitude = n / 100.0, latitude = 1.57 * sin(n);
        vector_t point = sphere_point(longitude, latitude);
        assert_near(point.x, cos(latitude) * cos(longitude), 4e-16);
        assert_near(point.y, cos(latitude) * sin(longitude), 4e-16);
        assert_near(point.z, sin(latitude), 4e-16);
        assert_near(sphere_longitude(point), atan2(point.y, point.x), 1e-15);
        assert_near(sphere_latitude(point), latitude, 1e-15);
    }
}

static const double *geometry(const mesh_t *mesh, const char *name)
{
    const quantity_t *quantity = quantity_named(name);
    assert_true(mesh_has_geometry(mesh, quantity));
    surface_t surface = surface_make(&arena, mesh);
    int width = quantity->per_edge ? mesh->tables[quantity->location][EDGES].width : 1;
    int count = mesh->count[quantity->location] * width;
    double *values = ARENA_NEW(&arena, double, count);
    for (int n = 0; n < count; n++)
        values[n] = mesh_measure(&surface, quantity, n / width, n % width);
    return values;
}

/* The largest error in the divergence or the curl of the wind (cos latitude, cos latitude). */
static double derivative_error(const mesh_t *mesh, element_kind_t kind)
{
    bool cells = kind == CELLS;
    const double *east = geometry(mesh, "zonal_normal_primal_edge");
    const double *north = geometry(mesh, "meridional_normal_primal_edge");
    const double *length = geometry(mesh, cells ? "edge_length" : "dual_edge_length");
    const double *sign = geometry(mesh, cells ? "orientation_of_normal" : "edge_orientation");
    const double *area = geometry(mesh, cells ? "cell_area" : "dual_area");
    const double *latitude = geometry(mesh, cells ? "clat" : "vlat"),
                 *elat = geometry(mesh, "elat");
    const table_t *edges = &mesh->tables[kind][EDGES];
    double worst = 0, total = 0;
    for (int n = 0; n < mesh->count[kind]; n++) {
        double sum = 0;
        for (int slot = 0; slot < edges->width; slot++) {
            int e = table_row(edges, n)[slot];
            if (e != NO_NEIGHBOUR)
                sum +=
                    (east[e] + north[e]) * cos(elat[e]) * length[e] * sign[n * edges->width + slot];
        }
        worst =
            fmax(worst, fabs(EARTH_RADIUS * sum / area[n] - (cells ? -2 : 2) * sin(latitude[n])));
        total += area[n];
    }
    assert_near(total / (4 * M_PI * EARTH_RADIUS * EARTH_RADIUS), 1, 1e-13);
    return worst;
}

static void geometry_gives_divergence_and_curl_whichever_way_cells_go(void **state)
{
    (void)state;
    mesh_t *mesh = mesh_icosahedron(&arena, 4);
    assert_int_equal(mesh->count[EDGES], 7680);
    for (int cell = 0; cell < mesh->count[CELLS]; cell += 3) {
        int *row = table_row(&mesh->tables[CELLS][VERTICES], cell), first = row[0];
        row[0] = row[1];
        row[1] = first;
    }
    assert_true(mesh_complete(&arena, mesh, &warnings));
    assert_int_equal(warnings.length, 0);
    assert_near(derivative_error(mesh, CELLS), 0, 0.02);
    assert_near(derivative_error(mesh, VERTICES), 0, 0.02);

    mesh->planar = true;
    assert_false(mesh_has_geometry(mesh, quantity_named("clon")));
    assert_contains(failure_last()->message, "is planar");
}

/* ---- Partitions ---- */

static const partition_t *checked_partition(const mesh_t *mesh, int ranks, int blocks_per_rank)
{
    const partition_t *partition = mesh_partition(&arena, mesh, ranks, blocks_per_rank);
    const partition_t *again = mesh_partition(&arena, mesh, ranks, blocks_per_rank);
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++) {
        const numbering_t *numbering = &partition->of[kind];
        const table_t *cells = &mesh->tables[kind][CELLS];
        assert_memory_equal(numbering->order, again->of[kind].order,
                            mesh->count[kind] * sizeof(int));
        assert_int_equal(numbering->start[0], 0);
        assert_int_equal(numbering->start[ranks * blocks_per_rank], mesh->count[kind]);
        for (int n = 0; n < mesh->count[kind]; n++) {
            int block = partition_block(partition, kind, n), place = numbering->place[n];
            assert_int_equal(numbering->order[place], n);
            assert_in_range(place, numbering->start[block], numbering->start[block + 1] - 1);
            bool at_home = kind == CELLS || table_row(cells, n)[0] == NO_NEIGHBOUR;
            for (int slot = 0; slot < cells->width; slot++) {
                int cell = table_row(cells, n)[slot];
                at_home |= cell != NO_NEIGHBOUR && partition_block(partition, CELLS, cell) == block;
            }
            assert_true(at_home);
        }
    }
    return partition;
}

static void blocks_are_even_and_compact(void **state)
{
    (void)state;
    const mesh_t *mesh = mesh_icosahedron(&arena, 4);
    const partition_t *partition = checked_partition(mesh, 5, 3);
    for (element_kind_t kind = 0; kind < LOCATION_COUNT; kind++)
        for (int block = 0; block < 15; block++) {
            const int *start = partition->of[kind].start;
            assert_near((start[block + 1] - start[block]) * 15.0 / mesh->count[kind], 1, 0.1);
        }
    int cut = 0, near = 0;
    for (int edge = 0; edge < mesh->count[EDGES]; edge++) {
        const int *cells = table_row(&mesh->tables[EDGES][CELLS], edge);
        cut += partition_block(partition, CELLS, cells[0]) !=
               partition_block(partition, CELLS, cells[1]);
        near +=
            abs(partition->of[CELLS].place[cells[0]] - partition->of[CELLS].place[cells[1]]) < 32;
    }
    assert_in_range(cut, 1, mesh->count[EDGES] / 12);
    assert_true(near > 0.75 * mesh->count[EDGES]);
}

static void awkward_meshes_and_counts_are_partitioned(void **state)
{
    (void)state;
    mesh_t small = mesh_blocks(), *sphere = mesh_icosahedron(&arena, 2), bare = *sphere;
    assert_true(mesh_complete(&arena, &small, &warnings));
    bare.longitude[VERTICES] = bare.latitude[VERTICES] = NULL;
    for (int ranks = 1; ranks < 14; ranks += 3)
        for (int blocks = 1; blocks < 400; blocks *= 7) {
            checked_partition(&small, ranks, blocks);
            checked_partition(sphere, ranks, blocks);
            checked_partition(&bare, ranks, blocks);
        }
}

static void a_given_partition_is_kept(void **state)
{
    (void)state;
    mesh_t mesh = mesh_blocks();
    assert_true(mesh_complete(&arena, &mesh, &warnings));
    mesh.cell_ranks = (int[]){2, 0, 2};
    const partition_t *partition = checked_partition(&mesh, 3, 2);
    for (int cell = 0; cell < 3; cell++)
        assert_int_equal(partition_block(partition, CELLS, cell) / 2, mesh.cell_ranks[cell]);
    assert_null(mesh_partition(&arena, &mesh, 2, 1));
    assert_contains(failure_last()->message, "to rank 2, but the ranks are 0 to 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(tables_are_derived_from_cells_alone, forget),
        cmocka_unit_test_setup(right_tables_keep_their_order_and_wrong_ones_are_replaced, forget),
        cmocka_unit_test_setup(faults_in_primary_tables_are_refused, forget),
        cmocka_unit_test_setup(angles_agree_with_the_c_library, forget),
        cmocka_unit_test_setup(geometry_gives_divergence_and_curl_whichever_way_cells_go, forget),
        cmocka_unit_test_setup(blocks_are_even_and_compact, forget),
        cmocka_unit_test_setup(awkward_meshes_and_counts_are_partitioned, forget),
        cmocka_unit_test_setup(a_given_partition_is_kept, forget),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
