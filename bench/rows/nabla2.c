#include "bench/rows/nabla2.h"

#include <math.h>
#include <stdlib.h>

#include "bench/machine.h"
#include "bench/rows/nabla2_plain.h"
#include "bench/table.h"
#include "bench/traffic.h"

enum { REFINEMENT = 7, SMALL_REFINEMENT = 2, LEVELS = 80 };

/* Against the limit, and against the plain loops. */
#define CPU_TARGET 0.6
#define GPU_TARGET 0.7
#define PLAIN_TARGET 1.5

/* The loops may fuse multiplications with additions, and the result is a difference of differences.
 */
#define TOLERANCE 1e-9

/* The example has the same wind on every level, which would hide a mistake in the levels. */
static void vary_levels(const trial_t *trial)
{
    size_t count;
    double *v = trial_field(trial, "v", &count);
    for (size_t n = 0, edges = count / LEVELS; n < count; n++) {
        size_t level = n / edges;
        v[n] *= 1 + 0.01 * (double)level;
    }
    MUST(sundog_run_set_field(trial->run, "v", NULL, NULL, v));
    free(v);
}

static trial_t start(bench_t *bench, int refinement, bool reference)
{
    trial_t trial;
    MUST(sundog_program_create(&trial.program));
    MUST(sundog_program_set(trial.program, "nz", LEVELS));
    MUST(sundog_program_read_mesh(trial.program,
                                  arena_format(&bench->arena, "icosahedron:%d", refinement)));
    MUST(sundog_program_load(trial.program, "examples/icon_nabla2.stencil"));
    sundog_run_options options = {.reference = reference, .steps_per_pass = 1};
    MUST(sundog_run_create(bench->context, trial.program, &options, &trial.run));
    MUST(sundog_run_advance(trial.run, 0));
    vary_levels(&trial);
    MUST(sundog_run_advance(trial.run, 1));
    return trial;
}

static bool matches_reference(bench_t *bench)
{
    trial_t generated = start(bench, SMALL_REFINEMENT, false);
    trial_t reference = start(bench, SMALL_REFINEMENT, true);
    bool same = trial_same_field(&generated, &reference, "lap");
    trial_end(&generated);
    trial_end(&reference);
    return same;
}

/* The wind in, its Laplacian out, and each table and geometric factor once. */
static double compulsory_bytes(const sundog_mesh *mesh)
{
    double edges = mesh->count[SUNDOG_EDGES];
    double slots = 3.0 * mesh->count[SUNDOG_CELLS] + 6.0 * mesh->count[SUNDOG_VERTICES];
    return sizeof(double) * (2 * LEVELS * edges + slots + 2 * edges) +
           sizeof(int) * (slots + 4 * edges);
}

static void compare_with_limit(bench_t *bench, const trial_t *trial, const sundog_mesh *mesh,
                               int steps, result_t *result)
{
    double seconds[SAMPLES], plain[SAMPLES], streaming[SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
        limits_t limits = machine_measure(bench->machine);
        plain[n] = limits.plain;
        streaming[n] = limits.streaming;
        seconds[n] = trial_time(trial, steps);
    }
    result->seconds = median(seconds, SAMPLES);
    double bytes = compulsory_bytes(mesh), speed = median(plain, SAMPLES);
    table_compare(result,
                  arena_format(&bench->arena, "limit: %.4g MB at %.4g GB/s (streaming %.4g)",
                               bytes / 1e6, speed / 1e9, median(streaming, SAMPLES) / 1e9),
                  bytes / speed, bench->on_gpu ? GPU_TARGET : CPU_TARGET);
}

/* NaN if the loops disagree with the trial's run. */
static double time_loops(bench_t *bench, const trial_t *trial, bool by_columns, int steps)
{
    plain_t *plain = plain_create(bench, trial, by_columns);
    plain_time(plain, 1);
    double seconds[SAMPLES];
    bool right = plain_error(plain) <= TOLERANCE;
    for (int n = 0; n < SAMPLES; n++)
        seconds[n] = right ? plain_time(plain, steps) : NAN;
    plain_destroy(plain);
    return right ? median(seconds, SAMPLES) : NAN;
}

void nabla2_measure(bench_t *bench)
{
    enum { CPU_LOOP_STEPS = 4 }; /* they pay nothing to start */
    int refinement = REFINEMENT - (int)log2(bench->shrink);
    result_t result = {"ICON nabla2",
                       arena_format(&bench->arena, "%d x %d", 20 << 2 * refinement, LEVELS), 0};
    if (!matches_reference(bench)) {
        table_wrong(bench, &result, "the reference interpreter, on a small mesh");
        return;
    }
    trial_t trial = start(bench, refinement, false);
    sundog_mesh mesh;
    sundog_program_mesh(trial.program, &mesh);
    if (step_arrays(bench, trial.program).read < 1 + 3 + 6 + 2)
        give_up("the planned step of %s does not do all the work in every step", result.work);

    int steps = trial_warm_up(&trial), loop_steps = bench->on_gpu ? steps : CPU_LOOP_STEPS;
    if (bench->opencl) { /* for which there are no plain loops */
        compare_with_limit(bench, &trial, &mesh, steps, &result);
        trial_end(&trial);
        return;
    }
    double by_levels = time_loops(bench, &trial, false, loop_steps);
    double by_columns = time_loops(bench, &trial, true, loop_steps);
    const char *against = arena_format(&bench->arena, "%s loops, one for each operator, %s fastest",
                                       bench->on_gpu ? "CUDA" : "OpenMP",
                                       by_levels < by_columns ? "elements" : "levels");
    if (isnan(by_levels + by_columns)) {
        table_wrong(bench, &result, "the plain loops");
    } else {
        compare_with_limit(bench, &trial, &mesh, steps, &result);
        table_compare(&result, against, fmin(by_levels, by_columns), PLAIN_TARGET);
    }
    trial_end(&trial);
}
