/* A netCDF file of time series, in CF's orthogonal representation of the feature type timeSeries.
 *
 * It has the classic format, in which rows follow the header and only a count in the header says
 * how many there are. netCDF makes the header. The rows, which are big-endian doubles, are written
 * here, and the count after them. So a kill or a reader never meets a partial row. */
#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/io/files.h"
#include "runtime/io/series/file.h"
#include "runtime/io/series/places.h"
#include "runtime/io/time_axis.h"

enum { STAMPS = 2 };                    /* a row starts with its step and its time */
enum { COUNT_AT = 4, COUNT_BYTES = 4 }; /* in the header */

/* ---- The header ---- */

/* The first release wrote no model signature. A file may lack places that a later job has. */
typedef enum { HEADER_FIRST_RELEASE, HEADER_WITHOUT_PLACES, HEADER_WHOLE } header_form_t;

/* Defines the variables in the order that they have in a row. */
static void define_rows(ncfile_t *file, const series_file_t *series, const int dimensions[2],
                        const char *coordinates)
{
    const program_t *program = series->program;
    int step = ncfile_variable(file, "step", NC_DOUBLE, 1, dimensions);
    ncfile_text(file, step, "long_name", "step number");
    ncfile_hide_from_cdo(file, step);
    int time = ncfile_variable(file, "time", NC_DOUBLE, 1, dimensions);
    ncfile_text(file, time, "standard_name", "time");
    ncfile_text(file, time, "axis", "T");
    ncfile_text(file, time, "units", "1");
    if (!series->timed_by_step)
        ncvar_describe(file, time, program, "time");
    FOR_EACH (name, series->list->series) {
        int variable = ncfile_variable(file, *name, NC_DOUBLE, 2, dimensions);
        ncvar_describe(file, variable, program, *name);
        ncfile_text(file, variable, "coordinates", coordinates);
        ncfile_number(file, variable, "_FillValue", NC_DOUBLE, NAN);
    }
}

static void define_file(ncfile_t *file, const series_file_t *series, header_form_t form)
{
    const program_t *program = series->program;
    const point_list_t *list = series->list;
    ncfile_text(file, NC_GLOBAL, "Conventions", "CF-1.8");
    ncfile_text(file, NC_GLOBAL, "featureType", "timeSeries");
    ncfile_text(file, NC_GLOBAL, "title",
                arena_format(&file->arena, "time series at %s", list->name));
    if (form != HEADER_FIRST_RELEASE)
        ncfile_text(file, NC_GLOBAL, "model", ncvar_signature(&file->arena, program));
    int time = ncfile_dimension(file, "time", NC_UNLIMITED);
    stations_t stations = stations_define(file, &program->domain, list);
    if (form == HEADER_WHOLE)
        stations_add_places(&stations, series->inputs);
    define_rows(file, series, (int[]){time, stations.dimension},
                text_string(&stations.coordinates));
    ncfile_check(file, nc_enddef(file->netcdf));
    stations_put(&stations);
}

static bool make_header(series_file_t *series, header_form_t form)
{
    ncfile_t file = {.path = series->path};
    ncfile_create(&file, NCFILE_CLASSIC);
    define_file(&file, series, form);
    return (series->header = ncfile_take_bytes(&file, &series->arena, &series->header_bytes));
}

/* ---- Rows ---- */

static off_t row_samples(const series_file_t *file)
{
    return (off_t)file->list->series.count * file->list->points.count;
}

static off_t row_bytes(const series_file_t *file)
{
    return (off_t)sizeof(double) * (STAMPS + row_samples(file));
}

/* Turns the machine's order of bytes into the file's, or back. */
static void swap_bytes(double *values, off_t count)
{
    for (double *value = values; value < values + count; value++) {
        uint64_t bits;
        memcpy(&bits, value, sizeof(bits));
        bits = htobe64(bits);
        memcpy(value, &bits, sizeof(bits));
    }
}

static bool write_rows(series_file_t *file, const sample_half_t *half, const double *times)
{
    off_t samples = row_samples(file), size = half->row_count * row_bytes(file);
    if ((file->end + size - file->begin) / row_bytes(file) > INT32_MAX)
        return fail("cannot write '%s': a netCDF file holds at most %d samples of a series",
                    file->path, INT32_MAX);
    double *rows = malloc((size_t)size);
    for (int n = 0; n < half->row_count && rows; n++) {
        double *row = rows + n * (STAMPS + samples);
        row[0] = (double)half->steps[n];
        row[1] = series_file_time(file, half->steps[n], times[n]);
        memcpy(row + STAMPS, half->samples + n * samples, sizeof(double) * (size_t)samples);
        swap_bytes(row, STAMPS + samples);
    }
    bool written = check_written(
        file->path, rows && disk_write(file->descriptor, rows, (size_t)size, file->end));
    free(rows);
    file->end += size;
    return written;
}

static bool count_rows(const series_file_t *file, int descriptor, off_t bytes)
{
    uint32_t count = htobe32((uint32_t)(bytes / row_bytes(file)));
    return disk_write(descriptor, &count, COUNT_BYTES, COUNT_AT);
}

/* ---- Continuing ---- */

/* Reads some of a row's numbers. */
static bool read_numbers(const series_file_t *file, off_t row, off_t first, off_t count,
                         double *values)
{
    off_t start = file->begin + row * row_bytes(file) + first * (off_t)sizeof(double);
    bool read = disk_read(file->descriptor, values, (size_t)count * sizeof(double), start);
    swap_bytes(values, count);
    return read;
}

static bool steps_rise(const series_file_t *file, off_t rows)
{
    double last = -1, step = 0;
    for (off_t row = 0; row < rows; row++) {
        if (!read_numbers(file, row, 0, 1, &step) || !(step > last))
            return false;
        last = step;
    }
    return true;
}

/* The first release padded a header of more than a page with zeros, and put the rows after those,
 * where netCDF does not look for them. */
static bool find_displaced_rows(series_file_t *file, off_t length, off_t rows)
{
    enum { PAGE = 4096 };
    off_t gap = length - file->begin - rows * row_bytes(file);
    if (file->begin <= PAGE || gap <= 0 || (rows != 1 && steps_rise(file, rows)))
        return true;
    char padding[PAGE];
    if (gap <= PAGE && disk_read(file->descriptor, padding, (size_t)gap, file->begin) &&
        !memcmp(padding, (const char[PAGE]){0}, (size_t)gap)) {
        file->begin += gap;
        file->outdated = true;
    }
    return steps_rise(file, rows) || fail_to_continue(file->path, "its rows are damaged");
}

/* The steps rise, so it bisects. After a power cut, the rows after the checkpoint may be zeros. */
static bool keep_rows(series_file_t *file, off_t rows, int64_t step)
{
    off_t kept = 0;
    for (off_t high = rows; kept < high;) {
        off_t middle = kept + (high - kept) / 2;
        double stamps[STAMPS];
        if (!check_written(file->path, read_numbers(file, middle, 0, STAMPS, stamps)))
            return false;
        if (stamps[0] <= (double)step && stamps[0] >= (double)middle) {
            kept = middle + 1;
            file->last.step = (int64_t)stamps[0];
            file->last.time = stamps[1];
        } else {
            high = middle;
        }
    }
    file->end = file->begin + kept * row_bytes(file);
    return !kept || check_written(file->path, read_numbers(file, kept - 1, STAMPS,
                                                           row_samples(file), file->last.samples));
}

/* Whether the file starts with the header, or with as much of it as a killed run wrote. */
static bool has_header(series_file_t *file, off_t length, off_t *rows)
{
    char *head = series_file_head(file, length, file->header_bytes);
    if (!head)
        return false;
    uint32_t count;
    memcpy(&count, head + COUNT_AT, COUNT_BYTES);
    memset(head + COUNT_AT, 0, COUNT_BYTES);
    *rows = be32toh(count);
    return memcmp(head, file->header, (size_t)MIN(length, file->header_bytes)) == 0;
}

static bool explain_header(const series_file_t *file)
{
    input_file_t old;
    if (!files_open(&old, file->path) || !files_parse(&old) ||
        time_check_units(file->program, file->path, old.netcdf))
        series_file_refuse(file);
    files_close(&old);
    return false;
}

static bool inspect(series_file_t *file, off_t length, int64_t step, double time)
{
    (void)time;
    off_t rows = 0;
    if (!make_header(file, HEADER_WHOLE))
        return false;
    bool is_old = length && !has_header(file, length, &rows) &&
                  !(make_header(file, HEADER_WITHOUT_PLACES) && has_header(file, length, &rows));
    file->timed_by_step = is_old && ncvar_time_scalar(file->program) >= 0;
    if (is_old && !(make_header(file, HEADER_FIRST_RELEASE) && has_header(file, length, &rows)))
        return explain_header(file);
    if (length >= file->header_bytes) {
        file->begin = file->header_bytes;
        if ((is_old && !find_displaced_rows(file, length, rows)) ||
            !keep_rows(file, MIN(rows, (length - file->begin) / row_bytes(file)), step))
            return false;
    }
    /* An old file gets today's header, unless its times have another meaning. */
    file->timed_by_step = file->timed_by_step && file->last.step >= 0;
    if (!is_old || file->timed_by_step)
        return true;
    file->outdated = true;
    return make_header(file, HEADER_WHOLE);
}

const series_format_t SERIES_NETCDF = {
    .inspect = inspect, .write_rows = write_rows, .count_rows = count_rows};
