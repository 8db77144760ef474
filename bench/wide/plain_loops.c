#include "bench/wide/plain_loops.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/gpu.h"
#include "bench/machine.h"
#include "bench/wide/sampler.h"

typedef struct allocation {
    void *array;
    size_t bytes;
} allocation_t;

typedef struct timed_run {
    plain_run_t base;
    bench_t *bench;
    LIST(allocation_t) allocations;
    bool opened; /* the opening steps are over */
    sampler_t sampler;
    double start; /* of the batch */
} timed_run_t;

/* The start files of -Ofast would make the whole process flush subnormals, Sundog included. */
static const plain_program_t *compile_for_cpu(bench_t *bench)
{
    const char *compiler = getenv("SUNDOG_CC"), *output;
    const char *path = arena_format(&bench->arena, "%s-plain-%d.so", bench->command, getpid());
    const char *const arguments[] = {compiler ? compiler : "cc",
                                     "-Ofast",
#ifdef __x86_64__
                                     "-march=native",
                                     "-mprefer-vector-width=512",
#else
                                     "-mcpu=native",
#endif
                                     "-fopenmp",
                                     "-fPIC",
                                     "-shared",
                                     "-nostartfiles",
                                     "-I.",
                                     "bench/plain/programs.c",
                                     "-o",
                                     path,
                                     "-lm",
                                     NULL};
    if (run_program(bench, arguments, &output) != 0)
        give_up("cannot compile the plain loops");
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    unlink(path);
    const plain_program_t *(*list)(void) =
        library ? dlsym(library, "plain_programs_for_cpu") : NULL;
    if (!list)
        give_up("cannot load the plain loops: %s", dlerror());
    return list();
}

const plain_program_t *plain_loops_load(bench_t *bench)
{
    if (bench->opencl)
        return NULL;
    return ON_GPU(bench) ? plain_programs_for_gpu() : compile_for_cpu(bench);
}

const plain_program_t *plain_loops_find(const plain_program_t *programs, const char *name)
{
    for (const plain_program_t *program = programs; program && program->name; program++)
        if (strcmp(program->name, name) == 0)
            return program;
    return NULL;
}

static void *allocate(plain_run_t *base, size_t bytes)
{
    timed_run_t *run = (timed_run_t *)base;
    void *array = ON_GPU(run->bench) ? bench_gpu_allocate(bytes) : team_allocate(bytes);
    LIST_PUSH(&run->bench->arena, run->allocations, (allocation_t){array, bytes});
    return array;
}

static bool begin_batch(plain_run_t *base)
{
    timed_run_t *run = (timed_run_t *)base;
    base->steps_left = run->opened ? run->sampler.steps : OPENING_STEPS;
    run->start = clock_seconds();
    return base->steps_left > 0;
}

static bool end_batch(plain_run_t *base)
{
    timed_run_t *run = (timed_run_t *)base;
    if (ON_GPU(run->bench))
        bench_gpu_wait();
    if (run->opened)
        sampler_add(&run->sampler, clock_seconds() - run->start);
    run->opened = true;
    return run->sampler.count == 1;
}

timing_t plain_loops_time(bench_t *bench, const plain_program_t *program, const int size[3],
                          int first_batch)
{
    timed_run_t run = {.base = {.size = {size[0], size[1], size[2]},
                                .allocate = allocate,
                                .begin_batch = begin_batch,
                                .end_batch = end_batch},
                       .bench = bench,
                       .sampler = {.steps = first_batch}};
    if (ON_GPU(bench)) {
        program->loops(&run.base);
    } else {
        team_begin(machine_team(bench->machine));
        program->loops(&run.base);
        team_end(machine_team(bench->machine));
    }
    FOR_EACH (allocation, run.allocations)
        if (ON_GPU(bench))
            bench_gpu_free(allocation->array);
        else
            team_free(allocation->array, allocation->bytes);
    return (timing_t){sampler_result(&run.sampler), run.base.total};
}
