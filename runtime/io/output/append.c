#include "runtime/io/output/append.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/io/output/writer.h"

/* Records that come fast share a commit, so that a kill is unlikely to fall in one. But their index
 * must fit in HDF5's cache, which would otherwise write parts of it early. */
static const double COMMIT_SECONDS = 0.5;
enum { COMMIT_CHUNKS = 2048 };

/* Generous bounds on what a record adds to the index, for each dataset and for each chunk. */
enum { INDEX_BYTES = 1 << 14, ENTRY_BYTES = 256 };

typedef struct appender {
    int descriptor;  /* or -1 */
    hid_t file;      /* negative on a rank that does not have it open */
    hid_t *datasets; /* the variables, and then time and the step */
    int dataset_count;
    const char *shared_path; /* by which all ranks can open it in parallel; or NULL */
    hsize_t records;
    off_t reserved, record_bytes; /* the end of the reserved space, and the most per record */
    int64_t pending_chunks;       /* since the last commit */
    double commit_time;
} appender_t;

static bool has_file(const stream_t *stream)
{
    return stream->appender->file >= 0;
}

/* Calls to HDF5 stand between these two. It gives no reason for a failure, so errno must tell. */
static void enter_hdf5(void)
{
    netcdf_lock();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* a setting of each thread */
    errno = 0;
}

static bool leave_hdf5(const stream_t *stream, bool succeeded)
{
    int error = errno;
    netcdf_unlock();
    bool telling = error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO;
    return succeeded || fail_to_write(stream->path,
                                      telling ? strerror(error) : "HDF5 failed; is the disk full?");
}

/* ---- Datasets ---- */

static hsize_t length_of(hid_t dataset, hsize_t shape[H5S_MAX_RANK])
{
    hid_t space = H5Dget_space(dataset);
    shape[0] = 0;
    H5Sget_simple_extent_dims(space, shape, NULL);
    H5Sclose(space);
    return shape[0];
}

/* In parallel every rank must make every call, also after a failure. */
static bool set_length(const stream_t *stream, hsize_t records)
{
    if (!has_file(stream))
        return true;
    enter_hdf5();
    bool well = true;
    for (int n = 0; n < stream->appender->dataset_count; n++) {
        hsize_t shape[H5S_MAX_RANK];
        length_of(stream->appender->datasets[n], shape);
        shape[0] = records;
        well = H5Dset_extent(stream->appender->datasets[n], shape) >= 0 && well;
    }
    return leave_hdf5(stream, well);
}

/* Exactly one of `in` and `out` is given. */
static bool access_slab(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count,
                        const void *in, void *out)
{
    hid_t space = H5Dget_space(dataset);
    hid_t memory = H5Screate_simple(H5Sget_simple_extent_ndims(space), count, NULL);
    bool well = H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                (in ? H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, in)
                    : H5Dread(dataset, type, memory, space, H5P_DEFAULT, out)) >= 0;
    H5Sclose(memory);
    H5Sclose(space);
    return well;
}

bool append_chunk(stream_t *stream, const chunk_t *chunk, const void *data, size_t bytes)
{
    const ncvar_t *stored = &stream->variables.items[chunk->variable].stored;
    hsize_t start[1 + MOST_DIMENSIONS] = {stream->appender->records};
    hsize_t count[1 + MOST_DIMENSIONS] = {1};
    for (int n = 0; n < stored->dimension_count; n++) {
        range_t range = ncvar_range(stored, chunk->field, chunk->box, stored->dimensions[n].axis);
        start[1 + n] = (hsize_t)range.begin;
        count[1 + n] = (hsize_t)range_count(range);
    }
    hid_t dataset = stream->appender->datasets[chunk->variable];
    enter_hdf5();
    if (stream->compressed) {
        const encoded_t *encoded = data;
        return leave_hdf5(stream,
                          H5Dwrite_chunk(dataset, H5P_DEFAULT, (uint32_t)encoded->skipped, start,
                                         bytes - sizeof(encoded_t), encoded->bytes) >= 0);
    }
    const hid_t types[] = {[SUNDOG_F64] = H5T_NATIVE_DOUBLE,
                           [SUNDOG_F32] = H5T_NATIVE_FLOAT,
                           [SUNDOG_I32] = H5T_NATIVE_INT32};
    return leave_hdf5(stream, access_slab(dataset, types[stored->type], start, count, data, NULL));
}

/* ---- Opening and closing ---- */

static void close_file(appender_t *appender)
{
    if (appender->file < 0)
        return;
    enter_hdf5();
    for (int n = 0; n < appender->dataset_count; n++)
        H5Dclose(appender->datasets[n]);
    H5Fclose(appender->file);
    netcdf_unlock();
    appender->file = -1;
}

/* By default the index of old records would fill many megabytes before any of it was dropped. */
static void limit_index_cache(hid_t access, int dataset_count)
{
    enum { COMMIT_BYTES = 128 * COMMIT_CHUNKS };
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = COMMIT_BYTES + (size_t)dataset_count * 2 * INDEX_BYTES;
    if (cache.min_size < cache.max_size) {
        cache.max_size = cache.min_size;
        H5Pset_mdc_config(access, &cache);
    }
}

/* The file is not locked, so that it can be looked at during the run. Chunks are written whole and
 * once, so they need no cache. */
static bool open_file(stream_t *stream)
{
    appender_t *appender = stream->appender;
    enter_hdf5();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    H5Pset_cache(access, 0, 0, 0, 0);
    limit_index_cache(access, appender->dataset_count);
#ifdef H5_HAVE_PARALLEL
    if (stream->parallel)
        H5Pset_fapl_mpio(access, stream->ranks, MPI_INFO_NULL);
#endif
    const char *path =
        stream->parallel ? appender->shared_path : descriptor_path(appender->descriptor);
    appender->file = H5Fopen(path, H5F_ACC_RDWR, access);
    H5Pclose(access);
    bool well = has_file(stream);
    for (int n = 0; n < appender->dataset_count && has_file(stream); n++) {
        int beyond = n - stream->variables.count;
        const char *name = beyond < 0 ? stream->variables.items[n].stored.name
                           : beyond   ? STEP_NAME
                                      : TIME_NAME;
        appender->datasets[n] = H5Dopen2(appender->file, name, H5P_DEFAULT);
        well = well && appender->datasets[n] >= 0;
    }
    return leave_hdf5(stream, well);
}

/* A tool that copies a file keeps its attributes, but may change how it is stored. Clears `*early`
 * unless HDF5 places chunks before they are written, as it must in parallel. */
static bool is_stored_as_expected(const variable_t *variable, hid_t dataset, bool *early)
{
    hid_t properties = H5Dget_create_plist(dataset);
    hsize_t found[H5S_MAX_RANK];
    int rank = H5Pget_chunk(properties, H5S_MAX_RANK, found);
    bool same =
        rank == variable->codec.rank && H5Pget_nfilters(properties) == variable->codec.filter_count;
    for (int n = 0; n < rank && same; n++)
        same = found[n] == variable->codec.lengths[n];
    for (int n = 0; n < variable->codec.filter_count && same; n++)
        same = H5Pget_filter2(properties, (unsigned)n, NULL, NULL, NULL, 0, NULL, NULL) ==
               variable->codec.filters[n];
    H5D_alloc_time_t when = H5D_ALLOC_TIME_DEFAULT;
    H5Pget_alloc_time(properties, &when);
    *early = *early && when == H5D_ALLOC_TIME_EARLY;
    H5Pclose(properties);
    return same;
}

/* On rank 0. */
static bool open_and_check(stream_t *stream, bool *early)
{
    appender_t *appender = stream->appender;
    if (appender->descriptor < 0)
        return fail_to_write(stream->path, strerror(errno));
    if (!open_file(stream))
        return false;
    enter_hdf5();
    bool same = true;
    for (int n = 0; n < stream->variables.count; n++)
        same = same &&
               is_stored_as_expected(&stream->variables.items[n], appender->datasets[n], early);
    netcdf_unlock();
    return same || fail("cannot go on with '%s': another program has changed its chunks or its "
                        "compression",
                        stream->path);
}

bool append_open(stream_t *stream)
{
    appender_t *appender = stream->appender = ARENA_NEW(&stream->arena, appender_t, 1);
    *appender = (appender_t){.file = -1, .dataset_count = stream->variables.count + 2};
    appender->datasets = ARENA_NEW(&stream->arena, hid_t, appender->dataset_count);
    appender->record_bytes = (off_t)INDEX_BYTES * appender->dataset_count;
    FOR_EACH (chunk, stream->chunks) {
        const codec_t *codec = &stream->variables.items[chunk->variable].codec;
        appender->record_bytes +=
            ENTRY_BYTES +
            (off_t)(stream->compressed ? codec_room(codec) : codec_chunk_bytes(codec));
    }
    appender->descriptor = open(stream->path, O_RDWR | O_CLOEXEC);
    bool early = true;
    if (!stream_agree(stream, stream->rank > 0 || open_and_check(stream, &early)))
        return false;
#ifdef H5_HAVE_PARALLEL
    /* MPI-IO needs a name that every rank finds, and takes what precedes a colon for a driver. */
    char path[PATH_MAX];
    if (stream->rank_count > 1 && !stream->compressed &&
        stream_agree(stream, early && appender->descriptor >= 0 && realpath(stream->path, path) &&
                                 !strchr(path, ':')))
        appender->shared_path = arena_format(&stream->arena, "%s", path);
#endif
    return true;
}

/* Records may be dropped only while rank 0 has the file to itself. In parallel, the ranks can come
 * to disagree on where the file then ends, and deadlock. */
static bool set_parallel(stream_t *stream, bool parallel)
{
    appender_t *appender = stream->appender;
    if (!appender->shared_path || stream->parallel == parallel)
        return true;
    close_file(appender);
    MPI_Barrier(stream->ranks);
    stream->parallel = parallel;
    return stream_agree(stream, (!parallel && stream->rank > 0) || open_file(stream));
}

void append_close(stream_t *stream)
{
    appender_t *appender = stream->appender;
    if (!appender)
        return;
    close_file(appender);
    MPI_Barrier(stream->ranks);
    if (stream->rank == 0 && appender->reserved)
        release_space(appender->descriptor);
    if (appender->descriptor >= 0)
        close(appender->descriptor);
}

/* ---- Records ---- */

static bool commit(stream_t *stream)
{
    appender_t *appender = stream->appender;
    bool well = true;
    if (has_file(stream)) {
        enter_hdf5();
        well = leave_hdf5(stream, H5Fflush(appender->file, H5F_SCOPE_LOCAL) >= 0);
    }
    appender->pending_chunks = 0;
    appender->commit_time = MPI_Wtime();
    return stream_agree(stream, well);
}

bool append_sync(stream_t *stream)
{
    return commit(stream) &&
           stream_agree(stream, stream->rank > 0 || fsync(stream->appender->descriptor) == 0 ||
                                    fail_to_write(stream->path, strerror(errno)));
}

/* On rank 0. Counts the records up to a step that every dataset has. Those that a kill cut short
 * may be unreadable, and the steps of all others rise, so it bisects. */
static void count_records(const stream_t *stream, int64_t step, int64_t *count, int64_t *last)
{
    const appender_t *appender = stream->appender;
    hsize_t low = 0, high = HSIZE_UNDEF, shape[H5S_MAX_RANK];
    enter_hdf5();
    for (int n = 0; n < appender->dataset_count; n++)
        if (length_of(appender->datasets[n], shape) < high)
            high = shape[0];
    while (low < high) {
        hsize_t middle = low + (high - low) / 2;
        int64_t found = 0;
        if (access_slab(appender->datasets[appender->dataset_count - 1], H5T_NATIVE_INT64, &middle,
                        &(hsize_t){1}, NULL, &found) &&
            found <= step && found > *last) {
            low = middle + 1;
            *last = found;
        } else {
            high = middle;
        }
    }
    netcdf_unlock();
    *count = (int64_t)low;
}

bool append_rewind(stream_t *stream, int64_t step, int64_t *last)
{
    if (!set_parallel(stream, false))
        return false;
    int64_t found[2] = {0, -1};
    if (stream->rank == 0)
        count_records(stream, step, &found[0], &found[1]);
    MPI_Bcast(found, 2, MPI_INT64_T, 0, stream->ranks);
    stream->appender->records = (hsize_t)found[0];
    *last = found[1];
    bool well = stream_agree(stream, set_length(stream, stream->appender->records)) &&
                commit(stream) && set_parallel(stream, true);
    stream->appender->commit_time =
        -COMMIT_SECONDS; /* so that the next record is committed at once */
    return well;
}

bool append_set_history(stream_t *stream)
{
    const char *history = stream->history;
    if (!has_file(stream))
        return stream_agree(stream, true);
    enter_hdf5();
    hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR), file = stream->appender->file;
    H5Tset_size(type, strlen(history));
    H5Adelete(file, "history");
    hid_t attribute = H5Acreate2(file, "history", type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool well = H5Awrite(attribute, type, history) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
    return stream_agree(stream, leave_hdf5(stream, well));
}

/* On rank 0. A commit gives the file its true length, and may lose the reservation beyond it. */
static bool try_to_reserve(const stream_t *stream)
{
    appender_t *appender = stream->appender;
    off_t begin =
        appender->pending_chunks ? appender->reserved : lseek(appender->descriptor, 0, SEEK_END);
    appender->reserved = begin + appender->record_bytes;
    return reserve_space(appender->descriptor, begin, appender->reserved) ||
           fail_to_write(stream->path, strerror(errno));
}

/* The reservations since the last commit were generous, so a commit may make room. */
static bool reserve_record(stream_t *stream)
{
    while (!stream_agree(stream, stream->rank > 0 || try_to_reserve(stream)))
        if (!stream->appender->pending_chunks || !commit(stream))
            return false;
    return true;
}

static bool roll_back(stream_t *stream)
{
    failure_t cause = *failure_last();
    if (set_parallel(stream, false)) {
        set_length(stream, stream->appender->records);
        commit(stream);
    }
    *failure_last() = cause;
    return false;
}

bool append_begin_record(stream_t *stream)
{
    return reserve_record(stream) &&
           (stream_agree(stream, set_length(stream, stream->appender->records + 1)) ||
            roll_back(stream));
}

bool append_end_record(stream_t *stream, bool whole, int64_t step, double time)
{
    appender_t *appender = stream->appender;
    if (whole && stream->rank == 0) {
        const hid_t *datasets = appender->datasets + stream->variables.count;
        const hsize_t one = 1;
        enter_hdf5();
        whole = leave_hdf5(
            stream,
            access_slab(datasets[0], H5T_NATIVE_DOUBLE, &appender->records, &one, &time, NULL) &&
                access_slab(datasets[1], H5T_NATIVE_INT64, &appender->records, &one, &step, NULL));
    }
    if (!stream_agree(stream, whole))
        return roll_back(stream);
    appender->records++;
    appender->pending_chunks += stream->chunks.count;
    int due = appender->pending_chunks >= COMMIT_CHUNKS ||
              MPI_Wtime() - appender->commit_time >= COMMIT_SECONDS;
    MPI_Bcast(&due, 1, MPI_INT, 0, stream->ranks);
    return !due || commit(stream);
}
