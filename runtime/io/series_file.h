/* A file of time series, in CSV or netCDF: a header, and then rows that are only ever appended.
 *
 * So it can be read during the run, a kill leaves the earlier rows whole, and a restart continues
 * it after dropping the rows that are later than the checkpoint. */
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

    /* Of a netCDF file. */
    int netcdf;        /* or -1 */
    int step_variable; /* the time and each series follow it */
    off_t header_bytes, row_bytes;
    size_t row_count;
} series_file_t;

/* Fails if the path is that of a file that the program's points came from. */
bool series_file_check_path(const program_t *program, const char *path);

/* Keeps the rows up to `step`, or starts anew if that is -1. A file that is to be continued but
 * holds anything else is refused, and left as it is. */
bool series_file_open(series_file_t *file, const program_t *program, int64_t step);

bool series_file_add(series_file_t *file, const sample_half_t *half);
bool series_file_sync(series_file_t *file);
void series_file_close(series_file_t *file);

/* ---- Between series_file.c and series_netcdf.c ----
 *
 * `length` is the number of bytes of the file that may be continued: 0 for a new start. */

/* Fails unless the file starts with the header, or with as much of it as a killed run wrote. */
bool series_file_check_header(const series_file_t *file, const char *header, off_t size,
                              off_t length);

bool series_netcdf_start(series_file_t *series, const program_t *program, off_t length,
                         int64_t step);
bool series_netcdf_add(series_file_t *series, const sample_half_t *half);
void series_netcdf_close(series_file_t *series);

#endif
