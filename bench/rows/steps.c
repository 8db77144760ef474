#include "bench/rows/steps.h"

#include <math.h>

#include "bench/machine.h"
#include "bench/traffic.h"

/* docs/performance.md derives the bytes and the operations. */
const row_t rows[] = {
    {"diffusion",
     "horizontal diffusion",
     {"examples/horizontal_diffusion.stencil", .rough = true, .steps_per_pass = 1},
     .bytes = 24,
     .cpu = {{512, 512, 80}, 0.8, {"GridTools", "gridtools_cpu", 1.2, "change", 1, 1e-8}},
     .gpu = {{1024, 1024, 80}, 0.9, {"GridTools", "gridtools_cuda", 1.1, "change", 1, 1e-8}}},
    {"advection",
     "vertical advection",
     {"examples/vertical_advection.stencil", .rough = true, .steps_per_pass = 1},
     .bytes = 48,
     .cpu = {{512, 512, 80}, 0.7, {"GridTools", "gridtools_cpu", 1.5, "change", 1, 1e-8}},
     .gpu = {{1024, 1024, 80}, 0.8, {"GridTools", "gridtools_cuda", 1.5, "change", 1, 1e-8}}},
    {"nemolite2d",
     "NEMOLite2D",
     {"examples/nemolite2d.stencil", .filled = {"eta", "u", "v"}},
     .cpu = {{2048, 2048}, 0, {"its own OpenMP version", "nemolite2d.py", 3, "cv", 20, 1e-7}},
     .gpu = {{4096, 4096}, .target = 0.8}},
    {"elastic",
     "elastic waves",
     {.path = "examples/elastic_waves.stencil"},
     .bytes = 96,
     .operations = 1042,
     .cpu = {{192, 192, 192}, 0, {"Devito", "elastic_devito.py", 1.2, "size_u", 3, 1e-10}},
     .gpu = {{384, 384, 384}, 0.5, {"JAX", "elastic_jax.py", 1, "size_u", 3, 1e-11}}},
    {"heat",
     "heat equation",
     {"examples/heat.stencil", .filled = {"heat"}},
     .bytes = 16,
     .cpu = {{8192, 8192}, .target = 1.5},
     .gpu = {{8192, 8192}, .target = 2}},
    {0}};

/* The limits are sampled in turn with Sundog, so that both meet the same state of the machine. */
static limits_t time_with_limits(bench_t *bench, const trial_t *trial, result_t *result)
{
    double seconds[SAMPLES], plain[SAMPLES], streaming[SAMPLES], operations[SAMPLES];
    int steps = trial_warm_up(trial);
    for (int n = 0; n < SAMPLES; n++) {
        limits_t limits = machine_measure(bench->machine);
        plain[n] = limits.plain;
        streaming[n] = limits.streaming;
        operations[n] = limits.operations;
        seconds[n] = trial_time(trial, steps);
    }
    result->seconds = median(seconds, SAMPLES);
    return (limits_t){median(plain, SAMPLES), median(streaming, SAMPLES),
                      median(operations, SAMPLES)};
}

static bool compare_with_limit(bench_t *bench, const row_t *row, const goal_t *goal,
                               const trial_t *trial, result_t *result)
{
    arena_t *arena = &bench->arena;
    step_arrays_t arrays = step_arrays(bench, trial->program);
    if (arrays.bytes < row->bytes)
        give_up("the planned step of %s does not do all the work in every step", row->title);
    limits_t limits = time_with_limits(bench, trial, result);
    if (!trial_is_finite(bench, trial)) {
        table_wrong(bench, result, "its reports, which are no longer finite");
        return false;
    }

    int bytes = row->bytes ? row->bytes : arrays.bytes;
    const char *against = arena_format(arena, "%d B at %.4g GB/s (streaming %.4g)", bytes,
                                       limits.plain / 1e9, limits.streaming / 1e9);
    if (!row->bytes)
        against =
            arena_format(arena, "%d arrays in, %d out; %s", arrays.read, arrays.written, against);
    if (row->operations)
        against = arena_format(arena, "roofline: %d op at %.0f G/s; %s", row->operations,
                               limits.operations / 1e9, against);
    else
        against = arena_format(arena, "limit: %s", against);
    double points = (double)goal->size[0] * goal->size[1] * fmax(goal->size[2], 1);
    table_compare(result, against,
                  points * fmax(bytes / limits.plain, row->operations / limits.operations),
                  goal->target);
    return true;
}

void row_measure(bench_t *bench, const row_t *row)
{
    goal_t goal = bench->on_gpu ? row->gpu : row->cpu;
    int *size = goal.size;
    size[0] /= bench->shrink;
    size[1] /= bench->shrink;
    result_t result = {.work = row->title,
                       .size = arena_format(&bench->arena, "%d x %d", size[0], size[1])};
    if (size[2])
        result.size = arena_format(&bench->arena, "%s x %d", result.size, size[2]);
    if (!workload_matches_reference(bench, &row->workload, size)) {
        table_wrong(bench, &result, "the reference interpreter, on a small grid");
        return;
    }

    trial_t trial;
    bool right = trial_start_checked(bench, &row->workload, size, &trial);
    if (!right)
        table_wrong(bench, &result, "a run with other blocks");
    else
        right = compare_with_limit(bench, row, &goal, &trial, &result);
    trial_end(&trial);
    if (right && goal.peer.name)
        peer_compare(bench, &goal.peer, row->name, &row->workload, size, &result);
}
