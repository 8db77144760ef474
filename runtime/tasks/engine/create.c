#include "runtime/tasks/engine/create.h"

#include <limits.h>

#include "halo/host_arrays.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/balance.h"
#include "runtime/tasks/engine/host_model.h"
#include "runtime/tasks/engine/submit.h"
#include "runtime/tasks/exchanges.h"
#include "runtime/tasks/mesh.h"
#include "runtime/tasks/modules.h"
#include "runtime/tasks/scalars.h"
#include "runtime/tasks/snapshots.h"
#include "runtime/tasks/stages/autotune.h"
#include "runtime/tasks/stages/stages.h"

static box_t subdomain(engine_t *engine, int field, bool once)
{
    const tasks_t *tasks = (tasks_t *)engine;
    if (is_on_elements(tasks, field))
        return elements_share(tasks, field, once);
    return decomp_part(decomp_rank_box(&tasks->plan.decomp, tasks->context->rank),
                       tasks->plan.graph->fields.items[field].axes, once);
}

static void field_changed(engine_t *engine, int field)
{
    tasks_t *tasks = (tasks_t *)engine;
    freshness_spoil(&tasks->freshness, field);
    FOR_EACH (node, tasks->plan.graph->sections[SECTION_PREPARE])
        tasks->prepared &= list_find(&(*node)->accesses.reads, field) < 0;
}

/* Leaves just the warnings that hold from the start of the run. */
static text_t *restart_warnings(tasks_t *tasks)
{
    text_t *warnings = &tasks->base.warnings;
    warnings->length = 0;
    text_add(warnings, "%s%s", tasks->context->placement.warning, tasks->advice);
    host_model_warn(tasks, warnings);
    return warnings;
}

static bool wait_and_take_stock(engine_t *engine)
{
    tasks_t *tasks = (tasks_t *)engine;
    bool succeeded = submit_wait(engine);
    text_t *warnings = restart_warnings(tasks);
    if (succeeded) {
        autotune_conclude(tasks, warnings);
        stages_warn(tasks, warnings);
    }
    return succeeded;
}

static void destroy(engine_t *engine)
{
    tasks_t *tasks = (tasks_t *)engine;
    failure_t kept = *failure_last();
    submit_wait(engine);
    *failure_last() = kept;
    arrays_destroy(tasks);
    host_model_destroy(tasks);
    modules_destroy(tasks);
    arena_free(&tasks->plan.arena);
    arena_free(&tasks->gathered.arena);
    arena_t arena = tasks->arena;
    arena_free(&arena);
}

/* Fields are read and written through the node's memory, so it must hold the GPUs' blocks too. */
bool tasks_fit_node(const tasks_t *tasks)
{
    return context_check_memory(tasks->context,
                                plan_rank_bytes(&tasks->plan) - host_arrays_bytes(&tasks->plan),
                                "use more nodes or a smaller grid");
}

/* Collective. */
static bool fits(tasks_t *tasks)
{
    double message = plan_message_bytes(&tasks->plan);
    if (tasks->cpu_blocks && !tasks_fit_node(tasks))
        return false;
    return message < INT_MAX || tasks->context->rank_count == 1 ||
           fail("an exchange may need a message of %s, and the limit is 2 GiB; use more blocks",
                bytes_in_words(&tasks->arena, message));
}

static void find_blocks(tasks_t *tasks)
{
    const workers_t *workers = tasks->workers;
    int count = decomp_blocks_per_rank(&tasks->plan.decomp);
    for (int n = 0; n < count; n++) {
        block_t block = {.number = tasks->context->rank * count + n,
                         .on_cpu = n < tasks->cpu_blocks};
        int place = block.on_cpu ? n : n - tasks->cpu_blocks;
        int alike = block.on_cpu ? tasks->cpu_blocks : count - tasks->cpu_blocks;
        block.cpu_worker = workers->cpu[place * workers->cpu_count / alike];
        block.gpu_worker = tasks->on_gpu ? workers->gpu[place * workers->gpu_count / alike] : -1;
        block.box = decomp_block_box(&tasks->plan.decomp, block.number);
        if (!region_is_empty(block.box))
            LIST_PUSH(&tasks->arena, tasks->blocks, block);
    }
    tasks->whole_rank.cpu_worker = workers->cpu[0];
}

static const char *describe_workers(tasks_t *tasks)
{
    arena_t *arena = &tasks->arena;
    int cores = tasks->workers->cpu_count, gpus = tasks->workers->gpu_count;
    const char *cpu = arena_format(arena, "%d core%s", cores, cores == 1 ? "" : "s");
    const char *gpu =
        gpus == 1 ? tasks->gpu.name : arena_format(arena, "%d x %s", gpus, tasks->gpu.name);
    if (tasks->on_gpu && tasks->cpu_blocks)
        return arena_format(arena, "%s, but %d of them on %s", gpu, tasks->cpu_blocks, cpu);
    return tasks->on_gpu ? gpu : cpu;
}

static const char *describe(tasks_t *tasks)
{
    const decomposition_t *decomp = &tasks->plan.decomp;
    int ranks = tasks->context->rank_count;
    const char *device = describe_workers(tasks);
    const char *blocks =
        decomp_blocks_per_rank(decomp) == 1 ? "1 block"
        : tasks->plan.mesh_blocks
            ? arena_format(&tasks->arena, "%d blocks", decomp_blocks_per_rank(decomp))
            : arena_format(&tasks->arena, "%dx%d blocks", decomp->blocks[AXIS_I],
                           decomp->blocks[AXIS_J]);
    if (ranks == 1)
        return arena_format(&tasks->arena, "1 rank with %s on %s", blocks, device);
    if (tasks->plan.mesh_blocks)
        return arena_format(&tasks->arena, "%d ranks, each with %s on %s", ranks, blocks, device);
    const char *subdomains = !decomp->subdomains
                                 ? ""
                                 : arena_format(&tasks->arena, "; the largest share is %d x %d",
                                                decomp->subdomains->largest[AXIS_I],
                                                decomp->subdomains->largest[AXIS_J]);
    return arena_format(&tasks->arena, "%d ranks as %dx%d, each with %s on %s%s", ranks,
                        decomp->ranks[AXIS_I], decomp->ranks[AXIS_J], blocks, device, subdomains);
}

static bool keeps_bits(const tasks_t *tasks, const program_t *program,
                       const sundog_run_options *options)
{
    FOR_EACH (field, program->fields)
        if (field->type == SUNDOG_F32 && tasks->gpu.inexact_floats && !options->fast_math)
            return fail("%s does not compute f32 exactly, so '%s' would differ from the CPU's; "
                        "make it f64, or accept that with --fast-math",
                        tasks->gpu.name, field->name);
    return true;
}

static bool plan(tasks_t *tasks, program_t *program, const sundog_run_options *options,
                 int most_blocks)
{
    sundog_context *context = tasks->context;
    bool opened = !tasks->on_gpu ||
                  (gpu_open(context->inventory.kind, &tasks->workers->devices, &tasks->gpu) &&
                   keeps_bits(tasks, program, options));

    /* Ranks must come to the same plan, also on different cards. */
    MPI_Allreduce(MPI_IN_PLACE, &tasks->gpu.shared_bytes, 1, MPI_INT, MPI_MIN, context->ranks);
    tasks->tune = options->tune;
    tasks->check_stages = options->check_stages;
    tasks->plan.target = (target_t){.gpu = tasks->on_gpu,
                                    .shared_bytes = tasks->gpu.shared_bytes,
                                    .most_threads = tasks->gpu.most_threads,
                                    .no_warps = tasks->gpu.no_warps,
                                    .steps_per_pass = options->steps_per_pass,
                                    .fast_math = options->fast_math};
    int blocks[2];
    if (!host_model_prepare(tasks, program, options, blocks) ||
        (program->mesh && !elements_share_out(tasks, program->mesh)))
        return false;
    return context_agree(
        context, opened &&
                     plan_make(&tasks->plan, program, context->rank_count, blocks, most_blocks) &&
                     host_model_wrap(tasks, options));
}

static bool set_up(tasks_t *tasks, const sundog_run_options *options)
{
    sundog_context *context = tasks->context;
    if (!tasks->on_gpu)
        tasks->cpu_blocks = decomp_blocks_per_rank(&tasks->plan.decomp);
    if (!context_agree(context, fits(tasks)))
        return false;
    find_blocks(tasks);
    tasks->base.description = describe(tasks);
    tasks->freshness = freshness_create(&tasks->arena, &tasks->plan);
    scalars_create(tasks);
    tasks->base.warnings.arena = &tasks->arena;
    restart_warnings(tasks);
    if (!context_agree(context, exchanges_create(tasks) && balance_create(tasks) &&
                                    stages_create(tasks) &&
                                    modules_create(tasks, autotune_choose) &&
                                    arrays_create(tasks) && host_model_start(tasks, options)))
        return false;
    if (tasks->plan.mesh_blocks)
        elements_fill_tables(tasks);
    autotune_create(tasks);
    return true;
}

tasks_t *tasks_plan(sundog_context *context, program_t *program, const sundog_run_options *options,
                    bool on_gpu, int most_blocks)
{
    static const engine_functions_t functions = {
        submit_section,     wait_and_take_stock, scalars_get,     scalars_set, subdomain,
        arrays_copy_out,    arrays_copy_in,      field_changed,   destroy,     elements_gather,
        host_model_acquire, host_model_release,  snapshots_submit};
    arena_t arena = {0};
    tasks_t *tasks = ARENA_NEW(&arena, tasks_t, 1);
    tasks->base.functions = &functions;
    tasks->arena = arena;
    tasks->context = context;
    tasks->workers = context->workers;
    tasks->on_gpu = on_gpu;
    tasks->advice = "";
    if (plan(tasks, program, options, most_blocks))
        return tasks;
    destroy(&tasks->base);
    return NULL;
}

bool tasks_start(tasks_t *tasks, const sundog_run_options *options)
{
    if (set_up(tasks, options))
        return true;
    destroy(&tasks->base);
    return false;
}
