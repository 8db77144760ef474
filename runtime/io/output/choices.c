#include "runtime/io/output/choices.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ALL_STATISTICS = SUNDOG_MEAN | SUNDOG_MIN | SUNDOG_MAX };

typedef struct reader {
    choices_t *choices;
    arena_t *arena;
    const program_t *program;
    const char *subject;
    text_t words;
} reader_t;

int choices_statistics(const choices_t *choices, int statistics[3])
{
    int count = statistics[0] = 0;
    for (int statistic = SUNDOG_MEAN; statistic <= SUNDOG_MAX; statistic *= 2)
        if (choices->options.statistics & statistic)
            statistics[count++] = statistic;
    return max_int(count, 1);
}

const char *choices_name(const choices_t *choices, arena_t *arena, const char *name, int statistic)
{
    return statistic <= SUNDOG_MEAN || statistic == choices->options.statistics
               ? name
               : arena_format(arena, "%s_%s", name, statistic_name(statistic));
}

ncvar_t choices_store(const choices_t *choices, ncvar_t field, int statistic)
{
    for (dimension_t *dimension = field.dimensions;
         dimension < field.dimensions + field.dimension_count; dimension++) {
        range_t kept = crop_range(&choices->crop, dimension->axis, dimension->size);
        dimension->size = range_count(kept);
        if (dimension->axis < AXIS_COUNT)
            field.whole.along[dimension->axis] = kept;
    }
    if (statistic == SUNDOG_MEAN && field.type == SUNDOG_I32)
        field.type = SUNDOG_F64;
    if (choices->options.single && field.type == SUNDOG_F64)
        field.type = SUNDOG_F32;
    return field;
}

/* ---- Fields, scalars and reports ---- */

number_t choices_find_number(const program_t *program, const char *name)
{
    FOR_EACH (report, program->reports)
        if (strcmp(report->name, name) == 0)
            return (number_t){report->name, report->scalar, true};
    FOR_EACH (scalar, program->scalars)
        if (scalar->declared && strcmp(scalar->name, name) == 0)
            return (number_t){scalar->name, (int)(scalar - program->scalars.items), false};
    return (number_t){0};
}

static bool is_chosen(const choices_t *choices, const char *name)
{
    FOR_EACH (field, choices->fields)
        if (strcmp(field->name, name) == 0)
            return true;
    FOR_EACH (number, choices->numbers)
        if (strcmp(number->name, name) == 0)
            return true;
    return false;
}

/* `kind` is "field", "scalar" or "report". */
static bool take_name(reader_t *reader, const char *kind, const char *name, bool timed)
{
    if (is_chosen(reader->choices, name))
        return fail_call("%s has the %s '%s' twice", reader->subject, kind, name);
    if (timed || strcmp(name, TIME_NAME) == 0)
        return fail_call("%s cannot hold the %s '%s', as 'time' is the name of the file's own time "
                         "axis; choose other fields, or another name",
                         reader->subject, kind, name);
    if (reader->choices->options.statistics && strcmp(name, BOUNDS_NAME) == 0)
        return fail_call("%s cannot hold the %s '%s', as that is the name of the bounds of its "
                         "time; choose other fields, or another name",
                         reader->subject, kind, name);
    int statistics[3];
    for (int n = choices_statistics(reader->choices, statistics); n-- > 0;) {
        const char *own = choices_name(reader->choices, reader->arena, name, statistics[n]);
        if (own != name && (ncvar_find(reader->program, own, &(ncvar_t){0}) ||
                            choices_find_number(reader->program, own).name))
            return fail_call("%s would call the %s of '%s' '%s', which is a name in the program; "
                             "give that statistic a file of its own",
                             reader->subject, statistic_name(statistics[n]), name, own);
    }
    text_add(&reader->words, "%s%s", reader->words.length ? "," : "", name);
    return true;
}

static bool add_field(reader_t *reader, ncvar_t stored)
{
    bool timed = false;
    for (int n = 0; n < stored.dimension_count; n++)
        timed = timed || strcmp(stored.dimensions[n].name, TIME_NAME) == 0;
    if (!take_name(reader, "field", stored.name, timed))
        return false;
    LIST_PUSH(reader->arena, reader->choices->fields, stored);
    return true;
}

/* Adds the scalars and reports to the message that lists the fields. */
static bool refuse_name(const reader_t *reader)
{
    const program_t *program = reader->program;
    text_t names = {.arena = reader->arena};
    FOR_EACH (scalar, program->scalars)
        if (scalar->declared)
            text_add(&names, ", %s", scalar->name);
    FOR_EACH (report, program->reports)
        text_add(&names, ", %s", report->name);
    return names.length && fail_call("%s. Its scalars and reports are%s",
                                     failure_cause(reader->arena), text_string(&names) + 1);
}

/* Every file has the time and the step anyway. */
static bool add_named(reader_t *reader, const char *name)
{
    ncvar_t stored;
    if (!name)
        return fail_call("the name of a field for %s is NULL", reader->subject);
    if (ncvar_find(reader->program, name, &stored))
        return add_field(reader, stored);
    number_t number = choices_find_number(reader->program, name);
    if (!number.is_report && (strcmp(name, TIME_NAME) == 0 || strcmp(name, STEP_NAME) == 0))
        return true;
    if (!number.name)
        return refuse_name(reader);
    if (!take_name(reader, number.is_report ? "report" : "scalar", name, false))
        return false;
    LIST_PUSH(reader->arena, reader->choices->numbers, number);
    return true;
}

static bool read_names(reader_t *reader)
{
    const sundog_output_options *options = &reader->choices->options;
    ncvar_list_t all = ncvar_all(reader->arena, reader->program);
    for (int n = 0; n < (options->field_count ? options->field_count : all.count); n++)
        if (options->field_count ? !add_named(reader, options->fields ? options->fields[n] : NULL)
                                 : !add_field(reader, all.items[n]))
            return false;
    return reader->words.length || fail_call("%s has no fields", reader->subject);
}

/* ---- Times and regions ---- */

/* Equal durations are spelt alike, so that a restart may say "24h" for "1d". */
static void add_period(text_t *words, duration_t period)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{DAY_SECONDS, "d"}, {3600, "h"}, {60, "min"}, {1, "s"}};
    int n = 0;
    while (n + 1 < COUNT_OF(units) && fmod(period.seconds, units[n].seconds) != 0)
        n++;
    text_add(words, ",every=%.15g%s",
             period.months ? period.months : period.seconds / units[n].seconds,
             period.months ? "month" : units[n].name);
}

static bool read_times(reader_t *reader)
{
    const sundog_output_options *options = &reader->choices->options;
    if (options->every && options->period)
        return fail_call("%s has both an `every` and a `period`", reader->subject);
    if (options->period && !duration_parse(options->period, &reader->choices->period))
        return false;
    if (options->period)
        add_period(&reader->words, reader->choices->period);
    if (options->every)
        text_add(&reader->words, ",every=%" PRId64, options->every);
    int statistics[3];
    for (int n = 0; options->statistics && n < choices_statistics(reader->choices, statistics); n++)
        text_add(&reader->words, ",%s", statistic_name(statistics[n]));
    return true;
}

static bool check_range(const reader_t *reader, const ncvar_t *field, const dimension_t *along)
{
    const crop_t *crop = &reader->choices->crop;
    int axis = along->axis, size = along->size;
    if (!dimension_is_free(field, along))
        return fail_call("%s cannot have a range along %c of '%s', as the file describes the whole "
                         "mesh; choose levels with k",
                         reader->subject, axis_letter(axis), field->name);
    return (crop->begin[axis] >= -size && crop->end[axis] <= size &&
            range_count(crop_range(crop, axis, size))) ||
           fail_call(
               "%s has a range along %c that is empty or leaves '%s', which runs from 0 to %d",
               reader->subject, axis_letter(axis), field->name, size - 1);
}

static bool read_range(reader_t *reader, int axis)
{
    choices_t *choices = reader->choices;
    int begin = choices->crop.begin[axis] = choices->options.begin[axis];
    int end = choices->crop.end[axis] = choices->options.end[axis];
    if (!begin && !end)
        return true;
    bool used = false;
    FOR_EACH (field, choices->fields) {
        for (int n = 0; n < field->dimension_count; n++) {
            if (field->dimensions[n].axis != axis)
                continue;
            if (!check_range(reader, field, &field->dimensions[n]))
                return false;
            used = true;
        }
    }
    if (!used && begin == 0 && end == 1) /* a field has that index along an axis that it lacks */
        return true;
    text_add(&reader->words, end ? ",%c=%d:%d" : ",%c=%d:", axis_letter(axis), begin, end);
    return used || fail_call("%s has a range along %c, but no field with that axis",
                             reader->subject, axis_letter(axis));
}

bool choices_read(choices_t *choices, arena_t *arena, const program_t *program, const char *subject,
                  const sundog_output_options *options)
{
    *choices = (choices_t){.options = *options};
    if (options->every < 0 || options->deflate < 0 || options->deflate > 9 ||
        !(options->zfp >= 0) || isinf(options->zfp))
        return fail_call("%s needs an `every` of 0 or more, a `deflate` from 0 to 9 and a finite "
                         "`zfp` of 0 or more",
                         subject);
    if (options->statistics & ~ALL_STATISTICS)
        return fail_call("%s needs a sum of sundog_statistic for its `statistics`", subject);
    reader_t reader = {choices, arena, program, subject, {.arena = arena}};
    if (!read_names(&reader) || !read_times(&reader) || !read_range(&reader, AXIS_I) ||
        !read_range(&reader, AXIS_J) || !read_range(&reader, AXIS_K))
        return false;
    choices->contents = arena_format(arena, "%s", text_string(&reader.words));
    if (options->single)
        text_add(&reader.words, ",single");
    if (options->deflate)
        text_add(&reader.words, ",deflate=%d", options->deflate);
    if (options->zfp > 0)
        text_add(&reader.words, ",zfp=%.15g", options->zfp);
    choices->settings = text_string(&reader.words);
    return true;
}

void choices_gather(const choices_t *choices, program_t *program)
{
    arena_t *arena = &program->arena;
    gathering_t *gathering = ARENA_NEW(arena, gathering_t, 1);
    *gathering = (gathering_t){arena_format(arena, "%s", choices->contents),
                               .every = choices->options.every, .period = choices->period};
    int statistics[3];
    for (int n = 0; n < choices_statistics(choices, statistics); n++) {
        FOR_EACH (field, choices->fields)
            LIST_PUSH(arena, gathering->tallies,
                      {statistics[n], field->name, field->first, field->count,
                       .box = choices_store(choices, *field, 0).whole});
        FOR_EACH (number, choices->numbers)
            LIST_PUSH(arena, gathering->tallies,
                      {statistics[n], number->name, .source = number->scalar});
    }
    statistics_add(program, gathering, ncvar_time_scalar(program));
}

const char *choices_history(arena_t *arena, const engine_t *engine, int64_t steps)
{
    char date[32];
    struct tm now;
    strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    text_t line = {.arena = arena};
    text_add(&line, "%s:", date);
    FILE *words = fopen("/proc/self/cmdline", "re");
    char *word = NULL;
    for (size_t room = 0; words && getdelim(&word, &room, '\0', words) > 0;)
        text_add(&line, " %s", word);
    free(word);
    if (words)
        fclose(words);
    text_add(&line, " (Sundog %s, from step %" PRId64 ", %s)", sundog_version(), steps,
             engine->description);
    return text_string(&line);
}
