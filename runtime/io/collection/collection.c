#include "runtime/io/collection/collection.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES = 50000 };

/* ---- The file that is open ---- */

void collection_leave(collection_t *collection)
{
    if (!collection->file.stream)
        return;
    netcdf_lock();
    files_close(&collection->file);
}

/* The selection is made anew, as the file may have been replaced since it was last open. */
bool collection_enter(collection_t *collection, int number)
{
    input_file_t *file = &collection->file;
    if (file->stream && collection->entered == number)
        return true;
    collection_leave(collection);
    collection->entered = number;
    bool well =
        files_open(file, collection->files.items[number].path) && files_parse(file) &&
        (collection->is_pattern ? selection_make_part : selection_make)(
            &collection->selection, &file->arena, file, collection->request, &collection->stored);
    if (well)
        netcdf_unlock();
    else
        files_close(file);
    return well;
}

static int place_of(const collection_t *collection, int record)
{
    return collection->begin + record * collection->stride;
}

const collection_file_t *collection_file_of(const collection_t *collection, int record)
{
    int low = 0, high = collection->files.count - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (collection->files.items[middle].first <= place_of(collection, record))
            low = middle;
        else
            high = middle - 1;
    }
    return &collection->files.items[low];
}

bool collection_fill(collection_t *collection, int record, engine_t *engine)
{
    const collection_file_t *file = collection_file_of(collection, record);
    if (!collection_enter(collection, (int)(file - collection->files.items)))
        return false;
    selection_t selection = collection->selection;
    if (selection.records)
        selection.records->index = (size_t)(place_of(collection, record) - file->first);
    for (int axis = 0; axis < MOST_DIMENSIONS && collection->orders; axis++)
        if (collection->orders[collection->entered].along[axis])
            selection.orders[axis] = collection->orders[collection->entered].along[axis];
    netcdf_lock();
    bool done = files_fill(&collection->file, &selection, engine, &collection->stored);
    netcdf_unlock();
    return done;
}

/* ---- Opening ---- */

static bool path_is_pattern(const char *path)
{
    return strpbrk(path, "*?[{") && access(path, F_OK) != 0;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(((const collection_file_t *)a)->path, ((const collection_file_t *)b)->path);
}

/* Each alternative in braces must match a file, which glob's own braces would not tell. */
static bool add_matches(collection_t *collection, const char *pattern)
{
    arena_t *arena = &collection->arena;
    const char *close = strchr(pattern, '}');
    const char *open = close ? memrchr(pattern, '{', (size_t)(close - pattern)) : NULL;
    for (const char *next = open; next && next < close; next += 1 + strcspn(next + 1, ",}"))
        if (!add_matches(collection,
                         arena_format(arena, "%.*s%.*s%s", (int)(open - pattern), pattern,
                                      (int)strcspn(next + 1, ",}"), next + 1, close + 1)))
            return false;
    if (open)
        return true;
    glob_t found = {0};
    bool any = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    for (size_t n = 0; n < found.gl_pathc; n++)
        LIST_PUSH(arena, collection->files, {.path = arena_format(arena, "%s", found.gl_pathv[n])});
    globfree(&found);
    if (collection->files.count > MOST_FILES)
        return fail("'%s' stands for more than %d files", collection->path, MOST_FILES);
    return any || fail("no file matches '%s'", pattern);
}

/* Numbers in names go by their values, so year2.nc comes before year10.nc. */
static bool list_files(collection_t *collection)
{
    collection->is_pattern = path_is_pattern(collection->path);
    if (!collection->is_pattern)
        LIST_PUSH(&collection->arena, collection->files, {.path = collection->path});
    else if (!add_matches(collection, collection->path))
        return false;
    qsort(collection->files.items, (size_t)collection->files.count, sizeof(collection_file_t),
          compare_names);
    return true;
}

/* Gives the request's slice of the records, if this file has a dimension for them. */
static bool survey_file(collection_t *collection, int number, slice_t *slice)
{
    if (!collection_enter(collection, number))
        return false;
    arena_t *arena = &collection->arena;
    collection_file_t *file = &collection->files.items[number];
    const selection_t *selection = &collection->selection;
    const choice_t *records = selection->records;
    collection->variable = arena_format(arena, "%s", selection->name);
    collection->pacing = selection->pacing;
    if (records && records->length > (size_t)(INT32_MAX / 2 / collection->files.count))
        return fail("'%s' has too many records: all the files may have about 10^9", file->path);
    if (records) {
        collection->dimension = arena_format(arena, "%s", records->name);
        *slice = records->slice;
        slice->text = slice->text ? arena_format(arena, "%s", slice->text) : NULL;
    }
    file->count = records ? (int)records->length : 1;
    netcdf_lock();
    if (records || collection->is_pattern)
        file->times =
            record_times_read(arena, &collection->file, selection, collection->run.calendar);
    netcdf_unlock();
    return true;
}

static bool take_slice(collection_t *collection, slice_t slice, int total)
{
    size_t first = 0, count = 0;
    if (!slice_resolve(slice, (size_t)total, &first, &count))
        return fail("variable '%s' of '%s' has %d records, so there is no %s=%s; indices are "
                    "counted from 0",
                    collection->variable, collection->path, total, collection->dimension,
                    slice.text);
    collection->first_record = slice.is_range ? 0 : (int)first;
    collection->begin = slice.is_range ? (int)first : 0;
    collection->count = slice.is_range ? (int)count : total;
    collection->stride = count > 1 ? (int)slice.stride : 1;
    if (pacing_forces(&collection->pacing) || collection->count == 1 ||
        (slice.text && !slice.is_range))
        return true;
    return fail("variable '%s' of '%s' has %d records; choose one, as by ,%s=0, or make it forcing "
                "with ,every=N or ,by=date",
                collection->variable, collection->path, collection->count, collection->dimension);
}

static int compare_numbers(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The lower one, if there are two. */
static double median(number_list_t numbers)
{
    if (!numbers.count)
        return 0;
    qsort(numbers.items, (size_t)numbers.count, sizeof(double), compare_numbers);
    return numbers.items[(numbers.count - 1) / 2];
}

/* Keeps the times of the records that the slice leaves. */
static void take_times(collection_t *collection, record_times_t times)
{
    times.count = times.count ? collection->count : 0;
    for (ptrdiff_t n = 0; n < times.count; n++) {
        ptrdiff_t place = place_of(collection, (int)n);
        times.seconds[n] = times.seconds[place];
        if (times.bounds)
            memmove(&times.bounds[2 * n], &times.bounds[2 * place], 2 * sizeof(double));
    }
    collection->times = times;
}

static void find_usual(collection_t *collection)
{
    arena_t scratch = {0};
    number_list_t intervals = {0}, lengths = {0};
    const double *seconds = collection->times.seconds;
    for (int n = 1; n < collection->times.count; n++)
        if (seconds[n] > seconds[n - 1])
            LIST_PUSH(&scratch, intervals, seconds[n] - seconds[n - 1]);
    FOR_EACH (file, collection->files)
        LIST_PUSH(&scratch, lengths, file->count);
    collection->spacing = median(intervals);
    collection->usual_length = max_int(1, (int)median(lengths) / collection->stride);
    arena_free(&scratch);
}

bool collection_open(collection_t *collection)
{
    slice_t slice = {.stride = 1};
    record_times_t times;
    collection->dimension = "time";
    if (!list_files(collection))
        return false;
    for (int n = 0; n < collection->files.count; n++)
        if (!survey_file(collection, n, &slice))
            return false;
    if (collection->files.count > 1)
        collection_leave(collection); /* its number is about to change */
    if (!collection_join_files(collection, &times))
        return false;
    const collection_file_t *last = &collection->files.items[collection->files.count - 1];
    if (!take_slice(collection, slice, last->first + last->count))
        return false;
    take_times(collection, times);
    if (collection->pacing.by_date && collection->pacing.cyclic && collection->run.dated)
        collection_date_climatology(collection);
    find_usual(collection);
    return true;
}

/* ---- Queries ---- */

/* 0 unless the two records are in one file. */
static double inner_interval(const collection_t *collection, int record)
{
    if (record < 0 || record + 1 >= collection->count ||
        collection_file_of(collection, record) != collection_file_of(collection, record + 1))
        return 0;
    return collection->times.seconds[record + 1] - collection->times.seconds[record];
}

/* Files differ in length as months do, so most of a usual one is enough. */
bool collection_lacks_file_after(const collection_t *collection, int record)
{
    if (record + 1 >= collection->times.count ||
        collection_file_of(collection, record) == collection_file_of(collection, record + 1))
        return false;
    double spacing = fmax(collection->spacing, fmax(inner_interval(collection, record - 1),
                                                    inner_interval(collection, record + 1)));
    double hole =
        collection->times.seconds[record + 1] - collection->times.seconds[record] - spacing;
    return hole > 0 && hole >= 0.75 * collection->usual_length * spacing;
}

const char *collection_in_words(arena_t *arena, const collection_t *collection, int record)
{
    return arena_format(arena, "variable '%s' of '%s'", collection->variable,
                        collection_file_of(collection, record)->path);
}

const char *collection_record_in_words(arena_t *arena, const collection_t *collection, int record)
{
    return arena_format(arena, "%s in '%s'",
                        record_time_in_words(arena, &collection->times, record),
                        collection_file_of(collection, record)->path);
}
