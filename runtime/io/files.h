/* Fields from and to netCDF files. Every rank calls these functions, and they return whether
 * this rank's part succeeded; the caller makes the ranks agree. */
#ifndef SUNDOG_RUNTIME_IO_FILES_H
#define SUNDOG_RUNTIME_IO_FILES_H

#include <mpi.h>
#include <stdio.h>

#include "runtime/engine.h"
#include "runtime/io/variables.h"

/* netCDF and HDF5 take one thread at a time, so all their calls stand between these two, which
 * nest. The writing thread may wait for other ranks' while it has the lock. So another thread may
 * do that only while the writing threads are idle. */
void files_lock(void);
void files_unlock(void);

/* ---- Reading ---- */

typedef struct input_file {
    const char *path;
    FILE *stream;
    off_t length;
    int netcdf; /* -1 until it has been parsed; from then on it holds the lock */
    bool exact; /* values are taken as they are stored: none is packed or stands for a gap */
} input_file_t;

/* Close the file even if this fails. */
bool files_open(input_file_t *file, const char *path);
bool files_parse(input_file_t *file);
void files_close(input_file_t *file);

/* An attribute that is a text or one string; otherwise "". */
const char *files_text(arena_t *arena, int netcdf, int variable, const char *attribute);

bool files_dimension_length(const char *path, const char *dimension, size_t *length);

/* The caller then tells the engine that the fields have changed. */
struct selection;
bool files_fill(const input_file_t *file, const struct selection *selection, engine_t *engine,
                const stored_t *stored);

/* ---- Writing ---- */

/* What a checkpoint has beyond the fields. Rank 0 calls the functions. */
typedef struct annex {
    int (*add_attributes)(const struct annex *annex, int netcdf); /* gives netCDF's status */
    bool (*seal)(int descriptor); /* once netCDF is done with the file; sets errno */
    off_t bytes;                  /* at most what the two add */
} annex_t;

/* Writes the declared fields as they are after `step` steps, while the writing threads are idle.
 * With an annex, which may be NULL, it also removes what earlier writers of this path left behind
 * when they were killed. */
bool files_write(engine_t *engine, const program_t *program, MPI_Comm ranks, int64_t step,
                 const char *path, const annex_t *annex);

#endif
