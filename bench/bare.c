#include "bench/bare.h"

#include <stdlib.h>
#include <string.h>

#include "bench/gpu.h"
#include "bench/machine.h"
#include "runtime/api/api.h"
#include "runtime/tasks/engine/task_engine.h"
#include "runtime/tasks/launch.h"

typedef struct bare_block {
    box_t box;
    double **on_host, **on_device; /* for each of the kernel's fields; on a CPU they are the same */
    kernel_call_t call;
} bare_block_t;

struct bare {
    const trial_t *trial;
    const team_t *team;
    tasks_t *tasks;
    const node_t *node;
    LIST(bare_block_t) blocks;
    const array_shape_t *shape;
    size_t bytes; /* of an array */
    box_t domain;

    /* For the team's work in hand. */
    int steps, field;
    const double *values;
};

static bool is_written(const bare_t *bare, int n)
{
    return list_find(&bare->node->accesses.writes, bare->node->kernel.fields.items[n]) >= 0;
}

static double *runtime_field(const bare_t *bare, int n)
{
    size_t count;
    int field = bare->node->kernel.fields.items[n];
    return trial_field(bare->trial, bare->tasks->plan.graph->fields.items[field].name, &count);
}

static double *row_of(const bare_t *bare, const bare_block_t *block, int n, box_t box, int j, int k)
{
    return block->on_host[n] + storage_offset(bare->shape, block->box) + box.along[AXIS_I].begin +
           j * bare->shape->stride[AXIS_J] + k * bare->shape->stride[AXIS_K];
}

static size_t row_bytes(box_t box)
{
    return sizeof(double) * (size_t)(box.along[AXIS_I].end - box.along[AXIS_I].begin);
}

static bool owns(const bare_t *bare, int thread, const bare_block_t *block)
{
    return (block - bare->blocks.items) * team_size(bare->team) / bare->blocks.count == thread;
}

static void fill_blocks(int thread, void *data)
{
    const bare_t *bare = data;
    FOR_EACH (block, bare->blocks) {
        if (!owns(bare, thread, block))
            continue;
        memset(block->on_host[bare->field], 0, bare->bytes);
        if (!bare->values)
            continue;
        box_t box = block->box;
        for (int axis = AXIS_I; axis <= AXIS_J; axis++) {
            box.along[axis].begin -= bare->tasks->plan.halo[axis];
            box.along[axis].end += bare->tasks->plan.halo[axis];
        }
        box = region_intersect(box, bare->domain);
        FOR_EACH_ROW (j, k, box)
            memcpy(row_of(bare, block, bare->field, box, j, k),
                   bare->values + box_position(bare->domain, box.along[AXIS_I].begin, j, k),
                   row_bytes(box));
    }
}

static bare_block_t block_create(arena_t *arena, const bare_t *bare, box_t box)
{
    const kernel_t *kernel = &bare->node->kernel;
    bare_block_t block = {.box = box,
                          .on_host = ARENA_NEW(arena, double *, kernel->fields.count),
                          .on_device = ARENA_NEW(arena, double *, kernel->fields.count),
                          .call = {.kernel = kernel,
                                   .code = bare->tasks->modules->kernels[bare->node->number],
                                   .box = region_intersect(kernel->box, box),
                                   .first_column = box.along[AXIS_I].begin,
                                   .first_row = box.along[AXIS_J].begin,
                                   .arrays = ARENA_NEW(arena, void *, kernel->fields.count)}};
    for (int n = 0; n < kernel->fields.count; n++) {
        block.on_host[n] = block.on_device[n] = team_allocate(bare->bytes);
        if (ON_GPU(bare->tasks))
            block.on_device[n] = bench_gpu_allocate(bare->bytes);
        block.call.arrays[n] = block.on_device[n] + storage_offset(bare->shape, box);
    }
    return block;
}

bare_t *bare_create(bench_t *bench, const trial_t *trial)
{
    bare_t *bare = ARENA_NEW(&bench->arena, bare_t, 1);
    bare->trial = trial;
    bare->team = machine_team(bench->machine);
    tasks_t *tasks = bare->tasks = (tasks_t *)task_engine_create(
        bench->context, &trial->program->checked, &(sundog_run_options){.steps_per_pass = 1});
    must(tasks && tasks->base.functions->wait(&tasks->base));
    const node_list_t *step = &tasks->plan.graph->sections[SECTION_STEP];
    if (step->count != 1 || step->items[0]->kernel.uniforms.count)
        give_up("the step is not one kernel without scalars");
    bare->node = step->items[0];
    bare->shape = &tasks->plan.storage.of[AXES_ALL];
    bare->bytes = (size_t)bare->shape->elements * sizeof(double);
    bare->domain = tasks->plan.decomp->functions->rank_part(tasks->plan.decomp, 0, AXES_ALL, false);
    FOR_EACH (block, tasks->blocks)
        LIST_PUSH(&bench->arena, bare->blocks, block_create(&bench->arena, bare, block->box));

    for (int n = 0; n < bare->node->kernel.fields.count; n++) {
        double *values = is_written(bare, n) ? NULL : runtime_field(bare, n);
        bare->field = n;
        bare->values = values;
        team_time(bare->team, fill_blocks, bare);
        free(values);
        FOR_EACH (block, bare->blocks)
            if (ON_GPU(bare->tasks))
                bench_gpu_copy(block->on_device[n], block->on_host[n], bare->bytes);
    }
    return bare;
}

void bare_destroy(bare_t *bare)
{
    FOR_EACH (block, bare->blocks)
        for (int n = 0; n < bare->node->kernel.fields.count; n++) {
            if (ON_GPU(bare->tasks))
                bench_gpu_free(block->on_device[n]);
            team_free(block->on_host[n], bare->bytes);
        }
    bare->tasks->base.functions->destroy(&bare->tasks->base);
}

/* No block waits for another, as none does in the runtime. */
static void compute_blocks(int thread, void *data)
{
    const bare_t *bare = data;
    for (int step = 0; step < bare->steps; step++)
        FOR_EACH (block, bare->blocks)
            if (owns(bare, thread, block))
                launch_on_cpu(&block->call);
}

double bare_time(bare_t *bare, int steps)
{
    if (ON_GPU(bare->tasks)) {
        double start = clock_seconds();
        for (int step = 0; step < steps; step++)
            FOR_EACH (block, bare->blocks)
                must(launch_on_gpu(&block->call, &bare->tasks->gpu, bench_gpu_stream()));
        bench_gpu_wait();
        return (clock_seconds() - start) / steps;
    }
    bare->steps = steps;
    let_threads_sleep();
    double seconds = team_time(bare->team, compute_blocks, bare);
    let_threads_sleep();
    return seconds / steps;
}

bool bare_agrees(bare_t *bare)
{
    bool same = true;
    for (int n = 0; n < bare->node->kernel.fields.count; n++) {
        double *expected = runtime_field(bare, n);
        FOR_EACH (block, bare->blocks) {
            if (ON_GPU(bare->tasks))
                bench_gpu_copy(block->on_host[n], block->on_device[n], bare->bytes);
            box_t box = block->call.box;
            FOR_EACH_ROW (j, k, box)
                same = same &&
                       memcmp(row_of(bare, block, n, box, j, k),
                              expected + box_position(bare->domain, box.along[AXIS_I].begin, j, k),
                              row_bytes(box)) == 0;
        }
        free(expected);
    }
    return same;
}
