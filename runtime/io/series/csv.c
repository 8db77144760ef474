/* A CSV file of time series, in which a row is a line for each point. */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "runtime/io/input/inputs.h"
#include "runtime/io/series/file.h"
#include "runtime/io/time_axis.h"

/* A host model may have chosen a locale with a decimal comma. This returns that, for `leave`. */
static locale_t enter_plain_locale(void)
{
    return uselocale(newlocale(LC_NUMERIC_MASK, "C", (locale_t)0));
}

static void leave_plain_locale(locale_t host)
{
    freelocale(uselocale(host));
}

/* The points' names as cells of a line. */
static const char **quote_names(arena_t *arena, const point_list_t *list)
{
    const char **cells = ARENA_NEW(arena, const char *, list->points.count);
    for (int n = 0; n < list->points.count; n++) {
        const char *name = cells[n] = list->points.items[n].name;
        if (!strpbrk(name, ",\""))
            continue;
        text_t cell = {.arena = arena};
        for (const char *c = name; *c; c++)
            text_add(&cell, *c == '"' ? "\"%c" : "%c", *c);
        cells[n] = arena_format(arena, "\"%s\"", text_string(&cell));
    }
    return cells;
}

/* ---- Writing ---- */

static void print_row(FILE *stream, const series_file_t *file, const char **names,
                      const sample_half_t *half, int row, double time)
{
    const point_list_t *list = file->list;
    for (int point = 0; point < list->points.count; point++) {
        fprintf(stream, "%" PRId64 ",%.15g,%s", half->steps[row],
                series_file_time(file, half->steps[row], time), names[point]);
        for (int place = row * list->series.count; place < (row + 1) * list->series.count; place++)
            fprintf(stream, half->taken[place] ? ",%.17g" : ",",
                    half->samples[place * list->points.count + point]);
        fputc('\n', stream);
    }
}

/* The text is gathered in memory, so that every write ends with a whole row. */
static bool write_rows(series_file_t *file, const sample_half_t *half, const double *times)
{
    enum { PIECE_BYTES = 1 << 20 };
    arena_t arena = {0};
    const char **names = quote_names(&arena, file->list);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    bool well = stream;
    locale_t host = enter_plain_locale();
    for (int row = 0; row < half->row_count && well; row++) {
        print_row(stream, file, names, half, row, times[row]);
        if (ftello(stream) < PIECE_BYTES && row + 1 < half->row_count)
            continue;
        well = !fflush(stream) && !ferror(stream) &&
               disk_append_whole(file->descriptor, text, size, file->end) &&
               !fseeko(stream, 0, SEEK_SET);
        file->end += (off_t)size;
    }
    check_written(file->path, well);
    leave_plain_locale(host);
    if (stream)
        fclose(stream);
    free(text);
    arena_free(&arena);
    return well;
}

/* ---- Continuing ---- */

typedef struct reader {
    series_file_t *file;
    const char **names;
    series_row_t row; /* that is being read */
    int point;
    bool timed_by_step; /* all rows so far */
} reader_t;

/* False unless it is the next point's line, of the row's step. */
static bool read_line(reader_t *reader, char *line)
{
    const point_list_t *list = reader->file->list;
    const char *name = reader->names[reader->point];
    int64_t step = strtoll(line, &line, 10);
    if (*line != ',' || (reader->point ? step != reader->row.step : step <= reader->row.step))
        return false;
    reader->row.step = step;
    reader->row.time = strtod(line + 1, &line);
    if (*line != ',' || strncmp(++line, name, strlen(name)) != 0)
        return false;
    line += strlen(name);
    for (int series = 0; series < list->series.count; series++) {
        if (*line++ != ',')
            return false;
        double value = *line == ',' || *line == '\n' ? NAN : strtod(line, &line);
        reader->row.samples[series * list->points.count + reader->point] = value;
    }
    return *line == '\n';
}

static void keep_row(reader_t *reader, off_t end)
{
    series_file_t *file = reader->file;
    double *spare = file->last.samples,
           by_step = clock_time_of_step(file->inputs->clock, reader->row.step);
    file->last = reader->row;
    file->end = end;
    reader->row.samples = spare;
    reader->point = 0;
    reader->timed_by_step = reader->timed_by_step && times_agree(file->last.time, by_step);
}

/* After a power cut, what follows the checkpoint's rows may be zeros, or part of a line. */
static bool read_rows(reader_t *reader, FILE *stream, int64_t step)
{
    series_file_t *file = reader->file;
    char *line = NULL;
    size_t room = 0;
    bool well = true;
    off_t end = file->begin;
    for (ssize_t length, number = 2; well && (length = getline(&line, &room, stream)) > 0;
         number++) {
        if (line[length - 1] != '\n' || strlen(line) < (size_t)length || file->last.step >= step ||
            strtoll(line, NULL, 10) > step)
            break;
        end += length;
        well = read_line(reader, line) ||
               fail_to_continue(file->path, "its line %zd is not of this model's series at '%s'",
                                number, file->list->name);
        if (well && ++reader->point == file->list->points.count)
            keep_row(reader, end);
    }
    free(line);
    return well && check_written(file->path, !ferror(stream));
}

static bool find_rows(series_file_t *file, int64_t step, double time)
{
    const point_list_t *list = file->list;
    reader_t reader = {.file = file,
                       .names = quote_names(&file->arena, list),
                       .row.step = -1,
                       .row.samples =
                           ARENA_NEW(&file->arena, double, list->series.count * list->points.count),
                       .timed_by_step = ncvar_time_scalar(file->program) >= 0};
    file->begin = file->end = file->header_bytes;
    FILE *stream = fopen(file->path, "re");
    locale_t host = enter_plain_locale();
    bool well = check_written(file->path, stream && !fseeko(stream, file->begin, SEEK_SET)) &&
                read_rows(&reader, stream, step);
    leave_plain_locale(host);
    if (stream)
        fclose(stream);
    file->timed_by_step = reader.timed_by_step && file->last.step > 0 &&
                          !times_agree(time, clock_time_of_step(file->inputs->clock, step));
    return well;
}

static bool inspect(series_file_t *file, off_t length, int64_t step, double time)
{
    text_t header = {.arena = &file->arena};
    text_add(&header, "step,time,station");
    FOR_EACH (series, file->list->series)
        text_add(&header, ",%s", *series);
    text_add(&header, "\n");
    file->header = text_string(&header);
    file->header_bytes = (off_t)header.length;
    const char *head = series_file_head(file, length, file->header_bytes);
    if (!head)
        return false;
    if (memcmp(head, file->header, (size_t)MIN(length, file->header_bytes)) != 0)
        return series_file_refuse(file);
    return length < file->header_bytes || find_rows(file, step, time);
}

const series_format_t SERIES_CSV = {.inspect = inspect, .write_rows = write_rows};
