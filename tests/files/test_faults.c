/* Two jobs write every kind of file, and the disk fails at each of their writes in turn. After each
 * failure netCDF must open every file, every record that it shows must be right, those up to the
 * checkpoint must be there, and a further job must complete the files. */
#include <dirent.h>
#include <limits.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/api/harness.h"
#include "tests/files/faulty_disk.h"

/* A record has a chunk for each component. So the index gets a second level in the first job, after
 * its checkpoint; the second job takes that back, and makes it again. */
enum { POINTS = 6, COMPONENTS = 17, LAST_STEP = 4, MOST_RECORDS = 4200 };

static const char MODEL[] = "grid 3, 2\n"
                            "axis m = 17\n"
                            "field h, q[i, j, m]\n"
                            "points gauge = (0, 0)\n"
                            "describe time: units = \"s\", per_step = 0.5\n"
                            "stage fill {\n"
                            "    h = 1000 * step_number + 3 * j + i\n"
                            "    q = h + 6 * m\n"
                            "    at gauge { record h }\n"
                            "}\n"
                            "init { fill }\n"
                            "step { fill }\n";

static const char *const H[] = {"h"};
static const sundog_output_options MEANS = {H, 1, .period = "1s", .statistics = SUNDOG_MEAN};

static char folder[PATH_MAX];
static sundog_program *program;

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Returns how many files there were. */
static int empty_folder(void)
{
    int count = 0;
    DIR *entries = opendir(".");
    CHECK(entries);
    for (const struct dirent *entry; (entry = readdir(entries));)
        count += unlink(entry->d_name) == 0;
    closedir(entries);
    return count;
}

/* ---- Jobs ---- */

static bool start_files(sundog_run *run)
{
    const sundog_output_options small = {.fields = H, .field_count = 1, .every = 1, .deflate = 1};
    return !(exists("state.nc") && sundog_run_restore(run, "state.nc")) &&
           !sundog_run_record(run, "gauge", "series.nc") &&
           !sundog_run_record(run, "gauge", "series.csv") && !sundog_run_advance(run, 0) &&
           !sundog_run_output(run, "plain.nc", &(sundog_output_options){.every = 1}) &&
           !sundog_run_output(run, "small.nc", &small) &&
           !sundog_run_output(run, "means.nc", &MEANS);
}

static bool advance_to(sundog_run *run, int64_t step)
{
    return !sundog_run_advance(run, step - sundog_run_progress(run)) && !sundog_run_wait(run);
}

/* Goes on from the checkpoint if there is one, saves at one step, and ends at another. */
static bool run_job(int64_t saved, int64_t last)
{
    sundog_run *run;
    SUCCEEDS(sundog_run_create(context, program, &(sundog_run_options){.reference = true}, &run));
    bool well = start_files(run) && advance_to(run, saved) &&
                !(saved == 1 ? sundog_run_start_save : sundog_run_save)(run, "state.nc") &&
                advance_to(run, last) && !sundog_run_flush(run) && !sundog_run_write(run, "end.nc");
    sundog_run_destroy(run);
    return well;
}

/* ---- What netCDF finds ---- */

static const double *read_variable(int file, const char *name)
{
    static double values[MOST_RECORDS * COMPONENTS * POINTS];
    int variable = 0;
    CHECK(!nc_inq_varid(file, name, &variable) && !nc_get_var_double(file, variable, values));
    return values;
}

/* Record n has `count` values, which rise from `first` + n * `per_record`. */
static void check_variable(int file, const char *name, size_t records, size_t count, double first,
                           double per_record)
{
    const double *values = read_variable(file, name);
    for (size_t record = 0; record < records; record++)
        for (size_t n = 0; n < count; n++)
            CHECK(*values++ == first + (double)record * per_record + (double)n);
}

/* These return the step that a file has reached, or -1. */
static long long check_state(const char *path)
{
    int file = 0;
    long long step = -1;
    if (!exists(path))
        return step;
    CHECK(!nc_open(path, NC_NOWRITE, &file) &&
          !nc_get_att_longlong(file, NC_GLOBAL, "step", &step));
    check_variable(file, "q", 1, COMPONENTS * POINTS, 1000 * (double)step, 0);
    nc_close(file);
    return step;
}

static long long check_records(const char *path, const char *steps, const char *field, size_t count)
{
    int file = 0, time = 0;
    size_t records = 0, length = 0;
    if (!exists(path))
        return -1;
    CHECK(!nc_open(path, NC_NOWRITE, &file) && !nc_inq_dimid(file, "time", &time) &&
          !nc_inq_dimlen(file, time, &records) && records <= MOST_RECORDS &&
          !nc_inq_attlen(file, NC_GLOBAL, "model", &length));
    check_variable(file, "time", records, 1, 0, 0.5);
    check_variable(file, steps, records, 1, 0, 1);
    check_variable(file, field, records, count, 0, 1000);
    nc_close(file);
    return (long long)records - 1;
}

/* Gives the last step that the next record is not yet due at. */
static long long check_means(void)
{
    int file = 0, time = 0;
    size_t records = 0;
    if (!exists("means.nc"))
        return -1;
    CHECK(!nc_open("means.nc", NC_NOWRITE, &file) && !nc_inq_dimid(file, "time", &time) &&
          !nc_inq_dimlen(file, time, &records) && records <= MOST_RECORDS);
    check_variable(file, "time_bnds", records, 2, 0, 1);
    check_variable(file, "h", records, POINTS, 1500, 2000);
    nc_close(file);
    return 2 * (long long)records + 1;
}

static long long check_csv(void)
{
    FILE *file = fopen("series.csv", "r");
    if (!file)
        return -1;
    char line[80], expected[80];
    CHECK(fgets(line, sizeof(line), file) && strcmp(line, "step,time,station,h\n") == 0);
    int step = 0;
    for (; fgets(line, sizeof(line), file); step++) {
        snprintf(expected, sizeof(expected), "%d,%g,1,%d\n", step, step * 0.5, 1000 * step);
        CHECK(strcmp(line, expected) == 0);
    }
    fclose(file);
    return step - 1;
}

static void check_files(long long least, long long most)
{
    const long long reached[] = {check_records("plain.nc", "step_number", "q", COMPONENTS * POINTS),
                                 check_records("plain.nc", "step_number", "h", POINTS),
                                 check_records("small.nc", "step_number", "h", POINTS),
                                 check_records("series.nc", "step", "h", 1), check_csv()};
    for (int n = 0; n < COUNT(reached); n++)
        CHECK(reached[n] >= least && reached[n] <= most);
    long long means = check_means();
    CHECK(means >= least && means <= most + 1);
}

/* ---- Tests ---- */

/* A failed write leaves much the same on the disk as a kill. So to save time, those tests take only
 * one write in `stride`, unless SUNDOG_TEST_EVERY_WRITE is set. */
static void fail_each_write(fault_t fault, int stride, int least_count)
{
    int at = 1;
    for (bool came = true; came; at += getenv("SUNDOG_TEST_EVERY_WRITE") ? 1 : stride) {
        faulty_disk_arm(folder, fault, at);
        bool well = run_job(1, LAST_STEP) && run_job(LAST_STEP - 1, LAST_STEP);
        came = faulty_disk_disarm();
        CHECK(well ? !came : strstr(sundog_error_message(), "No space left on device") != NULL);
        check_files(check_state("state.nc"), LAST_STEP);
        check_state("end.nc");

        CHECK(run_job(LAST_STEP, LAST_STEP));
        check_files(LAST_STEP, LAST_STEP);
        CHECK(check_state("end.nc") == LAST_STEP);
        CHECK(empty_folder() == 7); /* and so no temporary file, and no lock */
    }
    CHECK(at > least_count);
}

static void a_kill_before_any_write(void)
{
    fail_each_write(FAULT_FREEZE, 1, 150);
}

static void a_kill_within_any_write(void)
{
    fail_each_write(FAULT_TEAR, 1, 10);
}

static void a_full_disk_at_any_write(void)
{
    fail_each_write(FAULT_FULL, 5, 150);
}

static void one_failure_at_any_write(void)
{
    fail_each_write(FAULT_ONCE, 7, 150);
}

static off_t size_of(const char *path)
{
    struct stat status;
    CHECK(stat(path, &status) == 0);
    return status.st_size;
}

/* The index has three levels from record 241 on, and the stamps a second chunk from 512. */
static void long_files_are_cut_back_anywhere(void)
{
    static const int saved[] = {0, 2, 3, 240, 241, 511, 512};
    enum { STEPS = 600, HISTORY_BYTES = 8192 };
    faulty_disk_arm(folder, FAULT_NONE, 1);
    off_t first_size = 0;
    for (int n = 0; n < COUNT(saved); n++) {
        CHECK(run_job(saved[n], STEPS));
        check_files(STEPS, STEPS);
        first_size = n ? first_size : size_of("plain.nc");
        CHECK(size_of("plain.nc") <= first_size + n * HISTORY_BYTES);
    }
    empty_folder();
}

/* ---- The checks that the command makes are the library's ---- */

static void no_call_replaces_another_file(void)
{
    const sundog_run_options plain = {.reference = true};
    const sundog_output_options each = {.every = 1};
    sundog_run *run, *second;
    CHECK(run_job(1, 2));
    SUCCEEDS(sundog_run_create(context, program, &plain, &run));
    SUCCEEDS(sundog_run_create(context, program, &plain, &second));
    SUCCEEDS(sundog_run_advance(run, 2));
    SUCCEEDS(sundog_run_read(run, "h", "small.nc", "h,time=-1"));
    SUCCEEDS(sundog_run_read(run, "q", "end.nc", "q"));
    IS_WRONG(sundog_run_write(run, "./small.nc"), "would replace an input");
    IS_WRONG(sundog_run_save(run, "small.nc"), "would replace an input");
    IS_WRONG(sundog_run_output(run, "state.nc", NULL), "would replace the checkpoint");
    SUCCEEDS(sundog_run_write(run, "end.nc"));

    SUCCEEDS(sundog_run_output(run, "new.nc", &each));
    IS_WRONG(sundog_run_output(run, "new.nc", &each), "two outputs");
    IS_WRONG(sundog_run_record(run, "gauge", "new.nc"), "two outputs");
    FAILS(sundog_run_write(second, "new.nc"), "another run is writing it");
    sundog_run_destroy(run);
    SUCCEEDS(sundog_run_write(second, "new.nc"));
    sundog_run_destroy(second);
    check_files(2, 2);
    CHECK(empty_folder() == 8);
}

int main(void)
{
    static const test_t tests[] = {
        TEST(no_call_replaces_another_file), TEST(long_files_are_cut_back_anywhere),
        TEST(a_kill_before_any_write),       TEST(a_kill_within_any_write),
        TEST(a_full_disk_at_any_write),      TEST(one_failure_at_any_write)};
    char name[] = "/tmp/sundog-faults-XXXXXX";
    CHECK(mkdtemp(name) && realpath(name, folder) && chdir(folder) == 0);
    program = program_from(MODEL, NULL, 0);
    SUCCEEDS(sundog_program_prepare_output(program, &MEANS));
    SUCCEEDS(
        sundog_context_create(&(sundog_context_options){.device = SUNDOG_DEVICE_CPU}, &context));
    for (int n = 0; n < COUNT(tests); n++) {
        fprintf(stderr, "%s\n", tests[n].name);
        tests[n].function();
    }
    /* A job gives up at its first failure, so the context may have another to tell. */
    CHECK(!sundog_context_destroy(context) || strstr(sundog_error_message(), "No space left"));
    sundog_program_destroy(program);
    CHECK(rmdir(folder) == 0);
    return EXIT_SUCCESS;
}
