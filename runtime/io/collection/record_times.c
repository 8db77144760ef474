#include "runtime/io/collection/record_times.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "runtime/io/cf/decoding.h"
#include "runtime/io/cf/groups.h"

/* A larger time is a fill value that its file does not declare. */
static const double MOST_SECONDS = 1e16;

typedef struct time_reader {
    arena_t scratch, *arena;
    int group;
    const choice_t *records; /* or NULL */
    size_t count;
    size_t missing; /* the place, from 1, of a value that is no time; or 0 */
    record_times_t times;
} time_reader_t;

/* ---- Numbers ---- */

/* How likely a variable is to hold the times: the dimension's coordinate is, unless only another
 * variable along it has dates. 0 if it cannot. */
static int score_as_times(time_reader_t *reader, cf_place_t place)
{
    const choice_t *records = reader->records;
    char name[NC_MAX_NAME + 1] = "";
    int rank = 0, dimension = -1;
    nc_inq_var(place.group, place.id, name, NULL, &rank, NULL, NULL);
    if (rank == 1)
        nc_inq_vardimid(place.group, place.id, &dimension);
    size_t length = 1;
    if (rank == 1)
        nc_inq_dimlen(place.group, dimension, &length);
    if (rank > 1 || (records ? dimension != records->dimension : length != 1))
        return 0;
    attributes_t attributes = attributes_read(&reader->scratch, place.group, place.id);
    const char *meaning = attributes_text(&attributes, "standard_name");
    int score = 2 * (strcmp(name, records ? records->name : "time") == 0);
    if (strcasestr(attributes_text(&attributes, "units"), "since") &&
        (score || !meaning[0] || strcmp(meaning, "time") == 0))
        score += 4 + (strcmp(meaning, "time") == 0) * 3;
    return score;
}

static bool find_times(time_reader_t *reader, cf_place_t *best)
{
    int best_score = 0, group = reader->group;
    do {
        int count = 0;
        nc_inq_nvars(group, &count);
        for (cf_place_t place = {group, 0}; place.id < count; place.id++) {
            int score = score_as_times(reader, place);
            *best = score > best_score ? place : *best;
            best_score = max_int(best_score, score);
        }
    } while (nc_inq_grp_parent(group, &group) == NC_NOERR);
    return best_score;
}

static double seconds_of(const time_units_t *units, double value)
{
    if (units->digits || units->months)
        return time_instant(units, value) - units->origin;
    return units->seconds != 0 ? value * units->seconds : value;
}

/* An hour is no exact number of days, so its record could seem to come just after its step has
 * started. A time is therefore taken for the roundest one that it may have been rounded from. */
static double round_off(double seconds, double doubt)
{
    static const double grains[] = {3600, 60, 1};
    for (int n = 0; n < COUNT_OF(grains); n++)
        if (grains[n] > 4 * doubt && fabs(remainder(seconds, grains[n])) <= doubt)
            return seconds - remainder(seconds, grains[n]);
    double milliseconds = round(1e3 * seconds) / 1e3;
    return 1e-3 > 4 * doubt && fabs(seconds - milliseconds) <= doubt ? milliseconds : seconds;
}

/* Times in large units may also have been written out with a few decimals. */
static void convert(time_reader_t *reader, double *values, size_t count, nc_type type)
{
    record_times_t *times = &reader->times;
    double unit = times->units.seconds != 0 ? times->units.seconds : 1;
    double spacing = count > 1 ? unit * fabs(values[count - 1] - values[0]) / (double)count : unit;
    double decimals = unit >= 60 ? fmin(0.05, 1e-3 * spacing) : 0;
    for (double *value = values; value < values + count; value++) {
        bool inexact = type == NC_FLOAT && (*value != rint(*value) || fabs(*value) > 0x1p24);
        double doubt = (inexact ? FLT_EPSILON / 2 : 2 * DBL_EPSILON) * fabs(*value) * unit;
        if (inexact)
            times->precision = fmax(times->precision, 2 * doubt);
        *value = round_off(seconds_of(&times->units, *value), doubt + decimals);
    }
}

/* NULL if the variable has another size, or a missing value. */
static double *read_seconds(time_reader_t *reader, cf_place_t place, size_t count)
{
    int rank = 0, dimensions[NC_MAX_VAR_DIMS];
    nc_type type = NC_NAT;
    size_t size = 1, length = 0;
    nc_inq_var(place.group, place.id, NULL, &type, &rank, dimensions, NULL);
    for (int n = 0; n < rank && !nc_inq_dimlen(place.group, dimensions[n], &length); n++)
        size *= length;
    attributes_t attributes = attributes_read(&reader->scratch, place.group, place.id);
    decoding_t decoding;
    double *values = ARENA_NEW(reader->arena, double, count);
    if (size != count || !decoding_make(&decoding, &reader->scratch, type, &attributes, "") ||
        nc_get_var_double(place.group, place.id, values) != NC_NOERR)
        return NULL;
    decoding.limited = false;
    decode(&decoding, values, count);
    for (size_t n = 0; n < count; n++)
        if (!(fabs(values[n]) * fmax(reader->times.units.seconds, 1e-3) < MOST_SECONDS)) {
            reader->missing = n + 1;
            return NULL;
        }
    convert(reader, values, count, type);
    return values;
}

/* ROMS and FMS have names of their own for two of CF's calendars. */
static bool read_units(const attributes_t *attributes, time_units_t *units)
{
    const char *calendar = attributes_text(attributes, "calendar");
    if (attributes_find(attributes, "month_lengths"))
        return fail("they are in a calendar of their own, with month_lengths");
    if (!calendar[0])
        calendar = attributes_text(attributes, "calendar_type");
    if (word_is_among(calendar, "gregorian_proleptic"))
        calendar = calendar_name(CALENDAR_PROLEPTIC_GREGORIAN);
    if (word_is_among(calendar, "thirty_day_months"))
        calendar = calendar_name(CALENDAR_360_DAY);
    return time_units_parse(attributes_text(attributes, "units"), calendar, units);
}

static void read_numbers(time_reader_t *reader, cf_place_t place)
{
    record_times_t *times = &reader->times;
    attributes_t attributes = attributes_read(&reader->scratch, place.group, place.id);
    if (!read_units(&attributes, &times->units)) {
        times->fault = failure_cause(reader->arena);
        return;
    }
    times->units.origin = times->units.dated ? times->units.origin : 0;
    times->seconds = read_seconds(reader, place, reader->count);
    const attribute_t *cycle = attributes_find(&attributes, "cycle_length");
    if (cycle && cycle->numbers.count == 1 && isfinite(cycle->numbers.items[0]))
        times->cycle = fmax(0, seconds_of(&times->units, cycle->numbers.items[0]));
    if (cf_find_variable(place.group, attributes_text(&attributes, "bounds"), &place))
        times->bounds = read_seconds(reader, place, 2 * reader->count);
    for (size_t n = 0; times->bounds && n < reader->count; n++)
        if (!(times->bounds[2 * n] < times->bounds[2 * n + 1]))
            times->bounds = NULL;
}

/* ---- Texts, such as "2005-01-01_00:00:00" ---- */

static bool read_texts(time_reader_t *reader, calendar_t calendar)
{
    cf_place_t place;
    int rank = 0, dimensions[2];
    if (!reader->records ||
        (!cf_find_variable(reader->group, "xtime", &place) &&
         !cf_find_variable(reader->group, "Times", &place)) ||
        nc_inq_varndims(place.group, place.id, &rank) || rank != 2 ||
        nc_inq_vardimid(place.group, place.id, dimensions) ||
        dimensions[0] != reader->records->dimension)
        return false;
    double *seconds = ARENA_NEW(reader->arena, double, reader->count);
    for (size_t n = 0; n < reader->count; n++) {
        char text[] = "YYYY-MM-DD_hh:mm:ss";
        if (nc_get_vara_text(place.group, place.id, (size_t[]){n, 0}, (size_t[]){1, strlen(text)},
                             text))
            return false;
        if (!instant_parse(text, calendar, &seconds[n])) {
            reader->times.fault = text[0] > ' ' ? failure_cause(reader->arena) : NULL;
            return false;
        }
    }
    reader->times.units = (time_units_t){calendar, 1, .dated = true};
    reader->times.seconds = seconds;
    return true;
}

/* WRF also has its times as numbers, but in single precision, and at times from no stated date. */
record_times_t record_times_read(arena_t *arena, const input_file_t *file,
                                 const selection_t *selection, calendar_t calendar)
{
    time_reader_t reader = {.arena = arena,
                            .group = selection_group(selection, file),
                            .records = selection->records,
                            .count = selection->records ? selection->records->length : 1};
    cf_place_t place = {0};
    if (!read_texts(&reader, calendar) && find_times(&reader, &place)) {
        reader.times.fault = NULL;
        read_numbers(&reader, place);
    }
    if (!reader.times.seconds && reader.missing && selection->pacing.by_date)
        reader.times.fault =
            arena_format(arena, "the time of record %zu is missing", reader.missing - 1);
    reader.times.count = reader.times.seconds ? (int)reader.count : 0;
    reader.times.sums =
        strstr(files_text(&reader.scratch, reader.group, selection->variable, "cell_methods"),
               "time: sum");
    arena_free(&reader.scratch);
    return reader.times;
}

const char *record_time_in_words(arena_t *arena, const record_times_t *times, int record)
{
    return times->units.dated
               ? instant_in_words(arena, &times->units, record_instant(times, record))
               : record_interval_in_words(arena, times, times->seconds[record]);
}

const char *record_interval_in_words(arena_t *arena, const record_times_t *times, double seconds)
{
    return times->units.seconds != 0 ? duration_in_words(arena, seconds)
                                     : number_in_words(arena, seconds, false);
}
