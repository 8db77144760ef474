#include "runtime/tasks/recorder.h"

#include <limits.h>
#include <math.h>
#include <starpu_mpi.h>
#include <string.h>
#include <unistd.h>

#include "runtime/starpu/microbench.h"
#include "runtime/tasks/batch.h"
#include "support/history.h"

static struct recorder {
    bool begun, with_fxt, on;
    bool has_been_on;
    int64_t window[2];
    clock_reading_t first, last; /* when it was turned on and off; clocks drift between them */
    int64_t step;
    int steps, most_buffers;
    arena_t arena;
    journal_t journal;
} recorder;

/* ---- Events ---- */

static int64_t now(void)
{
    return llround(1e3 * starpu_timing_now());
}

static event_t *add_event(event_t event)
{
    event.step = recorder.step;
    event.steps = recorder.steps;
    event.submitted = now();
    event_t *added = arena_copy(&recorder.arena, &event, sizeof(event));
    LIST_PUSH(&recorder.arena, recorder.journal.events, added);
    return added;
}

/* StarPU keeps a buffer's history with its handle. */
static void add_use(event_t *newest, starpu_data_handle_t buffer, bool writes)
{
    if (!starpu_data_get_user_data(buffer))
        starpu_data_set_user_data(buffer, ARENA_NEW(&recorder.arena, history_t, 1));
    history_use(&recorder.arena, starpu_data_get_user_data(buffer),
                recorder.journal.events.count - 1, writes, &newest->after);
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

/* On the worker, before the tasks that follow it are released. */
static void task_ended(void *data)
{
    event_t *event = data;
    struct starpu_profiling_task_info *timing = starpu_task_get_current()->profiling_info;
    event->worker = timing->workerid;
    event->start = llround(1e3 * starpu_timing_timespec_to_us(&timing->start_time));
    event->end = llround(1e3 * starpu_timing_timespec_to_us(&timing->end_time));
}

void recorder_task(struct starpu_task *task, int block, double bytes)
{
    if (!recorder.on)
        return;
    event_t *event = add_event((event_t){.kind = EVENT_TASK,
                                         .name = name_number(task->name),
                                         .block = block,
                                         .bytes = llround(bytes)});
    for (int n = 0; n < task->nbuffers; n++)
        add_use(event, STARPU_TASK_GET_HANDLE(task, n), STARPU_TASK_GET_MODE(task, n) & STARPU_W);
    recorder.most_buffers = max_int(recorder.most_buffers, task->nbuffers);
    task->epilogue_callback_func = task_ended;
    task->epilogue_callback_arg = event;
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
    event_t *event = add_event((event_t){
        .kind = kind, .peer = rank, .tag = tag, .bytes = (int64_t)starpu_data_get_size(buffer)});
    add_use(event, buffer, kind == EVENT_RECEIVE);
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
    starpu_profiling_status_set(on ? STARPU_PROFILING_ENABLE : STARPU_PROFILING_DISABLE);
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
    if (!recorder.journal.title)
        recorder.journal.title = arena_format(&recorder.arena, "%s", tasks->base.description);
}

/* ---- The journal ---- */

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
        LIST_PUSH(&recorder.arena, journal->workers, {name, llround(bandwidths[worker])});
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
        share_times(context);
        written = journal_write(journal, journal_path(&recorder.arena, folder, context->rank));
    }
    arena_free(&recorder.arena);
    recorder = (struct recorder){0};
    return written;
}
