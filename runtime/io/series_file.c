#include "runtime/io/series_file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A netCDF file starts with its signature and its count of rows, of four bytes each. */
enum { ROW_COUNT_AT = 4, AFTER_ROW_COUNT = 8, MOST_ROWS = INT32_MAX };

static bool check(const series_file_t *file, bool succeeded)
{
    return succeeded || fail("cannot write '%s': %s", file->path, strerror(errno));
}

static double time_of(const series_file_t *file, int64_t step)
{
    return (double)step * file->time_per_step;
}

/* ---- netCDF ---- */

static void put_double(FILE *stream, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    bits = htobe64(bits);
    fwrite_unlocked(&bits, sizeof(bits), 1, stream);
}

static double get_double(FILE *stream, off_t place)
{
    uint64_t bits;
    double value;
    if (pread(fileno(stream), &bits, sizeof(bits), place) != sizeof(bits))
        return NAN;
    bits = be64toh(bits);
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static bool put_row_count(const series_file_t *file)
{
    uint32_t count = htobe32((uint32_t)file->row_count);
    return pwrite(fileno(file->stream), &count, sizeof(count), ROW_COUNT_AT) == sizeof(count);
}

/* The count comes last, so a reader never meets a row that is not whole. */
static bool add_netcdf_rows(series_file_t *file, const sample_half_t *half)
{
    if (half->row_count > MOST_ROWS - file->row_count)
        return fail("cannot write '%s': a netCDF file holds at most %d samples of a series",
                    file->path, MOST_ROWS);
    const double *sample = half->samples;
    for (int row = 0; row < half->row_count; row++) {
        put_double(file->stream, (double)half->steps[row]);
        put_double(file->stream, time_of(file, half->steps[row]));
        for (int n = 0; n < file->list->series.count * file->list->points.count; n++)
            put_double(file->stream, *sample++);
    }
    file->row_count += half->row_count;
    return check(file, fflush(file->stream) == 0 && !ferror(file->stream) && put_row_count(file));
}

/* Where the whole rows up to a step end. After a power cut, those after them may be zeros. */
static off_t find_netcdf_end(series_file_t *file, off_t start, off_t length, int64_t step)
{
    off_t row_bytes =
        (off_t)sizeof(double) * (2 + (off_t)file->list->series.count * file->list->points.count);
    for (double last = -1; start + row_bytes <= length; start += row_bytes, file->row_count++) {
        double found = get_double(file->stream, start);
        if (!(found > last && found <= (double)step))
            break;
        last = found;
    }
    return start;
}

/* ---- CSV ---- */

static char *csv_header(const point_list_t *list, size_t *size)
{
    char *text = NULL;
    FILE *stream = open_memstream(&text, size);
    if (!stream)
        return NULL;
    fputs("step,time,station", stream);
    FOR_EACH (series, list->series)
        fprintf(stream, ",%s", *series);
    fputc('\n', stream);
    fclose(stream);
    return text;
}

static void put_name(FILE *stream, const char *name)
{
    bool quoted = strpbrk(name, ",\"");
    fputs(quoted ? "\"" : "", stream);
    for (const char *c = name; *c; c++) {
        if (*c == '"')
            fputc('"', stream);
        fputc(*c, stream);
    }
    fputs(quoted ? "\"" : "", stream);
}

static bool add_csv_rows(const series_file_t *file, const sample_half_t *half)
{
    const point_list_t *list = file->list;
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0), host = uselocale(plain);
    for (int row = 0; row < half->row_count; row++) {
        for (int point = 0; point < list->points.count; point++) {
            fprintf(file->stream, "%" PRId64 ",%.15g,", half->steps[row],
                    time_of(file, half->steps[row]));
            put_name(file->stream, list->points.items[point].name);
            for (int place = row * list->series.count; place < (row + 1) * list->series.count;
                 place++)
                fprintf(file->stream, half->taken[place] ? ",%.17g" : ",",
                        half->samples[place * list->points.count + point]);
            fputc('\n', file->stream);
        }
    }
    freelocale(uselocale(host));
    return check(file, fflush(file->stream) == 0 && !ferror(file->stream));
}

/* Where the whole lines up to a step end. */
static off_t find_csv_end(const series_file_t *file, off_t start, int64_t step)
{
    char *line = NULL, *end;
    size_t room = 0;
    for (ssize_t length; (length = getline(&line, &room, file->stream)) > 0; start += length)
        if (line[length - 1] != '\n' || strtoll(line, &end, 10) > step || *end != ',')
            break;
    free(line);
    return start;
}

/* ---- Either ---- */

bool series_file_may_be(const program_t *program, const char *path)
{
    struct stat output, input;
    FOR_EACH (list, program->point_lists)
        if ((*list)->path && stat(path, &output) == 0 && stat((*list)->path, &input) == 0 &&
            output.st_dev == input.st_dev && output.st_ino == input.st_ino)
            return fail_call("the output '%s' would replace the list of points '%s'", path,
                             (*list)->name);
    return true;
}

/* Whether the file starts with the header, or with as much of it as a killed run got to write. */
static bool has_header(const series_file_t *file, const char *header, size_t size, off_t length)
{
    for (size_t n = 0; n < size && (off_t)n < length; n++)
        if (fgetc(file->stream) != (unsigned char)header[n] &&
            (file->is_csv || n < ROW_COUNT_AT || n >= AFTER_ROW_COUNT))
            return false;
    return true;
}

static bool start(series_file_t *file, const char *header, size_t size, int64_t step)
{
    struct stat facts;
    if (!check(file, fstat(fileno(file->stream), &facts) == 0))
        return false;
    if (!S_ISREG(facts.st_mode))
        return fail("cannot write '%s': it is not a regular file", file->path);
    off_t length = step < 0 ? 0 : facts.st_size, end = 0;
    if (!has_header(file, header, size, length))
        return fail("cannot continue '%s': it does not hold this program's series at '%s'. Name "
                    "another file, or remove it",
                    file->path, file->list->name);
    if (length >= (off_t)size)
        end = file->is_csv ? find_csv_end(file, (off_t)size, step)
                           : find_netcdf_end(file, (off_t)size, length, step);
    return check(file, (file->is_csv || !end || put_row_count(file)) &&
                           ftruncate(fileno(file->stream), end) == 0 &&
                           fseeko(file->stream, end, SEEK_SET) == 0 &&
                           (end || fwrite(header, size, 1, file->stream) == 1) &&
                           fflush(file->stream) == 0);
}

bool series_file_open(series_file_t *file, const program_t *program, int64_t step)
{
    const char *ending = strrchr(file->path, '.');
    file->is_csv = ending && !strcasecmp(ending, ".csv");
    file->time_per_step = program->time_per_step != 0 ? program->time_per_step : 1;
    file->row_count = 0;
    size_t size = 0;
    char *header = file->is_csv ? csv_header(file->list, &size)
                                : series_netcdf_header(program, file->list, &size);
    if (!header)
        return file->is_csv && check(file, false);
    int descriptor = open(file->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "r+");
    bool started = check(file, file->stream) && start(file, header, size, step);
    free(header);
    if (!started)
        series_file_close(file);
    return started;
}

bool series_file_add(series_file_t *file, const sample_half_t *half)
{
    return file->is_csv ? add_csv_rows(file, half) : add_netcdf_rows(file, half);
}

bool series_file_sync(series_file_t *file)
{
    return check(file, fdatasync(fileno(file->stream)) == 0);
}

void series_file_close(series_file_t *file)
{
    if (file->stream)
        fclose(file->stream);
    file->stream = NULL;
    file->opened = false;
}
