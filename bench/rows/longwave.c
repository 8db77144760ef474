#include "bench/rows/longwave.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/machine.h"
#include "bench/table.h"
#include "bench/trial.h"

enum {
    LAYERS = 60,
    POINTS = 256,
    GPU_COLUMNS = 49152, /* a thread has a column, and a large GPU needs this many */
    CPU_COLUMNS = 8192,
    CHECKED_COLUMNS = 9,
    BYTES = 24, /* of a level at a spectral point: the optical depth and two radiances */
    STEPS = 3,  /* in a sample */
    GPU_TARGET = 10
};

static int column_count(const bench_t *bench)
{
    return (bench->on_gpu ? GPU_COLUMNS : CPU_COLUMNS) / bench->shrink;
}

/* Takes one step, and if `timed` some more. */
static longwave_t solve(sundog_context *context, int columns, bool reference, bool timed)
{
    trial_t trial;
    MUST(sundog_program_create(&trial.program));
    MUST(sundog_program_set(trial.program, "columns", columns));
    MUST(sundog_program_set(trial.program, "layers", LAYERS));
    MUST(sundog_program_set(trial.program, "points", POINTS));
    MUST(sundog_program_load(trial.program, "examples/longwave.stencil"));
    if (sundog_program_report_count(trial.program) != LONGWAVE_REPORTS)
        give_up("examples/longwave.stencil does not have %d reports", LONGWAVE_REPORTS);
    MUST(sundog_run_create(context, trial.program, &(sundog_run_options){.reference = reference},
                           &trial.run));
    MUST(sundog_run_advance(trial.run, 1));

    double samples[SAMPLES] = {0};
    for (int n = 0; timed && n < SAMPLES; n++)
        samples[n] = trial_time(&trial, STEPS);
    longwave_t outcome = {.seconds = median(samples, SAMPLES)};
    MUST(sundog_run_reports(trial.run, outcome.reports));
    trial_end(&trial);
    return outcome;
}

static bool agree(longwave_t a, longwave_t b)
{
    bool same = true;
    for (int n = 0; n < LONGWAVE_REPORTS; n++)
        same = same && a.reports[n] == b.reports[n] && isnormal(a.reports[n]);
    return same;
}

longwave_t longwave_on_cpu(bench_t *bench)
{
    longwave_t *shared =
        mmap(NULL, sizeof(longwave_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        MUST(sundog_context_create(&(sundog_context_options){.device = SUNDOG_DEVICE_CPU},
                                   &bench->context));
        *shared = solve(bench->context, column_count(bench), false, true);
        shared->cores = team_size(team_create(bench));
        MUST(sundog_context_destroy(bench->context));
        _exit(0);
    }
    int status = 1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        give_up("the longwave solver did not run on the CPU");
    longwave_t outcome = *shared;
    munmap(shared, sizeof(longwave_t));
    return outcome;
}

void longwave_measure(bench_t *bench, longwave_t on_cpu)
{
    arena_t *arena = &bench->arena;
    int columns = column_count(bench);
    result_t result = {"longwave radiation",
                       arena_format(arena, "%d x %d x %d", columns, LAYERS, POINTS), 0};
    if (!agree(solve(bench->context, CHECKED_COLUMNS, false, false),
               solve(bench->context, CHECKED_COLUMNS, true, false))) {
        table_wrong(bench, &result, "the reference interpreter, on a small grid");
        return;
    }
    longwave_t outcome = solve(bench->context, columns, false, true);
    if (!agree(outcome, bench->on_gpu ? on_cpu : outcome)) {
        table_wrong(bench, &result,
                    bench->on_gpu ? "the CPU" : "its reports, which are not finite");
        return;
    }

    result.seconds = outcome.seconds;
    double speeds[SAMPLES];
    for (int n = 0; n < SAMPLES; n++)
        speeds[n] = machine_measure(bench->machine).plain;
    double speed = median(speeds, SAMPLES);
    table_compare(&result, arena_format(arena, "limit: %d B at %.4g GB/s", BYTES, speed / 1e9),
                  (double)columns * LAYERS * POINTS * BYTES / speed, 0);
    if (bench->on_gpu)
        table_compare(&result, arena_format(arena, "Sundog on %d CPU cores", on_cpu.cores),
                      on_cpu.seconds, GPU_TARGET);
}
