#include "runtime/io/series/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "runtime/io/input/inputs.h"
#include "runtime/io/time_axis.h"
#include "support/disk.h"
#include "support/lock_file.h"

char *series_file_head(series_file_t *file, off_t length, off_t size)
{
    char *head = ARENA_NEW(&file->arena, char, size);
    bool read = disk_read(file->descriptor, head, (size_t)MIN(length, size), 0);
    return check_written(file->path, read) ? head : NULL;
}

bool series_file_refuse(const series_file_t *file)
{
    return fail_to_continue(file->path, "it does not hold this model's series at '%s'",
                            file->list->name);
}

double series_file_time(const series_file_t *file, int64_t step, double time)
{
    return file->timed_by_step ? clock_time_of_step(file->inputs->clock, step) : time;
}

bool series_file_inspect(series_file_t *file, int64_t step, double time)
{
    const char *ending = strrchr(file->path, '.');
    *file = (series_file_t){.program = file->program,
                            .list = file->list,
                            .path = file->path,
                            .inputs = file->inputs,
                            .format = ending && !strcasecmp(ending, ".csv") ? &SERIES_CSV
                                                                            : &SERIES_NETCDF,
                            .last.step = -1};
    file->last.samples =
        ARENA_NEW(&file->arena, double, file->list->series.count * file->list->points.count);
    file->descriptor = step < 0 ? -1 : open(file->path, O_RDWR | O_CLOEXEC);
    if (!check_written(file->path, file->descriptor >= 0 || step < 0 || errno == ENOENT) ||
        !lock_file_mark(file->descriptor, file->path))
        return false;
    off_t length = file->descriptor < 0 ? 0 : lseek(file->descriptor, 0, SEEK_END);
    return file->format->inspect(file, length, step, time);
}

static bool count_rows(const series_file_t *file, int descriptor)
{
    return !file->format->count_rows ||
           file->format->count_rows(file, descriptor, file->end - file->begin);
}

/* Writes a new file, with the header and any rows that are kept. */
static bool replace(series_file_t *file)
{
    replacement_t new;
    bool written =
        replacement_start(&new, file->path) &&
        check_written(file->path,
                      disk_write(new.descriptor, file->header, (size_t)file->header_bytes, 0) &&
                          disk_copy(file->descriptor, file->begin, file->end, new.descriptor,
                                    file->header_bytes) &&
                          (file->end == file->begin || count_rows(file, new.descriptor)));
    if (!replacement_finish(&new, written))
        return false;
    file->end += file->header_bytes - file->begin;
    file->begin = file->header_bytes;
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = open(file->path, O_RDWR | O_CLOEXEC);
    return check_written(file->path, file->descriptor >= 0) &&
           lock_file_mark(file->descriptor, file->path);
}

bool series_file_start(series_file_t *file)
{
    if (!file->begin || file->outdated)
        return replace(file);
    return check_written(file->path, count_rows(file, file->descriptor) &&
                                         disk_resize(file->descriptor, file->end));
}

bool series_file_add(series_file_t *file, const sample_half_t *half, const double *times)
{
    off_t end = file->end;
    if (file->format->write_rows(file, half, times) &&
        check_written(file->path, count_rows(file, file->descriptor)))
        return true;
    disk_resize(file->descriptor, file->end = end);
    return false;
}

bool series_file_sync(series_file_t *file)
{
    return check_written(file->path, fdatasync(file->descriptor) == 0);
}

void series_file_close(series_file_t *file)
{
    if (file->format && file->descriptor >= 0)
        close(file->descriptor);
    arena_free(&file->arena);
    *file = (series_file_t){
        .program = file->program, .list = file->list, .path = file->path, .inputs = file->inputs};
}
