#include "profile/paje.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/output.h"
#include "support/error.h"

/* The numbers that StarPU gives to Paje's events. Those below CREATE_CONTAINER define types. */
enum { DEFINE_VALUE = 6, CREATE_CONTAINER = 7, DESTROY_CONTAINER = 8 };

typedef struct line {
    const char *text;
    double time;
} line_t;

/* 0 for a line of the header. */
static long event_of(const char *line)
{
    return *line >= '0' && *line <= '9' ? strtol(line, NULL, 10) : 0;
}

/* Definitions and containers come first, as events may name a container before its time. */
static double time_of(const char *line)
{
    return event_of(line) <= CREATE_CONTAINER ? -INFINITY
                                              : strtod(line + strcspn(line, " \t\n"), NULL);
}

static int compare_lines(const void *first, const void *second)
{
    const line_t *a = first, *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->text > b->text) - (a->text < b->text);
}

/* The reader refuses an empty string, and a name such as "pack u" without quotes where a task's
 * state is defined. And from 11 ranks on, StarPU calls one thread both 01_mpict and 1_mpict. */
static void put_field(const char *field, size_t width, bool defines, FILE *file)
{
    size_t digits = strspn(field, "0123456789");
    if (width == digits + 6 && memcmp(field + digits, "_mpict", 6) == 0)
        for (; digits > 1 && *field == '0'; digits--, width--)
            field++;
    if (width == 2 && memcmp(field, "\"\"", 2) == 0)
        fputc('-', file);
    else if (defines && *field != '"' && memchr(field, ' ', width))
        fprintf(file, "\"%.*s\"", (int)width, field);
    else
        fwrite(field, 1, width, file);
}

/* Containers are never destroyed, as a rank's last messages may seem to arrive after its end. */
static void put_line(const char *line, FILE *file)
{
    long event = event_of(line);
    if (event == DESTROY_CONTAINER)
        return;
    bool defines = event == DEFINE_VALUE && line[1] == '\t';
    for (char separator = '\t'; separator == '\t';) {
        size_t width = strcspn(line, "\t\n");
        separator = line[width];
        put_field(line, width, defines && separator == '\t', file);
        fputc(separator, file);
        line += width + 1;
    }
}

/* StarPU writes one rank after the other, and then the messages. The reader wants order of time. */
static bool write_sorted(const char *merged, size_t size, const char *path)
{
    const char *end = merged + size;
    size_t count = 0;
    for (const char *c = merged; (c = memchr(c, '\n', (size_t)(end - c))); c++)
        count++;
    line_t *lines = calloc(count + 1, sizeof(line_t));
    if (!lines)
        return fail("there is no memory to sort '%s'", path);
    for (size_t n = 0; n < count; n++, merged = strchr(merged, '\n') + 1)
        lines[n] = (line_t){merged, time_of(merged)};
    qsort(lines, count, sizeof(line_t), compare_lines);
    FILE *file = output_open(path);
    for (size_t n = 0; n < count && file; n++)
        put_line(lines[n].text, file);
    free(lines);
    return file && output_close(file, path);
}

bool paje_repair(const char *merged_path, const char *path)
{
    struct stat status = {0};
    int file = open(merged_path, O_RDONLY | O_CLOEXEC);
    char *merged = file < 0 || fstat(file, &status) != 0
                       ? MAP_FAILED
                       : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    bool repaired = merged == MAP_FAILED
                        ? fail("cannot read '%s': %s", merged_path, strerror(errno))
                        : write_sorted(merged, (size_t)status.st_size, path);
    if (merged != MAP_FAILED)
        munmap(merged, (size_t)status.st_size);
    if (file >= 0)
        close(file);
    return repaired;
}
