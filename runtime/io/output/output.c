#include "runtime/io/output/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "runtime/io/output/append.h"
#include "runtime/io/output/choices.h"
#include "runtime/io/output/gather.h"
#include "runtime/io/output/header.h"
#include "runtime/io/output/writer.h"
#include "runtime/io/time_axis.h"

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
    bool allows_gaps;
    bool has_writer;
    record_t records[RECORDS_UNDER_WAY];
    int next_record;
    double *slab;  /* only where snapshots are taken at once */
    bool given_up; /* the submitting thread knows of the failure */
    struct output *next;

    /* These belong to the writer thread, unless it is idle. */
    bool failed;
    failure_t failure;
} output_t;

static void note_failure(output_t *output)
{
    output->failed = true;
    output->failure = *failure_last();
}

/* ---- On the writer thread ---- */

/* A failure of the run's own work is for the run to report. */
static void write_record(job_t *job)
{
    record_t *record = (record_t *)job;
    output_t *output = record->output;
    stream_t *stream = &output->stream;
    if (!output->failed && stream_agree(stream, record->sound)) {
        append_begin_record(stream);
        if (!append_end_record(stream, gather_write(stream, &record->snapshot), record->step,
                               record->time))
            note_failure(output);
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
    record->time = clock_now(outputs->inputs->clock, steps);
    writer_queue(&record->job);
    if (output->slab)
        take_at_once(outputs, &record->snapshot, output->slab);
    else
        outputs->engine->functions->snapshot(outputs->engine, &record->snapshot);
    return true;
}

static int record_count(const output_t *output)
{
    return output->every ? RECORDS_UNDER_WAY : 1;
}

static size_t part_bytes(const stream_t *stream, const variable_t *variable)
{
    return (size_t)region_count(variable->subdomains[stream->rank]) *
           (size_t)type_size(variable->stored.type);
}

/* Memory that has not been touched still looks free, so trials add up what they will need. */
static bool check_memory(outputs_t *outputs, const output_t *output)
{
    const stream_t *stream = &output->stream;
    double bytes = 0;
    FOR_EACH (variable, stream->variables)
        bytes +=
            (double)part_bytes(stream, variable) * variable->stored.count * record_count(output);
    double lasting = outputs->tried_lasting + (output->every ? bytes : 0);
    double once = fmax(outputs->tried_once, output->every ? 0 : bytes);
    if (!context_check_memory(outputs->context, stream->trial ? lasting + once : bytes,
                              "that is for snapshots of the outputs, so choose fewer fields"))
        return false;
    if (stream->trial) {
        outputs->tried_lasting = lasting;
        outputs->tried_once = once;
    }
    return true;
}

static bool make_records(const outputs_t *outputs, output_t *output)
{
    stream_t *stream = &output->stream;
    bool at_once = !outputs->engine->functions->snapshot;
    bool allocated = !at_once || (output->slab = malloc(SLAB_POINTS * sizeof(double))) != NULL;
    for (record_t *record = output->records; record < output->records + record_count(output);
         record++) {
        LIST(snapshot_part_t) parts = {0};
        FOR_EACH (variable, stream->variables) {
            for (int n = 0; n < variable->stored.count; n++) {
                LIST_PUSH(&stream->arena, parts,
                          {variable->stored.first + n, variable->subdomains[stream->rank],
                           malloc(part_bytes(stream, variable) + 1)});
                allocated = allocated && parts.items[parts.count - 1].values;
            }
        }
        *record = (record_t){.job.work = write_record,
                             .snapshot = {parts.items, parts.count, note_taken, NULL},
                             .output = output};
    }
    return allocated || fail("there is no memory for the output '%s'", stream->path);
}

/* ---- Starting ---- */

/* The file's last record must be the one that this run would have written before `next`. */
static bool check_last_record(const outputs_t *outputs, const output_t *output,
                              const last_record_t *last, int64_t steps, int64_t next)
{
    const program_t *program = outputs->program;
    const char *path = output->stream.path;
    bool by_step = ncvar_time_scalar(program) < 0;
    if (!stream_agree(&output->stream, output->stream.rank > 0 ||
                                           last->step <= output->stream.last_own ||
                                           lineage_refuse(path)))
        return false;
    if (last->step >= 0 && (by_step || last->step == steps) &&
        !time_check_value(path, last->step, last->time,
                          clock_now(outputs->inputs->clock, last->step)))
        return false;
    return !output->every || output->allows_gaps ||
           time_check_gap(path, last->step, next - output->every);
}

/* Makes the file, or finds where it left off. */
static bool open_stream(const outputs_t *outputs, output_t *output, int64_t steps, bool continues)
{
    stream_t *stream = &output->stream;
    if (!stream_agree(stream, stream->rank > 0 ||
                                  (continues ? header_check(stream) : header_create(stream))))
        return false;
    if (stream->trial && !continues)
        return true;
    /* The record of a checkpoint's own step belongs to the run that saved it. */
    int64_t every = output->every;
    bool now = !every || (steps % every == 0 && steps != outputs->restored_step);
    int64_t next = now ? steps : steps - steps % every + every;
    /* A trial of a final record does not know its step, nor so which others it will follow. */
    int64_t kept = stream->trial && !every ? MOST_STEPS : steps - now;
    last_record_t last = {.step = -1};
    if (!append_open(stream) ||
        (continues && !(append_find(stream, kept, &last) &&
                        check_last_record(outputs, output, &last, steps, next))))
        return false;
    return stream->trial ||
           (append_rewind(stream, &last) && (!continues || append_set_history(stream)) &&
            (!every || append_put_in_place(stream)) &&
            (!now || start_record(outputs, output, steps)));
}

static void add_variable(stream_t *stream, engine_t *engine, const ncvar_t *stored,
                         const sundog_output_options *options)
{
    box_t subdomain = engine->functions->subdomain(engine, stored->first, true);
    box_t *subdomains = ARENA_NEW(&stream->arena, box_t, stream->rank_count);
    MPI_Allgather(&subdomain, sizeof(box_t), MPI_BYTE, subdomains, sizeof(box_t), MPI_BYTE,
                  stream->ranks);
    LIST_PUSH(&stream->arena, stream->variables,
              {*stored, codec_make(stored, options->deflate, options->zfp), subdomains});
}

static bool start(outputs_t *outputs, output_t *output, const sundog_output_options *options,
                  int64_t steps)
{
    stream_t *stream = &output->stream;
    struct stat status;
    int continues =
        outputs->restored_step >= 0 && stat(stream->path, &status) == 0 && status.st_size;
    MPI_Bcast(&continues, 1, MPI_INT, 0, stream->ranks);
    ncvar_list_t fields = {0};
    if (!stream_agree(stream, choices_read(stream, options, &fields)))
        return false;
    if (!context_all_same(outputs->context,
                          XXH3_64bits(stream->settings, strlen(stream->settings))))
        return fail_call("the ranks have different options for the output '%s'", stream->path);
    if (continues && !coordinates_follow(&stream->arena, outputs->inputs, &fields, stream->path))
        return false;
    if (!continues)
        stream->coordinates = coordinates_choose(&stream->arena, outputs->inputs, &fields, true);
    FOR_EACH (stored, fields)
        add_variable(stream, outputs->engine, stored, options);
    stream->history = choices_history(&stream->arena, outputs->engine, steps);
    output->has_writer = check_memory(outputs, output) && make_records(outputs, output) &&
                         gather_prepare(stream) && writer_acquire();
    return stream_agree(stream, output->has_writer) &&
           open_stream(outputs, output, steps, continues);
}

static bool flush(output_t *output)
{
    writer_wait_for_all();
    if (!output->failed && !append_sync(&output->stream))
        note_failure(output);
    return !output->failed || give_up(output);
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

static output_t *create(const outputs_t *outputs, const output_request_t *request)
{
    writer_wait_for_all();
    arena_t arena = {0};
    output_t *output = ARENA_NEW(&arena, output_t, 1);
    stream_t *stream = &output->stream;
    *stream = (stream_t){.arena = arena,
                         .program = outputs->program,
                         .rank = outputs->context->rank,
                         .rank_count = outputs->context->rank_count};
    stream->path = arena_format(&stream->arena, "%s", request->path);
    stream->lineage = request->lineage;
    output->every = request->options.every;
    output->allows_gaps = request->allows_gaps;
    MPI_Comm_dup(outputs->context->ranks, &stream->ranks);
    return output;
}

bool outputs_try(outputs_t *outputs, const output_request_t *request, int64_t steps)
{
    output_t *output = create(outputs, request);
    output->stream.trial = true;
    bool well = start(outputs, output, &request->options, steps);
    destroy(output);
    return well;
}

bool outputs_add(outputs_t *outputs, const output_request_t *request, int64_t steps)
{
    output_t *output = create(outputs, request);
    /* A file of one record replaces an old one only when it is complete. */
    bool well = start(outputs, output, &request->options, steps) &&
                (output->every || (flush(output) && append_put_in_place(&output->stream)));
    if (!well || !output->every) {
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
    last_record_t last;
    for (output_t *output = outputs->first; output; output = output->next)
        if (!output->failed &&
            !(append_find(&output->stream, steps, &last) && append_rewind(&output->stream, &last)))
            return false;
    return true;
}

bool outputs_close(outputs_t *outputs)
{
    bool well = true;
    for (output_t *output; (output = outputs->first);) {
        outputs->first = output->next;
        well = (output->given_up || flush(output)) && well;
        destroy(output);
    }
    return well;
}
