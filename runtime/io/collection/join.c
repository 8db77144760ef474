/* Putting the files of a collection in order, and their times on one axis; see collection.h.
 *
 * A file may repeat the last records of the one before it, as the output of a restarted model
 * does. Its own then count. Files that overlap in any other way are two versions of the data. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/io/collection/collection.h"

#define BY_NAMES                                                                                   \
    "to take the files in the order of their names, use every=N and --allow other-dates"

/* In seconds from the origin of `base`. */
static double time_in(const collection_file_t *file, int record, const collection_file_t *base)
{
    return file->times.units.origin - base->times.units.origin + file->times.seconds[record];
}

static const char *first_in_words(arena_t *arena, const collection_file_t *file)
{
    return record_time_in_words(arena, &file->times, 0);
}

/* `dated` is one of the files that have dates. */
static bool can_be_compared(arena_t *arena, const collection_file_t *file,
                            const collection_file_t *dated)
{
    const time_units_t *own = &file->times.units, *other = &dated->times.units;
    if (!file->times.count || !own->dated)
        return fail("'%s' has dates from %s on, but '%s' has none%s%s; " BY_NAMES, dated->path,
                    first_in_words(arena, dated), file->path, file->times.fault ? ": " : "",
                    file->times.fault ? file->times.fault : "");
    return calendars_agree(own->calendar, other->calendar) ||
           fail("the dates of '%s', from %s on, are in the %s calendar, but those of '%s' are in "
                "the %s calendar; " BY_NAMES,
                file->path, first_in_words(arena, file), calendar_name(own->calendar), dated->path,
                calendar_name(other->calendar));
}

static int compare_starts(const void *first, const void *second)
{
    const collection_file_t *a = first, *b = second;
    double later = time_in(a, 0, b) - b->times.seconds[0];
    return later != 0 ? (later > 0) - (later < 0) : strverscmp(a->path, b->path);
}

/* Leaves out of a file the records that the next one repeats. */
static bool trim(arena_t *arena, collection_file_t *file, const collection_file_t *next)
{
    int kept = file->count;
    while (kept > 0 && time_in(file, kept - 1, next) >= next->times.seconds[0])
        kept--;
    bool repeats = kept > 0 && file->count - kept < next->count;
    for (int n = kept; n < file->count && repeats; n++)
        repeats = time_in(file, n, next) == next->times.seconds[n - kept];
    file->count = kept;
    return repeats || fail("'%s' and '%s' both have records from %s on; leave one out of the "
                           "pattern, or, " BY_NAMES,
                           file->path, next->path, first_in_words(arena, next));
}

static bool sort_by_times(arena_t *arena, collection_t *collection, const collection_file_t *dated)
{
    const time_units_t *first = &collection->files.items[0].times.units;
    FOR_EACH (file, collection->files)
        if (dated ? !can_be_compared(arena, file, dated)
                  : !file->times.count || (file->times.units.seconds == 0) != (first->seconds == 0))
            return false;
    size_t count = (size_t)collection->files.count;
    collection_file_t *sorted = arena_copy(arena, collection->files.items, count * sizeof(*sorted));
    qsort(sorted, count, sizeof(*sorted), compare_starts);
    for (size_t n = 1; n < count; n++)
        if (!trim(arena, &sorted[n - 1], &sorted[n]))
            return false;
    memcpy(collection->files.items, sorted, count * sizeof(*sorted));
    return true;
}

static record_times_t join_times(collection_t *collection, int total)
{
    const collection_file_t *base = collection->files.items;
    record_times_t all = base->times;
    all.count = total;
    all.seconds = ARENA_NEW(&collection->arena, double, total);
    all.bounds = all.bounds ? ARENA_NEW(&collection->arena, double, 2 * total) : NULL;
    FOR_EACH (file, collection->files) {
        double later = file->times.units.origin - base->times.units.origin;
        all.precision = fmax(all.precision, file->times.precision);
        all.bounds = file->times.bounds ? all.bounds : NULL;
        for (int n = 0; n < file->count; n++)
            all.seconds[file->first + n] = later + file->times.seconds[n];
        for (int n = 0; n < 2 * file->count && all.bounds; n++)
            all.bounds[2 * file->first + n] = later + file->times.bounds[n];
    }
    return all;
}

/* Times without dates may well start anew in each file, so those are no fault. */
bool collection_join_files(collection_t *collection, record_times_t *times)
{
    *times = collection->files.items[0].times;
    if (collection->files.count == 1)
        return true;
    const collection_file_t *dated = NULL;
    FOR_EACH (file, collection->files)
        dated = !dated && file->times.count && file->times.units.dated ? file : dated;
    arena_t scratch = {0};
    bool timed = sort_by_times(&scratch, collection, dated);
    arena_free(&scratch);
    if (!timed && dated && (!collection->by_names || collection->pacing.by_date))
        return false;
    int total = 0;
    FOR_EACH (file, collection->files) {
        file->first = total;
        total += file->count;
    }
    *times = timed ? join_times(collection, total) : (record_times_t){.fault = times->fault};
    return true;
}
