#include "runtime/io/series_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/ncfile.h"

static bool check(const series_file_t *file, bool succeeded)
{
    return succeeded || fail_to_write(file->path, strerror(errno));
}

/* ---- CSV ---- */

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
    /* A host model may have chosen a locale with a decimal comma. */
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0), host = uselocale(plain);
    for (int row = 0; row < half->row_count; row++) {
        for (int point = 0; point < list->points.count; point++) {
            fprintf(file->stream, "%" PRId64 ",%.15g,", half->steps[row],
                    (double)half->steps[row] * file->time_per_step);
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

static bool start_csv(const series_file_t *file, off_t length, int64_t step)
{
    arena_t arena = {0};
    text_t header = {.arena = &arena};
    text_add(&header, "step,time,station");
    FOR_EACH (series, file->list->series)
        text_add(&header, ",%s", *series);
    text_add(&header, "\n");
    off_t size = (off_t)header.length;
    bool started = series_file_check_header(file, text_string(&header), size, length);
    off_t end = started && length >= size ? find_csv_end(file, size, step) : 0;
    started = started && check(file, ftruncate(fileno(file->stream), end) == 0 &&
                                         fseeko(file->stream, end, SEEK_SET) == 0 &&
                                         (end || fputs(text_string(&header), file->stream) >= 0) &&
                                         fflush(file->stream) == 0);
    arena_free(&arena);
    return started;
}

/* ---- Either format ---- */

bool series_file_check_path(const program_t *program, const char *path)
{
    struct stat output, input;
    FOR_EACH (list, program->point_lists)
        if ((*list)->path && stat(path, &output) == 0 && stat((*list)->path, &input) == 0 &&
            output.st_dev == input.st_dev && output.st_ino == input.st_ino)
            return fail_call("the output '%s' would replace the list of points '%s'", path,
                             (*list)->name);
    return true;
}

bool series_file_check_header(const series_file_t *file, const char *header, off_t size,
                              off_t length)
{
    enum { COUNT_BEGIN = 4, COUNT_END = 8 }; /* netCDF's count of rows, which may differ */
    for (off_t n = 0; n < size && n < length; n++)
        if (fgetc(file->stream) != (unsigned char)header[n] &&
            (file->is_csv || n < COUNT_BEGIN || n >= COUNT_END))
            return fail(
                "cannot continue '%s': it does not hold this program's series at '%s'. Name "
                "another file, or remove it",
                file->path, file->list->name);
    return true;
}

static bool start(series_file_t *file, const program_t *program, int64_t step)
{
    int descriptor = open(file->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "r+");
    struct stat status;
    if (!file->stream || fstat(descriptor, &status) != 0)
        return check(file, false);
    if (!S_ISREG(status.st_mode))
        return fail_to_write(file->path, "it is not a regular file");
    off_t length = step < 0 ? 0 : status.st_size;
    return file->is_csv ? start_csv(file, length, step)
                        : series_netcdf_start(file, program, length, step);
}

bool series_file_open(series_file_t *file, const program_t *program, int64_t step)
{
    const char *ending = strrchr(file->path, '.');
    file->is_csv = ending && !strcasecmp(ending, ".csv");
    file->time_per_step = program->time_per_step != 0 ? program->time_per_step : 1;
    file->netcdf = -1;
    bool started = start(file, program, step);
    if (!started)
        series_file_close(file);
    return started;
}

bool series_file_add(series_file_t *file, const sample_half_t *half)
{
    return file->is_csv ? add_csv_rows(file, half) : series_netcdf_add(file, half);
}

bool series_file_sync(series_file_t *file)
{
    return check(file, fdatasync(fileno(file->stream)) == 0);
}

void series_file_close(series_file_t *file)
{
    if (file->stream) {
        series_netcdf_close(file);
        fclose(file->stream);
    }
    file->stream = NULL;
    file->opened = false;
}
