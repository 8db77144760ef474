/* Runs on a host's shares and arrays give the bits of the reference interpreter, while the host
 * changes fields between steps. SUNDOG_TEST_SERIES names other random programs, as
 * FAMILY:SEED:COUNT. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/lending.h"
#include "tests/api/long_rows.h"
#include "tests/api/stages.h"
#include "tests/driver/random_program.h"

typedef struct twins {
    sundog_program *program;
    sundog_run *reference, *run;
    lender_t lender;
} twins_t;

static double *field_of(const twins_t *twins, sundog_run *run, const char *field, size_t *count)
{
    int shape[3];
    SUCCEEDS(sundog_program_field_shape(twins->program, field, shape));
    *count = (size_t)shape[0] * shape[1] * shape[2];
    double *values = calloc(*count, sizeof(double));
    CHECK(values);
    SUCCEEDS(sundog_run_get_field(run, field, NULL, NULL, values));
    return values;
}

static void check_same(const double *a, const double *b, size_t count)
{
    for (size_t n = 0; n < count; n++)
        CHECK(isnan(a[n]) ? isnan(b[n]) : a[n] == b[n] && signbit(a[n]) == signbit(b[n]));
}

static void check_array(const twins_t *twins, int number)
{
    size_t count;
    double *values = field_of(twins, twins->reference, twins->lender.arrays[number].field, &count);
    lender_check(&twins->lender, number, values);
    free(values);
}

static void change_array(const twins_t *twins, int number)
{
    size_t count;
    const char *field = twins->lender.arrays[number].field;
    double *values = field_of(twins, twins->reference, field, &count);
    for (size_t n = 0; n < count; n++)
        values[n] = 1 + random_below(5);
    SUCCEEDS(sundog_run_set_field(twins->reference, field, NULL, NULL, values));
    lender_put(&twins->lender, number, values);
    free(values);
}

static void advance(const twins_t *twins, int steps)
{
    SUCCEEDS(sundog_run_advance(twins->reference, steps));
    SUCCEEDS(sundog_run_advance(twins->run, steps));
}

static void check_fields_and_reports(const twins_t *twins)
{
    for (int n = 0; n < sundog_program_field_count(twins->program); n++) {
        size_t count;
        const char *field = sundog_program_field_name(twins->program, n);
        double *wanted = field_of(twins, twins->reference, field, &count);
        double *found = field_of(twins, twins->run, field, &count);
        check_same(wanted, found, count);
        free(wanted);
        free(found);
    }
    int count = sundog_program_report_count(twins->program);
    double wanted[count + 1], found[count + 1];
    SUCCEEDS(sundog_run_reports(twins->reference, wanted));
    SUCCEEDS(sundog_run_reports(twins->run, found));
    check_same(wanted, found, count);
}

/* Takes the program. A plain host's arrays must not be converted. */
static void compare(sundog_program *program, lending_t manner, sundog_run_options choices)
{
    twins_t twins = {.program = program};
    lender_create(&twins.lender, program, manner);
    sundog_run_options *options = &twins.lender.options;
    options->blocks[0] = options->blocks[1] = choices.blocks[0];
    options->steps_per_pass = choices.steps_per_pass;
    options->tune = choices.tune;
    options->allow = choices.allow;
    SUCCEEDS(sundog_run_create(context, program,
                               &(sundog_run_options){.reference = true, .allow = choices.allow},
                               &twins.reference));
    SUCCEEDS(sundog_run_create(context, program, options, &twins.run));
    CHECK(manner == LENDS_ANYHOW || device == SUNDOG_DEVICE_OPENCL ||
          (manner == LENDS_IN_PIECES && device != SUNDOG_DEVICE_CPU) ||
          !strstr(sundog_run_warnings(twins.run), "copied"));
    for (int n = 0; n < options->array_count; n++)
        change_array(&twins, n);
    SUCCEEDS(sundog_run_release(twins.run, NULL));

    for (int round = 0; round < (choices.tune ? 8 : 3); round++) {
        advance(&twins, 1 + round % 3);
        SUCCEEDS(sundog_run_acquire(twins.run, NULL, SUNDOG_READ));
        for (int n = 0; n < options->array_count; n++)
            check_array(&twins, n);
        SUCCEEDS(sundog_run_release(twins.run, NULL));

        advance(&twins, 1);
        int chosen = random_below(options->array_count);
        const char *field = options->arrays[chosen].field;
        SUCCEEDS(
            sundog_run_acquire(twins.run, field, round % 2 ? SUNDOG_WRITE : SUNDOG_READ_WRITE));
        if (round % 2 == 0)
            check_array(&twins, chosen);
        change_array(&twins, chosen);
        SUCCEEDS(sundog_run_release(twins.run, field));
    }
    advance(&twins, 1);
    check_fields_and_reports(&twins);
    sundog_run_destroy(twins.reference);
    model_destroy((model_t){program, twins.run});
    lender_destroy(&twins.lender);
}

/* Swaps, a field that shifts itself, a derived field, a reduction, a source, and all three types.
 */
static void hand_written_and_generated_stages(void)
{
    static const char text[] =
        "grid 21, 9, 3\nperiodic i, j\nscalar gain = 0.5, offset = 0.25\n"
        "field a, b, old, plane[i, j]\nfield x, y : f32\nfield mask : i32\n"
        "step {\n"
        "    lopsided(a, b); swap a, b; single(x, y, mask)\n"
        "    old = b; b = (b[i+1] + b[j-1] + a) / exp(plane[i-1]); x = y / 8\n"
        "    offset = maxval(b) / 1000\n"
        "}\nreport total = sum(a)\n";
    const sundog_stage stages[] = {stage_plain(LOPSIDED), stage_plain(SINGLE)};
    for (int seed = 0; seed < 2; seed++) {
        random_seed(seed + 10 * rank_count);
        compare(program_from(text, stages, COUNT(stages)), seed ? LENDS_ANYHOW : LENDS_PLAINLY,
                (sundog_run_options){.blocks = {2}});
    }
}

/* Tuning streams these rows, cuts them into strips, and passes them through staging buffers. The
 * arrays, and the rows of each, are aligned differently. The host makes the guard fail here and
 * there. */
static void rows_of_many_cache_lines(void)
{
    static const struct {
        int text, seed;
    } trials[] = {{0, 0}, {0, 1}, {1, 1}, {2, 2}, {3, 0}, {3, 1}, {4, 0}, {5, 0}};
    for (int n = 0; n < COUNT(trials) && rank_count == 1; n++) {
        random_seed(trials[n].seed);
        compare(program_from(long_rows[trials[n].text], NULL, 0), LENDS_PLAINLY,
                (sundog_run_options){.blocks = {1}, .steps_per_pass = 1, .tune = true});
    }
}

/* The last has kernels that were compiled for another size. */
typedef enum { AS_USUAL, TUNED, AHEAD_OF_TIME, RESIZED } manner_t;

/* NULL if the text is refused. Without a folder, kernels are compiled as usual. */
static sundog_program *load_with(const char *text, const char *folder, bool resized)
{
    sundog_program *program;
    SUCCEEDS(sundog_program_create(&program));
    if (folder)
        SUCCEEDS(sundog_program_use_kernels(program, folder));
    if (resized) { /* by whole periods of the strides */
        SUCCEEDS(sundog_program_set(program, "wider", 48));
        SUCCEEDS(sundog_program_set(program, "longer", 24));
    }
    if (sundog_program_load_text(program, "model", text) == SUNDOG_OK)
        return program;
    sundog_program_destroy(program);
    return NULL;
}

static sundog_program *load(const char *text, manner_t manner, int steps_per_pass)
{
    if (manner < AHEAD_OF_TIME || device == SUNDOG_DEVICE_OPENCL)
        return load_with(text, NULL, false);
    char *folder;
    CHECK(asprintf(&folder, "%s/aot", getenv("SUNDOG_CACHE")) > 0);
    sundog_program *program = load_with(text, folder, false);
    if (program && rank == 0)
        SUCCEEDS(sundog_program_compile(
            program, &(sundog_compile_options){gpu_architecture(), steps_per_pass, false}));
    if (program && manner == RESIZED) {
        sundog_program_destroy(program);
        program = load_with(text, folder, true);
    }
    free(folder);
    return program;
}

static void listed_points_and_computed_indices(void)
{
    static const char text[] =
        "param rate = 0.5\ngrid 11, 5, 4\nfield t, top[i, j], found[i, j]\n"
        "points burners(size) = (3, 2, 1, 1), (10, 4, 3, 10)\n"
        "step { at burners { t = t + size * rate + top }; found = t[k=top] }\n";
    for (int aot = 0; aot < 2 && rank_count <= 2; aot++) {
        random_seed(aot);
        compare(load(text, aot ? AHEAD_OF_TIME : AS_USUAL, 0), LENDS_PLAINLY,
                (sundog_run_options){0});
    }
}

static void fields_on_faces(void)
{
    for (int seed = 0; seed < 3 && rank_count <= 2; seed++) {
        char text[400];
        snprintf(text, sizeof(text),
                 "grid 13, 6, 2\nperiodic j\nboundary h: clamp on i\n"
                 "field h, u[face i, j, k], next[face i, j, k], v[i, face j, k], w[i, j, face k]\n"
                 "step {\n"
                 "    next = u + (h - h[i-1]) / 4; swap u, next; v = v + (h - h[j-1]) / 4; %s\n"
                 "    h = h + (u[i+1] - u + v[j+1] - v + w[k+1] - w) / 4\n"
                 "}\nreport total = sum(u)\n",
                 seed ? "w = w / 2" : "");
        random_seed(seed);
        compare(load(text, AS_USUAL, 0), seed ? LENDS_ANYHOW : LENDS_PLAINLY,
                (sundog_run_options){.blocks = {seed}});
    }
}

static const char COLUMNS[] =
    "grid 37, 5, 4\nperiodic i\nfield t, q, flux[i, j, face k], top[i, j], width[i]\nfield wet: "
    "i32\n"
    "step {\n"
    "    temp near; near = i * j; t = t / exp(top / 64) + near[i+1] + width\n"
    "    flux = flux / exp(top / 64) + 1\n"
    "    forward { on k[1:] { flux = flux[k-1] + q[k-1] } }\n"
    "    on i[2:-3] { q = wet > 2 ? flux[k+1] - flux : t[k=wet] }; top = sum(t, k)\n"
    "}\nreport total = sum(top)\n";

/* Neither blocks of nproma nor faces beside cells need a copy. */
static void columns_in_blocks(void)
{
    for (int seed = 0; seed < 3 && rank_count <= 2; seed++) {
        random_seed(seed);
        compare(program_from(COLUMNS, NULL, 0), LENDS_IN_PIECES,
                (sundog_run_options){.blocks = {seed}});
    }
}

/* The unused field outgrows the caches of 16 cores. Each plane fills whole pages, so that a first
 * cache with few ways finds them in conflict. */
static void large_and_crowded_arrays_ahead_of_time(void)
{
    static const char text[] =
        "grid 153, 10, 6000\nperiodic i, j\nfield unused\n"
        "field a[i, j], b[i, j], c[i, j], d[i, j], e[i, j], f[i, j], g[i, j], h[i, j]\n"
        "field m[i, j], n[i, j], o[i, j], p[i, j], q[i, j], x[i, j], y[i, j]\n"
        "step {\n"
        "    x = ((((a[i-1] + a[i+1]) * b + b[i+1, j+1]) * c + d) * e + f) / g / h\n"
        "    y = (((x * m + m[i-1]) * n + n[i+1]) * o + p) * q; swap a, x\n"
        "}\n";
    random_seed(0);
    if (rank_count == 1)
        compare(load(text, AHEAD_OF_TIME, 0), LENDS_PLAINLY, (sundog_run_options){0});
}

static void check_series(const char *name, manner_t manner)
{
    series_t series;
    CHECK(series_read(name, &series));
    int steps_per_pass = series.family == FAMILY_TIME_BLOCKS ? 2 : 0;
    for (int seed = series.first; seed < series.first + series.count; seed++) {
        sundog_program *program = NULL;
        if (rank == 0)
            fprintf(stderr, "    %s:%d\n", family_name(series.family), seed);
        for (int attempt = 1; !program; attempt++) {
            CHECK(attempt <= MOST_ATTEMPTS);
            char *text = random_program(series.family, seed, attempt, &(test_case_t){0});
            if (manner == RESIZED)
                text = random_program_resizable(text);
            program = load(text, manner, steps_per_pass);
            free(text);
        }
        random_seed(seed);
        compare(program, LENDS_ANYHOW,
                (sundog_run_options){.blocks = {seed % 3},
                                     .steps_per_pass = steps_per_pass,
                                     .tune = manner == TUNED,
                                     .allow = SUNDOG_ALLOW_NAN});
    }
}

static void random_programs(void)
{
    const char *wanted = getenv("SUNDOG_TEST_SERIES");
    if (wanted) {
        for (manner_t manner = AS_USUAL; manner <= RESIZED; manner++)
            check_series(wanted, manner);
    } else if (rank_count == 1) {
        check_series("reuse:18", TUNED);
        check_series("general:1:3", AS_USUAL);
        check_series("sweeps:1", AHEAD_OF_TIME);
        check_series("general:9:2", RESIZED);
        check_series("speculation:4", AS_USUAL);
        check_series("speculation:30", TUNED);
    } else if (rank_count == 2) {
        check_series("general:5:2", AS_USUAL);
        check_series("general:7", AHEAD_OF_TIME);
        check_series("general:8", RESIZED);
        check_series("time_blocks:6", AS_USUAL);
        check_series("grids:1:2", AS_USUAL);
    }
}

int main(void)
{
    const test_t tests[] = {TEST(random_programs),
                            TEST(listed_points_and_computed_indices),
                            TEST(hand_written_and_generated_stages),
                            TEST(rows_of_many_cache_lines),
                            TEST(fields_on_faces),
                            TEST(columns_in_blocks),
                            TEST(large_and_crowded_arrays_ahead_of_time)};
    char *compiler;
    CHECK(asprintf(&compiler, "%s/tests/programs/quick-cc", getenv("srcdir")) > 0);
    setenv("SUNDOG_CC", compiler, 0);
    free(compiler);
    return harness_run(tests, COUNT(tests));
}
