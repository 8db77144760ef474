#include "bench/machine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "bench/gpu.h"
#include "bench/opencl.h"
#include "runtime/jit/compile.h"
#include "runtime/machine/context.h"

enum {
    /* Each of the three arrays has at least 1 GiB, and 64 MiB for each core. */
    LEAST_ELEMENTS = 1 << 27,
    LEAST_SHARE = 1 << 23,
    ALIGNMENT = 1 << 12, /* elements */
    PASSES = 2,
    TURNS = 1 << 20
};

typedef void add_t(double *a, const double *b, const double *c, size_t count);

typedef struct share {
    double *a, *b, *c;
    double operations;
} share_t;

struct machine {
    const char *name;
    bool on_gpu, opencl;
    team_t *team;
    share_t *shares; /* for each thread of the team */
    size_t count;    /* of the elements in a share's array */
    add_t *add_plain, *add_streaming, *add;
    double (*multiply_and_add)(double *values, double factor, int turns);
};

static void *find_loop(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        give_up("cannot load the loops: %s", dlerror());
    return function;
}

static void compile_loops(arena_t *arena, machine_t *machine)
{
    static const char source[] = {
#include "bench/loops.text.h"
        0};
    compile_job_t job = {.source = source};
    must(compile_all(arena, &job, 1, (compile_target_t){0}, 1));
    void *library = dlopen(job.path, RTLD_NOW | RTLD_LOCAL);
    machine->add_plain = find_loop(library, "add_plain");
    machine->add_streaming = find_loop(library, "add_streaming");
    machine->multiply_and_add = find_loop(library, "multiply_and_add");
}

static void touch_first(int thread, void *data)
{
    const machine_t *machine = data;
    const share_t *share = &machine->shares[thread];
    for (size_t n = 0; n < machine->count; n++) {
        share->a[n] = 1;
        share->b[n] = 1 + 1e-9 * (double)n;
        share->c[n] = 2 - 1e-10 * (double)n;
    }
}

static void set_up_cpu(bench_t *bench, machine_t *machine)
{
    int size = team_size(machine->team);
    size_t count = LEAST_ELEMENTS / size > LEAST_SHARE ? LEAST_ELEMENTS / size : LEAST_SHARE;
    machine->count = (count / (size_t)bench->shrink / ALIGNMENT + 1) * ALIGNMENT;
    size_t bytes = machine->count * sizeof(double);
    machine->shares = ARENA_NEW(&bench->arena, share_t, size);
    for (int thread = 0; thread < size; thread++)
        machine->shares[thread] =
            (share_t){team_allocate(bytes), team_allocate(bytes), team_allocate(bytes), 0};
    team_time(machine->team, touch_first, machine);
    compile_loops(&bench->arena, machine);
}

static const char *processor_name(arena_t *arena)
{
    char line[256], name[256] = "unknown processor";
    FILE *file = fopen("/proc/cpuinfo", "r");
    while (file && fgets(line, sizeof(line), file))
        if (sscanf(line, "model name : %255[^\n]", name) == 1)
            break;
    if (file)
        fclose(file);
    return arena_format(arena, "%s", name);
}

machine_t *machine_create(bench_t *bench)
{
    arena_t *arena = &bench->arena;
    machine_t *machine = ARENA_NEW(arena, machine_t, 1);
    machine->on_gpu = bench->on_gpu;
    machine->opencl = bench->opencl;
    machine->team = team_create(bench);
    int cores = team_size(machine->team);
    machine->name =
        arena_format(arena, "%d core%s of %s", cores, cores == 1 ? "" : "s", processor_name(arena));
    if (SUNDOG_HAVE_OPENCL && bench->opencl)
        machine->name = arena_format(arena, "%s, with %s", bench_opencl_open(bench), machine->name);
    else if (ON_GPU(bench))
        machine->name = arena_format(arena, "%s, with %s",
                                     bench_gpu_open(bench->context->placement.gpu), machine->name);
    else
        set_up_cpu(bench, machine);
    return machine;
}

const char *machine_name(const machine_t *machine)
{
    return machine->name;
}

const team_t *machine_team(const machine_t *machine)
{
    return machine->team;
}

static void add_arrays(int thread, void *data)
{
    const machine_t *machine = data;
    const share_t *share = &machine->shares[thread];
    for (int pass = 0; pass < PASSES; pass++)
        machine->add(share->a, share->b, share->c, machine->count);
}

static double bandwidth(machine_t *machine, add_t *add)
{
    int size = team_size(machine->team);
    machine->add = add;
    for (int thread = 0; thread < size; thread++)
        machine->shares[thread].a[machine->count - 1] = 0;
    double seconds = team_time(machine->team, add_arrays, machine);
    for (int thread = 0; thread < size; thread++) {
        const share_t *share = &machine->shares[thread];
        size_t last = machine->count - 1;
        if (share->a[last] != share->b[last] + share->c[last])
            give_up("a = b + c gave a wrong sum");
    }
    return 3.0 * sizeof(double) * (double)machine->count * size * PASSES / seconds;
}

static void do_arithmetic(int thread, void *data)
{
    const machine_t *machine = data;
    share_t *share = &machine->shares[thread];
    share->operations = machine->multiply_and_add(share->a, 0.999999, TURNS);
}

limits_t machine_measure(machine_t *machine)
{
    limits_t limits;
    if (SUNDOG_HAVE_OPENCL && machine->opencl)
        return bench_opencl_limits();
    if (ON_GPU(machine))
        return (limits_t){bench_gpu_bandwidth(false), bench_gpu_bandwidth(true),
                          bench_gpu_operations()};
    let_threads_sleep();
    limits.plain = bandwidth(machine, machine->add_plain);
    limits.streaming = bandwidth(machine, machine->add_streaming);
    double seconds = team_time(machine->team, do_arithmetic, machine);
    limits.operations = machine->shares[0].operations * team_size(machine->team) / seconds;
    let_threads_sleep();
    return limits;
}
