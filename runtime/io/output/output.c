#include "runtime/io/output/output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "runtime/io/output/append.h"
#include "runtime/io/output/gather.h"
#include "runtime/io/output/header.h"
#include "runtime/io/output/record.h"
#include "runtime/io/time_axis.h"

enum { RECORDS_UNDER_WAY = 2 };

typedef struct output {
    stream_t stream;
    const interval_t *interval;
    bool periodic, allows_gaps;
    bool has_writer;
    record_t records[RECORDS_UNDER_WAY];
    int next_record;
    bool given_up; /* the submitting thread knows of the failure */
    struct output *next;
} output_t;

intervals_t *outputs_intervals(outputs_t *outputs)
{
    if (!outputs->intervals.clock)
        intervals_create(&outputs->intervals, outputs->inputs->clock);
    return &outputs->intervals;
}

/* ---- Records ---- */

/* Makes the writer thread's failure that of the submitting thread. */
static bool give_up(output_t *output)
{
    output->given_up = true;
    *failure_last() = output->stream.failure;
    return false;
}

/* A rank whose work has failed has meaningless scalars, but must decide as the others do. */
static double shared_time(const outputs_t *outputs, int64_t steps)
{
    double time = clock_now(outputs->inputs->clock, steps);
    if (!clock_is_predictable(outputs->inputs->clock))
        MPI_Bcast(&time, 1, MPI_DOUBLE, 0, outputs->context->ranks);
    return time;
}

/* Statistics bear the middle of their interval, so that tools which go by the time alone put them
 * in the right day and month. */
static bool stamp_interval(record_t *record, const interval_t *interval, int64_t steps, double time)
{
    const stream_t *stream = record->stream;
    if (!interval_has_gathered(interval, steps))
        return fail("the output '%s' has no steps to take statistics of", stream->path);
    record->weight = interval_weight(interval, steps, time);
    record->stamps[STAMP_TIME][0] = 0.5 * (interval->start + time);
    record->stamps[STAMP_BOUNDS][0] = interval->start;
    record->stamps[STAMP_BOUNDS][1] = time;
    return record->weight != 0 || !(stream->choices.options.statistics & SUNDOG_MEAN) ||
           fail("the output '%s' cannot weigh its means, as the scalar 'time' stands still at %g; "
                "advance it in `step`",
                stream->path, time);
}

static bool start_record(const outputs_t *outputs, output_t *output, int64_t steps)
{
    record_t *record = &output->records[output->next_record];
    writer_wait_for(&record->capture.job);
    if (record->failed)
        return give_up(output);
    output->next_record = (output->next_record + 1) % RECORDS_UNDER_WAY;
    double time = record->stamps[STAMP_TIME][0] = shared_time(outputs, steps);
    if ((output->interval->gathering && !stamp_interval(record, output->interval, steps, time)) ||
        !record_start(record, outputs->engine, steps))
        return false;
    if (outputs->context->serialized) /* only one thread at a time may use MPI */
        writer_wait_for(&record->capture.job);
    return true;
}

static int record_count(const output_t *output)
{
    return output->periodic ? RECORDS_UNDER_WAY : 1;
}

/* Memory that has not been touched still looks free, so trials add up what they will need. */
static bool check_memory(outputs_t *outputs, const output_t *output)
{
    const stream_t *stream = &output->stream;
    double bytes = record_bytes(stream) * record_count(output);
    double lasting = outputs->tried_lasting + (output->periodic ? bytes : 0);
    double once = fmax(outputs->tried_once, output->periodic ? 0 : bytes);
    if (!context_check_memory(outputs->context, stream->trial ? lasting + once : bytes,
                              "that is for snapshots of the outputs, so choose fewer fields"))
        return false;
    if (stream->trial) {
        outputs->tried_lasting = lasting;
        outputs->tried_once = once;
    }
    return true;
}

static bool make_records(output_t *output)
{
    bool made = true;
    for (int n = 0; n < record_count(output) && made; n++)
        made = record_make(&output->records[n], &output->stream);
    return made;
}

/* ---- Starting ---- */

/* The step of the last record that was due before the next one; or a step that is no earlier. */
static int64_t last_due(run_clock_t *clock, const interval_t *interval, const last_record_t *last,
                        int64_t steps, int64_t kept)
{
    if (interval->gathering)
        return interval->first_step - 1;
    if (interval->every)
        return kept - kept % interval->every;
    double next = clock_next_boundary(clock, interval->period, last->step, last->time);
    return clock_has_reached(clock, steps, clock_now(clock, steps), next) ? kept : last->step;
}

/* The file's last record up to the step `kept` must be the one that this run would have written. */
static bool check_last_record(const outputs_t *outputs, const output_t *output,
                              const last_record_t *last, int64_t steps, int64_t kept)
{
    const stream_t *stream = &output->stream;
    run_clock_t *clock = outputs->inputs->clock;
    if (last->step < 0)
        return true;
    if (!stream_agree(stream, stream->rank > 0 || last->step <= stream->last_own ||
                                  lineage_refuse(stream->path)))
        return false;
    if ((clock->scalar < 0 || last->step == steps) &&
        !time_check_value(stream->path, last->step, last->time, clock_now(clock, last->step)))
        return false;
    return !output->periodic || output->allows_gaps ||
           time_check_gap(stream->path, last->step,
                          last_due(clock, output->interval, last, steps, kept));
}

/* The record of a checkpoint's own step belongs to the run that saved it. */
static bool starts_with_record(const outputs_t *outputs, const output_t *output, int64_t steps)
{
    const interval_t *interval = output->interval;
    return !output->periodic || (!interval->gathering && steps != outputs->restored_step &&
                                 (interval->every ? steps % interval->every : steps) == 0);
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
    bool now = starts_with_record(outputs, output, steps);
    /* A trial of a final record does not know its step, nor so which others it will follow. */
    int64_t kept = stream->trial && !output->periodic ? MOST_STEPS : steps - now;
    last_record_t last = {.step = -1};
    if (!append_open(stream) ||
        (continues && !(append_find(stream, kept, &last) &&
                        check_last_record(outputs, output, &last, steps, kept))))
        return false;
    return stream->trial ||
           (append_rewind(stream, &last) && (!continues || append_set_history(stream)) &&
            (!output->periodic || append_put_in_place(stream)) &&
            (!now || start_record(outputs, output, steps)));
}

/* NULL if the stream has no such statistic of that field or scalar. */
static const tally_t *find_tally(const output_t *output, const char *name, int statistic)
{
    if (statistic)
        FOR_EACH (tally, output->interval->gathering->tallies)
            if ((int)tally->statistic == statistic && strcmp(tally->name, name) == 0)
                return tally;
    return NULL;
}

static void add_variable(stream_t *stream, engine_t *engine, const ncvar_t *field,
                         const tally_t *tally)
{
    const choices_t *choices = &stream->choices;
    int statistic = tally ? (int)tally->statistic : 0;
    ncvar_t stored = choices_store(choices, *field, statistic);
    stored.name = choices_name(choices, &stream->arena, field->name, statistic);
    gather_add_variable(stream, engine, &stored, tally);
}

/* A coordinate that was not asked for, but that changes, is written as the interval leaves it. */
static void list_contents(output_t *output, engine_t *engine, const ncvar_list_t *fields)
{
    stream_t *stream = &output->stream;
    const choices_t *choices = &stream->choices;
    arena_t *arena = &stream->arena;
    LIST_PUSH(arena, stream->stamps, {TIME_NAME, NC_DOUBLE, .width = 1});
    LIST_PUSH(arena, stream->stamps, {STEP_NAME, NC_INT64, .width = 1});
    if (choices->options.statistics)
        LIST_PUSH(arena, stream->stamps, {BOUNDS_NAME, NC_DOUBLE, .width = 2});
    int statistics[3];
    for (int n = 0; n < choices_statistics(choices, statistics); n++) {
        FOR_EACH (number, choices->numbers)
            LIST_PUSH(arena, stream->stamps,
                      {choices_name(choices, arena, number->name, statistics[n]),
                       choices->options.single ? NC_FLOAT : NC_DOUBLE, 1, number,
                       find_tally(output, number->name, statistics[n])});
        FOR_EACH (field, *fields) {
            const tally_t *tally = find_tally(output, field->name, statistics[n]);
            if (tally || n == 0)
                add_variable(stream, engine, field, tally);
        }
    }
}

static bool choose(outputs_t *outputs, output_t *output, const sundog_output_options *options)
{
    stream_t *stream = &output->stream;
    choices_t *choices = &stream->choices;
    const char *subject = arena_format(&stream->arena, "the output '%s'", stream->path);
    if (!choices_read(choices, &stream->arena, stream->program, subject, options) ||
        (options->period &&
         !clock_check_duration(outputs->inputs->clock, choices->period, options->period)))
        return false;
    const gathering_t *gathering = statistics_find(stream->program, choices->contents);
    if (options->statistics && !gathering)
        return fail_call("%s has statistics that the steps do not gather; give the same options to "
                         "sundog_program_prepare_output before the run is created",
                         subject);
    output->periodic = options->every || options->period;
    output->interval =
        intervals_find(outputs_intervals(outputs), options->statistics ? gathering : NULL,
                       options->every, choices->period);
    stream->compressed = options->deflate || options->zfp > 0;
    return true;
}

static bool start(outputs_t *outputs, output_t *output, const sundog_output_options *options,
                  int64_t steps)
{
    stream_t *stream = &output->stream;
    struct stat status;
    int continues =
        outputs->restored_step >= 0 && stat(stream->path, &status) == 0 && status.st_size;
    MPI_Bcast(&continues, 1, MPI_INT, 0, stream->ranks);
    if (!stream_agree(stream, choose(outputs, output, options)))
        return false;
    const char *settings = stream->choices.settings;
    if (!context_all_same(outputs->context, XXH3_64bits(settings, strlen(settings))))
        return fail_call("the ranks have different options for the output '%s'", stream->path);
    ncvar_list_t fields = stream->choices.fields;
    if (continues && !coordinates_follow(&stream->arena, outputs->inputs, &fields, stream->path))
        return false;
    if (!continues)
        stream->coordinates = coordinates_choose(&stream->arena, outputs->inputs, &fields, true);
    list_contents(output, outputs->engine, &fields);
    stream->history = choices_history(&stream->arena, outputs->engine, steps);
    output->has_writer = check_memory(outputs, output) && make_records(output) &&
                         gather_prepare(stream) && writer_acquire();
    return stream_agree(stream, output->has_writer) &&
           open_stream(outputs, output, steps, continues);
}

static bool flush(output_t *output)
{
    writer_wait_for_all();
    if (!output->stream.failed && !append_sync(&output->stream))
        stream_note_failure(&output->stream);
    return !output->stream.failed || give_up(output);
}

static void destroy(output_t *output)
{
    writer_wait_for_all();
    if (output->has_writer)
        writer_release();
    append_close(&output->stream);
    for (int n = 0; n < RECORDS_UNDER_WAY; n++)
        record_free(&output->records[n]);
    stream_destroy(&output->stream);
}

static output_t *create(const outputs_t *outputs, const output_request_t *request)
{
    writer_wait_for_all();
    arena_t arena = {0};
    output_t *output = ARENA_NEW(&arena, output_t, 1);
    stream_t *stream = &output->stream;
    stream_create(stream, arena, outputs->context, outputs->program, request->path);
    stream->put_chunk = append_chunk;
    stream->lineage = request->lineage;
    output->allows_gaps = request->allows_gaps;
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
                (output->periodic || (flush(output) && append_put_in_place(&output->stream)));
    if (!well || !output->periodic) {
        destroy(output);
        return well;
    }
    output->next = outputs->first;
    outputs->first = output;
    return true;
}

/* ---- All the outputs of a run ---- */

int64_t outputs_steps_until_due(outputs_t *outputs, int64_t steps)
{
    return intervals_before_steps(outputs_intervals(outputs), steps);
}

bool outputs_record(outputs_t *outputs, int64_t steps)
{
    intervals_t *intervals = outputs_intervals(outputs);
    double time = intervals_need_time(intervals, steps) ? shared_time(outputs, steps) : NAN;
    bool well = true;
    for (output_t *output = outputs->first; output; output = output->next)
        if (output->given_up ? !give_up(output)
                             : interval_has_ended(intervals, output->interval, steps, time) &&
                                   !start_record(outputs, output, steps))
            well = false;
    intervals_renew(intervals, steps, time);
    return well;
}

bool outputs_flush(outputs_t *outputs)
{
    failure_t first = {0};
    if (!state_file_finish(&outputs->saving))
        first = *failure_last();
    for (output_t *output = outputs->first; output; output = output->next)
        if (!flush(output) && !first.message[0])
            first = *failure_last();
    if (first.message[0])
        *failure_last() = first;
    return !first.message[0];
}

void outputs_note_unfinished(const outputs_t *outputs, int64_t steps, text_t *notes)
{
    for (const output_t *output = outputs->first; output; output = output->next)
        if (interval_has_gathered(output->interval, steps))
            text_add(notes,
                     "sundog: note: '%s' has no record from step %" PRId64
                     " on, as that interval has not ended; a checkpoint keeps it for a restart\n",
                     output->stream.path, output->interval->first_step);
}

bool outputs_rewind(outputs_t *outputs, int64_t steps)
{
    writer_wait_for_all();
    last_record_t last;
    for (output_t *output = outputs->first; output; output = output->next)
        if (!output->stream.failed &&
            !(append_find(&output->stream, steps, &last) && append_rewind(&output->stream, &last)))
            return false;
    return true;
}

bool outputs_close(outputs_t *outputs)
{
    bool well = state_file_finish(&outputs->saving);
    for (output_t *output; (output = outputs->first);) {
        outputs->first = output->next;
        well = (output->given_up || flush(output)) && well;
        destroy(output);
    }
    arena_free(&outputs->intervals.arena);
    return well;
}
