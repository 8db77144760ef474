/* A netCDF file of time series, in CF's orthogonal representation of the feature type timeSeries.
 *
 * It has the classic format, in which rows follow the header and only a count in the header says
 * how many there are. netCDF writes that count after the rows, and takes no file lock. So a kill or
 * a reader never meets a partial row, which the index of a netCDF-4 file could not promise.
 *
 * netCDF cannot remove rows. A restart that must drop some copies the others to a new file. */
#include <errno.h>
#include <math.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/io/ncvar.h"
#include "runtime/io/series_file.h"

enum { STAMPS = 2 }; /* a row starts with its step and its time */

/* ---- The header ---- */

static void describe_column(ncfile_t *file, int variable, const char *name)
{
    static const struct {
        const char *short_name, *name, *units;
    } places[] = {{"lon", "longitude", "degrees_east"}, {"lat", "latitude", "degrees_north"}};
    for (int n = 0; n < COUNT_OF(places); n++) {
        if (!strcasecmp(name, places[n].short_name) || !strcasecmp(name, places[n].name)) {
            ncfile_text(file, variable, "standard_name", places[n].name);
            ncfile_text(file, variable, "units", places[n].units);
        }
    }
}

/* Defines the names, the indices and the columns of the points, and returns a list of them. */
static const char *define_stations(ncfile_t *file, const point_list_t *list, int axis_count,
                                   int station, size_t name_length)
{
    const int dimensions[] = {station, ncfile_dimension(file, "name_length", name_length)};
    int names = ncfile_variable(file, "station_name", NC_CHAR, 2, dimensions);
    ncfile_text(file, names, "long_name", "station name");
    ncfile_text(file, names, "cf_role", "timeseries_id");
    ncfile_text(file, names, "_Encoding", "utf-8");
    text_t coordinates = {.arena = &file->arena};
    text_add(&coordinates, "station_name");
    for (int axis = 0; axis < axis_count; axis++) {
        const char name[] = {axis_letter(axis), '\0'};
        ncfile_text(file, ncfile_variable(file, name, NC_INT, 1, &station), "long_name",
                    arena_format(&file->arena, "index along %s", name));
        text_add(&coordinates, " %s", name);
    }
    FOR_EACH (column, list->columns) {
        describe_column(file, ncfile_variable(file, *column, NC_DOUBLE, 1, &station), *column);
        text_add(&coordinates, " %s", *column);
    }
    return text_string(&coordinates);
}

/* The variables are numbered in the order of define_stations. */
static void put_stations(ncfile_t *file, const point_list_t *list, int axis_count,
                         size_t name_length)
{
    size_t count = (size_t)list->points.count;
    char *names = ARENA_NEW(&file->arena, char, count *name_length);
    double *numbers = ARENA_NEW(&file->arena, double, count);
    for (size_t n = 0; n < count; n++)
        memcpy(names + n * name_length, list->points.items[n].name,
               strlen(list->points.items[n].name));
    ncfile_put(file, 0, NULL, NULL, names);
    for (int number = 0; number < axis_count + list->columns.count && !file->failed; number++) {
        for (size_t n = 0; n < count; n++)
            numbers[n] = number < axis_count ? list->points.items[n].index[number]
                                             : list->points.items[n].values[number - axis_count];
        ncfile_check(file, nc_put_var_double(file->netcdf, 1 + number, numbers));
    }
}

/* Defines the variables in the order that they have in a row, and returns the first. */
static int define_rows(ncfile_t *file, const program_t *program, const point_list_t *list,
                       const int dimensions[2], const char *coordinates)
{
    int step = ncfile_variable(file, "step", NC_DOUBLE, 1, dimensions);
    ncfile_text(file, step, "long_name", "step number");
    ncfile_hide_from_cdo(file, step);
    int time = ncfile_variable(file, "time", NC_DOUBLE, 1, dimensions);
    ncfile_text(file, time, "standard_name", "time");
    ncfile_text(file, time, "axis", "T");
    ncfile_text(file, time, "units", "1");
    /* `describe time` may be about a scalar, whose values are not the times of these rows. */
    if (ncvar_time_scalar(program) < 0)
        ncvar_describe(file, time, program, "time");
    FOR_EACH (series, list->series) {
        int variable = ncfile_variable(file, *series, NC_DOUBLE, 2, dimensions);
        ncvar_describe(file, variable, program, *series);
        ncfile_text(file, variable, "coordinates", coordinates);
        ncfile_number(file, variable, "_FillValue", NC_DOUBLE, NAN);
    }
    return step;
}

static void write_header(ncfile_t *file, series_file_t *series, const program_t *program)
{
    const point_list_t *list = series->list;
    int axis_count = axes_have(program->domain.axes, AXIS_K) ? 3 : 2;
    size_t name_length = 0;
    FOR_EACH (point, list->points)
        if (strlen(point->name) > name_length)
            name_length = strlen(point->name);
    ncfile_text(file, NC_GLOBAL, "Conventions", "CF-1.8");
    ncfile_text(file, NC_GLOBAL, "featureType", "timeSeries");
    ncfile_text(file, NC_GLOBAL, "title",
                arena_format(&file->arena, "time series at %s", list->name));
    int time = ncfile_dimension(file, "time", NC_UNLIMITED);
    int station = ncfile_dimension(file, "station", (size_t)list->points.count);
    const char *coordinates = define_stations(file, list, axis_count, station, name_length);
    series->step_variable = define_rows(file, program, list, (int[]){time, station}, coordinates);
    ncfile_check(file, nc_enddef(file->netcdf));
    put_stations(file, list, axis_count, name_length);
    if (ncfile_check(file, nc_sync(file->netcdf)))
        series->header_bytes = lseek(file->descriptor, 0, SEEK_END);
    series->row_bytes =
        (off_t)sizeof(double) * (STAMPS + (off_t)list->series.count * list->points.count);
}

/* ---- Rows ---- */

/* netCDF buffers two adjacent blocks of a file. If they are this small, the write that carries the
 * count of rows either carries no row, or lies in one page, where a kill cannot divide it. */
static int open_netcdf(series_file_t *series, int mode)
{
    enum { HALF_PAGE = 2048 };
    size_t block_bytes =
        HALF_PAGE * (size_t)max_int(1, (int)(series->header_bytes / 2 / HALF_PAGE));
    int netcdf = -1;
    int status = nc__open(descriptor_path(fileno(series->stream)), mode, &block_bytes, &netcdf);
    series->netcdf = status == NC_NOERR ? netcdf : -1;
    return status == NC_NOERR && mode == NC_WRITE ? nc_set_fill(netcdf, NC_NOFILL, NULL) : status;
}

void series_netcdf_close(series_file_t *series)
{
    if (series->netcdf < 0)
        return;
    netcdf_lock();
    nc_close(series->netcdf);
    netcdf_unlock();
    series->netcdf = -1;
}

static off_t end_of_rows(const series_file_t *series, size_t rows)
{
    return series->header_bytes + (off_t)rows * series->row_bytes;
}

static int put_row(series_file_t *series, int64_t step, const double *samples)
{
    const size_t points = (size_t)series->list->points.count;
    const size_t start[] = {series->row_count++, 0}, count[] = {1, points};
    const double stamps[STAMPS] = {(double)step, (double)step * series->time_per_step};
    int status = NC_NOERR;
    for (int n = 0; n < STAMPS + series->list->series.count && !status; n++)
        status = nc_put_vara_double(series->netcdf, series->step_variable + n, start, count,
                                    n < STAMPS ? &stamps[n] : samples + (n - STAMPS) * points);
    return status;
}

/* Space is reserved first, as netCDF would also count a row that it had failed to write. */
bool series_netcdf_add(series_file_t *series, const sample_half_t *half)
{
    size_t rows = series->row_count + (size_t)half->row_count;
    if (rows > INT32_MAX)
        return fail("cannot write '%s': a netCDF file holds at most %d samples of a series",
                    series->path, INT32_MAX);
    if (!reserve_space(fileno(series->stream), end_of_rows(series, series->row_count),
                       end_of_rows(series, rows)))
        return fail_to_write(series->path, strerror(errno));
    size_t row_samples = (size_t)series->list->series.count * (size_t)series->list->points.count;
    int status = NC_NOERR;
    netcdf_lock();
    for (int row = 0; row < half->row_count && !status; row++)
        status = put_row(series, half->steps[row], half->samples + row * row_samples);
    status = status ? status : nc_sync(series->netcdf);
    netcdf_unlock();
    return !status || fail_to_write(series->path, nc_strerror(status));
}

/* ---- Starting and continuing ---- */

/* Counts the whole rows up to a step. After a power cut, those after them may be zeros. */
static size_t count_rows(const series_file_t *series, off_t length, int64_t step)
{
    size_t rows = 0;
    for (double last = -1, found = 0; end_of_rows(series, rows + 1) <= length; last = found, rows++)
        if (nc_get_var1_double(series->netcdf, series->step_variable, &rows, &found) != NC_NOERR ||
            !(found > last && found <= (double)step))
            break;
    return rows;
}

static void copy_rows(ncfile_t *file, const series_file_t *series)
{
    const size_t count[] = {1, (size_t)series->list->points.count};
    double *values = ARENA_NEW(&file->arena, double, count[1]);
    ncfile_reserve(file, (off_t)series->row_count * series->row_bytes);
    for (size_t row = 0; row < series->row_count && !file->failed; row++) {
        const size_t start[] = {row, 0};
        for (int n = 0; n < STAMPS + series->list->series.count; n++) {
            int variable = series->step_variable + n;
            ncfile_check(file, nc_get_vara_double(series->netcdf, variable, start, count, values));
            ncfile_put(file, variable, start, count, values);
        }
    }
}

/* The first release padded a header of more than a page with zeros, and put the rows after those,
 * where netCDF does not look for them. Returns false unless this is such a file. Its rows are
 * copied from a private mapping in which the header has been moved up to them. */
static bool copy_displaced_rows(ncfile_t *file, series_file_t *series, off_t length, size_t counted,
                                int64_t step)
{
    enum { PAGE = 4096 };
    off_t gap = length - end_of_rows(series, counted);
    bool in_order = count_rows(series, length, INT64_MAX) == counted;
    if (series->header_bytes <= PAGE || gap <= 0 || (in_order && counted != 1))
        return false;
    char *old =
        mmap(NULL, (size_t)length, PROT_READ | PROT_WRITE, MAP_PRIVATE, fileno(series->stream), 0);
    if (!ncfile_check_errno(file, old != MAP_FAILED))
        return true;
    bool padded =
        gap <= PAGE && !memcmp(old + series->header_bytes, (const char[PAGE]){0}, (size_t)gap);
    if (padded) {
        memmove(old + gap, old, (size_t)series->header_bytes);
        series_netcdf_close(series);
        ncfile_check(file, nc_open_mem("series", NC_NOWRITE, (size_t)(length - gap), old + gap,
                                       &series->netcdf));
        in_order = count_rows(series, length, INT64_MAX) == counted;
        series->row_count = count_rows(series, length, step);
        copy_rows(file, series);
        series_netcdf_close(series);
    }
    munmap(old, (size_t)length);
    if (!in_order)
        file->failed =
            !fail("cannot continue '%s': its rows are damaged. Name another file", series->path);
    return padded || !in_order;
}

/* Finds the rows that the old file is to keep. Returns true if it holds nothing else, and so can be
 * continued as it is; or else copies them to the new file. */
static bool keep_rows(ncfile_t *file, series_file_t *series, off_t length, int64_t step)
{
    off_t size = series->header_bytes;
    char *header = ARENA_NEW(&file->arena, char, size);
    file->failed =
        !ncfile_check_errno(file, pread(file->descriptor, header, (size_t)size, 0) == size) ||
        !series_file_check_header(series, header, size, length);
    if (file->failed || length < size || !ncfile_check(file, open_netcdf(series, NC_NOWRITE)))
        return false;
    size_t counted = 0;
    nc_inq_dimlen(series->netcdf, 0, &counted); /* time is the first dimension */
    if (copy_displaced_rows(file, series, length, counted, step)) {
        series_netcdf_close(series);
        return false;
    }
    series->row_count = count_rows(series, length, step);
    bool as_it_is = series->row_count == counted && length == end_of_rows(series, counted);
    if (!as_it_is)
        copy_rows(file, series);
    series_netcdf_close(series);
    return as_it_is;
}

bool series_netcdf_start(series_file_t *series, const program_t *program, off_t length,
                         int64_t step)
{
    ncfile_t file = {.path = series->path};
    ncfile_create(&file, NCFILE_CLASSIC | NCFILE_TIDY);
    write_header(&file, series, program);
    series->row_count = 0;
    bool as_it_is = !file.failed && keep_rows(&file, series, length, step);
    file.failed = file.failed || as_it_is; /* which discards the new file */
    if (!ncfile_finish(&file) && !as_it_is)
        return false;
    series->stream = freopen(series->path, "r+e", series->stream);
    if (!series->stream)
        return fail_to_write(series->path, strerror(errno));
    netcdf_lock();
    int status = open_netcdf(series, NC_WRITE);
    netcdf_unlock();
    return !status || fail_to_write(series->path, nc_strerror(status));
}
