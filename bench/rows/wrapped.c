#include "bench/rows/wrapped.h"

#include <config.h>
#include <stdlib.h>
#include <string.h>

#include "bench/rows/steps.h"
#include "runtime/api/api.h"

#if SUNDOG_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

static const double TARGET = 1 / 1.15;

enum { STAGGER_BYTES = 320 }; /* as docs/porting.md advises */

typedef struct trial_kind {
    const char *row;
    int halo;
    int stagger; /* bytes by which each array starts further into its allocation than the last */
} trial_kind_t;

/* As a model has them: from the plain allocator, with no padding. */
static void *allocate(const bench_t *bench, size_t bytes)
{
    void *memory = bench->on_gpu ? NULL : calloc(bytes, 1);
#if SUNDOG_HAVE_CUDA
    if (bench->on_gpu && cudaMalloc(&memory, bytes) == cudaSuccess)
        cudaMemset(memory, 0, bytes);
#endif
    if (!memory)
        give_up("there is no memory for a host's array");
    return memory;
}

static void give_back(const sundog_host_array *array, int lead)
{
    if (!array->on_gpu)
        free((char *)array->data - lead);
#if SUNDOG_HAVE_CUDA
    else
        cudaFree(array->data);
#endif
}

static sundog_run_options wrap_every_field(bench_t *bench, const sundog_program *program,
                                           trial_kind_t kind)
{
    const int halo = kind.halo;
    LIST(sundog_host_array) arrays = {0};
    FOR_EACH (field, program->checked.fields) {
        if (field->temporary)
            continue;
        size_t bytes = (size_t)type_size(field->type);
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            if (axes_have(field->axes, axis))
                bytes *=
                    (size_t)program->checked.domain.size[axis] + (axis == AXIS_K ? 0 : 2 * halo);
        size_t lead = (size_t)arrays.count * (size_t)kind.stagger;
        char *data = (char *)allocate(bench, lead + bytes) + lead;
        LIST_PUSH(&bench->arena, arrays,
                  {field->name, data, field->type, .before = {halo, halo}, .after = {halo, halo},
                   .on_gpu = bench->on_gpu});
    }
    return (sundog_run_options){.arrays = arrays.items, .array_count = arrays.count};
}

/* Brings the run to the step and the fields of another. */
static void catch_up(const trial_t *wrapped, const trial_t *own)
{
    MUST(sundog_run_release(wrapped->run, NULL));
    MUST(sundog_run_advance(wrapped->run, sundog_run_progress(own->run)));
    for (int n = 0; n < sundog_program_field_count(own->program); n++) {
        const char *field = sundog_program_field_name(own->program, n);
        double *values = trial_field(own, field, &(size_t){0});
        MUST(sundog_run_set_field(wrapped->run, field, NULL, NULL, values));
        free(values);
    }
}

static sundog_program *load_host_state(const row_t *row, const int size[3], const char *kernels)
{
    workload_t workload = row->workload;
    workload.kernels = kernels;
    sundog_program *program = workload_load(&workload, size);
    if (kernels)
        MUST(sundog_program_compile(
            program, &(sundog_compile_options){"native", workload.steps_per_pass, false}));
    return program;
}

static void measure(bench_t *bench, const row_t *row, trial_kind_t kind, const char *kernels)
{
    const int *full = (bench->on_gpu ? row->gpu : row->cpu).size;
    const int size[3] = {full[0] / bench->shrink, full[1] / bench->shrink, full[2]};
    trial_t own, wrapped = {.program = load_host_state(row, size, kernels)};
    bool right = trial_start_checked(bench, &row->workload, size, &own);
    sundog_run_options options = wrap_every_field(bench, wrapped.program, kind);
    options.steps_per_pass = row->workload.steps_per_pass;
    MUST(sundog_run_create(bench->context, wrapped.program, &options, &wrapped.run));
    if (strstr(sundog_run_warnings(wrapped.run), "is copied"))
        give_up("%s", sundog_run_warnings(wrapped.run));
    catch_up(&wrapped, &own);

    double in_own[SAMPLES], in_wrapped[SAMPLES];
    int steps = trial_warm_up(&own);
    MUST(sundog_run_advance(wrapped.run,
                            sundog_run_progress(own.run) - sundog_run_progress(wrapped.run)));
    for (int n = 0; n < SAMPLES; n++) {
        in_wrapped[n] = trial_time(&wrapped, steps);
        in_own[n] = trial_time(&own, steps);
    }
    result_t result = {
        arena_format(&bench->arena, "%s, %s", row->title,
                     kernels        ? "ahead of time"
                     : kind.stagger ? "staggered"
                                    : "wrapped"),
        arena_format(&bench->arena, size[2] ? "%dx%dx%d" : "%dx%d", size[0], size[1], size[2]),
        median(in_wrapped, SAMPLES)};
    if (right && trial_same_reports(bench, &own, &wrapped))
        table_compare(&result, "Sundog's own fields", median(in_own, SAMPLES),
                      kernels ? 0 : TARGET);
    else
        table_wrong(bench, &result, "Sundog's own fields");
    trial_end(&own);
    trial_end(&wrapped);
    for (int n = 0; n < options.array_count; n++)
        give_back(&options.arrays[n], n * kind.stagger);
}

static void measure_all(bench_t *bench, const char *kernels)
{
    static const trial_kind_t chosen[] = {{"diffusion", 2, 0},
                                          {"advection", 1, 0},
                                          {"nemolite2d", 2, 0},
                                          {"nemolite2d", 2, STAGGER_BYTES}};
    for (const row_t *row = rows; row->name; row++)
        for (int n = 0; n < COUNT_OF(chosen); n++)
            if (strcmp(row->name, chosen[n].row) == 0 &&
                !(chosen[n].stagger && (kernels || bench->on_gpu)))
                measure(bench, row, chosen[n], kernels);
}

void wrapped_measure(bench_t *bench)
{
    measure_all(bench, NULL);
}

void aot_measure(bench_t *bench)
{
    if (bench->on_gpu)
        table_skip(&(result_t){"ahead of time", "", 0}, "it needs DEVICE=cpu", 0);
    else
        measure_all(bench, arena_format(&bench->arena, "%s-kernels", bench->command));
}
