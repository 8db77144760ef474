#include "runtime/tasks/engine/host_model.h"

#include <string.h>
#include <xxhash.h>

#include "halo/aliasing.h"
#include "halo/grid/subdomains.h"
#include "runtime/gpu/host_stream.h"
#include "runtime/jit/aot.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/arrays.h"
#include "runtime/tasks/engine/host_convert.h"
#include "runtime/tasks/mesh.h"
#include "runtime/tasks/stages/row_ranges.h"

/* One array that the host model lends to the run. */
typedef struct loan {
    converter_t converter;
    starpu_data_handle_t home; /* the host's array; NULL if it is copied, or has no points here */
    sundog_mode held;          /* how the host has acquired it, or 0 */
} loan_t;

typedef struct host_model {
    LIST(loan_t) loans;
    starpu_data_handle_t *spares; /* for the first buffer of each swap set; or NULL */
    host_stream_t stream;
    codelet_t *follow, *settle;
    tasks_t *next; /* among the wrapping_runs */
} host_model_t;

/* The runs that wrap arrays. A process has one context, which one thread at a time may call. */
static tasks_t *wrapping_runs;

/* ---- Planning ---- */

static bool gather_subdomains(tasks_t *tasks, const program_t *program,
                              const sundog_run_options *options)
{
    const domain_t *domain = &program->domain;
    sundog_context *context = tasks->context;
    int given = 0;
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        given |= options->share_begin[axis] || options->share_end[axis];
    MPI_Allreduce(MPI_IN_PLACE, &given, 1, MPI_INT, MPI_MAX, context->ranks);
    if (!given)
        return !options->array_count || context->rank_count == 1 ||
               domain_lacks(domain, FEATURE_GIVEN_SUBDOMAINS) ||
               fail_call("to wrap arrays on several ranks, give each rank's subdomain, with "
                         "share_begin and share_end");
    if (!domain_require(domain, FEATURE_GIVEN_SUBDOMAINS))
        return false;
    box_t *boxes = ARENA_NEW(&tasks->arena, box_t, context->rank_count);
    for (int axis = AXIS_I; axis <= AXIS_J; axis++)
        boxes[context->rank].along[axis] =
            (range_t){options->share_begin[axis], options->share_end[axis], 1};
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, boxes, sizeof(box_t), MPI_BYTE,
                  context->ranks);
    tasks->plan.subdomains = (options->allow & SUNDOG_ALLOW_OMITTED_LAND ? subdomains_around_land
                                                                         : subdomains_from_boxes)(
        &tasks->plan.arena, domain, boxes, context->rank_count);
    return tasks->plan.subdomains && subdomains_hold_points(tasks->plan.subdomains, program);
}

static uint64_t digest_of_names(const sundog_run_options *options)
{
    uint64_t digest = (uint64_t)options->array_count;
    for (int n = 0; options->arrays && n < options->array_count; n++) {
        const char *name = options->arrays[n].field ? options->arrays[n].field : "";
        digest += XXH3_64bits(name, strlen(name));
    }
    return digest;
}

bool host_model_prepare(tasks_t *tasks, const program_t *program, const sundog_run_options *options,
                        int blocks[2])
{
    memcpy(blocks, options->blocks, sizeof(options->blocks));
    if (!context_all_same(tasks->context, digest_of_names(options)))
        return fail_call("the ranks wrap different fields");
    if (!gather_subdomains(tasks, program, options) ||
        !context_agree(tasks->context, host_arrays_prepare(&tasks->plan, program, options->arrays,
                                                           options->array_count, blocks)))
        return false;
    MPI_Allreduce(MPI_IN_PLACE, &tasks->plan.target.host_halo, 1, MPI_INT, MPI_MIN,
                  tasks->context->ranks);
    return aot_prepare(&tasks->plan, program);
}

bool host_model_wrap(tasks_t *tasks, const sundog_run_options *options)
{
    if (!host_arrays_plan(&tasks->plan, options->arrays, options->array_count,
                          tasks->context->rank))
        return false;
    aot_add_arguments(&tasks->plan);
    if (!options->array_count)
        return true;
    bool has_cuda = tasks->on_gpu && tasks->gpu.kind == GPU_CUDA;
    FOR_EACH (wrapped, tasks->plan.host_arrays->arrays) {
        if (wrapped->array.on_gpu && !has_cuda)
            return fail_call("the array of '%s' is on a GPU, and the run is not on a CUDA device",
                             wrapped->array.field);
        if (wrapped->array.on_gpu && tasks->workers->gpu_count > 1)
            return fail_call(
                "the array of '%s' is on one GPU, and the rank has taken %d; choose the "
                "device before the context is created",
                wrapped->array.field, tasks->workers->gpu_count);
        if (has_cuda && !region_is_empty(wrapped->points) &&
            !host_stream_check(&wrapped->array, tasks->workers->devices.items[0]))
            return false;
    }
    return true;
}

void host_model_warn(tasks_t *tasks, text_t *warnings)
{
    if (!tasks->plan.host_arrays)
        return;
    FOR_EACH (wrapped, tasks->plan.host_arrays->arrays)
        if (wrapped->copied && !wrapped->listed)
            text_add(warnings, "sundog: note: the array of %s is copied, as %s\n",
                     wrapped->array.field, wrapped->copied);
}

/* ---- Moving fields back into the host model's arrays ---- */

static starpu_data_handle_t *spare_of(tasks_t *tasks, const loan_t *loan)
{
    int field = loan->converter.wrapped->field;
    return &tasks->host->spares[tasks->plan.swap_set[tasks->plan.graph->buffer_of[field]]];
}

static void exchange(starpu_data_handle_t *a, starpu_data_handle_t *b)
{
    starpu_data_handle_t first = *a;
    *a = *b;
    *b = first;
}

/* Swaps may have left a field in another buffer, and given its host array to another field. If that
 * one lasts beyond the step, it first moves to the spare buffer. */
static void bring_home(tasks_t *tasks, const loan_t *loan)
{
    const graph_t *graph = tasks->plan.graph;
    block_t *block = tasks->blocks.items;
    starpu_data_handle_t *own = array_of(tasks, block, loan->converter.wrapped->field);
    if (*own == loan->home)
        return;
    starpu_data_handle_t *spare = spare_of(tasks, loan), *holder = spare;
    for (int buffer = 0; buffer < graph->buffers.count; buffer++) {
        if (block->arrays[buffer] != loan->home)
            continue;
        holder = &block->arrays[buffer];
        if (!graph->fields.items[graph->buffers.items[buffer]].temporary) {
            convert(tasks, &loan->converter, *spare, *holder);
            exchange(spare, holder);
            holder = spare;
        }
    }
    convert(tasks, &loan->converter, loan->home, *own);
    exchange(own, holder);
}

/* Only a rank's own points move. All ranks must count the same halos as stale, whichever moved. */
static void bring_all_home(tasks_t *tasks)
{
    const host_arrays_t *host_arrays = tasks->plan.host_arrays;
    const graph_t *graph = tasks->plan.graph;
    FOR_EACH (loan, tasks->host->loans) {
        if (loan->home)
            bring_home(tasks, loan);
        int swap_set = tasks->plan.swap_set[graph->buffer_of[loan->converter.wrapped->field]];
        for (int buffer = 0; buffer < graph->buffers.count; buffer++)
            if (host_arrays->swapped[buffer] && tasks->plan.swap_set[buffer] == swap_set)
                freshness_spoil(&tasks->freshness, graph->buffers.items[buffer]);
    }
}

/* ---- Acquiring and releasing ---- */

static bool follow_host(const work_t *work)
{
    return host_stream_follow(&work->tasks->host->stream, work->stream);
}

/* As a writer on the GPU, this call also leaves the only valid copy of the field there. */
static void call_on_gpu(tasks_t *tasks, codelet_t *codelet, const host_array_t *wrapped)
{
    batch_call(tasks, tasks->blocks.items, codelet, NULL, 0);
    batch_use(tasks, tasks->blocks.items, *array_of(tasks, tasks->blocks.items, wrapped->field),
              STARPU_RW);
}

static void hand_over(tasks_t *tasks, loan_t *loan, sundog_mode mode)
{
    const host_array_t *wrapped = loan->converter.wrapped;
    loan->held = mode;
    if (wrapped->listed && mode & SUNDOG_READ)
        mesh_copy_host_array(tasks, wrapped, false);
    if (wrapped->listed || region_is_empty(wrapped->points))
        return;
    if (loan->home && wrapped->array.on_gpu)
        call_on_gpu(tasks, tasks->host->settle, wrapped);
    if (!loan->home && mode & SUNDOG_READ)
        convert(tasks, &loan->converter, NULL,
                *array_of(tasks, tasks->blocks.items, wrapped->field));
}

static void take_back(tasks_t *tasks, loan_t *loan)
{
    const host_array_t *wrapped = loan->converter.wrapped;
    bool written = loan->held & SUNDOG_WRITE;
    loan->held = 0;
    if (written && wrapped->listed)
        mesh_copy_host_array(tasks, wrapped, true);
    if (written)
        tasks->base.functions->field_changed(&tasks->base, wrapped->field);
    if (wrapped->listed || region_is_empty(wrapped->points))
        return;
    if (wrapped->array.on_gpu)
        call_on_gpu(tasks, tasks->host->follow, wrapped);
    if (!loan->home && written)
        convert(tasks, &loan->converter, *array_of(tasks, tasks->blocks.items, wrapped->field),
                NULL);
}

static bool is_meant(const loan_t *loan, int field)
{
    return field == EVERY_FIELD || loan->converter.wrapped->field == field;
}

/* Fails unless there is such an array, and one that is named is held, or not, as it should be. */
static bool check_loan(const tasks_t *tasks, int field, bool held)
{
    if (!tasks->host)
        return fail_call("the run wraps no arrays");
    if (field == EVERY_FIELD)
        return true;
    const char *name = tasks->plan.graph->fields.items[field].name;
    FOR_EACH (loan, tasks->host->loans)
        if (is_meant(loan, field))
            return (loan->held != 0) == held || fail_call("the array of '%s' is already %s", name,
                                                          held ? "Sundog's" : "the caller's");
    return fail_call("the field '%s' wraps no array", name);
}

static bool is_written(const graph_t *graph, int field)
{
    FOR_EACH (node, graph->nodes)
        if (list_find(&(*node)->accesses.writes, field) >= 0)
            return true;
    return false;
}

/* Two runs can have one array only if both just read it, and fill its halo alike. */
static bool clash(const graph_t *ours, const host_array_t *own, const graph_t *theirs,
                  const host_array_t *other)
{
    address_set_t a, b;
    if (region_is_empty(own->points) || region_is_empty(other->points) ||
        !address_set_make(&a, &own->array) || !address_set_make(&b, &other->array) ||
        !address_sets_overlap(&a, &b))
        return false;
    const domain_t *domain = &ours->program->domain;
    return is_written(ours, own->field) || is_written(theirs, other->field) ||
           memcmp(domain->periodic, theirs->program->domain.periodic, sizeof(domain->periodic)) !=
               0 ||
           !field_same_rules(&ours->fields.items[own->field], &theirs->fields.items[other->field]);
}

static bool no_other_run_has(const tasks_t *tasks, const host_array_t *wrapped)
{
    for (const tasks_t *other = wrapping_runs; other; other = other->host->next)
        FOR_EACH (loan, other->host->loans)
            if (other != tasks && !loan->held &&
                clash(tasks->plan.graph, wrapped, other->plan.graph, loan->converter.wrapped))
                return fail_call("another run has the array of '%s', as its field '%s'; acquire "
                                 "it from that run first",
                                 wrapped->array.field, loan->converter.wrapped->array.field);
    return true;
}

static void note_holder(tasks_t *tasks)
{
    tasks->base.acquired = NULL;
    FOR_EACH (loan, tasks->host->loans)
        if (loan->held && !tasks->base.acquired)
            tasks->base.acquired = loan->converter.wrapped->array.field;
}

bool host_model_acquire(engine_t *engine, int field, sundog_mode mode)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (!check_loan(tasks, field, false))
        return false;
    if (mode < SUNDOG_READ || mode > SUNDOG_READ_WRITE)
        return fail_call("an acquire needs a mode: SUNDOG_READ, SUNDOG_WRITE or SUNDOG_READ_WRITE");
    if (field == EVERY_FIELD && engine->acquired)
        return fail_call("the array of '%s' is already the caller's", engine->acquired);
    scheduler_wake();
    bring_all_home(tasks);
    FOR_EACH (loan, tasks->host->loans)
        if (is_meant(loan, field))
            hand_over(tasks, loan, mode);
    note_holder(tasks);
    return true;
}

bool host_model_release(engine_t *engine, int field)
{
    tasks_t *tasks = (tasks_t *)engine;
    if (!check_loan(tasks, field, true))
        return false;
    if (!engine->acquired)
        return fail_call("all arrays are already Sundog's");
    bool on_gpu = false, available = true;
    FOR_EACH (loan, tasks->host->loans) {
        on_gpu |= loan->converter.wrapped->array.on_gpu;
        if (available && loan->held && is_meant(loan, field))
            available = no_other_run_has(tasks, loan->converter.wrapped);
    }
    if ((tasks->on_gpu || wrapping_runs->host->next) &&
        !context_agree(tasks->context,
                       available && (!on_gpu || host_stream_mark(&tasks->host->stream))))
        return false;
    scheduler_wake();
    FOR_EACH (loan, tasks->host->loans)
        if (loan->held && is_meant(loan, field))
            take_back(tasks, loan);
    batch_flush(tasks);
    note_holder(tasks);
    return true;
}

/* ---- Starting and ending ---- */

static bool needs_spare(const tasks_t *tasks, int own)
{
    const graph_t *graph = tasks->plan.graph;
    const int *swap_set = tasks->plan.swap_set;
    for (int buffer = 0; buffer < graph->buffers.count; buffer++)
        if (buffer != own && swap_set[buffer] == swap_set[own] &&
            !graph->fields.items[graph->buffers.items[buffer]].temporary)
            return true;
    return false;
}

static bool add_loan(tasks_t *tasks, const host_array_t *wrapped)
{
    loan_t loan = {.converter = converter_create(tasks, wrapped), .held = SUNDOG_READ_WRITE};
    if (host_array_in_place(wrapped))
        loan.home = *array_of(tasks, tasks->blocks.items, wrapped->field);
    LIST_PUSH(&tasks->arena, tasks->host->loans, loan);
    int buffer = tasks->plan.graph->buffer_of[wrapped->field];
    starpu_data_handle_t *spare = spare_of(tasks, &loan);
    if (!loan.home || *spare || !needs_spare(tasks, buffer))
        return true;
    *spare = array_create(tasks, tasks->blocks.items, buffer);
    return *spare;
}

bool host_model_start(tasks_t *tasks, const sundog_run_options *options)
{
    if (!tasks->plan.host_arrays)
        return true;
    host_model_t *host = tasks->host = ARENA_NEW(&tasks->arena, host_model_t, 1);
    host->next = wrapping_runs;
    wrapping_runs = tasks;
    host->spares = ARENA_NEW(&tasks->arena, starpu_data_handle_t, tasks->plan.graph->buffers.count);
    host->stream.stream = options->stream;
    host->follow = codelet_create(tasks, "follow the host's stream", NULL, follow_host);
    host->settle = codelet_create(tasks, "hand to the host", NULL, work_nothing);
    if (tasks->plan.target.host_arrays)
        row_ranges_create(tasks, options->blocks[AXIS_I] * options->blocks[AXIS_J]);
    FOR_EACH (wrapped, tasks->plan.host_arrays->arrays)
        if (!add_loan(tasks, wrapped))
            return false;
    note_holder(tasks);
    batch_flush(tasks);
    return true;
}

void host_model_destroy(tasks_t *tasks)
{
    if (!tasks->host)
        return;
    host_stream_close(&tasks->host->stream);
    tasks_t **link = &wrapping_runs;
    while (*link != tasks)
        link = &(*link)->host->next;
    *link = tasks->host->next;
}
