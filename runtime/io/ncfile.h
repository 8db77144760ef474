/* Creating a netCDF file safely, and defining its contents. Every netCDF file that Sundog writes
 * starts here: those of --write, checkpoints, output streams and time series.
 *
 * netCDF never writes to the disk: HDF5 does not say why a write failed, and a file that it could
 * not close crashes the process at exit. It builds an image of the file in memory, which then
 * replaces the file atomically (support/disk.h). The values of fields stay out of the image, and
 * are written straight to their places in the file.
 *
 * Errors are sticky: the first is kept as the thread's failure, and later calls do nothing. A
 * caller can therefore define a whole file, and look only at the result of ncfile_finish. */
#ifndef SUNDOG_RUNTIME_IO_NCFILE_H
#define SUNDOG_RUNTIME_IO_NCFILE_H

#include <netcdf.h>
#include <stdbool.h>
#include <sys/types.h>

#include "support/disk.h"

/* netCDF and HDF5 are not thread-safe, so every call to them holds this recursive lock. */
void netcdf_lock(void);
void netcdf_unlock(void);

/* The path by which netCDF and HDF5 are given an open file. They never see a user's own path, which
 * they might rewrite, or fetch as a URL. The result lasts while the caller holds the lock. */
const char *descriptor_path(int descriptor);

/* ---- A new file ---- */

/* It starts as {.path = path}. A caller that meets a failure of its own sets `failed`. */
typedef struct ncfile {
    const char *path; /* as the user gave it */
    bool trial;       /* only the definitions are tried, and nothing reaches the disk */
    bool failed;
    arena_t arena; /* lasts until ncfile_finish, and callers may use it too */
    int netcdf;
    int descriptor; /* of the new file on the disk, after ncfile_close */

    bool locked;
    int classic;       /* the descriptor of a classic file's image, or -1 */
    off_t value_bytes; /* of the variables of a fixed size */
    LIST(struct place) places;
    replacement_t replacement;
} ncfile_t;

enum {
    NCFILE_CLASSIC = 1 /* the classic format with 64-bit offsets, instead of netCDF-4 */
};

/* Takes the netCDF lock. If the path is a symbolic link, the new file will replace its target. */
void ncfile_create(ncfile_t *file, int flags);

/* Ends netCDF's work on the file, releases the lock, and copies the image to `descriptor`. */
bool ncfile_close(ncfile_t *file);

/* Closes the file and puts it in its place; or removes it, if anything has failed. This may also be
 * called on a rank that did not create the file. */
bool ncfile_finish(ncfile_t *file);

/* Takes the place of ncfile_finish, and gives a classic file's bytes instead of writing them; or
 * NULL. */
char *ncfile_take_bytes(ncfile_t *file, arena_t *arena, off_t *size);

/* These note the result of a netCDF call or of a system call, and return whether all is well. */
bool ncfile_check(ncfile_t *file, int status);
bool ncfile_check_errno(ncfile_t *file, bool succeeded);

/* These return netCDF's ids. A dimension that exists already must have the same length. */
int ncfile_dimension(ncfile_t *file, const char *name, size_t length);
int ncfile_variable(ncfile_t *file, const char *name, nc_type type, int rank,
                    const int *dimensions);

/* These add an attribute to a variable, or to NC_GLOBAL. */
void ncfile_text(ncfile_t *file, int variable, const char *attribute, const char *text);
void ncfile_number(ncfile_t *file, int variable, const char *attribute, nc_type type, double value);

/* Marks a variable that is not a field. CDO would otherwise take it for a field on a grid of its
 * own, and many of its operators refuse a file with two grids. */
void ncfile_hide_from_cdo(ncfile_t *file, int variable);

/* Writes values of the variable's own type: all of them if `start` and `count` are NULL. */
void ncfile_put(ncfile_t *file, int variable, const size_t *start, const size_t *count,
                const void *values);

/* Leaves the values of a variable of a fixed size out of the image. After ncfile_close, the second
 * tells where in the file they go, slowest dimension first, for the variables in this order. */
void ncfile_make_place(ncfile_t *file, const char *name);
off_t ncfile_place(const ncfile_t *file, int number);

#endif
