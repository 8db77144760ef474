#include "runtime/io/ncfile.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/io/hdf5/format.h"
#include "runtime/io/hdf5/library.h"
#include "support/error.h"

/* HDF5 would first read a file of this name, so it is one that cannot exist. */
#define IMAGE_NAME "/dev/null/sundog"

typedef struct place {
    const char *name;
    uint64_t header, values; /* addresses */
} place_t;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void netcdf_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_mutex_lock(&lock);
    pthread_once(&once, hdf5_start);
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

/* ---- Errors ---- */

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

/* ---- Creating and finishing ---- */

void ncfile_create(ncfile_t *file, int flags)
{
    netcdf_lock();
    file->locked = true;
    int netcdf = file->netcdf = file->descriptor = -1;
    file->classic = flags & NCFILE_CLASSIC ? memfd_create("sundog", MFD_CLOEXEC) : -1;
    /* netCDF would pad a classic header that is larger than its buffer. */
    size_t buffer_bytes = 1 << 22;
    if (!ncfile_check(file, flags & NCFILE_CLASSIC
                                ? nc__create(descriptor_path(file->classic), NC_64BIT_OFFSET, 0,
                                             &buffer_bytes, &netcdf)
                                : nc_create(IMAGE_NAME, NC_NETCDF4 | NC_DISKLESS, &netcdf)))
        return;
    file->netcdf = netcdf;
    ncfile_check(file, nc_set_fill(netcdf, NC_NOFILL, NULL));
}

static void end_netcdf(ncfile_t *file)
{
    if (file->netcdf >= 0)
        ncfile_check(file, nc_close(file->netcdf));
    netcdf_unlock();
    file->locked = false;
}

/* The caller frees it. It also finds the headers of the variables that need places. */
static void *take_image(ncfile_t *file, size_t *size)
{
    hid_t image = hdf5_find_open(IMAGE_NAME);
    FOR_EACH (place, file->places) {
        hid_t dataset = hdf5_open_variable(image, place->name);
        ncfile_check(file, hdf5_find_header(dataset, &place->header) ? NC_NOERR : NC_EHDFERR);
        H5Dclose(dataset);
    }
    ssize_t length = H5Fget_file_image(image, NULL, 0);
    void *bytes = length > 0 ? malloc(*size = (size_t)length) : NULL;
    ncfile_check(file, bytes && H5Fget_file_image(image, bytes, *size) > 0 ? NC_NOERR : NC_ENOMEM);
    return bytes;
}

static bool make_places(ncfile_t *file)
{
    hdf5_file_t hdf5 = {.arena = &file->arena, .path = file->path, .descriptor = file->descriptor};
    bool well = hdf5_load(&hdf5);
    FOR_EACH (place, file->places)
        well = well && hdf5_place_values(&hdf5, place->header, &place->values);
    return well && hdf5_grow(&hdf5);
}

bool ncfile_close(ncfile_t *file)
{
    if (!file->locked)
        return !file->failed;
    size_t size = 0;
    bool wanted = !file->failed && ncfile_check(file, nc_sync(file->netcdf)) && !file->trial;
    void *image = wanted ? take_image(file, &size) : NULL;
    end_netcdf(file);
    if (wanted && !file->failed) {
        bool started = replacement_start(&file->replacement, file->path);
        file->descriptor = file->replacement.descriptor;
        file->failed = !started ||
                       !ncfile_check_errno(file, disk_write(file->descriptor, image, size, 0)) ||
                       !make_places(file);
    }
    free(image);
    return !file->failed;
}

bool ncfile_finish(ncfile_t *file)
{
    ncfile_close(file);
    if (file->replacement.path)
        file->failed = !replacement_finish(&file->replacement, !file->failed);
    arena_free(&file->arena);
    return !file->failed;
}

char *ncfile_take_bytes(ncfile_t *file, arena_t *arena, off_t *size)
{
    end_netcdf(file);
    *size = file->failed ? 0 : lseek(file->classic, 0, SEEK_END);
    char *bytes = ARENA_NEW(arena, char, *size);
    ncfile_check_errno(file, disk_read(file->classic, bytes, (size_t)*size, 0));
    if (file->classic >= 0)
        close(file->classic);
    return ncfile_finish(file) ? bytes : NULL;
}

/* ---- Contents ---- */

int ncfile_dimension(ncfile_t *file, const char *name, size_t length)
{
    int dimension = 0;
    size_t found = length;
    if (nc_inq_dimid(file->netcdf, name, &dimension) == NC_NOERR)
        nc_inq_dimlen(file->netcdf, dimension, &found);
    else if (!file->failed)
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
    if (ncfile_check_errno(file, fits_size_limit(file->value_bytes += (off_t)bytes)))
        ncfile_check(file, nc_def_var(file->netcdf, name, type, rank, dimensions, &variable));
    return variable;
}

void ncfile_text(ncfile_t *file, int variable, const char *attribute, const char *text)
{
    if (!file->failed)
        ncfile_check(file, nc_put_att_text(file->netcdf, variable, attribute, strlen(text), text));
}

void ncfile_number(ncfile_t *file, int variable, const char *attribute, nc_type type, double value)
{
    if (!file->failed)
        ncfile_check(file, nc_put_att_double(file->netcdf, variable, attribute, type, 1, &value));
}

void ncfile_hide_from_cdo(ncfile_t *file, int variable)
{
    ncfile_text(file, variable, "cdi", "ignore");
}

void ncfile_put(ncfile_t *file, int variable, const size_t *start, const size_t *count,
                const void *values)
{
    if (!file->failed && !file->trial)
        ncfile_check(file, start ? nc_put_vara(file->netcdf, variable, start, count, values)
                                 : nc_put_var(file->netcdf, variable, values));
}

void ncfile_make_place(ncfile_t *file, const char *name)
{
    LIST_PUSH(&file->arena, file->places, {.name = name});
}

off_t ncfile_place(const ncfile_t *file, int number)
{
    return number < file->places.count ? (off_t)file->places.items[number].values : 0;
}
