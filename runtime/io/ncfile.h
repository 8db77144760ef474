/* Creating a netCDF file safely, and defining its contents. Every netCDF file that Sundog writes
 * starts here: those of --write, checkpoints, output streams and time series.
 *
 * The file is written under a temporary name, and is renamed once it is complete and on the disk
 * (atomic replacement). So a kill or a failure leaves any earlier file at that path as it was.
 *
 * Errors are sticky: the first is kept as the thread's failure, and later calls do nothing. A
 * caller can therefore define a whole file, and look only at the result of ncfile_finish. */
#ifndef SUNDOG_RUNTIME_IO_NCFILE_H
#define SUNDOG_RUNTIME_IO_NCFILE_H

#include <netcdf.h>
#include <stdbool.h>
#include <sys/types.h>

#include "support/arena.h"

/* netCDF and HDF5 are not thread-safe, so every call to them holds this recursive lock. The writer
 * thread may wait for those of other ranks while it holds the lock. So another thread may hold it
 * while it waits for other ranks only if the writer threads are idle. */
void netcdf_lock(void);
void netcdf_unlock(void);

/* The path by which netCDF and HDF5 are given an open file. They never see a user's own path, which
 * they might rewrite, or fetch as a URL. The result lasts while the caller holds the lock. */
const char *descriptor_path(int descriptor);

/* Allocates disk space for the bytes from `begin` to `end`, without changing the file's length.
 * HDF5 does not say why a write failed, and a file that it could not close crashes the process at
 * exit, so a full disk must be found before it writes. Sets errno if it fails. */
bool reserve_space(int descriptor, off_t begin, off_t end);

/* Frees the space that was reserved past the end of a file. */
void release_space(int descriptor);

/* Fails with "cannot write 'path': reason". */
bool fail_to_write(const char *path, const char *reason);

/* ---- A new file ---- */

/* It starts as {.path = path}. A caller that meets a failure of its own sets `failed`. */
typedef struct ncfile {
    const char *path; /* as the user gave it */
    bool failed;
    arena_t arena; /* lasts until ncfile_finish, and callers may use it too */
    int netcdf, descriptor;

    bool locked;
    const char *folder, *final_path, *temporary_path; /* the first ends with a slash */
    off_t needed, reserved;                           /* bytes of disk space */
} ncfile_t;

enum {
    NCFILE_CLASSIC = 1,  /* the classic format with 64-bit offsets, instead of netCDF-4 */
    NCFILE_PARALLEL = 2, /* if possible, such that it can later be opened through MPI-IO */
    NCFILE_TIDY = 4      /* removes the temporary files that killed runs left for this path */
};

/* Takes the netCDF lock. If the path is a symbolic link, the new file will replace its target. */
void ncfile_create(ncfile_t *file, int flags);

/* Ends netCDF's work on the file and releases the lock, but leaves `descriptor` open. */
bool ncfile_close(ncfile_t *file);

/* Closes the file and puts it in its place; or removes it, if anything has failed. This may also be
 * called on a rank that did not create the file. */
bool ncfile_finish(ncfile_t *file);

/* These note the result of a netCDF call or of a system call, and return whether all is well. */
bool ncfile_check(ncfile_t *file, int status);
bool ncfile_check_errno(ncfile_t *file, bool succeeded);

/* Reserves space for records. Attributes and variables of a fixed size reserve their own. */
bool ncfile_reserve(ncfile_t *file, off_t bytes);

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

#endif
