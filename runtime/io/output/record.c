#include "runtime/io/output/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/output/append.h"
#include "runtime/io/output/gather.h"

typedef LIST(snapshot_part_t) part_list_t;

static sundog_type type_of(const stream_t *stream, const snapshot_part_t *part)
{
    return stream->program->fields.items[part->field].type;
}

/* ---- On the writer thread ---- */

static bool fits_single(const stream_t *stream, const char *name, double value)
{
    return !isinf((float)value) || isinf(value) ||
           fail("the output '%s' cannot hold the value %g of '%s' in single precision; leave out "
                "`single`, or give '%s' a file of its own",
                stream->path, value, name, name);
}

/* The file's type is never the wider, so a value is read before its place is overwritten. */
static bool convert(const stream_t *stream, const ncvar_t *stored, snapshot_part_t *part,
                    double weight, const double *weights)
{
    char *bytes = part->values;
    for (size_t n = 0, count = (size_t)region_count(part->box); n < count; n++) {
        double value;
        memcpy(&value, bytes + n * sizeof(double), sizeof(double));
        value /= weights ? weights[n] : weight;
        value = isnan(value) ? NAN : value;
        if (stored->type == SUNDOG_F32 && !fits_single(stream, stored->name, value))
            return false;
        if (stored->type == SUNDOG_F32)
            memcpy(bytes + n * sizeof(float), &(float){(float)value}, sizeof(float));
        else
            memcpy(bytes + n * sizeof(double), &value, sizeof(double));
    }
    return true;
}

static bool convert_values(const record_t *record)
{
    const stream_t *stream = record->stream;
    snapshot_part_t *part = record->capture.snapshot.parts, *weights = part;
    FOR_EACH (variable, stream->variables)
        weights += variable->stored.count;
    FOR_EACH (variable, stream->variables) {
        const tally_t *tally = variable->tally;
        bool is_mean = tally && tally->statistic == SUNDOG_MEAN;
        for (int n = 0; n < variable->stored.count; n++, part++)
            if ((is_mean || variable->stored.type != type_of(stream, part)) &&
                !convert(stream, &variable->stored, part, is_mean ? record->weight : 1,
                         is_mean && tally->weights ? weights++->values : NULL))
                return false;
    }
    for (int n = 0; n < stream->stamps.count; n++) {
        const stamp_t *stamp = &stream->stamps.items[n];
        if (stamp->type == NC_FLOAT && !fits_single(stream, stamp->name, record->stamps[n][0]))
            return false;
    }
    return true;
}

/* A failure of the run's own work is for the run to report. */
static void write_record(job_t *job)
{
    record_t *record = (record_t *)job;
    stream_t *stream = record->stream;
    if (!stream->failed && stream_agree(stream, record->capture.sound)) {
        bool converted = convert_values(record);
        append_begin_record(stream);
        bool written = gather_write(stream, &record->capture.snapshot, 0, stream->chunks.count);
        if (!append_end_record(stream, converted && written, record->stamps))
            stream_note_failure(stream);
    }
    record->failed = stream->failed;
}

/* ---- Taking it ---- */

static double read_number(const stamp_t *stamp, engine_t *engine)
{
    const tally_t *tally = stamp->tally;
    double value =
        engine->functions->get_scalar(engine, tally ? tally->values : stamp->number->scalar);
    if (tally && tally->weights)
        value /= engine->functions->get_scalar(engine, tally->weights);
    return isnan(value) ? NAN : value;
}

bool record_start(record_t *record, engine_t *engine, int64_t step)
{
    const stream_t *stream = record->stream;
    bool reports = false;
    FOR_EACH (stamp, stream->stamps)
        reports = reports || (stamp->number && stamp->number->is_report && !stamp->tally);
    if (reports && !engine->functions->submit(engine, SECTION_REPORT, step, 1))
        return false;
    record->stamps[STAMP_STEP][0] = (double)step;
    for (int n = 0; n < stream->stamps.count; n++)
        if (stream->stamps.items[n].number)
            record->stamps[n][0] = read_number(&stream->stamps.items[n], engine);
    capture_start(&record->capture, engine, stream->program);
    return true;
}

/* ---- Its memory ---- */

/* The sums of weights come after all the values. */
static part_list_t list_parts(const stream_t *stream, arena_t *arena)
{
    part_list_t parts = {0};
    for (int of_weights = 0; of_weights <= 1; of_weights++) {
        FOR_EACH (variable, stream->variables) {
            const tally_t *tally = variable->tally;
            if (of_weights && !(tally && tally->weights))
                continue;
            int first = !tally       ? variable->stored.first
                        : of_weights ? tally->weights
                                     : tally->values;
            for (int n = 0; n < variable->stored.count; n++)
                LIST_PUSH(arena, parts, {first + n, variable->subdomains[stream->rank], NULL});
        }
    }
    return parts;
}

static size_t part_bytes(const stream_t *stream, const snapshot_part_t *part)
{
    return (size_t)region_count(part->box) * (size_t)type_size(type_of(stream, part));
}

double record_bytes(const stream_t *stream)
{
    arena_t scratch = {0};
    part_list_t parts = list_parts(stream, &scratch);
    double bytes = 0;
    FOR_EACH (part, parts)
        bytes += (double)part_bytes(stream, part);
    arena_free(&scratch);
    return bytes;
}

bool record_make(record_t *record, stream_t *stream)
{
    part_list_t parts = list_parts(stream, &stream->arena);
    *record = (record_t){.capture.job.work = write_record,
                         .stream = stream,
                         .capture.snapshot = {.parts = parts.items, .part_count = parts.count},
                         .stamps = ARENA_NEW(&stream->arena, stamp_value_t, stream->stamps.count)};
    FOR_EACH (part, parts)
        if (!(part->values = malloc(part_bytes(stream, part) + 1)))
            return fail("there is no memory for the output '%s'", stream->path);
    return true;
}

void record_free(record_t *record)
{
    for (int part = 0; part < record->capture.snapshot.part_count; part++)
        free(record->capture.snapshot.parts[part].values);
}
