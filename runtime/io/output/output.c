#include "runtime/io/output/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

#include "runtime/io/output/append.h"
#include "runtime/io/output/gather.h"
#include "runtime/io/output/header.h"
#include "runtime/io/output/writer.h"

enum { RECORDS_UNDER_WAY = 2, SLAB_POINTS = 1 << 16 };

typedef struct record {
    job_t job; /* first, so that the job finds the rest */
    snapshot_t snapshot;
    struct output *output;
    int64_t step;
    double time;
    bool sound;  /* the work before its snapshot succeeded */
    bool failed; /* this one or an earlier one; the same on all ranks once the job is done */
} record_t;

typedef struct output {
    stream_t stream;
    int64_t every;
    bool has_writer;
    record_t records[RECORDS_UNDER_WAY];
    int next_record;
    double *slab;  /* only where snapshots are taken at once */
    bool given_up; /* the submitting thread knows of the failure */
    struct output *next;

    /* These belong to the writer thread. */
    bool failed;
    failure_t failure;
} output_t;

/* ---- On the writer thread ---- */

/* A failure of the run's own work is for the run to report. */
static void write_record(job_t *job)
{
    record_t *record = (record_t *)job;
    output_t *output = record->output;
    stream_t *stream = &output->stream;
    if (!output->failed && stream_agree(stream, record->sound) &&
        !(append_begin_record(stream) &&
          append_end_record(stream, gather_write(stream, &record->snapshot), record->step,
                            record->time))) {
        output->failure = *failure_last();
        output->failed = true;
    }
    record->failed = output->failed;
}

/* ---- Snapshots ---- */

static void note_taken(snapshot_t *snapshot, bool sound)
{
    record_t *record = (record_t *)((char *)snapshot - offsetof(record_t, snapshot));
    record->sound = sound;
    writer_let_go(&record->job);
}

/* Takes the snapshot on this thread, where the engine cannot take it in the background. */
static void take_at_once(const outputs_t *outputs, snapshot_t *snapshot, double *slab)
{
    engine_t *engine = outputs->engine;
    bool sound = engine->functions->wait(engine);
    for (const snapshot_part_t *part = snapshot->parts;
         part < snapshot->parts + snapshot->part_count; part++) {
        engine_want_field(engine, part->field);
        sundog_type type = outputs->program->fields.items[part->field].type;
        int64_t done = 0;
        for (box_t box = region_nothing(); slab_next(part->box, SLAB_POINTS, &box);) {
            engine->functions->copy_out(engine, part->field, box, slab);
            for (int64_t n = 0, count = region_count(box); n < count; n++)
                element_store(type, part->values, done++, isnan(slab[n]) ? NAN : slab[n]);
        }
    }
    note_taken(snapshot, sound);
}

static double time_of(const outputs_t *outputs, int64_t steps)
{
    const program_t *program = outputs->program;
    int scalar = ncvar_time_scalar(program);
    if (scalar >= 0)
        return outputs->engine->functions->get_scalar(outputs->engine, scalar);
    return (double)steps * (program->time_per_step != 0 ? program->time_per_step : 1);
}

/* Makes the writer thread's failure that of the submitting thread. */
static bool give_up(output_t *output)
{
    output->given_up = true;
    *failure_last() = output->failure;
    return false;
}

static bool start_record(const outputs_t *outputs, output_t *output, int64_t steps)
{
    record_t *record = &output->records[output->next_record];
    writer_wait_for(&record->job);
    if (record->failed)
        return give_up(output);
    output->next_record = (output->next_record + 1) % RECORDS_UNDER_WAY;
    record->step = steps;
    record->time = time_of(outputs, steps);
    writer_queue(&record->job);
    if (output->slab)
        take_at_once(outputs, &record->snapshot, output->slab);
    else
        outputs->engine->functions->snapshot(outputs->engine, &record->snapshot);
    return true;
}

static bool make_records(const outputs_t *outputs, output_t *output)
{
    stream_t *stream = &output->stream;
    double bytes = 0;
    bool at_once = !outputs->engine->functions->snapshot;
    bool allocated = !at_once || (output->slab = malloc(SLAB_POINTS * sizeof(double))) != NULL;
    for (record_t *record = output->records; record < output->records + RECORDS_UNDER_WAY;
         record++) {
        LIST(snapshot_part_t) parts = {0};
        FOR_EACH (variable, stream->variables) {
            box_t box = variable->subdomains[stream->rank];
            size_t size = (size_t)region_count(box) * (size_t)type_size(variable->stored.type);
            for (int n = 0; n < variable->stored.count; n++) {
                bytes += (double)size;
                LIST_PUSH(&stream->arena, parts,
                          {variable->stored.first + n, box, malloc(size + 1)});
                allocated = allocated && parts.items[parts.count - 1].values;
            }
        }
        *record = (record_t){.job.work = write_record,
                             .snapshot = {parts.items, parts.count, note_taken, NULL},
                             .output = output};
    }
    return context_check_memory(
               outputs->context, bytes,
               "that is for two snapshots of the output, so choose fewer fields") &&
           (allocated || fail("there is no memory for the output '%s'", stream->path));
}

/* ---- Starting ---- */

static bool add_variable(stream_t *stream, ncvar_t stored, const sundog_output_options *options)
{
    FOR_EACH (variable, stream->variables)
        if (strcmp(variable->stored.name, stored.name) == 0)
            return fail_call("the output '%s' has the field '%s' twice", stream->path, stored.name);
    bool timed = strcmp(stored.name, TIME_NAME) == 0;
    for (int n = 0; n < stored.dimension_count; n++)
        timed = timed || strcmp(stored.dimensions[n].name, TIME_NAME) == 0;
    if (timed)
        return fail_call("the output '%s' cannot hold the field '%s', as 'time' is the name of the "
                         "file's own time axis; choose other fields, or another name",
                         stream->path, stored.name);
    LIST_PUSH(&stream->arena, stream->variables,
              {stored, codec_make(&stored, options->deflate, options->zfp), NULL});
    return true;
}

static bool choose_variables(stream_t *stream, const sundog_output_options *options)
{
    ncvar_list_t all = ncvar_all(&stream->arena, stream->program);
    for (int n = 0; n < (options->field_count ? options->field_count : all.count); n++) {
        ncvar_t stored;
        if (!options->field_count)
            stored = all.items[n];
        else if (!options->fields || !options->fields[n])
            return fail_call("the name of a field for the output '%s' is NULL", stream->path);
        else if (!ncvar_find(stream->program, options->fields[n], &stored))
            return false;
        if (!add_variable(stream, stored, options))
            return false;
    }
    return stream->variables.count || fail_call("the output '%s' has no fields", stream->path);
}

static bool take_options(output_t *output, const sundog_output_options *options)
{
    stream_t *stream = &output->stream;
    if (options->every < 0 || options->deflate < 0 || options->deflate > 9 ||
        !(options->zfp >= 0) || isinf(options->zfp))
        return fail_call("the output '%s' needs an `every` of 0 or more, a `deflate` from 0 to 9 "
                         "and a finite `zfp` of 0 or more",
                         stream->path);
    if (!choose_variables(stream, options))
        return false;
    text_t settings = {.arena = &stream->arena};
    FOR_EACH (variable, stream->variables)
        text_add(&settings, "%s%s", settings.length ? "," : "", variable->stored.name);
    if (options->every)
        text_add(&settings, ",every=%" PRId64, options->every);
    if (options->deflate)
        text_add(&settings, ",deflate=%d", options->deflate);
    if (options->zfp > 0)
        text_add(&settings, ",zfp=%.15g", options->zfp);
    stream->settings = text_string(&settings);
    stream->compressed = options->deflate || options->zfp > 0;
    output->every = options->every;
    return true;
}

/* The date, the process's command line, and the ranks and devices. */
static const char *history_line(arena_t *arena, const engine_t *engine, int64_t steps)
{
    char date[32];
    struct tm now;
    strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    text_t line = {.arena = arena};
    text_add(&line, "%s:", date);
    FILE *words = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    for (size_t room = 0; words && getdelim(&word, &room, '\0', words) > 0;)
        text_add(&line, " %s", word);
    free(word);
    if (words)
        fclose(words);
    text_add(&line, " (Sundog %s, from step %" PRId64 ", %s)", sundog_version(), steps,
             engine->description);
    return text_string(&line);
}

static bool is_new(const outputs_t *outputs, const char *path)
{
    struct stat wanted, open;
    for (const output_t *other = outputs->first; other; other = other->next)
        if (stat(path, &wanted) == 0 && stat(other->stream.path, &open) == 0 &&
            wanted.st_dev == open.st_dev && wanted.st_ino == open.st_ino)
            return fail_call("two outputs would be written to '%s'", path);
    return true;
}

/* Makes the file, or finds where it left off. */
static bool open_stream(const outputs_t *outputs, output_t *output, int64_t steps)
{
    stream_t *stream = &output->stream;
    struct stat status;
    int continues = outputs->restored_step >= 0 && stat(stream->path, &status) == 0;
    MPI_Bcast(&continues, 1, MPI_INT, 0, stream->ranks);
    stream->history = history_line(&stream->arena, outputs->engine, steps);
    int64_t last = -1, due = output->every ? steps - steps % output->every : -1;
    if (!stream_agree(stream,
                      stream->rank > 0 || (is_new(outputs, stream->path) &&
                                           (continues ? header_check(stream)
                                                      : header_create(stream, outputs->inputs)))) ||
        !append_open(stream) || (continues && !append_set_history(stream)) ||
        !append_rewind(stream, output->every ? steps : steps - 1, &last))
        return false;
    if (continues && last >= 0 && last < due)
        text_add(outputs->warnings,
                 "sundog: warning: '%s' ends at step %" PRId64
                 ", so it will lack the records from there to step %" PRId64 "\n",
                 stream->path, last, due);
    /* The record of a checkpoint's own step belongs to the run that saved it. */
    bool now = !output->every || (due == steps && steps != outputs->restored_step);
    return !now || start_record(outputs, output, steps);
}

static bool start(const outputs_t *outputs, output_t *output, const sundog_output_options *options,
                  int64_t steps)
{
    stream_t *stream = &output->stream;
    if (!stream_agree(stream, take_options(output, options)))
        return false;
    if (!context_all_same(outputs->context,
                          XXH3_64bits(stream->settings, strlen(stream->settings))))
        return fail_call("the ranks have different options for the output '%s'", stream->path);
    FOR_EACH (variable, stream->variables) {
        box_t subdomain =
            outputs->engine->functions->subdomain(outputs->engine, variable->stored.first, true);
        variable->subdomains = ARENA_NEW(&stream->arena, box_t, stream->rank_count);
        MPI_Allgather(&subdomain, sizeof(box_t), MPI_BYTE, variable->subdomains, sizeof(box_t),
                      MPI_BYTE, stream->ranks);
    }
    output->has_writer =
        make_records(outputs, output) && gather_prepare(stream) && writer_acquire();
    return stream_agree(stream, output->has_writer) && open_stream(outputs, output, steps);
}

static bool flush(output_t *output)
{
    writer_wait_for_all();
    return output->failed ? give_up(output) : append_sync(&output->stream);
}

static void destroy(output_t *output)
{
    writer_wait_for_all();
    if (output->has_writer)
        writer_release();
    append_close(&output->stream);
    free(output->stream.buffers);
    for (int n = 0; n < RECORDS_UNDER_WAY; n++)
        for (int part = 0; part < output->records[n].snapshot.part_count; part++)
            free(output->records[n].snapshot.parts[part].values);
    free(output->slab);
    MPI_Comm_free(&output->stream.ranks);
    arena_t arena = output->stream.arena;
    arena_free(&arena);
}

bool outputs_add(outputs_t *outputs, const char *path, const sundog_output_options *options,
                 int64_t steps)
{
    writer_wait_for_all();
    arena_t arena = {0};
    output_t *output = ARENA_NEW(&arena, output_t, 1);
    stream_t *stream = &output->stream;
    *stream = (stream_t){.arena = arena,
                         .program = outputs->program,
                         .rank = outputs->context->rank,
                         .rank_count = outputs->context->rank_count};
    stream->path = arena_format(&stream->arena, "%s", path);
    MPI_Comm_dup(outputs->context->ranks, &stream->ranks);
    bool well = start(outputs, output, options, steps) && (options->every || flush(output));
    if (!well || !options->every) {
        destroy(output);
        return well;
    }
    output->next = outputs->first;
    outputs->first = output;
    return true;
}

/* ---- All the outputs of a run ---- */

int64_t outputs_steps_until_due(const outputs_t *outputs, int64_t steps)
{
    int64_t fewest = MOST_STEPS;
    for (const output_t *output = outputs->first; output; output = output->next)
        if (output->every - steps % output->every < fewest)
            fewest = output->every - steps % output->every;
    return fewest;
}

bool outputs_record(outputs_t *outputs, int64_t steps)
{
    output_t *failed = NULL;
    for (output_t *output = outputs->first; output; output = output->next)
        if (output->given_up ||
            (steps % output->every == 0 && !start_record(outputs, output, steps)))
            failed = output;
    return !failed || give_up(failed);
}

bool outputs_flush(outputs_t *outputs)
{
    writer_wait_for_all();
    failure_t first = {0};
    for (output_t *output = outputs->first; output; output = output->next)
        if (!flush(output) && !first.message[0])
            first = *failure_last();
    if (first.message[0])
        *failure_last() = first;
    return !first.message[0];
}

bool outputs_rewind(outputs_t *outputs, int64_t steps)
{
    writer_wait_for_all();
    int64_t last = 0;
    for (output_t *output = outputs->first; output; output = output->next)
        if (!output->failed && !append_rewind(&output->stream, steps, &last))
            return false;
    return true;
}

void outputs_close(outputs_t *outputs)
{
    for (output_t *output; (output = outputs->first);) {
        outputs->first = output->next;
        destroy(output);
    }
}
