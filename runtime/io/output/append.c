#include "runtime/io/output/append.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "runtime/io/output/record_file.h"
#include "runtime/io/output/survey.h"
#include "support/lock_file.h"

/* A commit waits for the disk, so records that come fast share one. Within these bounds, commits
 * take a hundredth of the time. */
static const double LEAST_COMMIT_SECONDS = 0.5, MOST_COMMIT_SECONDS = 5, COMMIT_SHARE = 0.01;

typedef struct appender {
    record_file_t file;     /* the other ranks use only its descriptor, which may be -1 */
    stored_chunk_t *stored; /* for each chunk of the record that is under way */
    stored_chunk_t *fresh;  /* for each stamp, a chunk that this record starts, or {0} */
    uint64_t record_start;  /* the end of the file before that record */
    double next_commit;     /* by MPI_Wtime */

    /* These are the same on all ranks. */
    bool pending; /* there are whole records that no commit has shown */
    bool synced;  /* nothing has been written since append_sync */
    bool broken;  /* the index in memory is not that of whole records */
} appender_t;

/* Agrees on work that changes the index. */
static bool keep_whole(stream_t *stream, bool succeeded)
{
    stream->appender->broken = !stream_agree(stream, succeeded) || stream->appender->broken;
    return !stream->appender->broken;
}

/* ---- Commits ---- */

/* On a network file system, each node must flush its own writes, and learns only then of a full
 * disk. */
static bool commit(stream_t *stream)
{
    appender_t *appender = stream->appender;
    if (appender->broken)
        return fail_to_write(stream->path, "an earlier write has failed");
    if (!appender->pending)
        return true;
    double start = MPI_Wtime();
    appender->pending = false;
    bool well = (!stream->parallel || keep_whole(stream, hdf5_barrier(&appender->file.hdf5))) &&
                keep_whole(stream, stream->rank > 0 || record_file_commit(&appender->file));
    double now = MPI_Wtime();
    appender->next_commit =
        now + fmin(fmax((now - start) / COMMIT_SHARE, LEAST_COMMIT_SECONDS), MOST_COMMIT_SECONDS);
    return well;
}

bool append_sync(stream_t *stream)
{
    appender_t *appender = stream->appender;
    appender->synced = commit(stream) &&
                       (appender->synced ||
                        keep_whole(stream, stream->rank > 0 || hdf5_barrier(&appender->file.hdf5)));
    return appender->synced;
}

/* ---- Opening and closing ---- */

static bool read_headers(stream_t *stream)
{
    record_file_t *file = &stream->appender->file;
    int count = survey_dataset_count(stream);
    uint64_t *headers = ARENA_NEW(&stream->arena, uint64_t, count);
    return check_written(stream->path, file->hdf5.descriptor >= 0) &&
           lock_file_mark(file->hdf5.descriptor, stream->path) && hdf5_load(&file->hdf5) &&
           survey_datasets(stream, &file->hdf5, headers) && record_file_open(file, headers, count);
}

bool append_open(stream_t *stream)
{
    appender_t *appender = stream->appender = ARENA_NEW(&stream->arena, appender_t, 1);
    appender->stored = ARENA_NEW(&stream->arena, stored_chunk_t, stream->chunks.count);
    appender->fresh = ARENA_NEW(&stream->arena, stored_chunk_t, stream->stamps.count);
    const char *path = stream_share_path(stream, stream->replacement.temporary_path);
    appender->file.hdf5 = (hdf5_file_t){.arena = &stream->arena,
                                        .path = stream->path,
                                        .descriptor = open(path, O_RDWR | O_CLOEXEC)};
    if (!keep_whole(stream, stream->rank > 0 || read_headers(stream)))
        return false;
    stream_share_file(stream, appender->file.hdf5.descriptor);
    return true;
}

static bool finish_replacement(stream_t *stream, bool complete)
{
    replacement_t replacement = stream->replacement;
    stream->replacement = (replacement_t){0};
    return !replacement.path || replacement_finish(&replacement, complete);
}

bool append_put_in_place(stream_t *stream)
{
    return stream_agree(stream, finish_replacement(stream, true));
}

void append_close(stream_t *stream)
{
    finish_replacement(stream, false);
    if (stream->appender && stream->appender->file.hdf5.descriptor >= 0)
        close(stream->appender->file.hdf5.descriptor);
}

/* ---- Continuing ---- */

bool append_find(stream_t *stream, int64_t step, last_record_t *last)
{
    if (!commit(stream) ||
        !stream_agree(stream, stream->rank > 0 ||
                                  survey_records(stream, &stream->appender->file.hdf5, step, last)))
        return false;
    stream_share(stream, last, sizeof(*last));
    return true;
}

bool append_rewind(stream_t *stream, const last_record_t *last)
{
    stream->appender->next_commit = -INFINITY;
    stream->appender->synced = false;
    return keep_whole(stream,
                      stream->rank > 0 || record_file_cut(&stream->appender->file, last->count));
}

bool append_set_history(stream_t *stream)
{
    record_file_t *file = &stream->appender->file;
    uint64_t holder = 0;
    arena_t *arena = &stream->arena;
    attributes_t texts = {0};
    attributes_set_text(arena, &texts, "history", stream->history);
    attributes_set_text(arena, &texts, LINEAGE_ATTRIBUTE, lineage_text(arena, stream->lineage));
    return keep_whole(stream,
                      stream->rank > 0 || (survey_copy_attributes(&file->hdf5, &texts, &holder) &&
                                           record_file_take_attributes(file, holder)));
}

/* ---- Records ---- */

static void place_chunk(appender_t *appender, int number, size_t size, uint32_t skipped)
{
    appender->stored[number] =
        (stored_chunk_t){hdf5_allocate(&appender->file.hdf5, size), (uint32_t)size, skipped};
}

void append_begin_record(stream_t *stream)
{
    appender_t *appender = stream->appender;
    if (stream->parallel)
        stream_share(stream, &appender->file.hdf5.end, sizeof(appender->file.hdf5.end));
    appender->record_start = appender->file.hdf5.end;
    for (int n = 0; n < stream->chunks.count && !stream->compressed; n++) {
        const codec_t *codec = &stream->variables.items[stream->chunks.items[n].variable].codec;
        place_chunk(appender, n, codec_chunk_bytes(codec), 0);
    }
}

bool append_chunk(stream_t *stream, const chunk_t *chunk, const void *data, size_t bytes)
{
    appender_t *appender = stream->appender;
    int number = (int)(chunk - stream->chunks.items);
    if (stream->compressed) {
        const encoded_t *encoded = data;
        place_chunk(appender, number, bytes - sizeof(encoded_t), (uint32_t)encoded->skipped);
        data = encoded->bytes;
    }
    return hdf5_write(&appender->file.hdf5, appender->stored[number].address, data,
                      appender->stored[number].size);
}

/* A chunk of stamps serves many records. */
static bool write_stamp(const stream_t *stream, int number, const double *values)
{
    record_file_t *file = &stream->appender->file;
    const stamp_t *stamp = &stream->stamps.items[number];
    const dataset_t *dataset = &file->datasets[number];
    size_t size = stamp->type == NC_FLOAT ? sizeof(float) : sizeof(double) * (size_t)stamp->width;
    uint64_t place = file->records % dataset->records_in_chunk;
    uint64_t chunk = chunk_index_last(&dataset->index);
    stored_chunk_t *fresh = &stream->appender->fresh[number];
    *fresh = (stored_chunk_t){0};
    if (!place) {
        fresh->size = (uint32_t)(dataset->records_in_chunk * size);
        chunk = fresh->address = hdf5_allocate(&file->hdf5, fresh->size);
    }
    const void *bytes = stamp->type == NC_FLOAT   ? (void *)&(float){(float)*values}
                        : stamp->type == NC_INT64 ? (void *)&(int64_t){(int64_t)*values}
                                                  : (const void *)values;
    return hdf5_write(&file->hdf5, chunk + place * size, bytes, size);
}

static bool index_chunk(const stream_t *stream, int number)
{
    record_file_t *file = &stream->appender->file;
    const chunk_t *chunk = &stream->chunks.items[number];
    const ncvar_t *stored = &stream->variables.items[chunk->variable].stored;
    box_t box = chunk->box;
    FOR_EACH_AXIS (axis, AXES_ALL)
        box.along[axis] = range_shift(box.along[axis], -stored->whole.along[axis].begin);
    uint64_t start[1 + MOST_DIMENSIONS] = {file->records};
    for (int n = 0; n < stored->dimension_count; n++)
        start[1 + n] =
            (uint64_t)ncvar_range(stored, chunk->field, box, stored->dimensions[n].axis).begin;
    return chunk_index_add(&file->datasets[stream->stamps.count + chunk->variable].index, start,
                           stream->appender->stored[number]);
}

static bool index_record(const stream_t *stream)
{
    record_file_t *file = &stream->appender->file;
    const stored_chunk_t *fresh = stream->appender->fresh;
    const uint64_t start[] = {file->records, 0};
    bool well = true;
    for (int n = 0; n < stream->stamps.count && well; n++)
        well = !fresh[n].size || chunk_index_add(&file->datasets[n].index, start, fresh[n]);
    for (int n = 0; n < stream->chunks.count && well; n++)
        well = index_chunk(stream, n);
    file->records++;
    return well;
}

/* Giving back the record's space may leave room to commit the earlier ones. */
static bool roll_back(stream_t *stream)
{
    hdf5_file_t *file = &stream->appender->file.hdf5;
    failure_t cause = *failure_last();
    file->end = stream->appender->record_start;
    if (stream->rank == 0)
        disk_resize(file->descriptor, (off_t)file->end);
    commit(stream);
    *failure_last() = cause;
    return false;
}

bool append_end_record(stream_t *stream, bool whole, stamp_value_t *stamps)
{
    appender_t *appender = stream->appender;
    for (int n = 0; n < stream->stamps.count && stream->rank == 0; n++)
        whole = whole && write_stamp(stream, n, stamps[n]);
    if (!stream_agree(stream, whole))
        return roll_back(stream);
    if (!keep_whole(stream, stream->rank > 0 || index_record(stream)))
        return false;
    appender->pending = true;
    appender->synced = false;
    bool due = MPI_Wtime() >= appender->next_commit;
    stream_share(stream, &due, sizeof(due));
    return !due || commit(stream);
}
