#include "runtime/io/output/append.h"

#include <errno.h>
#include <fcntl.h>
#include <hdf5.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/atomic_file.h"

/* Records that come fast share a commit, so that a kill is unlikely to fall in one. But their index
 * must fit in HDF5's cache, which would otherwise write parts of it early. */
static const double COMMIT_SECONDS = 0.5;
enum { COMMIT_CHUNKS = 2048 };

/* Generous, for what a record adds to a dataset beside its chunks. */
enum { INDEX_BYTES = 1 << 14 };

typedef struct store {
    int descriptor;  /* or -1 */
    hid_t file;      /* negative on a rank that does not have it open */
    hid_t *datasets; /* the variables, and then time and the step */
    int dataset_count;
    const char *shared_path; /* by which all ranks can open it in parallel; or NULL */
    hsize_t records;
    off_t reserved, record_bytes; /* the end of the claimed space, and the most that one adds */
    int64_t record_chunks, pending_chunks;
    double commit_time;
} store_t;

static bool has_file(const archive_t *archive)
{
    return archive->store->file >= 0;
}

static void enter(void)
{
    files_lock();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* a setting of each thread */
    errno = 0;
}

static bool leave(const archive_t *archive, bool succeeded)
{
    int error = errno;
    files_unlock();
    bool telling = error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO;
    return succeeded || fail_to_write(archive->path,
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
static bool set_length(const archive_t *archive, hsize_t records)
{
    if (!has_file(archive))
        return true;
    enter();
    bool well = true;
    for (int n = 0; n < archive->store->dataset_count; n++) {
        hsize_t shape[H5S_MAX_RANK];
        length_of(archive->store->datasets[n], shape);
        shape[0] = records;
        well = H5Dset_extent(archive->store->datasets[n], shape) >= 0 && well;
    }
    return leave(archive, well);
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

static void place_chunk(const archive_t *archive, const chunk_t *chunk, hsize_t *start,
                        hsize_t *count)
{
    const stored_t *stored = &archive->variables.items[chunk->variable].stored;
    start[0] = archive->store->records;
    count[0] = 1;
    for (int n = 0; n < stored->dimension_count; n++) {
        range_t range = stored_range(stored, chunk->field, chunk->box, stored->dimensions[n].axis);
        start[1 + n] = (hsize_t)range.begin;
        count[1 + n] = (hsize_t)range_count(range);
    }
}

bool store_values(archive_t *archive, const chunk_t *chunk, const void *values)
{
    hsize_t start[1 + MOST_DIMENSIONS], count[1 + MOST_DIMENSIONS];
    place_chunk(archive, chunk, start, count);
    enter();
    const hid_t types[] = {[SUNDOG_F64] = H5T_NATIVE_DOUBLE,
                           [SUNDOG_F32] = H5T_NATIVE_FLOAT,
                           [SUNDOG_I32] = H5T_NATIVE_INT32};
    return leave(archive, access_slab(archive->store->datasets[chunk->variable],
                                      types[archive->variables.items[chunk->variable].stored.type],
                                      start, count, values, NULL));
}

bool store_encoded(archive_t *archive, const chunk_t *chunk, const encoded_t *encoded, size_t bytes)
{
    hsize_t start[1 + MOST_DIMENSIONS], count[1 + MOST_DIMENSIONS];
    place_chunk(archive, chunk, start, count);
    enter();
    return leave(archive, H5Dwrite_chunk(archive->store->datasets[chunk->variable], H5P_DEFAULT,
                                         (uint32_t)encoded->skipped, start,
                                         bytes - sizeof(encoded_t), encoded->bytes) >= 0);
}

/* ---- Opening and closing ---- */

static void close_file(store_t *store)
{
    if (store->file < 0)
        return;
    enter();
    for (int n = 0; n < store->dataset_count; n++)
        H5Dclose(store->datasets[n]);
    H5Fclose(store->file);
    files_unlock();
    store->file = -1;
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
static bool open_file(archive_t *archive, const char *path)
{
    store_t *store = archive->store;
    enter();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    H5Pset_cache(access, 0, 0, 0, 0);
    limit_index_cache(access, store->dataset_count);
#ifdef H5_HAVE_PARALLEL
    if (archive->parallel)
        H5Pset_fapl_mpio(access, archive->ranks, MPI_INFO_NULL);
#endif
    store->file = H5Fopen(path, H5F_ACC_RDWR, access);
    H5Pclose(access);
    bool well = has_file(archive);
    for (int n = 0; n < store->dataset_count && has_file(archive); n++) {
        int beyond = n - archive->variables.count;
        const char *name = beyond < 0 ? archive->variables.items[n].stored.name
                           : beyond   ? STEP_NAME
                                      : TIME_NAME;
        store->datasets[n] = H5Dopen2(store->file, name, H5P_DEFAULT);
        well = well && store->datasets[n] >= 0;
    }
    return leave(archive, well);
}

/* A tool that copies a file keeps its attributes, but may change how it is stored. Clears `*early`
 * unless HDF5 places chunks before they are written, as it must in parallel. */
static bool is_stored_as_due(const variable_t *variable, hid_t dataset, bool *early)
{
    hid_t properties = H5Dget_create_plist(dataset);
    size_t due[1 + MOST_DIMENSIONS];
    hsize_t found[H5S_MAX_RANK];
    variable_chunk_shape(variable, due);
    int rank = H5Pget_chunk(properties, H5S_MAX_RANK, found);
    bool same = rank == 1 + variable->stored.dimension_count &&
                H5Pget_nfilters(properties) == variable->codec.filter_count;
    for (int n = 0; n < rank && same; n++)
        same = found[n] == due[n];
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
static bool open_alone(archive_t *archive)
{
    return open_file(archive,
                     arena_format(&archive->arena, "/proc/self/fd/%d", archive->store->descriptor));
}

/* On rank 0. */
static bool open_and_check(archive_t *archive, bool *early)
{
    store_t *store = archive->store;
    if (store->descriptor < 0)
        return fail_to_write(archive->path, strerror(errno));
    if (!open_alone(archive))
        return false;
    enter();
    bool same = true;
    for (int n = 0; n < archive->variables.count; n++)
        same = same && is_stored_as_due(&archive->variables.items[n], store->datasets[n], early);
    files_unlock();
    return same || fail("cannot go on with '%s': another program has changed its chunks or its "
                        "compression",
                        archive->path);
}

static void measure_record(archive_t *archive)
{
    store_t *store = archive->store;
    store->record_bytes = (off_t)INDEX_BYTES * store->dataset_count;
    FOR_EACH (variable, archive->variables) {
        int64_t chunks = variable->stored.count;
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            chunks *=
                (variable->stored.whole.along[axis].end - 1) / variable->codec.shape[axis] + 1;
        size_t bytes = archive->compressed ? codec_room(&variable->codec)
                                           : codec_chunk_bytes(&variable->codec);
        store->record_chunks += chunks;
        store->record_bytes += chunks * (off_t)(bytes + 256); /* with its entry in the index */
    }
}

bool store_open(archive_t *archive)
{
    store_t *store = archive->store = ARENA_NEW(&archive->arena, store_t, 1);
    *store = (store_t){.file = -1, .dataset_count = archive->variables.count + 2};
    store->datasets = ARENA_NEW(&archive->arena, hid_t, store->dataset_count);
    measure_record(archive);
    store->descriptor = open(archive->path, O_RDWR | O_CLOEXEC);
    bool early = true;
    if (!archive_agree(archive, archive->rank > 0 || open_and_check(archive, &early)))
        return false;
#ifdef H5_HAVE_PARALLEL
    /* MPI-IO needs a name that every rank finds, and takes what precedes a colon for a driver. */
    char path[PATH_MAX];
    if (archive->rank_count > 1 && !archive->compressed &&
        archive_agree(archive, early && store->descriptor >= 0 && realpath(archive->path, path) &&
                                   !strchr(path, ':')))
        store->shared_path = arena_format(&archive->arena, "%s", path);
#endif
    return true;
}

/* Only rank 0 alone may drop anything from the file. In parallel, the ranks can come to disagree on
 * where the file then ends, and wait for each other for ever. */
static bool set_parallel(archive_t *archive, bool parallel)
{
    store_t *store = archive->store;
    if (!store->shared_path || archive->parallel == parallel)
        return true;
    close_file(store);
    MPI_Barrier(archive->ranks);
    archive->parallel = parallel;
    return archive_agree(archive, parallel ? open_file(archive, store->shared_path)
                                           : archive->rank > 0 || open_alone(archive));
}

void store_close(archive_t *archive)
{
    store_t *store = archive->store;
    if (!store)
        return;
    close_file(store);
    MPI_Barrier(archive->ranks);
    /* Cutting a file to its own length gives back what was claimed beyond it. */
    struct stat facts;
    if (archive->rank == 0 && store->reserved && fstat(store->descriptor, &facts) == 0)
        (void)!ftruncate(store->descriptor, facts.st_size);
    if (store->descriptor >= 0)
        close(store->descriptor);
}

/* ---- Records ---- */

static bool commit(archive_t *archive)
{
    store_t *store = archive->store;
    bool well = true;
    if (has_file(archive)) {
        enter();
        well = leave(archive, H5Fflush(store->file, H5F_SCOPE_LOCAL) >= 0);
    }
    store->pending_chunks = 0;
    store->commit_time = MPI_Wtime();
    return archive_agree(archive, well);
}

bool store_sync(archive_t *archive)
{
    return commit(archive) &&
           archive_agree(archive, archive->rank > 0 || fsync(archive->store->descriptor) == 0 ||
                                      fail_to_write(archive->path, strerror(errno)));
}

/* On rank 0. Counts the records up to a step that every dataset has. Those that a kill cut short
 * may be unreadable, and the steps of all others rise. */
static void count_records(const archive_t *archive, int64_t step, int64_t *count, int64_t *last)
{
    const store_t *store = archive->store;
    hsize_t low = 0, high = HSIZE_UNDEF, shape[H5S_MAX_RANK];
    enter();
    for (int n = 0; n < store->dataset_count; n++)
        if (length_of(store->datasets[n], shape) < high)
            high = shape[0];
    while (low < high) {
        hsize_t middle = low + (high - low) / 2;
        int64_t found = 0;
        if (access_slab(store->datasets[store->dataset_count - 1], H5T_NATIVE_INT64, &middle,
                        &(hsize_t){1}, NULL, &found) &&
            found <= step && found > *last) {
            low = middle + 1;
            *last = found;
        } else {
            high = middle;
        }
    }
    files_unlock();
    *count = (int64_t)low;
}

bool store_rewind(archive_t *archive, int64_t step, int64_t *last)
{
    if (!set_parallel(archive, false))
        return false;
    int64_t found[2] = {0, -1};
    if (archive->rank == 0)
        count_records(archive, step, &found[0], &found[1]);
    MPI_Bcast(found, 2, MPI_INT64_T, 0, archive->ranks);
    archive->store->records = (hsize_t)found[0];
    *last = found[1];
    bool well = archive_agree(archive, set_length(archive, archive->store->records)) &&
                commit(archive) && set_parallel(archive, true);
    archive->store->commit_time = -COMMIT_SECONDS; /* the next record is not to wait */
    return well;
}

bool store_set_history(archive_t *archive)
{
    const char *history = archive->history;
    if (!has_file(archive))
        return archive_agree(archive, true);
    enter();
    hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR), file = archive->store->file;
    H5Tset_size(type, strlen(history));
    H5Adelete(file, "history");
    hid_t attribute = H5Acreate2(file, "history", type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool well = H5Awrite(attribute, type, history) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
    return archive_agree(archive, leave(archive, well));
}

/* On rank 0. A commit gives the file its true length, and may give up the claim beyond it. */
static bool claim_record(const archive_t *archive)
{
    store_t *store = archive->store;
    off_t begin = store->pending_chunks ? store->reserved : lseek(store->descriptor, 0, SEEK_END);
    store->reserved = begin + store->record_bytes;
    return files_reserve(store->descriptor, begin, store->reserved) ||
           fail_to_write(archive->path, strerror(errno));
}

/* The claims of the records since the last commit were generous, so a commit may make room. */
static bool reserve_record(archive_t *archive)
{
    while (!archive_agree(archive, archive->rank > 0 || claim_record(archive)))
        if (!archive->store->pending_chunks || !commit(archive))
            return false;
    return true;
}

static bool take_back(archive_t *archive)
{
    failure_t cause = *failure_last();
    if (set_parallel(archive, false)) {
        set_length(archive, archive->store->records);
        commit(archive);
    }
    *failure_last() = cause;
    return false;
}

bool store_begin_record(archive_t *archive)
{
    return reserve_record(archive) &&
           (archive_agree(archive, set_length(archive, archive->store->records + 1)) ||
            take_back(archive));
}

bool store_end_record(archive_t *archive, bool whole, int64_t step, double time)
{
    store_t *store = archive->store;
    if (whole && archive->rank == 0) {
        const hid_t *datasets = store->datasets + archive->variables.count;
        const hsize_t one = 1;
        enter();
        whole = leave(
            archive,
            access_slab(datasets[0], H5T_NATIVE_DOUBLE, &store->records, &one, &time, NULL) &&
                access_slab(datasets[1], H5T_NATIVE_INT64, &store->records, &one, &step, NULL));
    }
    if (!archive_agree(archive, whole))
        return take_back(archive);
    store->records++;
    store->pending_chunks += store->record_chunks;
    int due = store->pending_chunks >= COMMIT_CHUNKS ||
              MPI_Wtime() - store->commit_time >= COMMIT_SECONDS;
    MPI_Bcast(&due, 1, MPI_INT, 0, archive->ranks);
    return !due || commit(archive);
}
