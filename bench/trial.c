#include "bench/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Steps come in multiples of ROUND, so that none is left over when several share a pass. A check
 * has one left over. */
enum { ROUND = 24, CHECKED_STEPS = ROUND + 1, SMALL_STEPS = 13 };

/* Columns of an ordinary height keep it on the small grid, as sweeps are compiled for it. */
enum { MOST_SMALL_LEVELS = 100 };

#define SAMPLE_SECONDS 0.15

sundog_program *workload_load(const workload_t *workload, const int size[3])
{
    static const char *const names[] = {"nx", "ny", "nz"};
    sundog_program *program;
    MUST(sundog_program_create(&program));
    for (int axis = 0; axis < 3 && size[axis]; axis++)
        MUST(sundog_program_set(program, names[axis], size[axis]));
    if (workload->rough)
        MUST(sundog_program_set(program, "rough", 1));
    if (workload->is_sea)
        MUST(sundog_program_set(program, "coast", 1));
    if (workload->kernels)
        MUST(sundog_program_use_kernels(program, workload->kernels));
    MUST(sundog_program_load(program, workload->path));
    return program;
}

static double *field_buffer(const trial_t *trial, const char *field, int shape[3], size_t *count)
{
    MUST(sundog_program_field_shape(trial->program, field, shape));
    *count = (size_t)shape[0] * (size_t)shape[1] * (size_t)shape[2];
    double *values = malloc(*count * sizeof(double));
    if (!values)
        give_up("there is no memory for a copy of %s", field);
    return values;
}

double *trial_field(const trial_t *trial, const char *field, size_t *count)
{
    int shape[3];
    double *values = field_buffer(trial, field, shape, count);
    MUST(sundog_run_get_field(trial->run, field, NULL, NULL, values));
    return values;
}

/* Zeros flatter a GPU, and the subnormals at the front of a spreading signal slow a CPU. */
static void fill_with_waves(const trial_t *trial, const char *field, double phase)
{
    int shape[3];
    size_t count;
    double *values = field_buffer(trial, field, shape, &count);
    for (int i = 0; i < shape[0]; i++)
        values[i] = 0.01 * sin(0.05 * i + phase);
    for (int j = shape[1] - 1; j >= 0; j--) {
        double wave = 0.01 * cos(0.03 * j + phase);
        for (int i = 0; i < shape[0]; i++)
            values[(size_t)j * (size_t)shape[0] + (size_t)i] = values[i] + wave;
    }
    MUST(sundog_run_set_field(trial->run, field, NULL, NULL, values));
    free(values);
}

static void fill_mask(const trial_t *trial, const workload_t *workload)
{
    int shape[3];
    size_t count;
    double *values = field_buffer(trial, "mask", shape, &count), *next = values;
    for (int j = 0; j < shape[1]; j++)
        for (int i = 0; i < shape[0]; i++)
            *next++ = workload->is_sea((double)i / shape[0], (double)j / shape[1]);
    MUST(sundog_run_set_field(trial->run, "mask", NULL, NULL, values));
    free(values);
}

static trial_t start(bench_t *bench, const workload_t *workload, const int size[3],
                     sundog_run_options options, int steps)
{
    trial_t trial = {.program = workload_load(workload, size)};
    if (workload->steps_per_pass)
        options.steps_per_pass = workload->steps_per_pass;
    MUST(sundog_run_create(bench->context, trial.program, &options, &trial.run));
    if (workload->is_sea)
        fill_mask(&trial, workload);
    MUST(sundog_run_advance(trial.run, 0));
    for (int n = 0; workload->filled[n]; n++)
        fill_with_waves(&trial, workload->filled[n], n + 1);
    MUST(sundog_run_advance(trial.run, steps));
    return trial;
}

void trial_end(trial_t *trial)
{
    sundog_run_destroy(trial->run);
    sundog_program_destroy(trial->program);
}

/* ---- Checks ---- */

static double *reports_of(bench_t *bench, const trial_t *trial)
{
    double *values = ARENA_NEW(&bench->arena, double, sundog_program_report_count(trial->program));
    MUST(sundog_run_reports(trial->run, values));
    return values;
}

bool trial_same_field(const trial_t *a, const trial_t *b, const char *field)
{
    size_t count;
    double *first = trial_field(a, field, &count), *second = trial_field(b, field, &count);
    bool same = memcmp(first, second, count * sizeof(double)) == 0;
    free(first);
    free(second);
    return same;
}

bool workload_matches_reference(bench_t *bench, const workload_t *workload, const int size[3])
{
    const int small[3] = {70, 37, size[2] > MOST_SMALL_LEVELS ? 12 : size[2]};
    trial_t generated = start(bench, workload, small, (sundog_run_options){0}, SMALL_STEPS);
    trial_t reference =
        start(bench, workload, small, (sundog_run_options){.reference = true}, SMALL_STEPS);
    bool same = true;
    for (int n = 0; n < sundog_program_field_count(generated.program); n++)
        same = same && trial_same_field(&generated, &reference,
                                        sundog_program_field_name(generated.program, n));
    trial_end(&generated);
    trial_end(&reference);
    return same;
}

double workload_report(bench_t *bench, const workload_t *workload, const int size[3], int steps,
                       const char *report)
{
    workload_t unfilled = *workload;
    unfilled.filled[0] = NULL;
    trial_t trial = start(bench, &unfilled, size, (sundog_run_options){0}, steps);
    const double *values = reports_of(bench, &trial);
    double value = NAN;
    for (int n = 0; n < sundog_program_report_count(trial.program); n++)
        if (strcmp(sundog_program_report_name(trial.program, n), report) == 0)
            value = values[n];
    trial_end(&trial);
    return value;
}

bool trial_is_finite(bench_t *bench, const trial_t *trial)
{
    const double *values = reports_of(bench, trial);
    bool finite = true;
    for (int n = 0; n < sundog_program_report_count(trial->program); n++)
        finite = finite && isnormal(values[n]);
    return finite;
}

static bool has_reports(bench_t *bench, const trial_t *trial, const double *expected)
{
    const double *got = reports_of(bench, trial);
    bool same = true;
    for (int n = 0; n < sundog_program_report_count(trial->program); n++)
        same = same && got[n] == expected[n] && isnormal(got[n]);
    return same;
}

bool trial_same_reports(bench_t *bench, const trial_t *a, const trial_t *b)
{
    return has_reports(bench, a, reports_of(bench, b));
}

static bool start_expecting(bench_t *bench, const workload_t *workload, const int size[3],
                            const double *expected, trial_t *trial)
{
    *trial = start(bench, workload, size, (sundog_run_options){0}, CHECKED_STEPS);
    return has_reports(bench, trial, expected);
}

bool trial_start_checked(bench_t *bench, const workload_t *workload, const int size[3],
                         trial_t *trial)
{
    sundog_run_options other_way = {.blocks = {3, bench->on_gpu ? 1 : 5}, .steps_per_pass = 1};
    trial_t other = start(bench, workload, size, other_way, CHECKED_STEPS);
    const double *expected = reports_of(bench, &other);
    trial_end(&other);
    return start_expecting(bench, workload, size, expected, trial);
}

bool trial_start_like(bench_t *bench, const workload_t *workload, const int size[3],
                      const trial_t *other, trial_t *trial)
{
    return start_expecting(bench, workload, size, reports_of(bench, other), trial);
}

/* ---- Times ---- */

bool trial_wait(const trial_t *trial)
{
    return sundog_run_flush(trial->run) == SUNDOG_OK;
}

double trial_time(const trial_t *trial, int steps)
{
    MUST(sundog_run_wait(trial->run));
    double start = clock_seconds();
    MUST(sundog_run_advance(trial->run, steps));
    must(trial_wait(trial));
    return (clock_seconds() - start) / steps;
}

int trial_warm_up(const trial_t *trial)
{
    return ROUND * (int)ceil(SAMPLE_SECONDS / ROUND / trial_time(trial, ROUND));
}

void trial_compare(bench_t *bench, const trial_t *trial, const trial_t *other, const char *against,
                   double target, result_t *result)
{
    double own[SAMPLES], others[SAMPLES];
    int steps = trial_warm_up(other);
    trial_time(trial, steps);
    for (int n = 0; n < SAMPLES; n++) {
        others[n] = trial_time(other, steps);
        own[n] = trial_time(trial, steps);
    }
    result->seconds = median(own, SAMPLES);
    if (trial_is_finite(bench, trial))
        table_compare(result, against, median(others, SAMPLES), target);
    else
        table_wrong(bench, result, "its reports, which are no longer finite");
}
