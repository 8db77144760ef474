/* A file of time series, in CSV or netCDF: a header, and then rows that are only ever appended.
 *
 * The header replaces any old file atomically, and rows are written whole. So the file can be read
 * during the run, and a kill leaves the earlier rows as they are. A restart first inspects the
 * file, which changes nothing, and then cuts off the rows that are later than the checkpoint. Only
 * rank 0 calls these functions. */
#ifndef SUNDOG_RUNTIME_IO_SERIES_FILE_H
#define SUNDOG_RUNTIME_IO_SERIES_FILE_H

#include <sys/types.h>

#include "stencils/program.h"

/* The samples of one step: for each series, one at each point, or NaN. */
typedef struct series_row {
    int64_t step;
    double time;
    double *samples;
} series_row_t;

typedef struct series_file {
    const program_t *program;
    const point_list_t *list;
    const char *path;
    const struct inputs *inputs; /* for the places of the points */
    bool opened;                 /* on all ranks */

    arena_t arena;  /* lasts until the file is closed */
    int descriptor; /* or -1 */
    const struct series_format *format;
    const char *header;
    off_t header_bytes;

    /* Of the rows that are kept. */
    off_t begin, end;  /* both 0 if the file starts anew */
    series_row_t last; /* when it was inspected; its step is -1 if there was none */
    bool outdated;     /* they must be copied to a file with today's header */

    /* The first release took no notice of a scalar `time`, and its files go on in that way. */
    bool timed_by_step;
} series_file_t;

/* Finds the rows up to `step`, at which the time is `time`; none if the step is -1. A file that is
 * to be continued but holds anything else is refused. Close it even then. */
bool series_file_inspect(series_file_t *file, int64_t step, double time);

/* Drops all but those rows. */
bool series_file_start(series_file_t *file);

/* `times` has one for each row. After a failure the file has none of these rows. */
bool series_file_add(series_file_t *file, const sample_half_t *half, const double *times);

bool series_file_sync(series_file_t *file);
void series_file_close(series_file_t *file);

/* ---- The formats ---- */

typedef struct series_format {
    /* Makes the header, and looks for rows in the file's first `length` bytes, which may be 0. */
    bool (*inspect)(series_file_t *file, off_t length, int64_t step, double time);

    /* Writes the rows at `end`, and moves that on. */
    bool (*write_rows)(series_file_t *file, const sample_half_t *half, const double *times);

    /* Tells readers of a file with this header how many bytes of rows it has. May be NULL. */
    bool (*count_rows)(const series_file_t *file, int descriptor, off_t bytes);
} series_format_t;

extern const series_format_t SERIES_CSV, SERIES_NETCDF;

/* Reads the start of the file: `size` bytes, or all that it has; or gives NULL. */
char *series_file_head(series_file_t *file, off_t length, off_t size);

/* Fails with the message for a file that holds something else. */
bool series_file_refuse(const series_file_t *file);

/* The time that the file gives a row. */
double series_file_time(const series_file_t *file, int64_t step, double time);

#endif
