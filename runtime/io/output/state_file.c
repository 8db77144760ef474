#include "runtime/io/output/state_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/io/checkpoint.h"
#include "runtime/io/output/capture.h"
#include "runtime/io/output/gather.h"
#include "support/lock_file.h"

struct state_file {
    capture_t capture; /* first, so that its job finds the rest; it has a part for each chunk */
    stream_t stream;
    ncfile_t header;
    bool sealed;
    off_t *places;  /* of the variables in the file */
    int descriptor; /* or -1 */
};

static state_file_t *file_of(stream_t *stream)
{
    return (state_file_t *)((char *)stream - offsetof(state_file_t, stream));
}

/* ---- Writing, on either thread ---- */

/* A chunk is contiguous in its variable, and any padding comes after its values. */
static bool put_chunk(stream_t *stream, const chunk_t *chunk, const void *values, size_t bytes)
{
    const state_file_t *file = file_of(stream);
    const ncvar_t *stored = &stream->variables.items[chunk->variable].stored;
    off_t start = 0, size = type_size(stored->type);
    for (const dimension_t *dimension = stored->dimensions;
         dimension < stored->dimensions + stored->dimension_count; dimension++)
        start = start * dimension->size +
                ncvar_range(stored, chunk->field, chunk->box, dimension->axis).begin;
    bytes = (size_t)(region_count(chunk->box) * size);
    return check_written(stream->path, disk_write(file->descriptor, values, bytes,
                                                  file->places[chunk->variable] + start * size));
}

/* On a network file system, rank 0's page of the header must not follow another node's values. */
static bool open_on_all_ranks(state_file_t *file)
{
    stream_t *stream = &file->stream;
    if (stream->rank_count == 1)
        return true;
    if (!stream_agree(stream, stream->rank > 0 ||
                                  check_written(stream->path, fdatasync(file->descriptor) == 0)))
        return false;
    const char *path = stream_share_path(stream, file->header.replacement.temporary_path);
    if (stream->rank > 0)
        file->descriptor = open(path, O_RDWR | O_CLOEXEC);
    stream_share_file(stream, file->descriptor);
    return true;
}

/* A lock makes a network file system forget what it has cached, so that the checksum is that of
 * what the other nodes wrote. */
static bool seal(state_file_t *file)
{
    if (file->stream.parallel)
        lock_file_mark(file->descriptor, file->stream.path);
    return check_written(file->stream.path, checkpoint_seal(file->descriptor));
}

/* Each node must flush its own writes, and learns only then of a full disk. */
static bool put_in_place(state_file_t *file, bool written)
{
    stream_t *stream = &file->stream;
    if (stream->rank > 0 && file->descriptor >= 0) {
        written = written && (!stream->parallel ||
                              check_written(stream->path, fdatasync(file->descriptor) == 0));
        close(file->descriptor);
    }
    bool complete =
        stream_agree(stream, written) && (stream->rank > 0 || !file->sealed || seal(file));
    file->header.failed = !complete;
    return stream_agree(stream, ncfile_finish(&file->header));
}

/* ---- The parts of the snapshot ---- */

static size_t part_bytes(const state_file_t *file, int number)
{
    const snapshot_part_t *part = &file->capture.snapshot.parts[number];
    return (size_t)region_count(part->box) *
           (size_t)type_size(file->stream.program->fields.items[part->field].type);
}

static bool allocate_parts(state_file_t *file, int first, int end)
{
    for (int n = first; n < end; n++)
        if (!(file->capture.snapshot.parts[n].values = malloc(part_bytes(file, n) + 1)))
            return fail("there is no memory to write '%s'", file->stream.path);
    return true;
}

static void free_parts(state_file_t *file, int first, int end)
{
    for (int n = first; n < end; n++) {
        free(file->capture.snapshot.parts[n].values);
        file->capture.snapshot.parts[n].values = NULL;
    }
}

/* A round at a time. A failure check before each stops all ranks at the same place. */
static bool write_now(state_file_t *file, engine_t *engine)
{
    stream_t *stream = &file->stream;
    bool written = open_on_all_ranks(file);
    for (int first = 0, end; first < stream->chunks.count; first = end) {
        end = min_int(first + stream->rank_count, stream->chunks.count);
        bool ready = stream_agree(stream, written && allocate_parts(file, first, end));
        if (ready)
            capture_copy(&file->capture, engine, stream->program, first, end);
        written = ready && gather_write(stream, &file->capture.snapshot, first, end);
        free_parts(file, first, end);
        if (!ready)
            break;
    }
    return put_in_place(file, written);
}

static void write_later(job_t *job)
{
    state_file_t *file = (state_file_t *)job;
    stream_t *stream = &file->stream;
    bool written =
        stream_agree(stream, file->capture.sound ||
                                 fail_to_write(stream->path, "the state could not be copied")) &&
        open_on_all_ranks(file) &&
        gather_write(stream, &file->capture.snapshot, 0, stream->chunks.count);
    free_parts(file, 0, stream->chunks.count);
    if (!put_in_place(file, written))
        stream_note_failure(stream);
}

/* The snapshot may take half of the memory that is free, as a GPU's fields need as much again. */
static bool start_later(state_file_t *file, sundog_context *context, engine_t *engine)
{
    stream_t *stream = &file->stream;
    double bytes = 0;
    for (int n = 0; n < stream->chunks.count; n++)
        bytes += (double)part_bytes(file, n);
    bool ready = context_check_memory(context, 2 * bytes, "") && !context->serialized &&
                 allocate_parts(file, 0, stream->chunks.count) && writer_acquire();
    if (stream_agree(stream, ready)) {
        file->capture.job.work = write_later;
        capture_start(&file->capture, engine, stream->program);
        return true;
    }
    if (ready)
        writer_release();
    free_parts(file, 0, stream->chunks.count);
    return false;
}

/* ---- Starting and ending ---- */

/* Rank 0 closes the header, which starts the temporary file. */
static bool prepare(state_file_t *file, engine_t *engine, const ncvar_list_t *variables)
{
    stream_t *stream = &file->stream;
    file->places = ARENA_NEW(&stream->arena, off_t, variables->count);
    FOR_EACH (stored, *variables) {
        gather_add_variable(stream, engine, stored, NULL);
        ncfile_make_place(&file->header, stored->name);
    }
    bool closed = ncfile_close(&file->header);
    file->descriptor = stream->rank == 0 ? file->header.descriptor : -1;
    for (int n = 0; n < variables->count; n++)
        file->places[n] = ncfile_place(&file->header, n);
    stream_share(stream, file->places, (int)sizeof(off_t) * variables->count);
    if (!stream_agree(stream, closed && gather_prepare(stream)))
        return false;

    snapshot_t *snapshot = &file->capture.snapshot;
    snapshot->parts = ARENA_NEW(&stream->arena, snapshot_part_t, stream->chunks.count);
    FOR_EACH (chunk, stream->chunks) {
        box_t subdomain = stream->variables.items[chunk->variable].subdomains[stream->rank];
        chunk->part = snapshot->part_count++;
        snapshot->parts[chunk->part] =
            (snapshot_part_t){chunk->field, region_intersect(chunk->box, subdomain), NULL};
    }
    return true;
}

static bool write_variables(ncfile_t *header, const inputs_t *inputs, const ncvar_list_t *variables,
                            bool sealed, state_file_t **pending)
{
    arena_t arena = {0};
    state_file_t *file = ARENA_NEW(&arena, state_file_t, 1);
    *file = (state_file_t){.header = *header, .sealed = sealed};
    stream_create(&file->stream, arena, inputs->context, inputs->program, header->path);
    file->stream.put_chunk = put_chunk;
    file->header.path = file->stream.path;
    bool well = prepare(file, inputs->engine, variables);
    if (!well || header->trial) {
        file->header.failed = true;
        ncfile_finish(&file->header);
    } else if (pending && start_later(file, inputs->context, inputs->engine)) {
        *pending = file;
        return true;
    } else {
        well = write_now(file, inputs->engine);
    }
    stream_destroy(&file->stream);
    return well;
}

bool state_file_finish(state_file_t **pending)
{
    state_file_t *file = *pending;
    if (!file)
        return true;
    *pending = NULL;
    writer_wait_for(&file->capture.job);
    writer_release();
    bool failed = file->stream.failed;
    if (failed)
        *failure_last() = file->stream.failure;
    stream_destroy(&file->stream);
    return !failed;
}

void state_file_create(ncfile_t *header, int64_t step)
{
    ncfile_create(header, 0);
    ncfile_number(header, NC_GLOBAL, "step", NC_INT64, (double)step);
    ncfile_text(header, NC_GLOBAL, "sundog_version", sundog_version());
}

bool state_file_save(ncfile_t *header, const inputs_t *inputs, const ncvar_list_t *variables,
                     state_file_t **pending)
{
    for (int n = 0; n < variables->count && inputs->context->rank == 0; n++)
        ncvar_define(header, &variables->items[n], -1);
    return write_variables(header, inputs, variables, true, pending);
}

bool state_file_write(const inputs_t *inputs, int64_t step, const char *path, bool trial)
{
    ncfile_t header = {.path = path, .trial = trial};
    ncvar_list_t all = ncvar_all(&header.arena, inputs->program);
    const file_coordinates_t *coordinates = coordinates_choose(&header.arena, inputs, &all, false);
    if (inputs->context->rank == 0) {
        state_file_create(&header, step);
        ncvar_describe_file(&header, inputs->program);
        coordinates_define_fields(coordinates, &header, -1, &all, (crop_t){0});
    }
    return write_variables(&header, inputs, &all, false, NULL);
}
