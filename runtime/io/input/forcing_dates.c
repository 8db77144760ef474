#include "runtime/io/input/forcing_dates.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "runtime/io/cf/decoding.h"
#include "support/units.h"

#define ALLOW_ADVICE "--allow other-dates"

enum { YEAR_SECONDS = 365 * DAY_SECONDS };

/* ---- Loading ---- */

/* The variable with the records' times: the dimension's coordinate, unless only another variable
 * along it has dates. -1 if there is none. */
static int find_times(arena_t *arena, int netcdf, const choice_t *records)
{
    int best = -1, best_score = 0, rank = 0, dimension = 0;
    char name[NC_MAX_NAME + 1];
    for (int id = 0; nc_inq_var(netcdf, id, name, NULL, &rank, NULL, NULL) == NC_NOERR; id++) {
        if (rank != 1 || nc_inq_vardimid(netcdf, id, &dimension) || dimension != records->dimension)
            continue;
        attributes_t attributes = attributes_read(arena, netcdf, id);
        const char *meaning = attributes_text(&attributes, "standard_name");
        bool dated = strcasestr(attributes_text(&attributes, "units"), "since");
        int score = 2 * (strcmp(name, records->name) == 0);
        if (dated && (score || !meaning[0] || strcmp(meaning, "time") == 0))
            score += 4 + (strcmp(meaning, "time") == 0) * 3;
        best = score > best_score ? id : best;
        best_score = max_int(best_score, score);
    }
    return best;
}

/* Reads a variable of `count` times as instants. NULL if it has another size, or any is missing. */
static double *read_instants(forcing_dates_t *dates, arena_t *arena, int netcdf, int id,
                             size_t count)
{
    int rank = 0, dimensions[NC_MAX_VAR_DIMS];
    nc_type type = NC_NAT;
    size_t size = 1, length = 0;
    nc_inq_var(netcdf, id, NULL, &type, &rank, dimensions, NULL);
    for (int n = 0; n < rank && nc_inq_dimlen(netcdf, dimensions[n], &length) == NC_NOERR; n++)
        size *= length;
    attributes_t attributes = attributes_read(arena, netcdf, id);
    decoding_t decoding;
    double *values = ARENA_NEW(arena, double, count);
    if (size != count || !decoding_make(&decoding, arena, type, &attributes, "") ||
        nc_get_var_double(netcdf, id, values) != NC_NOERR)
        return NULL;
    decoding.limited = false;
    decode(&decoding, values, count);
    for (size_t n = 0; n < count; n++) {
        if (isnan(values[n]))
            return NULL;
        if (type == NC_FLOAT && (values[n] != rint(values[n]) || fabs(values[n]) > 0x1p24))
            dates->precision =
                fmax(dates->precision, FLT_EPSILON * fabs(values[n]) * dates->file.seconds);
        values[n] = time_instant(&dates->file, values[n]);
    }
    return values;
}

static bool is_monthly(const forcing_dates_t *dates)
{
    for (int n = 1; n < dates->count; n++) {
        date_t next = date_month_start(date_at(dates->file.calendar, dates->instants[n - 1]), 1);
        date_t date = date_at(dates->file.calendar, dates->instants[n]);
        if (date.year != next.year || date.month != next.month ||
            dates->instants[n] - dates->instants[n - 1] < 27 * DAY_SECONDS)
            return false;
    }
    return dates->count > 1;
}

static void read_times(forcing_dates_t *dates, arena_t *arena, int netcdf, int id, size_t count)
{
    attributes_t attributes = attributes_read(arena, netcdf, id);
    dates->instants = read_instants(dates, arena, netcdf, id, count);
    dates->count = dates->instants ? (int)count : 0;
    dates->monthly = dates->file.dated && is_monthly(dates);
    if (nc_inq_varid(netcdf, attributes_text(&attributes, "bounds"), &id) == NC_NOERR)
        dates->bounds = read_instants(dates, arena, netcdf, id, 2 * count);
    for (size_t n = 0; dates->bounds && n < count; n++)
        if (!(dates->bounds[2 * n] < dates->bounds[2 * n + 1]))
            dates->bounds = NULL;
}

/* MPAS and WRF keep their dates as text, such as "2005-01-01_00:00:00", with no calendar. */
static void read_texts(forcing_dates_t *dates, arena_t *arena, int netcdf, const choice_t *records)
{
    int id = 0, rank = 0, dimensions[2];
    size_t width = 0;
    if ((nc_inq_varid(netcdf, "xtime", &id) && nc_inq_varid(netcdf, "Times", &id)) ||
        nc_inq_varndims(netcdf, id, &rank) || rank != 2 ||
        nc_inq_vardimid(netcdf, id, dimensions) || dimensions[0] != records->dimension ||
        nc_inq_dimlen(netcdf, dimensions[1], &width))
        return;
    dates->instants = ARENA_NEW(arena, double, records->length);
    for (size_t n = 0; n < records->length; n++) {
        char units[] = "seconds since YYYY-MM-DD_hh:mm:ss", *text = strchr(units, 'Y');
        time_units_t since;
        if (width < strlen(text) ||
            nc_get_vara_text(netcdf, id, (size_t[]){n, 0}, (size_t[]){1, strlen(text)}, text))
            return;
        text[strlen("YYYY-MM-DD")] = ' ';
        if (!time_units_parse(units, calendar_name(dates->run.calendar), &since) || !since.dated)
            return;
        dates->instants[n] = since.origin;
    }
    dates->file = dates->run;
    dates->count = (int)records->length;
    dates->monthly = is_monthly(dates);
}

bool forcing_dates_load(forcing_dates_t *dates, arena_t *arena, const input_file_t *file,
                        const selection_t *selection, const program_t *program)
{
    *dates = (forcing_dates_t){.subject = selection_in_words(arena, selection, file)};
    attributes_t own = ncvar_descriptions(arena, program, "time");
    time_units_parse(attributes_text(&own, "units"), attributes_text(&own, "calendar"),
                     &dates->run);
    if (dates->run.seconds == 0 || selection->records->length > INT32_MAX)
        return true;
    int id = find_times(arena, file->netcdf, selection->records);
    if (id < 0 && dates->run.dated && dates->run.months <= 1)
        read_texts(dates, arena, file->netcdf, selection->records);
    if (id < 0)
        return true;
    attributes_t time = attributes_read(arena, file->netcdf, id);
    if (!time_units_parse(attributes_text(&time, "units"), attributes_text(&time, "calendar"),
                          &dates->file))
        return !dates->run.dated ||
               fail("the dates of %s cannot be compared with the run's (%s); to count its records "
                    "without them, add " ALLOW_ADVICE,
                    dates->subject, failure_cause(arena));

    /* Without an origin, a month or a year has no one length. */
    if (dates->file.seconds == 0 || (dates->file.months && !dates->file.dated) ||
        dates->run.months > 1)
        return true;
    if (dates->run.dated && dates->file.dated && !selection->cyclic &&
        !calendars_agree(dates->run.calendar, dates->file.calendar))
        return fail("the dates of %s are in the %s calendar, but the run's are in the %s calendar. "
                    "Change one of them, or count the records as they are with " ALLOW_ADVICE,
                    dates->subject, calendar_name(dates->file.calendar),
                    calendar_name(dates->run.calendar));
    read_times(dates, arena, file->netcdf, id, selection->records->length);
    attributes_t field = attributes_read(arena, file->netcdf, selection->variable);
    dates->sums = strstr(attributes_text(&field, "cell_methods"), "time: sum");
    return true;
}

/* ---- Checking ---- */

/* A record against the steps that it is used for. All times are instants of the run. */
typedef struct use {
    int record;
    double start, last, interval;
    double date;            /* the record's; or the start of its bounds */
    double valid[2];        /* from when and until when it holds; NaN if that is not known */
    double spacing;         /* to the next record; NaN if there is none */
    bool anchored, bounded; /* the run's dates tell which record is due; `date` is a bound */
} use_t;

/* A climatology's instant, so many years on and in the run's calendar. */
static double years_later(const forcing_dates_t *dates, double instant, int years)
{
    date_t date = date_at(dates->file.calendar, instant);
    date.year += years;
    return date_instant(dates->run.calendar, date);
}

/* Brings a record of cyclic forcing to the cycle that the run is in. A cycle of whole years or of
 * one day has its place in the calendar, and any other starts with the run. */
static void move_to_cycle(const forcing_dates_t *dates, use_t *use, int64_t cycles)
{
    double cycle = dates->count * (isnan(use->interval) ? use->spacing : use->interval);
    double years = round(fabs(cycle) / YEAR_SECONDS);
    if (use->anchored && years > 0 && fabs(fabs(cycle) / years - YEAR_SECONDS) <= 7 * DAY_SECONDS) {
        int later = date_at(dates->run.calendar, use->start).year -
                    date_at(dates->file.calendar, use->date).year;
        later += (int)round(
            (use->start + cycle / dates->count / 2 - years_later(dates, use->date, later)) /
            YEAR_SECONDS);
        use->date = years_later(dates, use->date, later);
        for (int n = 0; n < 2 && !isnan(use->valid[n]); n++)
            use->valid[n] = years_later(dates, use->valid[n], later);
        return;
    }
    use->anchored = use->anchored && cycle == DAY_SECONDS;
    double turns = use->anchored
                       ? round((use->start + cycle / dates->count / 2 - use->date) / cycle)
                       : (double)cycles;
    if (isnan(use->interval) && dates->count > 1)
        cycle = (dates->instants[dates->count - 1] - dates->instants[0]) * dates->count /
                (dates->count - 1);
    use->date += turns * cycle;
    use->valid[0] = use->valid[1] = NAN;
}

static use_t use_make(const forcing_dates_t *dates, const selection_t *selection,
                      forcing_span_t span)
{
    int64_t count = selection_record(selection, span.steps);
    int record = (int)(count % dates->count), stride = dates->bounds ? 2 : 1;
    const double *date =
        dates->bounds ? &dates->bounds[2 * (size_t)record] : &dates->instants[record];
    use_t use = {.record = record,
                 .start = time_instant(&dates->run, span.start),
                 .last = time_instant(&dates->run, span.last),
                 .date = *date,
                 .valid = {NAN, NAN},
                 .spacing = record + 1 < dates->count ? date[stride] - *date : NAN,
                 .anchored = dates->run.dated && dates->file.dated,
                 .bounded = dates->bounds};
    use.interval = time_instant(&dates->run, span.end) - use.start;
    if (isnan(use.interval) && isnan(use.spacing) && record > 0)
        use.spacing = *date - date[-stride];
    for (int n = 0; n < 2 && use.anchored && (dates->bounds || dates->monthly); n++)
        use.valid[n] =
            dates->bounds ? date[n]
                          : date_instant(dates->file.calendar,
                                         date_month_start(date_at(dates->file.calendar, *date), n));
    if (selection->cyclic)
        move_to_cycle(dates, &use, count / dates->count);
    return use;
}

/* A record may be dated as late as the end of its steps only if it is a sum over them, or if it was
 * chosen to be one ahead, for blending. */
static bool is_fair_lead(const forcing_dates_t *dates, const selection_t *selection,
                         const use_t *use, double tolerance)
{
    double length = isnan(use->interval) ? use->spacing : use->interval;
    double lead = length < 0 ? -dates->lead : dates->lead;
    if (!use->anchored || fabs(lead) <= tolerance)
        return true;
    if (fabs(dates->lead - length) <= tolerance)
        return selection->first_record > 0 || (dates->sums && !use->bounded);
    return !use->bounded && lead > 0 &&
           !(lead > (selection->first_record > 0 ? 2 : 1) * fabs(length));
}

static bool refuse(const forcing_dates_t *dates, const use_t *use, int64_t steps, bool overdue)
{
    arena_t arena = {0};
    text_t text = {.arena = &arena};
    int record = use->record + (overdue && use->record + 1 < dates->count);
    text_add(&text, "record %d is for %s, but ", record,
             instant_in_words(&arena, &dates->file, dates->instants[record]));
    if (overdue)
        text_add(&text, "the step that starts at %s would still get the one before",
                 instant_in_words(&arena, &dates->run, use->last));
    else
        text_add(&text, "it would be read for step %" PRId64 ", which starts at %s", steps + 1,
                 instant_in_words(&arena, &dates->run, use->start));
    if (!isnan(use->interval))
        text_add(&text, " (every= gives each record %s)", duration_in_words(&arena, use->interval));
    fail(
        "the dates of %s contradict the run's time: %s. Choose every=, after= and the first record "
        "to suit, or count the records as they are with " ALLOW_ADVICE,
        dates->subject, text_string(&text));
    arena_free(&arena);
    return false;
}

/* Whether the record holds for all of its steps, were they `later` by so many seconds. */
static bool is_valid_for(const use_t *use, double later, double tolerance)
{
    return fmin(use->start, use->last) + later >= use->valid[0] - tolerance &&
           fmax(use->start, use->last) + later < use->valid[1] - fmin(tolerance, 1e-4);
}

bool forcing_dates_check(forcing_dates_t *dates, const selection_t *selection, forcing_span_t span)
{
    if (!dates->count || (selection->cyclic && dates->count == 1))
        return true;
    use_t use = use_make(dates, selection, span);
    double length = fabs(isnan(use.interval) ? use.spacing : use.interval);
    double tolerance = fmin(0.01 * length, 60) + dates->precision + 1e-4;
    if (!dates->has_lead)
        dates->lead = use.date - use.start;
    dates->has_lead = true;

    /* A run without dates may give each month the same length. */
    bool within =
        use.anchored
            ? is_valid_for(&use, 0, tolerance) ||
                  (selection->first_record > 0 && is_valid_for(&use, use.interval, tolerance))
            : dates->monthly && length >= 28 * DAY_SECONDS && length <= 31 * DAY_SECONDS;
    if (within)
        return true;
    if (!(fabs(use.date - use.start - dates->lead) <= tolerance) ||
        !is_fair_lead(dates, selection, &use, tolerance))
        return refuse(dates, &use, span.steps, false);
    return !(fabs(use.last - use.start) >=
             fabs(use.spacing) + fmin(tolerance, dates->precision) - 1e-4) ||
           use.last == use.start || refuse(dates, &use, span.steps, true);
}
