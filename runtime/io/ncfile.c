#include "runtime/io/ncfile.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netcdf_meta.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#if NC_HAS_PARALLEL4
#include <netcdf_par.h>
#endif

#include "support/error.h"

enum { MOST_NAME_TRIES = 1000 };

/* Generous bounds on the metadata that HDF5 writes for each of these. */
enum { FILE_BYTES = 1 << 14, VARIABLE_BYTES = 1 << 13, ATTRIBUTE_BYTES = 512 };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void netcdf_lock(void)
{
    pthread_mutex_lock(&lock);
}

void netcdf_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

const char *descriptor_path(int descriptor)
{
    static char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
    return path;
}

/* ---- Errors and disk space ---- */

bool fail_to_write(const char *path, const char *reason)
{
    return fail("cannot write '%s': %s", path, reason);
}

static bool stop(ncfile_t *file, const char *reason)
{
    if (!file->failed)
        fail_to_write(file->path, reason);
    file->failed = true;
    return false;
}

bool ncfile_check(ncfile_t *file, int status)
{
    return status == NC_NOERR ? !file->failed : stop(file, nc_strerror(status));
}

bool ncfile_check_errno(ncfile_t *file, bool succeeded)
{
    return succeeded ? !file->failed : stop(file, strerror(errno));
}

bool reserve_space(int descriptor, off_t begin, off_t end)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)end > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    return end <= begin || fallocate(descriptor, FALLOC_FL_KEEP_SIZE, begin, end - begin) == 0 ||
           errno == EOPNOTSUPP;
}

void release_space(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        (void)!ftruncate(descriptor, status.st_size);
}

/* It reserves from the start each time, as HDF5 loses the reservation when it sets the length. */
bool ncfile_reserve(ncfile_t *file, off_t bytes)
{
    file->needed += bytes;
    if (file->failed || file->needed < file->reserved)
        return !file->failed;
    file->reserved = file->needed + FILE_BYTES;
    return ncfile_check_errno(file, reserve_space(file->descriptor, 0, file->reserved));
}

/* ---- Creating and finishing ---- */

/* If one of them still has a writer, that writer's rename fails and harms nothing. */
static void remove_leftovers(const ncfile_t *file, const char *prefix)
{
    DIR *folder = opendir(file->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

/* Makes an empty file in the folder of the final one, with the permissions of any that is there. */
static bool open_temporary(ncfile_t *file, bool tidy)
{
    arena_t *arena = &file->arena;
    struct stat old;
    char resolved[PATH_MAX];
    bool replaces = realpath(file->path, resolved) && stat(resolved, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return stop(file, "it is not a regular file");
    if (replaces && !ncfile_check_errno(file, access(resolved, W_OK) == 0))
        return false;
    const char *final = arena_format(arena, "%s", replaces ? resolved : file->path);
    const char *slash = strrchr(final, '/'), *name = slash ? slash + 1 : final;
    file->final_path = final;
    file->folder = slash ? arena_format(arena, "%.*s", (int)(name - final), final) : "./";

    /* A hash stands for the final name, which may be too long to take a suffix. */
    const char *prefix =
        arena_format(arena, "sundog-%016llx-", (unsigned long long)XXH3_64bits(name, strlen(name)));
    if (tidy)
        remove_leftovers(file, prefix);

    /* mkstemp would ignore the user's umask. */
    for (int n = 0; n < MOST_NAME_TRIES && !file->temporary_path; n++) {
        const char *path =
            arena_format(arena, "%s%s%ld-%d.partial", file->folder, prefix, (long)getpid(), n);
        file->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file->descriptor >= 0)
            file->temporary_path = path;
        else if (errno != EEXIST)
            break;
    }
    if (replaces && file->temporary_path)
        fchmod(file->descriptor, old.st_mode & ACCESSPERMS);
    return ncfile_check_errno(file, file->temporary_path);
}

static int create_netcdf(const char *path, int flags, int *netcdf)
{
    /* netCDF would pad a classic header that is larger than its buffer. */
    size_t buffer_bytes = 1 << 22;
    if (flags & NCFILE_CLASSIC)
        return nc__create(path, NC_64BIT_OFFSET, 0, &buffer_bytes, netcdf);
    /* A host model may link a serial netCDF of its own, which also gives this status. */
    int status = NC_ENOPAR;
#if NC_HAS_PARALLEL4
    if (flags & NCFILE_PARALLEL)
        status = nc_create_par(path, NC_NETCDF4, MPI_COMM_SELF, MPI_INFO_NULL, netcdf);
#endif
    return status == NC_ENOPAR ? nc_create(path, NC_NETCDF4, netcdf) : status;
}

void ncfile_create(ncfile_t *file, int flags)
{
    netcdf_lock();
    file->locked = true;
    int netcdf = file->netcdf = -1;
    if (!open_temporary(file, flags & NCFILE_TIDY) || !ncfile_reserve(file, FILE_BYTES) ||
        !ncfile_check(file, create_netcdf(descriptor_path(file->descriptor), flags, &netcdf)))
        return;
    file->netcdf = netcdf;
    file->reserved = 0; /* netCDF has truncated the file */
    ncfile_check(file, nc_set_fill(netcdf, NC_NOFILL, NULL));
}

bool ncfile_close(ncfile_t *file)
{
    if (file->locked && file->netcdf >= 0)
        ncfile_check(file, nc_close(file->netcdf));
    if (file->locked)
        netcdf_unlock();
    file->locked = false;
    return !file->failed;
}

/* Makes the new name outlast a power cut. Some folders cannot be read, and some file systems cannot
 * sync one. */
static void sync_folder(ncfile_t *file)
{
    int folder = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    ncfile_check_errno(file, fsync(folder) == 0 || errno == EINVAL);
    close(folder);
}

bool ncfile_finish(ncfile_t *file)
{
    if (ncfile_close(file) && file->temporary_path) {
        release_space(file->descriptor);
        ncfile_check_errno(file, fsync(file->descriptor) == 0);
    }
    if (file->temporary_path) {
        if (ncfile_check_errno(file, close(file->descriptor) == 0) &&
            ncfile_check_errno(file, rename(file->temporary_path, file->final_path) == 0))
            sync_folder(file);
        else
            unlink(file->temporary_path);
    }
    arena_free(&file->arena);
    return !file->failed;
}

/* ---- Contents ---- */

int ncfile_dimension(ncfile_t *file, const char *name, size_t length)
{
    int dimension = 0;
    size_t found = length;
    if (nc_inq_dimid(file->netcdf, name, &dimension) == NC_NOERR)
        nc_inq_dimlen(file->netcdf, dimension, &found);
    else if (ncfile_reserve(file, VARIABLE_BYTES))
        ncfile_check(file, nc_def_dim(file->netcdf, name, length, &dimension));
    ncfile_check(file, found == length ? NC_NOERR : NC_ENAMEINUSE);
    return dimension;
}

int ncfile_variable(ncfile_t *file, const char *name, nc_type type, int rank, const int *dimensions)
{
    size_t bytes = 0, length = 0;
    nc_inq_type(file->netcdf, type, NULL, &bytes);
    for (int n = 0; n < rank && nc_inq_dimlen(file->netcdf, dimensions[n], &length) == NC_NOERR;
         n++)
        bytes *= length;
    int variable = 0;
    if (ncfile_reserve(file, VARIABLE_BYTES + (off_t)bytes))
        ncfile_check(file, nc_def_var(file->netcdf, name, type, rank, dimensions, &variable));
    return variable;
}

void ncfile_text(ncfile_t *file, int variable, const char *attribute, const char *text)
{
    if (ncfile_reserve(file, ATTRIBUTE_BYTES + (off_t)strlen(text)))
        ncfile_check(file, nc_put_att_text(file->netcdf, variable, attribute, strlen(text), text));
}

void ncfile_number(ncfile_t *file, int variable, const char *attribute, nc_type type, double value)
{
    if (ncfile_reserve(file, ATTRIBUTE_BYTES))
        ncfile_check(file, nc_put_att_double(file->netcdf, variable, attribute, type, 1, &value));
}

void ncfile_hide_from_cdo(ncfile_t *file, int variable)
{
    ncfile_text(file, variable, "cdi", "ignore");
}

void ncfile_put(ncfile_t *file, int variable, const size_t *start, const size_t *count,
                const void *values)
{
    if (!file->failed)
        ncfile_check(file, start ? nc_put_vara(file->netcdf, variable, start, count, values)
                                 : nc_put_var(file->netcdf, variable, values));
}
