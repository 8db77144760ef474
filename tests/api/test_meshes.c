/* Hand-written stages on a mesh, the host's view of its fields, and a host's own tables. */
#include <stddef.h>
#include <string.h>

#include "tests/api/harness.h"

enum { CELL_COUNT = 320, EDGE_COUNT = 480, LEVELS = 3 };

#define FIELDS                                                                                     \
    "mesh 3\n"                                                                                     \
    "field u[edge, k], total[cell, k]\n"                                                           \
    "init { u = u + sin(edge + k) }\n"
#define FEEDBACK "u = u + sum(total, cells_of_edge, -1, 1) / 8"

static int add_edges(const sundog_block *block)
{
    sundog_array edges = block->neighbours[0];
    for (int cell = block->begin[0]; cell < block->end[0]; cell++) {
        for (int k = block->begin[2]; k < block->end[2]; k++) {
            double total = 0;
            for (int slot = 0; slot < edges.stride[0]; slot++)
                total +=
                    SUNDOG_AT(double, block->arrays[0], SUNDOG_AT(int, edges, cell, slot, 0), 0, k);
            SUNDOG_AT(double, block->arrays[1], cell, 0, k) = total;
        }
    }
    return 0;
}

static sundog_stage stage_with(sundog_access *accesses, const char *neighbours)
{
    accesses[0] = (sundog_access){"u", SUNDOG_READ, .neighbours = neighbours};
    accesses[1] = (sundog_access){"total", .mode = SUNDOG_WRITE};
    return (sundog_stage){"add_edges", accesses, 2, .cpu = add_edges};
}

static void a_stage_reads_its_neighbours(void)
{
    sundog_access accesses[2];
    sundog_stage stage = stage_with(accesses, "edges_of_cell");
    model_t expected = model_create(FIELDS "step { total = sum(u, edges_of_cell); " FEEDBACK " }",
                                    NULL, 0, (sundog_run_options){.reference = true});
    SUCCEEDS(sundog_run_advance(expected.run, 3));
    const sundog_run_options ways[] = {{.reference = true}, {.blocks = {3, 1}}};
    for (int n = 0; n < COUNT(ways); n++) {
        model_t model = model_create(FIELDS "step { add_edges; " FEEDBACK " }", &stage, 1, ways[n]);
        SUCCEEDS(sundog_run_advance(model.run, 3));
        models_check_same(expected, model);
        model_destroy(model);
    }
    model_destroy(expected);
}

static void check_refused(sundog_stage stage, const char *words)
{
    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    SUCCEEDS(sundog_program_add_stage(program, &stage));
    FAILS(sundog_program_load_text(program, "mesh", FIELDS "step { add_edges }"), words);
    sundog_program_destroy(program);
}

static void wrong_accesses_are_refused(void)
{
    sundog_access accesses[2];
    check_refused(stage_with(accesses, NULL), "works on edges");
    check_refused(stage_with(accesses, "edges_of_vertex"), "works on vertices");
    check_refused(stage_with(accesses, "cells_of_cell"), "no such neighbourhood");
    sundog_stage stage = stage_with(accesses, "edges_of_cell");
    accesses[0].after[0] = 1;
    check_refused(stage, "must name a neighbourhood");
}

static void the_host_sees_the_numbers_of_the_mesh(void)
{
    model_t model = model_create("mesh 3\nfield u[edge, k], total[cell, k], given[edge, k]\n"
                                 "init { u = edge + 1000 * k }\n"
                                 "step { total = sum(given - u, edges_of_cell) }\n"
                                 "report error = maxval(abs(total))",
                                 NULL, 0, (sundog_run_options){.blocks = {2, 2}});
    int shape[3];
    SUCCEEDS(sundog_program_field_shape(model.program, "total", shape));
    CHECK(shape[0] == CELL_COUNT && shape[1] == 1 && shape[2] == LEVELS);
    SUCCEEDS(sundog_run_advance(model.run, 1));
    CHECK(model_report(model) > 0);

    double part[2][100], all[LEVELS][EDGE_COUNT];
    SUCCEEDS(sundog_run_get_field(model.run, "u", (int[]){200, 0, 1}, (int[]){300, 1, 3}, part[0]));
    for (int n = 0; n < 200; n++)
        CHECK(part[n / 100][n % 100] == 200 + n % 100 + (n < 100 ? 1000 : 2000));

    /* The halo of `given` has been sent once, and must be sent again. */
    SUCCEEDS(sundog_run_get_field(model.run, "u", NULL, NULL, all[0]));
    SUCCEEDS(sundog_run_set_field(model.run, "given", NULL, NULL, all[0]));
    SUCCEEDS(sundog_run_advance(model.run, 1));
    CHECK(model_report(model) == 0);
    model_destroy(model);
}

static void a_nan_is_found_by_its_element(void)
{
    model_t model;
    SUCCEEDS(sundog_program_create(&model.program));
    SUCCEEDS(sundog_program_stop_at_nan(model.program));
    SUCCEEDS(
        sundog_program_load_text(model.program, "mesh",
                                 "mesh 3\nfield h, u[edge, k]\n"
                                 "step { h = 1; u = sum(h, cells_of_edge) / (edge * k - 958) }"));
    SUCCEEDS(sundog_run_create(context, model.program, &(sundog_run_options){.blocks = {2, 1}},
                               &model.run));
    SUCCEEDS(sundog_run_advance(model.run, 1));
    FAILS(sundog_run_wait(model.run), "an infinity in 'u' at edge 479, k = 2");
    model_destroy(model);
}

/* ---- A host's own mesh: a strip of two squares and two triangles ----
 *
 *     5 - 6 - 7 - 8
 *     |   |   | / |
 *     1 - 2 - 3 - 4      counted from 1, with the slot first, and both marks of an empty slot */

enum { STRIP_CELLS = 4, STRIP_EDGES = 11 };

static sundog_mesh strip(void)
{
    static const int corners[] = {1, 2, 3, 3, 2, 3, 4, 8, 6, 7, 8, 7, 5, 6, 0, 9};
    static const int ends[] = {1, 2, 3, 5, 6, 7, 1, 2, 3, 4, 3, 2, 3, 4, 6, 7, 8, 5, 6, 7, 8, 8};
    sundog_mesh mesh = {.count = {STRIP_CELLS, STRIP_EDGES, 8}, .first_index = 1, .slots_first = 1};
    mesh.tables[SUNDOG_CELLS][SUNDOG_VERTICES] = (sundog_table){corners, 4};
    mesh.tables[SUNDOG_EDGES][SUNDOG_VERTICES] = (sundog_table){ends, 2};
    return mesh;
}

static int write_rank(const sundog_block *block)
{
    for (int cell = block->begin[0]; cell < block->end[0]; cell++)
        SUNDOG_AT(double, block->arrays[0], cell, 0, 0) = rank;
    return 0;
}

static sundog_program *program_on(const sundog_mesh *mesh)
{
    const sundog_stage stage = {"write_rank", &(sundog_access){"owner", .mode = SUNDOG_WRITE}, 1,
                                .cpu = write_rank};
    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    SUCCEEDS(sundog_program_add_stage(program, &stage));
    SUCCEEDS(sundog_program_set_mesh(program, mesh));
    SUCCEEDS(sundog_program_load_text(
        program, "strip",
        "mesh\nfield h[cell], owner[cell], seam[edge], w[edges_of_vertex]\n"
        "init { h = 10^cell; write_rank }\n"
        "step { seam = sum(h, cells_of_edge); h = sum(boundary_edge ? 0 : seam, edges_of_cell) }"));
    return program;
}

static void check_field(sundog_run *run, const char *field, const double *expected, int count)
{
    double found[STRIP_EDGES];
    SUCCEEDS(sundog_run_get_field(run, field, NULL, NULL, found));
    for (int n = 0; n < count; n++)
        CHECK(found[n] == expected[n]);
}

/* The partition is scattered, and leaves some of six ranks without cells. */
static void a_host_keeps_its_numbers_and_its_partition(void)
{
    int ranks[STRIP_CELLS];
    double owners[STRIP_CELLS];
    for (int cell = 0; cell < STRIP_CELLS; cell++)
        owners[cell] = ranks[cell] = (5 * cell + 3) % rank_count;
    sundog_mesh mesh = strip();
    mesh.cell_ranks = ranks;
    model_t model = {program_on(&mesh), NULL};
    memset(ranks, -1, sizeof(ranks));
    CHECK(!*sundog_program_warnings(model.program));
    SUCCEEDS(sundog_run_create(context, model.program, NULL, &model.run));
    SUCCEEDS(sundog_run_advance(model.run, 1));
    check_field(model.run, "owner", owners, STRIP_CELLS);
    check_field(model.run, "seam", (double[]){1, 10, 100, 1, 10, 1000, 1, 11, 1010, 100, 1100},
                STRIP_EDGES);
    check_field(model.run, "h", (double[]){11, 1021, 1100, 2110}, STRIP_CELLS);
    model_destroy(model);
}

static void a_host_gets_the_tables_that_it_left_out(void)
{
    sundog_mesh mesh = strip(), whole;
    mesh.tables[SUNDOG_CELLS][SUNDOG_CELLS] = (sundog_table){(int[]){2, 1, 4, 3}, 1};
    sundog_program *program = program_on(&mesh);
    CHECK(strstr(sundog_program_warnings(program), "table cell -> cell contradicts"));
    CHECK(sundog_program_mesh(program, &whole));
    sundog_table beside = whole.tables[SUNDOG_CELLS][SUNDOG_CELLS];
    CHECK(beside.width == 4 && !memcmp(beside.entries + 4, (int[]){-1, 3, -1, 0}, 4 * sizeof(int)));
    CHECK(sundog_program_field_location(program, "seam") == SUNDOG_EDGES);
    CHECK(sundog_program_field_location(program, "w") == SUNDOG_VERTICES);
    CHECK(sundog_program_field_location(program, "nothing") == -1);

    sundog_program *again = program_on(&whole), *grid = program_from("grid 4, 4\nfield h", NULL, 0);
    CHECK(!*sundog_program_warnings(again));
    CHECK(!sundog_program_mesh(grid, &whole) && sundog_program_field_location(grid, "h") == -1);
    sundog_program_destroy(grid);
    sundog_program_destroy(again);
    sundog_program_destroy(program);
}

static void faulty_descriptions_are_refused(void)
{
    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    sundog_mesh good = strip(), bad[] = {good, good, good, good, good, good};
    bad[0].first_index = 2;
    IS_WRONG(sundog_program_set_mesh(program, &bad[0]), "0 or 1, not 2");
    bad[1].count[SUNDOG_VERTICES] = 0;
    IS_WRONG(sundog_program_set_mesh(program, &bad[1]), "has 0 vertices");
    bad[2].tables[SUNDOG_CELLS][SUNDOG_VERTICES].width = 0;
    IS_WRONG(sundog_program_set_mesh(program, &bad[2]), "cell -> vertex has a width of 0");
    bad[3].tables[SUNDOG_EDGES][SUNDOG_VERTICES].entries = NULL;
    IS_WRONG(sundog_program_set_mesh(program, &bad[3]), "no table of their vertices");
    bad[4].longitude[SUNDOG_CELLS] = (double[STRIP_CELLS]){0};
    IS_WRONG(sundog_program_set_mesh(program, &bad[4]), "only one of longitude and latitude");
    bad[5].first_index = 0;
    FAILS(sundog_program_set_mesh(program, &bad[5]), "vertex 8 (counting from 0), which does not");
    IS_WRONG(sundog_program_set_mesh(program, NULL), "`mesh` is NULL");
    SUCCEEDS(sundog_program_set_mesh(program, &good));
    IS_WRONG(sundog_program_set_mesh(program, &good), "one mesh");
    sundog_program_destroy(program);
}

static void faulty_partitions_are_refused(void)
{
    sundog_mesh mesh = strip();
    sundog_run *run;
    mesh.cell_ranks = (int[]){0, 0, rank_count, 0};
    sundog_program *program = program_on(&mesh);
    FAILS(sundog_run_create(context, program, NULL, &run), "gives cell 2");
    sundog_program_destroy(program);

    mesh.cell_ranks = (int[]){0, 0, rank, 0};
    program = program_on(&mesh);
    if (rank_count > 1)
        IS_WRONG(sundog_run_create(context, program, NULL, &run), "the ranks have different");
    sundog_program_destroy(program);
}

/* ---- Parts of the strip. Each rank lists all of it, backwards, and owns some. ---- */

typedef struct strip_part {
    sundog_mesh_part part;
    int numbers[3][STRIP_EDGES], corners[4 * STRIP_CELLS], ends[2 * STRIP_EDGES];
    bool owned[3][STRIP_EDGES];
} strip_part_t;

static void reverse_table(sundog_mesh *mesh, sundog_location from, int *entries)
{
    sundog_table *table = &mesh->tables[from][SUNDOG_VERTICES];
    int count = mesh->count[from];
    for (int n = 0; n < table->width * count; n++)
        entries[n] = 9 - table->entries[n / count * count + count - 1 - n % count];
    table->entries = entries;
}

/* A rank that would own no cell has no part at all. */
static void make_part(strip_part_t *own)
{
    int sharers = rank_count < STRIP_CELLS ? rank_count : STRIP_CELLS;
    own->part = (sundog_mesh_part){0};
    if (rank >= sharers)
        return;
    sundog_mesh *local = &own->part.local;
    *local = strip();
    reverse_table(local, SUNDOG_CELLS, own->corners);
    reverse_table(local, SUNDOG_EDGES, own->ends);
    for (int kind = 0; kind < 3; kind++) {
        for (int n = 0; n < local->count[kind]; n++) {
            own->numbers[kind][n] = local->count[kind] - n;
            own->owned[kind][n] = n % sharers == rank;
        }
        own->part.numbers[kind] = own->numbers[kind];
        own->part.owned[kind] = own->owned[kind];
    }
}

static void a_host_wraps_arrays_on_its_own_part(void)
{
    enum { NPROMA = 3, PIECES = 4 };
    strip_part_t own;
    make_part(&own);
    model_t model;
    SUCCEEDS(sundog_program_create(&model.program));
    SUCCEEDS(sundog_context_set_mesh(context, model.program, &own.part));
    SUCCEEDS(
        sundog_program_load_text(model.program, "parts",
                                 "mesh 2\nfield h[cell]: i32\nfield seam[edge, k], scale[k]\n"
                                 "step { seam = scale * sum(h, cells_of_edge); scale = -scale }"));
    int h[STRIP_CELLS];
    double seam[PIECES][2][NPROMA], scale[] = {1, 3};
    const sundog_host_array arrays[] = {{"h", h, .type = SUNDOG_I32},
                                        {"seam", seam, SUNDOG_F64, .nproma = NPROMA},
                                        {"scale", scale, .type = SUNDOG_F64}};
    const sundog_run_options options = {.arrays = arrays, .array_count = 3, .blocks = {2, 1}};
    SUCCEEDS(sundog_run_create(context, model.program, &options, &model.run));

    memset(seam, 0, sizeof(seam));
    for (int n = 0; n < own.part.local.count[SUNDOG_CELLS]; n++)
        h[n] = own.owned[SUNDOG_CELLS][n] ? (int[]){1000, 100, 10, 1}[n] : -7;
    SUCCEEDS(sundog_run_release(model.run, NULL));
    SUCCEEDS(sundog_run_advance(model.run, 1));
    SUCCEEDS(sundog_run_acquire(model.run, NULL, SUNDOG_READ_WRITE));
    static const double sums[] = {1100, 100, 1010, 11, 1, 1000, 10, 1, 100, 10, 1};
    for (int n = 0; n < own.part.local.count[SUNDOG_EDGES]; n++)
        CHECK(seam[n / NPROMA][0][n % NPROMA] == sums[n] &&
              seam[n / NPROMA][1][n % NPROMA] == 3 * sums[n]);
    CHECK(!own.part.local.count[SUNDOG_CELLS] || (h[0] == 1000 && h[3] == 1));
    CHECK(scale[0] == -1 && scale[1] == -3);
    model_destroy(model);
}

static void faulty_parts_are_refused(void)
{
    strip_part_t own;
    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    make_part(&own);
    own.owned[SUNDOG_EDGES][0] = false;
    IS_WRONG(sundog_context_set_mesh(context, program, &own.part),
             "edge 10 of the mesh (counting from 0) has 0 owners");
    make_part(&own);
    own.numbers[SUNDOG_CELLS][1] = 0;
    IS_WRONG(sundog_context_set_mesh(context, program, &own.part), "numbers run from 1");
    make_part(&own);
    own.ends[0] = 10;
    IS_WRONG(sundog_context_set_mesh(context, program, &own.part), "the part has 8 vertices");
    sundog_program_destroy(program);

    sundog_mesh whole = strip();
    sundog_run *run;
    program = program_on(&whole);
    const sundog_host_array array = {"h", (double[STRIP_CELLS]){0}, .type = SUNDOG_F64};
    const sundog_run_options options = {.arrays = &array, .array_count = 1};
    if (rank_count > 1)
        IS_WRONG(sundog_run_create(context, program, &options, &run), "each rank's part");
    sundog_program_destroy(program);
}

int main(void)
{
    const test_t tests[] = {TEST(a_stage_reads_its_neighbours),
                            TEST(wrong_accesses_are_refused),
                            TEST(the_host_sees_the_numbers_of_the_mesh),
                            TEST(a_nan_is_found_by_its_element),
                            TEST(a_host_keeps_its_numbers_and_its_partition),
                            TEST(a_host_gets_the_tables_that_it_left_out),
                            TEST(faulty_descriptions_are_refused),
                            TEST(faulty_partitions_are_refused),
                            TEST(a_host_wraps_arrays_on_its_own_part),
                            TEST(faulty_parts_are_refused)};
    return harness_run(tests, COUNT(tests));
}
