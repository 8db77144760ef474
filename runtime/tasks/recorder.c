#include "runtime/tasks/recorder.h"

#include <limits.h>
#include <math.h>
#include <starpu_mpi.h>
#include <string.h>
#include <unistd.h>

#include "runtime/gpu/timestamps.h"
#include "runtime/starpu/microbench.h"
#include "runtime/starpu/scheduler.h"
#include "runtime/tasks/batch.h"
#include "stencils/generator/device_model.h"
#include "support/history.h"

struct recording {
    int first, count; /* its calls, among the journal's events */
    event_t *calls;
    const gpu_timer_t *timer; /* NULL on a CPU */
    void *stream, *timed_stream;
    void **timestamps; /* before each call, and after the last */
};

typedef struct slice {
    int call; /* among the journal's events */
    double start, end;
} slice_t;

/* The slices that one worker has taken of others' calls. Only that worker writes here. */
typedef struct slice_log {
    _Alignas(128) arena_t arena;
    LIST(slice_t) slices;
} slice_log_t;

static struct recorder {
    bool begun, with_fxt, on;
    bool has_been_on;
    int64_t window[2];
    clock_reading_t first, last; /* when it was turned on and off; clocks drift between them */
    int64_t step;
    int steps, most_buffers;
    arena_t arena;
    journal_t journal;
    slice_log_t logs[STARPU_NMAXWORKERS];
} recorder;

static int64_t now(void)
{
    return llround(1e3 * starpu_timing_now());
}

/* ---- On a worker ---- */

static void slice_done(void *call, double start, double end)
{
    slice_log_t *log = &recorder.logs[starpu_worker_get_id()];
    LIST_PUSH(&log->arena, log->slices, {(int)(intptr_t)call, start, end});
}

void *recording_start(recording_t *recording, void *stream)
{
    recording->stream = stream;
    return recording->timed_stream = stream ? recording->timer->open(stream) : NULL;
}

/* Notes the time between the call of that number and the one before. */
static void stamp(recording_t *recording, int call)
{
    if (recording->stream) {
        recording->timestamps[call] = recording->timer->stamp(recording->timed_stream);
        return;
    }
    int64_t time = now();
    if (call > 0)
        recording->calls[call - 1].end = time;
    if (call < recording->count)
        recording->calls[call].start = time;
}

event_t *recording_call(recording_t *recording, int call)
{
    stamp(recording, call);
    recording->calls[call].worker = starpu_worker_get_id();

    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the subject is only a number. */
    scheduler_observe(slice_done, (void *)(intptr_t)(recording->first + call));
    return &recording->calls[call];
}

void recording_finish(recording_t *recording)
{
    stamp(recording, recording->count);
    scheduler_observe(NULL, NULL);
    if (recording->stream)
        recording->timer->close(recording->timed_stream, recording->stream);
}

/* A GPU has a clock of its own, so its calls are placed backwards from the moment at which the
 * worker finds the task done. That is before the tasks that follow it are released. */
static void gpu_task_ended(void *data)
{
    const recording_t *recording = data;
    void *const *timestamps = recording->timestamps;
    int64_t time = now();
    for (int n = recording->count - 1; n >= 0; n--) {
        recording->calls[n].end = time;
        time -= llround(fmax(recording->timer->nanoseconds(timestamps[n], timestamps[n + 1]), 0));
        recording->calls[n].start = time;
    }
    for (int n = 0; n <= recording->count; n++)
        recording->timer->release(timestamps[n]);
}

/* ---- Submitting ---- */

/* StarPU keeps a buffer's history with its handle. Later users of the buffer follow the event with
 * the number `user`, and `waiter` follows the earlier ones. */
static void add_use(event_t *waiter, int user, starpu_data_handle_t buffer, bool writes)
{
    if (!starpu_data_get_user_data(buffer))
        starpu_data_set_user_data(buffer, ARENA_NEW(&recorder.arena, history_t, 1));
    history_use(&recorder.arena, starpu_data_get_user_data(buffer), user, writes, &waiter->after);
}

static int name_number(const char *name)
{
    journal_t *journal = &recorder.journal;
    for (int n = 0; n < journal->names.count; n++)
        if (strcmp(journal->names.items[n], name) == 0)
            return n;
    LIST_PUSH(&recorder.arena, journal->names, arena_format(&recorder.arena, "%s", name));
    return journal->names.count - 1;
}

call_facts_t recorder_facts(const char *name, double bytes)
{
    return (call_facts_t){name, recorder.step, recorder.steps, bytes};
}

/* For StarPU's own record, which knows only tasks: the names of the calls, each once. */
static const char *batch_name(const recording_t *recording)
{
    arena_t scratch = {0};
    int_list_t names = {0};
    for (int n = 0; n < recording->count; n++)
        list_include(&scratch, &names, recording->calls[n].name);
    text_t text = {.arena = &scratch};
    FOR_EACH (name, names)
        text_add(&text, "%s%s", text.length ? "; " : "", recorder.journal.names.items[*name]);
    const char *name = arena_format(&recorder.arena, "%.*s", LONGEST_NAME, text_string(&text));
    arena_free(&scratch);
    return name;
}

recording_t *recorder_task(const tasks_t *tasks, struct starpu_task *task, int block,
                           const call_facts_t *calls, int count, const buffer_users_t *users)
{
    if (!recorder.on)
        return NULL;
    arena_t *arena = &recorder.arena;
    recording_t *recording = ARENA_NEW(arena, recording_t, 1);
    *recording = (recording_t){recorder.journal.events.count, count,
                               .calls = ARENA_NEW(arena, event_t, count)};
    for (int n = 0; n < count; n++) {
        recording->calls[n] = (event_t){.kind = EVENT_TASK,
                                        .part = n ? PART_NEXT : PART_FIRST,
                                        .step = calls[n].step,
                                        .steps = calls[n].steps,
                                        .name = name_number(calls[n].name),
                                        .block = block,
                                        .bytes = llround(calls[n].bytes)};
        LIST_PUSH(arena, recorder.journal.events, &recording->calls[n]);
    }
    for (int n = 0; n < task->nbuffers; n++)
        add_use(&recording->calls[users[n].first], recording->first + users[n].last,
                STARPU_TASK_GET_HANDLE(task, n), STARPU_TASK_GET_MODE(task, n) & STARPU_W);
    recorder.most_buffers = max_int(recorder.most_buffers, task->nbuffers);
    if (count > 1 && recorder.with_fxt)
        task->name = batch_name(recording);
    if (task->where != STARPU_CPU) {
        recording->timer = gpu_timer(tasks->gpu.kind);
        recording->timestamps = ARENA_NEW(arena, void *, count + 1);
        task->epilogue_callback_func = gpu_task_ended;
        task->epilogue_callback_arg = recording;
    }
    int64_t submitted = now();
    for (int n = 0; n < count; n++)
        recording->calls[n].submitted = submitted;
    return recording;
}

/* On StarPU-MPI's thread. */
static void message_ended(void *event)
{
    if (event)
        ((event_t *)event)->end = now();
}

/* NULL unless the recorder is on. */
static event_t *add_message(event_kind_t kind, starpu_data_handle_t buffer, int rank, int64_t tag)
{
    if (!recorder.on)
        return NULL;
    event_t *event = ARENA_NEW(&recorder.arena, event_t, 1);
    *event = (event_t){.kind = kind,
                       .step = recorder.step,
                       .steps = recorder.steps,
                       .submitted = now(),
                       .peer = rank,
                       .tag = tag,
                       .bytes = (int64_t)starpu_data_get_size(buffer)};
    add_use(event, recorder.journal.events.count, buffer, kind == EVENT_RECEIVE);
    LIST_PUSH(&recorder.arena, recorder.journal.events, event);
    return event;
}

void recorded_send(tasks_t *tasks, starpu_data_handle_t buffer, int rank, int64_t tag)
{
    /* A buffer without a home may be received on a GPU; see receives_directly in exchanges.c. */
    (starpu_data_get_home_node(buffer) < 0
         ? starpu_mpi_issend_detached
         : starpu_mpi_isend_detached)(buffer, rank, tag, tasks->context->messages, message_ended,
                                      add_message(EVENT_SEND, buffer, rank, tag));
}

void recorded_receive(tasks_t *tasks, starpu_data_handle_t buffer, int rank, int64_t tag)
{
    starpu_mpi_irecv_detached(buffer, rank, tag, tasks->context->messages, message_ended,
                              add_message(EVENT_RECEIVE, buffer, rank, tag));
}

/* ---- The window ---- */

void recorder_begin(const int64_t window[2], bool with_fxt)
{
    recorder =
        (struct recorder){.begun = true, .with_fxt = with_fxt, .window = {window[0], window[1]}};
    if (with_fxt)
        starpu_fxt_autostart_profiling(!window[1]);
}

bool recorder_is_on(void)
{
    return recorder.on;
}

int recorder_most_buffers(void)
{
    return recorder.most_buffers;
}

/* No work is under way meanwhile, so a message is in the journals of both its ranks or of neither.
 */
static void turn(const sundog_context *context, bool on)
{
    starpu_mpi_wait_for_all(context->messages);
    if (recorder.with_fxt && recorder.window[1])
        (on ? starpu_fxt_start_profiling : starpu_fxt_stop_profiling)();
    recorder.last = microbench_clock(context);
    if (!recorder.has_been_on)
        recorder.first = recorder.last;
    recorder.on = on;
    recorder.has_been_on = true;
    MPI_Barrier(context->ranks);
}

void recorder_section(tasks_t *tasks, int section, int64_t step)
{
    if (!recorder.begun)
        return;
    int steps = section == SECTION_TIME_BLOCK ? tasks->plan.graph->time_block_steps
                                              : section == SECTION_STEP;
    int64_t first = recorder.window[0], last = recorder.window[1];
    bool on = !last || (steps ? step <= last && step + steps > first : recorder.on && step < last);
    if (on != recorder.on) {
        batch_flush(tasks);
        turn(tasks->context, on);
    }
    recorder.step = step;
    recorder.steps = steps;
    recorder.journal.steps += on ? steps : 0;
    if (!recorder.journal.title)
        recorder.journal.title = arena_format(&recorder.arena, "%s", tasks->base.description);
}

/* ---- The journal ---- */

static void add_slices(journal_t *journal)
{
    for (int worker = 0; worker < STARPU_NMAXWORKERS; worker++) {
        slice_log_t *log = &recorder.logs[worker];
        FOR_EACH (slice, log->slices) {
            const event_t *call = journal->events.items[slice->call];
            event_t *event = ARENA_NEW(&recorder.arena, event_t, 1);
            *event = (event_t){.kind = EVENT_TASK,
                               .part = PART_SLICE,
                               .step = call->step,
                               .steps = call->steps,
                               .submitted = call->submitted,
                               .start = llround(1e3 * slice->start),
                               .end = llround(1e3 * slice->end),
                               .name = call->name,
                               .worker = worker,
                               .block = call->block};
            LIST_PUSH(&recorder.arena, event->after, slice->call);
            LIST_PUSH(&recorder.arena, journal->events, event);
        }
        arena_free(&log->arena);
    }
}

static void share_time(int64_t *time, double origin)
{
    const clock_reading_t *first = &recorder.first, *last = &recorder.last;
    double pace = (last->shared - first->shared) / (last->own - first->own);
    *time = llround(first->shared - origin + pace * ((double)*time - first->own));
}

static void share_times(const sundog_context *context)
{
    double origin = recorder.first.shared;
    MPI_Bcast(&origin, 1, MPI_DOUBLE, 0, context->ranks);
    FOR_EACH (event, recorder.journal.events) {
        share_time(&(*event)->submitted, origin);
        share_time(&(*event)->start, origin);
        share_time(&(*event)->end, origin);
    }
}

static void describe_machine(const sundog_context *context, journal_t *journal)
{
    char *host = ARENA_NEW(&recorder.arena, char, HOST_NAME_MAX + 1);
    gethostname(host, HOST_NAME_MAX);
    journal->host = host;
    microbench_links(context, journal->links);
    double bandwidths[STARPU_NMAXWORKERS];
    microbench_memory(context, bandwidths);
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++) {
        const char *name =
            arena_format(&recorder.arena, "%s %d",
                         starpu_worker_get_type_as_env_var(starpu_worker_get_type(worker)),
                         starpu_worker_get_devid(worker));
        target_t device = {.gpu = starpu_worker_get_type(worker) != STARPU_CPU_WORKER,
                           .large = true};
        LIST_PUSH(&recorder.arena, journal->workers,
                  {name, llround(bandwidths[worker]),
                   llround(bandwidths[worker] * device_balance(&device))});
    }
}

bool recorder_end(const sundog_context *context, const char *folder)
{
    journal_t *journal = &recorder.journal;
    bool written = true;
    if (context->workers) {
        if (recorder.on)
            turn(context, false);
        struct timespec date;
        clock_gettime(CLOCK_REALTIME, &date);
        journal->run = date.tv_sec * INT64_C(1000000000) + date.tv_nsec;
        MPI_Bcast(&journal->run, 1, MPI_INT64_T, 0, context->ranks);
        journal->rank = context->rank;
        journal->rank_count = context->rank_count;
        describe_machine(context, journal);
        add_slices(journal);
        share_times(context);
        written = journal_write(journal, journal_path(&recorder.arena, folder, context->rank));
    }
    arena_free(&recorder.arena);
    recorder = (struct recorder){0};
    return written;
}
