#include "bench/rows/nabla2_plain.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

#include "bench/gpu.h"
#include "bench/machine.h"
#include "bench/rows/nabla2_loops.h"
#include "mesh/partition.h"
#include "runtime/api/api.h"
#include "runtime/jit/compile.h"

/* Where the result of each operator lies. */
static const element_kind_t locations[NABLA2_OPERATORS] = {CELLS, VERTICES, EDGES};

typedef struct array {
    void *on_host, *on_device; /* on a CPU they are the same */
    size_t bytes;
} array_t;

struct plain {
    arena_t arena;
    bool on_gpu, by_columns;
    const trial_t *trial;
    const team_t *team;
    const mesh_t *mesh;
    const partition_t *partition; /* with a block for each thread of the team */
    LIST(array_t) arrays;
    nabla2_t host, device;
    void (*on_cpu)(const nabla2_t *loops, int which, int by_columns, int begin, int end);

    /* For the team's work in hand. */
    int which;
    double *array;
    const double *values;
};

/* ---- Arrays ---- */

static void *new_array(plain_t *plain, size_t count, size_t size)
{
    array_t array = {team_allocate(count * size), NULL, count * size};
    array.on_device = ON_GPU(plain) ? bench_gpu_allocate(array.bytes) : array.on_host;
    LIST_PUSH(&plain->arena, plain->arrays, array);
    return array.on_host;
}

static void *to_device(const plain_t *plain, void *on_host)
{
    FOR_EACH (array, plain->arrays)
        if (ON_GPU(plain) && array->on_host == on_host) {
            bench_gpu_copy(array->on_device, on_host, array->bytes);
            return array->on_device;
        }
    return on_host;
}

static size_t position(const plain_t *plain, int which, int place, int level)
{
    return nabla2_place(&plain->host, which, plain->by_columns, place, level);
}

/* Each thread is the first to touch its own elements. */
static void fill_levels(int thread, void *data)
{
    const plain_t *plain = data;
    const numbering_t *numbering = &plain->partition->of[locations[plain->which]];
    size_t count = (size_t)plain->host.operators[plain->which].count;
    for (int place = numbering->start[thread]; place < numbering->start[thread + 1]; place++)
        for (int level = 0; level < plain->host.levels; level++)
            plain->array[position(plain, plain->which, place, level)] =
                plain->values ? plain->values[level * count + numbering->order[place]] : 0;
}

static double *new_levels(plain_t *plain, int which, const double *values)
{
    size_t count = (size_t)plain->host.operators[which].count * (size_t)plain->host.levels;
    plain->array = new_array(plain, count, sizeof(double));
    plain->which = which;
    plain->values = values;
    team_time(plain->team, fill_levels, plain);
    return plain->array;
}

/* An empty slot leads to the element's first neighbour. */
static void fill_neighbours(const plain_t *plain, element_kind_t from, element_kind_t to,
                            int *slots)
{
    const table_t *table = &plain->mesh->tables[from][to];
    for (int slot = 0; slot < table->width; slot++)
        for (int place = 0; place < plain->mesh->count[from]; place++) {
            const int *row = table_row(table, plain->partition->of[from].order[place]);
            *slots++ = plain->partition->of[to].place[row[row[slot] == NO_NEIGHBOUR ? 0 : slot]];
        }
}

static void fill_factors(const plain_t *plain, element_kind_t kind, const char *field,
                         double *factors)
{
    size_t count;
    double *values = trial_field(plain->trial, field, &count);
    for (size_t place = 0; place < count; place++)
        factors[place] = values[plain->partition->of[kind].order[place]];
    free(values);
}

static void set_up_operator(plain_t *plain, int which)
{
    element_kind_t kind = locations[which];
    int count = plain->mesh->count[kind], slots = (const int[]){3, 6, 4}[which];
    nabla2_operator_t *own = &plain->host.operators[which];
    *own = (nabla2_operator_t){count, slots, new_array(plain, (size_t)count * slots, sizeof(int)),
                               new_array(plain, (size_t)count * slots, sizeof(double)), NULL};
    own->result = new_levels(plain, which, NULL);
    if (which == NABLA2_LAP) {
        fill_neighbours(plain, EDGES, CELLS, own->neighbours);
        fill_neighbours(plain, EDGES, VERTICES, own->neighbours + 2 * count);
        fill_factors(plain, EDGES, "across", own->factors);
        fill_factors(plain, EDGES, "along", own->factors + count);
    } else {
        fill_neighbours(plain, kind, EDGES, own->neighbours);
        for (int slot = 0; slot < slots; slot++)
            fill_factors(plain, kind,
                         arena_format(&plain->arena, "%s_weight[%d]",
                                      which == NABLA2_DIV ? "div" : "rot", slot),
                         own->factors + slot * count);
    }
    plain->device.operators[which] =
        (nabla2_operator_t){count, slots, to_device(plain, own->neighbours),
                            to_device(plain, own->factors), to_device(plain, own->result)};
}

static void compile_loops(plain_t *plain)
{
    static const char source[] = {
#include "bench/rows/nabla2_loops.text.h"
        '\n',
#include "bench/rows/nabla2_cpu.text.h"
        0};
    compile_job_t job = {.source = source};
    must(compile_all(&plain->arena, &job, 1, (compile_target_t){0}, 1));
    void *library = dlopen(job.path, RTLD_NOW | RTLD_LOCAL);
    plain->on_cpu = library ? dlsym(library, "nabla2_on_cpu") : NULL;
    if (!plain->on_cpu)
        give_up("cannot load the loops of nabla2: %s", dlerror());
}

plain_t *plain_create(bench_t *bench, const trial_t *trial, bool by_columns)
{
    const program_t *program = &trial->program->checked;
    plain_t *plain = ARENA_NEW(&bench->arena, plain_t, 1);
    *plain = (plain_t){.on_gpu = bench->on_gpu,
                       .by_columns = by_columns,
                       .trial = trial,
                       .team = machine_team(bench->machine),
                       .mesh = program->mesh};
    plain->partition = mesh_partition(&plain->arena, plain->mesh, 1, team_size(plain->team));
    must(plain->partition);
    plain->host.levels = plain->device.levels = program->domain.size[AXIS_K];
    for (int which = 0; which < NABLA2_OPERATORS; which++)
        set_up_operator(plain, which);

    size_t count;
    double *v = trial_field(trial, "v", &count);
    plain->device.v = to_device(plain, new_levels(plain, NABLA2_LAP, v));
    free(v);
    if (!ON_GPU(plain))
        compile_loops(plain);
    return plain;
}

void plain_destroy(plain_t *plain)
{
    FOR_EACH (array, plain->arrays) {
        if (ON_GPU(plain))
            bench_gpu_free(array->on_device);
        team_free(array->on_host, array->bytes);
    }
    arena_free(&plain->arena);
}

/* ---- Running them ---- */

static void apply_operator(int thread, void *data)
{
    const plain_t *plain = data;
    const int *start = plain->partition->of[locations[plain->which]].start;
    plain->on_cpu(&plain->device, plain->which, plain->by_columns, start[thread],
                  start[thread + 1]);
}

double plain_time(plain_t *plain, int steps)
{
    if (ON_GPU(plain)) {
        double start = clock_seconds();
        for (int step = 0; step < steps; step++)
            nabla2_on_gpu(&plain->device, plain->by_columns);
        bench_gpu_wait();
        return (clock_seconds() - start) / steps;
    }
    double seconds = 0;
    let_threads_sleep();
    for (int step = 0; step < steps; step++)
        for (plain->which = 0; plain->which < NABLA2_OPERATORS; plain->which++)
            seconds += team_time(plain->team, apply_operator, plain);
    let_threads_sleep();
    return seconds / steps;
}

double plain_error(plain_t *plain)
{
    size_t count;
    double *expected = trial_field(plain->trial, "lap", &count);
    double *found = plain->host.operators[NABLA2_LAP].result, worst = 0, largest = 0;
    if (ON_GPU(plain))
        bench_gpu_copy(found, plain->device.operators[NABLA2_LAP].result, count * sizeof(double));
    const double *next = expected;
    for (int level = 0; level < plain->host.levels; level++)
        for (int edge = 0; edge < plain->mesh->count[EDGES]; edge++, next++) {
            int place = plain->partition->of[EDGES].place[edge];
            double difference = fabs(found[position(plain, NABLA2_LAP, place, level)] - *next);
            worst = fmax(worst, isnan(difference) ? INFINITY : difference);
            largest = fmax(largest, fabs(*next));
        }
    free(expected);
    return worst / largest;
}
