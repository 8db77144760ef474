#include "profile/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/output.h"
#include "support/error.h"

enum { VERSION = 2 };

static const char signature[] = "sundog journal ";

static const struct {
    const char *word;
    event_kind_t kind;
    task_part_t part;
} event_words[] = {{"task", EVENT_TASK, PART_FIRST},
                   {"call", EVENT_TASK, PART_NEXT},
                   {"slice", EVENT_TASK, PART_SLICE},
                   {"send", EVENT_SEND, PART_FIRST},
                   {"receive", EVENT_RECEIVE, PART_FIRST}};

/* Differences of such numbers cannot overflow. */
static const int64_t LARGEST = INT64_MAX / 4;

char *journal_path(arena_t *arena, const char *folder, int rank)
{
    return arena_format(arena, "%s/journal_%d", folder, rank);
}

/* ---- Writing ---- */

static void end_with_text(FILE *file, const char *text)
{
    fputc(' ', file);
    for (const char *c = text ? text : ""; *c; c++)
        fputc((unsigned char)*c < ' ' ? '?' : *c, file);
    fputc('\n', file);
}

static void write_event(FILE *file, const event_t *event)
{
    int n = 0;
    while (event_words[n].kind != event->kind || event_words[n].part != event->part)
        n++;
    fprintf(file, "%s %" PRId64 " %d %" PRId64 " %" PRId64 " %" PRId64, event_words[n].word,
            event->step, event->steps, event->bytes, event->submitted, event->end);
    if (event->kind == EVENT_TASK)
        fprintf(file, " %" PRId64 " %d %d %d %" PRId64, event->start, event->name, event->worker,
                event->block, event->additions);
    else
        fprintf(file, " %d %" PRId64, event->peer, event->tag);
    FOR_EACH (earlier, event->after)
        fprintf(file, " %d", *earlier);
    fputc('\n', file);
}

bool journal_write(const journal_t *journal, const char *path)
{
    FILE *file = output_open(path);
    if (!file)
        return false;
    fprintf(file, "%s%d\nrank %d %d %" PRId64, signature, VERSION, journal->rank,
            journal->rank_count, journal->run);
    end_with_text(file, journal->host);
    fputs("title", file);
    end_with_text(file, journal->title);
    fprintf(file, "steps %" PRId64 "\n", journal->steps);
    for (int n = 0; n < LINK_COUNT; n++)
        if (journal->links[n].bandwidth)
            fprintf(file, "link %d %" PRId64 " %" PRId64 "\n", n, journal->links[n].latency,
                    journal->links[n].bandwidth);
    FOR_EACH (worker, journal->workers) {
        fprintf(file, "worker %" PRId64 " %" PRId64, worker->bandwidth, worker->additions);
        end_with_text(file, worker->name);
    }
    FOR_EACH (name, journal->names) {
        fputs("name", file);
        end_with_text(file, *name);
    }
    FOR_EACH (event, journal->events)
        write_event(file, *event);
    fprintf(file, "end %d\n", journal->events.count);
    return output_close(file, path);
}

/* ---- Reading a line ---- */

typedef struct reader {
    arena_t *arena;
    journal_t *journal;
    long version;
    char *rest; /* of the line */
    bool damaged, ended;
} reader_t;

static bool take_word(reader_t *reader, const char *word)
{
    size_t length = strcspn(reader->rest, " ");
    if (length != strlen(word) || strncmp(reader->rest, word, length) != 0)
        return false;
    reader->rest += length;
    return true;
}

/* A number with least <= number < limit; or else `least`. */
static int64_t take_number(reader_t *reader, int64_t least, int64_t limit)
{
    char *start = reader->rest;
    int64_t number = strtoll(start, &reader->rest, 10);
    if (*start == ' ' && reader->rest > start && number >= least && number < limit)
        return number;
    reader->damaged = true;
    return least;
}

/* Version 1 does not count arithmetic. */
static int64_t take_additions(reader_t *reader)
{
    return reader->version > 1 ? take_number(reader, 0, LARGEST) : 0;
}

static int take_index(reader_t *reader, int count)
{
    return (int)take_number(reader, 0, count);
}

/* The rest of the line. Only printable ASCII is kept, so any terminal or JSON reader takes it. */
static const char *take_text(reader_t *reader)
{
    char *text = arena_format(reader->arena, "%s", reader->rest + (*reader->rest == ' '));
    for (char *c = text; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    reader->rest += strlen(reader->rest);
    return text;
}

/* Whether the call that a further call or a slice belongs to is there. */
static bool has_its_call(const journal_t *journal, const event_t *event)
{
    int number = event->part == PART_NEXT  ? journal->events.count - 1
                 : event->after.count == 1 ? event->after.items[0]
                                           : -1;
    const event_t *call = number >= 0 ? journal->events.items[number] : NULL;
    return call && call->kind == EVENT_TASK && call->part != PART_SLICE;
}

static void read_event(reader_t *reader, event_kind_t kind, task_part_t part)
{
    journal_t *journal = reader->journal;
    event_t *event = ARENA_NEW(reader->arena, event_t, 1);
    event->kind = kind;
    event->part = part;
    event->step = take_number(reader, 0, LARGEST);
    event->steps = take_index(reader, INT_MAX);
    event->bytes = take_number(reader, 0, LARGEST);
    event->submitted = take_number(reader, -LARGEST, LARGEST);
    event->end = take_number(reader, -LARGEST, LARGEST);
    if (kind == EVENT_TASK) {
        event->start = take_number(reader, -LARGEST, event->end + 1);
        event->name = take_index(reader, journal->names.count);
        event->worker = take_index(reader, journal->workers.count);
        event->block = (int)take_number(reader, -1, INT_MAX);
        event->additions = take_additions(reader);
    } else {
        event->peer = take_index(reader, journal->rank_count);
        event->tag = take_number(reader, 0, INT64_MAX);
    }
    while (*reader->rest && !reader->damaged)
        LIST_PUSH(reader->arena, event->after, take_index(reader, journal->events.count));
    if (part != PART_FIRST && !reader->damaged)
        reader->damaged = !has_its_call(journal, event);
    LIST_PUSH(reader->arena, journal->events, event);
}

static void read_line(reader_t *reader)
{
    journal_t *journal = reader->journal;
    for (int n = 0; n < COUNT_OF(event_words); n++) {
        if (take_word(reader, event_words[n].word)) {
            read_event(reader, event_words[n].kind, event_words[n].part);
            return;
        }
    }
    if (!journal->rank_count && take_word(reader, "rank")) {
        journal->rank = take_index(reader, INT_MAX);
        journal->rank_count = (int)take_number(reader, journal->rank + 1, INT_MAX);
        journal->run = take_number(reader, 0, INT64_MAX);
        journal->host = take_text(reader);
    } else if (take_word(reader, "title")) {
        journal->title = take_text(reader);
    } else if (take_word(reader, "steps")) {
        journal->steps = take_number(reader, 0, LARGEST);
    } else if (take_word(reader, "link")) {
        link_t *link = &journal->links[take_index(reader, LINK_COUNT)];
        link->latency = take_number(reader, 0, LARGEST);
        link->bandwidth = take_number(reader, 0, LARGEST);
    } else if (take_word(reader, "worker")) {
        int64_t bandwidth = take_number(reader, 0, LARGEST);
        int64_t additions = take_additions(reader);
        LIST_PUSH(reader->arena, journal->workers, {take_text(reader), bandwidth, additions});
    } else if (take_word(reader, "name")) {
        LIST_PUSH(reader->arena, journal->names, take_text(reader));
    } else if (take_word(reader, "end")) {
        take_number(reader, journal->events.count, (int64_t)journal->events.count + 1);
        reader->damaged |= !journal->rank_count;
        reader->ended = true;
    }
    reader->damaged |= *reader->rest != '\0';
}

/* ---- Reading files ---- */

static bool read_signature(reader_t *reader, FILE *file, const char *path)
{
    char line[64] = "";
    if (!fgets(line, sizeof(line), file) && ferror(file))
        return fail("cannot read '%s': %s", path, strerror(errno));
    const char *start = line + (strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    if (feof(file) && strncmp(start, signature, strnlen(start, strlen(signature))) == 0)
        return fail("'%s' is cut short in its first line", path);
    if (strncmp(start, signature, strlen(signature)) != 0)
        return fail("'%s' is not a journal of Sundog", path);
    long version = reader->version = strtol(start + strlen(signature), NULL, 10);
    return (version >= 1 && version <= VERSION) ||
           fail("'%s' has version %ld of the format, and this Sundog reads up to version %d", path,
                version, VERSION);
}

static bool read_lines(reader_t *reader, FILE *file, const char *path)
{
    char *line = NULL;
    size_t capacity = 0;
    int64_t number = 1;
    for (; !reader->damaged && !reader->ended && getline(&line, &capacity, file) > 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        reader->rest = line;
        read_line(reader);
    }
    free(line);
    if (reader->damaged && !feof(file))
        return fail("'%s' is damaged at line %" PRId64, path, number);
    return (reader->ended && !reader->damaged) ||
           fail("'%s' is cut short at line %" PRId64, path, number);
}

static bool explain_absence(arena_t *arena, const char *folder, int rank)
{
    struct stat status;
    if (rank > 0)
        return fail("'%s' lacks the journal of rank %d; if the nodes do not share that folder, "
                    "copy their files into one",
                    folder, rank);
    if (stat(folder, &status) != 0)
        return fail("cannot read the folder '%s': %s", folder, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return fail("'%s' is not a folder; name the one that was given to --trace", folder);
    if (access(arena_format(arena, "%s/paje.trace", folder), F_OK) == 0 ||
        access(arena_format(arena, "%s/prof_file_0", folder), F_OK) == 0)
        return fail("'%s' has StarPU's files but no journal_0: the run did not reach its end, or "
                    "it was not one of this Sundog",
                    folder);
    return fail("'%s' holds no trace; a run with --trace leaves one when it ends", folder);
}

static bool read_journal(arena_t *arena, const char *folder, int rank, journal_t *journal)
{
    const char *path = journal_path(arena, folder, rank);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR
                   ? explain_absence(arena, folder, rank)
                   : fail("cannot read '%s': %s", path, strerror(errno));
    reader_t reader = {.arena = arena, .journal = journal};
    bool whole = read_signature(&reader, file, path) && read_lines(&reader, file, path);
    fclose(file);
    return whole &&
           (journal->rank == rank || fail("'%s' is the journal of rank %d", path, journal->rank));
}

bool journals_read(arena_t *arena, const char *folder, journal_list_t *journals)
{
    *journals = (journal_list_t){0};
    do {
        journal_t journal = {.title = ""};
        if (!read_journal(arena, folder, journals->count, &journal))
            return false;
        LIST_PUSH(arena, *journals, journal);
        if (journal.run != journals->items->run ||
            journal.rank_count != journals->items->rank_count)
            return fail("in '%s', the journals of ranks 0 and %d come from different runs", folder,
                        journal.rank);
    } while (journals->count < journals->items->rank_count);
    return true;
}
