/* A decomposition that leaves out land gives the bits of the reference interpreter on the whole
 * grid, if the program keeps its land at 0. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/api/harness.h"

enum { NX = 12, NY = 9, NZ = 2, POINTS = NX * NY * NZ, WIDTH = NX / 3, HEIGHT = NY / 3 };

/* A metric that divides, corners, a fold, fields without i or j, a spread and reductions. */
static const char OCEAN[] =
    "grid 12, 9, 2; periodic i\n"
    "field t, wet[i, j], dx[i, j], line[i], shore[j], zonal[j, k], z[k]\n"
    "boundary t, wet: 0; boundary t, wet: fold on j[-1]; boundary dx: 1\n"
    "init { dx = 1 + i % 3; t = wet * (i + 7 * j + k); z = 1 + k; line = 1 + i }\n"
    "step {\n"
    "    let east = wet * wet[i+1] * (t[i+1] - t) / dx, north = wet * wet[j+1] * (t[j+1] - t)\n"
    "    t = t + (east - east[i-1] + north - north[j-1] + wet * t[i-1, j+1]) / 8\n"
    "    on i[0], k[0] { shore = t }\n"
    "    zonal = sum(t, i); z = z + sum(t, i, j) / 1024\n"
    "    t = t + wet * (shore + zonal / 64 + z + line[i-1] * has_columns) / 16; shore = shore + 1\n"
    "}\n"
    "report total = sum(t); report levels = sum(z); report rows = sum(zonal)\n";

/* Of the 3 x 3 rectangles, those of the ranks in turn. None has the first. Each column has one from
 * the third rank on. */
static const int PLACES[][2] = {{1, 1}, {2, 2}, {0, 2}, {2, 0}, {1, 2}, {0, 1}};

static sundog_run *start(sundog_program *program, sundog_run_options options)
{
    double wet[NX * NY] = {0};
    for (int n = 0; n < rank_count; n++)
        for (int point = 1; point < WIDTH * HEIGHT; point++)
            wet[PLACES[n][0] * WIDTH + point % WIDTH +
                NX * (PLACES[n][1] * HEIGHT + point / WIDTH)] = 1;
    sundog_run *run;
    SUCCEEDS(sundog_run_create(context, program, &options, &run));
    SUCCEEDS(sundog_run_set_field(run, "wet", NULL, NULL, wet));
    SUCCEEDS(sundog_run_advance(run, 4));
    return run;
}

static sundog_run_options own_rectangle(int allow)
{
    const int *place = PLACES[rank];
    return (sundog_run_options){.share_begin = {place[0] * WIDTH, place[1] * HEIGHT},
                                .share_end = {(place[0] + 1) * WIDTH, (place[1] + 1) * HEIGHT},
                                .allow = allow};
}

static void check_same(const double *wanted, sundog_run *run)
{
    double found[POINTS];
    SUCCEEDS(sundog_run_get_field(run, "t", NULL, NULL, found));
    for (int n = 0; n < POINTS; n++) {
        if (found[n] != wanted[n])
            fprintf(stderr, "t is %.17g at %d, not %.17g\n", found[n], n, wanted[n]);
        CHECK(found[n] == wanted[n]);
    }
}

/* The reference reads them, so that it sees the land too. */
static void check_files(const double *wanted, sundog_run *run, sundog_run *reference)
{
    char folder[] = "/tmp/sundog-land-XXXXXX", written[64], output[64];
    CHECK(rank > 0 || mkdtemp(folder));
    MPI_Bcast(folder, sizeof(folder), MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(written, sizeof(written), "%s/written.nc", folder);
    snprintf(output, sizeof(output), "%s/output.nc", folder);
    SUCCEEDS(sundog_run_write(run, written));
    SUCCEEDS(sundog_run_output(
        run, output, &(sundog_output_options){(const char *[]){"dx", "t"}, .field_count = 2}));
    SUCCEEDS(sundog_run_flush(run));
    SUCCEEDS(sundog_run_read(reference, "t", written, "t"));
    check_same(wanted, reference);
    SUCCEEDS(sundog_run_read(reference, "t", output, "t,time=0"));
    check_same(wanted, reference);
    sundog_run_destroy(run);
    CHECK(rank > 0 || (!unlink(written) && !unlink(output) && !rmdir(folder)));
}

static void the_sea_is_the_same(void)
{
    char text[sizeof(OCEAN) + 32];
    snprintf(text, sizeof(text), "%sparam has_columns = %d\n", OCEAN, rank_count >= 3);
    sundog_program *program = program_from(text, NULL, 0);
    sundog_run *reference = start(program, (sundog_run_options){.reference = true});
    double wanted[POINTS], wanted_reports[3], reports[3];
    SUCCEEDS(sundog_run_get_field(reference, "t", NULL, NULL, wanted));
    SUCCEEDS(sundog_run_reports(reference, wanted_reports));

    sundog_run_options options = own_rectangle(SUNDOG_ALLOW_OMITTED_LAND);
    options.blocks[0] = options.blocks[1] = 1 + rank_count % 2;
    sundog_run *run = start(program, options);
    check_same(wanted, run);
    SUCCEEDS(sundog_run_reports(run, reports));
    for (int n = 0; n < COUNT(reports); n++)
        CHECK(reports[n] == wanted_reports[n] && reports[n] > 0);
    check_files(wanted, run, reference);
    model_destroy((model_t){program, reference});
}

static void gaps_are_refused(void)
{
    sundog_program *program = program_from(
        "grid 12, 9; field t; points pier = (\"old\", 1, 2); step { at pier { t = 1 } }", NULL, 0);
    sundog_run *run;
    sundog_run_options options = own_rectangle(0);
    IS_WRONG(sundog_run_create(context, program, &options, &run), "SUNDOG_ALLOW_OMITTED_LAND");
    options.allow = SUNDOG_ALLOW_OMITTED_LAND;
    IS_WRONG(sundog_run_create(context, program, &options, &run), "the point 'old' of 'pier'");
    sundog_program_destroy(program);
}

int main(void)
{
    const test_t tests[] = {TEST(the_sea_is_the_same), TEST(gaps_are_refused)};
    char *compiler;
    CHECK(asprintf(&compiler, "%s/tests/programs/quick-cc", getenv("srcdir")) > 0);
    setenv("SUNDOG_CC", compiler, 0);
    free(compiler);
    return harness_run(tests, COUNT(tests));
}
