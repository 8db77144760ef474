#include "runtime/tasks/batch.h"

#include <config.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/tasks/balance.h"
#include "runtime/tasks/recorder.h"

/* A call that moves fewer bytes takes less than about fifty times the cost of a task. */
static const double SHORT_ON_CPU = 2e6, SHORT_IN_TEAM = 1e7 /* for each worker */,
                    SHORT_ON_GPU = 4e9;

static const double QUEUED_ON_GPU = 1e8; /* bytes of a call, which take as long as a few launches */

enum { MOST_CALLS = 256, MOST_BUFFERS = 128 }; /* after which a task takes no more calls */

typedef struct call_record {
    const codelet_t *codelet;
    const void *subject;
    int buffer_count, scalar_count;
    const box_t *piece;
} call_record_t;

typedef struct scalar_argument {
    double value;
    const double *pending;
} scalar_argument_t;

/* The calls on one block that have not yet been submitted. */
typedef struct batch {
    LIST(call_record_t) calls;
    LIST(scalar_argument_t) scalars;
    int_list_t uses; /* the calls' buffers, as places in `buffers` */
    LIST(struct starpu_data_descr) buffers;
    double bytes;
    LIST(call_facts_t) facts;   /* for each call */
    LIST(buffer_users_t) users; /* for each buffer */
    launch_queue_t *queue;      /* for all of the block's batches; only its GPU's worker uses it */
} batch_t;

/* A submitted task's argument. Its arrays follow it in one allocation, which StarPU frees. */
typedef struct submitted_batch {
    tasks_t *tasks;
    const block_t *block;
    int64_t step;
    recording_t *recording; /* or NULL */
    bool queued; /* on a GPU, its calls are many, and so short that their launches count */
    int call_count;
    const call_record_t *calls;
    const scalar_argument_t *scalars;
    const int *uses;
} submitted_batch_t;

/* ---- On a worker ---- */

static bool run_call(const submitted_batch_t *batch, const call_record_t *call, void *interfaces[],
                     const int *uses, const scalar_argument_t *arguments, void *stream,
                     event_t *event)
{
    void *handles[call->buffer_count + 1], *buffers[call->buffer_count + 1];
    double scalars[call->scalar_count + 1];
    bool has_handles = stream && batch->tasks->gpu.kind == GPU_OPENCL;
    for (int n = 0; n < call->buffer_count; n++)
        handles[n] = buffers[n] =
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps addresses as integers. */
            (void *)(has_handles ? STARPU_VECTOR_GET_DEV_HANDLE(interfaces[uses[n]])
                                 : STARPU_VECTOR_GET_PTR(interfaces[uses[n]]));
    if (has_handles)
        gpu_addresses(handles, buffers, call->buffer_count);
    for (int n = 0; n < call->scalar_count; n++)
        scalars[n] = arguments[n].pending ? *arguments[n].pending : arguments[n].value;
    work_t work = {batch->tasks, batch->block, call->subject, buffers, call->buffer_count,
                   scalars,      stream,       call->piece,   event};
    return (stream ? call->codelet->gpu : call->codelet->cpu)(&work);
}

static void note_failure(tasks_t *tasks)
{
    if (atomic_flag_test_and_set(&tasks->failing))
        return;
    tasks->failure = *failure_last();
    tasks->failed = true;
}

static void run_batch(const submitted_batch_t *batch, void *interfaces[], void *stream)
{
    tasks_t *tasks = batch->tasks;
    if (tasks->base.progress < batch->step)
        tasks->base.progress = batch->step;
    const int *uses = batch->uses;
    const scalar_argument_t *scalars = batch->scalars;
    if (batch->recording)
        stream = recording_start(batch->recording, stream);
    else if (stream && batch->queued)
        gpu_queue_begin(&batch->block->open->queue);
    for (int n = 0; n < batch->call_count; n++) {
        const call_record_t *call = &batch->calls[n];
        event_t *event = batch->recording ? recording_call(batch->recording, n) : NULL;
        if ((!tasks->failed || call->codelet->outlasts_failure) &&
            !run_call(batch, call, interfaces, uses, scalars, stream, event))
            note_failure(tasks);
        uses += call->buffer_count;
        scalars += call->scalar_count;
    }
    if (batch->recording)
        recording_finish(batch->recording);
    else if (stream && !gpu_queue_end(stream))
        note_failure(tasks);
}

bool work_nothing(const work_t *work)
{
    (void)work;
    return true;
}

static void run_on_cpu(void *interfaces[], void *batch)
{
    run_batch(batch, interfaces, NULL);
}

#if SUNDOG_HAVE_CUDA
static void run_on_cuda(void *interfaces[], void *batch)
{
    run_batch(batch, interfaces, starpu_cuda_get_local_stream());
}
#endif

#if SUNDOG_HAVE_OPENCL
static void run_on_opencl(void *interfaces[], void *batch)
{
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    run_batch(batch, interfaces, queue);
}
#endif

codelet_t *codelet_create(tasks_t *tasks, const char *name, work_function_t *cpu,
                          work_function_t *gpu)
{
    codelet_t *codelet = ARENA_NEW(&tasks->arena, codelet_t, 1);
    codelet->cpu = cpu;
    codelet->gpu = gpu;
    codelet->on_gpu = tasks->on_gpu && gpu;
    codelet->starpu.name = arena_format(&tasks->arena, "%.*s", LONGEST_NAME, name);
    codelet->starpu.nbuffers = STARPU_VARIABLE_NBUFFERS;
    codelet->starpu.cpu_funcs[0] = cpu ? run_on_cpu : NULL;
#if SUNDOG_HAVE_CUDA
    codelet->starpu.cuda_funcs[0] = gpu ? run_on_cuda : NULL;
    codelet->starpu.cuda_flags[0] = STARPU_CUDA_ASYNC;
#endif
#if SUNDOG_HAVE_OPENCL
    codelet->starpu.opencl_funcs[0] = gpu ? run_on_opencl : NULL;
    codelet->starpu.opencl_flags[0] = STARPU_OPENCL_ASYNC;
#endif
    return codelet;
}

/* ---- Submitting ---- */

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    STARPU_ASSERT_MSG(memory, "out of memory for a task");
    return memory;
}

static void *append(char **end, const void *items, size_t bytes)
{
    char *start = *end;
    *end += bytes;
    return bytes ? memcpy(start, items, bytes) : start;
}

static submitted_batch_t *copy_batch(tasks_t *tasks, const block_t *block)
{
    const batch_t *open = block->open;
    size_t calls = sizeof(call_record_t) * (size_t)open->calls.count;
    size_t scalars = sizeof(scalar_argument_t) * (size_t)open->scalars.count;
    size_t uses = sizeof(int) * (size_t)open->uses.count;
    submitted_batch_t *batch = allocate(sizeof(submitted_batch_t) + calls + scalars + uses);
    char *end = (char *)(batch + 1);
    *batch = (submitted_batch_t){
        .tasks = tasks, .block = block, .step = tasks->step, .call_count = open->calls.count};
    batch->queued =
        open->calls.count >= GPU_GROUP_LENGTH && open->bytes < QUEUED_ON_GPU * open->calls.count;
    batch->calls = append(&end, open->calls.items, calls);
    batch->scalars = append(&end, open->scalars.items, scalars);
    batch->uses = append(&end, open->uses.items, uses);
    return batch;
}

static bool goes_to_gpu(const block_t *block, const codelet_t *codelet)
{
    return codelet->on_gpu && (!block->on_cpu || !codelet->cpu);
}

void batch_flush_block(tasks_t *tasks, const block_t *block)
{
    batch_t *open = block->open;
    if (!open || !open->calls.count)
        return;
    if (block->halos)
        batch_guard(tasks, block, block->halos, STARPU_R);
    if (tasks->in_order)
        batch_guard(tasks, block, tasks->workers->order, STARPU_RW);
    const codelet_t *first = open->calls.items[0].codelet;
    struct starpu_task *task = starpu_task_create();
    task->cl = (struct starpu_codelet *)&first->starpu;
    task->name = first->starpu.name;
    submitted_batch_t *batch = task->cl_arg = copy_batch(tasks, block);
    task->cl_arg_free = 1;
    bool on_gpu = goes_to_gpu(block, first);
    task->where = on_gpu ? STARPU_CUDA | STARPU_OPENCL : STARPU_CPU;
    task->workerid = (unsigned)(on_gpu ? block->gpu_worker : block->cpu_worker);
    task->priority = open->calls.items[open->calls.count - 1].codelet->urgent;
    task->nbuffers = open->buffers.count;
    if (task->nbuffers > STARPU_NMAXBUFS) {
        task->dyn_handles = allocate(sizeof(starpu_data_handle_t) * (size_t)task->nbuffers);
        task->dyn_modes = allocate(sizeof(*task->dyn_modes) * (size_t)task->nbuffers);
    }
    for (int n = 0; n < task->nbuffers; n++) {
        STARPU_TASK_SET_HANDLE(task, open->buffers.items[n].handle, n);
        STARPU_TASK_SET_MODE(task, open->buffers.items[n].mode, n);
    }
    balance_time_task(tasks, block, task);
    batch->recording = recorder_task(tasks, task, block == &tasks->whole_rank ? -1 : block->number,
                                     open->facts.items, open->facts.count, open->users.items);
    int status = starpu_task_submit(task);
    STARPU_ASSERT_MSG(status == 0, "no worker can run %s", first->starpu.name);
    open->calls.count = open->scalars.count = open->uses.count = open->buffers.count = 0;
    open->facts.count = open->users.count = 0;
    open->bytes = 0;
}

void batch_flush(tasks_t *tasks)
{
    FOR_EACH (block, tasks->blocks)
        batch_flush_block(tasks, block);
    batch_flush_block(tasks, &tasks->whole_rank);
}

void batch_close(tasks_t *tasks)
{
    FOR_EACH (block, tasks->blocks)
        gpu_queue_destroy(block->open ? block->open->queue : NULL);
    gpu_queue_destroy(tasks->whole_rank.open ? tasks->whole_rank.open->queue : NULL);
}

static bool may_join(const tasks_t *tasks, const block_t *block, const codelet_t *codelet,
                     double bytes)
{
    const batch_t *open = block->open;
    bool on_gpu = goes_to_gpu(block, codelet);
    const codelet_t *first = open->calls.items[0].codelet;
    if (first->alone || codelet->alone || goes_to_gpu(block, first) != on_gpu ||
        open->calls.count >= MOST_CALLS || open->buffers.count >= MOST_BUFFERS)
        return false;
    double limit = on_gpu                ? SHORT_ON_GPU
                   : tasks->plan.as_team ? SHORT_IN_TEAM * tasks->workers->cpu_count
                                         : SHORT_ON_CPU;

    /* Where a worker may be free, a long call could run beside another, so it stays apart. */
    bool all_busy = on_gpu || tasks->plan.as_team || tasks->in_order ||
                    tasks->blocks.count >= tasks->workers->cpu_count;
    return all_busy ? open->bytes < limit || bytes < limit / 8 : open->bytes + bytes < limit;
}

void batch_call(tasks_t *tasks, block_t *block, codelet_t *codelet, const void *subject,
                double bytes)
{
    if (!block->open)
        block->open = ARENA_NEW(&tasks->arena, batch_t, 1);
    batch_t *open = block->open;
    if (open->calls.count && !may_join(tasks, block, codelet, bytes))
        batch_flush_block(tasks, block);
    LIST_PUSH(&tasks->arena, open->calls, {.codelet = codelet, .subject = subject});
    LIST_PUSH(&tasks->arena, open->facts, recorder_facts(codelet->starpu.name, bytes));
    open->bytes += bytes;
}

static int include_buffer(tasks_t *tasks, batch_t *open, starpu_data_handle_t buffer,
                          enum starpu_data_access_mode mode)
{
    int place = 0;
    while (place < open->buffers.count && open->buffers.items[place].handle != buffer)
        place++;
    int call = max_int(open->calls.count - 1, 0);
    if (place == open->buffers.count) {
        LIST_PUSH(&tasks->arena, open->buffers, {buffer, mode});
        LIST_PUSH(&tasks->arena, open->users, {call, call});
    }
    if (mode & STARPU_W || !(open->buffers.items[place].mode & STARPU_W))
        open->users.items[place].last = call;

    /* What an earlier call of the task overwrites need not be fetched for a later one. */
    if (open->buffers.items[place].mode != STARPU_W)
        open->buffers.items[place].mode |= mode;
    return place;
}

void batch_use(tasks_t *tasks, block_t *block, starpu_data_handle_t buffer,
               enum starpu_data_access_mode mode)
{
    batch_t *open = block->open;
    LIST_PUSH(&tasks->arena, open->uses, include_buffer(tasks, open, buffer, mode));
    open->calls.items[open->calls.count - 1].buffer_count++;
}

void batch_guard(tasks_t *tasks, const block_t *block, starpu_data_handle_t guard,
                 enum starpu_data_access_mode mode)
{
    include_buffer(tasks, block->open, guard, mode);
}

void batch_confine(block_t *block, const box_t *piece)
{
    block->open->calls.items[block->open->calls.count - 1].piece = piece;
}

void batch_scalar(tasks_t *tasks, block_t *block, double value, const double *pending)
{
    batch_t *open = block->open;
    LIST_PUSH(&tasks->arena, open->scalars, {value, pending});
    open->calls.items[open->calls.count - 1].scalar_count++;
}
