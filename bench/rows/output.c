#include "bench/rows/output.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/table.h"
#include "bench/trial.h"

enum { SIZE = 2048, EVERY = 100 };

/* A sample takes at least this long, so that a writer which falls behind holds the steps up. */
#define SAMPLE_SECONDS 1.0

static const workload_t model = {"examples/nemolite2d.stencil", .filled = {"eta", "u", "v"}};
static const sundog_output_options records = {model.filled, 3, .every = EVERY};

static void advance_to_record(const trial_t *trial, int short_by)
{
    MUST(sundog_run_wait(trial->run));
    MUST(
        sundog_run_advance(trial->run, EVERY - short_by - sundog_run_progress(trial->run) % EVERY));
    MUST(sundog_run_flush(trial->run));
}

/* Whether the last record has the bits of the run that wrote none, which is spoilt by this. */
static bool last_record_is_right(bench_t *bench, const trial_t *plain, const char *path)
{
    bool same = true;
    for (int n = 0; n < records.field_count; n++) {
        const char *field = records.fields[n];
        size_t count;
        double *expected = trial_field(plain, field, &count);
        MUST(sundog_run_read(plain->run, field, path,
                             arena_format(&bench->arena, "%s,time=-1", field)));
        double *got = trial_field(plain, field, &count);
        same = same && memcmp(got, expected, count * sizeof(double)) == 0;
        free(got);
        free(expected);
    }
    return same;
}

void output_measure(bench_t *bench)
{
    const int size[3] = {SIZE / bench->shrink, SIZE / bench->shrink};
    result_t result = {.work = "NEMOLite2D, output",
                       .size = arena_format(&bench->arena, "%d x %d", size[0], size[1])};
    const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
    char *path = arena_format(&bench->arena, "%s/sundog-bench-XXXXXX", folder);
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        give_up("cannot write in '%s': %s", folder, strerror(errno));
    close(descriptor);

    trial_t plain, writing;
    bool right = trial_start_checked(bench, &model, size, &plain);
    right = trial_start_checked(bench, &model, size, &writing) && right;
    MUST(sundog_run_output(writing.run, path, &records));
    /* A sample starts one step before a record, so it has the writing of all that it takes. The
     * disk is then let settle, untimed. */
    advance_to_record(&plain, 1);
    advance_to_record(&writing, 1);
    double with[SAMPLES], without[SAMPLES];
    int steps = EVERY * (int)ceil(SAMPLE_SECONDS / EVERY / trial_time(&plain, EVERY));
    trial_time(&writing, EVERY);
    for (int n = 0; n < SAMPLES; n++) {
        MUST(sundog_run_flush(writing.run));
        without[n] = trial_time(&plain, steps);
        with[n] = trial_time(&writing, steps);
    }
    advance_to_record(&plain, 0);
    advance_to_record(&writing, 0);
    right = right && trial_is_finite(bench, &writing);
    trial_end(&writing);
    right = right && last_record_is_right(bench, &plain, path);
    trial_end(&plain);
    unlink(path);

    result.seconds = median(with, SAMPLES);
    if (right)
        table_compare(&result, "no output, instead of eta, u and v every 100th step",
                      median(without, SAMPLES), bench->on_gpu ? 0 : 1 / 1.05);
    else
        table_wrong(bench, &result, "the fields of a run without output");
}
