#include "profile/timeline.h"

#include <inttypes.h>

#include "profile/output.h"
#include "profile/summary.h"

/* Processes and threads share one range of numbers, in which Perfetto keeps 0 for itself. */
enum { PATH_PROCESS = 1, FIRST_RANK = 2 };

typedef struct writer {
    FILE *file;
    const schedule_t *schedule;
    int64_t origin; /* Perfetto drops events at negative times */
    int64_t last_id;
} writer_t;

static int thread_of(const writer_t *writer, int lane)
{
    return FIRST_RANK + writer->schedule->journals.count + lane;
}

/* A journal's text is printable ASCII. */
static void put_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', file);
        fputc(*text, file);
    }
    fputc('"', file);
}

static void put_time(FILE *file, const char *key, int64_t nanoseconds)
{
    fprintf(file, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

static void open_event(const writer_t *writer, char phase, const char *name, int process,
                       int thread, int64_t time)
{
    fprintf(writer->file, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"name\":", phase, process,
            thread);
    put_string(writer->file, name);
    put_time(writer->file, "ts", time - writer->origin);
}

static void put_label(const writer_t *writer, const char *kind, int process, int thread,
                      const char *label)
{
    open_event(writer, 'M', kind, process, thread, writer->origin);
    fputs(",\"args\":{\"name\":", writer->file);
    put_string(writer->file, label);
    fputs("}}", writer->file);
}

/* One end of an arrow, which attaches to the task around its time. */
static void put_arrow_end(const writer_t *writer, char phase, const item_t *task)
{
    open_event(writer, phase, "message", FIRST_RANK + task->rank, thread_of(writer, task->lane),
               task->start + (task->end - task->start) / 2);
    fprintf(writer->file, ",\"cat\":\"arrow\",\"id\":%" PRId64 ",\"bp\":\"e\"}", writer->last_id);
}

static void put_task(writer_t *writer, const item_t *task)
{
    static const char *const roles[ROLE_COUNT] = {"stage", "exchange", "reduction"};
    const schedule_t *schedule = writer->schedule;
    const event_t *event = task->event;
    open_event(writer, 'X', task_name(schedule, task), FIRST_RANK + task->rank,
               thread_of(writer, task->lane), task->start);
    put_time(writer->file, "dur", task->end - task->start);
    fprintf(writer->file,
            ",\"cat\":\"%s\",\"args\":{\"step\":%" PRId64 ",\"block\":%d,\"bytes\":%" PRId64 "}}",
            is_slice(task) ? "slice" : roles[schedule->activities.items[task->activity].role],
            event->step, event->block, event->bytes);
    FOR_EACH (before, event->after) {
        const item_t *message = &schedule->items[task->rank][*before];
        const item_t *author = message->sender ? message_author(schedule, message) : NULL;
        if (!author || author->end > task->start)
            continue;
        writer->last_id++;
        put_arrow_end(writer, 's', author);
        put_arrow_end(writer, 'f', task);
    }
}

static void put_message(writer_t *writer, const item_t *receive)
{
    const char *name = writer->schedule->activities.items[receive->activity].name;
    int process = FIRST_RANK + receive->rank;
    open_event(writer, 'b', "messages", process, process, receive->start);
    fprintf(writer->file,
            ",\"cat\":\"message\",\"id2\":{\"local\":\"%" PRId64 "\"},\"args\":{\"from\":%d,"
            "\"step\":%" PRId64 ",\"bytes\":%" PRId64 ",\"of\":",
            ++writer->last_id, receive->event->peer, receive->event->step, receive->event->bytes);
    put_string(writer->file, name);
    fputs("}}", writer->file);
    open_event(writer, 'e', "messages", process, process, receive->end);
    fprintf(writer->file, ",\"cat\":\"message\",\"id2\":{\"local\":\"%" PRId64 "\"}}",
            writer->last_id);
}

static void put_labels(arena_t *arena, const writer_t *writer)
{
    const schedule_t *schedule = writer->schedule;
    FOR_EACH (journal, schedule->journals)
        put_label(writer, "process_name", FIRST_RANK + journal->rank, FIRST_RANK + journal->rank,
                  arena_format(arena, "rank %d on %s", journal->rank, journal->host));
    FOR_EACH (lane, schedule->lanes)
        put_label(writer, "thread_name", FIRST_RANK + lane->rank,
                  thread_of(writer, (int)(lane - schedule->lanes.items)), lane->worker->name);
    put_label(writer, "thread_name", PATH_PROCESS, PATH_PROCESS, "critical path");
}

bool timeline_write(const schedule_t *schedule, const path_t *path, const char *file_path)
{
    writer_t writer = {.file = output_open(file_path), .schedule = schedule};
    if (!writer.file)
        return false;
    FOR_EACH (item, schedule->all)
        writer.origin = earlier(writer.origin, item->start);
    arena_t arena = {0};
    fprintf(writer.file,
            "{\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"critical "
            "path\"}}",
            PATH_PROCESS);
    put_labels(&arena, &writer);
    FOR_EACH (item, schedule->all)
        if (item->event->kind != EVENT_SEND)
            (item->sender ? put_message : put_task)(&writer, item);
    FOR_EACH (stretch, *path) {
        open_event(&writer, 'X', stretch_name(&arena, schedule, stretch), PATH_PROCESS,
                   PATH_PROCESS, stretch->begin);
        put_time(writer.file, "dur", stretch->end - stretch->begin);
        fprintf(writer.file, ",\"cat\":\"path\",\"args\":{\"rank\":%d}}", stretch->item->rank);
    }
    fputs("\n]}\n", writer.file);
    arena_free(&arena);
    return output_close(writer.file, file_path);
}
