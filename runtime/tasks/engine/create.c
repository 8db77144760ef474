#include "runtime/tasks/engine/create.h"
#include "runtime/stage_calls.h"

#include <limits.h>

#include "explain/domains.h"
#include "explain/rank_memory.h"
#include "halo/host_arrays.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/balance.h"
#include "runtime/tasks/engine/deliveries.h"
#include "runtime/tasks/engine/host_model.h"
#include "runtime/tasks/engine/nonfinite.h"
#include "runtime/tasks/engine/snapshots.h"
#include "runtime/tasks/engine/submit.h"
#include "runtime/tasks/exchanges.h"
#include "runtime/tasks/mesh.h"
#include "runtime/tasks/modules.h"
#include "runtime/tasks/scalars.h"
#include "runtime/tasks/stages/autotune.h"
#include "runtime/tasks/stages/points.h"
#include "runtime/tasks/stages/stages.h"
#include "runtime/tasks/tuning/tuner.h"

static box_t subdomain(engine_t *engine, int field, bool once)
{
    const plan_t *plan = &((tasks_t *)engine)->plan;
    return plan->decomp->functions->rank_part(plan->decomp, ((tasks_t *)engine)->context->rank,
                                              plan->graph->fields.items[field].axes, once);
}

static void field_changed(engine_t *engine, int field)
{
    tasks_t *tasks = (tasks_t *)engine;
    freshness_spoil(&tasks->freshness, field);
    if (list_find(&tasks->plan.graph->carried_fields, field) >= 0)
        scalars_set(engine, tasks->plan.graph->carried_flag, 0);
    FOR_EACH (node, tasks->plan.graph->sections[SECTION_PREPARE])
        tasks->prepared &= list_find(&(*node)->accesses.reads, field) < 0;
}

static void mesh_field_changed(engine_t *engine, int field)
{
    mesh_finish_copies(engine, field);
    field_changed(engine, field);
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

static bool wait_and_warn(engine_t *engine)
{
    tasks_t *tasks = (tasks_t *)engine;
    bool succeeded = submit_wait(engine);
    text_t *warnings = restart_warnings(tasks);
    if (succeeded) {
        tuner_conclude(tasks, warnings);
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
    batch_close(tasks);
    arrays_destroy(tasks);
    host_model_destroy(tasks);
    modules_destroy(tasks);
    tuner_destroy(tasks);
    arena_free(&tasks->plan.arena);
    arena_free(&tasks->gathered.arena);
    arena_t arena = tasks->arena;
    arena_free(&arena);
}

/* What differs between the kinds of domain; see stencils/domain.h. */
typedef struct domain_engine {
    engine_functions_t functions;
    bool (*before_plan)(tasks_t *tasks, const domain_t *domain); /* collective; may be NULL */
} domain_engine_t;

#define ANY_DOMAIN                                                                                 \
    .submit = submit_section, .wait = wait_and_warn, .get_scalar = scalars_get,                    \
    .set_scalar = scalars_set, .subdomain = subdomain, .destroy = destroy,                         \
    .acquire = host_model_acquire, .release = host_model_release,                                  \
    .level_words = nonfinite_level_words, .mark_nonfinite = nonfinite_mark,                        \
    .points_changed = points_rewrite_columns

static const domain_engine_t ENGINES[DOMAIN_KIND_COUNT] = {
    [DOMAIN_GRID] = {.functions = {ANY_DOMAIN, .field_changed = field_changed,
                                   .copy_out = arrays_copy_out, .copy_in = arrays_copy_in,
                                   .snapshot = snapshots_submit, .deliver = deliveries_submit}},
    [DOMAIN_MESH] = {.functions = {ANY_DOMAIN, .field_changed = mesh_field_changed,
                                   .copy_out = mesh_copy_out, .copy_in = mesh_copy_in,
                                   .field_wanted = mesh_field_wanted},
                     .before_plan = mesh_agree_on_partition}};

/* Collective. Whether main memory holds StarPU's bookkeeping and, if need be, the arrays. */
static bool fits_node(const tasks_t *tasks, bool with_arrays)
{
    arena_t scratch = {0};
    dry_run_t dry_run = dry_run_make(&scratch, &tasks->plan);
    rank_memory_t memory = rank_memory_estimate(&tasks->plan, &dry_run, tasks->context->rank);
    arena_free(&scratch);
    double arrays = with_arrays ? memory.arrays - host_arrays_bytes(&tasks->plan) : 0;
    bool by_blocks = memory.bookkeeping > arrays && tasks->plan.decomp->blocks_per_rank > 1;
    return context_check_memory(tasks->context, arrays + memory.bookkeeping,
                                by_blocks ? "use fewer blocks"
                                          : "use more nodes or a smaller grid");
}

/* Fields are read and written through the node's memory, so it must hold the GPUs' blocks too. */
bool tasks_fit_node(const tasks_t *tasks)
{
    return fits_node(tasks, true);
}

/* Collective. */
static bool fits(tasks_t *tasks)
{
    double message = plan_message_bytes(&tasks->plan);
    if (!fits_node(tasks, tasks->cpu_blocks > 0))
        return false;
    return message < INT_MAX || tasks->context->rank_count == 1 ||
           fail("an exchange may need a message of %s, and the limit is 2 GiB; use more blocks",
                bytes_in_words(&tasks->arena, message));
}

static void find_blocks(tasks_t *tasks)
{
    const workers_t *workers = tasks->workers;
    int count = tasks->plan.decomp->blocks_per_rank;
    for (int n = 0; n < count; n++) {
        block_t block = {.number = tasks->context->rank * count + n,
                         .on_cpu = n < tasks->cpu_blocks};
        int place = block.on_cpu ? n : n - tasks->cpu_blocks;
        int alike = block.on_cpu ? tasks->cpu_blocks : count - tasks->cpu_blocks;
        block.cpu_worker = workers->cpu[place * workers->cpu_count / alike];
        block.gpu_worker = tasks->on_gpu ? workers->gpu[place * workers->gpu_count / alike] : -1;
        block.box = tasks->plan.decomp->functions->block_box(tasks->plan.decomp, block.number);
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
    tasks->stage_calls = stage_calls_create(&tasks->arena, program, options);
    tasks->plan.target = (target_t){.gpu = tasks->on_gpu,
                                    .shared_bytes = tasks->gpu.shared_bytes,
                                    .most_threads = tasks->gpu.most_threads,
                                    .no_warps = tasks->gpu.no_warps,
                                    .steps_per_pass = options->steps_per_pass,
                                    .fast_math = options->fast_math};
    int blocks[2];
    const domain_engine_t *row = &ENGINES[program->domain.kind];
    if (!host_model_prepare(tasks, program, options, blocks) ||
        (row->before_plan && !row->before_plan(tasks, &program->domain)))
        return false;
    return context_agree(context, opened) && tuner_plan(tasks, program, blocks, most_blocks) &&
           context_agree(context, host_model_wrap(tasks, options));
}

static bool set_up(tasks_t *tasks, const sundog_run_options *options)
{
    sundog_context *context = tasks->context;
    if (!tasks->on_gpu)
        tasks->cpu_blocks = tasks->plan.decomp->blocks_per_rank;
    if (!context_agree(context, fits(tasks)))
        return false;
    find_blocks(tasks);
    tasks->base.gpu_share = 1 - (double)tasks->cpu_blocks / tasks->plan.decomp->blocks_per_rank;

    tasks->base.description =
        explainer_of(&tasks->plan)->in_words(&tasks->arena, &tasks->plan, describe_workers(tasks));
    tasks->freshness = freshness_create(&tasks->arena, &tasks->plan);
    scalars_create(tasks);
    tasks->base.warnings.arena = &tasks->arena;
    restart_warnings(tasks);
    if (!context_agree(context, exchanges_create(tasks) && balance_create(tasks) &&
                                    stages_create(tasks) &&
                                    modules_create(tasks, autotune_choose) &&
                                    arrays_create(tasks) && host_model_start(tasks, options)))
        return false;
    autotune_create(tasks);
    return true;
}

tasks_t *tasks_plan(sundog_context *context, program_t *program, const sundog_run_options *options,
                    bool on_gpu, int most_blocks)
{
    arena_t arena = {0};
    tasks_t *tasks = ARENA_NEW(&arena, tasks_t, 1);
    tasks->base.functions = &ENGINES[program->domain.kind].functions;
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
