/* The host reads and changes fields and scalars between steps. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <mpi.h>

#include "tests/api/harness.h"

enum { NX = 11, NY = 7, NZ = 2 };

/* No step writes `fixed`, so only the host's changes make its halo stale. */
static const char text[] = "grid 11, 7, 2\n"
                           "periodic i, j\n"
                           "scalar gain = 1, total = 0\n"
                           "field a, b, fixed[i, j], row[i]: f64\n"
                           "field single: f32\n"
                           "field whole: i32\n"
                           "init { a = a + i + 100 * j + 10000 * k }\n"
                           "step {\n"
                           "    b = a[i-1, j+1] + gain * fixed[j-1] + row[i+1]\n"
                           "    swap a, b\n"
                           "    total = total + sum(a[i+1] + a[j-1])\n"
                           "}\n"
                           "report now = step_number\n";

/* The same model, as plain arrays. */
typedef struct mirror {
    double a[NZ][NY][NX], fixed[NY][NX], row[NX], gain, total;
} mirror_t;

static void mirror_step(mirror_t *mirror)
{
    mirror_t old = *mirror;
    for (int k = 0; k < NZ; k++)
        for (int j = 0; j < NY; j++)
            for (int i = 0; i < NX; i++) {
                mirror->a[k][j][i] = old.a[k][(j + 1) % NY][(i + NX - 1) % NX] +
                                     old.gain * old.fixed[(j + NY - 1) % NY][i] +
                                     old.row[(i + 1) % NX];
                mirror->total += 2 * mirror->a[k][j][i];
            }
}

static void advance_both(model_t model, mirror_t *mirror, int steps)
{
    SUCCEEDS(sundog_run_advance(model.run, steps));
    for (int n = 0; n < steps; n++)
        mirror_step(mirror);
}

static void check_mirrored(model_t model, const mirror_t *mirror)
{
    double a[NZ][NY][NX], total;
    SUCCEEDS(sundog_run_get_field(model.run, "a", NULL, NULL, &a[0][0][0]));
    for (int n = 0; n < NZ * NY * NX; n++)
        CHECK(a[n / (NX * NY)][n / NX % NY][n % NX] ==
              mirror->a[n / (NX * NY)][n / NX % NY][n % NX]);
    SUCCEEDS(sundog_run_get_scalar(model.run, "total", &total));
    CHECK(total == mirror->total);
}

static void check_changes(sundog_run_options options)
{
    model_t model = model_create(text, NULL, 0, options);
    mirror_t mirror = {.gain = 1};

    /* What is set before the first advance is seen by `init`. */
    mirror.a[1][2][3] = 5;
    SUCCEEDS(sundog_run_set_field(model.run, "a", NULL, NULL, &mirror.a[0][0][0]));
    for (int k = 0; k < NZ; k++)
        for (int j = 0; j < NY; j++)
            for (int i = 0; i < NX; i++)
                mirror.a[k][j][i] += i + 100 * j + 10000 * k;
    advance_both(model, &mirror, 3);
    check_mirrored(model, &mirror);

    for (int round = 1; round <= 3; round++) {
        for (int n = 0; n < NX * NY; n++)
            mirror.fixed[n / NX][n % NX] = mirror.row[n % NX] = n * round % 13;
        SUCCEEDS(sundog_run_set_field(model.run, "fixed", NULL, NULL, &mirror.fixed[0][0]));
        SUCCEEDS(sundog_run_set_field(model.run, "row", NULL, NULL, mirror.row));
        advance_both(model, &mirror, round);

        /* Steps that are still queued keep the old value. */
        mirror.gain = -round;
        SUCCEEDS(sundog_run_set_scalar(model.run, "gain", mirror.gain));
        advance_both(model, &mirror, 2);
        mirror.total = round;
        SUCCEEDS(sundog_run_set_scalar(model.run, "total", round));

        /* One point of one rank, which is in the halo of others. */
        mirror.a[1][0][NX - 1] = -7;
        SUCCEEDS(sundog_run_set_field(model.run, "a", (int[]){NX - 1, 0, 1}, (int[]){NX, 1, 2},
                                      (double[]){-7}));
        advance_both(model, &mirror, 1);
        check_mirrored(model, &mirror);
    }
    CHECK(model_report(model) == 18);
    CHECK(sundog_run_progress(model.run) == 18);
    model_destroy(model);
}

static void changes_between_steps(void)
{
    check_changes((sundog_run_options){.reference = true});
    check_changes((sundog_run_options){0});
    if (rank_count <= 2)
        check_changes((sundog_run_options){.blocks = {2, 3}});
}

static void boxes(void)
{
    model_t model = model_create(text, NULL, 0, (sundog_run_options){0});
    SUCCEEDS(sundog_run_advance(model.run, 0));
    double values[5][7] = {{0}};
    SUCCEEDS(sundog_run_get_field(model.run, "a", (int[]){2, 1, 1}, (int[]){9, 6, 2}, values[0]));
    for (int j = 1; j < 6; j++)
        for (int i = 2; i < 9; i++)
            CHECK(values[j - 1][i - 2] == i + 100 * j + 10000);

    double untouched = 42;
    SUCCEEDS(
        sundog_run_get_field(model.run, "a", (int[]){4, 0, 0}, (int[]){4, NY, NZ}, &untouched));
    CHECK(untouched == 42);
    model_destroy(model);
}

static void values_take_the_type_of_the_field(void)
{
    model_t model = model_create(text, NULL, 0, (sundog_run_options){0});
    const int begin[] = {4, 3, 0}, end[] = {6, 4, 1};
    const double given[] = {0.1, -2.75};
    double found[2];
    SUCCEEDS(sundog_run_set_field(model.run, "single", begin, end, given));
    SUCCEEDS(sundog_run_get_field(model.run, "single", begin, end, found));
    CHECK(found[0] == 0.1F && found[1] == -2.75);
    SUCCEEDS(sundog_run_set_field(model.run, "whole", begin, end, given));
    SUCCEEDS(sundog_run_get_field(model.run, "whole", begin, end, found));
    CHECK(found[0] == 0 && found[1] == -2);
    model_destroy(model);
}

static void two_runs_of_one_program(void)
{
    model_t first = model_create(text, NULL, 0, (sundog_run_options){0}), second = first;
    SUCCEEDS(sundog_run_create(context, first.program, NULL, &second.run));
    mirror_t mirrors[2] = {{.gain = 1}};
    SUCCEEDS(sundog_run_advance(first.run, 0));
    SUCCEEDS(sundog_run_get_field(first.run, "a", NULL, NULL, &mirrors[0].a[0][0][0]));
    mirrors[1] = mirrors[0];
    for (int round = 0; round < 10; round++) {
        advance_both(first, &mirrors[0], 1);
        advance_both(second, &mirrors[1], 3);
    }
    check_mirrored(first, &mirrors[0]);
    check_mirrored(second, &mirrors[1]);

    /* With work still queued. */
    SUCCEEDS(sundog_run_advance(second.run, 20));
    sundog_run_destroy(second.run);
    model_destroy(first);
}

/* Going back must also renew the halos of a field that no step writes. */
static void back_to_a_checkpoint(void)
{
    char path[] = "/tmp/sundog-checkpoint-XXXXXX";
    CHECK(rank > 0 || close(mkstemp(path)) == 0);
    MPI_Bcast(path, sizeof(path), MPI_CHAR, 0, MPI_COMM_WORLD);
    model_t model = model_create(text, NULL, 0, (sundog_run_options){0});
    IS_WRONG(sundog_run_save(model.run, path), "before `init`");
    FAILS(sundog_run_restore(model.run, path), "empty");

    mirror_t mirror = {.gain = 1};
    SUCCEEDS(sundog_run_advance(model.run, 0));
    SUCCEEDS(sundog_run_get_field(model.run, "a", NULL, NULL, &mirror.a[0][0][0]));
    advance_both(model, &mirror, 3);
    SUCCEEDS(sundog_run_save(model.run, path));
    SUCCEEDS(sundog_run_set_field(model.run, "fixed", NULL, NULL, &mirror.a[0][0][0]));
    SUCCEEDS(sundog_run_set_scalar(model.run, "gain", 5));
    SUCCEEDS(sundog_run_advance(model.run, 4));

    SUCCEEDS(sundog_run_restore(model.run, path));
    CHECK(sundog_run_progress(model.run) == 3);
    advance_both(model, &mirror, 2);
    check_mirrored(model, &mirror);
    CHECK(model_report(model) == 5);
    model_destroy(model);
    CHECK(rank > 0 || remove(path) == 0);
}

/* A record has the fields as its step left them, and a run that goes back takes later ones back. */
static void records_follow_the_run(void)
{
    char paths[2][32] = {"/tmp/sundog-checkpoint-XXXXXX", "/tmp/sundog-records-XXXXXX"};
    CHECK(rank > 0 || (close(mkstemp(paths[0])) == 0 && close(mkstemp(paths[1])) == 0));
    MPI_Bcast(paths, sizeof(paths), MPI_CHAR, 0, MPI_COMM_WORLD);
    model_t model = model_create(text, NULL, 0, (sundog_run_options){0});
    const sundog_output_options records = {(const char *[]){"a"}, 1, .every = 2};
    IS_WRONG(sundog_run_output(model.run, paths[1], &records), "before `init`");

    mirror_t mirror = {.gain = 1}, zeros = {0};
    SUCCEEDS(sundog_run_advance(model.run, 0));
    SUCCEEDS(sundog_run_get_field(model.run, "a", NULL, NULL, &mirror.a[0][0][0]));
    IS_WRONG(sundog_run_output(model.run, paths[1], &(sundog_output_options){.deflate = 10}),
             "0 to 9");
    IS_WRONG(sundog_run_output(model.run, paths[1], &(sundog_output_options){.field_count = 1}),
             "NULL");
    SUCCEEDS(sundog_run_output(model.run, paths[1], &records));
    IS_WRONG(sundog_run_output(model.run, paths[1], NULL), "two outputs");
    advance_both(model, &mirror, 3);
    SUCCEEDS(sundog_run_save(model.run, paths[0]));
    SUCCEEDS(sundog_run_advance(model.run, 9));

    SUCCEEDS(sundog_run_restore(model.run, paths[0]));
    advance_both(model, &mirror, 1);
    SUCCEEDS(sundog_run_set_field(model.run, "a", NULL, NULL, &zeros.a[0][0][0]));
    model_destroy(model);

    model = model_create(text, NULL, 0, (sundog_run_options){.reference = true});
    FAILS(sundog_run_read(model.run, "a", paths[1], "a,time=3"), "time = 3,");
    SUCCEEDS(sundog_run_read(model.run, "a", paths[1], "a,time=2"));
    SUCCEEDS(sundog_run_set_scalar(model.run, "total", mirror.total));
    check_mirrored(model, &mirror);
    model_destroy(model);
    CHECK(rank > 0 || (remove(paths[0]) == 0 && remove(paths[1]) == 0));
}

static int do_nothing(const sundog_block *block)
{
    (void)block;
    return 0;
}

/* Only the hand-written stage reads `rate`. The step halves the record of its forcing. */
static model_t forced_model(int rate)
{
    const sundog_stage idle = {.name = "idle",
                               .accesses =
                                   &(sundog_access){.field = "total", .mode = SUNDOG_READ_WRITE},
                               .access_count = 1,
                               .scalars = (const char *[]){"rate"},
                               .scalar_count = 1,
                               .cpu = do_nothing};
    char forced[200];
    snprintf(forced, sizeof(forced),
             "param rate = %d; grid 6, 6; field a, total; report total = minval(total)\n"
             "step { a = a / 2; total = total + a; idle }",
             rate);
    return model_create(forced, &idle, 1, (sundog_run_options){0});
}

static void forcing_goes_on(void)
{
    char paths[2][32] = {"/tmp/sundog-checkpoint-XXXXXX", "/tmp/sundog-records-XXXXXX"};
    CHECK(rank > 0 || (close(mkstemp(paths[0])) == 0 && close(mkstemp(paths[1])) == 0));
    MPI_Bcast(paths, sizeof(paths), MPI_CHAR, 0, MPI_COMM_WORLD);
    model_t model = model_create("grid 6, 6; field a; init { a = 4 }; step { a = 2 * a }\n"
                                 "describe time: per_step = 2",
                                 NULL, 0, (sundog_run_options){.reference = true});
    SUCCEEDS(sundog_run_advance(model.run, 0));
    SUCCEEDS(sundog_run_output(model.run, paths[1], &(sundog_output_options){.every = 1}));
    SUCCEEDS(sundog_run_advance(model.run, 2));
    model_destroy(model);

    model = forced_model(1);
    SUCCEEDS(sundog_run_read(model.run, "a", paths[1], "a,every=2"));
    SUCCEEDS(sundog_run_advance(model.run, 3));
    SUCCEEDS(sundog_run_save(model.run, paths[0]));
    model_destroy(model);

    model = forced_model(2);
    FAILS(sundog_run_restore(model.run, paths[0]), "parameter rate: 1 in the checkpoint, but 2");
    SUCCEEDS(sundog_run_advance(model.run, 2));
    FAILS(sundog_run_save(model.run, paths[0]), "a checkpoint of step 3");
    model_destroy(model);

    model = forced_model(1);
    SUCCEEDS(sundog_run_restore(model.run, paths[0]));
    FAILS(sundog_run_advance(model.run, 3), "now has no forcing");
    SUCCEEDS(sundog_run_read(model.run, "a", paths[1], "a,every=2"));
    SUCCEEDS(sundog_run_advance(model.run, 3));
    CHECK(model_report(model) == 2 + 1 + 4 + 2 + 8 + 4);
    model_destroy(model);
    CHECK(rank > 0 || (remove(paths[0]) == 0 && remove(paths[1]) == 0));
}

/* Runs ten steps of 0.7 hours under linear forcing, and gives a report that sums what they saw. */
static double blended_total(const char *path, bool on_device)
{
    sundog_program *program = NULL;
    sundog_run *run = NULL;
    SUCCEEDS(sundog_program_create(&program));
    SUCCEEDS(sundog_program_load_text(program, "blended",
                                      "grid 6, 6; field a: f32; field total; scalar time\n"
                                      "describe time: units = \"hours since 2001-01-01\"\n"
                                      "step { total = total + a; time = time + 0.7 }\n"
                                      "report total = maxval(total)"));
    if (on_device)
        SUCCEEDS(sundog_program_prepare_read(program, "a", "a,by=date,linear"));
    SUCCEEDS(sundog_run_create(context, program, NULL, &run));
    if (on_device)
        IS_WRONG(sundog_run_advance(run, 1), "prepared for linear forcing of 'a'");
    SUCCEEDS(sundog_run_read(run, "a", path, "a,by=date,linear"));

    double end = 0, time = 0, total = 0;
    int64_t last_step = SUNDOG_UNTIL_STOP;
    const char *date = NULL;
    SUCCEEDS(sundog_run_parse_time(run, "2001-01-01 07:00", &end));
    SUCCEEDS(sundog_run_check_until(run, end, &last_step));
    SUCCEEDS(sundog_run_advance_until(run, end, 4));
    CHECK(last_step == 10 && !sundog_run_has_reached(run, end));
    FAILS(sundog_run_advance_until(run, 10, SUNDOG_UNTIL_STOP), "after 2001-01-01 08:00");
    SUCCEEDS(sundog_run_advance_until(run, end, SUNDOG_UNTIL_STOP));
    SUCCEEDS(sundog_run_get_time(run, &time, &date));
    CHECK(sundog_run_progress(run) == 10 && strcmp(date, "2001-01-01 07:00") == 0);
    SUCCEEDS(sundog_run_reports(run, &total));
    sundog_run_destroy(run);
    sundog_program_destroy(program);
    return total;
}

static void host_and_device_blend_alike(void)
{
    char path[] = "/tmp/sundog-records-XXXXXX";
    CHECK(rank > 0 || close(mkstemp(path)) == 0);
    MPI_Bcast(path, sizeof(path), MPI_CHAR, 0, MPI_COMM_WORLD);
    model_t model = model_create("grid 6, 6; field a; step { a = step_number * 2 / 3 }\n"
                                 "describe time: units = \"hours since 2001-01-01\", per_step = 2",
                                 NULL, 0, (sundog_run_options){.reference = true});
    SUCCEEDS(sundog_run_advance(model.run, 0));
    SUCCEEDS(sundog_run_output(model.run, path, &(sundog_output_options){.every = 1}));
    SUCCEEDS(sundog_run_advance(model.run, 4));
    model_destroy(model);
    double total = blended_total(path, false);
    CHECK(fabs(total - 45 * 0.7 / 3) < 1e-5 && total == blended_total(path, true));
    CHECK(rank > 0 || remove(path) == 0);
}

int main(void)
{
    const test_t tests[] = {TEST(changes_between_steps),
                            TEST(boxes),
                            TEST(values_take_the_type_of_the_field),
                            TEST(two_runs_of_one_program),
                            TEST(back_to_a_checkpoint),
                            TEST(records_follow_the_run),
                            TEST(forcing_goes_on),
                            TEST(host_and_device_blend_alike)};
    return harness_run(tests, COUNT(tests));
}
