/* A file of time series, in netCDF or CSV: a header, and then rows that are only ever appended.
 *
 * So a kill leaves the earlier rows whole, and a restart goes on by cutting off the later ones. */
#ifndef SUNDOG_RUNTIME_IO_SERIES_FILE_H
#define SUNDOG_RUNTIME_IO_SERIES_FILE_H

#include <stdio.h>

#include "stencils/program.h"

typedef struct series_file {
    const point_list_t *list;
    const char *path;
    bool opened; /* on all ranks; the rest is rank 0's */

    FILE *stream;
    bool is_csv;
    double time_per_step;
    int64_t row_count; /* of a netCDF file */
} series_file_t;

/* Fails if the file is one that the program's points came from. */
bool series_file_may_be(const program_t *program, const char *path);

/* Keeps the rows up to `step`, if that is not -1. Any other file is then refused, and untouched. */
bool series_file_open(series_file_t *file, const program_t *program, int64_t step);

bool series_file_add(series_file_t *file, const sample_half_t *half);
bool series_file_sync(series_file_t *file);
void series_file_close(series_file_t *file);

/* ---- series_netcdf.c ---- */

/* A file without rows, in netCDF's format with 64-bit offsets; the caller frees it. A row of that
 * is big-endian doubles: the step, the time, and the samples. NULL after a failure. */
char *series_netcdf_header(const program_t *program, const point_list_t *list, size_t *size);

#endif
